//! A tier outside any pack: shards and one index segment. A farm's workers and a story's clip cache store their
//! frames in this form, and `TierWriter::adopt` links the frames into a pack.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::own_files::is_in_pack;
use crate::pack::entry::{Entry, Extent};
use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::TierListing;
use crate::pack::storage::{Folder, TIERS, segment_file, shard_file};
use crate::pack::tier::{ShardRecord, Tier};
use crate::pack::{LayerId, LayerKind, Pack, StoredFrame};
use crate::support::own_files;

/// The name of a detached tier's folder. Stored jobs and caches use it, so it must not change.
pub(super) const TIER: &str = "parcel";

pub(crate) struct DetachedTier {
    folder: PathBuf,
    name: String,
    pub(super) entries: Vec<Entry>,
    pub(super) shards: Vec<ShardRecord>,
}

/// A frame's number in the pack that has it, and its number in the pack that takes it over.
pub(crate) struct Renumbering {
    pub old: u32,
    pub new: u32,
}

impl DetachedTier {
    /// Opens a folder's detached tier, or returns None if nothing is committed there. No frame is read.
    pub(crate) fn open(path: &Path) -> Result<Option<Self>> {
        if !path.join(segment_file(TIER, 1)).exists() {
            return Ok(None);
        }
        let listing = TierListing { name: TIER.to_owned(), width: 0, height: 0, first_segment: 1 };
        let tier = Tier::open(&Folder::open(path)?.without_maps(), &listing)?;
        tier.check_index()?;
        let name = TIER.to_owned();
        let shards = tier.shards().into_values().collect();
        let detached = Self { folder: path.to_owned(), name, entries: tier.entries(), shards };
        detached.check_shards(&Folder::open(path)?).map(Some)
    }

    /// Selects some of a tier's frames for another pack. `frames` must be in rising order of their new numbers.
    pub(crate) fn renumbered(pack: &Pack, tier: &Tier, frames: &[Renumbering]) -> Result<Self> {
        pack.check_index(tier)?;
        let entry = |frame: &Renumbering| Some(tier.find(frame.old)?.for_frame(frame.new));
        let mut detached = Self {
            folder: pack.path().to_owned(),
            name: tier.listing.name.clone(),
            entries: frames.iter().filter_map(entry).collect(),
            shards: tier.shards().into_values().collect(),
        };
        detached.retain(|_| true);
        detached.check_shards(&pack.folder)
    }

    fn check_shards(self, folder: &Folder) -> Result<Self> {
        for record in &self.shards {
            let path = self.shard_path(record.shard);
            let file = shard_file(&self.name, record.shard);
            if folder.file(file)?.metadata().at(&path)?.len() < record.length.into() {
                return Err(Error::invalid(&path, "is cut short"));
            }
        }
        Ok(self)
    }

    /// Counts the frames that are done, and so no stand-ins.
    pub(crate) fn frame_count(&self) -> usize {
        self.entries.iter().filter(|entry| !entry.is_stand_in).count()
    }

    /// Works like `Tier::layer_of`.
    pub(crate) fn layer_of(&self, frame: u32, kind: LayerKind) -> Option<LayerId> {
        Some(self.find(frame)?.layer(kind)?.layer_id())
    }

    pub(crate) fn frames(&self) -> impl Iterator<Item = u32> {
        self.entries.iter().map(|entry| entry.record.frame)
    }

    fn find(&self, frame: u32) -> Option<&Entry> {
        let at = self.entries.binary_search_by_key(&frame, |entry| entry.record.frame).ok()?;
        Some(&self.entries[at])
    }

    /// Keeps only the wanted frames, so that no others are adopted.
    pub(crate) fn retain(&mut self, is_wanted: impl Fn(u32) -> bool) {
        self.entries.retain(|entry| is_wanted(entry.record.frame));
        let used: HashSet<u32> = self.entries.iter().map(|entry| entry.record.shard).collect();
        self.shards.retain(|record| used.contains(&record.shard));
    }

    /// Returns None if the frame is absent or damaged.
    pub(crate) fn read(&self, frame: u32) -> Option<StoredFrame> {
        let entry = self.find(frame)?;
        let path = self.shard_path(entry.record.shard);
        let mut file = File::open(&path).ok()?;
        let mut read = |extent: Extent| {
            let mut bytes = vec![0; extent.range().len()];
            file.seek(SeekFrom::Start(extent.offset.into())).ok()?;
            file.read_exact(&mut bytes).ok().map(|()| bytes)
        };
        let bytes = read(entry.record.bytes).filter(|bytes| entry.check(&path, bytes).is_ok())?;
        let layer = |kind, extent| {
            read(extent).and_then(|bytes| entry.checked_layer(kind, &path, bytes).ok()).ok_or(())
        };
        entry.frame(bytes, layer).ok()
    }

    /// Deletes the frames, and leaves all else in the folder.
    pub(crate) fn delete_frames(folder: &Path) {
        let _ = own_files::delete(folder, &is_frame_file);
    }

    /// Deletes the folder, with its frames and the caller's `files`. Any other file stays, and is an error.
    pub(crate) fn delete(folder: &Path, files: &[&str]) -> Result<()> {
        let is_own =
            |path: &[&str]| is_frame_file(path) || matches!(path, [name] if files.contains(name));
        own_files::delete(folder, &is_own).at(folder)
    }

    pub(super) fn shard_path(&self, shard: u32) -> PathBuf {
        self.folder.join(shard_file(&self.name, shard))
    }
}

fn is_frame_file(path: &[&str]) -> bool {
    path[0] == TIERS && is_in_pack(path, 0)
}
