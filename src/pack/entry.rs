//! An entry of a tier's index, which says where a frame's bytes lie, and the check of those bytes.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::error::{Error, Result};
use super::frame::{Plate, PlateId};
use super::limits;
use super::nudge::Nudge;
use super::origin::Origin;

/// Such an entry points at no bytes.
pub(super) const CODEC_WITHDRAWN: u16 = 0;
pub(super) const CODEC_JPEG: u16 = 1;
pub(super) const CODEC_PATCH: u16 = 2;

/// Some bytes of a shard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Extent {
    pub offset: u32,
    pub length: u32,
    pub checksum: u32,
}

/// An item of the section `entries`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct EntryRecord {
    pub frame: u32,
    pub shard: u32,
    pub bytes: Extent,
    pub codec: u16,
    /// For a codec that packs several pictures into the same bytes: which of them this is.
    pub picture: u16,
}

/// A record, with its items of the sections `plates`, `nudges` and `origins`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub record: EntryRecord,
    /// In the same shard.
    pub plate: Option<Extent>,
    /// None until it has been fitted.
    pub nudge: Option<Nudge>,
    /// None unless the frame was derived from another tier's.
    pub origin: Option<Origin>,
}

impl Extent {
    /// Empty if it is longer than a frame may be.
    pub(super) fn range(&self) -> Range<usize> {
        let (start, length) = (self.offset as usize, self.length as usize);
        start..start.saturating_add(if length <= limits::FRAME_BYTES { length } else { 0 })
    }

    pub(super) fn plate_id(&self) -> PlateId {
        PlateId { length: self.length, checksum: self.checksum }
    }

    /// `bytes` is as much of its range as the shard has.
    fn fault(&self, bytes: &[u8], checksum: u32) -> Option<String> {
        let cause = match self.length as usize {
            length if length > limits::FRAME_BYTES => "is past the limit of 256 MiB",
            length if length > bytes.len() => "runs past the end of the shard",
            _ if checksum != self.checksum => "does not match its checksum",
            _ => return None,
        };
        Some(format!("at byte {} {cause}", self.offset))
    }
}

impl Entry {
    /// An entry that takes the frame out of its tier.
    pub(super) fn withdrawal(frame: u32) -> Self {
        let record = EntryRecord { frame, codec: CODEC_WITHDRAWN, ..EntryRecord::zeroed() };
        Self { record, plate: None, nudge: None, origin: None }
    }

    /// Identifies the rendered or imported picture that the frame shows. Derived frames keep their source's.
    pub(super) fn picture(&self) -> u32 {
        let plate = self.plate.map_or(0, |plate| plate.checksum);
        self.origin.map_or(self.record.bytes.checksum ^ plate, |origin| origin.picture)
    }

    /// False if it is withdrawn, or in a codec of a later release.
    pub(super) fn is_shown(&self) -> bool {
        self.record.codec == if self.plate.is_some() { CODEC_PATCH } else { CODEC_JPEG }
    }

    /// How much of its shard it needs.
    pub(super) fn end(&self) -> usize {
        self.record.bytes.range().end.max(self.plate.map_or(0, |plate| plate.range().end))
    }

    pub(super) fn in_shard(self, shard: u32) -> Self {
        Self { record: EntryRecord { shard, ..self.record }, ..self }
    }

    /// In another graph, for which it has yet to be fitted.
    pub(super) fn for_frame(self, frame: u32) -> Self {
        Self { record: EntryRecord { frame, ..self.record }, nudge: None, ..self }
    }

    /// Checks the length and checksum of what was read for the frame itself.
    pub(super) fn check(&self, shard: &Path, bytes: &[u8]) -> Result<()> {
        let fault = self.record.bytes.fault(bytes, crc32fast::hash(bytes));
        let error = |fault| Error::invalid(shard, format!("frame {} {fault}", self.record.frame));
        fault.map(error).map_or(Ok(()), Err)
    }

    /// As `check`, for what was read for its plate.
    pub(super) fn checked_plate(&self, shard: &Path, bytes: Vec<u8>) -> Result<Arc<Plate>> {
        let (plate, frame) = (Plate::new(bytes), self.record.frame);
        match self.plate.and_then(|extent| extent.fault(plate.jpeg(), plate.id().checksum)) {
            Some(fault) => {
                Err(Error::invalid(shard, format!("the plate of frame {frame} {fault}")))
            }
            None => Ok(plate),
        }
    }
}
