//! Fetches frames from the shards.

use std::collections::VecDeque;

use super::error::Result;
use super::storage::{Mapped, shard_file};
use super::tier::Entry;
use super::{Pack, limits};

/// Bounds the address space and page tables that a pack of any size can take.
const OPEN_SHARDS: usize = 64;

/// One thread's view of a pack's frames. It shares nothing, so it takes no lock.
#[derive(Default)]
pub(crate) struct FrameReader {
    /// By tier and shard number. The most recently used comes first.
    shards: VecDeque<((usize, u32), Mapped)>,
}

impl FrameReader {
    /// The frame's JPEG from the best tier that has it, checked against its checksum.
    pub(crate) fn read(&mut self, pack: &Pack, frame: u32) -> Result<Option<&[u8]>> {
        let Some((tier, entry)) = locate(pack, frame) else { return Ok(None) };
        entry_bytes(self.shard(pack, tier, entry)?, entry).map(Some)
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
        let Some((tier, entry)) = found else { return Ok(None) };
        entry_bytes(self.shard(pack, tier, entry)?, entry).map(Some)
    }

    /// Asks the system for a frame's bytes. A fault will be reported when the frame is read.
    pub(crate) fn prefetch(&mut self, pack: &Pack, frame: u32) {
        if let Some((tier, entry)) = locate(pack, frame)
            && entry.length as usize <= limits::FRAME_BYTES
            && let Ok(shard) = self.shard(pack, tier, entry)
        {
            shard.prefetch(entry.range());
        }
    }

    fn shard(&mut self, pack: &Pack, tier: usize, entry: &Entry) -> Result<&Mapped> {
        let key = (tier, entry.shard);
        let position = self.shards.iter().position(|(open, _)| *open == key);
        let shard = match position.and_then(|at| self.shards.remove(at)) {
            Some((_, shard)) => shard,
            None => pack.folder.map(shard_file(&pack.tiers[tier].listing.name, entry.shard))?,
        };
        self.shards.truncate(OPEN_SHARDS - 1);
        self.shards.push_front((key, shard));
        Ok(&self.shards[0].1)
    }
}

fn locate(pack: &Pack, frame: u32) -> Option<(usize, &Entry)> {
    pack.tiers.iter().enumerate().find_map(|(index, tier)| Some((index, tier.find(frame)?)))
}

pub(super) fn entry_bytes<'a>(shard: &'a Mapped, entry: &Entry) -> Result<&'a [u8]> {
    let fault =
        |cause| shard.invalid(format!("frame {} at byte {} {cause}", entry.frame, entry.offset));
    match shard.bytes().get(entry.range()) {
        None => Err(fault("runs past the end of the shard")),
        Some(bytes) if bytes.len() > limits::FRAME_BYTES => {
            Err(fault("is past the limit of 256 MiB"))
        }
        Some(bytes) if crc32fast::hash(bytes) != entry.checksum => {
            Err(fault("does not match its checksum"))
        }
        Some(bytes) => Ok(bytes),
    }
}
