//! The world's coordinates, its extent, and the light of its sun and sky.

use glam::{Vec3, vec3};

use crate::demo::canyon::ground::{centre, datum};

/// The direction toward the sun, which is ahead and to the left.
pub(crate) const SUN: Vec3 = vec3(-0.36, 0.48, -0.8);
pub(crate) const SUNLIGHT: Vec3 = vec3(6.0, 4.2, 2.4);
pub(crate) const SKYLIGHT: Vec3 = vec3(0.45, 0.64, 1.05);
/// The lengths of the world before the start and after the finish.
pub(crate) const BEHIND: f32 = 12.0;
pub(crate) const BEYOND: f32 = 50.0;

/// Returns the point at a distance along the canyon, across from its centre line, and above its datum.
pub(crate) fn place(along: f32, across: f32, height: f32) -> Vec3 {
    vec3(centre(along.into()) as f32 + across, datum(along.into()) as f32 + height, -along)
}
