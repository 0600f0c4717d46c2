//! Finds the cues of an Advanced SubStation file, which is a common format for a Matroska film's own track.

use anyhow::{Context, Result};

use super::cue::{Cue, seconds};
use super::markup::{Format, plain_text};
use crate::support::text::trim;

pub(super) const HEADER: &str = "[Script Info]";

pub(super) fn parse(text: &str) -> Result<Vec<Cue>> {
    let mut cues = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let Some(fields) = trim(line).strip_prefix("Dialogue:") else { continue };
        let read = || match Vec::from_iter(fields.splitn(10, ','))[..] {
            [_, start, end, _, _, _, _, _, _, text] => {
                Some(([seconds(start)?, seconds(end)?], text))
            }
            _ => None,
        };
        let (times, text) = read().with_context(|| {
            format!("line {number}: this is not a cue; write one as Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,Words")
        })?;
        cues.push(Cue::new(number, times, &plain_text(text, Format::Ass))?);
    }
    Ok(cues)
}
