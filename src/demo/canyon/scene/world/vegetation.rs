//! Decides which plants grow where on the terrain.

use glam::{Vec3, vec3};

use super::environment::{SKYLIGHT, place};
use super::mesh::Motion;
use super::noise::{flat, ramp, solid};
use super::parts::{GOLD, GREEN, LIME, Material, any_direction, horizontal_direction, leaf};
use super::plants::PlantBuilder;
use super::shape::LOOKOUT;
use super::terrain::{Spot, Terrain};
use crate::demo::canyon::course::Fork;
use crate::demo::canyon::ground::within;

const STRAW: Vec3 = vec3(0.4, 0.32, 0.09);
const PETALS: [Vec3; 3] = [vec3(0.9, 0.88, 0.8), vec3(0.3, 0.3, 0.95), vec3(0.95, 0.7, 0.05)];

impl Terrain<'_> {
    /// Returns how green the ground is, from 0 to 1. A value above 1 means tall grass.
    pub fn cover(&self, spot: &Spot) -> f32 {
        let patchy = ramp(-0.5, 0.1, solid(spot.point / 3.3) + 0.5 * solid(spot.point));
        let wild = patchy
            * (1.0
                - within(self.course.cave, 1.0, spot.along.into()) as f32
                    * ramp(6.0, 5.0, spot.height));
        let tame = self.course.grass(spot.along.into(), spot.across.into()) as f32;
        let cover = if spot.height < 2.0 {
            tame * ramp(5.5, 3.0, spot.overstep).max(wild)
        } else {
            0.8 * wild
        };
        cover * ramp(0.6, 0.82, spot.normal.y) * ramp(-0.8, -0.4, spot.height)
    }

    pub fn plant(&self, builder: &mut PlantBuilder) {
        for (triangle, area) in self.triangles() {
            let middle = self.spot(triangle, [1.0 / 3.0; 2]);
            let cover = self.cover(&middle);
            let sow = |builder: &mut PlantBuilder,
                       each_square_metre: f32,
                       grow: &dyn Fn(&mut PlantBuilder, Spot)| {
                for _ in 0..(area * each_square_metre + builder.random.f32()) as usize {
                    let spot = self.spot(triangle, [builder.random.f32(), builder.random.f32()]);
                    grow(builder, spot);
                }
            };
            let is_near = middle.overstep < 6.0 && middle.height < 3.5;
            let detail = builder.detail;
            if cover > 0.1 && is_near {
                let verge = cover * ramp(0.3, 1.0, middle.overstep);
                let tufts = 20.0 * detail * cover * ramp(7.0, 0.0, middle.overstep);
                sow(builder, tufts, &|builder, spot| grass(builder, &spot, cover));
                let beds = ramp(0.0, 0.5, flat(middle.point.x / 2.0, middle.point.z / 3.0));
                sow(builder, 2.6 * detail * verge * beds, &wildflower);
                sow(builder, 0.2 * detail.sqrt() * verge, &|builder, spot| {
                    let size = builder.between(0.5, 0.7 + 0.2 * spot.overstep.min(3.0));
                    builder.fern(spot.point, size, GREEN * 1.1, spot.light);
                });
            }
            if cover > 0.3 && middle.overstep > 2.2 && middle.across.abs() < 30.0 {
                sow(builder, if is_near { 0.035 } else { 0.022 }, &bush);
                // The tree at the end stands alone.
                let finish = self.course.finish as f32;
                let thinning = ramp(finish + 2.0, finish, middle.along);
                sow(builder, thinning * if is_near { 0.014 } else { 0.004 }, &tree);
            }
            if is_near && middle.normal.y > 0.6 && middle.height > -0.5 {
                let cave = within(self.course.cave, 0.5, middle.along.into()) as f32
                    * ramp(-0.2, 0.3, middle.overstep);
                sow(builder, 0.3 * cave, &|builder, spot| {
                    builder.toadstools(spot.point, spot.light)
                });
                sow(builder, 0.9 * cave * detail.sqrt(), &|builder, spot| {
                    builder.fern(spot.point, 0.75, GREEN * 1.4, spot.light + 0.5 * SKYLIGHT)
                });
                let drifts =
                    ramp(-0.1, 0.7, flat(middle.point.x / 2.3, middle.point.z / 4.0 + 5.0))
                        * ramp(0.5, 0.1, cover);
                sow(builder, 9.0 * detail * drifts * ramp(-0.06, 0.0, middle.height), &fallen_leaf);
            }
            if middle.normal.y < -0.35
                && (2.8..9.5).contains(&middle.height)
                && middle.across.abs() < 9.0
            {
                let cave = within(self.course.cave, 2.0, middle.along.into()) as f32;
                let thickets = ramp(0.1, 0.5, solid(middle.point / 4.0));
                sow(builder, (1.9 * cave).max(1.1 * thickets) * detail.sqrt(), &|builder, spot| {
                    // Creepers that hang over the track end above the camera.
                    let longest = spot.height - if spot.overstep < -0.8 { 3.1 } else { 1.2 };
                    let length = longest.min(3.6) * builder.between(0.35, 1.0);
                    let has_lantern = cave > builder.between(0.5, 1.5);
                    let light = spot.light + 0.25 * SKYLIGHT;
                    builder.creeper(spot.point + Vec3::Y * 0.1, length, light, has_lantern);
                });
            }
        }
        self.plant_landmarks(builder);
        self.scatter_falling_leaves(builder);
    }

    fn plant_landmarks(&self, builder: &mut PlantBuilder) {
        for fork in self.course.forks {
            let spot = self.floor((fork.start + Fork::LENGTH * 0.55) as f32, 0.0);
            builder.tree(Material::new(GOLD, spot.light * 1.3), spot.point, 7.5, Vec3::ZERO, 0.2);
        }
        // Past the finish, a bare tree and a meadow come into flower as the seed arrives.
        let finish = self.course.finish as f32;
        let blooming = |colour, birth| Material {
            motion: Motion::Blooming,
            glow: 0.1,
            birth,
            ..Material::new(colour, 1.3 * SKYLIGHT)
        };
        let root = self.floor(finish + LOOKOUT - 5.0, 2.6).point;
        builder.tree(blooming(vec3(0.72, 0.24, 0.3), 0.0), root, 6.0, vec3(-0.2, 0.0, 0.0), 0.14);
        for _ in 0..builder.count(900.0) {
            let past = builder.between(2.0, LOOKOUT - 2.0);
            let across = builder.between(-7.0, 7.0);
            let distance = (past - 5.5).hypot(across);
            let colour = PETALS[builder.random.usize(..3)];
            let height = builder.between(0.25, 0.5);
            if across.abs() > 0.7 || past > 6.5 {
                let root = self.floor(finish + past, across).point;
                let size = 0.08 * builder.coarseness();
                builder.flower(blooming(colour, distance / 13.0), root, height, size);
            }
        }
    }

    fn scatter_falling_leaves(&self, builder: &mut PlantBuilder) {
        let length = self.course.finish as f32 + LOOKOUT;
        for _ in 0..builder.count(9.0 * length) {
            let along = builder.between(-5.0, length);
            let root = place(along, builder.between(-7.0, 6.0), builder.between(2.0, 6.0));
            let material = Material {
                motion: Motion::Drifting,
                phase: builder.random.f32(),
                ..Material::new(GOLD, SKYLIGHT)
            };
            let reach = any_direction(&mut builder.random) * 0.13;
            let side = any_direction(&mut builder.random) * 0.038;
            if within(self.course.cave, 2.0, along.into()) == 0.0 {
                leaf(&mut builder.plants, material, root, reach, side);
            }
        }
    }
}

fn grass(builder: &mut PlantBuilder, spot: &Spot, cover: f32) {
    let dryness = 0.5 + 0.5 * flat(spot.point.x / 2.7, spot.point.z / 4.3);
    let colour = GREEN
        .lerp(LIME, ramp(0.0, 0.6, dryness))
        .lerp(STRAW, ramp(0.6, 1.0, dryness).max(cover - 1.2));
    let height = (0.2 + 0.16 * cover * cover + 0.2 * ramp(-0.5, 1.5, spot.overstep)).min(0.75)
        * builder.between(0.7, 1.2);
    builder.tuft(spot.point - Vec3::Y * 0.02, height, colour, spot.light, spot.overstep < 1.2);
}

fn fallen_leaf(builder: &mut PlantBuilder, spot: Spot) {
    let heading = horizontal_direction(&mut builder.random);
    let colour = GOLD * vec3(1.0, builder.between(0.45, 1.1), 1.0);
    let reach = heading * 0.1 + Vec3::Y * 0.015;
    let side = heading.cross(Vec3::Y) * 0.036;
    let material = Material::new(colour * 0.85, spot.light);
    leaf(&mut builder.plants, material, spot.point + Vec3::Y * 0.01, reach, side);
}

fn wildflower(builder: &mut PlantBuilder, spot: Spot) {
    let kind = (1.5 + 1.9 * flat(spot.point.x / 5.0 + 9.0, spot.point.z / 7.0)) as usize;
    let height = builder.between(0.4, 0.7);
    let size = 0.065 * builder.coarseness();
    builder.flower(Material::new(PETALS[kind.min(2)], spot.light), spot.point, height, size);
}

/// Leaves are larger where the camera never comes near.
fn leaf_size(spot: &Spot) -> f32 {
    0.13 + 0.012 * spot.across.hypot(spot.height)
}

fn bush(builder: &mut PlantBuilder, spot: Spot) {
    let radius = builder.between(0.6, 1.3);
    let colour = (0.8 * GREEN).lerp(LIME, builder.random.f32().powi(2));
    let material = Material { give: 0.2, ..Material::new(colour, spot.light * 1.2) };
    let centre = spot.point + Vec3::Y * 0.45 * radius;
    builder.foliage(material, centre, radius, 0.7 * leaf_size(&spot));
}

fn tree(builder: &mut PlantBuilder, spot: Spot) {
    let height = builder.between(4.0, 6.5);
    let colour = LIME.lerp(GOLD, ramp(0.1, 0.5, builder.random.f32()));
    let lean = Vec3::X * -0.2 * spot.across.signum();
    let leaves = Material::new(colour, spot.light * 1.3);
    builder.tree(leaves, spot.point, height, lean, leaf_size(&spot));
}
