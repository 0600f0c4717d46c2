//! A frame as it is stored: a whole JPEG, or a patch with the plate that it is added to.

use std::sync::{Arc, OnceLock};

use super::limits;
use super::nudge::Nudge;
use super::origin::Origin;

/// A piece's corner lies on a grid of this many pixels, so that its blocks are the plate's.
pub(crate) const PIECE_GRID: u32 = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct StoredFrame {
    /// A JPEG, or a patch if there is a plate.
    pub bytes: Vec<u8>,
    pub plate: Option<Arc<Plate>>,
    /// None until the patch has been fitted.
    pub nudge: Option<Nudge>,
    /// None unless the frame was derived from another tier's.
    pub origin: Option<Origin>,
}

/// The JPEG of a backdrop that frames share.
#[derive(Debug)]
pub(crate) struct Plate {
    jpeg: Vec<u8>,
    id: PlateId,
    digest: OnceLock<blake3::Hash>,
}

/// Tells apart the few plates that a reader holds at once. Copies of one plate have the same id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PlateId {
    pub(super) length: u32,
    pub(super) checksum: u32,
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
        plate: &Arc<Plate>,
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

    /// Returns the number of bytes that the frame and its plate take in memory.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len() + self.plate.as_ref().map_or(0, |plate| plate.jpeg.len())
    }

    /// Returns the patch's pieces. A whole frame has no pieces, nor has a patch that changes nothing.
    pub(crate) fn pieces(&self) -> Result<Vec<Piece<'_>>, &'static str> {
        match self.plate {
            Some(_) => read_pieces(&self.bytes).ok_or("its patch is malformed"),
            None => Ok(Vec::new()),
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

impl Plate {
    pub(crate) fn new(jpeg: Vec<u8>) -> Arc<Self> {
        let id = PlateId { length: jpeg.len() as u32, checksum: crc32fast::hash(&jpeg) };
        Arc::new(Self { jpeg, id, digest: OnceLock::new() })
    }

    pub(crate) fn jpeg(&self) -> &[u8] {
        &self.jpeg
    }

    pub(crate) fn id(&self) -> PlateId {
        self.id
    }

    /// Identifies the plate for a writer, which meets too many plates to tell them apart by checksum.
    pub(super) fn digest(&self) -> blake3::Hash {
        *self.digest.get_or_init(|| blake3::hash(&self.jpeg))
    }
}
