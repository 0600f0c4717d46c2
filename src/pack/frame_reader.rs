//! Reads a frame's bytes from the shard that holds it, and checks them.

use std::collections::VecDeque;

use super::error::{Error, Result};
use super::storage::{Shard, segment_file, shard_file};
use super::tier::Entry;
use super::{Pack, State, Tier, limits};

/// Bounds the address space and page tables that a pack of any size can take.
const OPEN_SHARDS: usize = 16;

/// One thread's view of a pack's frames. It shares nothing, so it takes no lock.
#[derive(Default)]
pub(crate) struct FrameReader {
    /// By tier and shard number. The most recently used comes first.
    shards: VecDeque<((usize, u32), Shard)>,
}

impl FrameReader {
    /// The frame's JPEG from the best tier that has it, checked against its checksum.
    pub(crate) fn read(&mut self, pack: &Pack, frame: u32) -> Result<Option<&[u8]>> {
        let Some((tier, entry)) = levels(pack, frame).next() else {
            return pack.check_present().map(|()| None);
        };
        self.read_entry(pack, tier, entry).map(Some)
    }

    /// As `read`, from one tier alone.
    pub(crate) fn read_from(
        &mut self,
        pack: &Pack,
        tier: &str,
        frame: u32,
    ) -> Result<Option<&[u8]>> {
        let tier = pack.tiers().iter().position(|listed| listed.listing.name == tier);
        let found = tier.and_then(|tier| Some((tier, pack.tiers()[tier].find(frame)?)));
        let Some((tier, entry)) = found else { return pack.check_present().map(|()| None) };
        self.read_entry(pack, tier, entry).map(Some)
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
        let Some((level, (tier, entry))) = levels(pack, frame).enumerate().take(level + 1).last()
        else {
            return pack.check_present().map(|()| None);
        };
        let shard = self.shard(pack, tier, entry)?;
        // One request for just these bytes, in place of the system's guess at each page fault.
        shard.mapped().inspect(|mapped| mapped.prefetch(entry.range()));
        let (path, bytes) = pack.folder.read(shard, entry.range())?;
        out.clear();
        out.extend(bytes);
        let checked = check_frame_bytes(path, out, entry).map(|_| Some(level));
        shard.mapped().inspect(|mapped| mapped.release());
        pack.check_present().and(checked)
    }

    fn read_entry(&mut self, pack: &Pack, tier: usize, entry: &Entry) -> Result<&[u8]> {
        let (path, bytes) = pack.folder.read(self.shard(pack, tier, entry)?, entry.range())?;
        let checked = check_frame_bytes(path, bytes, entry);
        pack.check_present().and(checked)
    }

    fn shard(&mut self, pack: &Pack, tier: usize, entry: &Entry) -> Result<&mut Shard> {
        let key = (tier, entry.shard);
        let position = self.shards.iter().position(|(open, _)| *open == key);
        let shard = match position.and_then(|at| self.shards.remove(at)) {
            Some((_, shard)) => shard,
            None => pack.folder.shard(shard_file(&pack.tiers()[tier].listing.name, entry.shard))?,
        };
        self.shards.truncate(OPEN_SHARDS - 1);
        self.shards.push_front((key, shard));
        Ok(&mut self.shards[0].1)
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
