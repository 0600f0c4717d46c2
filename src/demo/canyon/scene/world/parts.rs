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
/// The seed's own colour, for whatever helps it.
pub(in crate::demo::canyon::scene) const FRIENDLY: Vec3 = vec3(0.2, 0.9, 0.7);
/// For whatever ends the run.
pub(in crate::demo::canyon::scene) const DEADLY: Vec3 = vec3(1.0, 0.02, 0.2);

/// What the next part is made of.
#[derive(Clone, Copy)]
pub(in crate::demo::canyon::scene) struct Material {
    pub colour: Vec3,
    pub glow: f32,
    pub light: Vec3,
    pub motion: Motion,
    /// These go from 0 to 1: how far it moves, where it is in its rhythm, and when it grows.
    pub give: f32,
    pub phase: f32,
    pub birth: f32,
}

impl Material {
    pub fn new(colour: Vec3, light: Vec3) -> Self {
        Self {
            colour,
            glow: 0.0,
            light,
            motion: Motion::Swaying,
            give: 0.0,
            phase: 0.0,
            birth: 0.0,
        }
    }

    /// `thinness` lets the sun shine through.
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

pub(in crate::demo::canyon::scene) fn between(random: &mut Rng, from: f32, to: f32) -> f32 {
    from + (to - from) * random.f32()
}

pub(in crate::demo::canyon::scene) fn level_direction(random: &mut Rng) -> Vec3 {
    let (sin, cos) = (TAU * random.f32()).sin_cos();
    vec3(cos, 0.0, sin)
}

pub(in crate::demo::canyon::scene) fn any_direction(random: &mut Rng) -> Vec3 {
    let up = between(random, -1.0, 1.0);
    level_direction(random) * (1.0 - up * up).sqrt() + Vec3::Y * up
}

/// A diamond from `root` to `root + reach`, whose width lies toward `side`.
pub(in crate::demo::canyon::scene) fn leaf(
    mesh: &mut Mesh,
    material: Material,
    root: Vec3,
    reach: Vec3,
    side: Vec3,
) {
    let normal = reach.cross(side);
    let (middle, wing) =
        (root + 0.45 * reach, normal.cross(reach).normalize_or_zero() * side.length());
    mesh.strip(
        [root, middle - wing, middle + wing, root + reach]
            .map(|point| material.vertex(point, root, normal, 1.0)),
    );
}

/// A tube along a path. `material` gives the material for each share of the way.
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
        let (material, radius) = (material(share), radii[0] + (radii[1] - radii[0]) * share);
        (0..=sides).map(move |side| {
            let (sin, cos) = (TAU * side as f32 / sides as f32).sin_cos();
            let outward = first * cos + second * sin;
            // Ridges and furrows, as in bark.
            let grain = solid(centre * 2.0 + outward * 1.7);
            Material { colour: material.colour * (1.0 + 0.6 * grain), ..material }.vertex(
                centre + outward * radius * (1.0 + 0.16 * grain),
                centre,
                outward,
                0.0,
            )
        })
    };
    mesh.sheet(sides + 1, path.iter().enumerate().flat_map(ring));
}
