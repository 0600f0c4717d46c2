//! A tier outside any pack: shards and one index segment. A farm's workers and a story's clip cache
//! store frames so, and `TierWriter::adopt` links them into a pack.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::own_files::is_in_pack;
use crate::pack::error::{At, Error, Result};
use crate::pack::frame_reader::check_frame_bytes;
use crate::pack::manifest::TierListing;
use crate::pack::storage::{Folder, TIERS, segment_file, shard_file};
use crate::pack::tier::{Entry, ShardRecord, Tier};
use crate::support::own_files;

/// Its name on disk, which jobs and caches of earlier releases have too.
pub(super) const TIER: &str = "parcel";

pub(crate) struct DetachedTier {
    folder: PathBuf,
    pub(super) entries: Vec<Entry>,
    pub(super) shards: Vec<ShardRecord>,
}

impl DetachedTier {
    /// None if nothing has been committed there. It reads no frame.
    pub(crate) fn open(path: &Path) -> Result<Option<Self>> {
        if !path.join(segment_file(TIER, 1)).exists() {
            return Ok(None);
        }
        let listing = TierListing { name: TIER.to_owned(), width: 0, height: 0, first_segment: 1 };
        let tier = Tier::open(&Folder::open(path)?.without_maps(), &listing)?;
        tier.check_index()?;
        let shards = tier.shards().into_values().collect();
        let detached = Self { folder: path.to_owned(), entries: tier.entries(), shards };
        for record in &detached.shards {
            let path = detached.shard_path(record.shard);
            if path.metadata().at(&path)?.len() < record.length.into() {
                return Err(Error::invalid(&path, "is cut short"));
            }
        }
        Ok(Some(detached))
    }

    pub(crate) fn frame_count(&self) -> usize {
        self.entries.len()
    }

    /// Leaves the other frames out of what is adopted.
    pub(crate) fn retain(&mut self, is_wanted: impl Fn(u32) -> bool) {
        self.entries.retain(|entry| is_wanted(entry.frame));
        self.shards.retain(|record| self.entries.iter().any(|entry| entry.shard == record.shard));
    }

    /// The frame's JPEG, if it is there and undamaged.
    pub(crate) fn read(&self, frame: u32) -> Option<Vec<u8>> {
        let at = self.entries.binary_search_by_key(&frame, |entry| entry.frame).ok()?;
        let entry = &self.entries[at];
        let path = self.shard_path(entry.shard);
        let (mut file, mut jpeg) = (File::open(&path).ok()?, vec![0; entry.range().len()]);
        file.seek(SeekFrom::Start(entry.offset.into())).ok()?;
        file.read_exact(&mut jpeg).ok()?;
        check_frame_bytes(&path, &jpeg, entry).ok()?;
        Some(jpeg)
    }

    /// Deletes the frames, and leaves all else in the folder.
    pub(crate) fn delete_frames(folder: &Path) {
        let _ = own_files::delete(folder, &is_frame_file);
    }

    /// Deletes the folder, with its frames and the caller's own files. Any other file stays, and is an error.
    pub(crate) fn delete(folder: &Path, files: &[&str]) -> Result<()> {
        let is_own =
            |path: &[&str]| is_frame_file(path) || matches!(path, [name] if files.contains(name));
        own_files::delete(folder, &is_own).at(folder)
    }

    pub(super) fn shard_path(&self, shard: u32) -> PathBuf {
        self.folder.join(shard_file(TIER, shard))
    }
}

fn is_frame_file(path: &[&str]) -> bool {
    path[0] == TIERS && is_in_pack(path, 0)
}
