//! Changes the index and the manifest of a pack that is in use. docs/format.md gives the steps and their order.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use super::container::write_container;
use super::lock::{TierLock, lock_folder};
use super::own_files::holds_frames;
use super::{derived, listings};
use crate::pack::entry::{Entry, Extent, LayersRecord};
use crate::pack::error::{At, Error, Result, first_fault};
use crate::pack::limits::FORMAT_VERSION;
use crate::pack::manifest::{Manifest, TierListing};
use crate::pack::storage::{
    DROPPED, Folder, LOCK, SCENE, TIERS, segment_file, segment_number, shard_file, tier_folder,
};
use crate::pack::tier::{
    ENTRIES, LAYERS, MAGIC, NUDGES, ORIGINS, PLATES, REDO, SHARDS, ShardRecord, Tier,
};
use crate::pack::{LayerKind, Nudge, Origin};
use crate::support::atomic::{self, AtomicFile, is_temporary, sync_folder};

/// The count past which a tier's segments are merged. A long render commits every few seconds.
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
        redo: &[u32],
    ) -> Result<Self> {
        let records = Vec::from_iter(entries.iter().map(|entry| entry.record));
        let plates = column(entries, |entry| entry.layer(LayerKind::Plate), Extent::default());
        let layers = column(entries, Entry::layers_record, LayersRecord::default());
        let nudges = column(entries, |entry| entry.nudge, Nudge::NOT_FITTED);
        let origins = column(entries, |entry| entry.origin, Origin::default());
        let mut sections: Vec<(_, &[u8])> = vec![
            (ENTRIES, bytemuck::cast_slice(&records)),
            (SHARDS, bytemuck::cast_slice(shards)),
            (REDO, bytemuck::cast_slice(redo)),
            (PLATES, bytemuck::cast_slice(&plates)),
            (LAYERS, bytemuck::cast_slice(&layers)),
            (NUDGES, bytemuck::cast_slice(&nudges)),
            (ORIGINS, bytemuck::cast_slice(&origins)),
        ];
        sections.retain(|(tag, bytes)| !bytes.is_empty() || [ENTRIES, SHARDS].contains(tag));
        let folder = pack.join(tier_folder(tier));
        let file = AtomicFile::in_folder(&folder, ".pending").at(&folder)?;
        write_container(file.path(), MAGIC, sections).at(&folder)?;
        Ok(Self { file, pack: pack.to_owned(), tier: tier.to_owned() })
    }

    pub(super) fn take_number(self, number: u32) -> Result<()> {
        let path = self.pack.join(segment_file(&self.tier, number));
        self.file.persist(&path).at(&path)
    }
}

/// Returns an optional section's item for each entry, or no items if no entry has one.
fn column<T: Copy>(entries: &[Entry], item: fn(&Entry) -> Option<T>, absent: T) -> Vec<T> {
    let items = entries.iter().map(|entry| item(entry).unwrap_or(absent));
    if entries.iter().any(|entry| item(entry).is_some()) { items.collect() } else { Vec::new() }
}

/// A change to one tier. It holds the pack's commit lock, and the list of tiers as it stands under that lock.
pub(crate) struct Commit {
    folder: Folder,
    tiers: Vec<TierListing>,
    /// True if the manifest names an earlier format version than a new segment has.
    has_old_format: bool,
    lock: TierLock,
    _commit_lock: File,
}

impl Commit {
    pub(crate) fn begin(lock: TierLock) -> Result<Self> {
        // Where a file system cannot lock, one writer at a time is still safe.
        let wait = |file: &File| file.lock().map_err(TryLockError::Error);
        let (commit_lock, _) = lock_folder(&lock.pack().join(TIERS), wait)?;
        lock.check()?;
        let folder = Folder::open(lock.pack())?;
        let Manifest { mut tiers, format, .. } = Manifest::read(&folder)?;
        tiers.retain(|listing| !folder.is_dropped(&listing.name));
        let has_old_format = format < FORMAT_VERSION;
        Ok(Self { tiers, has_old_format, folder, lock, _commit_lock: commit_lock })
    }

    /// Puts the tier before all others.
    pub(crate) fn prefer(mut self) -> Result<()> {
        self.tiers.sort_by_key(|listing| listing.name != self.lock.tier());
        listings::write(&self.folder, &self.tiers)
    }

    /// Stores the nudges that were fitted to the patches of `tier`, except for patches replaced since.
    pub(crate) fn add_nudges(mut self, tier: &Tier, nudges: &[(u32, Nudge)]) -> Result<()> {
        let Some(listed) = self.listed().cloned() else { return Ok(()) };
        let now = Tier::open(&self.folder, &listed)?;
        let fitted = |&(frame, nudge): &(u32, Nudge)| {
            let old = tier.find(frame)?;
            let entry = now.find(frame)?;
            let is_same = old.record.bytes.checksum == entry.record.bytes.checksum;
            (is_same && now.is_done(frame)).then_some(Entry { nudge: Some(nudge), ..entry })
        };
        let mut entries = Vec::from_iter(nudges.iter().filter_map(fitted));
        entries.sort_by_key(|entry| entry.record.frame);
        drop(now);
        let segment = PendingSegment::write(self.folder.path(), &listed.name, &entries, &[], &[])?;
        self.append(&listed, segment)
    }

    /// Marks frames, which are in rising order, as having pictures that are to be replaced.
    pub(crate) fn mark_for_redo(mut self, frames: &[u32]) -> Result<()> {
        let Some(listed) = self.listed().cloned() else { return Ok(()) };
        let segment = PendingSegment::write(self.folder.path(), &listed.name, &[], &[], frames)?;
        self.append(&listed, segment)
    }

    /// Drops the tier by a rename, which works on a full disk. The caller must hold the sole lock.
    pub(crate) fn drop_tier(mut self) -> Result<()> {
        let pack = self.folder.path();
        let name = self.lock.tier();
        let folder = pack.join(tier_folder(name));
        if let Some(listed) = self.listed() {
            let first = pack.join(segment_file(name, listed.first_segment));
            // A damaged tier may have lost its first segment, and then no reader can open it anyway.
            match first.exists() {
                true => atomic::rename(&first, &folder.join(DROPPED)).at(&first)?,
                false => fs::write(folder.join(DROPPED), []).at(&folder)?,
            }
        }
        self.tiers.retain(|listing| listing.name != name);
        let unlist = || match self.folder.is_dropped(name) {
            true => listings::write(&self.folder, &self.tiers),
            false => Ok(()),
        };
        let unlisted = unlist();
        let is_empty = self.delete(name, |_| true);
        // On a full disk, the manifest can be written only now that the tier's files are gone.
        unlisted.or_else(|_| unlist())?;
        for file in [SCENE, DROPPED, LOCK].into_iter().filter(|_| is_empty) {
            let _ = fs::remove_file(folder.join(file));
        }
        // Windows cannot remove a folder that holds an open file.
        drop(self.lock);
        let _ = fs::remove_dir(folder);
        Ok(())
    }

    /// Deletes the files that the tier's index does not list, and the shards that are `unwanted`. This works on
    /// a full disk. The caller must hold the tier's sole lock.
    pub(crate) fn sweep(self, unwanted: &HashSet<u32>) -> Result<()> {
        let Some(listed) = self.listed() else { return Ok(()) };
        let name = self.lock.tier();
        let index = Tier::open(&self.folder, listed)?;
        // A segment past a gap may list shards that the opened segments do not.
        first_fault(index.gap_faults(&self.folder))?;
        let wanted = index.shards().into_keys().filter(|shard| !unwanted.contains(shard));
        let known: HashSet<PathBuf> = wanted.map(|shard| shard_file(name, shard)).collect();
        self.delete(name, |file| {
            !known.contains(file) && segment_number(file) < Some(listed.first_segment)
        });
        Ok(())
    }

    /// Fails unless the tier has the size that the writer assumed, and is still listed if it `was_listed`.
    pub(super) fn check_tier(self, tier: &TierListing, was_listed: bool) -> Result<Self> {
        let cause = match self.listed() {
            None if was_listed => "has been taken out of the manifest".to_owned(),
            Some(TierListing { width, height, .. })
                if [*width, *height] != [tier.width, tier.height] =>
            {
                format!("has become {width}x{height}, and not {}x{},", tier.width, tier.height)
            }
            _ => return Ok(self),
        };
        let cause = format!("tier {} {cause} since this job began; run it again", tier.name);
        Err(Error::invalid(self.folder.path(), cause))
    }

    /// Adds new pictures to the tier. The frames that were derived from the old ones are withdrawn
    /// first, so that no kill leaves an old picture in front of a new one. A stand-in is left out if its
    /// frame is done, unless it is in `redo`, which is in rising order. A frame that is added gets no mark.
    ///
    /// `underived` names other tiers that are known to hold no derived frame. They have nothing to withdraw,
    /// so one that cannot be read does not fail the commit.
    pub(super) fn add_frames(
        mut self,
        tier: &TierListing,
        entries: &[Entry],
        shards: &[ShardRecord],
        redo: &[u32],
        underived: &[String],
    ) -> Result<()> {
        let mut tiers = Vec::new();
        for listing in &self.tiers {
            let name = &listing.name;
            let is_source = |entry: &Entry| entry.origin.is_some_and(|origin| origin.is_in(name));
            match Tier::open(&self.folder, listing) {
                Err(_) if underived.contains(name) && !entries.iter().any(is_source) => {}
                opened => tiers.push(opened?),
            }
        }
        let mut entries = entries.to_vec();
        let old = tiers.iter().find(|old| old.listing.name == tier.name);
        let stays = |frame| {
            old.is_some_and(|old| old.is_done(frame)) && redo.binary_search(&frame).is_err()
        };
        entries.retain(|entry| !(entry.is_stand_in && stays(entry.record.frame)));
        entries.retain(|entry| derived::is_current(entry, &tiers));
        let added = HashSet::<u32>::from_iter(entries.iter().map(|entry| entry.record.frame));
        let redo = Vec::from_iter(redo.iter().copied().filter(|frame| !added.contains(frame)));
        let withdrawals = derived::withdrawals(&tier.name, &entries, &tiers);
        // The tiers are closed here, since a merge deletes segments, and Windows cannot delete a mapped file.
        let listings = Vec::from_iter(tiers.into_iter().map(|tier| tier.listing));
        let pack = self.folder.path().to_owned();
        for (other, withdrawals) in listings.iter().zip(withdrawals) {
            if !withdrawals.is_empty() {
                let segment = PendingSegment::write(&pack, &other.name, &withdrawals, &[], &[])?;
                self.append(other, segment)?;
            }
        }
        self.append(tier, PendingSegment::write(&pack, &tier.name, &entries, shards, &redo)?)
    }

    /// Commits the segment under the next number of `tier`, which need not be the locked one. It then merges
    /// that tier's segments if there are too many.
    fn append(&mut self, tier: &TierListing, segment: PendingSegment) -> Result<()> {
        let Some(listed) = self.tiers.iter().find(|listed| listed.name == tier.name).cloned()
        else {
            return self.start_from(tier, segment).map(drop);
        };
        let number = self.next_number(&tier.name)?;
        // The manifest's version is never below that of a segment, even after a kill, so it is raised first.
        if std::mem::take(&mut self.has_old_format) {
            listings::write(&self.folder, &self.tiers)?;
        }
        segment.take_number(number)?;
        if number.saturating_sub(listed.first_segment) >= MOST_SEGMENTS {
            let whole = Tier::open(&self.folder, &listed)?;
            // The index is checked first, since merging would give damaged entries a valid checksum.
            whole.check_index()?;
            let pack = self.folder.path();
            let shards = Vec::from_iter(whole.shards().into_values());
            let redo = whole.to_redo();
            let merged = PendingSegment::write(pack, &tier.name, &whole.entries(), &shards, &redo)?;
            drop(whole);
            let first = self.start_from(tier, merged)?;
            self.delete(&tier.name, |file| segment_number(file).is_some() && *file != first);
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

    fn listed(&self) -> Option<&TierListing> {
        self.tiers.iter().find(|listed| listed.name == self.lock.tier())
    }

    /// Commits a segment as the tier's first, and returns the segment's path within the pack.
    fn start_from(&mut self, tier: &TierListing, segment: PendingSegment) -> Result<PathBuf> {
        let first_segment = self.next_number(&tier.name)?;
        let tiers = self.folder.path().join(TIERS);
        let dropped = tiers.join(&tier.name).join(DROPPED);
        segment.take_number(first_segment)?;
        sync_folder(&tiers).and_then(|()| sync_folder(self.folder.path())).at(&tiers)?;
        match self.tiers.iter_mut().find(|listed| listed.name == tier.name) {
            Some(listed) => listed.first_segment = first_segment,
            // Of two tiers of one size, the newer counts as the better.
            None => {
                TierListing { first_segment, ..tier.clone() }.insert_into(&mut self.tiers, true)
            }
        }
        listings::write(&self.folder, &self.tiers)?;
        // A drop of an earlier tier of this name leaves its `DROPPED` file behind if it is killed.
        if self.folder.is_dropped(&tier.name) {
            fs::remove_file(&dropped)
                .and_then(|()| sync_folder(&tiers.join(&tier.name)))
                .at(&dropped)?;
        }
        Ok(segment_file(&tier.name, first_segment))
    }

    /// Returns a number above that of every segment in the tier's folder, so that no segment which a crash left
    /// behind becomes part of the index again.
    fn next_number(&self, tier: &str) -> Result<u32> {
        let files = self.folder.list(tier_folder(tier));
        let last = files.iter().filter_map(|file| segment_number(file)).max();
        last.unwrap_or(0).checked_add(1).ok_or_else(|| {
            Error::invalid(self.folder.path(), format!("tier {tier} has no segment numbers left"))
        })
    }

    /// Deletes the tier's unwanted files, but never one with a name that Mutoscope does not write. Returns
    /// false if a file is in use, and so stays until the next compaction.
    fn delete(&self, tier: &str, is_unwanted: impl Fn(&PathBuf) -> bool) -> bool {
        let is_ours = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            holds_frames(&name) || is_temporary(&name)
        };
        let files = self.folder.list(tier_folder(tier)).into_iter();
        let unwanted = files.filter(|file| is_ours(file) && is_unwanted(file));
        unwanted.filter(|file| fs::remove_file(self.folder.path().join(file)).is_err()).count() == 0
    }
}
