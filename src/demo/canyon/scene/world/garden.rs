//! Where plants grow.

use glam::{Vec3, vec3};

use super::mesh::Motion;
use super::noise::{flat, ramp, solid};
use super::plants::{GOLD, GREEN, Gardener, LIME, Stuff, any_direction, leaf, level_direction};
use super::shape::LOOKOUT;
use super::{SKYLIGHT, Site, Terrain, place};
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

    pub fn plant(&self, gardener: &mut Gardener) {
        for (triangle, area) in self.triangles() {
            let middle = self.site(triangle, [1.0 / 3.0; 2]);
            let cover = self.cover(&middle);
            let sow = |gardener: &mut Gardener,
                       each_square_metre: f32,
                       grow: &dyn Fn(&mut Gardener, Site)| {
                for _ in 0..(area * each_square_metre + gardener.random.f32()) as usize {
                    let site = self.site(triangle, [gardener.random.f32(), gardener.random.f32()]);
                    grow(gardener, site);
                }
            };
            let (is_near, detail) = (middle.overstep < 6.0 && middle.height < 3.5, gardener.detail);
            if cover > 0.1 && is_near {
                let verge = cover * ramp(0.3, 1.0, middle.overstep);
                sow(
                    gardener,
                    20.0 * detail * cover * ramp(7.0, 0.0, middle.overstep),
                    &|gardener, site| grass(gardener, &site, cover),
                );
                sow(
                    gardener,
                    2.6 * detail
                        * verge
                        * ramp(0.0, 0.5, flat(middle.point.x / 2.0, middle.point.z / 3.0)),
                    &wildflower,
                );
                sow(gardener, 0.2 * detail.sqrt() * verge, &|gardener, site| {
                    let size = gardener.between(0.5, 0.7 + 0.2 * site.overstep.min(3.0));
                    gardener.fern(site.point, size, GREEN * 1.1, site.light);
                });
            }
            if cover > 0.3 && middle.overstep > 2.2 && middle.across.abs() < 30.0 {
                sow(gardener, if is_near { 0.035 } else { 0.022 }, &bush);
                // The tree at the end stands alone.
                let room =
                    ramp(self.level.finish as f32 + 2.0, self.level.finish as f32, middle.along);
                sow(gardener, room * if is_near { 0.014 } else { 0.004 }, &tree);
            }
            if is_near && middle.normal.y > 0.6 && middle.height > -0.5 {
                let cave = within(self.level.cave, 0.5, middle.along.into()) as f32
                    * ramp(-0.2, 0.3, middle.overstep);
                sow(gardener, 0.3 * cave, &|gardener, site| {
                    gardener.toadstools(site.point, site.light)
                });
                sow(gardener, 0.9 * cave * detail.sqrt(), &|gardener, site| {
                    gardener.fern(site.point, 0.75, GREEN * 1.4, site.light + 0.5 * SKYLIGHT)
                });
                let drifts =
                    ramp(-0.1, 0.7, flat(middle.point.x / 2.3, middle.point.z / 4.0 + 5.0))
                        * ramp(0.5, 0.1, cover);
                sow(
                    gardener,
                    9.0 * detail * drifts * ramp(-0.06, 0.0, middle.height),
                    &fallen_leaf,
                );
            }
            if middle.normal.y < -0.35
                && (2.8..9.5).contains(&middle.height)
                && middle.across.abs() < 9.0
            {
                let cave = within(self.level.cave, 2.0, middle.along.into()) as f32;
                let thickets = ramp(0.1, 0.5, solid(middle.point / 4.0));
                sow(
                    gardener,
                    (1.9 * cave).max(1.1 * thickets) * detail.sqrt(),
                    &|gardener, site| {
                        // Over the track they end above the camera.
                        let room = site.height - if site.overstep < -0.8 { 3.1 } else { 1.2 };
                        let (length, has_lantern) = (
                            room.min(3.6) * gardener.between(0.35, 1.0),
                            cave > gardener.between(0.5, 1.5),
                        );
                        gardener.creeper(
                            site.point + Vec3::Y * 0.1,
                            length,
                            site.light + 0.25 * SKYLIGHT,
                            has_lantern,
                        );
                    },
                );
            }
        }
        self.plant_landmarks(gardener);
        self.scatter_falling_leaves(gardener);
    }

    fn plant_landmarks(&self, gardener: &mut Gardener) {
        for fork in self.level.forks {
            let site = self.floor((fork.start + Fork::LENGTH * 0.55) as f32, 0.0);
            gardener.tree(Stuff::new(GOLD, site.light * 1.3), site.point, 7.5, Vec3::ZERO, 0.2);
        }
        // The seed's reward: a bare tree and a meadow that come into flower as it arrives.
        let finish = self.level.finish as f32;
        let blooming = |colour, birth| Stuff {
            motion: Motion::Blooming,
            glow: 0.1,
            birth,
            ..Stuff::new(colour, 1.3 * SKYLIGHT)
        };
        let root = self.floor(finish + LOOKOUT - 5.0, 2.6).point;
        gardener.tree(blooming(vec3(0.72, 0.24, 0.3), 0.0), root, 6.0, vec3(-0.2, 0.0, 0.0), 0.14);
        for _ in 0..gardener.count(900.0) {
            let (past, across) =
                (gardener.between(2.0, LOOKOUT - 2.0), gardener.between(-7.0, 7.0));
            let distance = (past - 5.5).hypot(across);
            let (colour, height) =
                (PETALS[gardener.random.usize(..3)], gardener.between(0.25, 0.5));
            if across.abs() > 0.7 || past > 6.5 {
                gardener.flower(
                    blooming(colour, distance / 13.0),
                    self.floor(finish + past, across).point,
                    height,
                    0.08 * gardener.coarseness(),
                );
            }
        }
    }

    fn scatter_falling_leaves(&self, gardener: &mut Gardener) {
        let length = self.level.finish as f32 + LOOKOUT;
        for _ in 0..gardener.count(9.0 * length) {
            let along = gardener.between(-5.0, length);
            let root = place(along, gardener.between(-7.0, 6.0), gardener.between(2.0, 6.0));
            let stuff = Stuff {
                motion: Motion::Drifting,
                phase: gardener.random.f32(),
                ..Stuff::new(GOLD, SKYLIGHT)
            };
            let (reach, side) = (
                any_direction(&mut gardener.random) * 0.13,
                any_direction(&mut gardener.random) * 0.038,
            );
            if within(self.level.cave, 2.0, along.into()) == 0.0 {
                leaf(&mut gardener.plants, stuff, root, reach, side);
            }
        }
    }
}

fn grass(gardener: &mut Gardener, site: &Site, cover: f32) {
    let dryness = 0.5 + 0.5 * flat(site.point.x / 2.7, site.point.z / 4.3);
    let colour = GREEN
        .lerp(LIME, ramp(0.0, 0.6, dryness))
        .lerp(STRAW, ramp(0.6, 1.0, dryness).max(cover - 1.2));
    let height = (0.2 + 0.16 * cover * cover + 0.2 * ramp(-0.5, 1.5, site.overstep)).min(0.75)
        * gardener.between(0.7, 1.2);
    gardener.tuft(site.point - Vec3::Y * 0.02, height, colour, site.light, site.overstep < 1.2);
}

fn fallen_leaf(gardener: &mut Gardener, site: Site) {
    let (heading, colour) =
        (level_direction(&mut gardener.random), GOLD * vec3(1.0, gardener.between(0.45, 1.1), 1.0));
    let (reach, side) = (heading * 0.1 + Vec3::Y * 0.015, heading.cross(Vec3::Y) * 0.036);
    leaf(
        &mut gardener.plants,
        Stuff::new(colour * 0.85, site.light),
        site.point + Vec3::Y * 0.01,
        reach,
        side,
    );
}

fn wildflower(gardener: &mut Gardener, site: Site) {
    let kind = (1.5 + 1.9 * flat(site.point.x / 5.0 + 9.0, site.point.z / 7.0)) as usize;
    let (height, size) = (gardener.between(0.4, 0.7), 0.065 * gardener.coarseness());
    gardener.flower(Stuff::new(PETALS[kind.min(2)], site.light), site.point, height, size);
}

/// Leaves are larger where the camera never comes near.
fn leaf_size(site: &Site) -> f32 {
    0.13 + 0.012 * site.across.hypot(site.height)
}

fn bush(gardener: &mut Gardener, site: Site) {
    let (radius, colour) =
        (gardener.between(0.6, 1.3), (0.8 * GREEN).lerp(LIME, gardener.random.f32().powi(2)));
    gardener.foliage(
        Stuff { give: 0.2, ..Stuff::new(colour, site.light * 1.2) },
        site.point + Vec3::Y * 0.45 * radius,
        radius,
        0.7 * leaf_size(&site),
    );
}

fn tree(gardener: &mut Gardener, site: Site) {
    let (height, colour) =
        (gardener.between(4.0, 6.5), LIME.lerp(GOLD, ramp(0.1, 0.5, gardener.random.f32())));
    let lean = Vec3::X * -0.2 * site.across.signum();
    gardener.tree(Stuff::new(colour, site.light * 1.3), site.point, height, lean, leaf_size(&site));
}
