//! Reads a frame's bytes from the shard that holds it, and checks them.

use std::collections::VecDeque;

use super::entry::Entry;
use super::error::{Error, Result};
use super::layer_cache::LayerCache;
use super::storage::{Shard, segment_file, shard_file};
use super::{LayerKind, Pack, StoredFrame, Tier};

/// The most shards that a reader keeps open, which bounds its address space and page tables.
const OPEN_SHARDS: usize = 16;
/// Play reads about this number of frames for each plate and depth that it reads.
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

/// The shards and layers that a reader has used lately.
#[derive(Default)]
struct OpenShards {
    /// Each shard is keyed by its tier's position and its own number. The most recently used comes first.
    shards: VecDeque<((usize, u32), Shard)>,
    layers: LayerCache,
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

    /// Returns the bytes that were read for the last frame. A layer is read once for all its frames.
    pub(crate) fn bytes_read(&self) -> usize {
        self.shards.bytes_read
    }

    pub(crate) fn forget_layers(&mut self) {
        self.shards.layers = LayerCache::default();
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
        let mut known = entry.layers.map(|extent| self.layers.get(extent?.layer_id()));
        let missing = entry.layers.iter().zip(&known).filter(|(_, known)| known.is_none());
        let extents = missing.filter_map(|(extent, _)| *extent).chain([entry.record.bytes]);
        self.bytes_read = extents.clone().map(|extent| extent.range().len()).sum();
        let shard = self.open(pack, tier, entry.record.shard)?;
        // Prefetching asks for exactly these bytes, where a page fault would leave the system to guess.
        shard.mapped().inspect(|mapped| extents.for_each(|extent| mapped.prefetch(extent.range())));
        let mut read = || -> Result<()> {
            let mut own = std::mem::take(&mut out.bytes);
            let (path, bytes) = pack.folder.read(shard, entry.record.bytes.range())?;
            own.clear();
            own.extend(bytes);
            entry.check(path, &own)?;
            *out = entry.frame(own, |kind, extent| match known[kind as usize].take() {
                Some(layer) => Ok(layer),
                None => {
                    let (path, bytes) = pack.folder.read(shard, extent.range())?;
                    entry.checked_layer(kind, path, bytes.to_vec())
                }
            })?;
            Ok(())
        };
        let checked = read();
        shard.mapped().inspect(|mapped| mapped.release());
        pack.check_present().and(checked)?;
        for kind in LayerKind::ALL {
            out.layer(kind).inspect(|layer| self.layers.keep(kind, layer));
        }
        Ok(())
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
        let [plate, depth, figure, light] =
            entry.layers.map(|layer| layer.map_or(0, |layer| u64::from(layer.length)));
        let own = u64::from(entry.record.bytes.length);
        let bytes = own + figure + light + (plate + depth) / READS_OF_A_PLATE;
        least = Some(bytes).filter(|&bytes| bytes < least)?;
        Some(Place { rank: ranks.next()?, tier: at, entry })
    })
}
