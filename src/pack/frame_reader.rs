//! Reads a frame's bytes from the shard that holds it, and checks them.

use std::collections::VecDeque;

use super::error::{Error, Result};
use super::storage::{Shard, segment_file, shard_file};
use super::tier::Entry;
use super::{Pack, State, Tier, limits};

/// Bounds the address space and page tables that a pack of any size can take.
const OPEN_SHARDS: usize = 16;

/// One thread's view of a pack's frames. It shares nothing, so it takes no lock, and it finds a frame
/// that compaction has moved.
#[derive(Default)]
pub(crate) struct FrameReader {
    shards: OpenShards,
    /// The pack as it was when a frame was last found to have moved.
    newer: Option<Pack>,
    jpeg: Vec<u8>,
}

/// By tier and shard number. The most recently used comes first.
#[derive(Default)]
struct OpenShards(VecDeque<((usize, u32), Shard)>);

/// A frame's level, with its tier's position and its entry there.
type Place<'a> = Option<(usize, (usize, &'a Entry))>;

impl FrameReader {
    /// The frame's JPEG from the best tier that has it, checked against its checksum.
    pub(crate) fn read(&mut self, pack: &Pack, frame: u32) -> Result<Option<&[u8]>> {
        self.read_at(pack, |pack| levels(pack, frame).enumerate().next())
    }

    /// As `read`, from one tier alone.
    pub(crate) fn read_from(
        &mut self,
        pack: &Pack,
        tier: &str,
        frame: u32,
    ) -> Result<Option<&[u8]>> {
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
        out: &mut Vec<u8>,
    ) -> Result<Option<usize>> {
        self.copy(pack, |pack| levels(pack, frame).enumerate().take(level + 1).last(), out)
    }

    fn read_at(&mut self, pack: &Pack, find: impl Fn(&Pack) -> Place) -> Result<Option<&[u8]>> {
        let mut jpeg = std::mem::take(&mut self.jpeg);
        let found = self.copy(pack, find, &mut jpeg);
        self.jpeg = jpeg;
        Ok(found?.map(|_| &self.jpeg[..]))
    }

    fn copy(
        &mut self,
        pack: &Pack,
        find: impl Fn(&Pack) -> Place,
        out: &mut Vec<u8>,
    ) -> Result<Option<usize>> {
        loop {
            let pack = self.newer.as_ref().unwrap_or(pack);
            let Some((level, (tier, entry))) = find(pack) else {
                return pack.check_present().map(|()| None);
            };
            match self.shards.copy(pack, tier, entry, out) {
                Ok(()) => return Ok(Some(level)),
                Err(error @ Error::Lost { .. }) => return Err(error),
                Err(error) => self.newer = Some(pack.refreshed().ok_or(error)?),
            }
            self.shards.0.clear();
        }
    }
}

impl OpenShards {
    fn copy(&mut self, pack: &Pack, tier: usize, entry: &Entry, out: &mut Vec<u8>) -> Result<()> {
        let shard = self.open(pack, tier, entry)?;
        // One request for just these bytes, in place of the system's guess at each page fault.
        shard.mapped().inspect(|mapped| mapped.prefetch(entry.range()));
        let (path, bytes) = pack.folder.read(shard, entry.range())?;
        out.clear();
        out.extend(bytes);
        let checked = check_frame_bytes(path, out, entry).map(drop);
        shard.mapped().inspect(|mapped| mapped.release());
        pack.check_present().and(checked)
    }

    fn open(&mut self, pack: &Pack, tier: usize, entry: &Entry) -> Result<&mut Shard> {
        let key = (tier, entry.shard);
        let position = self.0.iter().position(|(open, _)| *open == key);
        let shard = match position.and_then(|at| self.0.remove(at)) {
            Some((_, shard)) => shard,
            None => pack.folder.shard(shard_file(&pack.tiers()[tier].listing.name, entry.shard))?,
        };
        self.0.truncate(OPEN_SHARDS - 1);
        self.0.push_front((key, shard));
        Ok(&mut self.0[0].1)
    }
}

impl Pack {
    /// The state's picture from the best tier that has one, as a JPEG file.
    pub fn jpeg(&self, state: State) -> Result<Option<Vec<u8>>> {
        Ok(FrameReader::default().read(self, self.graph().frame(state)?)?.map(<[u8]>::to_vec))
    }

    /// How many levels `FrameReader::fetch` has of a frame.
    pub(crate) fn level_count(&self, frame: u32) -> usize {
        levels(self, frame).count()
    }

    /// Drops the frame's shard and its tier's index from the system's cache, to measure a cold read.
    pub(crate) fn evict(&self, frame: u32) {
        let Some((tier, entry)) = levels(self, frame).next() else { return };
        let Tier { listing, segments } = &self.tiers()[tier];
        self.folder.evict(shard_file(&listing.name, entry.shard));
        for (segment, number) in segments.iter().zip(listing.first_segment..=u32::MAX) {
            segment.file.mapped().release();
            self.folder.evict(segment_file(&listing.name, number));
        }
    }
}

/// A frame's levels: its entry in the best tier that has it, then each later one that is smaller still.
fn levels(pack: &Pack, frame: u32) -> impl Iterator<Item = (usize, &Entry)> {
    let found =
        pack.tiers().iter().enumerate().filter_map(move |(at, tier)| Some((at, tier.find(frame)?)));
    let mut least = u64::MAX;
    found.filter(move |(_, entry)| {
        let before = least;
        least = least.min(entry.length.into());
        least < before
    })
}

/// Checks a frame's length and checksum. `bytes` is as much of the entry's range as the shard has.
pub(super) fn check_frame_bytes<'a>(
    shard: &std::path::Path,
    bytes: &'a [u8],
    entry: &Entry,
) -> Result<&'a [u8]> {
    let cause = match entry.length as usize {
        length if length > limits::FRAME_BYTES => "is past the limit of 256 MiB",
        length if length > bytes.len() => "runs past the end of the shard",
        _ if crc32fast::hash(bytes) != entry.checksum => "does not match its checksum",
        _ => return Ok(bytes),
    };
    Err(Error::invalid(shard, format!("frame {} at byte {} {cause}", entry.frame, entry.offset)))
}
