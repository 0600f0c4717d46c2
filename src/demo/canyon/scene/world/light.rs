//! Works out the ambient light at each vertex of the rock: from the sky, and bounced off other rock.
//!
//! Rays are traced once, to patches of rock. Light then bounces between the patches with no more tracing.

use std::f32::consts::TAU;

use glam::{USizeVec3, Vec3, vec3};
use rayon::prelude::*;

use super::environment::{SKYLIGHT, SUN, SUNLIGHT};
use super::field::Field;
use super::surface::Surface;

const RAYS: usize = 16;
const BOUNCES: usize = 4;
/// The number of grid cells along a patch's side.
const PATCH: usize = 4;
const SKY: u32 = u32::MAX;
const ROCK: Vec3 = vec3(0.6, 0.33, 0.19);
const SAND: Vec3 = vec3(0.5, 0.35, 0.18);

/// Light that has bounced often is pure red. A little blue keeps the deepest shade from looking flat.
const FILL: Vec3 = vec3(0.0, 0.025, 0.09);

/// The light that one vertex's rays found.
struct Traced {
    /// The patch that each ray hit, or `SKY`.
    hits: [u32; RAYS],
    /// The share of the sun's light that falls on the vertex.
    sun: f32,
    /// The patch that the vertex itself is in.
    patch: u32,
}

pub(super) fn ambient(field: &Field, surface: &Surface) -> Vec<Vec3> {
    let patches = field.size / PATCH + 1;
    let patch = |node: USizeVec3| {
        ((node.z / PATCH * patches.x + node.x / PATCH) * patches.y + node.y / PATCH) as u32
    };
    let trace = |(number, (&point, &normal)): (usize, (&Vec3, &Vec3))| {
        let from = point + normal * field.spacing * 0.8;
        let (first, second) = normal.any_orthonormal_pair();
        let mut random = fastrand::Rng::with_seed(number as u64);
        let turn = random.f32();
        let shift = random.f32();
        let hits: [u32; RAYS] = std::array::from_fn(|ray| {
            let outward = (ray as f32 + shift) / RAYS as f32;
            let (sin, cos) = (TAU * (turn + 0.618 * ray as f32)).sin_cos();
            let direction =
                (first * cos + second * sin) * outward.sqrt() + normal * (1.0 - outward).sqrt();
            field.hit(from, direction).map_or(SKY, |(_, node)| patch(node))
        });
        let sunlit = normal.dot(SUN) > 0.0 && field.hit(from, SUN).is_none();
        let sun = f32::from(sunlit) * normal.dot(SUN);
        Traced { hits, sun, patch: field.nearest(point).map_or(0, patch) }
    };
    let traced: Vec<_> =
        surface.points.par_iter().zip(&surface.normals).enumerate().map(trace).collect();

    let mut ambient = vec![0.3 * SKYLIGHT; traced.len()];
    for _ in 0..BOUNCES {
        let mut sums = vec![(Vec3::ZERO, 0.0); patches.element_product()];
        for ((traced, ambient), normal) in traced.iter().zip(&ambient).zip(&surface.normals) {
            let (sum, count) = &mut sums[traced.patch as usize];
            *sum += ROCK.lerp(SAND, normal.y.max(0.0).powi(4)) * (SUNLIGHT * traced.sun + *ambient);
            *count += 1.0;
        }
        let gather = |(Traced { hits, .. }, ambient): (&Traced, &mut Vec3)| {
            let seen = |&hit: &u32| match sums.get(hit as usize) {
                None => SKYLIGHT,
                Some(&(sum, count)) if count > 0.0 => sum / count,
                // The ray went in too deep to tell which patch it met.
                Some(_) => ROCK * *ambient,
            };
            *ambient = hits.iter().map(seen).sum::<Vec3>() / RAYS as f32;
        };
        traced.par_iter().zip(&mut ambient).for_each(gather);
    }
    (0..3).for_each(|_| surface.blur(&mut ambient));
    ambient.iter_mut().for_each(|light| *light += FILL);
    ambient
}
