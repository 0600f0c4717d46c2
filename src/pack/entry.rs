//! An entry of a tier's index, which says where a frame's bytes lie, and the check of those bytes.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::error::{Error, Result};
use super::frame::{HeroLayers, StoredFrame};
use super::layer::{ByKind, Layer, LayerId, LayerKind};
use super::limits;
use super::nudge::Nudge;
use super::origin::Origin;

/// The codec of an entry that takes its frame out of the tier, and points at no bytes.
pub(super) const CODEC_WITHDRAWN: u16 = 0;
const CODEC_JPEG: u16 = 1;
const CODEC_PATCH: u16 = 2;
const CODEC_LAYERED: u16 = 3;

/// The flag of `LayersRecord` that marks a stand-in.
const STAND_IN: u32 = 1;

/// A range of a shard's bytes, with their checksum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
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

/// An item of the section `layers`. The extent of a layer that the frame lacks is all zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LayersRecord {
    pub depth: Extent,
    pub figure: Extent,
    pub light: Extent,
    flags: u32,
}

/// A record, with its items of the segment's other sections.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub record: EntryRecord,
    /// Where the frame's layers lie, in the frame's own shard. The index holds this, and not the frame, so that
    /// `info` and `compact` read no frame to find them, and a reader over HTTP can ask for all at once.
    pub layers: ByKind<Extent>,
    pub is_stand_in: bool,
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

impl LayersRecord {
    pub(super) fn is_stand_in(&self) -> bool {
        self.flags & STAND_IN != 0
    }
}

/// Returns the codec of a frame that has these layers, or None if no frame may have them.
pub(super) fn codec_for<T>(layers: &ByKind<T>) -> Option<u16> {
    match layers {
        [None, _, None, None] => Some(CODEC_JPEG),
        [Some(_), _, None, None] => Some(CODEC_PATCH),
        [Some(_), _, Some(_), _] => Some(CODEC_LAYERED),
        _ => None,
    }
}

impl Entry {
    /// An entry that takes the frame out of its tier.
    pub(super) fn withdrawal(frame: u32) -> Self {
        let record = EntryRecord { frame, codec: CODEC_WITHDRAWN, ..EntryRecord::zeroed() };
        Self { record, layers: ByKind::default(), is_stand_in: false, nudge: None, origin: None }
    }

    pub(super) fn layer(&self, kind: LayerKind) -> Option<Extent> {
        self.layers[kind as usize]
    }

    pub(super) fn is_layered(&self) -> bool {
        self.record.codec == CODEC_LAYERED
    }

    /// Lists the extents of the frame's layers, and then that of its own bytes.
    pub(super) fn extents(&self) -> impl Iterator<Item = Extent> + use<> {
        self.layers.into_iter().flatten().chain([self.record.bytes])
    }

    /// Returns the entry's item of the section `layers`, or None if it needs none.
    pub(super) fn layers_record(&self) -> Option<LayersRecord> {
        let [_, depth, figure, light] = self.layers.map(Option::unwrap_or_default);
        let flags = if self.is_stand_in { STAND_IN } else { 0 };
        Some(LayersRecord { depth, figure, light, flags })
            .filter(|record| *record != Zeroable::zeroed())
    }

    /// Identifies the rendered or imported picture that the frame shows. Derived frames keep their source's.
    pub(super) fn picture(&self) -> u32 {
        let own = self.extents().fold(0, |id, extent| id ^ extent.checksum);
        self.origin.map_or(own, |origin| origin.picture)
    }

    /// False if the frame is withdrawn, or is in a codec of a later release.
    pub(super) fn is_shown(&self) -> bool {
        codec_for(&self.layers) == Some(self.record.codec)
    }

    /// Returns the length that the shard must have to hold the frame and its layers.
    pub(super) fn end(&self) -> usize {
        self.extents().fold(0, |end, extent| end.max(extent.range().end))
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

    /// Checks the length and checksum of what was read for one of the frame's layers, and returns the layer.
    pub(super) fn checked_layer(
        &self,
        kind: LayerKind,
        shard: &Path,
        bytes: Vec<u8>,
    ) -> Result<Arc<Layer>> {
        let layer = Layer::new(bytes);
        let frame = self.record.frame;
        match self.layer(kind).and_then(|extent| extent.fault(layer.bytes(), layer.id().checksum)) {
            Some(fault) => {
                Err(Error::invalid(shard, format!("the {} of frame {frame} {fault}", kind.name())))
            }
            None => Ok(layer),
        }
    }

    /// Makes the frame from its own bytes, and from the layer that `read` gives for each of its extents.
    pub(super) fn frame<E>(
        &self,
        bytes: Vec<u8>,
        mut read: impl FnMut(LayerKind, Extent) -> Result<Arc<Layer>, E>,
    ) -> Result<StoredFrame, E> {
        let mut layer = |kind| self.layer(kind).map(|extent| read(kind, extent)).transpose();
        let plate = layer(LayerKind::Plate)?;
        let depth = layer(LayerKind::Depth)?;
        let figure = layer(LayerKind::Figure)?;
        let light = layer(LayerKind::Light)?;
        let hero = figure.map(|figure| HeroLayers { figure, light, is_stand_in: self.is_stand_in });
        Ok(StoredFrame { bytes, plate, depth, hero, nudge: self.nudge, origin: self.origin })
    }
}
