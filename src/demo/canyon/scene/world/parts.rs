//! The colours, materials, leaves and stems that plants, props and moths are all built from.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec3, vec3};

use super::mesh::{Mesh, Motion, Vertex, bytes, pack_colour, pack_light, pack_normal};
use super::noise::solid;

pub(super) const GREEN: Vec3 = vec3(0.06, 0.17, 0.03);
pub(super) const LIME: Vec3 = vec3(0.17, 0.27, 0.04);
pub(super) const GOLD: Vec3 = vec3(0.62, 0.33, 0.03);
pub(super) const BARK: Vec3 = vec3(0.15, 0.11, 0.075);
/// The seed's own colour, which marks whatever helps it.
pub(crate) const FRIENDLY: Vec3 = vec3(0.2, 0.9, 0.7);
/// The colour that marks whatever ends the run.
pub(crate) const DEADLY: Vec3 = vec3(1.0, 0.02, 0.2);

/// The colour, light and motion of one part of a plant.
#[derive(Clone, Copy)]
pub(crate) struct Material {
    pub colour: Vec3,
    pub glow: f32,
    pub light: Vec3,
    pub motion: Motion,
    /// How far the part moves, its phase in that motion, and the time at which it grows, each from 0 to 1.
    /// Grass is always grown, so its `birth` holds the blade's height in metres.
    pub give: f32,
    pub phase: f32,
    pub birth: f32,
}

impl Material {
    pub fn new(colour: Vec3, light: Vec3) -> Self {
        let motion = Motion::Swaying;
        Self { colour, glow: 0.0, light, motion, give: 0.0, phase: 0.0, birth: 0.0 }
    }

    /// Returns a vertex of this material. `thinness` is how much the sun shines through it.
    pub fn vertex(&self, position: Vec3, root: Vec3, normal: Vec3, thinness: f32) -> Vertex {
        let [give, phase, birth, _] = bytes(vec3(self.give, self.phase, self.birth), 0.0);
        Vertex {
            position,
            root,
            normal: pack_normal(normal, thinness),
            light: pack_light(self.light, 0.0),
            colour: pack_colour(self.colour, self.glow),
            motion: [self.motion as u8, give, phase, birth],
        }
    }
}

pub(crate) fn between(random: &mut Rng, from: f32, to: f32) -> f32 {
    from + (to - from) * random.f32()
}

pub(crate) fn horizontal_direction(random: &mut Rng) -> Vec3 {
    let (sin, cos) = (TAU * random.f32()).sin_cos();
    vec3(cos, 0.0, sin)
}

pub(crate) fn any_direction(random: &mut Rng) -> Vec3 {
    let up = between(random, -1.0, 1.0);
    horizontal_direction(random) * (1.0 - up * up).sqrt() + Vec3::Y * up
}

/// Adds a diamond from `root` to `root + reach`, whose width lies toward `side`.
pub(crate) fn leaf(mesh: &mut Mesh, material: Material, root: Vec3, reach: Vec3, side: Vec3) {
    let normal = reach.cross(side);
    let middle = root + 0.45 * reach;
    let wing = normal.cross(reach).normalize_or_zero() * side.length();
    let corners = [root, middle - wing, middle + wing, root + reach];
    mesh.strip(corners.map(|point| material.vertex(point, root, normal, 1.0)));
}

/// Adds a tube along a path. `material` is given the share of the way along the path, from 0 to 1.
pub(super) fn stem(
    mesh: &mut Mesh,
    path: &[Vec3],
    radii: [f32; 2],
    sides: usize,
    material: impl Fn(f32) -> Material,
) {
    let (first, second) =
        (path[path.len() - 1] - path[0]).normalize_or(Vec3::Y).any_orthonormal_pair();
    let ring = |(at, &centre): (usize, &Vec3)| {
        let share = at as f32 / (path.len() - 1) as f32;
        let material = material(share);
        let radius = radii[0] + (radii[1] - radii[0]) * share;
        (0..=sides).map(move |side| {
            let (sin, cos) = (TAU * side as f32 / sides as f32).sin_cos();
            let outward = first * cos + second * sin;
            // Noise gives the stem ridges and furrows, as in bark.
            let grain = solid(centre * 2.0 + outward * 1.7);
            let material = Material { colour: material.colour * (1.0 + 0.6 * grain), ..material };
            material.vertex(centre + outward * radius * (1.0 + 0.16 * grain), centre, outward, 0.0)
        })
    };
    mesh.sheet(sides + 1, path.iter().enumerate().flat_map(ring));
}
