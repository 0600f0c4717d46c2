//! Reads lines in UTF-8, UTF-16 or a legacy code page, with any line ending, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;

use super::encoding::{guess, transcode};

pub(crate) const MAX_LINE_BYTES: usize = 1 << 20;
/// How far it reads on from the first line that is not UTF-8, to guess the code page.
const SAMPLE_BYTES: u64 = 1 << 20;

pub(crate) struct Lines {
    reader: Box<dyn BufRead>,
    bytes: Vec<u8>,
    number: u64,
    after_carriage_return: bool,
    /// Of the lines that are not UTF-8, once there has been one.
    code_page: Option<&'static Encoding>,
}

impl Lines {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        Self::new(File::open(path)?)
    }

    pub(crate) fn new(reader: impl Read + 'static) -> io::Result<Self> {
        let decoder = transcode(BufReader::with_capacity(1 << 16, reader))?;
        Ok(Self {
            reader: Box::new(BufReader::with_capacity(1 << 16, decoder)),
            bytes: Vec::new(),
            number: 0,
            after_carriage_return: false,
            code_page: None,
        })
    }

    /// The number of the line read last, counted from 1.
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// Puts the next line, without its ending, into `line`. Returns false at the end of the file.
    pub(crate) fn read(&mut self, line: &mut String) -> io::Result<bool> {
        line.clear();
        if !self.read_bytes()? {
            return Ok(false);
        }
        self.number += 1;
        if self.bytes.contains(&0) {
            return Err(invalid(format!("line {} is binary data, not text", self.number)));
        }
        let text = match str::from_utf8(&self.bytes) {
            Ok(text) => text.into(),
            Err(_) => self.code_page()?.decode_without_bom_handling(&self.bytes).0,
        };
        // DOS tools end a file with Ctrl-Z.
        line.push_str(text.trim_end_matches('\x1a'));
        Ok(true)
    }

    /// Every line of it ends in `\n`.
    pub(crate) fn read_rest(&mut self) -> io::Result<String> {
        let (mut text, mut line) = (String::new(), String::new());
        while self.read(&mut line)? {
            text.push_str(&line);
            text.push('\n');
        }
        Ok(text)
    }

    /// What to tell the user, if any line so far has been read by a guess.
    pub(crate) fn encoding_note(&self) -> Option<String> {
        let name = self.code_page?.name();
        Some(format!(
            "it is not Unicode, and was read as {name}; if its letters look wrong, save it as UTF-8"
        ))
    }

    fn code_page(&mut self) -> io::Result<&'static Encoding> {
        if let Some(known) = self.code_page {
            return Ok(known);
        }
        let mut ahead = Vec::new();
        (&mut self.reader).take(SAMPLE_BYTES).read_to_end(&mut ahead)?;
        let guessed = guess(&[&self.bytes, &b"\n"[..], &ahead].concat());
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(io::Cursor::new(ahead).chain(rest));
        Ok(self.code_page.insert(guessed))
    }

    /// `BufRead::lines` has no limit on a line's length, and does not end one at a lone CR.
    fn read_bytes(&mut self) -> io::Result<bool> {
        self.bytes.clear();
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!self.bytes.is_empty());
            }
            if std::mem::take(&mut self.after_carriage_return) && buffer[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            if self.bytes.len() + length > MAX_LINE_BYTES {
                let line = self.number + 1;
                return Err(invalid(format!("line {line} is longer than the limit of 1 MiB")));
            }
            self.bytes.extend_from_slice(&buffer[..length]);
            self.after_carriage_return = buffer.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(true);
            }
        }
    }
}

fn invalid(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

#[cfg(test)]
mod tests {
    use encoding_rs::WINDOWS_1252;

    use super::*;

    fn read_all(bytes: Vec<u8>) -> io::Result<Vec<String>> {
        let mut lines = Lines::new(io::Cursor::new(bytes))?;
        let (mut all, mut line) = (Vec::new(), String::new());
        while lines.read(&mut line)? {
            all.push(line.clone());
        }
        Ok(all)
    }

    #[test]
    fn every_encoding_and_ending_reads_the_same() {
        for ending in ["\n", "\r\n", "\r"] {
            let text = ["café €", "", "end"].join(ending);
            for text in [text.clone(), format!("{text}{ending}")] {
                let marked = format!("\u{feff}{text}");
                let mut files = vec![WINDOWS_1252.encode(&text).0.into_owned()];
                for text in [&text, &marked] {
                    files.push(text.clone().into_bytes());
                    files.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
                    files.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
                }
                for file in files {
                    assert_eq!(read_all(file.clone()).unwrap(), ["café €", "", "end"], "{file:?}");
                }
            }
        }
    }

    #[test]
    fn an_endless_line_is_refused() {
        let mut lines = Lines::new(io::repeat(b'a')).unwrap();
        let error = lines.read(&mut String::new()).unwrap_err();
        assert_eq!(error.to_string(), "line 1 is longer than the limit of 1 MiB");
    }
}
