//! Fetches frames from the shards.

use std::collections::VecDeque;

use super::error::{Error, Result};
use super::storage::{Shard, shard_file};
use super::tier::Entry;
use super::{Pack, limits};

/// Bounds the address space and page tables that a pack of any size can take.
const OPEN_SHARDS: usize = 64;

/// One thread's view of a pack's frames. It shares nothing, so it takes no lock.
#[derive(Default)]
pub(crate) struct FrameReader {
    /// By tier and shard number. The most recently used comes first.
    shards: VecDeque<((usize, u32), Shard)>,
}

impl FrameReader {
    /// The frame's JPEG from the best tier that has it, checked against its checksum.
    pub(crate) fn read(&mut self, pack: &Pack, frame: u32) -> Result<Option<&[u8]>> {
        let Some((tier, entry)) = locate(pack, frame) else {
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
        let tier = pack.tiers.iter().position(|listed| listed.listing.name == tier);
        let found = tier.and_then(|tier| Some((tier, pack.tiers[tier].find(frame)?)));
        let Some((tier, entry)) = found else { return pack.check_present().map(|()| None) };
        self.read_entry(pack, tier, entry).map(Some)
    }

    /// Asks the system for a frame's bytes. A fault will be reported when the frame is read.
    pub(crate) fn prefetch(&mut self, pack: &Pack, frame: u32) {
        if let Some((tier, entry)) = locate(pack, frame)
            && entry.length as usize <= limits::FRAME_BYTES
            && let Ok(Shard::Mapped(shard)) = self.shard(pack, tier, entry)
        {
            shard.prefetch(entry.range());
        }
    }

    fn read_entry(&mut self, pack: &Pack, tier: usize, entry: &Entry) -> Result<&[u8]> {
        let start = entry.offset as usize;
        let range = start..start + limits::FRAME_BYTES.min(entry.length as usize);
        let (path, bytes) = pack.folder.read(self.shard(pack, tier, entry)?, range)?;
        let checked = check_frame_bytes(path, bytes, entry);
        pack.check_present().and(checked)
    }

    fn shard(&mut self, pack: &Pack, tier: usize, entry: &Entry) -> Result<&mut Shard> {
        let key = (tier, entry.shard);
        let position = self.shards.iter().position(|(open, _)| *open == key);
        let shard = match position.and_then(|at| self.shards.remove(at)) {
            Some((_, shard)) => shard,
            None => pack.folder.shard(shard_file(&pack.tiers[tier].listing.name, entry.shard))?,
        };
        self.shards.truncate(OPEN_SHARDS - 1);
        self.shards.push_front((key, shard));
        Ok(&mut self.shards[0].1)
    }
}

fn locate(pack: &Pack, frame: u32) -> Option<(usize, &Entry)> {
    pack.tiers.iter().enumerate().find_map(|(index, tier)| Some((index, tier.find(frame)?)))
}

/// Takes as many of the entry's bytes as the shard has.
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
