//! Finds numbered image files: by a pattern such as `shot.####.jpg`, or all those of a folder.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::support::text::counted;

const IMAGE_EXTENSIONS: [&str; 7] = ["jpg", "jpeg", "png", "tif", "tiff", "webp", "exr"];
const LISTED_CLASHES: usize = 20;

/// Each source is a pattern, a folder or a file. Two files with one number are an error.
pub(crate) fn find(sources: &[PathBuf]) -> Result<BTreeMap<u64, PathBuf>> {
    let mut numbered = Vec::new();
    for source in sources {
        numbered.extend(files_of(source).with_context(|| source.display().to_string())?);
    }
    numbered.sort();
    numbered.dedup();
    let clashes: Vec<_> = numbered.windows(2).filter(|pair| pair[0].0 == pair[1].0).collect();
    if !clashes.is_empty() {
        let describe = |pair: &&[(u64, PathBuf)]| {
            let (one, other) = (pair[0].1.display(), pair[1].1.display());
            format!("\n{one} and {other} are both frame {}", pair[0].0)
        };
        bail!(
            "{} the number of another; remove one of each pair, or give a narrower pattern{}",
            counted(clashes.len(), "file") + if clashes.len() == 1 { " has" } else { " have" },
            clashes.iter().take(LISTED_CLASHES).map(describe).collect::<String>()
        );
    }
    Ok(numbered.into_iter().collect())
}

fn files_of(source: &Path) -> Result<Vec<(u64, PathBuf)>> {
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let found = if source.is_dir() {
        list(source, |name| last_number(name).filter(|_| is_image(name)))?
    } else if source.is_file() {
        vec![(last_number(&name).context("its name has no frame number")?, source.to_owned())]
    } else if let Some(place) = placeholder(&name) {
        let (before, after) = (&name[..place.start], &name[place.end..]);
        list(source.parent().unwrap_or(Path::new("")), |name| number_between(name, before, after))?
    } else {
        bail!("there is no such file or folder; a pattern has #### or %04d for the frame number");
    };
    if found.is_empty() {
        bail!("no numbered image is there");
    }
    Ok(found)
}

fn list(folder: &Path, number: impl Fn(&str) -> Option<u64>) -> Result<Vec<(u64, PathBuf)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(Path::new(".").join(folder))? {
        let name = entry?.file_name();
        // macOS leaves a `._` file beside each real one on a shared disk.
        let number =
            number(&name.to_string_lossy()).filter(|_| !name.as_encoded_bytes().starts_with(b"._"));
        found.extend(number.map(|number| (number, folder.join(name))));
    }
    Ok(found)
}

pub(crate) fn is_image(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    !name.starts_with('.')
        && IMAGE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// The last run of `#`, or the last `%d` or `%04d`.
pub(crate) fn placeholder(name: &str) -> Option<Range<usize>> {
    let hashes = name.rfind('#').map(|last| name[..=last].trim_end_matches('#').len()..last + 1);
    let percent = name.rmatch_indices('%').find_map(|(at, _)| {
        let rest = name[at + 1..].trim_start_matches(|c: char| c.is_ascii_digit());
        Some(at..name.len() - rest.strip_prefix('d')?.len())
    });
    hashes.into_iter().chain(percent).max_by_key(|place| place.start)
}

/// With any padding. The extension may be in either case.
fn number_between(name: &str, before: &str, after: &str) -> Option<u64> {
    let rest = name.strip_prefix(before)?;
    let (digits, end) = rest.split_at_checked(rest.len().checked_sub(after.len())?)?;
    end.eq_ignore_ascii_case(after).then(|| number(digits))?
}

/// The last group of digits before the extension.
fn last_number(name: &str) -> Option<u64> {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    number(stem.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?)
}

/// One too large to hold is no frame of any pack, and is reported as such.
fn number(digits: &str) -> Option<u64> {
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.parse().unwrap_or(u64::MAX))
}

/// Numbers in rising order, as `--frames` takes them: `0-99,250`.
pub(crate) fn as_ranges(numbers: &[u64]) -> String {
    const LISTED: usize = 200;
    let mut runs = numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b));
    let write = |run: &[u64]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let listed = runs.by_ref().take(LISTED).map(write).collect::<Vec<_>>().join(",");
    match runs.map(<[u64]>::len).sum() {
        0 => listed,
        rest => format!("{listed} and {rest} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_is_the_last_group_of_digits() {
        assert_eq!(last_number("024_shot_v0002.1000.jpg"), Some(1000));
        assert_eq!(last_number("a12_beauty.jp2"), Some(12));
        assert_eq!(last_number("cover.png"), None);
        assert_eq!(as_ranges(&[0, 1, 2, 7, 9, 10]), "0-2,7,9-10");
    }

    #[test]
    fn a_pattern_finds_each_number_at_any_padding() {
        let mut random = fastrand::Rng::with_seed(8);
        let parts = ["", "é", "v2", "_", ".", " ", "%", "024", "100%x"];
        for _ in 0..2000 {
            let mut text =
                || (0..3).map(|_| parts[random.usize(..parts.len())]).collect::<String>();
            let (before, after) = (text(), text() + ".jpg");
            let pattern =
                format!("{before}{}{after}", ["#", "####", "%d", "%04d"][random.usize(..4)]);
            let place = placeholder(&pattern).unwrap();
            assert_eq!((&pattern[..place.start], &pattern[place.end..]), (&*before, &*after));
            let (frame, width) = (random.u64(..200_000), random.usize(..7));
            let name = format!("{before}{frame:0width$}{after}");
            assert_eq!(number_between(&name, &before, &after), Some(frame), "{name}");
            assert_eq!(number_between(&format!("{name}.tmp"), &before, &after), None);
        }
    }
}
