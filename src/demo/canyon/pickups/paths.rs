//! Works out from the camera where a pickup is in the picture.

use super::places::Place;
use super::sprites::{HOVER, SIDE};
use crate::demo::canyon::course::Course;
use crate::demo::canyon::ground::ease;
use crate::demo::canyon::pace::{RUN_OUT, Zone};
use crate::demo::canyon::physics::TICK;
use crate::demo::canyon::scene::{Camera, place};
use crate::pack::rules::{Ranges, SpritePath};

const ASPECT: f32 = 16.0 / 9.0;
/// A sprite grows from nothing between these depths. Rock cannot hide it, so it must not show round a bend.
const APPEARS: [f64; 2] = [27.0, 21.0];
/// The height of a jump from a ramp, over the middle of its chasm.
const JUMP: f64 = 1.7;

/// Returns a pickup's path for each rail of the camera: one for a slow lane, and one for everywhere else.
pub(super) fn of(course: &Course, pickup: &Place) -> Vec<SpritePath> {
    let [slow, usual] = [Zone::Slow, Zone::Cruise].map(|zone| SpritePath {
        by: "global_timer".to_owned(),
        keys: keys(course, pickup, zone),
        depths: Vec::new(),
        ranges: Ranges::new(),
    });
    let in_slow_lane = Ranges::from([("speed_zone".to_owned(), [1.0, 2.0])]);
    let slow = (slow != usual).then_some(SpritePath { ranges: in_slow_lane, ..slow });
    slow.into_iter().chain([usual]).collect()
}

/// Returns a key (time, x, y and size) for each tick on which the pickup is in view.
fn keys(course: &Course, &Place { along, across, .. }: &Place, zone: Zone) -> Vec<[f64; 4]> {
    let height = course.gap_at(along).map_or(course.relief(along, across) + HOVER, |_| JUMP);
    let point = place(along as f32, across as f32, height as f32);
    let end = course.time_at(course.finish + RUN_OUT, Zone::Cruise);
    let key = |time: f64| {
        let second =
            course.second_camera(course.place_at(time, zone, course.rail_at(time)), zone) as f32;
        let camera = Camera::new(course, time as f32, [1.0 - second, second], ASPECT);
        let clip = camera.clip_from_world * point.extend(1.0);
        let [x, y, depth] = [clip.x / clip.w, clip.y / clip.w, clip.w].map(f64::from);
        let share = SIDE / (2.0 * f64::from(camera.up.length()) * depth);
        let key = [time, 0.5 + x / 2.0, 0.5 - y / 2.0, share * ease(APPEARS[0], APPEARS[1], depth)];
        (1.0..APPEARS[0] + 1.0).contains(&depth).then(|| key.map(|n| (n * 1e5).round() / 1e5))
    };
    (0..=(end / TICK) as u32).filter_map(|tick| key(f64::from(tick) * TICK)).collect()
}
