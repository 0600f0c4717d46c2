//! A decoded frame: a whole picture, or a plate with the pieces of a patch that are still to be added to it.

use std::borrow::Cow;
use std::sync::Arc;

use image::RgbImage;

use super::nudge::Layers;
use super::planes::{NO_DIFFERENCE, Plane, Planes, ycbcr_to_rgb};
use crate::pack::{Nudge, PlateId, Shift};

/// The number of pixels past its edge that a piece can affect, through interpolation and a nudge's blur.
const PIECE_REACH: f32 = 4.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct DecodedFrame {
    /// The whole picture, or the plate.
    pub base: Arc<Planes>,
    /// The plate's identity, or `None` for a whole picture.
    pub plate: Option<PlateId>,
    pub pieces: Vec<DecodedPiece>,
    pub nudge: Nudge,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DecodedPiece {
    /// The piece's left and top, in pixels.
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

    /// Converts the frame to RGB as the shader does, but on the processor.
    pub(crate) fn to_rgb(&self) -> RgbImage {
        match self.pieces.is_empty() {
            true => self.base.to_rgb(),
            false => self.base.to_rgb_with(&self.difference()),
        }
    }

    /// Converts the frame to RGB, with its patch shifted.
    pub(crate) fn to_shifted_rgb(&self, shift: Shift) -> RgbImage {
        if shift.by == [0.0; 2] || self.pieces.is_empty() {
            return self.to_rgb();
        }
        let mut image = self.base.to_rgb();
        let layers = Layers { plate: &self.base, patch: &self.difference() };
        let [from, to] = self.patched(shift);
        let size = self.base.size().map(|side| side as f32);
        let span =
            |axis: usize| (from[axis] * size[axis]) as u32..(to[axis].min(1.0) * size[axis]) as u32;
        for (x, y) in span(1).flat_map(|y| span(0).map(move |x| (x, y))) {
            let colour = layers.colour([x, y].map(|at| at as f32 + 0.5), shift);
            image[(x, y)].0 = ycbcr_to_rgb(colour.map(|value| (value + 0.5) as u8));
        }
        image
    }

    /// Returns the corners of the part that the shifted patch can change, as shares of the picture's size.
    pub(crate) fn patched(&self, shift: Shift) -> [[f32; 2]; 2] {
        let mut from = [2.0_f32; 2];
        let mut to = [-1.0_f32; 2];
        for piece in &self.pieces {
            for (axis, length) in piece.planes.size().into_iter().enumerate() {
                let start = piece.corner[axis] as f32;
                let side = self.base.size()[axis] as f32;
                // The patch's unshifted place counts too, because something may be painted out there.
                from[axis] = from[axis].min((start - PIECE_REACH) / side + shift.by[axis].min(0.0));
                to[axis] = to[axis]
                    .max((start + length as f32 + PIECE_REACH) / side + shift.by[axis].max(0.0));
            }
        }
        [from, to]
    }

    /// Returns the planes with the patch added, sample by sample.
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

    /// Returns the whole patch as planes of the plate's size.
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
