//! Appends frames to shards of its own, and commits them as segments of the tier's index.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::detached::{self, DetachedTier};
use super::index::{Commit, PendingSegment};
use super::lock::TierLock;
use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::TierListing;
use crate::pack::storage::{shard_file, tier_folder};
use crate::pack::tier::{CODEC_JPEG, Entry, ShardRecord};
use crate::pack::{Pack, limits};

pub(crate) struct TierWriter {
    folder: PathBuf,
    listing: TierListing,
    pub(crate) shard_limit: u32,
    last_shard: u32,
    open: Option<OpenShard>,
    /// These two are not committed yet. For a detached tier they are all that it holds.
    sealed: Vec<ShardRecord>,
    entries: Vec<Entry>,
    is_detached: bool,
    is_changed: bool,
}

struct OpenShard {
    number: u32,
    path: PathBuf,
    file: BufWriter<File>,
    length: u32,
    checksum: crc32fast::Hasher,
}

impl OpenShard {
    fn sync(&mut self, sealed: bool) -> Result<ShardRecord> {
        self.file.flush().and_then(|()| self.file.get_ref().sync_all()).at(&self.path)?;
        let (checksum, sealed) = (self.checksum.clone().finalize(), sealed.into());
        Ok(ShardRecord { shard: self.number, length: self.length, checksum, sealed })
    }
}

impl TierWriter {
    /// For a pack that is being built, and that nobody else knows of.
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
            is_detached: false,
            is_changed: false,
        })
    }

    /// For a pack that others may be playing or adding to. The tier need not exist.
    pub(crate) fn extending(pack: &Pack, lock: &TierLock, size: [u32; 2]) -> Result<Self> {
        let mut writer = Self::new(pack.path(), lock.tier(), size)?;
        // A player may still know an old shard by a number that compaction has freed.
        let shards = pack.tier(lock.tier()).map(|tier| tier.shards());
        writer.last_shard = shards.and_then(|shards| shards.into_keys().max()).unwrap_or(0);
        Ok(writer)
    }

    /// For a `DetachedTier`. Each commit replaces its segment, and touches nothing outside the folder.
    pub(crate) fn detached(folder: &Path) -> Result<Self> {
        Ok(Self { is_detached: true, ..Self::new(folder, detached::TIER, [0; 2])? })
    }

    /// Takes a detached tier's frames by linking its shards, which copies nothing where links can be made.
    pub(crate) fn adopt(&mut self, detached: &DetachedTier) -> Result<()> {
        for record in &detached.shards {
            let source = detached.shard_path(record.shard);
            let (shard, ..) = self.claim(|path| match fs::hard_link(&source, path) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    let mut copy = File::create_new(path)?;
                    io::copy(&mut File::open(&source)?, &mut copy)?;
                    copy.sync_all()
                }
                linked => linked,
            })?;
            self.sealed.push(ShardRecord { shard, ..*record });
            let entries = detached.entries.iter().filter(|entry| entry.shard == record.shard);
            self.entries.extend(entries.map(|entry| Entry { shard, ..*entry }));
            self.is_changed = true;
        }
        Ok(())
    }

    /// Takes frames in the order in which they should lie on disk.
    pub(crate) fn append(&mut self, frame: u32, jpeg: &[u8]) -> Result<()> {
        if jpeg.len() > limits::FRAME_BYTES {
            return Err(Error::invalid(
                &self.folder,
                format!("frame {frame} is past the limit of 256 MiB"),
            ));
        }
        let length = jpeg.len() as u32;
        if self.open.as_ref().is_some_and(|shard| shard.length + length > self.shard_limit) {
            self.seal()?;
        }
        // After a failed write the shard is given up, since its length is no longer known.
        let mut shard = match self.open.take() {
            Some(shard) => shard,
            None => self.claim_shard()?,
        };
        if let Err(error) = shard.file.write_all(jpeg) {
            self.entries.retain(|entry| entry.shard != shard.number);
            return Err(error).at(&shard.path);
        }
        shard.checksum.update(jpeg);
        self.entries.push(Entry {
            frame,
            shard: shard.number,
            offset: shard.length,
            length,
            checksum: crc32fast::hash(jpeg),
            codec: CODEC_JPEG,
            picture: 0,
        });
        shard.length += length;
        self.is_changed = true;
        self.open = Some(shard);
        Ok(())
    }

    /// Takes a frame out of the tier, unless it is appended afterwards.
    pub(crate) fn withdraw(&mut self, frame: u32) {
        self.entries.push(Entry { frame, ..bytemuck::Zeroable::zeroed() });
        self.is_changed = true;
    }

    /// Ends the tier of a pack that is being built. The caller lists it in the manifest.
    pub(crate) fn into_listing(mut self) -> Result<TierListing> {
        self.seal()?;
        self.segment()?.take_number(self.listing.first_segment)?;
        Ok(self.listing)
    }

    /// Makes all that was appended part of the pack, for good.
    pub(crate) fn commit(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_changed) {
            return Ok(());
        } else if self.is_detached {
            let all = (self.sealed.clone(), self.entries.clone());
            let segment = self.segment();
            (self.sealed, self.entries) = all;
            return segment?.take_number(self.listing.first_segment);
        }
        let segment = self.segment()?;
        Commit::begin(&self.folder)?.add(&self.listing, segment)
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        self.seal()?;
        self.commit()
    }

    /// Makes what was appended the whole of the tier, and deletes the rest. It needs the sole lock.
    pub(crate) fn finish_as_whole(mut self) -> Result<()> {
        self.seal()?;
        let shards = self.sealed.iter().map(|record| shard_file(&self.listing.name, record.shard));
        let kept = shards.collect();
        let segment = self.segment()?;
        Commit::begin(&self.folder)?.replace(&self.listing, segment, kept)
    }

    /// Syncs the shards, and only then lets a segment point at them.
    fn segment(&mut self) -> Result<PendingSegment> {
        let mut shards = std::mem::take(&mut self.sealed);
        let mut entries = std::mem::take(&mut self.entries);
        shards.extend(self.open.as_mut().map(|shard| shard.sync(false)).transpose()?);
        // A frame's last entry wins.
        entries.reverse();
        entries.sort_by_key(|entry| entry.frame);
        entries.dedup_by_key(|entry| entry.frame);
        PendingSegment::write(&self.folder, &self.listing.name, &entries, &shards)
    }

    fn claim_shard(&mut self) -> Result<OpenShard> {
        let (number, path, file) = self.claim(|path| File::create_new(path))?;
        let file = BufWriter::with_capacity(1 << 18, file);
        Ok(OpenShard { number, path, file, length: 0, checksum: crc32fast::Hasher::new() })
    }

    /// Creating the file is the claim, so no two writers share a shard.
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
        let record = shard
            .sync(true)
            .inspect_err(|_| self.entries.retain(|entry| entry.shard != shard.number))?;
        self.sealed.push(record);
        self.is_changed = true;
        Ok(())
    }
}
