//! Changes the index and the manifest of a pack that is in use. docs/format.md gives the rules.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::container::{Sections, write_container};
use super::listings;
use super::lock::{TierLock, open_lock_file};
use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::{Manifest, TierListing};
use crate::pack::storage::{Folder, LOCK, TIERS, segment_file, shard_file, tier_folder};
use crate::pack::tier::{ENTRIES, Entry, MAGIC, SHARDS, ShardRecord, Tier};
use crate::support::atomic::{AtomicFile, sync_folder};

/// A long render commits every few seconds. This many segments are merged into one.
pub(crate) const MOST_SEGMENTS: u32 = 128;

/// A segment that is on disk, but has no number yet.
pub(super) struct PendingSegment {
    file: AtomicFile,
    pack: PathBuf,
    tier: String,
}

impl PendingSegment {
    pub(super) fn write(
        pack: &Path,
        tier: &str,
        entries: &[Entry],
        shards: &[ShardRecord],
    ) -> Result<Self> {
        let (entries, shards): (&[u8], &[u8]) =
            (bytemuck::cast_slice(entries), bytemuck::cast_slice(shards));
        let folder = pack.join(tier_folder(tier));
        let file = AtomicFile::in_folder(&folder, ".pending").at(&folder)?;
        let sections: Sections = vec![(ENTRIES, Box::new(entries)), (SHARDS, Box::new(shards))];
        write_container(file.path(), MAGIC, sections).at(&folder)?;
        Ok(Self { file, pack: pack.to_owned(), tier: tier.to_owned() })
    }

    pub(super) fn take_number(self, number: u32) -> Result<()> {
        let path = self.pack.join(segment_file(&self.tier, number));
        self.file.persist(&path).at(&path)
    }
}

/// Holds the pack's one commit lock, with the tiers as they stand under it.
pub(crate) struct Commit {
    folder: Folder,
    tiers: Vec<TierListing>,
    _lock: File,
}

impl Commit {
    pub(crate) fn begin(pack: &Path) -> Result<Self> {
        let lock = open_lock_file(&pack.join(TIERS))?;
        // Where a file system cannot lock, one writer at a time is still safe.
        let _ = lock.lock();
        let folder = Folder::open(pack)?;
        Ok(Self { tiers: Manifest::read(&folder)?.tiers, folder, _lock: lock })
    }

    /// Puts the tier before all others.
    pub(crate) fn prefer(mut self, tier: &TierLock) -> Result<()> {
        self.tiers.sort_by_key(|listing| listing.name != tier.tier());
        listings::write(&self.folder, &self.tiers)
    }

    /// Needs the sole lock.
    pub(crate) fn drop_tier(mut self, tier: TierLock) -> Result<()> {
        self.tiers.retain(|listing| listing.name != tier.tier());
        listings::write(&self.folder, &self.tiers)?;
        self.delete(tier.tier(), |_| true);
        let folder = self.folder.path().join(tier_folder(tier.tier()));
        // Windows cannot remove a folder that holds an open file.
        drop(tier);
        let _ = fs::remove_file(folder.join(LOCK));
        let _ = fs::remove_dir(folder);
        Ok(())
    }

    /// Deletes the shards that the tier's index does not know. Needs the sole lock.
    pub(crate) fn sweep(self, tier: &TierLock) -> Result<()> {
        let name = tier.tier();
        let Some(listed) = self.tiers.iter().find(|listed| listed.name == name) else {
            return Ok(());
        };
        let index = Tier::open(&self.folder, listed)?;
        // A segment beyond a gap may know of shards that these do not.
        if self.next_number(name)?
            != listed.first_segment.saturating_add(index.segments.len() as u32)
        {
            let cause =
                format!("a segment of tier {name} is missing; `mutoscope verify` says more");
            return Err(Error::invalid(self.folder.path(), cause));
        }
        let known: HashSet<PathBuf> =
            index.shards().into_keys().map(|shard| shard_file(name, shard)).collect();
        self.delete(name, |file| {
            file.extension().is_some_and(|end| end != "index") && !known.contains(file)
        });
        Ok(())
    }

    pub(super) fn add(mut self, tier: &TierListing, segment: PendingSegment) -> Result<()> {
        let Some(listed) = self.tiers.iter().find(|listed| listed.name == tier.name).cloned()
        else {
            return self.start_from(tier, segment).map(drop);
        };
        let number = self.next_number(&tier.name)?;
        segment.take_number(number)?;
        if number.saturating_sub(listed.first_segment) >= MOST_SEGMENTS {
            let whole = Tier::open(&self.folder, &listed)?;
            // Merging would put a right checksum on damage.
            whole.check_index()?;
            let shards = Vec::from_iter(whole.shards().into_values());
            let merged =
                PendingSegment::write(self.folder.path(), &tier.name, &whole.entries(), &shards)?;
            drop(whole);
            let first = self.start_from(tier, merged)?;
            self.delete(&tier.name, |file| file.extension() == first.extension() && *file != first);
        }
        Ok(())
    }

    /// Makes the segment the tier's only one, and deletes all else but the shards that are `kept`.
    pub(super) fn replace(
        mut self,
        tier: &TierListing,
        segment: PendingSegment,
        mut kept: HashSet<PathBuf>,
    ) -> Result<()> {
        kept.insert(self.start_from(tier, segment)?);
        self.delete(&tier.name, |file| !kept.contains(file));
        Ok(())
    }

    /// Commits a segment as the tier's first, and gives its file.
    fn start_from(&mut self, tier: &TierListing, segment: PendingSegment) -> Result<PathBuf> {
        let first_segment = self.next_number(&tier.name)?;
        segment.take_number(first_segment)?;
        sync_folder(&self.folder.path().join(TIERS));
        match self.tiers.iter_mut().find(|listed| listed.name == tier.name) {
            Some(listed) => listed.first_segment = first_segment,
            None => {
                // More pixels count as better, and of two alike the newer does.
                let pixels = |tier: &TierListing| tier.width * tier.height;
                let place = self.tiers.iter().position(|listed| pixels(listed) <= pixels(tier));
                self.tiers.insert(
                    place.unwrap_or(self.tiers.len()),
                    TierListing { first_segment, ..tier.clone() },
                );
            }
        }
        listings::write(&self.folder, &self.tiers)?;
        Ok(segment_file(&tier.name, first_segment))
    }

    /// Past every segment in the folder, so that none that a crash left behind comes back to life.
    fn next_number(&self, tier: &str) -> Result<u32> {
        let number = |file: &PathBuf| {
            file.file_name()?.to_str()?.strip_suffix(".index")?.parse::<u32>().ok()
        };
        let last = self.folder.list(tier_folder(tier)).iter().filter_map(number).max();
        let next = last.unwrap_or(0).checked_add(1);
        next.ok_or_else(|| {
            Error::invalid(self.folder.path(), format!("tier {tier} has no segment numbers left"))
        })
    }

    /// Touches only the format's own kinds of file. One that is in use stays for the next compaction.
    fn delete(&self, tier: &str, is_unwanted: impl Fn(&PathBuf) -> bool) {
        let is_ours = |file: &PathBuf| {
            file.extension().is_some_and(|end| end == "index" || end == "shard" || end == "pending")
        };
        for file in self.folder.list(tier_folder(tier)) {
            if is_ours(&file) && is_unwanted(&file) {
                let _ = fs::remove_file(self.folder.path().join(file));
            }
        }
    }
}
