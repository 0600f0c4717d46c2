//! The camera runs on two rails, by the clock alone, and the state's weights blend between them.

use glam::camera::rh::{proj, view};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4, vec2, vec3};

use super::world::place;
use crate::demo::canyon::course::{Course, Fork};
use crate::demo::canyon::ground::{ease, within};
use crate::demo::canyon::pace::RUN_OUT;
use crate::player::gpu::PixelRect;

const NEAR: f32 = 0.25;
pub(super) const FAR: f32 = 150.0;
/// Every shape of picture sees at least these half-angles of view, given as tangents across and up.
const LEAST_VIEW: Vec2 = vec2(0.96, 0.54);

pub(in crate::demo::canyon) struct Camera {
    pub eye: Vec3,
    pub forward: Vec3,
    /// The vectors from the picture's centre to its right and top edges, at a depth of one.
    pub right: Vec3,
    pub up: Vec3,
    pub clip_from_world: Mat4,
    pub exposure: f32,
    /// The progress of the ending, from 0 to 1.
    pub finale: f32,
}

/// A rectangle of the picture, given by its lowest and highest corners. The whole picture spans -1 to 1.
#[derive(Clone, Copy)]
pub(super) struct ScreenRect(pub [Vec2; 2]);

impl ScreenRect {
    pub const WHOLE: Self = Self([Vec2::NEG_ONE, Vec2::ONE]);

    /// Returns the pixels that cover the rectangle, clipped to the picture.
    pub fn pixels(self, size: [u32; 2]) -> PixelRect {
        let Self([low, high]) = self;
        let size = UVec2::from(size);
        let pixel = |point: Vec2| (point * vec2(0.5, -0.5) + 0.5) * size.as_vec2();
        let first = pixel(vec2(low.x, high.y)).as_uvec2().min(size - 1);
        let end = pixel(vec2(high.x, low.y)).ceil().as_uvec2().clamp(first + 1, size);
        PixelRect { left: first.x, top: first.y, width: end.x - first.x, height: end.y - first.y }
    }

    pub fn with(self, Self([low, high]): Self) -> Self {
        Self([self.0[0].min(low), self.0[1].max(high)])
    }
}

impl Camera {
    pub fn new(course: &Course, time: f32, weights: [f32; 2], aspect: f32) -> Self {
        let along = course.rail_at(time.into());
        let finale = ease(course.finish - 1.0, course.finish + RUN_OUT, along) as f32;
        // In a fork the first rail swings over the fast lane, and the second runs low over the slow one.
        let is_near = |fork: &&Fork| (-2.0..Fork::LENGTH + 4.0).contains(&(along - fork.start));
        let fork = course.forks.iter().find(is_near);
        let swing = fork.map_or(0.0, |fork| {
            fork.side * within([8.0, Fork::LENGTH - 7.0], 9.0, along - fork.start) * Fork::LANE
        }) as f32;
        let rails = [vec3(5.1, -0.8 * swing, 2.45), vec3(5.9, 0.95 * swing, 2.2)];
        let second = (weights[1] / (weights[0] + weights[1])).clamp(0.0, 1.0);
        let [behind, across, height] =
            rails[0].lerp(rails[1], if second.is_nan() { 0.0 } else { second }).to_array();
        let along = along as f32;
        let eye = place(along - behind, across - 0.9 * finale, height - 0.8 * finale)
            .with_x(place(along - 0.6 * behind, across - 0.9 * finale, 0.0).x);
        let ahead = place(along + 6.0, 0.9 * across, 1.7 + 0.8 * finale);
        let target = ahead.with_x(0.6 * ahead.x + 0.4 * place(along + 1.0, 0.9 * across, 0.0).x);

        let forward = (target - eye).normalize();
        let half_height = LEAST_VIEW.y.max(LEAST_VIEW.x / aspect);
        let right = forward.cross(Vec3::Y).normalize();
        let projection = proj::directx::perspective(2.0 * half_height.atan(), aspect, NEAR, FAR);
        Self {
            eye,
            forward,
            right: right * half_height * aspect,
            up: right.cross(forward) * half_height,
            clip_from_world: projection * view::look_to_mat4(eye, forward, Vec3::Y),
            exposure: 1.0
                + 0.5
                    * within([course.cave[0] - 7.0, course.cave[1] - 10.0], 5.5, along.into())
                        as f32,
            finale,
        }
    }

    /// Returns a point's distance along the view.
    pub fn depth_of(&self, point: Vec3) -> f32 {
        (point - self.eye).dot(self.forward)
    }

    /// Returns where a point is, in shares of the picture from its top left.
    pub fn place_of(&self, point: Vec3) -> Vec2 {
        let clip = self.clip_from_world * point.extend(1.0);
        vec2(clip.x, -clip.y) / clip.w.max(NEAR) / 2.0 + 0.5
    }

    /// Returns a test that is true if any part of a bounding box may show in the rectangle.
    pub(super) fn sees(
        &self,
        ScreenRect([low, high]): ScreenRect,
    ) -> impl Fn(&[Vec3; 2]) -> bool + use<> {
        let [x, y, _, w] = [0, 1, 2, 3].map(|row| self.clip_from_world.row(row));
        let sides: [Vec4; 4] = [x - low.x * w, high.x * w - x, y - low.y * w, high.y * w - y];
        move |&[low, high]| {
            let inmost = |side: &Vec4| {
                Vec3::select(side.truncate().cmpgt(Vec3::ZERO), high, low).extend(1.0)
            };
            sides.iter().all(|side| side.dot(inmost(side)) >= 0.0)
        }
    }

    /// Returns the smallest rectangle that holds a sphere. The rectangle may reach outside the picture.
    pub(super) fn rect_around(&self, centre: Vec3, radius: f32) -> ScreenRect {
        let offset = centre - self.eye;
        let depth = self.depth_of(centre);
        if depth <= radius + NEAR {
            return ScreenRect::WHOLE;
        }
        // In the plane of each axis, two lines from the eye are tangent to the sphere.
        let tangents = [self.right, self.up].map(|axis| {
            let aside = offset.dot(axis.normalize());
            let reach = radius * (aside * aside + depth * depth - radius * radius).sqrt();
            [-reach, reach].map(|reach| {
                (aside * depth + reach) / (depth * depth - radius * radius) / axis.length()
            })
        });
        ScreenRect([0, 1].map(|end| vec2(tangents[0][end], tangents[1][end])))
    }
}
