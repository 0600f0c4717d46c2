//! Tells whether two lights differ far from the hero, as they do if only one of them has him in a mirror. Such
//! light does not move with him, so a frame between the two can borrow neither.

use image::RgbImage;
use image::imageops::thumbnail;

use crate::codec::layers::{Light, Region};
use crate::pack::Anchors;

/// Lights are compared on a plate whose longer side has at most this many pixels.
const SIDE: u32 = 128;
/// Two lights differ if this many far pixels differ by more than this many levels.
const LEAST_PIXELS: usize = 4;
const STRONG: u8 = 40;
/// A pixel lies in a shadow if it is darkened by this many levels, and no colour is brightened by as many.
const FAINT: i16 = 5;
/// A shadow goes on across gaps of up to this many pixels, such as a tree's trunk or its shade.
const WIDEST_GAP: u32 = 3;
/// A pixel is near within this many times the hero's longer side.
const NEAR: f32 = 0.75;
/// The least that the hero's longer side is taken to be, as a share of the picture's.
const LEAST_HERO: f32 = 0.05;

/// The state to which both lights are moved.
pub(super) struct Hero {
    /// Where the figure lies, if he can be seen.
    pub region: Option<Region>,
    pub anchors: Anchors,
    pub slip: [f32; 2],
    /// True if he is off the ground in either light, so that his shadow need not touch him.
    pub may_be_lifted: bool,
}

pub(super) fn thumbnail_of(plate: &RgbImage) -> RgbImage {
    let shrinking = plate.width().max(plate.height()).div_ceil(SIDE);
    thumbnail(plate, plate.width().div_ceil(shrinking), plate.height().div_ceil(shrinking))
}

/// True if the lights differ strongly in a place that is neither near the hero nor in his shadow, however long
/// that is. `plate` comes from `thumbnail_of`.
pub(super) fn differ_far_from(hero: &Hero, lights: [&Light; 2], plate: &RgbImage) -> bool {
    let lit = lights.map(|light| {
        let mut lit = plate.clone();
        light
            .placed(hero.anchors, hero.slip)
            .inspect(|placed| placed.shine_on(&mut lit, Region::WHOLE, None));
        lit
    });
    let distances = distances_from(hero, plate);
    let shadows = [0, 1].map(|at| shadow_in(&lit[at], plate, &distances, hero.may_be_lifted));
    let pairs = lit[0].pixels().zip(lit[1].pixels()).enumerate();
    let differing = pairs.filter(|&(at, (a, b))| {
        distances[at] > NEAR
            && !shadows.iter().any(|shadow| shadow[at])
            && (0..3).any(|channel| a[channel].abs_diff(b[channel]) > STRONG)
    });
    differing.count() >= LEAST_PIXELS
}

/// Returns how far each pixel is from the hero and the ground under him, in multiples of his longer side.
fn distances_from(hero: &Hero, plate: &RgbImage) -> Vec<f32> {
    let size = [plate.width() as f32, plate.height() as f32];
    let region = hero.region.unwrap_or(Region { corner: hero.anchors.figure, size: [0.0; 2] });
    let sides = [0, 1].map(|axis| size[axis] * region.size[axis].max(LEAST_HERO));
    let beyond = |axis: usize, pixel: u32| {
        let ground = hero.anchors.light[axis];
        let start = size[axis] * region.corner[axis].min(ground);
        let end = size[axis] * (region.corner[axis] + region.size[axis]).max(ground);
        (start - pixel as f32 - 0.5).max(pixel as f32 + 0.5 - end).max(0.0)
    };
    let distance = |(x, y, _)| beyond(0, x).hypot(beyond(1, y)) / sides[0].max(sides[1]);
    plate.enumerate_pixels().map(distance).collect()
}

/// Returns for each pixel whether it is darkened, and joined to the hero by others that are.
fn shadow_in(
    lit: &RgbImage,
    plate: &RgbImage,
    distances: &[f32],
    may_be_lifted: bool,
) -> Vec<bool> {
    let is_dark = Vec::from_iter(lit.pixels().zip(plate.pixels()).map(|(lit, plate)| {
        let changes = [0, 1, 2].map(|channel| i16::from(lit[channel]) - i16::from(plate[channel]));
        changes.iter().any(|&change| change < -FAINT)
            && changes.iter().all(|&change| change < FAINT)
    }));
    let dark = (0..is_dark.len()).filter(|&at| is_dark[at]);
    let nearest = dark.clone().map(|at| distances[at]).fold(f32::MAX, f32::min);
    let reach = if may_be_lifted { nearest.max(NEAR) } else { NEAR };
    let mut waiting = Vec::from_iter(dark.filter(|&at| distances[at] <= reach));
    let mut is_shadow = vec![false; is_dark.len()];
    waiting.iter().for_each(|&at| is_shadow[at] = true);
    let (width, height) = plate.dimensions();
    let around =
        |at: u32, side: u32| at.saturating_sub(WIDEST_GAP + 1)..side.min(at + WIDEST_GAP + 2);
    while let Some(at) = waiting.pop() {
        for y in around(at as u32 / width, height) {
            for next in around(at as u32 % width, width).map(|x| (y * width + x) as usize) {
                if is_dark[next] && !std::mem::replace(&mut is_shadow[next], true) {
                    waiting.push(next);
                }
            }
        }
    }
    is_shadow
}

#[cfg(test)]
mod tests {
    use image::{Rgb, Rgba, RgbaImage};

    use super::*;

    #[test]
    fn a_far_reflection_differs_from_no_light_and_a_long_shadow_does_not() {
        let plate = RgbImage::from_pixel(100, 100, Rgb([120; 3]));
        let anchors = Anchors { figure: [0.1, 0.85], depth: 1.0, light: [0.1, 0.9] };
        let region = Some(Region { corner: [0.05, 0.8], size: [0.1; 2] });
        let differs = |across: std::ops::Range<u32>, code: u8, may_be_lifted: bool| {
            let codes = RgbaImage::from_fn(100, 100, |x, y| {
                Rgba([if across.contains(&x) && (88..94).contains(&y) { code } else { 128 }; 4])
            });
            let light = Light { anchors, region: Region::WHOLE, stops: 1.0, codes };
            let hero = Hero { region, anchors, slip: [0.0; 2], may_be_lifted };
            differ_far_from(&hero, [&light, &Light::default()], &plate)
        };
        assert!(!differs(10..95, 1, false), "a long shadow");
        assert!(!differs(50..70, 1, true), "the shadow of a jump");
        assert!(!differs(5..20, 255, false), "a glow");
        assert!(differs(50..70, 255, true), "a bright reflection");
        assert!(differs(50..70, 1, false), "a dark reflection");
    }
}
