//! The rock's shape, as an approximate signed distance function that is positive in the air.

use glam::{Vec3, vec2, vec3};

use super::environment::{SUN, place};
use super::noise::{flat, line, mix, ramp, solid};
use crate::demo::canyon::course::{Course, Fork, Gap};
use crate::demo::canyon::ground::within;

const CHASM_DEPTH: f32 = 10.0;
const CAVE_HEIGHT: f32 = 5.6;
/// From the finish to the brink that overlooks the valley.
pub(super) const LOOKOUT: f32 = 17.0;

/// The terms of the distance that do not depend on height, worked out once for each vertical line.
pub(super) struct Column {
    foot: Vec3,
    across: f32,
    floor: f32,
    /// The distances inward from the wall's foot, and from the edge of the space that must stay clear.
    inset: f32,
    clearance: f32,
    top: f32,
    tilt: f32,
    /// The distances along the canyon to each of these features. Each is negative inside its feature.
    chasm: f32,
    cave: f32,
    arch: f32,
    brink: f32,
    span: f32,
    skylights: Vec<Vec3>,
}

impl Column {
    pub fn new(course: &Course, along: f32, across: f32) -> Self {
        let exact_along = f64::from(along);
        let exact_across = f64::from(across);
        let foot = place(along, across, 0.0);
        let side = across.signum();
        let half_width = course.half_width(exact_along) as f32;
        let overstep = course.overstep(exact_along, exact_across) as f32;
        let past_finish = along - course.finish as f32;

        let lumps = 0.5 + 0.5 * flat(foot.x / 1.7, foot.z / 2.6);
        let talus = 0.22 * (overstep - 1.5).clamp(0.0, 7.0) * ramp(8.0, 0.0, past_finish);
        let water = course.water(exact_along, exact_across) as f32;
        let rough = (0.55 * lumps * ramp(0.3, 1.5, overstep)
            + talus
            + 0.02 * flat(foot.x * 1.3, foot.z * 1.3))
            * ramp(0.3, 0.0, water);
        let relief = mix(
            course.relief(exact_along, exact_across) as f32,
            course.terrace(exact_along, exact_across) as f32,
            ramp(0.15, 0.5, water),
        );

        let pool = course.pool().filter(|fork| fork.side as f32 == side);
        let pool = pool.map_or(0.0, |fork| {
            within([Fork::LEDGE, Fork::OUTFLOW - 3.0], 5.0, exact_along - fork.start) as f32
        });
        let opening = 1.1 * (past_finish + 1.0).clamp(0.0, 40.0);
        let shoulder = mix(3.6 + 2.2 * line(along / 13.0, side as i32), 5.0, pool) + opening;
        let inset = half_width + shoulder - across.abs();

        // The sunny side is lower, to let the light down to the floor.
        let rim = 16.0 + 4.5 * side + 7.0 * line(along / 15.0, 3 + side as i32);
        let towers = ramp(0.05, 0.5, flat(foot.x / 17.0 + 3.0, foot.z / 21.0))
            * ramp(9.0, 17.0, -inset - 7.0 * ramp(1.0, -1.0, side));
        let nearest = |places: &mut dyn Iterator<Item = f64>| {
            places.map(|place| (along - place as f32).abs()).fold(1e3, f32::min)
        };
        let chasm = nearest(&mut course.gaps.iter().map(|gap| gap.start + Gap::LENGTH / 2.0))
            - Gap::LENGTH as f32 / 2.0;
        let [mouth, exit] = course.cave.map(|end| end as f32);
        let cave = (mouth - along).max(along - exit);
        let skylight = |number: u8| {
            let number = f32::from(number);
            place(mouth - 4.5 + 6.0 * number, 2.0 + 1.5 * line(number, 9), 0.0)
        };
        Self {
            foot,
            across,
            floor: relief + rough - water,
            inset,
            clearance: half_width + 1.0 - across.abs(),
            top: rim + 1.5 * flat(foot.x / 6.0, foot.z / 6.0) + 17.0 * towers,
            tilt: 1.3 * flat(foot.x / 23.0, foot.z / 23.0),
            chasm: chasm + (across - 13.0).max(0.0),
            cave,
            arch: nearest(&mut course.arches.iter().copied()) - 1.3,
            brink: past_finish - LOOKOUT + 0.012 * across * across + 1.5 * line(across / 3.0, 5),
            span: half_width + 2.0,
            skylights: if cave < 4.0 {
                (0..((exit - mouth - 6.0) / 6.0).ceil() as u8).map(skylight).collect()
            } else {
                Vec::new()
            },
        }
    }

    /// Returns the signed distance to the rock at `height` above the datum.
    pub fn distance(&self, height: f32) -> f32 {
        let point = self.foot + Vec3::Y * height;
        let mut distance = height - self.floor;
        // The wall has beds of harder and softer stone, and hollows and flutes that floods have left.
        let bed = point.y + self.tilt;
        let ledges = 0.8 * ramp(-0.35, 0.35, line(bed / 1.4, 1)) - 0.4 + 0.2 * line(bed / 0.5, 2);
        let hollows = 2.3 * solid(point / vec3(7.0, 6.0, 7.5));
        let flutes = 1.5 * solid(point / vec3(2.9, 13.0, 2.9)).abs() - 0.5;
        // Joints split the stone into blocks, and each stands out by its own amount.
        let blocks = 0.7 * ramp(-0.1, 0.1, solid(point / vec3(3.3, 5.0, 3.3) + 9.0)) - 0.35;
        let carving = ledges + hollows - flutes + blocks;
        if height < self.top + 4.0 {
            let undercut = 1.1 * ramp(0.5, 2.0, height) * ramp(5.0, 2.5, height);
            let benches = 0.08 * height
                + 2.0 * ramp(8.5, 9.5, height + hollows)
                + 2.6 * ramp(15.0, 16.5, height - hollows);
            let wall = (self.inset + undercut + benches + carving).max(self.clearance);
            distance = blend(distance, -blend(-wall, self.top - height + 0.8 * ledges, 2.0), 1.0);
        } else {
            distance = distance.min(4.0);
        }
        if self.arch < 5.0 {
            let ring =
                (vec2(self.across / (self.span + 3.2), (height - 1.0) / 8.0).length() - 1.0) * 8.0;
            let girth = 1.1 + 0.015 * self.across * self.across;
            let arch = vec2(ring, (self.arch + 1.3) * 0.8).length() - girth
                + 0.25 * carving
                + 0.4 * ledges;
            distance = blend(distance, arch.max(self.clearance.min(5.0 - height)), 1.2);
        }
        if self.cave < 6.0 {
            let tunnel = (1.0 - vec2(self.across / self.span, height / CAVE_HEIGHT).length())
                * CAVE_HEIGHT
                + 0.22 * carving
                + 0.3 * ledges;
            let block = -blend(
                -self.cave - 0.6 * carving,
                7.8 + 0.04 * self.across * self.across - height + 0.4 * carving,
                1.5,
            );
            distance = blend(distance, -blend(-block, -tunnel, 1.0), 0.6);
            for &spot in &self.skylights {
                let shaft = 1.25 + 0.25 * carving - (point - spot).cross(SUN).length();
                distance = -blend(-distance, -shaft.min(height - 2.5), 0.5);
            }
        }
        // On the track the chasm's edges are straight, and lie exactly where the physics has them.
        let ragged = (0.6 * carving + 0.1 * height.max(0.0)) * ramp(0.0, -3.0, self.clearance)
            + (0.8 + ledges - 0.6 * flutes) * ramp(0.0, -1.5, height);
        distance = -blend(-distance, -(ragged - self.chasm).min(height + CHASM_DEPTH), 0.3);
        let buttes = self.top - height - 24.0 + carving;
        let valley = (self.brink + 0.4 * carving * ramp(0.0, -2.0, height))
            .min(-buttes + 1.0)
            .max(self.brink - 28.0);
        -blend(-distance, -valley, 1.0)
    }
}

/// Smooth minimum: returns the lesser of two distances, with the corner between them filled over `radius`.
fn blend(a: f32, b: f32, radius: f32) -> f32 {
    let overlap = (radius - (a - b).abs()).max(0.0);
    a.min(b) - overlap * overlap / (4.0 * radius)
}
