//! Finds a table's header and its separator, and splits the rows after it into cells.
//!
//! The `csv` crate is not used for this: it takes a quote after a space as text, accepts a quote
//! that is never closed, and has no bound on a row's length.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};

use crate::support::text::{self, Lines, MAX_LINE_BYTES, spreadsheet};

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const MOST_TITLE_LINES: usize = 100;

/// What a line has of the header that is being looked for.
pub(crate) enum Likeness {
    Whole,
    /// With what it lacks, such as "no state column".
    Part(&'static str),
    Nothing,
}

#[derive(Default)]
pub(crate) struct Record {
    /// The line on which it starts.
    pub line: u64,
    text: String,
    cells: Vec<Range<usize>>,
    in_quotes: bool,
}

impl Record {
    /// Trimmed. A short row has empty cells at its end.
    pub(crate) fn cell(&self, column: usize) -> &str {
        spreadsheet::unguard(self.guarded_cell(column))
    }

    /// With any apostrophe that keeps it text.
    pub(crate) fn guarded_cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |range| text::trim(&self.text[range.clone()]))
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.cells.len()).map(|column| self.cell(column))
    }

    fn start(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.cells.clear();
        self.in_quotes = false;
    }

    /// Adds a line. If it ends inside quotes, the last cell goes on in the next one.
    fn add_line(&mut self, line: &str, separator: char) {
        let mut start = 0;
        if self.in_quotes {
            start = self.cells.pop().map_or(0, |cell| cell.start);
            self.text.push('\n');
        }
        let mut blank = !self.in_quotes;
        let mut chars = line.chars().peekable();
        while let Some(c) = chars.next() {
            match c {
                '"' if self.in_quotes && chars.next_if_eq(&'"').is_some() => self.text.push('"'),
                '"' if self.in_quotes || blank => {
                    (self.in_quotes, blank) = (!self.in_quotes, false)
                }
                _ if c == separator && !self.in_quotes => {
                    self.cells.push(start..self.text.len());
                    (start, blank) = (self.text.len(), true);
                }
                _ => {
                    self.text.push(c);
                    blank &= c.is_whitespace() || c == '\u{feff}';
                }
            }
        }
        self.cells.push(start..self.text.len());
    }
}

pub(crate) struct Records {
    lines: Lines,
    line: String,
    pub separator: char,
    pub header: Record,
}

impl Records {
    /// `wanted` describes the header, for the message if there is none.
    pub(crate) fn open(
        path: &Path,
        wanted: &str,
        judge: impl Fn(&Record) -> Likeness,
    ) -> Result<Self> {
        let mut lines = Lines::open(path)?;
        let (mut line, mut header) = (String::new(), Record::default());
        let mut separators = SEPARATORS.to_vec();
        let (mut near_miss, mut titles) = (None, 0);
        while titles <= MOST_TITLE_LINES && read_line(&mut lines, &mut line)? {
            if let Some(declared) = declared_separator(&line) {
                separators.insert(0, declared);
            }
            for &separator in &separators {
                header.start(lines.number());
                header.add_line(&line, separator);
                match judge(&header) {
                    Likeness::Whole => {
                        return Self { lines, line, separator, header }.with_whole_header();
                    }
                    Likeness::Part(lack) => near_miss = Some((header.line, lack)),
                    Likeness::Nothing => {}
                }
            }
            titles +=
                usize::from(!line.chars().all(|c| c.is_whitespace() || separators.contains(&c)));
        }
        match near_miss {
            Some((line, lack)) => bail!("line {line}: the header has {lack}"),
            None => bail!("has no header: {wanted}"),
        }
    }

    /// Reads the next row that is neither empty nor the header over again. False at the end.
    pub(crate) fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.lines.read(&mut self.line)? {
            record.start(self.lines.number());
            record.add_line(&self.line, self.separator);
            self.finish_quotes(record)?;
            if record.cells().any(|cell| !cell.is_empty())
                && !record.cells().eq(self.header.cells())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn with_whole_header(mut self) -> Result<Self> {
        let mut header = std::mem::take(&mut self.header);
        self.finish_quotes(&mut header)?;
        Ok(Self { header, ..self })
    }

    fn finish_quotes(&mut self, record: &mut Record) -> Result<()> {
        while record.in_quotes {
            if record.text.len() > MAX_LINE_BYTES || !self.lines.read(&mut self.line)? {
                bail!(
                    "line {}, column {}: a quote opens here and is not closed",
                    record.line,
                    record.cells.len()
                );
            }
            record.add_line(&self.line, self.separator);
        }
        Ok(())
    }
}

fn read_line(lines: &mut Lines, line: &mut String) -> Result<bool> {
    match lines.read(line) {
        Err(error) if lines.number() == 1 && error.kind() == std::io::ErrorKind::InvalidData => {
            bail!("{error}; if it is a workbook, save it as CSV")
        }
        result => Ok(result?),
    }
}

/// Excel's `sep=;` line.
fn declared_separator(line: &str) -> Option<char> {
    let (key, value) = line.trim_start_matches([' ', '"']).split_once('=')?;
    key.eq_ignore_ascii_case("sep").then(|| value.chars().next())?
}
