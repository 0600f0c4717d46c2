//! Decides which plants grow where on the terrain.

use glam::{Vec3, vec3};

use super::environment::{SKYLIGHT, place};
use super::mesh::Motion;
use super::noise::{flat, ramp, solid};
use super::parts::{GOLD, GREEN, LIME, Material, any_direction, leaf, level_direction};
use super::plants::PlantBuilder;
use super::shape::LOOKOUT;
use super::terrain::{Site, Terrain};
use crate::demo::canyon::ground::within;
use crate::demo::canyon::level::Fork;

const STRAW: Vec3 = vec3(0.4, 0.32, 0.09);
const PETALS: [Vec3; 3] = [vec3(0.9, 0.88, 0.8), vec3(0.3, 0.3, 0.95), vec3(0.95, 0.7, 0.05)];

impl Terrain<'_> {
    /// How green the ground is, from 0 to 1. Above 1 the grass is tall.
    pub fn cover(&self, site: &Site) -> f32 {
        let patchy = ramp(-0.5, 0.1, solid(site.point / 3.3) + 0.5 * solid(site.point));
        let wild = patchy
            * (1.0
                - within(self.level.cave, 1.0, site.along.into()) as f32
                    * ramp(6.0, 5.0, site.height));
        let tame = self.level.grass(site.along.into(), site.across.into()) as f32;
        let cover = if site.height < 2.0 {
            tame * ramp(5.5, 3.0, site.overstep).max(wild)
        } else {
            0.8 * wild
        };
        cover * ramp(0.6, 0.82, site.normal.y) * ramp(-0.8, -0.4, site.height)
    }

    pub fn plant(&self, builder: &mut PlantBuilder) {
        for (triangle, area) in self.triangles() {
            let middle = self.site(triangle, [1.0 / 3.0; 2]);
            let cover = self.cover(&middle);
            let sow = |builder: &mut PlantBuilder,
                       each_square_metre: f32,
                       grow: &dyn Fn(&mut PlantBuilder, Site)| {
                for _ in 0..(area * each_square_metre + builder.random.f32()) as usize {
                    let site = self.site(triangle, [builder.random.f32(), builder.random.f32()]);
                    grow(builder, site);
                }
            };
            let (is_near, detail) = (middle.overstep < 6.0 && middle.height < 3.5, builder.detail);
            if cover > 0.1 && is_near {
                let verge = cover * ramp(0.3, 1.0, middle.overstep);
                sow(
                    builder,
                    20.0 * detail * cover * ramp(7.0, 0.0, middle.overstep),
                    &|builder, site| grass(builder, &site, cover),
                );
                sow(
                    builder,
                    2.6 * detail
                        * verge
                        * ramp(0.0, 0.5, flat(middle.point.x / 2.0, middle.point.z / 3.0)),
                    &wildflower,
                );
                sow(builder, 0.2 * detail.sqrt() * verge, &|builder, site| {
                    let size = builder.between(0.5, 0.7 + 0.2 * site.overstep.min(3.0));
                    builder.fern(site.point, size, GREEN * 1.1, site.light);
                });
            }
            if cover > 0.3 && middle.overstep > 2.2 && middle.across.abs() < 30.0 {
                sow(builder, if is_near { 0.035 } else { 0.022 }, &bush);
                // The tree at the end stands alone.
                let room =
                    ramp(self.level.finish as f32 + 2.0, self.level.finish as f32, middle.along);
                sow(builder, room * if is_near { 0.014 } else { 0.004 }, &tree);
            }
            if is_near && middle.normal.y > 0.6 && middle.height > -0.5 {
                let cave = within(self.level.cave, 0.5, middle.along.into()) as f32
                    * ramp(-0.2, 0.3, middle.overstep);
                sow(builder, 0.3 * cave, &|builder, site| {
                    builder.toadstools(site.point, site.light)
                });
                sow(builder, 0.9 * cave * detail.sqrt(), &|builder, site| {
                    builder.fern(site.point, 0.75, GREEN * 1.4, site.light + 0.5 * SKYLIGHT)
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
                let cave = within(self.level.cave, 2.0, middle.along.into()) as f32;
                let thickets = ramp(0.1, 0.5, solid(middle.point / 4.0));
                sow(builder, (1.9 * cave).max(1.1 * thickets) * detail.sqrt(), &|builder, site| {
                    // Over the track they end above the camera.
                    let room = site.height - if site.overstep < -0.8 { 3.1 } else { 1.2 };
                    let (length, has_lantern) = (
                        room.min(3.6) * builder.between(0.35, 1.0),
                        cave > builder.between(0.5, 1.5),
                    );
                    builder.creeper(
                        site.point + Vec3::Y * 0.1,
                        length,
                        site.light + 0.25 * SKYLIGHT,
                        has_lantern,
                    );
                });
            }
        }
        self.plant_landmarks(builder);
        self.scatter_falling_leaves(builder);
    }

    fn plant_landmarks(&self, builder: &mut PlantBuilder) {
        for fork in self.level.forks {
            let site = self.floor((fork.start + Fork::LENGTH * 0.55) as f32, 0.0);
            builder.tree(Material::new(GOLD, site.light * 1.3), site.point, 7.5, Vec3::ZERO, 0.2);
        }
        // The seed's reward: a bare tree and a meadow that come into flower as it arrives.
        let finish = self.level.finish as f32;
        let blooming = |colour, birth| Material {
            motion: Motion::Blooming,
            glow: 0.1,
            birth,
            ..Material::new(colour, 1.3 * SKYLIGHT)
        };
        let root = self.floor(finish + LOOKOUT - 5.0, 2.6).point;
        builder.tree(blooming(vec3(0.72, 0.24, 0.3), 0.0), root, 6.0, vec3(-0.2, 0.0, 0.0), 0.14);
        for _ in 0..builder.count(900.0) {
            let (past, across) = (builder.between(2.0, LOOKOUT - 2.0), builder.between(-7.0, 7.0));
            let distance = (past - 5.5).hypot(across);
            let (colour, height) = (PETALS[builder.random.usize(..3)], builder.between(0.25, 0.5));
            if across.abs() > 0.7 || past > 6.5 {
                builder.flower(
                    blooming(colour, distance / 13.0),
                    self.floor(finish + past, across).point,
                    height,
                    0.08 * builder.coarseness(),
                );
            }
        }
    }

    fn scatter_falling_leaves(&self, builder: &mut PlantBuilder) {
        let length = self.level.finish as f32 + LOOKOUT;
        for _ in 0..builder.count(9.0 * length) {
            let along = builder.between(-5.0, length);
            let root = place(along, builder.between(-7.0, 6.0), builder.between(2.0, 6.0));
            let material = Material {
                motion: Motion::Drifting,
                phase: builder.random.f32(),
                ..Material::new(GOLD, SKYLIGHT)
            };
            let (reach, side) = (
                any_direction(&mut builder.random) * 0.13,
                any_direction(&mut builder.random) * 0.038,
            );
            if within(self.level.cave, 2.0, along.into()) == 0.0 {
                leaf(&mut builder.plants, material, root, reach, side);
            }
        }
    }
}

fn grass(builder: &mut PlantBuilder, site: &Site, cover: f32) {
    let dryness = 0.5 + 0.5 * flat(site.point.x / 2.7, site.point.z / 4.3);
    let colour = GREEN
        .lerp(LIME, ramp(0.0, 0.6, dryness))
        .lerp(STRAW, ramp(0.6, 1.0, dryness).max(cover - 1.2));
    let height = (0.2 + 0.16 * cover * cover + 0.2 * ramp(-0.5, 1.5, site.overstep)).min(0.75)
        * builder.between(0.7, 1.2);
    builder.tuft(site.point - Vec3::Y * 0.02, height, colour, site.light, site.overstep < 1.2);
}

fn fallen_leaf(builder: &mut PlantBuilder, site: Site) {
    let (heading, colour) =
        (level_direction(&mut builder.random), GOLD * vec3(1.0, builder.between(0.45, 1.1), 1.0));
    let (reach, side) = (heading * 0.1 + Vec3::Y * 0.015, heading.cross(Vec3::Y) * 0.036);
    leaf(
        &mut builder.plants,
        Material::new(colour * 0.85, site.light),
        site.point + Vec3::Y * 0.01,
        reach,
        side,
    );
}

fn wildflower(builder: &mut PlantBuilder, site: Site) {
    let kind = (1.5 + 1.9 * flat(site.point.x / 5.0 + 9.0, site.point.z / 7.0)) as usize;
    let (height, size) = (builder.between(0.4, 0.7), 0.065 * builder.coarseness());
    builder.flower(Material::new(PETALS[kind.min(2)], site.light), site.point, height, size);
}

/// Leaves are larger where the camera never comes near.
fn leaf_size(site: &Site) -> f32 {
    0.13 + 0.012 * site.across.hypot(site.height)
}

fn bush(builder: &mut PlantBuilder, site: Site) {
    let (radius, colour) =
        (builder.between(0.6, 1.3), (0.8 * GREEN).lerp(LIME, builder.random.f32().powi(2)));
    builder.foliage(
        Material { give: 0.2, ..Material::new(colour, site.light * 1.2) },
        site.point + Vec3::Y * 0.45 * radius,
        radius,
        0.7 * leaf_size(&site),
    );
}

fn tree(builder: &mut PlantBuilder, site: Site) {
    let (height, colour) =
        (builder.between(4.0, 6.5), LIME.lerp(GOLD, ramp(0.1, 0.5, builder.random.f32())));
    let lean = Vec3::X * -0.2 * site.across.signum();
    builder.tree(
        Material::new(colour, site.light * 1.3),
        site.point,
        height,
        lean,
        leaf_size(&site),
    );
}
