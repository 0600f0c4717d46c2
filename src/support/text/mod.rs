//! Reads the text files that people write, and puts their text safely into messages.

mod lines;
pub(crate) mod records;
pub(crate) mod spreadsheet;
mod toml;

use std::ops::RangeInclusive;

use unicode_normalization::UnicodeNormalization;

pub(crate) use lines::{Lines, MAX_LINE_BYTES};

pub(crate) use self::toml::{check_toml_depth, parse_toml};

/// Trims the blanks that editors leave behind, including those that cannot be seen.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// Joins each accent to its letter, so that two spellings that look the same are equal.
pub(crate) fn composed(text: &str) -> String {
    text.nfc().collect()
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

/// Quotes a user's text for a message, short and on one line.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 120;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("\"{}...\"", one_line(&text[..end])),
        None => format!("\"{}\"", one_line(text)),
    }
}

/// Spells out line breaks, terminal escapes and all else that is not shown as a character.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if is_command(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// Works like `one_line`, but keeps the line breaks of a message of several lines.
pub(crate) fn inert(text: &str) -> String {
    Vec::from_iter(text.split('\n').map(one_line)).join("\n")
}

/// Escapes the characters that `inert` does, but as JSON escapes, so the JSON keeps its value.
pub(crate) fn inert_json(json: &str) -> String {
    let mut text = String::with_capacity(json.len());
    for c in json.chars() {
        if is_command(c) && c != '\n' {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    text
}

/// Escapes the text to be the content of an XML element.
pub(crate) fn in_xml(text: &str) -> String {
    htmlize::escape_text(one_line(text)).into_owned()
}

/// True for line separators, direction overrides, two characters that XML forbids, and control codes except tab.
fn is_command(c: char) -> bool {
    (c.is_control() && c != '\t')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Formats a count with its noun: "1 state", "2 states".
pub(crate) fn counted<N: TryInto<u64>>(count: N, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Formats a size in decimal units: "15 B", "1.50 kB", "1.50 MB".
pub(crate) fn bytes_text(bytes: u64) -> String {
    let mut text = format!("{bytes} B");
    let mut amount = bytes as f64;
    for prefix in ['k', 'M', 'G', 'T', 'P', 'E'] {
        if amount >= 1000.0 {
            amount /= 1000.0;
            text = format!("{amount:.2} {prefix}B");
        }
    }
    text
}

pub(crate) fn rate_text(megabits_per_second: f64) -> String {
    let digits = if megabits_per_second < 1.0 { 2 } else { 1 };
    format!("{megabits_per_second:.digits$} Mbit/s")
}

/// Formats a rough duration in one unit: "89 seconds", "2 minutes". Only seconds are ever singular.
pub(crate) fn duration_text(seconds: u64) -> String {
    const UNITS: [(f64, &str); 6] = [
        (365.0 * 86400.0, "year"),
        (7.0 * 86400.0, "week"),
        (86400.0, "day"),
        (3600.0, "hour"),
        (60.0, "minute"),
        (1.0, "second"),
    ];
    for (&(unit, name), &(smaller, _)) in UNITS.iter().zip(&UNITS[1..]) {
        if seconds as f64 + smaller / 2.0 >= 1.5 * unit {
            return counted((seconds as f64 / unit).round().max(2.0) as u64, name);
        }
    }
    counted(seconds, "second")
}

/// Returns the name that a mistyped one was most likely meant to be, if any is near.
pub(crate) fn nearest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST: usize = 200;
    let typed = typed.to_lowercase();
    let allowed = typed.chars().count().div_ceil(3);
    let distance = |name: &'a str| {
        (name.len().max(typed.len()) <= LONGEST)
            .then(|| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
    };
    let best = names.into_iter().filter_map(distance).min_by_key(|(distance, _)| *distance);
    best.filter(|(distance, _)| *distance <= allowed).map(|(_, name)| name)
}

/// Reads `WIDTHxHEIGHT`. Returns None unless both numbers lie within `sides`.
pub(crate) fn parse_size(text: &str, sides: RangeInclusive<u32>) -> Option<[u32; 2]> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| sides.contains(side));
    let (width, height) = text.split_once(['x', 'X', '×'])?;
    Some([side(width)?, side(height)?])
}

/// Reads a whole file through `Lines`, so that every line ends in `\n`.
pub(crate) fn read_all(file: impl std::io::Read + 'static) -> std::io::Result<String> {
    Lines::new(file)?.read_rest()
}

#[cfg(test)]
mod tests {
    use indicatif::{DecimalBytes, HumanDuration};

    #[test]
    fn sizes_and_durations_read_as_they_do_in_progress_bars() {
        let powers = (1..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for number in (0..6000).chain(powers).chain((0..2000).map(|hours| hours * 1800)) {
            assert_eq!(super::bytes_text(number), DecimalBytes(number).to_string());
            let duration = HumanDuration(std::time::Duration::from_secs(number));
            assert_eq!(super::duration_text(number), duration.to_string());
        }
    }
}
