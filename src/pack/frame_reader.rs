//! Reads a frame's bytes from the shard that holds it, and checks them.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use super::entry::{Entry, Extent};
use super::error::{Error, Result};
use super::layer_cache::LayerCache;
use super::storage::{Folder, GRAPH, Shard, TIERS, segment_file, shard_file};
use super::{HeldSpans, Layer, LayerId, LayerKind, Pack, Span, StoredFrame, Tier};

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
    /// The length of each read that the last frame took.
    reads: Vec<usize>,
}

/// Where one copy of a frame lies.
struct Place {
    rank: usize,
    /// The tier's position in the pack's list.
    tier: usize,
    entry: Entry,
}

/// Where the parts of a frame with a plate lie, for reading them ahead.
pub(crate) struct FrameSpans {
    pub plate: LayerId,
    /// The plate and its depth, which play needs whatever is pressed.
    pub backdrop: [Option<Span>; 2],
    /// The patch, or else the anchors, the figure and the light.
    pub hero: [Option<Span>; 3],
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
    /// the nearest to `rank` that the frame has. Whatever `held` has of the frame is not read again.
    pub(crate) fn fetch(
        &mut self,
        pack: &Pack,
        frame: u32,
        rank: usize,
        held: &HeldSpans,
        out: &mut StoredFrame,
    ) -> Result<Option<usize>> {
        self.copy(pack, |pack| place_at(pack, frame, rank), held, out)
    }

    /// Reads a span, and checks nothing. Returns None if it cannot be read whole, which a later `fetch` reports.
    pub(crate) fn read_span(&mut self, pack: &Pack, span: &Span) -> Option<Arc<[u8]>> {
        let shard = self.shards.open(pack, span).ok()?;
        shard.mapped().inspect(|mapped| mapped.prefetch(span.range()));
        let bytes = pack.folder.read(shard, span.range()).ok().map(|(_, bytes)| Arc::from(bytes));
        shard.mapped().inspect(|mapped| mapped.release());
        bytes.filter(|bytes: &Arc<[u8]>| bytes.len() == span.length())
    }

    /// Returns the length of each read that the last frame took. A layer is read once for all its frames.
    pub(crate) fn reads(&self) -> &[usize] {
        &self.shards.reads
    }

    pub(crate) fn forget_layers(&mut self) {
        self.shards.layers = LayerCache::default();
    }

    /// Forgets the figures and the lights that no frame holds.
    pub(crate) fn forget_heroes(&mut self) {
        self.shards.layers.let_go(LayerKind::Figure);
        self.shards.layers.let_go(LayerKind::Light);
    }

    fn read_at(
        &mut self,
        pack: &Pack,
        find: impl Fn(&Pack) -> Option<Place>,
    ) -> Result<Option<&StoredFrame>> {
        let mut frame = std::mem::take(&mut self.frame);
        let found = self.copy(pack, find, &HeldSpans::default(), &mut frame);
        self.frame = frame;
        Ok(found?.map(|_| &self.frame))
    }

    fn copy(
        &mut self,
        pack: &Pack,
        find: impl Fn(&Pack) -> Option<Place>,
        held: &HeldSpans,
        out: &mut StoredFrame,
    ) -> Result<Option<usize>> {
        loop {
            let pack = self.newer.as_ref().unwrap_or(pack);
            let Some(place) = find(pack) else {
                return pack.check_present().map(|()| None);
            };
            match self.shards.copy(pack, &place, held, out) {
                Ok(()) => return Ok(Some(place.rank)),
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
        place: &Place,
        held: &HeldSpans,
        out: &mut StoredFrame,
    ) -> Result<()> {
        let Place { tier, entry, .. } = *place;
        let span = |extent| Span::new(tier, entry.record.shard, extent);
        // Bytes that were read ahead may be of an earlier tier that had this position, so a checksum decides.
        let find = |extent: Extent| held.get(&span(extent));
        let known = entry.layers.map(|extent| {
            let id = extent?.layer_id();
            let read_ahead =
                || Some(Layer::new(find(extent?)?.to_vec())).filter(|layer| layer.id() == id);
            self.layers.get(id).or_else(read_ahead)
        });
        let own = entry.record.bytes;
        let known_own = find(own).filter(|bytes| crc32fast::hash(bytes) == own.checksum);
        let missing = entry.layers.iter().zip(&known).filter(|(_, known)| known.is_none());
        let missing =
            missing.filter_map(|(extent, _)| *extent).chain(known_own.is_none().then_some(own));
        self.reads.clear();
        for extent in missing {
            self.reads.push(extent.range().len());
            // Prefetching asks for exactly these bytes, where a page fault would leave the system to guess.
            self.open(pack, &span(extent))?
                .mapped()
                .inspect(|mapped| mapped.prefetch(extent.range()));
        }
        let mut read = || -> Result<()> {
            let mut bytes = std::mem::take(&mut out.bytes);
            bytes.clear();
            if let Some(known) = known_own {
                bytes.extend(known);
            } else {
                let (path, read) = pack.folder.read(self.open(pack, &span(own))?, own.range())?;
                bytes.extend(read);
                entry.check(path, &bytes)?;
            }
            *out = entry.frame(bytes, |kind, extent| match &known[kind as usize] {
                Some(layer) => Ok(Arc::clone(layer)),
                None => {
                    let (path, read) =
                        pack.folder.read(self.open(pack, &span(extent))?, extent.range())?;
                    entry.checked_layer(kind, path, read.to_vec())
                }
            })?;
            Ok(())
        };
        let checked = read();
        if !self.reads.is_empty() {
            self.shards[0].1.mapped().inspect(|mapped| mapped.release());
        }
        pack.check_present().and(checked)?;
        for kind in LayerKind::ALL {
            out.layer(kind).inspect(|layer| self.layers.keep(kind, layer));
        }
        Ok(())
    }

    /// Returns the shard that the span lies in, and puts it first in the list.
    fn open(&mut self, pack: &Pack, span: &Span) -> Result<&mut Shard> {
        let Span { tier, shard: number, .. } = *span;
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

    /// Returns where the copy that `FrameReader::fetch` gives at this rank lies, or None if it has no plate.
    pub(crate) fn spans_of(&self, frame: u32, rank: usize) -> Option<FrameSpans> {
        let Place { tier, entry, .. } = place_at(self, frame, rank)?;
        let span = |extent| Span::new(tier, entry.record.shard, extent);
        let [plate, depth, figure, light] = entry.layers.map(|layer| layer.map(span));
        Some(FrameSpans {
            plate: entry.layer(LayerKind::Plate)?.layer_id(),
            backdrop: [plate, depth],
            hero: [Some(span(entry.record.bytes)), figure, light],
        })
    }

    /// Returns `Tier::plate_of` for the best tier that has the frame.
    pub(crate) fn plate_of(&self, frame: u32) -> Option<u64> {
        self.best_tier(frame)?.plate_of(frame)
    }

    pub(crate) fn best_tier(&self, frame: u32) -> Option<&Tier> {
        self.tiers().iter().find(|tier| tier.has(frame))
    }

    /// Drops a pack's graph and all its tiers from the system's cache, to measure cold play. It must not be open.
    pub(crate) fn evict_all(path: &Path) -> Result<()> {
        let folder = Folder::open(path)?;
        let files = folder.list(TIERS).into_iter().flat_map(|tier| folder.list(tier));
        files.chain([GRAPH.into()]).for_each(|file| folder.evict(file));
        Ok(())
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

/// Returns the frame's copy whose rank is nearest to `rank`.
fn place_at(pack: &Pack, frame: u32, rank: usize) -> Option<Place> {
    places(pack, frame).take(rank + 1).last()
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
