//! The controls file: one control a line, with an optional count of ticks.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use crate::pack::{Chords, Pack, State};
use crate::support::text::{self, Lines, quoted};

/// The longest run that a file may hold, which is over 90 hours at 30 ticks a second.
const MOST_TICKS: u64 = 10_000_000;
const HASH_COMMENT: &str = "# graph ";
const START_COMMENT: &str = "# starts at state number ";
pub(crate) const REWOUND_COMMENT: &str = "# rewound";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ControlSequence {
    /// Each control, with the tick at which it ends.
    spans: Vec<(usize, u64)>,
    /// The hash of the graph that the run was recorded on.
    pub graph: Option<String>,
    /// The state where the run began, if that is not the graph's start.
    pub start: Option<u32>,
    /// True if the run was rewound, so it sets no best. Only the file of an unfinished run records this.
    pub was_rewound: bool,
}

impl ControlSequence {
    pub(crate) fn read(path: &Path, controls: &[String]) -> Result<Self> {
        let read = || {
            let mut lines = Lines::open(path)?;
            Self::parse(&mut lines, controls).map_err(|error| match lines.encoding_note() {
                Some(note) => anyhow!("{error:#}\n{note}"),
                None => error,
            })
        };
        read().with_context(|| path.display().to_string())
    }

    pub(crate) fn from_text(text: &str, controls: &[String]) -> Result<Self> {
        Self::parse(&mut Lines::new(io::Cursor::new(text.to_owned()))?, controls)
    }

    fn parse(lines: &mut Lines, controls: &[String]) -> Result<Self> {
        let chords = Chords::of(controls);
        let controls: Vec<String> = controls.iter().map(|name| plain(name)).collect();
        let mut sequence = Self::default();
        let mut line = String::new();
        while lines.read(&mut line)? {
            if let Some(hash) = text::trim(&line).strip_prefix(HASH_COMMENT)
                && hash.len() == 16
                && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
            {
                sequence.graph = Some(hash.to_lowercase());
            }
            let start = text::trim(&line).strip_prefix(START_COMMENT);
            sequence.start = start.and_then(|number| number.parse().ok()).or(sequence.start);
            sequence.was_rewound |= text::trim(&line) == REWOUND_COMMENT;
            let words = text::trim(line.split('#').next().unwrap_or_default());
            if words.is_empty() {
                continue;
            }
            let (control, ticks) = parse_line(words, &controls, &chords)
                .with_context(|| format!("line {}", lines.number()))?;
            if ticks > MOST_TICKS - sequence.ticks() {
                bail!("line {}: the file passes the limit of {MOST_TICKS} ticks", lines.number());
            }
            sequence.push(control, ticks);
        }
        Ok(sequence)
    }

    pub(crate) fn with_capacity(spans: usize) -> Self {
        Self { spans: Vec::with_capacity(spans), ..Self::default() }
    }

    /// Keeps only the first `ticks` ticks.
    pub(crate) fn truncate(&mut self, ticks: u64) {
        let last = self.control_at(ticks);
        self.spans.truncate(self.spans.partition_point(|span| span.1 <= ticks));
        last.into_iter().for_each(|control| self.push(control, ticks - self.ticks()));
    }

    /// Returns each control in turn, with the number of ticks for which it is held.
    pub(crate) fn spans(&self) -> impl Iterator<Item = (usize, u64)> {
        self.spans
            .iter()
            .scan(0, |start, &(control, end)| Some((control, end - std::mem::replace(start, end))))
    }

    pub(crate) fn write(&self, out: &mut impl Write, pack: &Pack) -> io::Result<()> {
        if self.ticks() > MOST_TICKS {
            let cause = format!("the run is past a controls file's limit of {MOST_TICKS} ticks");
            return Err(io::Error::other(cause));
        }
        write_header(out, pack)?;
        self.write_spans(out, pack.controls())
    }

    pub(crate) fn write_spans(&self, out: &mut impl Write, controls: &[String]) -> io::Result<()> {
        self.spans().try_for_each(|(control, ticks)| write_line(out, &controls[control], ticks))
    }

    pub(crate) fn push(&mut self, control: usize, ticks: u64) {
        let end = self.ticks() + ticks;
        match self.spans.last_mut() {
            _ if ticks == 0 => {}
            Some(last) if last.0 == control => last.1 = end,
            _ => self.spans.push((control, end)),
        }
    }

    pub(crate) fn ticks(&self) -> u64 {
        self.spans.last().map_or(0, |span| span.1)
    }

    /// Returns the control of the tick with this index, counted from 0.
    pub(crate) fn control_at(&self, tick: u64) -> Option<usize> {
        self.spans.get(self.spans.partition_point(|span| span.1 <= tick)).map(|span| span.0)
    }
}

/// Builds a sequence from the control of each tick.
impl FromIterator<usize> for ControlSequence {
    fn from_iter<I: IntoIterator<Item = usize>>(controls: I) -> Self {
        let mut sequence = Self::default();
        controls.into_iter().for_each(|control| sequence.push(control, 1));
        sequence
    }
}

/// Returns a control's name in the form in which names are compared.
fn plain(name: &str) -> String {
    text::composed(name).to_lowercase()
}

fn parse_line(words: &str, controls: &[String], chords: &Chords) -> Result<(usize, u64)> {
    let find = |name: &str| {
        let name = plain(text::trim(name));
        controls
            .iter()
            .position(|control| *control == name)
            .or_else(|| chords.find(&name, controls))
    };
    // A name may hold spaces, so the count is the last word.
    let (name, count) = words.rsplit_once(char::is_whitespace).unwrap_or((words, "1"));
    match (find(name), count.parse(), find(words)) {
        (Some(control), Ok(ticks), _) => Ok((control, ticks)),
        (_, _, Some(control)) => Ok((control, 1)),
        (Some(control), ..) if count.bytes().all(|digit| digit.is_ascii_digit()) => {
            Ok((control, u64::MAX))
        }
        (Some(_), ..) => Err(anyhow!("{} is not a whole number of ticks", quoted(count))),
        (None, number, _) => {
            let name = if number.is_ok() { name } else { words };
            Err(anyhow!("{} is not a control; this pack has {}", quoted(name), controls.join(", ")))
        }
    }
}

/// True if the file begins with the header that `write_header` writes.
pub(crate) fn is_recording(path: &Path) -> bool {
    let mut line = String::new();
    Lines::open(path).and_then(|mut lines| lines.read(&mut line)).is_ok()
        && line.starts_with(HASH_COMMENT)
}

pub(crate) fn write_header(out: &mut impl Write, pack: &Pack) -> io::Result<()> {
    writeln!(out, "{HASH_COMMENT}{}", pack.graph().about().id())?;
    match pack.start() {
        State::START => Ok(()),
        start => writeln!(out, "{START_COMMENT}{}", start.index()),
    }
}

/// Always writes the count, so a name that ends in a number reads back whole.
pub(crate) fn write_line(out: &mut impl Write, control: &str, ticks: u64) -> io::Result<()> {
    writeln!(out, "{control} {ticks}")
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONTROLS: [&str; 5] = ["none", "left", "fire", "fire 2", "Über"];

    fn parse(text: impl Into<Vec<u8>>) -> Result<ControlSequence> {
        let mut lines = Lines::new(io::Cursor::new(text.into()))?;
        ControlSequence::parse(&mut lines, &CONTROLS.map(str::to_owned))
    }

    #[test]
    fn counts_comments_case_and_blanks() {
        let sequence =
            parse("\u{feff}# warm up\r\n  LEFT\t2 # go\r\n\r\nnone\r\nleft 0\r\nüber\r\nfire 2 1")
                .unwrap();
        let controls: Vec<_> = (0..).map_while(|tick| sequence.control_at(tick)).collect();
        assert_eq!(controls, [1, 1, 0, 4, 3]);
    }

    #[test]
    fn a_chords_members_may_come_in_any_order() {
        let controls = ["none", "left", "right", "jump", "left+jump"].map(String::from);
        let read = |text| ControlSequence::from_text(text, &controls);
        let sequence = read("left+jump 2\nJump+left 3\njump + left").unwrap();
        assert_eq!(Vec::from_iter(sequence.spans()), [(4, 6)]);
        assert!(read("jump+right").is_err());
    }

    #[test]
    fn an_accent_matches_however_it_is_saved() {
        assert_eq!(parse("U\u{308}ber").unwrap().control_at(0), Some(4));
    }

    #[test]
    fn faults_name_the_line_and_the_cause() {
        for (text, expected) in [
            (
                "none\njump 3",
                "line 2: \"jump\" is not a control; this pack has none, left, fire, fire 2, über",
            ),
            ("left -1", "line 1: \"-1\" is not a whole number of ticks"),
            ("left 10000000\nleft", "line 2: the file passes the limit of 10000000 ticks"),
            ("left 99999999999999999999999", "line 1: the file passes the limit of 10000000 ticks"),
        ] {
            assert_eq!(format!("{:#}", parse(text).unwrap_err()), expected);
        }
    }

    #[test]
    fn what_is_written_reads_back() {
        let stored = crate::pack::testing::TestPack::new(&[[1; 3], [0; 3]], &[]);
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let start = random.u32(..2);
            let pack = Pack::open(stored.path()).unwrap().starting_at(State(start));
            let graph = Some(pack.graph().about().hash.clone());
            let mut expected = ControlSequence {
                graph,
                start: (start > 0).then_some(start),
                ..ControlSequence::default()
            };
            let mut text = Vec::new();
            write_header(&mut text, &pack).unwrap();
            for _ in 0..random.usize(..20) {
                let (control, ticks) = (random.usize(..CONTROLS.len()), random.u64(1..4));
                expected.push(control, ticks);
                write_line(&mut text, CONTROLS[control], ticks).unwrap();
            }
            assert_eq!(parse(text).unwrap(), expected, "seed {seed}");
        }
    }
}
