//! Reads a SubRip or WebVTT file as plain text, by time.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};
use oxideav_subtitle::{SubtitleTrack, ass_tags, ir, srt, webvtt};

use crate::support::panics::guarded;
use crate::support::progress::Progress;
use crate::support::script::LONGEST_TEXT;
use crate::support::text::{Lines, composed, quoted, trim};

const LARGEST_FILE: u64 = 16 << 20;
/// Of cues that overlap, so many are shown.
const MOST_AT_ONCE: usize = 4;
/// Stands for a `<` that opens no tag, after which the parser would drop the text. It is no character.
const LESS_THAN: &str = "\u{fdd0}";

/// Each change of the text, with its time in microseconds, in order.
pub(super) struct Subtitles(Vec<(i64, String)>);

impl Subtitles {
    pub(super) fn read(path: &Path, progress: &dyn Progress) -> Result<Self> {
        if path.metadata()?.len() > LARGEST_FILE {
            bail!("it is past the limit of 16 MiB");
        }
        let mut lines = Lines::new(File::open(path)?.take(LARGEST_FILE))?;
        let subtitles = Self::parse(&lines.read_rest()?)?;
        if let Some(note) = lines.encoding_note() {
            progress.notice(&format!("{}: {note}", path.display()));
        }
        Ok(subtitles)
    }

    fn parse(text: &str) -> Result<Self> {
        let lines = Vec::from_iter(text.lines().map(trim));
        let is_webvtt = text.trim_start().starts_with("WEBVTT");
        let parse = |text: &str| {
            let parse = if is_webvtt { webvtt::parse } else { srt::parse };
            guarded(|| Ok(parse(text.trim_start().as_bytes())?))
        };
        check_lines(&lines, is_webvtt, &parse)?;
        let cues = parse(&tidied(&lines))?.cues;
        if cues.is_empty() {
            bail!("it has no cue; save it as SubRip (.srt) or WebVTT (.vtt)");
        }
        // SubRip files often carry another format's tags, such as {\an8}.
        let plain = |text: String| match text.contains("{\\") {
            true => ass_tags::plain_text(&ass_tags::tokenize(&text), None),
            false => text,
        };
        let texts = Vec::from_iter(
            cues.iter().map(|cue| plain(ir::plain_text(&cue.segments)).replace(LESS_THAN, "<")),
        );
        let shown = cues.iter().enumerate().filter(|(_, cue)| cue.start_us < cue.end_us);
        let mut events =
            Vec::from_iter(shown.flat_map(|(at, cue)| [(cue.start_us, at), (cue.end_us, at)]));
        events.sort_unstable();
        let (mut active, mut changes) = (BTreeSet::new(), Vec::new());
        for together in events.chunk_by(|a, b| a.0 == b.0) {
            for &(_, cue) in together {
                if !active.remove(&cue) {
                    active.insert(cue);
                }
            }
            let lines = active.iter().take(MOST_AT_ONCE).flat_map(|&cue| texts[cue].lines());
            let lines = Vec::from_iter(lines.map(trim).filter(|line| !line.is_empty()));
            changes.push((together[0].0, composed(&lines.join("\n"))));
        }
        Ok(Self(changes))
    }

    /// Empty between cues.
    pub(super) fn at(&self, seconds: f64) -> &str {
        self.0[..self.changes_up_to(seconds)].last().map_or("", |(_, text)| text)
    }

    pub(super) fn any_between(&self, from: f64, to: f64) -> bool {
        !self.at(from).is_empty() || self.changes_up_to(from) < self.changes_up_to(to)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(_, text)| text)
    }

    /// A cue's times are rounded to the millisecond, so one may stand for a tick just before it.
    fn changes_up_to(&self, seconds: f64) -> usize {
        self.0.partition_point(|&(time, _)| time as f64 <= seconds * 1e6 + 501.0)
    }
}

/// Whether it is meant as a cue's times, rightly written or not.
fn is_timing(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
        && line.matches(':').count() >= 2
        && line.contains("->")
}

/// A cue's number becomes a blank line, since it would join the cue before if none parted them.
fn tidied(lines: &[&str]) -> String {
    let mut text = String::new();
    for (at, line) in lines.iter().enumerate() {
        let is_number =
            line.parse::<u64>().is_ok() && lines.get(at + 1).is_some_and(|next| is_timing(next));
        for (at, part) in line.split('<').enumerate().filter(|_| !is_number) {
            let is_tag =
                part.contains('>') && part.starts_with(|c: char| c == '/' || c.is_alphanumeric());
            text.extend((at > 0).then_some(if is_tag { "<" } else { LESS_THAN }));
            text += part;
        }
        text.push('\n');
    }
    text
}

/// The parser skips a cue that it cannot read, and nests as deeply as a cue's tags do.
fn check_lines(
    lines: &[&str],
    is_webvtt: bool,
    parse: &dyn Fn(&str) -> Result<SubtitleTrack>,
) -> Result<()> {
    let (mut letters, header) = (0, if is_webvtt { "WEBVTT\n\n" } else { "" });
    for (number, line) in (1..).zip(lines) {
        letters = if line.is_empty() { 0 } else { letters + line.chars().count() };
        if letters > LONGEST_TEXT {
            bail!("line {number}: this cue is past the limit of {LONGEST_TEXT} letters");
        } else if !is_timing(line) {
            continue;
        }
        match parse(&format!("{header}{line}\ntext\n"))?.cues.first() {
            Some(cue) if cue.start_us <= cue.end_us => {}
            Some(_) => bail!("line {number}: this cue ends before it begins"),
            None => {
                let example = if is_webvtt {
                    "00:01.000 --> 00:02.500"
                } else {
                    "00:00:01,000 --> 00:00:02,500"
                };
                bail!(
                    "line {number}: {} is not a cue's times; write them as {example}",
                    quoted(line)
                )
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_formats_give_plain_text_however_they_are_marked_up() {
        for file in [
            "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>Tom & Jerry</i>\n<font color=\"red\">I <3 you</font>\n\n2\n00:00:01,500 --> 00:00:03,000 X1:4\nNo\n",
            "\n00:00:01.000-->00:00:02.000 \n Tom & Jerry\nI <3 you\n7\n0:00:01,500 --> 0:00:03,000\nNo",
            "WEBVTT - a title\n\nNOTE by hand\n\nfirst\n00:01.000 --> 00:02.000 line:0\n<v Ann>Tom &amp; Jerry\n<c.loud>I &lt;3 you</c>\n\n00:01.500 --> 00:03.000\nNo\n",
        ] {
            let subtitles = Subtitles::parse(file).unwrap();
            assert_eq!(
                [0.99, 1.0, 1.7, 2.0, 3.0].map(|seconds| subtitles.at(seconds)),
                ["", "Tom & Jerry\nI <3 you", "Tom & Jerry\nI <3 you\nNo", "No", ""],
                "{file}"
            );
        }
    }

    #[test]
    fn a_cue_that_would_be_skipped_is_a_fault_with_its_line() {
        let nested = format!("1\n00:00:01,000 --> 00:00:02,000\n{}", "<i>".repeat(100_000));
        for (file, fault) in [
            (
                "1\n00:00:01,000 --> 00:00:02,000\nA\n\n2\n00:00:0x,000 --> 00:00:04,000\nB",
                "line 6: ",
            ),
            ("1\n00:00:01,000 -> 00:00:02,000\nA", "line 2: "),
            ("WEBVTT\n\n00:02.000 --> 00:01.000\nA", "line 3: "),
            (&nested, "line 3: this cue is past the limit"),
            ("Just words", "it has no cue"),
        ] {
            let error = Subtitles::parse(file).err().unwrap().to_string();
            assert!(error.starts_with(fault), "{error}");
        }
    }
}
