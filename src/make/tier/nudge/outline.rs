//! Finds the hero in a picture, from the pixels in which it differs from its plate.

use glam::{DVec2, Vec2};
use image::RgbImage;

use crate::codec::colour::distance;
use crate::codec::decoded::DecodedFrame;
use crate::codec::nudge::opacity;
use crate::codec::planes::NO_DIFFERENCE;

/// The most pixels of each kind at which two pictures are compared.
const MOST_SAMPLES: usize = 384;
/// The least difference of a weak pixel.
const WEAK: u8 = 8;

pub(super) struct Outline {
    /// The centre of the strong pixels, weighted by their opacity.
    pub centre: DVec2,
    /// The pixels that differ enough for a nudge to take them as partly opaque.
    pub strong: Sampled,
    /// The pixels that differ less: light, shadow, or a part of the hero that resembles the ground.
    pub weak: Sampled,
}

/// Some pixels from all over a set of them.
pub(super) struct Sampled {
    pub centres: Vec<Vec2>,
    /// The number of pixels in the whole set.
    pub area: usize,
}

#[derive(Default)]
struct Gathered {
    strong: Vec<Vec2>,
    weak: Vec<Vec2>,
    moment: DVec2,
    mass: f64,
}

impl Outline {
    /// Returns `None` if the patch has no strong pixel.
    pub(super) fn of_patch(picture: &DecodedFrame) -> Option<Self> {
        let mut gathered = Gathered::default();
        for piece in &picture.pieces {
            let [luma, blue, red] = &piece.planes.planes[..] else { continue };
            let [across, down] = blue.step.map(|step| step as usize);
            for y in 0..luma.height {
                let rows = [luma.row(y), blue.row(y / down), red.row(y / down)];
                for x in 0..luma.width {
                    let samples =
                        [rows[0][x], rows[1][x >> (across - 1)], rows[2][x >> (across - 1)]];
                    let halved = distance(samples, [NO_DIFFERENCE; 3]);
                    gathered
                        .add([piece.corner[0] + x, piece.corner[1] + y], halved.saturating_mul(2));
                }
            }
        }
        gathered.outline()
    }

    /// Returns `None` if no pixel of the whole render differs strongly from the plate.
    pub(super) fn of_render(render: &RgbImage, plate: &RgbImage) -> Option<Self> {
        let mut gathered = Gathered::default();
        for ((x, y, pixel), under) in render.enumerate_pixels().zip(plate.pixels()) {
            gathered.add([x as usize, y as usize], distance(pixel.0, under.0));
        }
        gathered.outline()
    }
}

impl Gathered {
    fn add(&mut self, pixel: [usize; 2], strength: u8) {
        if strength < WEAK {
            return;
        }
        let centre = Vec2::from(pixel.map(|at| at as f32 + 0.5));
        let weight = f64::from(opacity(strength.into()));
        self.moment += weight * centre.as_dvec2();
        self.mass += weight;
        if weight > 0.0 { &mut self.strong } else { &mut self.weak }.push(centre);
    }

    fn outline(self) -> Option<Outline> {
        (self.mass > 0.0).then(|| Outline {
            centre: self.moment / self.mass,
            strong: Sampled::of(&self.strong),
            weak: Sampled::of(&self.weak),
        })
    }
}

impl Sampled {
    /// Takes a pixel at random from each run of them, since even steps could all fall in one column.
    fn of(all: &[Vec2]) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let runs = all.chunks(all.len().div_ceil(MOST_SAMPLES).max(1));
        Self { centres: runs.map(|run| run[random.usize(..run.len())]).collect(), area: all.len() }
    }

    /// Returns how many pixels of the whole set each sample stands for.
    pub(super) fn pixels_each(&self) -> f32 {
        self.area as f32 / self.centres.len() as f32
    }
}
