//! Leaves out of a plate's depth whatever hides neither the seed nor a pickup. The outlines of all the grass and
//! leaves would otherwise take more bytes than the seed's own layers.

use super::camera::Camera;
use super::world::place;
use crate::codec::rect::PixelRect;
use crate::demo::canyon::course::Course;
use crate::demo::canyon::places::{self, APPEARS, SIDE};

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
    let widest = course.half_width(along.into()) as f32 + 1.0;
    let [left, right] = [-widest, widest].map(|across| camera.depth_of(place(along, across, -1.0)));
    let if_before_seed =
        |&distance: &f32| if distance <= left.max(right) { distance } else { f32::INFINITY };
    let mut kept = Vec::from_iter(distances.iter().map(if_before_seed));
    for pickup in places::of(course) {
        let centre = place(pickup.along as f32, pickup.across as f32, pickup.height(course) as f32);
        let depth = camera.depth_of(centre);
        if !(1.0..APPEARS[0]).contains(&depth.into()) {
            continue;
        }
        let PixelRect { left, top, width, height } =
            camera.rect_around(centre, SIDE as f32 / 2.0).pixels(size);
        let row = |y: u32| (left..left + width).map(move |x| (y * size[0] + x) as usize);
        for at in (top..top + height).flat_map(row).filter(|&at| distances[at] <= depth) {
            kept[at] = kept[at].min(distances[at].max(BEFORE_PICKUP * depth));
        }
    }
    kept
}
