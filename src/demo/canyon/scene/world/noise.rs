//! Value noise from -1 to 1, with features about one unit across.

use glam::{Vec3, vec3};

fn hash(x: i32, y: i32, z: i32) -> f32 {
    let mixed =
        x.wrapping_mul(0x27d4_eb2d) ^ y.wrapping_mul(0x1656_67b1) ^ z.wrapping_mul(0x2c1b_3c6d);
    (mixed ^ (mixed >> 15)).wrapping_mul(0x297a_2d39) as f32 / i32::MAX as f32
}

/// Returns a value's floor and its eased fraction. `f32::floor` would be a slow library call on plain x86-64.
fn split(value: f32) -> (i32, f32) {
    let whole = value as i32 - i32::from(value < 0.0);
    let rest = value - whole as f32;
    (whole, rest * rest * (3.0 - 2.0 * rest))
}

pub(super) fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

pub(super) fn solid(point: Vec3) -> f32 {
    let [(x, across), (y, up), (z, deep)] = point.to_array().map(split);
    let row = |y, z| mix(hash(x, y, z), hash(x + 1, y, z), across);
    mix(mix(row(y, z), row(y + 1, z), up), mix(row(y, z + 1), row(y + 1, z + 1), up), deep)
}

pub(super) fn flat(x: f32, y: f32) -> f32 {
    solid(vec3(x, y, 0.0))
}

/// Returns noise in one dimension. Each `strand` gives a different curve.
pub(super) fn line(at: f32, strand: i32) -> f32 {
    let (whole, share) = split(at);
    mix(hash(whole, strand, 7), hash(whole + 1, strand, 7), share)
}

/// Smoothstep: the same as `ground::ease`, for `f32`.
pub(super) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
