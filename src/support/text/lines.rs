//! Reads lines in any common encoding, with any line ending, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) const MAX_LINE_BYTES: usize = 1 << 20;

pub(crate) struct Lines {
    reader: Box<dyn BufRead>,
    bytes: Vec<u8>,
    number: u64,
    after_carriage_return: bool,
}

impl Lines {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        Self::new(File::open(path)?)
    }

    pub(crate) fn new(reader: impl Read + 'static) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, reader);
        let utf16 = unmarked_utf16(reader.fill_buf()?);
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(utf16)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(reader);
        Ok(Self {
            reader: Box::new(BufReader::with_capacity(1 << 16, decoder)),
            bytes: Vec::new(),
            number: 0,
            after_carriage_return: false,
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
        match std::str::from_utf8(&self.bytes) {
            Ok(text) => line.push_str(text),
            Err(_) => line.push_str(&WINDOWS_1252.decode_without_bom_handling(&self.bytes).0),
        }
        // DOS tools end a file with Ctrl-Z.
        line.truncate(line.trim_end_matches('\x1a').len());
        Ok(true)
    }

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
            let end = buffer.iter().position(|&byte| byte == b'\n' || byte == b'\r');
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

/// UTF-16 with no byte-order mark shows as a zero in every other byte of its ASCII.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let pairs = start.chunks_exact(2).take(256);
    let most =
        |ascii: fn(&[u8]) -> bool| pairs.clone().filter(|p| ascii(p)).count() * 3 > pairs.len();
    if most(|pair| pair[0] != 0 && pair[1] == 0) {
        Some(UTF_16LE)
    } else if most(|pair| pair[0] == 0 && pair[1] != 0) {
        Some(UTF_16BE)
    } else {
        None
    }
}

fn invalid(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}

#[cfg(test)]
mod tests {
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
