//! Works out from the camera where a pickup is in the picture.

use crate::demo::canyon::course::Course;
use crate::demo::canyon::ground::ease;
use crate::demo::canyon::pace::{RUN_OUT, Zone};
use crate::demo::canyon::physics::TICK;
use crate::demo::canyon::places::{APPEARS, Place, SIDE};
use crate::demo::canyon::scene::{Camera, place};
use crate::pack::rules::{Ranges, SpritePath};

const ASPECT: f32 = 16.0 / 9.0;

/// Returns a pickup's path for each rail of the camera: one for a slow lane, and one for everywhere else.
pub(super) fn of(course: &Course, pickup: &Place) -> Vec<SpritePath> {
    let [slow, usual] = [Zone::Slow, Zone::Cruise].map(|zone| {
        let keys = keys(course, pickup, zone);
        SpritePath {
            by: "global_timer".to_owned(),
            keys: keys.iter().map(|&[time, x, y, size, _]| [time, x, y, size]).collect(),
            depths: keys.iter().map(|&[.., depth]| depth).collect(),
            ranges: Ranges::new(),
        }
    });
    let in_slow_lane = Ranges::from([("speed_zone".to_owned(), [1.0, 2.0])]);
    let slow = (slow != usual).then_some(SpritePath { ranges: in_slow_lane, ..slow });
    slow.into_iter().chain([usual]).collect()
}

/// Returns a key (time, x, y, size and depth) for each tick on which the pickup is in view.
fn keys(course: &Course, pickup: &Place, zone: Zone) -> Vec<[f64; 5]> {
    let point = place(pickup.along as f32, pickup.across as f32, pickup.height(course) as f32);
    let end = course.time_at(course.finish + RUN_OUT, Zone::Cruise);
    let key = |time: f64| {
        let second =
            course.second_camera(course.place_at(time, zone, course.rail_at(time)), zone) as f32;
        let camera = Camera::new(course, time as f32, [1.0 - second, second], ASPECT);
        let [x, y] = camera.place_of(point).as_dvec2().into();
        let depth = f64::from(camera.depth_of(point));
        let share = SIDE / (2.0 * f64::from(camera.up.length()) * depth);
        let key = [time, x, y, share * ease(APPEARS[0], APPEARS[1], depth), depth];
        (1.0..APPEARS[0] + 1.0).contains(&depth).then(|| key.map(|n| (n * 1e5).round() / 1e5))
    };
    (0..=(end / TICK) as u32).filter_map(|tick| key(f64::from(tick) * TICK)).collect()
}
