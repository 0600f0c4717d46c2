//! Reads a SubRip, WebVTT or Advanced SubStation file as the plain text to show on each tick. The parsers are
//! our own, because the libraries drop cues and words without saying so, and cannot name a fault's line.

mod ass;
mod cue;
mod markup;
mod srt_vtt;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use indexmap::IndexSet;

use crate::pack::FrameRate;
use crate::support::progress::Progress;
use crate::support::text::trim;
use crate::support::typed_toml::{LONGEST_TEXT, read_typed};
use cue::Cue;

/// The most lines that the player can show at once.
const MOST_LINES: usize = 16;
/// The rounding of a cue's times, in seconds. A time this close after a tick stands for that tick.
const ROUNDING: f64 = 0.000_501;

/// Each change of the text, with its tick, in order.
pub(super) struct Subtitles(Vec<(u32, String)>);

impl Subtitles {
    pub(super) fn read(path: &Path, fps: FrameRate, progress: &dyn Progress) -> Result<Self> {
        let cues = cues_of(&read_typed(path, progress)?)?;
        if cues.is_empty() {
            bail!("it has no cue; save it as SubRip (.srt) or WebVTT (.vtt)");
        }
        Self::of_cues(cues, 0.0, fps)
    }

    /// Reads a video's own track. `origin` is the time in the track at which the clip begins.
    pub(super) fn of_track(text: &str, origin: f64, fps: FrameRate) -> Result<Self> {
        Self::of_cues(cues_of(text)?, origin, fps)
    }

    /// Returns the text to show on a tick, which is empty between cues.
    pub(super) fn at(&self, tick: u32) -> &str {
        self.0[..self.changes_up_to(tick)].last().map_or("", |(_, text)| text)
    }

    pub(super) fn any_within(&self, ticks: Range<u32>) -> bool {
        !self.at(ticks.start).is_empty()
            || self.changes_up_to(ticks.start) < self.changes_up_to(ticks.end - 1)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(_, text)| text)
    }

    fn changes_up_to(&self, tick: u32) -> usize {
        self.0.partition_point(|(first, _)| *first <= tick)
    }

    /// Turns cues into changes of text. Cues that overlap are stacked, with the one that began first on top.
    fn of_cues(mut cues: Vec<Cue>, origin: f64, fps: FrameRate) -> Result<Self> {
        cues.retain(|cue| cue.start < cue.end && origin < cue.end && !cue.text.is_empty());
        cues.sort_by(|a, b| a.start.total_cmp(&b.start));
        let tick = |seconds: f64| ((seconds - origin - ROUNDING) * fps.per_second()).ceil() as u32;
        let mut events = Vec::new();
        for (at, cue) in cues.iter().enumerate() {
            let first = tick(cue.start);
            // A cue that falls between two ticks gets the second, unless it only repeats a neighbour.
            let mut neighbours =
                [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| cues.get(at));
            let is_repeat = neighbours.any(|other| other.text.contains(&cue.text));
            let end = tick(cue.end).max(first.saturating_add(u32::from(!is_repeat)));
            if first < end {
                events.extend([(first, at), (end, at)]);
            }
        }
        events.sort_unstable();
        let mut showing = BTreeSet::new();
        let mut changes = Vec::new();
        for together in events.chunk_by(|a, b| a.0 == b.0) {
            for &(_, cue) in together {
                if !showing.remove(&cue) {
                    showing.insert(cue);
                }
            }
            changes.push((together[0].0, stacked(showing.iter().map(|&cue| &cues[cue]))?));
        }
        Ok(Self(changes))
    }
}

fn cues_of(text: &str) -> Result<Vec<Cue>> {
    if trim(text).starts_with(ass::HEADER) { ass::parse(text) } else { srt_vtt::parse(text) }
}

/// Joins the texts of cues that show together. A cue that is repeated, as for a shadow, shows once.
fn stacked<'a>(cues: impl Iterator<Item = &'a Cue>) -> Result<String> {
    const MOST_CUES: usize = 256;
    let mut texts = IndexSet::new();
    let mut lines = 0;
    let mut letters = 0;
    for (count, cue) in (1..).zip(cues) {
        if texts.insert(cue.text.as_str()) {
            lines += cue.text.lines().count();
            letters += cue.text.chars().count() + 1;
        }
        if lines > MOST_LINES || letters > LONGEST_TEXT + 1 || count > MOST_CUES {
            bail!(
                "line {}: this cue passes the limit of {MOST_LINES} lines, {LONGEST_TEXT} letters or {MOST_CUES} cues at once; check its times, and those of the cues that it overlaps",
                cue.line
            );
        }
    }
    Ok(Vec::from_iter(texts).join("\n"))
}
