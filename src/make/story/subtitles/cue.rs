//! A subtitle's cue, and the parsing of times that all formats share.

use anyhow::{Result, bail};

use crate::support::text::{composed, trim};
use crate::support::typed_toml::LONGEST_TEXT;

#[derive(Debug, PartialEq)]
pub(super) struct Cue {
    /// The line of the file that has the cue's times, counted from 1.
    pub line: usize,
    /// The time at which the cue appears, in seconds.
    pub start: f64,
    pub end: f64,
    /// Plain text, with no blank line.
    pub text: String,
}

impl Cue {
    /// Checks and tidies a cue. The markup must already have been taken out of `text`.
    pub(super) fn new(line: usize, [start, end]: [f64; 2], text: &str) -> Result<Self> {
        let tidy = |line: &str| Vec::from_iter(trim(line).split_ascii_whitespace()).join(" ");
        let lines = Vec::from_iter(text.lines().map(tidy).filter(|line| !line.is_empty()));
        let text = composed(&lines.join("\n"));
        if end < start {
            bail!("line {line}: this cue ends before it begins");
        } else if text.chars().count() > LONGEST_TEXT {
            bail!("line {line}: this cue is past the limit of {LONGEST_TEXT} letters");
        }
        Ok(Self { line, start, end, text })
    }
}

/// Reads a time such as `01:02:03,5`. The hours and the fraction may be left out, and a fraction of
/// any length is a decimal. Shifting a file's cues can leave the first of them negative.
pub(super) fn seconds(time: &str) -> Option<f64> {
    let time = trim(time);
    let unsigned = time.strip_prefix('-').unwrap_or(time);
    let (clock, fraction) = unsigned.split_once([',', '.']).unwrap_or((unsigned, "0"));
    let parts = Vec::from_iter(clock.split(':').map(trim));
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if !(2..=3).contains(&parts.len()) || !parts.iter().chain([&fraction]).all(|it| is_number(it)) {
        return None;
    }
    let mut total = 0.0;
    for part in parts {
        total = 60.0 * total + f64::from(part.parse::<u32>().ok()?);
    }
    total += format!("0.{fraction}").parse::<f64>().ok()?;
    Some(if time.starts_with('-') { -total } else { total })
}
