//! A decoded frame: a whole picture, or a plate with the pieces of a patch that are still to be added to it.

use std::borrow::Cow;
use std::sync::Arc;

use image::RgbImage;

use super::planes::{Plane, Planes};
use crate::pack::PlateId;

/// The sample of a patch that changes nothing.
pub(crate) const NO_DIFFERENCE: u8 = 128;

#[derive(Clone, Debug, Default)]
pub(crate) struct DecodedFrame {
    /// The whole picture, or the plate.
    pub base: Arc<Planes>,
    /// None for a whole picture.
    pub plate: Option<PlateId>,
    pub pieces: Vec<DecodedPiece>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DecodedPiece {
    /// Its left and top, in pixels.
    pub corner: [usize; 2],
    pub planes: Planes,
}

impl DecodedFrame {
    pub(crate) fn whole(planes: Planes) -> Self {
        Self { base: Arc::new(planes), ..Self::default() }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.base.bytes() + self.pieces.iter().map(|piece| piece.planes.bytes()).sum::<usize>()
    }

    /// What the shader does, for when there is no GPU.
    pub(crate) fn to_rgb(&self) -> RgbImage {
        match self.pieces.is_empty() {
            true => self.base.to_rgb(),
            false => self.base.to_rgb_with(&self.difference()),
        }
    }

    /// The picture with its patch added, sample by sample.
    pub(crate) fn to_planes(&self) -> Cow<'_, Planes> {
        if self.pieces.is_empty() {
            return Cow::Borrowed(&self.base);
        }
        let mut sum = self.difference();
        for (sum, plate) in sum.planes.iter_mut().zip(&self.base.planes) {
            for (sample, &plate) in sum.samples.iter_mut().zip(&plate.samples) {
                let difference = 2 * (i16::from(*sample) - i16::from(NO_DIFFERENCE));
                *sample = (i16::from(plate) + difference).clamp(0, 255) as u8;
            }
        }
        Cow::Owned(sum)
    }

    /// The patch at the size of the plate.
    fn difference(&self) -> Planes {
        let blank =
            |plane: &Plane| Plane { samples: vec![NO_DIFFERENCE; plane.samples.len()], ..*plane };
        let planes = self.base.planes.iter().map(blank).collect();
        let mut difference = Planes { planes, ..*self.base };
        self.pieces.iter().for_each(|piece| difference.paste(&piece.planes, piece.corner));
        difference
    }
}

impl DecodedPiece {
    pub(super) fn fits(&self, plate: &Planes) -> bool {
        self.planes.has_sampling_of(plate)
            && self.corner[0] + self.planes.width <= plate.width
            && self.corner[1] + self.planes.height <= plate.height
    }
}
