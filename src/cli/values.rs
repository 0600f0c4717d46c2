//! Parsers for the values of options.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use crate::pack::{check_tier_name, limits};

pub(super) fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let most = limits::FRAME_SIDE;
    crate::support::text::parse_size(text, 1..=most).ok_or_else(|| {
        format!("a size is WIDTHxHEIGHT, such as 1280x720, with each side from 1 to {most}")
    })
}

pub(super) fn parse_tier(text: &str) -> Result<String, String> {
    check_tier_name(text).map(|()| text.to_owned())
}

pub(super) fn parse_fraction(text: &str) -> Result<f64, String> {
    let fraction = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.trim().parse(),
    };
    fraction
        .ok()
        .filter(|fraction| *fraction > 0.0 && *fraction <= 1.0)
        .ok_or_else(|| "a fraction is above 0 and at most 1, such as 0.3 or 30%".to_owned())
}

/// Parses a size such as `600MB`. Units are powers of 1,000, as in the sizes that the program prints.
pub(super) fn parse_bytes(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_uppercase();
    let text = text.strip_suffix('B').unwrap_or(&text);
    let units = [("K", 1e3), ("M", 1e6), ("G", 1e9), ("T", 1e12), ("", 1.0)];
    let bytes = units.iter().find_map(|(unit, scale)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * scale)
    });
    bytes
        .filter(|bytes| *bytes >= 0.0)
        .map(|bytes| bytes as u64)
        .ok_or_else(|| "write a size such as 600MB or 1.5TB".to_owned())
}

pub(super) fn parse_frames(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (first, last) =
        text.split_once("..").or(text.split_once(['-', '–'])).unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("write a frame number, or the first and last of a range, such as 100-250".into()),
    }
}

pub(super) fn parse_seconds(text: &str) -> Result<f64, String> {
    let seconds = text.trim().trim_end_matches('s').trim().parse().ok();
    seconds
        .filter(|seconds| (0.0..=86_400.0).contains(seconds))
        .ok_or_else(|| "write a number of seconds from 0 to 86400".to_owned())
}

pub(super) fn parse_span(text: &str) -> Result<Range<f64>, String> {
    let ends = text.split_once("..").or(text.split_once(['-', '–']));
    let span = ends.and_then(|(from, to)| Some(parse_seconds(from).ok()?..parse_seconds(to).ok()?));
    span.filter(|span| !span.is_empty())
        .ok_or_else(|| "write a first and a last second, such as 10-20".to_owned())
}

pub(super) fn parse_svg_path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    match path.extension() {
        Some(extension) if !extension.eq_ignore_ascii_case("svg") => {
            Err("plots are SVG, so end the name in .svg".to_owned())
        }
        _ => Ok(path),
    }
}

pub(super) fn parse_bounds(text: &str) -> Result<(String, RangeInclusive<f64>), String> {
    let parse = || {
        let (name, range) = text.rsplit_once('=')?;
        let (from, to) = range.split_once("..").unwrap_or((range, range));
        let number = |text: &str| {
            let number = text.trim().parse::<f64>().ok()?;
            (!number.is_nan()).then(|| number.clamp(f64::MIN, f64::MAX))
        };
        let from = number(from)?;
        let to = number(to)?;
        Some((name.trim().to_owned(), from.min(to)..=from.max(to)))
    };
    parse().ok_or_else(|| "write a variable and two values, such as pos_z=-60..-40".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them() {
        assert_eq!(["0.3", "30%", " 30 % "].map(parse_fraction), [Ok(0.3), Ok(0.3), Ok(0.3)]);
        assert!(["0", "30", "NaN", "-1", ""].iter().all(|text| parse_fraction(text).is_err()));
        assert_eq!(
            ["600MB", "1.5 tb", "12", "2k"].map(|text| parse_bytes(text).unwrap()),
            [600_000_000, 1_500_000_000_000, 12, 2000]
        );
        assert!(["", "MB", "-1", "nan", "1 GiB"].iter().all(|text| parse_bytes(text).is_err()));
        assert_eq!(
            ["7", "1-3", " 1 .. 3"].map(|text| parse_frames(text).unwrap()),
            [7..=7, 1..=3, 1..=3]
        );
        assert!(["3-1", "-1", "1-", "a"].iter().all(|text| parse_frames(text).is_err()));
        assert_eq!(["1.5-20", "1.5 .. 20s"].map(parse_span), [Ok(1.5..20.0), Ok(1.5..20.0)]);
        assert!(
            ["2-1", "2", "-1-2", "0-nan", "0-inf"].iter().all(|text| parse_span(text).is_err())
        );
        assert_eq!(parse_bounds("z=-40..-60.5"), Ok(("z".to_owned(), -60.5..=-40.0)));
        assert!(["z", "z=nan", "z=1..x"].iter().all(|text| parse_bounds(text).is_err()));
    }
}
