//! A bundle is a file of several items, and a series is a numbered list of items cut into bundles.

use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use serde::Serialize;

use super::site_files::SiteFiles;
use crate::support::progress::Progress;

/// The number of bundles that each thread makes before all are written, which bounds memory.
const BATCH_PER_THREAD: usize = 4;

pub(super) type Series = Vec<Bundle>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Bundle {
    /// The number of the bundle's first item within its series.
    pub first: u32,
    pub name: String,
    pub bytes: usize,
    /// The earliest tick on which a simulated run needed the bundle.
    pub tick: Option<u32>,
    /// True if those runs needed it only for frames that a browser with a video decoder takes from the video.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_fallback: bool,
}

impl Bundle {
    /// Writes a bundle of these items into the site.
    pub(super) fn write(first: u32, items: &[Vec<u8>], files: &mut SiteFiles) -> Result<Self> {
        Self::add(first, &bundle(items)?, files)
    }

    fn add(first: u32, content: &[u8], files: &mut SiteFiles) -> Result<Self> {
        let name = files.add(content, "bin")?;
        Ok(Self { first, name, bytes: content.len(), tick: None, is_fallback: false })
    }
}

/// Makes the bytes of a bundle. zlib's checksum lets the browser detect a damaged file.
fn bundle(items: &[Vec<u8>]) -> Result<Vec<u8>> {
    let mut file = ZlibEncoder::new(Vec::new(), Compression::default());
    file.write_all(&joined(items))?;
    Ok(file.finish()?)
}

/// Returns the number of items, the length of each, and then the items.
pub(super) fn joined(items: &[Vec<u8>]) -> Vec<u8> {
    let numbers = [items.len()].into_iter().chain(items.iter().map(Vec::len));
    let mut bytes = Vec::from_iter(numbers.flat_map(|number| (number as u32).to_le_bytes()));
    items.iter().for_each(|item| bytes.extend(item));
    bytes
}

/// Undoes `joined`.
pub(super) fn split(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let mut numbers = bytes.as_chunks().0.iter().map(|&number| u32::from_le_bytes(number) as usize);
    let count = numbers.next()?;
    let mut rest = bytes.get(4 + 4 * count..)?;
    numbers.take(count).map(|length| rest.split_off(..length)).collect()
}

/// Writes a bundle for each group. Each member of a group takes one number in the series.
pub(super) fn write_series<T: Sync>(
    groups: &[impl AsRef<[T]> + Sync],
    items_of: impl Fn(&[T]) -> Result<Vec<Vec<u8>>> + Sync,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Series> {
    let mut series = Series::new();
    let mut first = 0;
    for batch in groups.chunks(BATCH_PER_THREAD * rayon::current_num_threads()) {
        let make = |group: &[T]| {
            progress.advance(group.len() as u64)?;
            Ok((group.len() as u32, bundle(&items_of(group)?)?))
        };
        let made: Result<Vec<_>> = batch.par_iter().map(|group| make(group.as_ref())).collect();
        for (count, content) in made? {
            series.push(Bundle::add(first, &content, files)?);
            first += count;
        }
    }
    Ok(series)
}

/// Cuts items into consecutive groups. Each group ends once its size reaches `bytes`.
pub(super) fn cut<T>(items: &[T], size: impl Fn(&T) -> u64, bytes: u64) -> Vec<&[T]> {
    let mut groups = Vec::new();
    let mut start = 0;
    let mut sum = 0;
    for (at, item) in items.iter().enumerate() {
        sum += size(item);
        if sum >= bytes || at + 1 == items.len() {
            groups.push(&items[start..=at]);
            start = at + 1;
            sum = 0;
        }
    }
    groups
}
