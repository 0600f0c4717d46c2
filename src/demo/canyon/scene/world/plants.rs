//! Builds each kind of plant out of blades, leaves and stems.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec3, vec3};

use super::mesh::{Mesh, Motion};
use super::parts::{
    BARK, GREEN, LIME, Material, any_direction, between, horizontal_direction, leaf, stem,
};

/// A halo in the air round something that shines.
pub(in crate::demo::canyon::scene) struct Glow {
    pub centre: Vec3,
    pub radius: f32,
    pub light: Vec3,
}

/// Adds plants to its meshes. With less `detail` their parts are fewer and larger.
pub(super) struct PlantBuilder {
    pub grass: Mesh,
    pub verge: Mesh,
    pub plants: Mesh,
    pub glows: Vec<Glow>,
    pub random: Rng,
    pub detail: f32,
}

impl PlantBuilder {
    pub fn new(detail: f32) -> Self {
        let (grass, verge, plants, glows) = Default::default();
        Self { grass, verge, plants, glows, random: Rng::with_seed(1), detail }
    }

    pub fn between(&mut self, from: f32, to: f32) -> f32 {
        between(&mut self.random, from, to)
    }

    pub fn count(&mut self, at_full_detail: f32) -> usize {
        (at_full_detail * self.detail + self.random.f32()) as usize
    }

    /// Returns the factor by which parts grow, so that they cover about the same area at any detail.
    pub fn coarseness(&self) -> f32 {
        self.detail.powf(-0.42)
    }

    pub fn tuft(&mut self, root: Vec3, height: f32, colour: Vec3, light: Vec3, is_on_track: bool) {
        for _ in 0..5 {
            let outward = horizontal_direction(&mut self.random);
            let root = root + outward * self.between(0.0, 0.12) * self.coarseness();
            let height = height * self.between(0.55, 1.0);
            let lean = outward * height * self.between(0.15, 0.75);
            let side = (Vec3::X + 0.7 * horizontal_direction(&mut self.random)).normalize()
                * 0.017
                * self.coarseness().powi(2).min(4.0);
            let colour = colour * self.between(0.75, 1.3);
            let phase = self.random.f32();
            let vertex = |(share, width): (f32, f32)| {
                let material = Material {
                    motion: Motion::Grass,
                    give: share,
                    phase,
                    birth: height,
                    ..Material::new(colour * (0.45 + 0.8 * share), light)
                };
                let point = root + Vec3::Y * height * share + lean * share * share + side * width;
                material.vertex(point, root, Vec3::Y + 0.7 * outward, 1.0)
            };
            let outline: &[_] = if self.detail < 0.5 {
                &[(0.0, -1.0), (0.0, 1.0), (1.0, 0.0)]
            } else {
                &[(0.0, -1.0), (0.0, 1.0), (0.55, -0.8), (0.55, 0.8), (1.0, 0.0)]
            };
            if is_on_track { &mut self.grass } else { &mut self.verge }
                .strip(outline.iter().copied().map(vertex));
        }
    }

    pub fn flower(&mut self, material: Material, root: Vec3, height: f32, size: f32) {
        let head = root + (Vec3::Y + 0.25 * horizontal_direction(&mut self.random)) * height;
        let material = Material { give: 0.25, phase: self.random.f32(), ..material };
        let stalk = Material { colour: GREEN, glow: 0.0, ..material };
        let foot = [-0.01, 0.01].map(|side| {
            Material { give: 0.0, ..stalk }.vertex(root + Vec3::X * side, root, Vec3::Y, 1.0)
        });
        self.plants.strip(foot.into_iter().chain([stalk.vertex(head, root, Vec3::Y, 1.0)]));
        let facing = (vec3(0.0, 1.0, 0.7) + 0.5 * any_direction(&mut self.random)).normalize();
        let (first, second) = facing.any_orthonormal_pair();
        for (sin, cos) in (0..5u8).map(|petal| (TAU * f32::from(petal) / 5.0).sin_cos()) {
            let outward = first * cos + second * sin;
            let reach = (outward + 0.3 * facing) * size;
            leaf(&mut self.plants, material, head, reach, outward.cross(facing) * 0.36 * size);
        }
    }

    /// Adds a fern: fronds that arch out of one point, each a row of leaflets.
    pub fn fern(&mut self, root: Vec3, size: f32, colour: Vec3, light: Vec3) {
        let leaflets = if self.detail < 0.5 { 3 } else { 9 };
        for _ in 0..7 {
            let outward = horizontal_direction(&mut self.random);
            let rise = self.between(0.9, 1.9);
            let phase = self.random.f32();
            let colour = colour * self.between(0.7, 1.3);
            for share in (1..=leaflets).map(|at| at as f32 / leaflets as f32) {
                let point =
                    root + (outward * share + Vec3::Y * share * (rise - 0.9 * share)) * size;
                let material = Material {
                    give: 0.4 * share,
                    phase,
                    ..Material::new(colour * (0.6 + 0.6 * share), light)
                };
                let onward =
                    (outward + Vec3::Y * (rise - 1.8 * share)) * size * 0.62 / leaflets as f32;
                for side in [-1.0, 1.0] {
                    let tip = point
                        + outward.cross(Vec3::Y) * side * size * 0.3 * (1.15 - share)
                        + onward;
                    let corners = [point - onward, point + onward * 0.6, tip];
                    self.plants.strip(corners.map(|at| material.vertex(at, root, Vec3::Y, 1.0)));
                }
            }
        }
    }

    /// Adds a cloud of leaves, which is darker inside and below.
    pub fn foliage(&mut self, material: Material, centre: Vec3, radius: f32, leaf_size: f32) {
        let tint = self.between(0.75, 1.25);
        for _ in 0..self.count(5.5 * (radius / leaf_size).powi(2)) {
            let offset = any_direction(&mut self.random) * self.random.f32().powf(0.4);
            let colour = material.colour
                * tint
                * vec3(self.between(0.8, 1.2), self.between(0.85, 1.15), 1.0);
            let light = material.light * (0.55 + 0.45 * offset.length() + 0.3 * offset.y);
            let material = Material {
                colour,
                light,
                phase: self.random.f32(),
                birth: material.birth + 0.15 * self.random.f32(),
                ..material
            };
            let size = leaf_size * self.coarseness() * self.between(0.7, 1.2);
            let reach = any_direction(&mut self.random) * size;
            let side = any_direction(&mut self.random) * 0.38 * size;
            let root = centre + offset * vec3(radius, 0.7 * radius, radius);
            leaf(&mut self.plants, material, root, reach, side);
        }
    }

    pub fn tree(&mut self, leaves: Material, root: Vec3, height: f32, lean: Vec3, leaf_size: f32) {
        let bark = Material::new(BARK, leaves.light);
        let rise = (Vec3::Y + lean) * height * 0.62;
        let trunk = self.limb(bark, root - Vec3::Y * 0.3, rise, [0.038 * height, 0.016 * height]);
        for branch in 0..7 {
            let (sin, cos) = (2.4 * branch as f32 + root.z).sin_cos();
            let reach = (vec3(cos, 0.0, sin) * self.between(0.7, 1.25)
                + Vec3::Y * self.between(0.3, 0.9)
                + lean)
                * height
                * 0.34;
            let limb =
                self.limb(bark, trunk[3 + branch % 3], reach, [0.017 * height, 0.004 * height]);
            for (at, radius) in [(5, 0.19), (3, 0.15)] {
                let material = Material { give: 0.35, birth: self.between(0.0, 0.6), ..leaves };
                self.foliage(material, limb[at], radius * height, leaf_size);
            }
        }
    }

    fn limb(&mut self, bark: Material, from: Vec3, reach: Vec3, radii: [f32; 2]) -> Vec<Vec3> {
        let crook = any_direction(&mut self.random) * reach.length() * 0.09;
        let path: Vec<Vec3> = (0..=5u8)
            .map(|at| f32::from(at) / 5.0)
            .map(|share| from + reach * share + crook * (5.0 * share).sin())
            .collect();
        let fine_sides = if radii[0] > 0.15 { 12 } else { 5 };
        let sides = if self.detail < 0.5 { 3 } else { fine_sides };
        stem(&mut self.plants, &path, radii, sides, |_| bark);
        path
    }

    /// Adds a clump of glowing toadstools.
    pub fn toadstools(&mut self, root: Vec3, light: Vec3) {
        const COLOUR: Vec3 = vec3(0.08, 0.36, 1.0);
        for _ in 0..5 {
            let outward = horizontal_direction(&mut self.random);
            let height = self.between(0.12, 0.5);
            let head = root + outward * self.between(0.1, 0.45) + Vec3::Y * height;
            let stalk = Material { glow: 0.06, ..Material::new(vec3(0.3, 0.45, 0.7), light) };
            let foot = head - Vec3::Y * (height + 0.1) - outward * 0.1;
            stem(&mut self.plants, &[foot, head], [0.025, 0.015], 4, |_| stalk);
            let width = 0.05 + 0.24 * height;
            let cap =
                |share: f32| Material { glow: 0.7 - 0.6 * share, ..Material::new(COLOUR, light) };
            let [brim, shoulder, crown] =
                [0.0, 0.45, 0.65].map(|rise| head + Vec3::Y * rise * width);
            stem(&mut self.plants, &[brim, shoulder], [width, 0.65 * width], 8, |share| {
                cap(0.7 * share)
            });
            stem(&mut self.plants, &[shoulder, crown], [0.65 * width, 0.0], 8, |share| {
                cap(0.7 + 0.3 * share)
            });
        }
        self.glows.push(Glow { centre: root + Vec3::Y * 0.4, radius: 0.95, light: 0.22 * COLOUR });
    }

    /// Adds a creeper that hangs from `root`, and may end in a glowing bud.
    pub fn creeper(&mut self, root: Vec3, length: f32, light: Vec3, has_lantern: bool) {
        let phase = self.random.f32();
        let colour = GREEN.lerp(LIME, self.random.f32());
        let material = |drop: f32| Material {
            motion: Motion::Hanging,
            give: drop / 4.0,
            phase,
            ..Material::new(colour, light)
        };
        let thread =
            (0..=9u8).map(|at| (f32::from(at / 2) / 4.0 * length, f32::from(at % 2) * 0.02));
        self.plants.strip(thread.map(|(drop, side)| {
            material(drop).vertex(root + vec3(side, -drop, 0.0), root, Vec3::Z, 0.0)
        }));
        for _ in 0..self.count(13.0 * length) {
            let drop = length * self.random.f32();
            let size = self.between(0.11, 0.2) * self.coarseness();
            let reach = (horizontal_direction(&mut self.random) - Vec3::Y * 0.9).normalize() * size;
            let side = horizontal_direction(&mut self.random) * 0.36 * size;
            leaf(&mut self.plants, material(drop), root - Vec3::Y * drop, reach, side);
        }
        for side in [Vec3::X, Vec3::Z].into_iter().filter(|_| has_lantern) {
            let lantern = Material { colour: vec3(1.0, 0.42, 0.07), glow: 0.7, ..material(length) };
            leaf(&mut self.plants, lantern, root - Vec3::Y * length, Vec3::Y * -0.13, side * 0.042);
        }
    }
}
