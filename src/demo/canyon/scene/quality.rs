//! The settings for how finely the scene is built, and how far ahead it is drawn.

use super::camera;

pub(super) const GRASS_RANGE: f32 = 36.0;

#[derive(Clone, Copy)]
pub(super) struct Quality {
    /// `World::new` explains `spacing` and `detail`.
    pub spacing: f32,
    pub detail: f32,
    /// The shadow map's texels per metre.
    pub shadow_texels: f32,
    /// The distances ahead to which rock and plants are drawn.
    pub rock_range: f32,
    pub plant_range: f32,
}

impl Quality {
    pub const FINE: Self = Self {
        spacing: 0.32,
        detail: 1.0,
        shadow_texels: 14.0,
        rock_range: camera::FAR,
        plant_range: 90.0,
    };
    /// The quality for drawing live on a software renderer.
    pub const ROUGH: Self = Self {
        spacing: 0.85,
        detail: 0.1,
        shadow_texels: 5.0,
        rock_range: 85.0,
        plant_range: 45.0,
    };
}
