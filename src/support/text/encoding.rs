//! Turns bytes into text. encoding_rs_io decodes whatever has a byte-order mark, and chardetng
//! guesses a legacy code page.

use std::io::{self, BufRead, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// It takes so many different letters beyond ASCII to tell one code page from the next.
const TELLING_LETTERS: usize = 3;

/// Converts UTF-16 to UTF-8 and drops a byte-order mark. Other bytes pass through.
pub(super) fn transcode(mut reader: impl BufRead) -> io::Result<impl Read> {
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(unmarked_utf16(reader.fill_buf()?))
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader))
}

/// From the sample's lines that are not UTF-8.
pub(super) fn guess(sample: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let lines = sample.split_inclusive(|byte| b"\r\n".contains(byte));
    for line in lines.filter(|line| str::from_utf8(line).is_err()) {
        detector.feed(line, false);
    }
    let guess = detector.guess(None, Utf8Detection::Deny);
    // From an accent or two it takes "naïve" for Baltic, where Western text is far likelier.
    let letters = (0x80..=0xff).filter(|byte| sample.contains(byte)).count();
    if guess.is_single_byte() && letters < TELLING_LETTERS { WINDOWS_1252 } else { guess }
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

#[cfg(test)]
mod tests {
    use encoding_rs::*;

    use super::guess;

    #[test]
    fn short_tables_in_common_code_pages_are_read_rightly() {
        let mut wrong = Vec::new();
        for (encoding, names) in [
            (
                WINDOWS_1252,
                &[
                    "café",
                    "naïve",
                    "entrée forêt",
                    "Tür Straße",
                    "año",
                    "à €",
                    "ÉTÉ",
                    "Ñandú",
                    "øre på",
                    "“go” – on…",
                    "où",
                    "Ærø",
                    "coração",
                    "µ°",
                    "é",
                    "20°",
                ][..],
            ),
            (
                WINDOWS_1250,
                &[
                    "začátek příliš žluťoučký",
                    "początek Łódź źródło",
                    "kezdő tűz győzelem vége erdő ház",
                ],
            ),
            (WINDOWS_1251, &["старт конец", "начало"]),
            (WINDOWS_1253, &["αρχή τέλος"]),
            (WINDOWS_1254, &["başlangıç bitiş dağ kapı ışık yarış"]),
            (WINDOWS_1255, &["התחלה סוף"]),
            (WINDOWS_1256, &["البداية النهاية"]),
            (SHIFT_JIS, &["開始 表示", "はじめ おわり"]),
            (GBK, &["开始 结束"]),
            (BIG5, &["開始 結束"]),
            (EUC_KR, &["시작 종료"]),
        ] {
            for names in names {
                let row = |name| format!("{name},{name}.png,{name}\r\n");
                let text = String::from_iter(names.split(' ').map(row));
                let bytes = encoding.encode(&text).0;
                let read = guess(&bytes).decode_without_bom_handling(&bytes).0;
                wrong.extend((read != text).then(|| (names, guess(&bytes).name())));
            }
        }
        assert_eq!(wrong, []);
    }
}
