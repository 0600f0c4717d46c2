//! Appends frames to shards of its own, and commits them as segments of the tier's index.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::detached::{self, DetachedTier};
use super::index::{Commit, PendingSegment};
use super::lock::TierLock;
use crate::pack::entry::{CODEC_JPEG, CODEC_PATCH, Entry, EntryRecord, Extent};
use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::TierListing;
use crate::pack::storage::{shard_file, tier_folder};
use crate::pack::tier::{ShardRecord, Tier};
use crate::pack::{Layer, Pack, StoredFrame, limits};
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

struct OpenShard {
    number: u32,
    path: PathBuf,
    file: BufWriter<File>,
    length: u32,
    checksum: crc32fast::Hasher,
    synced: Option<ShardRecord>,
    /// Where each plate lies in this shard, by the plate's digest.
    plates: HashMap<blake3::Hash, Extent>,
}

impl OpenShard {
    /// Returns the number of bytes that `append` would add.
    fn needs(&self, bytes: &[u8], plate: Option<&Layer>) -> usize {
        let new_plate = plate.filter(|plate| !self.plates.contains_key(&plate.digest()));
        bytes.len() + new_plate.map_or(0, |plate| plate.bytes().len())
    }

    fn append(&mut self, frame: u32, bytes: &[u8], plate: Option<&Layer>) -> io::Result<Entry> {
        let plate = plate.map(|plate| self.place(plate)).transpose()?;
        let codec = if plate.is_some() { CODEC_PATCH } else { CODEC_JPEG };
        let shard = self.number;
        let bytes = self.write(bytes)?;
        let record = EntryRecord { frame, shard, bytes, codec, picture: 0 };
        Ok(Entry { record, plate, nudge: None, origin: None })
    }

    /// Writes the plate, unless the shard has it already.
    fn place(&mut self, plate: &Layer) -> io::Result<Extent> {
        if let Some(&extent) = self.plates.get(&plate.digest()) {
            return Ok(extent);
        }
        let extent = self.write(plate.bytes())?;
        self.plates.insert(plate.digest(), extent);
        Ok(extent)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<Extent> {
        self.file.write_all(bytes)?;
        self.checksum.update(bytes);
        let offset = self.length;
        let length = bytes.len() as u32;
        self.length += length;
        Ok(Extent { offset, length, checksum: crc32fast::hash(bytes) })
    }

    fn sync(&mut self, sealed: bool) -> Result<ShardRecord> {
        self.file.flush().and_then(|()| self.file.get_ref().sync_all()).at(&self.path)?;
        let checksum = self.checksum.clone().finalize();
        let sealed = sealed.into();
        let record = ShardRecord { shard: self.number, length: self.length, checksum, sealed };
        Ok(*self.synced.insert(record))
    }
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
        let entry = self.write(frame, jpeg, None)?;
        self.entries.push(entry);
        Ok(())
    }

    /// Adds a frame of any kind. A plate is written once in each shard that has a patch of it.
    pub(crate) fn store(&mut self, frame: u32, stored: &StoredFrame) -> Result<()> {
        let entry = self.write(frame, &stored.bytes, stored.plate.as_deref())?;
        self.entries.push(Entry { nudge: stored.nudge, origin: stored.origin, ..entry });
        Ok(())
    }

    /// Writes a frame's bytes to the open shard, or to a new one if they do not fit, and returns their entry.
    fn write(&mut self, frame: u32, bytes: &[u8], plate: Option<&Layer>) -> Result<Entry> {
        if bytes.len().max(plate.map_or(0, |plate| plate.bytes().len())) > limits::FRAME_BYTES {
            let cause = format!("frame {frame} is past the limit of 256 MiB");
            return Err(Error::invalid(&self.folder, cause));
        }
        let end = |shard: &OpenShard| shard.length as usize + shard.needs(bytes, plate);
        if self.open.as_ref().is_some_and(|shard| end(shard) > self.shard_limit as usize) {
            self.seal()?;
        }
        let mut shard = match self.open.take() {
            Some(shard) => shard,
            None => self.claim_shard()?,
        };
        let entry = shard.append(frame, bytes, plate).inspect_err(|_| self.give_up(&shard));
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
        let appended = BTreeSet::from_iter(self.entries.iter().map(|entry| entry.record.frame));
        let redo = Vec::from_iter(self.redo.difference(&appended).copied().filter(|_| has_frames));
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
        // A frame's last entry wins.
        self.entries.reverse();
        self.entries.sort_by_key(|entry| entry.record.frame);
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
        let file = BufWriter::with_capacity(1 << 18, file);
        Ok(OpenShard {
            number,
            path,
            file,
            length: 0,
            checksum: crc32fast::Hasher::new(),
            synced: None,
            plates: HashMap::new(),
        })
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
