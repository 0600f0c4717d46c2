//! Things that are placed one by one: boulders, the crags that end a run, and the bridge with its bud.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, vec3};

use super::environment::{SKYLIGHT, place};
use super::mesh::{Mesh, Motion, Vertex, pack_light, pack_normal};
use super::noise::solid;
use super::parts::{
    BARK, DEADLY, FRIENDLY, GOLD, GREEN, LIME, Material, any_direction, horizontal_direction, leaf,
    stem,
};
use super::plants::{Glow, PlantBuilder};
use super::terrain::{Spot, Terrain};
use crate::demo::canyon::course::Gap;

impl Terrain<'_> {
    pub fn add_props(&self, rock: &mut Mesh, builder: &mut PlantBuilder) {
        let length = self.course.finish as f32 + 10.0;
        for _ in 0..builder.count(9.0 * length) {
            let spot = self.floor(builder.between(-6.0, length), builder.between(-7.5, 7.5));
            // The track has only pebbles, small enough for the seed to seem to roll over them.
            let size = builder.between(0.04, 0.085)
                + 0.3 * spot.overstep.clamp(0.0, 3.0) * builder.random.f32().powi(7);
            if spot.height > -1.5 && spot.height < 2.5 {
                boulder(rock, &spot, size, 0.35 * builder.random.f32().powi(2));
            }
        }
        for crag in self.course.all_crags() {
            let spot = self.floor(crag.along as f32, crag.across as f32);
            let radius = crag.radius as f32;
            let sunken = Spot { point: spot.point - Vec3::Y * 0.2 * radius, ..spot };
            boulder(rock, &sunken, 1.08 * radius, 0.58);
            builder.glows.push(Glow {
                centre: spot.point + Vec3::Y * 0.9,
                radius: radius + 1.0,
                light: 0.2 * DEADLY,
            });
            for _ in 0..22 {
                let outward =
                    horizontal_direction(&mut builder.random) * builder.random.f32().sqrt();
                let reach = (Vec3::Y + 0.55 * outward)
                    * builder.between(0.7, 1.0)
                    * (0.75 + radius)
                    * (1.35 - 0.75 * outward.length());
                let root = spot.point + outward * radius * 0.72;
                crystal(&mut builder.plants, root, reach, 0.1 + 0.07 * radius, spot.light);
            }
        }
        self.course.gaps.iter().for_each(|gap| self.mark_ramp(builder, gap));
        if let Some((gap, across)) = self.course.bridge() {
            self.bud(builder, gap, across as f32);
            bridge(builder, gap, across as f32);
        }
    }

    /// Marks a ramp with glowing lichen, in arrowheads that point over the gap.
    fn mark_ramp(&self, builder: &mut PlantBuilder, gap: &Gap) {
        for (arrow, step) in (0..3u8).flat_map(|arrow| (-12..=12i8).map(move |step| (arrow, step)))
        {
            let side = f64::from(step) / 12.0;
            let along = gap.start - 0.5 - 1.1 * f64::from(arrow) - 0.9 * side.abs();
            let across = gap.ramp + 0.95 * side;
            let root =
                place(along as f32, across as f32, self.course.relief(along, across) as f32 + 0.04);
            let material = Material { glow: 0.3, ..Material::new(FRIENDLY, SKYLIGHT) };
            for _ in 0..3 {
                let reach = (horizontal_direction(&mut builder.random) + Vec3::Y * 0.5) * 0.12;
                leaf(&mut builder.plants, material, root, reach, reach.cross(Vec3::Y) * 0.4);
            }
        }
    }

    /// Adds the bridge's bud: a bed of glowing flowers, with roots that run on to the chasm's edge.
    fn bud(&self, builder: &mut PlantBuilder, gap: &Gap, across: f32) {
        let along = (gap.start - Gap::BUD_LEAD) as f32;
        let reach = Gap::BRIDGE_HALF_WIDTH as f32;
        for _ in 0..46 {
            let offset = horizontal_direction(&mut builder.random)
                * builder.between(0.3, 1.0).sqrt()
                * reach
                * 0.9;
            let spot = self.floor(along + offset.z, across + offset.x);
            let height = builder.between(0.15, 0.5);
            let material = Material { glow: 0.45, ..Material::new(FRIENDLY, spot.light) };
            builder.flower(material, spot.point, height, 0.11);
        }
        for strand in 0..5u8 {
            let wander = |share: f32| {
                0.4 * (f32::from(strand) - 2.0)
                    + 0.17 * (14.0 * share + 2.1 * f32::from(strand)).sin()
            };
            let point = |share: f32| {
                self.floor(along + share * (Gap::BUD_LEAD as f32 - 0.3), across + wander(share))
                    .point
            };
            let path: Vec<Vec3> = (0..=30u8).map(|at| point(f32::from(at) / 30.0)).collect();
            let material = Material::new(BARK.lerp(GREEN, 0.5), SKYLIGHT);
            stem(&mut builder.plants, &path, [0.025, 0.07], 5, |_| material);
            for (at, &point) in path.iter().cycle().take(3 * path.len()).enumerate() {
                let reach = (horizontal_direction(&mut builder.random) + Vec3::Y * 0.6) * 0.13;
                let material = if at % 4 == 0 {
                    Material { glow: 0.3, ..Material::new(FRIENDLY, SKYLIGHT) }
                } else {
                    Material::new(LIME, SKYLIGHT)
                };
                let side = reach.cross(Vec3::Y) * 0.35;
                leaf(&mut builder.plants, material, point + Vec3::Y * 0.03, reach, side);
            }
        }
    }
}

/// Adds the bridge's vines. They weave across the gap, the outer ones higher, and leaf behind their tips.
fn bridge(builder: &mut PlantBuilder, gap: &Gap, across: f32) {
    const VINES: u8 = 17;
    for vine in 0..VINES {
        let side = 2.0 * f32::from(vine) / f32::from(VINES - 1) - 1.0;
        let twist = TAU * builder.random.f32();
        let delay = builder.between(0.0, 0.15);
        let point = |share: f32| {
            let (sin, cos) = (11.0 * share + twist).sin_cos();
            let rise = 0.5 * side.powi(4) * (PI * share).sin().max(0.0).sqrt() - 0.09 + 0.05 * cos;
            let along = gap.start as f32 - 0.7 + share * (Gap::LENGTH as f32 + 1.4);
            place(along, across + 1.1 * side + 0.17 * sin, rise)
        };
        let (colour, glow) = if vine % 4 == 2 {
            (FRIENDLY, 0.22)
        } else {
            ((1.8 * BARK).lerp(LIME, builder.random.f32().powi(2)), 0.0)
        };
        let material = |share: f32| Material {
            motion: Motion::Bridge,
            birth: delay + 0.62 * share,
            glow,
            ..Material::new(colour, vec3(0.8, 0.75, 0.8))
        };
        let path: Vec<Vec3> = (0..=22u8).map(|at| point(f32::from(at) / 22.0)).collect();
        let radii = if glow > 0.0 { [0.045; 2] } else { [0.11, 0.08] };
        stem(&mut builder.plants, &path, radii, 5, material);
        for _ in 0..builder.count(8.0 + 70.0 * side.powi(4)) {
            let share = builder.random.f32();
            let size = builder.between(0.16, 0.34) * builder.coarseness().sqrt();
            let reach =
                (any_direction(&mut builder.random) + vec3(side, 0.3, 0.0)).normalize() * size;
            let (colour, glow) = if builder.random.f32() < 0.12 {
                (GOLD, 0.3)
            } else {
                (LIME * builder.between(0.4, 1.5), 0.03)
            };
            let leaves = Material { colour, glow, ..material(share + 0.15) };
            let width = any_direction(&mut builder.random) * 0.36 * size;
            leaf(&mut builder.plants, leaves, point(share), reach, width);
        }
    }
}

fn boulder(rock: &mut Mesh, spot: &Spot, size: f32, darkness: f32) {
    let (rings, sides): (u8, u8) = if size > 0.15 { (6, 10) } else { (2, 5) };
    let vertex = |(ring, side): (u8, u8)| {
        let (rise, spread) = (2.0 * f32::from(ring) / f32::from(rings) - 0.45).sin_cos();
        let (sin, cos) = (TAU * f32::from(side) / f32::from(sides)).sin_cos();
        let outward = vec3(cos * spread, rise, -sin * spread);
        let lump = |outward: Vec3| {
            outward * vec3(1.0, 0.75, 1.0) * (1.0 + 0.3 * solid(1.3 * outward + 7.0 * spot.point))
        };
        let (first, second) = outward.any_orthonormal_pair();
        let normal = (lump((outward + 0.2 * first).normalize()) - lump(outward))
            .cross(lump((outward + 0.2 * second).normalize()) - lump(outward));
        Vertex {
            position: spot.point + lump(outward) * size,
            normal: pack_normal(normal, 0.0),
            light: pack_light(spot.light * (0.55 + 0.55 * rise.max(0.0)), darkness),
            ..Vertex::default()
        }
    };
    let grid = (0..=rings).flat_map(|ring| (0..=sides).map(move |side| (ring, side)));
    rock.sheet(usize::from(sides) + 1, grid.map(vertex));
}

/// Adds a spike of dark stone with a glowing tip.
fn crystal(mesh: &mut Mesh, root: Vec3, reach: Vec3, radius: f32, light: Vec3) {
    let (first, second) = reach.normalize().any_orthonormal_pair();
    let corners = [first, second, -first, -second, first];
    for (face, pair) in corners.windows(2).enumerate() {
        let vertex = |point: Vec3, glow: f32| {
            let material = Material {
                glow: glow * (0.6 + 0.13 * face as f32),
                ..Material::new(vec3(0.03, 0.01, 0.03).lerp(DEADLY, glow.sqrt()), light)
            };
            material.vertex(point, root, pair[0] + pair[1], 0.0)
        };
        let edge = |share: f32, width: f32, glow: f32| {
            [0, 1].map(|at| vertex(root + reach * share + pair[at] * radius * width, glow))
        };
        let shaft = [edge(0.0, 1.0, 0.0), edge(0.65, 0.7, 0.03)].concat();
        mesh.strip(shaft.into_iter().chain([vertex(root + reach, 0.8)]));
    }
}
