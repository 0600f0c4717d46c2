//! Appends frames to shards of its own, and commits them as segments of the tier's index.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::detached::{self, DetachedTier};
use super::index::{Commit, PendingSegment};
use super::lock::TierLock;
use super::shard::{NewFrame, OpenShard};
use crate::pack::entry::{Entry, codec_for};
use crate::pack::error::{At, Error, Result};
use crate::pack::layer::ByKind;
use crate::pack::manifest::TierListing;
use crate::pack::storage::{shard_file, tier_folder};
use crate::pack::tier::{ShardRecord, Tier};
use crate::pack::{Layer, LayerKind, Pack, StoredFrame, limits};
use crate::support::atomic::link_or_copy;

pub(crate) struct TierWriter {
    folder: PathBuf,
    listing: TierListing,
    pub(crate) shard_limit: u32,
    last_shard: u32,
    open: Option<OpenShard>,
    /// The shards that are sealed but not committed. `entries` and `redo` are not committed either. For a
    /// detached tier, the three are never cleared, and describe the whole tier.
    sealed: Vec<ShardRecord>,
    entries: Vec<Entry>,
    redo: BTreeSet<u32>,
    /// None for a detached tier and for a pack that is being built, which no other command knows of.
    lock: Option<TierLock>,
    /// The pack's other tiers that held no derived frame when this writer began.
    underived: Vec<String>,
    is_listed: bool,
    is_changed: bool,
}

impl TierWriter {
    /// Starts a tier of a pack that is being built, and that no other command knows of.
    pub(crate) fn new(folder: &Path, name: &str, [width, height]: [u32; 2]) -> Result<Self> {
        let tier = folder.join(tier_folder(name));
        fs::create_dir_all(&tier).at(&tier)?;
        Ok(Self {
            folder: folder.to_owned(),
            listing: TierListing { name: name.to_owned(), width, height, first_segment: 1 },
            shard_limit: limits::SHARD_BYTES,
            last_shard: 0,
            open: None,
            sealed: Vec::new(),
            entries: Vec::new(),
            redo: BTreeSet::new(),
            lock: None,
            underived: Vec::new(),
            is_listed: false,
            is_changed: false,
        })
    }

    /// Starts adding to a pack that other commands may be playing or adding to. The tier need not exist.
    pub(crate) fn extending(pack: &Pack, lock: &TierLock, size: [u32; 2]) -> Result<Self> {
        lock.check()?;
        let mut writer = Self::new(pack.path(), lock.tier(), size)?;
        // New shards are numbered above all listed ones, since a running player may still use a freed number.
        let shards = pack.tier(lock.tier()).map(|tier| tier.shards());
        writer.last_shard = shards.and_then(|shards| shards.into_keys().max()).unwrap_or(0);
        let others = pack.tiers().iter().filter(|tier| tier.listing.name != lock.tier());
        let underived = others.filter(|tier| !tier.has_origins());
        writer.underived = underived.map(|tier| tier.listing.name.clone()).collect();
        Ok(Self { lock: Some(lock.clone()), is_listed: pack.tier(lock.tier()).is_some(), ..writer })
    }

    /// Starts a `DetachedTier`. Each commit replaces its one segment, and touches nothing outside the folder.
    pub(crate) fn detached(folder: &Path) -> Result<Self> {
        Self::new(folder, detached::TIER, [0; 2])
    }

    /// Adds a detached tier's frames by linking its shards, or by copying them if they cannot be linked.
    pub(crate) fn adopt(&mut self, detached: &DetachedTier) -> Result<()> {
        let mut by_shard: HashMap<u32, Vec<&Entry>> = HashMap::new();
        for entry in &detached.entries {
            by_shard.entry(entry.record.shard).or_default().push(entry);
        }
        for record in &detached.shards {
            // The path is resolved, or else a symbolic link would be linked in place of its file.
            let source = detached.shard_path(record.shard);
            let source = source.canonicalize().at(&source)?;
            let (shard, ..) = self.claim(|path| link_or_copy(&source, path))?;
            self.sealed.push(ShardRecord { shard, ..*record });
            let entries = by_shard.remove(&record.shard).unwrap_or_default();
            self.entries.extend(entries.into_iter().map(|entry| entry.in_shard(shard)));
            self.is_changed = true;
        }
        Ok(())
    }

    /// Adds a whole frame. Frames lie on disk in the order in which they are added.
    pub(crate) fn append(&mut self, frame: u32, jpeg: &[u8]) -> Result<()> {
        let entry = self.write(frame, jpeg, ByKind::default())?;
        self.entries.push(entry);
        Ok(())
    }

    /// Adds a frame of any kind. A layer is written once in each shard that has a frame of it. A stand-in is
    /// left out at the commit if its frame is done and is not marked for redo.
    pub(crate) fn store(&mut self, frame: u32, stored: &StoredFrame) -> Result<()> {
        let layers = LayerKind::ALL.map(|kind| stored.layer(kind).map(|layer| &**layer));
        let entry = self.write(frame, &stored.bytes, layers)?;
        let is_stand_in = stored.is_stand_in();
        self.entries.push(Entry {
            is_stand_in,
            nudge: stored.nudge,
            origin: stored.origin,
            ..entry
        });
        Ok(())
    }

    /// Writes a frame's bytes to the open shard, or to a new one if they do not fit, and returns their entry.
    fn write(&mut self, frame: u32, bytes: &[u8], layers: ByKind<&Layer>) -> Result<Entry> {
        let invalid = |cause| Error::invalid(&self.folder, format!("frame {frame} {cause}"));
        let codec = codec_for(&layers).ok_or_else(|| invalid("has a figure and no plate"))?;
        let lengths =
            || layers.iter().flatten().map(|layer| layer.bytes().len()).chain([bytes.len()]);
        if lengths().any(|length| length > limits::FRAME_BYTES) {
            return Err(invalid("is past the limit of 256 MiB"));
        } else if lengths().sum::<usize>() > limits::SHARD_BYTES as usize {
            return Err(invalid("and its layers are past a shard's limit of 1 GiB"));
        }
        let new = NewFrame { frame, codec, bytes, layers };
        if self
            .open
            .as_ref()
            .is_some_and(|shard| shard.length_with(&new) > self.shard_limit as usize)
        {
            self.seal()?;
        }
        let mut shard = match self.open.take() {
            Some(shard) => shard,
            None => self.claim_shard()?,
        };
        let entry = shard.append(&new).inspect_err(|_| self.give_up(&shard));
        let entry = entry.at(&shard.path)?;
        self.is_changed = true;
        self.open = Some(shard);
        Ok(entry)
    }

    /// Marks pictures that are to be replaced. Each is still shown, but a render treats it as missing. The
    /// marks are committed with the first new frame, so a job that stores no frame changes nothing.
    pub(crate) fn mark_for_redo(&mut self, frames: impl IntoIterator<Item = u32>) {
        self.redo.extend(frames);
    }

    /// Ends the tier of a pack that is being built. The caller lists it in the manifest.
    pub(crate) fn into_listing(mut self) -> Result<TierListing> {
        self.write_as(self.listing.first_segment).map(|()| self.listing)
    }

    /// Ends the tier as `into_listing` does, for a pack that has `listing` already. The new frames replace
    /// those that the listed tier has.
    pub(crate) fn add_to(mut self, listing: TierListing) -> Result<TierListing> {
        self.write_as(listing.first_segment + 1).map(|()| listing)
    }

    fn write_as(&mut self, segment: u32) -> Result<()> {
        self.seal()?;
        let redo = Vec::from_iter(self.redo.iter().copied());
        self.segment(&redo)?.take_number(segment)
    }

    /// Makes all that was appended a durable part of the pack. It can be called again after a failure.
    pub(crate) fn commit(&mut self) -> Result<()> {
        if !self.is_changed {
            return Ok(());
        }
        self.lock.as_ref().map(TierLock::check).transpose()?;
        let has_frames = !self.entries.is_empty();
        let redo = Vec::from_iter(self.redo.iter().copied().filter(|_| has_frames));
        if self.lock.is_none() {
            self.segment(&[])?.take_number(self.listing.first_segment)?;
        } else if has_frames || !self.sealed.is_empty() {
            let shards = self.sync_shards()?;
            let commit = self.begin()?;
            commit.add_frames(&self.listing, &self.entries, &shards, &redo, &self.underived)?;
            self.is_listed = true;
            self.sealed.clear();
            self.entries.clear();
            self.redo.retain(|_| !has_frames);
        }
        self.is_changed = false;
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        // If the last shard fails, earlier ones are still worth committing.
        let sealed = self.seal();
        sealed.and(self.commit())
    }

    /// Replaces the tier with the appended frames and the old shards for which `is_kept` is true, and deletes
    /// the rest. It consumes the pack, since Windows cannot delete a mapped file. The caller must hold the sole
    /// lock.
    pub(crate) fn finish_compaction(
        mut self,
        pack: Pack,
        is_kept: impl Fn(u32) -> bool,
    ) -> Result<()> {
        self.seal()?;
        let old = pack.tier(&self.listing.name);
        let redo = old.map(Tier::to_redo).unwrap_or_default();
        let shards = old.into_iter().flat_map(|old| old.shards().into_values());
        self.sealed.extend(shards.filter(|record| is_kept(record.shard)));
        self.entries.extend(
            old.into_iter().flat_map(Tier::entries).filter(|entry| is_kept(entry.record.shard)),
        );
        drop(pack);
        let shards = self.sealed.iter().map(|record| shard_file(&self.listing.name, record.shard));
        let kept = shards.collect();
        let segment = self.segment(&redo)?;
        self.begin()?.replace(&self.listing, segment, kept)
    }

    fn begin(&self) -> Result<Commit> {
        let lock =
            self.lock.clone().ok_or_else(|| Error::invalid(&self.folder, "is not locked"))?;
        Commit::begin(lock)?.check_tier(&self.listing, self.is_listed)
    }

    fn segment(&mut self, redo: &[u32]) -> Result<PendingSegment> {
        let shards = self.sync_shards()?;
        PendingSegment::write(&self.folder, &self.listing.name, &self.entries, &shards, redo)
    }

    /// Makes the shards durable and sorts the entries, so that a segment can point at them.
    fn sync_shards(&mut self) -> Result<Vec<ShardRecord>> {
        let mut shards = self.sealed.clone();
        if let Some(mut shard) = self.open.take() {
            shards.push(shard.sync(false).inspect_err(|_| self.give_up(&shard))?);
            self.open = Some(shard);
        }
        // A frame's last entry wins, but a stand-in never wins over the frame's own figure.
        self.entries.reverse();
        self.entries.sort_by_key(|entry| (entry.record.frame, entry.is_stand_in));
        self.entries.dedup_by_key(|entry| entry.record.frame);
        Ok(shards)
    }

    /// Forgets a shard's uncommitted frames, which a failed write or sync may have lost.
    fn give_up(&mut self, shard: &OpenShard) {
        // A detached tier's next segment replaces its last, so it must list the committed frames again.
        let synced = shard.synced.filter(|_| self.lock.is_none());
        let length = synced.map_or(0, |record| record.length as usize);
        self.entries.retain(|entry| entry.record.shard != shard.number || entry.end() <= length);
        self.sealed.extend(synced);
    }

    fn claim_shard(&mut self) -> Result<OpenShard> {
        let (number, path, file) = self.claim(|path| File::create_new(path))?;
        Ok(OpenShard::new(number, path, file))
    }

    /// Claims the next free shard number by creating its file, so that no two writers share a shard.
    fn claim<T>(&mut self, create: impl Fn(&Path) -> io::Result<T>) -> Result<(u32, PathBuf, T)> {
        loop {
            self.last_shard = self.last_shard.wrapping_add(1);
            let path = self.folder.join(shard_file(&self.listing.name, self.last_shard));
            match create(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.at(&path).map(|made| (self.last_shard, path, made)),
            }
        }
    }

    fn seal(&mut self) -> Result<()> {
        let Some(mut shard) = self.open.take() else { return Ok(()) };
        let record = shard.sync(true).inspect_err(|_| self.give_up(&shard))?;
        self.sealed.push(record);
        self.is_changed = true;
        Ok(())
    }
}
