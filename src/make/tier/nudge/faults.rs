//! Compares a shifted patch with the true picture of the place that it is shifted to, pixel by pixel and in colour.
//!
//! Only the harm that a shift can do is counted. Where both pictures show the hero but shade him differently, the
//! unshifted patch would be no better. A fault must also be solid, since the grass and the spray that the hero lights
//! up differ from frame to frame in scattered pixels, whatever the shift.

use glam::Vec2;
use image::RgbImage;

use super::outline::Outline;
use crate::codec::colour::{FAR, distance, edge_depth};
use crate::codec::decoded::{DecodedFrame, DecodedPiece};
use crate::codec::nudge::{PatchedPlate, sample};
use crate::codec::planes::{NO_DIFFERENCE, Planes, ycbcr_to_rgb};
use crate::pack::Shift;

/// Two colours that are this near show the same thing.
const SAME: u8 = 12;
/// The largest share of the hero that may be at fault. It is a third of what a render's check allows, because only
/// the middle of a fault is counted.
const MOST_AT_FAULT: f32 = 0.007;
/// Perspective moves the hero's parts unequally, so an edge may miss its place by this share of the shift.
const PARALLAX: f32 = 1.0 / 16.0;

/// The shares of the hero that a shift gets wrong.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Faults {
    /// The share through which the backdrop shows, because the nudge took it for light.
    stained: f32,
    /// The share that is missing or should not be there, as when something in front of him is carried off.
    misplaced: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Stained,
    Misplaced,
}

/// A patch that is ready to be tried at any shift.
pub(super) struct Trial<'a> {
    picture: &'a DecodedFrame,
    outline: &'a Outline,
    patch: Planes,
}

/// A true picture over the same plate.
pub(super) struct Truth<'a> {
    pub outline: &'a Outline,
    pub colour: &'a dyn Fn(Vec2) -> [u8; 3],
}

impl Faults {
    /// Compares a shifted patch with a whole render of its size. Returns `None` if either shows no hero.
    pub(crate) fn against_render(
        picture: &DecodedFrame,
        shift: Shift,
        render: &RgbImage,
    ) -> Option<Self> {
        let outline = &Outline::of_render(render, &picture.base.to_rgb())?;
        let colour = &|at: Vec2| {
            render[((at.x as u32).min(render.width() - 1), (at.y as u32).min(render.height() - 1))]
                .0
        };
        let own = Outline::of_patch(picture)?;
        Some(Trial::new(picture, &own).faults(shift.by.into(), &Truth { outline, colour }))
    }

    pub(crate) fn has_stain(self) -> bool {
        self.stained > MOST_AT_FAULT
    }

    /// Returns the share of the shift that may be kept. Faults grow fastest over a shift's first pixels, so the
    /// shift is cut by the square of their excess.
    pub(crate) fn share_allowed(self) -> f32 {
        (MOST_AT_FAULT / (self.stained + self.misplaced)).min(1.0).powi(2)
    }
}

impl<'a> Trial<'a> {
    pub(super) fn new(picture: &'a DecodedFrame, outline: &'a Outline) -> Self {
        Self { picture, outline, patch: picture.difference() }
    }

    /// `by` is the shift, in shares of the picture.
    pub(super) fn faults(&self, by: Vec2, truth: &Truth) -> Faults {
        let size = size_of_picture(self.picture);
        let area = truth.outline.strong.area.max(self.outline.strong.area) as f32;
        let mut faults = Faults::default();
        let mut count = |fault: Option<Fault>, pixels: f32| match fault {
            Some(Fault::Stained) => faults.stained += pixels / area,
            Some(Fault::Misplaced) => faults.misplaced += pixels / area,
            None => {}
        };
        for sampled in [&truth.outline.strong, &truth.outline.weak] {
            for &at in &sampled.centres {
                count(self.fault(at, by, truth), sampled.pixels_each());
            }
        }
        // The true picture's samples leave out the places where the patch draws on a bare backdrop.
        for at in self.outline.strong.centres.iter().map(|&from| (from + by * size).floor() + 0.5) {
            if at.min_element() > 0.0
                && at.cmplt(size).all()
                && self.is_bare(at, (truth.colour)(at))
            {
                count(self.fault(at, by, truth), self.outline.strong.pixels_each());
            }
        }
        faults
    }

    fn fault(&self, at: Vec2, by: Vec2, truth: &Truth) -> Option<Fault> {
        let patched = PatchedPlate { plate: &self.picture.base, patch: &self.patch };
        let shown =
            |at: Vec2| rgb(patched.colour(at.into(), Shift { by: by.into(), paints_out: false }));
        let own = shown(at);
        if distance(own, (truth.colour)(at)) <= FAR {
            return None;
        }
        let size = size_of_picture(self.picture);
        let depth = edge_depth(size.y as u32) as f32;
        let cross =
            [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|step| at + depth * step);
        let moved_whole = |at: Vec2| rgb(patched.unshifted_colour((at - by * size).into()));
        if distance(moved_whole(at), own) > FAR
            && cross.iter().all(|&near| distance(moved_whole(near), (truth.colour)(near)) <= SAME)
        {
            return Some(Fault::Stained);
        }
        let shows_nothing = self.is_bare(at, own);
        let slack = depth + PARALLAX * (by * size).length();
        let is_unlike_around = (0..9).all(|step| {
            let near = at + slack * (Vec2::new((step % 3) as f32, (step / 3) as f32) - 1.0);
            self.is_bare(near, (truth.colour)(near)) != shows_nothing
        });
        let is_wrong_too = |near: Vec2| {
            let colour = shown(near);
            distance(colour, (truth.colour)(near)) > FAR
                && self.is_bare(near, colour) == shows_nothing
        };
        (is_unlike_around && cross.into_iter().all(is_wrong_too)).then_some(Fault::Misplaced)
    }

    fn is_bare(&self, at: Vec2, colour: [u8; 3]) -> bool {
        distance(colour, rgb(components(&self.picture.base, at))) <= SAME
    }
}

/// Returns the colour of a patched frame at a place, which is given in pixels.
pub(super) fn unshifted_colour(picture: &DecodedFrame, at: Vec2) -> [u8; 3] {
    let within = |piece: &DecodedPiece| {
        let place = at - Vec2::from(piece.corner.map(|pixels| pixels as f32));
        let size = Vec2::from(piece.planes.size().map(|pixels| pixels as f32));
        (place.min_element() >= 0.0 && place.cmplt(size).all())
            .then(|| components(&piece.planes, place))
    };
    let nothing = f32::from(NO_DIFFERENCE);
    let patch = picture.pieces.iter().find_map(within).unwrap_or([nothing; 3]);
    let plate = components(&picture.base, at);
    rgb(std::array::from_fn(|component| plate[component] + 2.0 * (patch[component] - nothing)))
}

pub(super) fn size_of_picture(picture: &DecodedFrame) -> Vec2 {
    picture.base.size().map(|side| side as f32).into()
}

fn components(planes: &Planes, at: Vec2) -> [f32; 3] {
    std::array::from_fn(|component| sample(&planes.planes[component], at.into()))
}

fn rgb(components: [f32; 3]) -> [u8; 3] {
    ycbcr_to_rgb(components.map(|value| (value + 0.5) as u8))
}
