//! A tier's index: numbered segments that say where each frame lies.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bytemuck::{Pod, Zeroable};

use super::container::{Array, Container};
use super::entry::{CODEC_WITHDRAWN, Entry, EntryRecord, Extent, LayersRecord};
use super::error::{Error, Result, first_fault};
use super::layer::{LayerId, LayerKind};
use super::limits;
use super::manifest::TierListing;
use super::nudge::Nudge;
use super::origin::Origin;
use super::storage::{Folder, segment_file, segment_number, tier_folder};

pub(super) const MAGIC: &[u8; 8] = b"MUTOINDX";
pub(super) const ENTRIES: &str = "entries";
pub(super) const SHARDS: &str = "shards";
pub(super) const REDO: &str = "redo";
pub(super) const PLATES: &str = "plates";
pub(super) const LAYERS: &str = "layers";
pub(super) const NUDGES: &str = "nudges";
pub(super) const ORIGINS: &str = "origins";

/// How many of a shard's bytes are in use.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ShardUse {
    /// The bytes of the frames and layers that the tier shows.
    pub shown: u64,
    pub total: u64,
}

/// An item of the section `shards`: the committed length of a shard, and the checksum of those bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ShardRecord {
    pub shard: u32,
    pub length: u32,
    pub checksum: u32,
    /// Not zero once the shard's writer has finished with it.
    pub sealed: u32,
}

pub(super) struct Segment {
    pub file: Container,
    entries: Array<EntryRecord>,
    plates: Option<Array<Extent>>,
    layers: Option<Array<LayersRecord>>,
    nudges: Option<Array<Nudge>>,
    origins: Option<Array<Origin>>,
    shards: Array<ShardRecord>,
    redo: Option<Array<u32>>,
}

impl Segment {
    fn open(folder: &Folder, tier: &str, number: u32) -> Result<Self> {
        let file = Container::open(folder.map(segment_file(tier, number))?, MAGIC)?;
        let entries = file.require(ENTRIES, None)?;
        Ok(Self {
            plates: file.find(PLATES, Some(file.items(&entries).len()))?,
            layers: file.find(LAYERS, Some(file.items(&entries).len()))?,
            nudges: file.find(NUDGES, Some(file.items(&entries).len()))?,
            origins: file.find(ORIGINS, Some(file.items(&entries).len()))?,
            entries,
            shards: file.require(SHARDS, None)?,
            redo: file.find(REDO, None)?,
            file,
        })
    }

    /// Returns the entries, in rising order of frame.
    pub(super) fn entries(&self) -> impl Iterator<Item = Entry> {
        (0..self.file.items(&self.entries).len()).map(|at| self.entry(at))
    }

    fn entry(&self, at: usize) -> Entry {
        let record = self.file.items(&self.entries)[at];
        let plate = self.item(&self.plates, at).unwrap_or_default();
        let others = self.item(&self.layers, at).unwrap_or_default();
        let extents = [plate, others.depth, others.figure, others.light];
        let layers = extents.map(|extent| (extent.length > 0).then_some(extent));
        let has_figure = others.figure.length > 0;
        let is_patch = plate.length > 0 && !has_figure;
        Entry {
            record,
            layers,
            is_stand_in: has_figure && others.is_stand_in(),
            nudge: self.item(&self.nudges, at).filter(|_| is_patch).and_then(Nudge::if_fitted),
            origin: self.item(&self.origins, at).filter(|origin| *origin != Origin::default()),
        }
    }

    /// Returns an entry's item of an optional section.
    fn item<T: Pod>(&self, section: &Option<Array<T>>, at: usize) -> Option<T> {
        section.as_ref().map(|section| self.file.items(section)[at])
    }

    pub(super) fn shards(&self) -> &[ShardRecord] {
        self.file.items(&self.shards)
    }

    /// The frames whose pictures are to be replaced, in rising order.
    fn redo(&self) -> &[u32] {
        self.redo.as_ref().map_or(&[], |redo| self.file.items(redo))
    }

    fn find(&self, frame: u32) -> Option<Entry> {
        let records = self.file.items(&self.entries);
        // A full tier holds frame n at position n. Looking there first avoids a search's page faults.
        let at = match records.get(frame as usize) {
            Some(record) if record.frame == frame => frame as usize,
            _ => records.binary_search_by_key(&frame, |record| record.frame).ok()?,
        };
        Some(self.entry(at))
    }
}

pub(crate) struct Tier {
    pub listing: TierListing,
    /// The segments, the oldest first.
    pub(super) segments: Vec<Segment>,
}

impl Tier {
    /// Opens the tier's segments. It counts up from the first one, because a static host cannot list a folder.
    pub(super) fn open(folder: &Folder, listing: &TierListing) -> Result<Self> {
        let name = &listing.name;
        let mut segments = vec![Segment::open(folder, name, listing.first_segment)?];
        let later = (listing.first_segment..u32::MAX).map(|number| number + 1);
        for number in later.take_while(|&number| folder.has(segment_file(name, number))) {
            if segments.len() == limits::SEGMENTS {
                let cause =
                    format!("tier {name} is past the limit of {} segments", limits::SEGMENTS);
                return Err(Error::invalid(folder.path(), cause));
            }
            segments.push(Segment::open(folder, name, number)?);
        }
        Ok(Self { listing: listing.clone(), segments })
    }

    /// True if the tier has since gained a segment, lost or replaced its last one, or been dropped.
    pub(super) fn has_changed(&self, folder: &Folder) -> bool {
        let name = &self.listing.name;
        let older = self.segments.len() - 1;
        let last = self.listing.first_segment + older as u32;
        let opened = self.segments[older].file.mapped().bytes().first_chunk();
        last.checked_add(1).is_some_and(|next| folder.has(segment_file(name, next)))
            || folder.header(segment_file(name, last)).as_ref() != opened
            || folder.is_dropped(name)
    }

    /// Returns a fault for each segment file that lies past a missing number, so that its frames are lost.
    /// A caller that does not hold the commit lock should use `Pack::gap_faults`.
    pub(super) fn gap_faults(&self, folder: &Folder) -> Vec<Error> {
        let missing = self.listing.first_segment.saturating_add(self.segments.len() as u32);
        let files = folder.list(tier_folder(&self.listing.name)).into_iter();
        let fault =
            |file| Error::invalid(&folder.path().join(file), "a segment before it is missing");
        files.filter(|file| segment_number(file) > Some(missing)).map(fault).collect()
    }

    /// True if the tier still has every shard that it had as `earlier`, and still uses each that it used.
    pub(super) fn has_only_grown(&self, earlier: &Self) -> bool {
        let shards = self.shards();
        let is_kept = |old: &ShardRecord| {
            shards.get(&old.shard).is_some_and(|new| {
                new.checksum == old.checksum || (old.sealed == 0 && new.length > old.length)
            })
        };
        earlier.shards().values().all(is_kept)
            && self.unused_shards().is_subset(&earlier.unused_shards())
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        [self.listing.width, self.listing.height]
    }

    pub(crate) fn check_index(&self) -> Result<()> {
        first_fault(self.segments.iter().flat_map(|segment| segment.file.verify()))
    }

    /// Returns the newest entry of each frame that is not withdrawn, in rising order of frame.
    pub(super) fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> =
            self.segments.iter().rev().flat_map(Segment::entries).collect();
        entries.sort_by_key(|entry| entry.record.frame);
        entries.dedup_by_key(|entry| entry.record.frame);
        entries.retain(|entry| entry.record.codec != CODEC_WITHDRAWN);
        entries
    }

    /// Returns the newest record of each shard, by the shard's number.
    pub(super) fn shards(&self) -> BTreeMap<u32, ShardRecord> {
        let records = self.segments.iter().flat_map(Segment::shards);
        records.map(|record| (record.shard, *record)).collect()
    }

    pub(crate) fn has(&self, frame: u32) -> bool {
        self.find(frame).is_some()
    }

    /// True if the tier has the frame, and it is neither a stand-in nor marked for redo.
    pub(crate) fn is_done(&self, frame: u32) -> bool {
        let verdict = |segment: &Segment| match segment.redo().binary_search(&frame) {
            Ok(_) => Some(false),
            Err(_) => segment.find(frame).map(|entry| entry.is_shown() && !entry.is_stand_in),
        };
        self.segments.iter().rev().find_map(verdict).unwrap_or(false)
    }

    /// True if a `--redo` has yet to replace the frame's picture.
    pub(crate) fn is_marked_for_redo(&self, frame: u32) -> bool {
        let verdict = |segment: &Segment| match segment.redo().binary_search(&frame) {
            Ok(_) => Some(true),
            Err(_) => segment.find(frame).map(|_| false),
        };
        self.has(frame) && self.segments.iter().rev().find_map(verdict).unwrap_or(false)
    }

    /// True if the frame shows another frame's figure, until its own is rendered.
    pub(crate) fn is_stand_in(&self, frame: u32) -> bool {
        self.find(frame).is_some_and(|entry| entry.is_stand_in)
    }

    pub(crate) fn is_layered(&self, frame: u32) -> bool {
        self.find(frame).is_some_and(|entry| entry.is_layered())
    }

    /// False if no frame of the tier has a plate.
    pub(crate) fn has_plates(&self) -> bool {
        self.segments.iter().any(|segment| segment.plates.is_some())
    }

    /// False if no frame of the tier is layered or has a depth.
    pub(crate) fn has_layers(&self) -> bool {
        self.segments.iter().any(|segment| segment.layers.is_some())
    }

    /// The frames whose pictures a `--redo` has yet to replace, in rising order.
    pub(crate) fn to_redo(&self) -> Vec<u32> {
        let marked = BTreeSet::from_iter(self.segments.iter().flat_map(Segment::redo).copied());
        marked.into_iter().filter(|&frame| self.is_marked_for_redo(frame)).collect()
    }

    /// Returns the use of each shard, by its number.
    pub(crate) fn shard_use(&self) -> BTreeMap<u32, ShardUse> {
        let unused = |record: ShardRecord| ShardUse { shown: 0, total: record.length.into() };
        let mut bytes =
            BTreeMap::from_iter(self.shards().into_iter().map(|(at, record)| (at, unused(record))));
        let mut seen = HashSet::new();
        for Entry { record, layers, .. } in self.entries() {
            let new = layers
                .into_iter()
                .flatten()
                .filter(|layer| seen.insert((record.shard, layer.offset)));
            let lengths = new.chain([record.bytes]).map(|extent| extent.length);
            bytes.entry(record.shard).or_default().shown += lengths.map(u64::from).sum::<u64>();
        }
        bytes
    }

    /// Returns the shards that hold nothing which the tier shows. Compaction deletes these first.
    pub(crate) fn unused_shards(&self) -> HashSet<u32> {
        let unused = self.shard_use().into_iter().filter(|(_, bytes)| bytes.shown == 0);
        unused.map(|(shard, _)| shard).collect()
    }

    /// Returns the most bytes that each frame would take in a segment that held the whole tier.
    pub(crate) fn index_bytes_per_frame(&self) -> u64 {
        let if_any = |has: fn(&Segment) -> bool, bytes| {
            if self.segments.iter().any(has) { bytes } else { 0 }
        };
        let bytes = size_of::<EntryRecord>()
            + if_any(|segment| segment.plates.is_some(), size_of::<Extent>())
            + if_any(|segment| segment.layers.is_some(), size_of::<LayersRecord>())
            + if_any(|segment| segment.nudges.is_some(), size_of::<Nudge>())
            + if_any(|segment| segment.origins.is_some(), size_of::<Origin>());
        bytes as u64
    }

    /// False if no frame of the tier is derived.
    pub(crate) fn has_origins(&self) -> bool {
        self.segments.iter().any(|segment| segment.origins.is_some())
    }

    pub(crate) fn shard_of(&self, frame: u32) -> Option<u32> {
        self.find(frame).map(|entry| entry.record.shard)
    }

    /// Returns an id that is equal for frames which share a plate, or a copy of it. A whole frame has none.
    pub(crate) fn plate_of(&self, frame: u32) -> Option<u64> {
        let plate = self.layer_of(frame, LayerKind::Plate)?;
        Some(u64::from(plate.length) << 32 | u64::from(plate.checksum))
    }

    /// Returns the `Layer::id` of one of the frame's layers, which it finds without reading the layer.
    pub(crate) fn layer_of(&self, frame: u32, kind: LayerKind) -> Option<LayerId> {
        Some(self.find(frame)?.layer(kind)?.layer_id())
    }

    /// Returns the frame's nudge. Only a patch has one, and only once it has been fitted.
    pub(crate) fn nudge_of(&self, frame: u32) -> Option<Nudge> {
        self.find(frame)?.nudge
    }

    /// Identifies the picture of a frame. It is equal in all tiers whose frames were derived from one render.
    pub(crate) fn picture_of(&self, frame: u32) -> Option<u32> {
        Some(self.find(frame)?.picture())
    }

    /// The origin to store with a frame that is derived from this tier's.
    pub(crate) fn as_origin(&self, frame: u32) -> Option<Origin> {
        Some(Origin::new(&self.listing.name, self.picture_of(frame)?))
    }

    /// True if the frame was made from another tier's. An origin in this tier only gives an imported patch the
    /// picture id of its whole frame.
    pub(crate) fn is_derived(&self, frame: u32) -> bool {
        let origin = self.find(frame).and_then(|entry| entry.origin);
        origin.is_some_and(|origin| !origin.is_in(&self.listing.name))
    }

    /// Returns the frame's newest entry, or None if that entry withdraws the frame or has an unknown codec.
    pub(super) fn find(&self, frame: u32) -> Option<Entry> {
        let newest = self.segments.iter().rev().find_map(|segment| segment.find(frame));
        newest.filter(Entry::is_shown)
    }
}
