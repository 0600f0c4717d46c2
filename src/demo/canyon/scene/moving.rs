//! The geometry that is built again for each backdrop: the swarm's moths, and soft puffs of mist and light.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use glam::{Vec3, Vec4, vec3};

use super::visible::Backdrop;
use super::world::mesh::Mesh;
use super::world::parts::{DEADLY, FRIENDLY, Material, any_direction, between, leaf};
use super::world::{Glow, SKYLIGHT, WaterfallFoot, place};
use crate::demo::canyon::Canyon;
use crate::demo::canyon::course::Gap;
use crate::demo::canyon::ground::within;
use crate::demo::canyon::swarm::{Moth, STING_RADIUS};

const SEEN_WITHIN: f32 = 60.0;
const HEALTHY: Vec3 = vec3(1.0, 0.9, 0.6);
const INFECTED: Vec3 = vec3(0.025, 0.008, 0.05);
const REARED_HEIGHT: f32 = 2.4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Puff {
    centre: Vec3,
    radius: f32,
    /// The light that the puff adds, and then its opacity.
    colour: [f32; 4],
}

#[derive(Default)]
pub(super) struct Moving {
    pub moths: Mesh,
    pub puffs: Vec<Puff>,
}

impl Moving {
    pub fn new(
        canyon: &Canyon,
        waterfall_feet: &[WaterfallFoot],
        glows: &[Glow],
        backdrop: &Backdrop,
        detail: f32,
    ) -> Self {
        let mut moving = Self::default();
        let is_seen = |along: f32| (-14.0..SEEN_WITHIN).contains(&(along - backdrop.along));
        for swarm in canyon.swarms.iter().filter(|swarm| is_seen(swarm.start as f32)) {
            for (number, moth) in swarm.moths(backdrop.along.into()).enumerate() {
                moving.add_cell(&moth, &mut Rng::with_seed(number as u64), backdrop.time, detail);
            }
        }
        for waterfall in waterfall_feet.iter().filter(|waterfall| is_seen(-waterfall.foot.z)) {
            moving.add_mist(waterfall, backdrop.time, detail);
        }
        for glow in glows.iter().filter(|glow| is_seen(-glow.centre.z)) {
            moving.puff(glow.centre, glow.radius, glow.light, 0.0);
        }
        for gap in canyon.course.gaps.iter().filter(|gap| is_seen(gap.start as f32)) {
            // Mist rises out of a chasm, so that the chasm can be seen from afar.
            for across in [-4.5, -1.5, 1.5, 4.5] {
                let foot = place((gap.start + 0.6 * Gap::LENGTH) as f32, across, -2.8);
                let time = backdrop.time * 0.5 + across;
                moving.add_mist(&WaterfallFoot { foot, width: 4.0 }, time, 0.0);
            }
        }
        if let Some((gap, across)) = canyon.course.bridge() {
            let bud = place((gap.start - Gap::BUD_LEAD) as f32, across as f32, 0.5);
            let flare = 1.0 + 3.0 * within([0.1, 0.15], 0.1, backdrop.bridge.into()) as f32;
            let pulse = 0.22 + 0.06 * (5.0 * backdrop.time).sin();
            moving.puff(bud, 1.5, FRIENDLY * pulse * flare, 0.0);
        }
        moving.add_motes(canyon, backdrop);
        moving
    }

    fn puff(&mut self, centre: Vec3, radius: f32, light: Vec3, cover: f32) {
        self.puffs.push(Puff { centre, radius, colour: Vec4::from((light, cover)).to_array() });
    }

    /// Adds the few moths that flutter over one cell of a swarm. When the cell rears, more moths rise into a
    /// column that curls toward the seed. Only the column's foot stings.
    fn add_cell(&mut self, cell: &Moth, random: &mut Rng, time: f32, detail: f32) {
        let infection = cell.infection as f32;
        let rearing = cell.rearing as f32;
        let foot = place(cell.place.x as f32, cell.place.y as f32, 0.0);
        let tall = REARED_HEIGHT * between(random, 0.55, 1.0);
        let sway = (3.0 * time + cell.place.x as f32).sin();
        let column = |share: f32| {
            foot + vec3(
                0.2 * sway * share * share,
                0.12 + tall * share * rearing,
                0.7 * rearing * share.powi(3),
            )
        };
        let count = if detail < 0.5 { 8 } else { 26 };
        for number in 0..count {
            let share = (number as f32 + random.f32()) / count as f32;
            let phase = TAU * random.f32();
            let turns = between(random, 3.0, 7.0);
            let span = between(random, 0.07, 0.12) / detail.powf(0.15);
            let tilt = any_direction(random);
            let is_ember = random.f32() < 0.4;
            let size =
                if number % 5 == 0 { span * (0.75 + 0.25 * rearing) } else { span * rearing };
            let (sin, cos) = (phase + turns * time).sin_cos();
            let body = column(share)
                + vec3(cos, 0.3 * (2.0 * sin * cos) + 0.3, sin) * 0.8 * STING_RADIUS as f32;
            // Only moths that sting have the colour of danger.
            let colour =
                HEALTHY.lerp(INFECTED.lerp(DEADLY, f32::from(is_ember) * rearing), infection);
            let material = Material {
                glow: 0.2 + infection * (0.5 * rearing - 0.12),
                ..Material::new(colour, SKYLIGHT)
            };
            let heading = (vec3(-sin, 0.9, cos) + 0.5 * tilt).normalize();
            let beat = 0.9 * (phase + 47.0 * time).sin();
            let (side, back) = heading.any_orthonormal_pair();
            for wing in [-1.0, 1.0].into_iter().filter(|_| size > 0.01) {
                let reach = (side * wing + back * beat + 0.4 * heading).normalize() * size * 1.3;
                leaf(&mut self.moths, material, body, reach, heading * 0.5 * size);
            }
        }
        if rearing > 0.01 {
            self.puff(column(0.15), 0.5, DEADLY * 0.22 * rearing, 0.3 * rearing);
            self.puff(column(0.6), 0.55, DEADLY * 0.05 * rearing, 0.25 * rearing);
        }
    }

    fn add_mist(&mut self, waterfall: &WaterfallFoot, time: f32, detail: f32) {
        let mut random = Rng::with_seed(1);
        let count = if detail < 0.5 { 2 } else { 9 };
        for number in 0..count {
            let age = (number as f32 / count as f32 + 0.45 * time).rem_euclid(1.0);
            let heading = any_direction(&mut random);
            let cover = 0.42 * (TAU / 2.0 * age).sin();
            let centre = waterfall.foot
                + (heading * 0.7 * waterfall.width + Vec3::Y * 1.4) * age
                + Vec3::Y * 0.3;
            let radius = waterfall.width * (0.35 + 0.45 * age);
            self.puff(centre, radius, vec3(1.1, 1.2, 1.3) * cover, cover);
        }
    }

    /// Adds specks of pollen. Each metre of the canyon seeds its own, so they stay put as the camera moves.
    fn add_motes(&mut self, canyon: &Canyon, backdrop: &Backdrop) {
        for metre in (backdrop.along as i32 - 3)..(backdrop.along as i32 + 20) {
            let mut random = Rng::with_seed(metre as u64);
            let in_cave = within(canyon.course.cave, 2.0, metre.into()) as f32;
            for _ in 0..4 + (8.0 * in_cave) as u8 {
                let home = place(
                    metre as f32 + random.f32(),
                    between(&mut random, -5.0, 5.0),
                    between(&mut random, 0.4, 3.8),
                );
                let wander =
                    any_direction(&mut random) * 0.4 * (backdrop.time + TAU * random.f32()).sin();
                let fade = within([-1.0, 12.0], 6.0, (metre as f32 - backdrop.along).into()) as f32;
                self.puff(home + wander, 0.035, vec3(2.4, 1.8, 0.9) * fade * random.f32(), 0.0);
            }
        }
    }
}
