//! The canyon's picture, a pure function of a state's visible variables.
//!
//! They fall in two. The `Backdrop` decides most of the picture, and dozens of states share one. The
//! `Seed` changes nothing further than `REACH` from itself.

mod bakery;
mod camera;
mod canvas;
mod model;
mod moving;
mod painter;
mod pipelines;
#[cfg(test)]
mod tests;
mod world;

use anyhow::{Result, anyhow};
pub(crate) use bakery::Bakery;
use bytemuck::{Pod, Zeroable};
use camera::{Camera, Window};
use canvas::Canvas;
use glam::{Vec3, Vec4};
use painter::Painter;

use super::Canyon;
use super::ground::{ease, within};
use super::level::{Fork, Level};
use super::state::{BRIDGE, GUST, SPLASH, State};
use crate::player::gpu::{Gpu, Patch, Scene};

/// The seed's light, shadow, ripples and sparks all end here.
const REACH: f32 = 1.7;
const SPLASH_REACH: f32 = 2.6;
const GRASS_RANGE: f32 = 36.0;

#[derive(Clone, Copy)]
struct Quality {
    /// As for `World::new`.
    spacing: f32,
    detail: f32,
    /// To the metre.
    shadow_texels: f32,
    /// How far ahead each is drawn.
    rock_range: f32,
    plant_range: f32,
}

impl Quality {
    const FINE: Self = Self {
        spacing: 0.32,
        detail: 1.0,
        shadow_texels: 14.0,
        rock_range: camera::FAR,
        plant_range: 90.0,
    };
    /// For drawing live with no GPU.
    const ROUGH: Self = Self {
        spacing: 0.85,
        detail: 0.1,
        shadow_texels: 5.0,
        rock_range: 85.0,
        plant_range: 45.0,
    };

    fn is_fine(&self) -> bool {
        self.detail >= 0.5
    }
}

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Backdrop {
    time: f32,
    cameras: [f32; 2],
    /// The seed's place, which the swarm follows.
    along: f32,
    bridge: f32,
    gust: f32,
}

impl Backdrop {
    fn of(state: &State) -> Self {
        // Rounding errors would otherwise tell apart states that reached one tick by different lanes.
        let round = |value: f64| ((value * 4096.0).round() / 4096.0) as f32 + 0.0;
        let (bridge, gust) = (round(state.event_timers[BRIDGE]), round(state.event_timers[GUST]));
        Self {
            time: round(state.global_timer),
            cameras: state.cameras.map(round),
            along: round(state.along()),
            bridge,
            gust,
        }
    }
}

/// shaders/canyon/common.wgsl explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Seed {
    position_and_wetness: Vec4,
    velocity_and_crash: Vec4,
    splash_and_age: Vec4,
}

impl Seed {
    /// Far behind the camera.
    const ABSENT: Self = Self {
        position_and_wetness: Vec4::new(0.0, 0.0, 1e3, 0.0),
        velocity_and_crash: Vec4::ZERO,
        splash_and_age: Vec4::ZERO,
    };

    fn of(level: &Level, state: &State) -> Self {
        let (along, across, age) = (state.along(), state.across(), state.event_timers[SPLASH]);
        let height = state.position.y - super::ground::datum(along) - level.terrace(along, across);
        let wetness =
            ease(0.05, 0.2, level.water(along, across)) * within([-1.0, 0.4], 0.15, height);
        // Where it went in is not kept, so it is traced back, and then drifts to the middle of the lane.
        let splash = level.pool().filter(|_| age > 0.0).map_or(Vec3::ZERO, |fork| {
            let (entry, traced) =
                (fork.start + Fork::SPLASH + 0.5, across - 0.5 * state.velocity.x * age.min(0.2));
            let across = traced + (fork.side * Fork::LANE - traced) * 0.5 * ease(0.1, 0.6, age);
            // The seed's rush carries it on, which keeps it in the picture.
            let along = entry + 5.0 * age;
            world::place(along as f32, across as f32, level.terrace(along, across) as f32)
        });
        Self {
            position_and_wetness: state.position.as_vec3().extend(wetness as f32),
            velocity_and_crash: state
                .velocity
                .as_vec3()
                .extend(f32::from(state.velocity == glam::DVec3::ZERO)),
            splash_and_age: splash.extend(age as f32),
        }
    }

    fn is_splashing(&self) -> bool {
        self.splash_and_age.w > 0.0
    }

    fn is_wet(&self) -> bool {
        self.position_and_wetness.w > 0.0 || self.is_splashing()
    }

    /// All that it changes.
    fn window(&self, camera: &Camera) -> Window {
        let own = camera.window_on(self.position_and_wetness.truncate(), REACH);
        match self.is_splashing() {
            true => own.with(camera.window_on(self.splash_and_age.truncate(), SPLASH_REACH)),
            false => own,
        }
    }
}

/// The scene for a window.
pub(crate) struct Live {
    painter: Painter,
    canvas: Option<Canvas>,
}

impl Live {
    pub(crate) fn new(gpu: &Gpu, canyon: Canyon) -> Self {
        let quality = if gpu.is_software() { Quality::ROUGH } else { Quality::FINE };
        Self { painter: Painter::new(gpu, canyon, quality), canvas: None }
    }
}

impl Scene for Live {
    fn draw(&mut self, gpu: &Gpu, size: [u32; 2], state: &[f64]) -> Result<wgpu::TextureView> {
        let state = State::of(state).map_err(|cause| anyhow!(cause))?;
        self.canvas.take_if(|canvas| canvas.size != size);
        let canvas = self.canvas.get_or_insert_with(|| self.painter.canvas(gpu, size, 1));
        let stage = self.painter.draw_backdrop(gpu, canvas, Backdrop::of(&state));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let seed = Seed::of(self.painter.canyon.level, &state);
        self.painter.finish(
            gpu,
            &mut encoder,
            (canvas, &stage),
            Some((0, &seed)),
            Patch::whole(size),
        );
        gpu.queue.submit([encoder.finish()]);
        Ok(canvas.picture.clone())
    }
}
