//! Finds a table's header and its separator, and reads the rows after it.
//!
//! Cells are split by csv-core, the parser inside the `csv` crate. `csv::Reader` itself takes a quote
//! after a space as text, accepts a quote that is never closed, and has no limit on a row's length.
//! Feeding the parser one cell at a time avoids all three.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use csv_core::ReadFieldResult;

use super::lines::{Lines, MAX_LINE_BYTES};
use super::spreadsheet;
use crate::support::text;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
const MOST_TITLE_LINES: usize = 100;

/// How far a line matches the header that is being looked for.
pub(crate) enum HeaderMatch {
    Whole,
    /// The line is nearly the header. The text says what it lacks, such as "no state column".
    Part(&'static str),
    Nothing,
}

#[derive(Default)]
pub(crate) struct Record {
    /// The line on which the record starts.
    pub line: u64,
    text: String,
    cells: Vec<Range<usize>>,
}

impl Record {
    /// Returns a cell's trimmed text. Cells past the end of a short row are empty.
    pub(crate) fn cell(&self, column: usize) -> &str {
        spreadsheet::unguard(self.guarded_cell(column))
    }

    /// Works like `cell`, but keeps the apostrophe that `spreadsheet::guard` may have added.
    pub(crate) fn guarded_cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |range| text::trim(&self.text[range.clone()]))
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.cells.len()).map(|column| self.cell(column))
    }

    fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }
}

struct Splitter {
    parser: csv_core::Reader,
    /// The parser's output for one cell.
    unquoted: Vec<u8>,
    in_quotes: bool,
}

impl Splitter {
    /// The character that replaces the file's separator before parsing. The parser takes only one byte, but
    /// `sep=` may name any character. `Lines` never gives a NUL.
    const SEPARATOR: char = '\0';

    fn new() -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(Self::SEPARATOR as u8).build();
        Self { parser, unquoted: Vec::new(), in_quotes: false }
    }

    fn start(&mut self, record: &mut Record, line: u64) {
        self.parser.reset();
        self.in_quotes = false;
        record.line = line;
        record.text.clear();
        record.cells.clear();
    }

    /// Adds a line's cells to the record. If the line ends inside quotes, its last cell goes on in the next line.
    fn add_line(&mut self, record: &mut Record, line: &str, separator: char) {
        let line = line.replace(separator, Self::SEPARATOR.encode_utf8(&mut [0])) + "\n";
        self.unquoted.resize(line.len(), 0);
        let mut rest = line.as_str();
        while !rest.is_empty() {
            if !self.in_quotes {
                rest = rest.trim_start_matches(|c| c != '\n' && text::is_blank(c));
            }
            let (result, read, written) =
                self.parser.read_field(rest.as_bytes(), &mut self.unquoted);
            rest = &rest[read..];
            let cell = String::from_utf8_lossy(&self.unquoted[..written]);
            let restored = |c| if c == Self::SEPARATOR { separator } else { c };
            record.text.extend(cell.chars().map(restored));
            // The parser also asks for more after an empty line, of which it writes nothing.
            self.in_quotes = result == ReadFieldResult::InputEmpty && written > 0;
            if !self.in_quotes {
                let start = record.cells.last().map_or(0, |cell| cell.end);
                record.cells.push(start..record.text.len());
            }
        }
    }
}

pub(crate) struct Records {
    lines: Lines,
    line: String,
    splitter: Splitter,
    pub separator: char,
    pub header: Record,
}

impl Records {
    /// Opens a table and finds its header with `judge`. If there is none, the error quotes `wanted`.
    pub(crate) fn open(
        path: &Path,
        wanted: &str,
        judge: impl Fn(&Record) -> HeaderMatch,
    ) -> Result<Self> {
        let mut lines = Lines::open(path)?;
        let mut line = String::new();
        let mut header = Record::default();
        let mut splitter = Splitter::new();
        let mut separators = SEPARATORS.to_vec();
        let mut near_miss = None;
        let mut titles = 0;
        while titles <= MOST_TITLE_LINES && read_line(&mut lines, &mut line)? {
            if let Some(declared) = declared_separator(&line) {
                separators.insert(0, declared);
            }
            for &separator in &separators {
                splitter.start(&mut header, lines.number());
                splitter.add_line(&mut header, &line, separator);
                match judge(&header) {
                    HeaderMatch::Whole => {
                        return Self { lines, line, splitter, separator, header }
                            .with_whole_header();
                    }
                    HeaderMatch::Part(lack) => near_miss = Some((header.line, lack)),
                    HeaderMatch::Nothing => {}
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

    /// Reads the next row that is neither empty nor a repeat of the header. Returns false at the end of the file.
    pub(crate) fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.lines.read(&mut self.line)? {
            self.splitter.start(record, self.lines.number());
            self.splitter.add_line(record, &self.line, self.separator);
            self.finish_quotes(record)?;
            if !record.is_blank() && !record.cells().eq(self.header.cells()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn encoding_note(&self) -> Option<String> {
        self.lines.encoding_note()
    }

    fn with_whole_header(mut self) -> Result<Self> {
        let mut header = std::mem::take(&mut self.header);
        self.finish_quotes(&mut header)?;
        Ok(Self { header, ..self })
    }

    fn finish_quotes(&mut self, record: &mut Record) -> Result<()> {
        while self.splitter.in_quotes {
            if record.text.len() > MAX_LINE_BYTES || !self.lines.read(&mut self.line)? {
                let line = record.line;
                let column = record.cells.len() + 1;
                bail!("line {line}, column {column}: a quote opens here and is not closed");
            }
            self.splitter.add_line(record, &self.line, self.separator);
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

/// Returns the separator that an Excel line such as `sep=;` declares.
fn declared_separator(line: &str) -> Option<char> {
    let (key, value) = line.trim_start_matches([' ', '"']).split_once('=')?;
    key.eq_ignore_ascii_case("sep").then(|| value.chars().next())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_may_follow_blanks_and_hold_any_separator_or_empty_lines() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for separator in [",", "\t", "§"] {
            let text = "sep=,\nx,y\n\n \"a, \"\"b\"\"\" ,\u{a0}\"c\n\n d\"\n5\" nail,\n";
            std::fs::write(&file, text.replace(',', separator)).unwrap();
            let judge = |line: &Record| match line.cells().eq(["x", "y"]) {
                true => HeaderMatch::Whole,
                false => HeaderMatch::Nothing,
            };
            let mut records = Records::open(file.path(), "", judge).unwrap();
            let mut record = Record::default();
            let first = format!("a{separator} \"b\"");
            for (line, cells) in [(4, [&first, "c\n\n d"]), (7, ["5\" nail", ""])] {
                assert!(records.read(&mut record).unwrap());
                assert_eq!((record.line, Vec::from_iter(record.cells())), (line, cells.to_vec()));
            }
            assert!(!records.read(&mut record).unwrap());
        }
    }
}
