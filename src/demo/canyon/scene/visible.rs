//! The two parts of a state that its picture depends on. The `Backdrop` decides most of the picture, and
//! dozens of states share one. The `Seed` is the hero, and changes nothing further than `REACH` from itself.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};

use super::camera::{Camera, ScreenRect};
use super::world::place;
use crate::demo::canyon::Canyon;
use crate::demo::canyon::course::{Course, Fork, Gap};
use crate::demo::canyon::ground::{datum, ease, within};
use crate::demo::canyon::state::{BRIDGE, GUST, SPLASH, State};

/// The seed's light, shadow, ripples and sparks all end within this distance of it.
pub(super) const REACH: f32 = 1.7;
pub(super) const SPLASH_REACH: f32 = 2.6;
pub(super) const SPARKS: u32 = 28;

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

    pub fn camera(&self, course: &Course, [width, height]: [u32; 2]) -> Camera {
        Camera::new(course, self.time, self.cameras, width as f32 / height as f32)
    }
}

/// shaders/canyon/common.wgsl explains the fields.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Seed {
    position_and_crash: Vec4,
    velocity_and_ground: Vec4,
    splash_and_age: Vec4,
    wetness: Vec2,
    grass: Vec2,
    /// Only the first number is used.
    has_ground: Vec4,
}

impl Seed {
    pub fn of(canyon: &Canyon, camera: &Camera, state: &State) -> Self {
        let course = canyon.course;
        let along = state.along();
        let across = state.across();
        let ground = datum(along) + course.relief(along, across);
        let in_chasm = |gap: &Gap| within([0.4, Gap::LENGTH - 0.4], 0.8, along - gap.start);
        let has_ground = match canyon.bridge_under(state, along, across) {
            Some(_) => 1.0,
            None => 1.0 - course.gaps.iter().map(in_chasm).sum::<f64>(),
        };
        let touching = has_ground * within([-1.0, 0.4], 0.25, state.position.y - ground);
        // Each side is a mean over a metre, so that the figures on either side of a shore differ little.
        let on_each_side = |amount: &dyn Fn(f64) -> f64| {
            Vec2::from([-1.0, 1.0].map(|side| {
                let amounts =
                    (0..8).map(|step| amount(across + side * (0.15 * f64::from(step) - 0.2)));
                (touching * amounts.sum::<f64>() / 8.0) as f32
            }))
        };
        let has_crashed = state.velocity == glam::DVec3::ZERO;
        Self {
            position_and_crash: state.position.as_vec3().extend(f32::from(has_crashed)),
            velocity_and_ground: state.velocity.as_vec3().extend(ground as f32),
            splash_and_age: splash(course, camera, state).unwrap_or_default(),
            wetness: on_each_side(&|across| ease(0.05, 0.2, course.water(along, across))),
            grass: on_each_side(&|across| course.grass(along, across).min(1.0)),
            has_ground: Vec4::X * has_ground as f32,
        }
    }

    pub fn position(&self) -> Vec3 {
        self.position_and_crash.truncate()
    }

    /// Returns the point of the ground or the water that is under the seed.
    pub fn ground(&self) -> Vec3 {
        self.position().with_y(self.velocity_and_ground.w)
    }

    pub fn is_splashing(&self) -> bool {
        self.splash_and_age.w > 0.0
    }

    pub fn is_in_grass(&self) -> bool {
        self.grass != Vec2::ZERO
    }

    /// Returns the part of the picture that the seed can change.
    pub fn rect(&self, camera: &Camera) -> ScreenRect {
        let own = camera.rect_around(self.position(), REACH);
        match self.is_splashing() {
            true => own.with(camera.rect_around(self.splash_and_age.truncate(), SPLASH_REACH)),
            false => own,
        }
    }
}

/// Returns the splash's middle and age, if there is a splash.
fn splash(course: &Course, camera: &Camera, state: &State) -> Option<Vec4> {
    let age = state.event_timers[SPLASH];
    let fork = course.pool().filter(|_| age > 0.0)?;
    let lane = fork.side * Fork::LANE;
    // The splash falls behind the seed, but drifts forward enough to stay in the picture.
    let along = fork.start + Fork::SPLASH + 0.5 + 5.0 * age;
    let in_lane = place(along as f32, lane as f32, course.terrace(along, lane) as f32);
    // The state does not record where the seed hit the water. The splash lies as far from the lane's middle in the
    // picture as the seed does, so it stays in its place when a figure is moved.
    let nearness = camera.depth_of(in_lane) / camera.depth_of(state.position.as_vec3()).max(1.0);
    Some((in_lane + Vec3::X * (state.across() - lane) as f32 * nearness).extend(age as f32))
}
