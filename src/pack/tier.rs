//! A tier's index: numbered segments that say where each frame lies.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::container::{Array, Container};
use super::error::{Error, Result};
use super::limits;
use super::manifest::TierListing;
use super::storage::{Folder, segment_file};

pub(super) const MAGIC: &[u8; 8] = b"MUTOINDX";
pub(super) const ENTRIES: &str = "entries";
pub(super) const SHARDS: &str = "shards";
pub(super) const REDO: &str = "redo";
/// Such an entry points at no bytes.
pub(super) const CODEC_WITHDRAWN: u16 = 0;
pub(super) const CODEC_JPEG: u16 = 1;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub frame: u32,
    pub shard: u32,
    pub offset: u32,
    pub length: u32,
    pub checksum: u32,
    pub codec: u16,
    /// For a codec that packs several pictures into the same bytes: which of them this is.
    pub picture: u16,
}

impl Entry {
    /// Empty if it is longer than a frame may be.
    pub(super) fn range(&self) -> Range<usize> {
        let (start, length) = (self.offset as usize, self.length as usize);
        start..start.saturating_add(if length <= limits::FRAME_BYTES { length } else { 0 })
    }
}

/// How much of a shard a segment vouches for.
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
    entries: Array<Entry>,
    shards: Array<ShardRecord>,
    redo: Option<Array<u32>>,
}

impl Segment {
    fn open(folder: &Folder, tier: &str, number: u32) -> Result<Self> {
        let file = Container::open(folder.map(segment_file(tier, number))?, MAGIC)?;
        Ok(Self {
            entries: file.require(ENTRIES, None)?,
            shards: file.require(SHARDS, None)?,
            redo: file.find(REDO, None)?,
            file,
        })
    }

    /// In rising order of frame.
    pub(super) fn entries(&self) -> &[Entry] {
        self.file.items(&self.entries)
    }

    pub(super) fn shards(&self) -> &[ShardRecord] {
        self.file.items(&self.shards)
    }

    /// The frames whose pictures are to be replaced, in rising order.
    fn redo(&self) -> &[u32] {
        self.redo.as_ref().map_or(&[], |redo| self.file.items(redo))
    }

    fn find(&self, frame: u32) -> Option<&Entry> {
        let entries = self.entries();
        // A full tier holds frame n at n. Looking there first saves a cold search its page faults.
        entries.get(frame as usize).filter(|entry| entry.frame == frame).or_else(|| {
            entries.binary_search_by_key(&frame, |entry| entry.frame).ok().map(|at| &entries[at])
        })
    }
}

pub(crate) struct Tier {
    pub listing: TierListing,
    /// The oldest comes first.
    pub(super) segments: Vec<Segment>,
}

impl Tier {
    /// Counts up from the first segment, because a static host cannot list a folder.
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

    /// Whether a segment has been committed since it was opened, or its last one deleted or replaced.
    pub(super) fn has_changed(&self, folder: &Folder) -> bool {
        let (name, older) = (&self.listing.name, self.segments.len() - 1);
        let last = self.listing.first_segment + older as u32;
        let opened = self.segments[older].file.mapped().bytes().first_chunk();
        last.checked_add(1).is_some_and(|next| folder.has(segment_file(name, next)))
            || folder.header(segment_file(name, last)).as_ref() != opened
            || folder.is_dropped(name)
    }

    /// Whether it still has every shard that it had when it was `earlier`.
    pub(super) fn has_only_grown(&self, earlier: &Self) -> bool {
        let shards = self.shards();
        earlier.shards().values().all(|old| {
            shards.get(&old.shard).is_some_and(|new| {
                new.checksum == old.checksum || (old.sealed == 0 && new.length > old.length)
            })
        })
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        [self.listing.width, self.listing.height]
    }

    pub(crate) fn check_index(&self) -> Result<()> {
        self.segments.iter().flat_map(|segment| segment.file.verify()).next().map_or(Ok(()), Err)
    }

    /// The deciding entry of each frame that is not withdrawn, in rising order of frame.
    pub(super) fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> =
            self.segments.iter().rev().flat_map(Segment::entries).copied().collect();
        entries.sort_by_key(|entry| entry.frame);
        entries.dedup_by_key(|entry| entry.frame);
        entries.retain(|entry| entry.codec != CODEC_WITHDRAWN);
        entries
    }

    /// The deciding record of each shard, by its number.
    pub(super) fn shards(&self) -> BTreeMap<u32, ShardRecord> {
        self.segments
            .iter()
            .flat_map(Segment::shards)
            .map(|record| (record.shard, *record))
            .collect()
    }

    /// Whether it holds pictures in a codec of a later release.
    pub(crate) fn has_unknown_codec(&self) -> bool {
        self.entries().iter().any(|entry| entry.codec != CODEC_JPEG)
    }

    pub(crate) fn has(&self, frame: u32) -> bool {
        self.find(frame).is_some()
    }

    /// Whether it has a picture of the frame that no `--redo` has yet to replace.
    pub(crate) fn is_done(&self, frame: u32) -> bool {
        let verdict = |segment: &Segment| match segment.redo().binary_search(&frame) {
            Ok(_) => Some(false),
            Err(_) => segment.find(frame).map(|entry| entry.codec == CODEC_JPEG),
        };
        self.segments.iter().rev().find_map(verdict).unwrap_or(false)
    }

    /// The frames whose pictures a `--redo` has yet to replace, in rising order.
    pub(crate) fn to_redo(&self) -> Vec<u32> {
        let marked = BTreeSet::from_iter(self.segments.iter().flat_map(Segment::redo).copied());
        marked.into_iter().filter(|&frame| self.has(frame) && !self.is_done(frame)).collect()
    }

    /// For each shard, how many of its bytes are pictures that the tier shows, and how many it has.
    pub(crate) fn shard_use(&self) -> BTreeMap<u32, [u64; 2]> {
        let mut bytes = BTreeMap::from_iter(
            self.shards().into_values().map(|record| (record.shard, [0, record.length.into()])),
        );
        for entry in self.entries() {
            bytes.entry(entry.shard).or_default()[0] += u64::from(entry.length);
        }
        bytes
    }

    pub(crate) fn shard_of(&self, frame: u32) -> Option<u32> {
        self.find(frame).map(|entry| entry.shard)
    }

    /// The bytes of all the pictures that it shows, and their number.
    pub(crate) fn measure(&self, frames: u32) -> (u64, u32) {
        let entries = (0..frames).filter_map(|frame| self.find(frame));
        entries.fold((0, 0), |(bytes, count), entry| (bytes + u64::from(entry.length), count + 1))
    }

    /// The newest entry decides. One with another codec hides the frame from this reader.
    pub(super) fn find(&self, frame: u32) -> Option<&Entry> {
        let newest = self.segments.iter().rev().find_map(|segment| segment.find(frame));
        newest.filter(|entry| entry.codec == CODEC_JPEG)
    }
}
