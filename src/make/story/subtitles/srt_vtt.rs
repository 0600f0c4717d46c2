//! Finds the cues of a SubRip or WebVTT file. In both, a line of times begins a cue, and the line
//! before that may name it. A blank line ends a WebVTT cue, but a SubRip cue runs on to the next.

use anyhow::{Result, bail};
use unicode_normalization::UnicodeNormalization;

use super::cue::{Cue, seconds};
use super::markup::{Format, plain_text};
use crate::support::text::{quoted, trim};

/// A WebVTT block that begins with one of these words is not shown.
const HIDDEN_BLOCKS: [&str; 4] = ["NOTE", "STYLE", "REGION", "WEBVTT"];

#[derive(Clone, Copy)]
struct Line<'a> {
    /// The line's number, counted from 1.
    number: usize,
    text: &'a str,
}

impl Line<'_> {
    fn is_blank(&self) -> bool {
        trim(self.text).is_empty()
    }

    fn as_count(&self) -> Option<u64> {
        trim(self.text).parse().ok()
    }

    fn begins_hidden_block(&self) -> bool {
        trim(self.text).split_whitespace().next().is_some_and(|word| HIDDEN_BLOCKS.contains(&word))
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Cue>> {
    let is_webvtt = trim(text).starts_with("WEBVTT");
    let format = if is_webvtt { Format::WebVtt } else { Format::SubRip };
    let lines = lines_of(text);
    let timed = lines.iter().enumerate().filter_map(|(at, line)| Some((at, times(line.text)?)));
    let mut timed = timed.peekable();
    let preamble = &lines[..timed.peek().map_or(lines.len(), |(at, _)| *at)];
    let mut name = split_off_name(preamble, format).name;
    shown_lines(preamble, format, None)?;
    let mut cues = Vec::new();
    while let Some((at, times)) = timed.next() {
        let count = name.and_then(|name| name.as_count());
        let mut body = &lines[at + 1..];
        if let Some((next, _)) = timed.peek() {
            Between { body, name } = split_off_name(&lines[at + 1..*next], format);
        }
        let shown = shown_lines(body, format, Some(count.unwrap_or(u64::MAX)))?;
        cues.push(Cue::new(lines[at].number, times, &plain_text(&shown.join("\n"), format))?);
    }
    Ok(cues)
}

/// Numbers the lines. If line endings were converted twice, the empty line after each real one is dropped.
fn lines_of(text: &str) -> Vec<Line<'_>> {
    let is_doubled = text.lines().skip(1).step_by(2).all(str::is_empty);
    let lines = (1..).zip(text.lines()).map(|(number, text)| Line { number, text });
    lines.step_by(if is_doubled { 2 } else { 1 }).collect()
}

/// Reads a cue's start and end. Any settings after them only place the cue, and are ignored.
fn times(line: &str) -> Option<[f64; 2]> {
    let (start, rest) = line.split_once("-->")?;
    // A machine translator puts a space after each colon.
    let rest = rest.replace(": ", ":");
    Some([seconds(start)?, seconds(rest.split_whitespace().next()?)?])
}

/// What lies between one line of times and the next.
struct Between<'a> {
    body: &'a [Line<'a>],
    /// The number or identifier of the next cue.
    name: Option<Line<'a>>,
}

fn split_off_name<'a>(lines: &'a [Line<'a>], format: Format) -> Between<'a> {
    let Some(last) = lines.iter().rposition(|line| !line.is_blank()) else {
        return Between { body: lines, name: None };
    };
    let blanks_before = lines[..last].iter().rev().take_while(|line| line.is_blank()).count();
    let blanks_after = lines.len() - 1 - last;
    // A number that stands nearer to the previous cue's words than to the next times belongs to the words.
    let is_count = lines[last].as_count().is_some() && blanks_after <= blanks_before;
    let is_identifier = format == Format::WebVtt && blanks_after == 0 && blanks_before > 0;
    match is_count || is_identifier {
        true => Between { body: &lines[..last], name: Some(lines[last]) },
        false => Between { body: lines, name: None },
    }
}

/// Returns the lines that a cue shows, or fails if they hide another cue whose times cannot be read. `count`
/// is the cue's number, and is `None` for the lines before the first cue.
fn shown_lines<'a>(lines: &[Line<'a>], format: Format, count: Option<u64>) -> Result<Vec<&'a str>> {
    let next_count = count.map_or(Some(1), |count| count.checked_add(1));
    let mut shown = Vec::new();
    let mut has_ended = false;
    let mut is_hidden = false;
    for (at, line) in lines.iter().enumerate() {
        let begins_block =
            |at: usize| if at == 0 { count.is_none() } else { lines[at - 1].is_blank() };
        if format == Format::WebVtt {
            // A line of spaces ends nothing. Automatic captions begin their cues with one.
            has_ended |= line.text.is_empty();
            let opens = begins_block(at) && line.begins_hidden_block();
            is_hidden = opens || (is_hidden && !line.text.is_empty());
        }
        if is_hidden || line.is_blank() {
            continue;
        }
        let follows_next_count = format == Format::SubRip
            && at > 0
            && begins_block(at - 1)
            && next_count.is_some_and(|next| lines[at - 1].as_count() == Some(next));
        if follows_next_count || resembles_times(line.text) {
            let example = match format {
                Format::WebVtt => "00:01.000 --> 00:02.500",
                _ => "00:00:01,000 --> 00:00:02,500",
            };
            let text = quoted(trim(line.text));
            bail!("line {}: {text} is not a cue's times; write them as {example}", line.number);
        }
        let names_next_line = lines.get(at + 1).is_some_and(|next| resembles_times(next.text));
        if has_ended && count.is_some() && !names_next_line {
            bail!(
                "line {}: {} is in no cue, since a blank line ends one; remove that, or put a cue's times before it",
                line.number,
                quoted(trim(line.text))
            );
        }
        shown.push(line.text);
    }
    Ok(shown)
}

/// True if the line must have been meant as a cue's times.
fn resembles_times(line: &str) -> bool {
    let line = trim(line);
    if !line.starts_with(|c: char| c.is_numeric() || c == '-') {
        return false;
    }
    // NFKC has plain colons and digits in place of the wide ones of East Asian text.
    let plain = String::from_iter(line.nfkc());
    let is_time = |word: &&str| {
        word.contains(':') && word.split([':', ',', '.']).filter(|it| !it.is_empty()).count() >= 3
    };
    let words = plain.split(|c: char| !c.is_ascii_digit() && !":,.".contains(c));
    let letters = plain.chars().filter(|c| c.is_alphabetic()).count();
    match words.filter(is_time).count() {
        0 => false,
        1 => plain.contains("->"),
        // An arrow that was escaped as "--&gt;" has two letters.
        _ => letters <= 2 || plain.contains('>'),
    }
}
