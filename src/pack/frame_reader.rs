//! Reads a frame's bytes from the shard that holds it, and checks them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::entry::{Entry, Extent};
use super::error::{Error, Result};
use super::storage::{Shard, segment_file, shard_file};
use super::{Layer, Pack, StoredFrame, Tier};

/// The most shards that a reader keeps open, which bounds its address space and page tables.
const OPEN_SHARDS: usize = 16;
/// The most plates that a reader keeps although no frame in use needs them.
const SPARE_PLATES: usize = 4;
/// Play reads about this number of patches for each plate that it reads.
const READS_OF_A_PLATE: u64 = 3;

/// One thread's view of a pack's frames. It shares nothing, so it takes no lock. If compaction has moved a
/// frame, it reopens the pack and finds the frame there.
#[derive(Default)]
pub(crate) struct FrameReader {
    shards: OpenShards,
    /// The pack as it was when a frame was last found to have moved.
    newer: Option<Pack>,
    frame: StoredFrame,
}

/// The shards and plates that a reader has used lately. In both lists, the most recently used comes first.
#[derive(Default)]
struct OpenShards {
    /// Each shard is keyed by its tier's position and its own number.
    shards: VecDeque<((usize, u32), Shard)>,
    plates: VecDeque<Arc<Layer>>,
    bytes_read: usize,
}

/// Where one copy of a frame lies.
struct Place {
    rank: usize,
    /// The tier's position in the pack's list.
    tier: usize,
    entry: Entry,
}

impl FrameReader {
    /// Reads the frame from the best tier that has it, and checks it against its checksum.
    pub(crate) fn read(&mut self, pack: &Pack, frame: u32) -> Result<Option<&StoredFrame>> {
        self.read_at(pack, |pack| places(pack, frame).next())
    }

    /// Reads and checks the frame from the named tier alone.
    pub(crate) fn read_from(
        &mut self,
        pack: &Pack,
        tier: &str,
        frame: u32,
    ) -> Result<Option<&StoredFrame>> {
        self.read_at(pack, |pack| {
            let tier = pack.tiers().iter().position(|listed| listed.listing.name == tier)?;
            Some(Place { rank: 0, tier, entry: pack.tiers()[tier].find(frame)? })
        })
    }

    /// Copies a frame into `out`, so that the thread which decodes it never waits for the disk. Rank 0 is the
    /// best tier's picture, and each higher rank is a smaller copy. Returns the rank that was copied, which is
    /// the nearest to `rank` that the frame has.
    pub(crate) fn fetch(
        &mut self,
        pack: &Pack,
        frame: u32,
        rank: usize,
        out: &mut StoredFrame,
    ) -> Result<Option<usize>> {
        self.copy(pack, |pack| places(pack, frame).take(rank + 1).last(), out)
    }

    /// Returns the bytes that were read for the last frame. A plate is read once for all its patches.
    pub(crate) fn bytes_read(&self) -> usize {
        self.shards.bytes_read
    }

    pub(crate) fn forget_layers(&mut self) {
        self.shards.plates.clear();
    }

    fn read_at(
        &mut self,
        pack: &Pack,
        find: impl Fn(&Pack) -> Option<Place>,
    ) -> Result<Option<&StoredFrame>> {
        let mut frame = std::mem::take(&mut self.frame);
        let found = self.copy(pack, find, &mut frame);
        self.frame = frame;
        Ok(found?.map(|_| &self.frame))
    }

    fn copy(
        &mut self,
        pack: &Pack,
        find: impl Fn(&Pack) -> Option<Place>,
        out: &mut StoredFrame,
    ) -> Result<Option<usize>> {
        loop {
            let pack = self.newer.as_ref().unwrap_or(pack);
            let Some(Place { rank, tier, entry }) = find(pack) else {
                return pack.check_present().map(|()| None);
            };
            match self.shards.copy(pack, tier, &entry, out) {
                Ok(()) => return Ok(Some(rank)),
                Err(error @ Error::Lost { .. }) => return Err(error),
                Err(error) => self.newer = Some(pack.refreshed().ok_or(error)?),
            }
            self.shards.shards.clear();
        }
    }
}

impl OpenShards {
    fn copy(
        &mut self,
        pack: &Pack,
        tier: usize,
        entry: &Entry,
        out: &mut StoredFrame,
    ) -> Result<()> {
        let known = entry.plate.and_then(|extent| {
            let at = self.plates.iter().position(|plate| plate.id() == extent.layer_id())?;
            self.plates.remove(at)
        });
        let missing = entry.plate.filter(|_| known.is_none());
        let extents = || missing.into_iter().chain([entry.record.bytes]);
        self.bytes_read = extents().map(|extent| extent.range().len()).sum();
        let shard = self.open(pack, tier, entry.record.shard)?;
        // Prefetching asks for exactly these bytes, where a page fault would leave the system to guess.
        shard
            .mapped()
            .inspect(|mapped| extents().for_each(|extent| mapped.prefetch(extent.range())));
        let mut read = || {
            let read_plate = |extent: Extent| {
                let (path, bytes) = pack.folder.read(shard, extent.range())?;
                entry.checked_plate(path, bytes.to_vec())
            };
            out.plate = missing.map(read_plate).transpose()?.or(known.clone());
            let (path, bytes) = pack.folder.read(shard, entry.record.bytes.range())?;
            out.nudge = entry.nudge;
            out.origin = entry.origin;
            out.bytes.clear();
            out.bytes.extend(bytes);
            entry.check(path, &out.bytes)
        };
        let checked = read();
        shard.mapped().inspect(|mapped| mapped.release());
        out.plate.iter().filter(|_| checked.is_ok()).for_each(|plate| self.keep(plate));
        pack.check_present().and(checked)
    }

    fn keep(&mut self, plate: &Arc<Layer>) {
        let mut spare = 0;
        self.plates.retain(|plate| {
            Arc::strong_count(plate) > 1 || {
                spare += 1;
                spare <= SPARE_PLATES
            }
        });
        self.plates.push_front(Arc::clone(plate));
    }

    fn open(&mut self, pack: &Pack, tier: usize, number: u32) -> Result<&mut Shard> {
        let position = self.shards.iter().position(|(open, _)| *open == (tier, number));
        let shard = match position.and_then(|at| self.shards.remove(at)) {
            Some((_, shard)) => shard,
            None => pack.folder.shard(shard_file(&pack.tiers()[tier].listing.name, number))?,
        };
        self.shards.truncate(OPEN_SHARDS - 1);
        self.shards.push_front(((tier, number), shard));
        Ok(&mut self.shards[0].1)
    }
}

impl Pack {
    /// Returns the number of ranks at which `FrameReader::fetch` can give the frame.
    pub(crate) fn rank_count(&self, frame: u32) -> usize {
        places(self, frame).count()
    }

    /// Returns `Tier::plate_of` for the best tier that has the frame.
    pub(crate) fn plate_of(&self, frame: u32) -> Option<u64> {
        self.best_tier(frame)?.plate_of(frame)
    }

    pub(crate) fn best_tier(&self, frame: u32) -> Option<&Tier> {
        self.tiers().iter().find(|tier| tier.has(frame))
    }

    /// Drops the frame's shard and its tier's index from the system's cache, to measure a cold read.
    pub(crate) fn evict(&self, frame: u32) {
        let Some(Place { tier, entry, .. }) = places(self, frame).next() else { return };
        let Tier { listing, segments } = &self.tiers()[tier];
        self.folder.evict(shard_file(&listing.name, entry.record.shard));
        for (segment, number) in segments.iter().zip(listing.first_segment..=u32::MAX) {
            segment.file.mapped().release();
            self.folder.evict(segment_file(&listing.name, number));
        }
    }
}

/// Lists a frame's copies by rank: that of the best tier, then each later one that is less to read than all before.
fn places(pack: &Pack, frame: u32) -> impl Iterator<Item = Place> {
    let mut least = u64::MAX;
    let mut ranks = 0..;
    pack.tiers().iter().enumerate().filter_map(move |(at, tier)| {
        let entry = tier.find(frame)?;
        let plate = entry.plate.map_or(0, |plate| u64::from(plate.length));
        let bytes = u64::from(entry.record.bytes.length) + plate / READS_OF_A_PLATE;
        least = Some(bytes).filter(|&bytes| bytes < least)?;
        Some(Place { rank: ranks.next()?, tier: at, entry })
    })
}
