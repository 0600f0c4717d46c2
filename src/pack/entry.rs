//! An entry of a tier's index, which says where a frame's bytes lie, and the check of those bytes.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::error::{Error, Result};
use super::layer::{Layer, LayerId};
use super::limits;
use super::nudge::Nudge;
use super::origin::Origin;

/// The codec of an entry that takes its frame out of the tier, and points at no bytes.
pub(super) const CODEC_WITHDRAWN: u16 = 0;
pub(super) const CODEC_JPEG: u16 = 1;
pub(super) const CODEC_PATCH: u16 = 2;

/// A range of a shard's bytes, with their checksum.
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
    /// The picture's index, for a codec that packs several pictures into the same bytes.
    pub picture: u16,
}

/// A record, with its items of the sections `plates`, `nudges` and `origins`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub record: EntryRecord,
    /// Where a patch's plate lies, in the same shard as the patch. The index holds this, and not the patch, so that
    /// `info` and `compact` read no frame to find it, and a reader over HTTP can ask for both at once.
    pub plate: Option<Extent>,
    /// None until a nudge has been fitted to the patch.
    pub nudge: Option<Nudge>,
    /// None unless the frame was derived from another tier's.
    pub origin: Option<Origin>,
}

impl Extent {
    /// Returns the range of bytes, which is empty if the extent is longer than a frame may be.
    pub(super) fn range(&self) -> Range<usize> {
        let start = self.offset as usize;
        let length = self.length as usize;
        start..start.saturating_add(if length <= limits::FRAME_BYTES { length } else { 0 })
    }

    pub(super) fn layer_id(&self) -> LayerId {
        LayerId { length: self.length, checksum: self.checksum }
    }

    /// Describes any fault in `bytes`, which is the part of the extent that the shard has.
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

    /// False if the frame is withdrawn, or is in a codec of a later release.
    pub(super) fn is_shown(&self) -> bool {
        self.record.codec == if self.plate.is_some() { CODEC_PATCH } else { CODEC_JPEG }
    }

    /// Returns the length that the shard must have to hold the frame and its plate.
    pub(super) fn end(&self) -> usize {
        self.record.bytes.range().end.max(self.plate.map_or(0, |plate| plate.range().end))
    }

    pub(super) fn in_shard(self, shard: u32) -> Self {
        Self { record: EntryRecord { shard, ..self.record }, ..self }
    }

    /// Returns the entry for a frame of another graph, without the nudge, which must be fitted again.
    pub(super) fn for_frame(self, frame: u32) -> Self {
        Self { record: EntryRecord { frame, ..self.record }, nudge: None, ..self }
    }

    /// Checks the length and checksum of what was read for the frame itself.
    pub(super) fn check(&self, shard: &Path, bytes: &[u8]) -> Result<()> {
        let fault = self.record.bytes.fault(bytes, crc32fast::hash(bytes));
        let error = |fault| Error::invalid(shard, format!("frame {} {fault}", self.record.frame));
        fault.map(error).map_or(Ok(()), Err)
    }

    /// Checks the length and checksum of what was read for the frame's plate, and returns the plate.
    pub(super) fn checked_plate(&self, shard: &Path, bytes: Vec<u8>) -> Result<Arc<Layer>> {
        let plate = Layer::new(bytes);
        let frame = self.record.frame;
        match self.plate.and_then(|extent| extent.fault(plate.bytes(), plate.id().checksum)) {
            Some(fault) => {
                Err(Error::invalid(shard, format!("the plate of frame {frame} {fault}")))
            }
            None => Ok(plate),
        }
    }
}
