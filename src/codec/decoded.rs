//! A decoded frame: a whole picture, or a plate with the patch or the layers that are still to be drawn on it.

use std::borrow::Cow;
use std::sync::Arc;

use image::RgbImage;

use super::cache::Shared;
use super::layers::{Billboard, DecodedHero, Depth, Region, draw_billboards};
use super::nudge::PatchedPlate;
use super::planes::{NO_DIFFERENCE, Plane, Planes, ycbcr_to_rgb};
use crate::pack::{LayerId, Nudge, Offset, Shift};

/// The number of pixels past its edge that a piece can affect, through interpolation and a nudge's blur.
const PIECE_REACH: f32 = 4.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct DecodedFrame {
    /// The whole picture, or the plate.
    pub base: Arc<Planes>,
    /// The plate's identity, or `None` for a whole picture.
    pub plate: Option<LayerId>,
    pub pieces: Vec<DecodedPiece>,
    pub nudge: Nudge,
    pub depth: Option<Shared<Depth>>,
    pub hero: Option<DecodedHero>,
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

    /// Returns the frame with a nudge by which one unit of the first variable makes this shift.
    #[cfg(test)]
    pub(crate) fn nudged(self, shift: Shift) -> Self {
        let slopes = [shift.by, [0.0; 2], [0.0; 2]];
        Self { nudge: Nudge { slopes, paints_out: shift.paints_out.into(), reach: 0 }, ..self }
    }

    pub(crate) fn bytes(&self) -> usize {
        let pieces: usize = self.pieces.iter().map(|piece| piece.planes.bytes()).sum();
        let depth = self.depth.as_ref().map_or(0, |depth| depth.decoded.levels.len());
        self.base.bytes() + pieces + depth + self.hero.as_ref().map_or(0, DecodedHero::bytes)
    }

    /// Returns the picture of the state that the frame was drawn for.
    pub(crate) fn to_rgb(&self) -> RgbImage {
        self.compose(Offset::default(), &[])
    }

    /// Returns the picture of the state at this offset, as the shader draws it, but on the processor.
    pub(crate) fn compose(&self, offset: Offset, sprites: &[Billboard]) -> RgbImage {
        let mut image = self.backdrop(offset);
        self.draw_over(&mut image, Region::WHOLE, offset, sprites, false);
        image
    }

    /// Returns all that lies under the billboards: the plate, with its patch or its light.
    pub(crate) fn backdrop(&self, offset: Offset) -> RgbImage {
        let mut image = self.with_patch(self.nudge.shift(offset));
        if let Some(light) = self.hero.as_ref().and_then(|hero| hero.light_at(offset)) {
            light.shine_on(&mut image, Region::WHOLE, self.plate_depth());
        }
        image
    }

    /// Draws the figure and the sprites on a canvas that holds the part `shown` of the backdrop, at any size.
    /// `is_crisp` keeps the edges of the figure's pixels.
    pub(crate) fn draw_over(
        &self,
        canvas: &mut RgbImage,
        shown: Region,
        offset: Offset,
        sprites: &[Billboard],
        is_crisp: bool,
    ) {
        let figure = self.hero.as_ref().and_then(|hero| hero.figure_at(offset));
        let figure = figure.map(|figure| Billboard { is_smooth: !is_crisp, ..figure });
        let mut billboards = Vec::from_iter(figure.into_iter().chain(sprites.iter().copied()));
        draw_billboards(canvas, shown, &mut billboards, self.plate_depth());
    }

    pub(crate) fn plate_depth(&self) -> Option<&Depth> {
        self.depth.as_ref().map(|depth| &*depth.decoded)
    }

    fn with_patch(&self, shift: Shift) -> RgbImage {
        if self.pieces.is_empty() {
            return self.base.to_rgb();
        } else if shift.by == [0.0; 2] {
            return self.base.to_rgb_with(&self.difference());
        }
        let mut image = self.base.to_rgb();
        let layers = PatchedPlate { plate: &self.base, patch: &self.difference() };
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

    /// Returns the planes with the patch added, sample by sample. They lack a layered frame's hero.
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
    pub(crate) fn difference(&self) -> Planes {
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
