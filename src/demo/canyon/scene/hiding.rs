//! Leaves out of a plate's depth whatever hides neither the seed nor a pickup. The outlines of all the grass and
//! leaves would otherwise take more bytes than the seed's own layers.

use glam::Vec3;

use super::camera::{Camera, ScreenRect};
use super::world::place;
use crate::codec::rect::PixelRect;
use crate::demo::canyon::course::{Course, Gap};
use crate::demo::canyon::places::{self, APPEARS, SIDE};

/// The seed's figure is too faint to need hiding at more than this many metres from its centre.
const GLOW_REACH: f32 = 0.8;
/// Whatever hides a pickup is moved back to this share of the pickup's depth, so that it all has one depth.
const BEFORE_PICKUP: f32 = 0.9;

/// Returns the distances that matter, and infinity in place of the others. The seed is at `along`.
pub(super) fn thinned(
    distances: &[f32],
    size: [u32; 2],
    course: &Course,
    camera: &Camera,
    along: f32,
) -> Vec<f32> {
    let mut kept = vec![f32::INFINITY; distances.len()];
    let corners = seed_corners(course, along);
    let farthest = corners.iter().map(|&corner| camera.depth_of(corner)).fold(0.0, f32::max);
    let [first, rest @ ..] = corners.map(|corner| camera.rect_around(corner, GLOW_REACH));
    let around_seed = rest.into_iter().fold(first, ScreenRect::with);
    for at in pixels(around_seed, size).filter(|&at| distances[at] <= farthest) {
        kept[at] = distances[at];
    }
    for pickup in places::of(course) {
        let centre = place(pickup.along as f32, pickup.across as f32, pickup.height(course) as f32);
        let depth = camera.depth_of(centre);
        if !(1.0..APPEARS[0]).contains(&depth.into()) {
            continue;
        }
        let around = camera.rect_around(centre, SIDE as f32 / 2.0);
        for at in pixels(around, size).filter(|&at| distances[at] <= depth) {
            kept[at] = kept[at].min(distances[at].max(BEFORE_PICKUP * depth));
        }
    }
    kept
}

/// Returns the corners of the part of the canyon's cross-section that the seed's centre can be in.
fn seed_corners(course: &Course, along: f32) -> [Vec3; 4] {
    let widest = course.half_width(along.into()) as f32 + 0.2;
    let is_in_jump =
        |gap: &Gap| (-3.0..Gap::LENGTH + 9.0).contains(&(f64::from(along) - gap.start));
    let highest = if course.gaps.iter().any(is_in_jump) { 3.5 } else { 1.1 };
    [[-widest, -0.8], [widest, -0.8], [-widest, highest], [widest, highest]]
        .map(|[across, height]| place(along, across, height))
}

/// Lists a rectangle's pixels by their positions in a picture's rows.
fn pixels(rect: ScreenRect, size: [u32; 2]) -> impl Iterator<Item = usize> {
    let PixelRect { left, top, width, height } = rect.pixels(size);
    (top..top + height)
        .flat_map(move |y| (left..left + width).map(move |x| (y * size[0] + x) as usize))
}
