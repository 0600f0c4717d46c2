//! The two parts of a state that its picture depends on. The `Backdrop` decides most of the picture, and
//! dozens of states share one. The `Seed` is the hero, and changes nothing further than `REACH` from itself.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::camera::{Camera, ScreenRect};
use super::world::place;
use crate::demo::canyon::course::{Course, Fork};
use crate::demo::canyon::ground::{datum, ease, within};
use crate::demo::canyon::state::{BRIDGE, GUST, SPLASH, State};

/// The seed's light, shadow, ripples and sparks all end within this distance of it.
pub(super) const REACH: f32 = 1.7;
pub(super) const SPLASH_REACH: f32 = 2.6;

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Backdrop {
    pub time: f32,
    pub cameras: [f32; 2],
    /// The seed's place, which the swarm follows.
    pub along: f32,
    pub bridge: f32,
    pub gust: f32,
}

impl Backdrop {
    pub fn of(state: &State) -> Self {
        // Rounding errors would otherwise tell apart states that reached one tick by different lanes.
        let round = |value: f64| ((value * 4096.0).round() / 4096.0) as f32 + 0.0;
        Self {
            time: round(state.global_timer),
            cameras: state.cameras.map(round),
            along: round(state.along()),
            bridge: round(state.event_timers[BRIDGE]),
            gust: round(state.event_timers[GUST]),
        }
    }
}

/// shaders/canyon/common.wgsl explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Seed {
    pub position_and_wetness: Vec4,
    pub velocity_and_crash: Vec4,
    pub splash_and_age: Vec4,
}

impl Seed {
    /// A seed far behind the camera, for drawing a picture with no seed in it.
    pub const ABSENT: Self = Self {
        position_and_wetness: Vec4::new(0.0, 0.0, 1e3, 0.0),
        velocity_and_crash: Vec4::ZERO,
        splash_and_age: Vec4::ZERO,
    };

    pub fn of(course: &Course, state: &State) -> Self {
        let along = state.along();
        let across = state.across();
        let age = state.event_timers[SPLASH];
        let height = state.position.y - datum(along) - course.terrace(along, across);
        let wetness =
            ease(0.05, 0.2, course.water(along, across)) * within([-1.0, 0.4], 0.15, height);
        // The state does not record where the seed hit the water, so that place is traced back from its
        // velocity. The splash then drifts to the middle of the lane.
        let splash = course.pool().filter(|_| age > 0.0).map_or(Vec3::ZERO, |fork| {
            let entry = fork.start + Fork::SPLASH + 0.5;
            let traced = across - 0.5 * state.velocity.x * age.min(0.2);
            let across = traced + (fork.side * Fork::LANE - traced) * 0.5 * ease(0.1, 0.6, age);
            // The splash also moves forward behind the seed, which keeps it in the picture.
            let along = entry + 5.0 * age;
            place(along as f32, across as f32, course.terrace(along, across) as f32)
        });
        let has_crashed = state.velocity == glam::DVec3::ZERO;
        Self {
            position_and_wetness: state.position.as_vec3().extend(wetness as f32),
            velocity_and_crash: state.velocity.as_vec3().extend(f32::from(has_crashed)),
            splash_and_age: splash.extend(age as f32),
        }
    }

    pub fn is_splashing(&self) -> bool {
        self.splash_and_age.w > 0.0
    }

    pub fn is_wet(&self) -> bool {
        self.position_and_wetness.w > 0.0 || self.is_splashing()
    }

    /// Returns the part of the picture that the seed can change.
    pub fn rect(&self, camera: &Camera) -> ScreenRect {
        let own = camera.rect_around(self.position_and_wetness.truncate(), REACH);
        match self.is_splashing() {
            true => own.with(camera.rect_around(self.splash_and_age.truncate(), SPLASH_REACH)),
            false => own,
        }
    }
}
