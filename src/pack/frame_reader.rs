//! Reads a frame's bytes from the shard that holds it, and checks them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::entry::{Entry, Extent};
use super::error::{Error, Result};
use super::storage::{Shard, segment_file, shard_file};
use super::{Pack, Plate, StoredFrame, Tier};

/// Bounds the address space and page tables that a pack of any size can take.
const OPEN_SHARDS: usize = 16;
/// Plates that are kept although no frame in hand needs them.
const SPARE_PLATES: usize = 4;
/// How many of its patches play reads for each read of a plate, about.
const READS_OF_A_PLATE: u64 = 3;

/// One thread's view of a pack's frames. It shares nothing, so it takes no lock, and it finds a frame
/// that compaction has moved.
#[derive(Default)]
pub(crate) struct FrameReader {
    shards: OpenShards,
    /// The pack as it was when a frame was last found to have moved.
    newer: Option<Pack>,
    frame: StoredFrame,
}

/// In both lists, the most recently used comes first.
#[derive(Default)]
struct OpenShards {
    /// By tier and shard number.
    shards: VecDeque<((usize, u32), Shard)>,
    plates: VecDeque<Arc<Plate>>,
    bytes_read: usize,
}

/// A frame's level, with its tier's position and its entry there.
type Place = Option<(usize, (usize, Entry))>;

impl FrameReader {
    /// The frame from the best tier that has it, checked against its checksum.
    pub(crate) fn read(&mut self, pack: &Pack, frame: u32) -> Result<Option<&StoredFrame>> {
        self.read_at(pack, |pack| levels(pack, frame).enumerate().next())
    }

    /// As `read`, from one tier alone.
    pub(crate) fn read_from(
        &mut self,
        pack: &Pack,
        tier: &str,
        frame: u32,
    ) -> Result<Option<&StoredFrame>> {
        self.read_at(pack, |pack| {
            let tier = pack.tiers().iter().position(|listed| listed.listing.name == tier)?;
            Some((0, (tier, pack.tiers()[tier].find(frame)?)))
        })
    }

    /// Copies a frame into `out`, so that whoever decodes it cannot wait for the disk. Level 0 is
    /// the best tier's picture, and each further one is a smaller tier's. Gives the nearest level
    /// that the frame has.
    pub(crate) fn fetch(
        &mut self,
        pack: &Pack,
        frame: u32,
        level: usize,
        out: &mut StoredFrame,
    ) -> Result<Option<usize>> {
        self.copy(pack, |pack| levels(pack, frame).enumerate().take(level + 1).last(), out)
    }

    /// How much the last frame took from the disk. A plate is read once for all its patches.
    pub(crate) fn bytes_read(&self) -> usize {
        self.shards.bytes_read
    }

    pub(crate) fn forget_plates(&mut self) {
        self.shards.plates.clear();
    }

    fn read_at(
        &mut self,
        pack: &Pack,
        find: impl Fn(&Pack) -> Place,
    ) -> Result<Option<&StoredFrame>> {
        let mut frame = std::mem::take(&mut self.frame);
        let found = self.copy(pack, find, &mut frame);
        self.frame = frame;
        Ok(found?.map(|_| &self.frame))
    }

    fn copy(
        &mut self,
        pack: &Pack,
        find: impl Fn(&Pack) -> Place,
        out: &mut StoredFrame,
    ) -> Result<Option<usize>> {
        loop {
            let pack = self.newer.as_ref().unwrap_or(pack);
            let Some((level, (tier, entry))) = find(pack) else {
                return pack.check_present().map(|()| None);
            };
            match self.shards.copy(pack, tier, &entry, out) {
                Ok(()) => return Ok(Some(level)),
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
            let at = self.plates.iter().position(|plate| plate.id() == extent.plate_id())?;
            self.plates.remove(at)
        });
        let missing = entry.plate.filter(|_| known.is_none());
        let extents = || missing.into_iter().chain([entry.record.bytes]);
        self.bytes_read = extents().map(|extent| extent.range().len()).sum();
        let shard = self.open(pack, tier, entry.record.shard)?;
        // One request for just these bytes, in place of the system's guess at each page fault.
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

    fn keep(&mut self, plate: &Arc<Plate>) {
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
    /// How many levels `FrameReader::fetch` has of a frame.
    pub(crate) fn level_count(&self, frame: u32) -> usize {
        levels(self, frame).count()
    }

    /// As `Tier::plate_of`, in the best tier that has the frame.
    pub(crate) fn plate_of(&self, frame: u32) -> Option<u64> {
        self.best_tier(frame)?.plate_of(frame)
    }

    pub(crate) fn best_tier(&self, frame: u32) -> Option<&Tier> {
        self.tiers().iter().find(|tier| tier.has(frame))
    }

    /// Drops the frame's shard and its tier's index from the system's cache, to measure a cold read.
    pub(crate) fn evict(&self, frame: u32) {
        let Some((tier, entry)) = levels(self, frame).next() else { return };
        let Tier { listing, segments } = &self.tiers()[tier];
        self.folder.evict(shard_file(&listing.name, entry.record.shard));
        for (segment, number) in segments.iter().zip(listing.first_segment..=u32::MAX) {
            segment.file.mapped().release();
            self.folder.evict(segment_file(&listing.name, number));
        }
    }
}

/// A frame's levels: its entry in the best tier that has it, then each later one that is smaller still.
fn levels(pack: &Pack, frame: u32) -> impl Iterator<Item = (usize, Entry)> {
    let found =
        pack.tiers().iter().enumerate().filter_map(move |(at, tier)| Some((at, tier.find(frame)?)));
    let mut least = u64::MAX;
    found.filter(move |(_, entry)| {
        let (before, plate) = (least, entry.plate.map_or(0, |plate| u64::from(plate.length)));
        least = least.min(u64::from(entry.record.bytes.length) + plate / READS_OF_A_PLATE);
        least < before
    })
}
