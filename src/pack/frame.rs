//! A frame as it is stored: a whole JPEG, a patch with the plate that it is added to, or a plate with the
//! hero's layers.

use std::sync::Arc;

use super::anchors::AnchorMap;
use super::layer::{Layer, LayerKind};
use super::limits;
use super::nudge::Nudge;
use super::origin::Origin;

/// A piece's corner lies on a grid of this many pixels, so that its blocks are the plate's.
pub(crate) const PIECE_GRID: u32 = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct StoredFrame {
    /// An `AnchorMap` if there is a hero, or else a patch if there is a plate, or else a JPEG.
    pub bytes: Vec<u8>,
    /// The JPEG of a backdrop that frames share.
    pub plate: Option<Arc<Layer>>,
    /// The plate's depth, if its renderer gave one.
    pub depth: Option<Arc<Layer>>,
    /// None unless the frame is layered. A layered frame always has a plate.
    pub hero: Option<HeroLayers>,
    /// None until the patch has been fitted.
    pub nudge: Option<Nudge>,
    /// None unless the frame was derived from another tier's.
    pub origin: Option<Origin>,
}

/// The layers that draw the hero over a plate.
#[derive(Clone, Debug)]
pub(crate) struct HeroLayers {
    pub figure: Arc<Layer>,
    pub light: Option<Arc<Layer>>,
    /// True if the figure is another frame's, and stands in until this frame's own is rendered.
    pub is_stand_in: bool,
}

/// One rectangle of a patch: a JPEG of `(frame - plate) / 2 + 128`.
pub(crate) struct Piece<'a> {
    /// The piece's left and top, in pixels.
    pub corner: [u32; 2],
    pub jpeg: &'a [u8],
}

impl StoredFrame {
    pub(crate) fn whole(jpeg: Vec<u8>) -> Self {
        Self { bytes: jpeg, ..Self::default() }
    }

    pub(crate) fn patch<'a>(
        plate: &Arc<Layer>,
        pieces: impl ExactSizeIterator<Item = Piece<'a>>,
    ) -> Self {
        let mut bytes = [pieces.len() as u16, 0].map(u16::to_le_bytes).concat();
        for Piece { corner, jpeg } in pieces {
            bytes.extend(corner.into_iter().flat_map(|pixels| (pixels as u16).to_le_bytes()));
            bytes.extend((jpeg.len() as u32).to_le_bytes());
            bytes.extend(jpeg);
        }
        Self { bytes, plate: Some(Arc::clone(plate)), ..Self::default() }
    }

    pub(crate) fn layer(&self, kind: LayerKind) -> Option<&Arc<Layer>> {
        match kind {
            LayerKind::Plate => self.plate.as_ref(),
            LayerKind::Depth => self.depth.as_ref(),
            LayerKind::Figure => self.hero.as_ref().map(|hero| &hero.figure),
            LayerKind::Light => self.hero.as_ref()?.light.as_ref(),
        }
    }

    /// Lists the layers that the frame has, of its plate, depth, figure and light.
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Arc<Layer>> {
        LayerKind::ALL.into_iter().filter_map(|kind| self.layer(kind))
    }

    pub(crate) fn is_stand_in(&self) -> bool {
        self.hero.as_ref().is_some_and(|hero| hero.is_stand_in)
    }

    /// Returns the number of bytes that the frame and its layers take in memory.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len() + self.layers().map(|layer| layer.bytes().len()).sum::<usize>()
    }

    /// Checks the layout of a patch or of anchors. It decodes no picture.
    pub(super) fn check_own_bytes(&self) -> Result<(), &'static str> {
        match self.hero {
            Some(_) => AnchorMap::from_bytes(&self.bytes).map(drop),
            None => self.pieces().map(drop),
        }
    }

    /// Returns the patch's pieces. Other frames have no pieces, nor has a patch that changes nothing.
    pub(crate) fn pieces(&self) -> Result<Vec<Piece<'_>>, &'static str> {
        match (&self.plate, &self.hero) {
            (Some(_), None) => read_pieces(&self.bytes).ok_or("its patch is malformed"),
            _ => Ok(Vec::new()),
        }
    }
}

fn read_pieces(mut patch: &[u8]) -> Option<Vec<Piece<'_>>> {
    let number = |bytes: &mut &[u8], length: usize| {
        Some(bytes.split_off(..length)?.iter().rfold(0, |sum, &byte| sum << 8 | u32::from(byte)))
    };
    let count = number(&mut patch, 2)? as usize;
    let extension = number(&mut patch, 2)?;
    patch.split_off(..extension as usize).filter(|_| count <= limits::PIECES)?;
    let piece = |_| {
        let corner = [number(&mut patch, 2)?, number(&mut patch, 2)?];
        let length = number(&mut patch, 4)? as usize;
        let is_on_grid = corner.iter().all(|pixels| pixels.is_multiple_of(PIECE_GRID));
        is_on_grid.then_some(Piece { corner, jpeg: patch.split_off(..length)? })
    };
    (0..count).map(piece).collect::<Option<_>>().filter(|_| patch.is_empty())
}
