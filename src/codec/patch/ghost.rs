//! Takes the player out of a median plate. A median keeps a *ghost* wherever most frames have the player,
//! and a nudge would tear it.

use glam::{USizeVec2, Vec2};

use super::heroes::{Heroes, STRONG};
use crate::codec::planes::{Plane, Planes};

pub(super) fn remove_ghost(median: &mut Planes, frames: &[&Planes]) {
    if let Some(heroes) = Heroes::find(frames) {
        take_furthest_frames(median, frames, &heroes);
        fill_what_all_cover(median, frames, &heroes);
    }
}

/// Wherever half of the frames have the player nearby, it takes the one whose player is furthest off.
fn take_furthest_frames(median: &mut Planes, frames: &[&Planes], heroes: &Heroes) {
    for (component, plane) in median.planes.iter_mut().enumerate() {
        let [from, to] = surroundings(heroes, plane);
        for (x, y) in (from.y..to.y).flat_map(|y| (from.x..to.x).map(move |x| (x, y))) {
            let place = (Vec2::new(x as f32, y as f32) + 0.5) * Vec2::from(plane.step);
            let distances = heroes.centres.iter().map(|&(frame, at)| (frame, at.distance(place)));
            let near = distances.clone().filter(|(_, distance)| *distance < heroes.reach).count();
            let furthest = distances.max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((frame, _)) = furthest.filter(|_| 2 * near >= heroes.centres.len()) {
                plane.samples[y * plane.stride + x] = frames[frame].planes[component].row(y)[x];
            }
        }
    }
}

/// No frame shows the backdrop where even the two furthest heroes overlap. It is interpolated there,
/// along the rows or the columns in which they move, so that each patch holds its whole player.
fn fill_what_all_cover(median: &mut Planes, frames: &[&Planes], heroes: &Heroes) {
    let pairs = heroes.centres.iter().flat_map(|a| heroes.centres.iter().map(move |b| (a, b)));
    let pairs = pairs.map(|(a, b)| (frames[a.0], frames[b.0], (a.1 - b.1).abs()));
    let Some((one, other, gap)) = pairs.max_by(|a, b| a.2.length().total_cmp(&b.2.length())) else {
        return;
    };
    let differs = |pixel: [usize; 2]| {
        one.planes.iter().zip(&other.planes).any(|(one, other)| {
            let [x, y] = one.sample_at(pixel);
            one.row(y)[x].abs_diff(other.row(y)[x]) > STRONG
        })
    };
    let (along, [from, to]) = (gap.max_position(), surroundings(heroes, &median.planes[0]));
    // A pixel less, for the player's soft edge.
    let (across, shift) = (1 - along, (gap[along] as usize).saturating_sub(1));
    for line in from[across]..to[across] {
        let pixel = |at: usize| if along == 0 { [at, line] } else { [line, at] };
        let mut differing = (from[along]..to[along]).filter(|&at| differs(pixel(at)));
        let Some((first, last)) = differing.next().zip(differing.next_back()) else { continue };
        if first + 2 * shift > last {
            continue;
        }
        for plane in &mut median.planes {
            let places = [first.saturating_sub(1), (last + 1).min(to[along] - 1)].map(pixel);
            let [before, after] =
                places.map(|place| plane.sample_at(place)).map(|[x, y]| plane.row(y)[x]);
            for at in first + shift..=last - shift {
                let ([x, y], share) =
                    (plane.sample_at(pixel(at)), (at - first) as f32 / (last - first) as f32);
                plane.samples[y * plane.stride + x] =
                    (f32::from(before) * (1.0 - share) + f32::from(after) * share) as u8;
            }
        }
    }
}

/// The corners of a box of the plane's samples that holds all the heroes.
fn surroundings(heroes: &Heroes, plane: &Plane) -> [USizeVec2; 2] {
    let centres = || heroes.centres.iter().map(|&(_, centre)| centre);
    let least = centres().fold(Vec2::MAX, Vec2::min) - heroes.reach;
    let most = centres().fold(Vec2::MIN, Vec2::max) + heroes.reach;
    let size = USizeVec2::new(plane.width, plane.height);
    [least, most].map(|corner| (corner / Vec2::from(plane.step)).round().as_usizevec2().min(size))
}
