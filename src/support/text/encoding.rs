//! Turns bytes into text. encoding_rs_io decodes whatever has a byte-order mark, but it guesses
//! nothing, so the two other encodings that the docs promise are recognised here.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How much of a file is looked at, to name its encoding.
const SAMPLE_BYTES: u64 = 1 << 20;

/// Converts UTF-16 to UTF-8 and drops a byte-order mark. Other bytes pass through, for `decode_line`.
pub(super) fn transcode(mut reader: impl BufRead) -> io::Result<impl Read> {
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(unmarked_utf16(reader.fill_buf()?))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader))
}

/// A line that is not UTF-8 is Windows-1252. chardetng does not choose, because with only a few
/// accents to go by it takes such text for a neighbouring code page.
pub(super) fn decode_line(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from)
}

/// chardetng cannot detect UTF-16. With no byte-order mark, every other byte of its ASCII is zero.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let pairs = start.chunks_exact(2).take(256);
    let is_often_zero = |at: usize| {
        pairs.clone().filter(|pair| pair[at] == 0 && pair[1 - at] != 0).count() * 3 > pairs.len()
    };
    [(UTF_16LE, 1), (UTF_16BE, 0)]
        .into_iter()
        .find(|&(_, at)| is_often_zero(at))
        .map(|found| found.0)
}

/// Adds a line to an error message about a file, if it may show letters from another code page garbled.
pub(crate) fn with_encoding_hint(message: String, path: &Path) -> String {
    match (!message.is_ascii()).then(|| other_code_page(path)).flatten() {
        Some(name) => format!(
            "{message}\nthe file was read as Windows-1252, but may be in {name}; if so, save it as UTF-8"
        ),
        None => message,
    }
}

fn other_code_page(path: &Path) -> Option<&'static str> {
    // A pipe cannot be read a second time.
    let file = io::BufReader::new(path.is_file().then(|| File::open(path))?.ok()?);
    let mut sample = Vec::new();
    transcode(file).ok()?.take(SAMPLE_BYTES).read_to_end(&mut sample).ok()?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, false);
    let guess = detector.guess(None, Utf8Detection::Allow);
    let read_as = |encoding: &'static Encoding| encoding.decode_without_bom_handling(&sample).0;
    (guess != encoding_rs::UTF_8 && read_as(guess) != read_as(WINDOWS_1252)).then(|| guess.name())
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, UTF_8, WINDOWS_1251};

    use super::*;

    #[test]
    fn only_a_code_page_that_was_misread_is_named() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (encoding, text, is_named) in [
            (WINDOWS_1251, "начало,картинки/первая.jpg\n", true),
            (SHIFT_JIS, "はじめ,画像/さいしょ.jpg\n", true),
            (WINDOWS_1252, "café,entrée.jpg\n", false),
            (UTF_8, "начало\n", false),
        ] {
            std::fs::write(&file, encoding.encode(text).0).unwrap();
            let message = with_encoding_hint("é".to_owned(), file.path());
            assert_eq!(message.contains(&format!("may be in {}", encoding.name())), is_named);
            assert_eq!(message != "é", is_named);
            assert_eq!(with_encoding_hint("plain".to_owned(), file.path()), "plain");
        }
    }
}
