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
const BATCH_PER_THREAD: usize = 8;

pub(super) type Series = Vec<Bundle>;

#[derive(Serialize)]
pub(super) struct Bundle {
    /// The number of the bundle's first item within its series.
    pub first: u32,
    pub name: String,
    pub bytes: usize,
    /// The earliest tick on which a simulated run needed the bundle.
    pub tick: Option<u32>,
}

/// Joins items into the bytes of a bundle. zlib's checksum lets the browser detect a damaged file.
pub(super) fn bundle(items: &[Vec<u8>]) -> Result<Vec<u8>> {
    let mut file = ZlibEncoder::new(Vec::new(), Compression::default());
    let numbers = [items.len()].into_iter().chain(items.iter().map(Vec::len));
    file.write_all(&Vec::from_iter(numbers.flat_map(|number| (number as u32).to_le_bytes())))?;
    items.iter().try_for_each(|item| file.write_all(item))?;
    Ok(file.finish()?)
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
            let name = files.add(&content, "bin")?;
            series.push(Bundle { first, name, bytes: content.len(), tick: None });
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
