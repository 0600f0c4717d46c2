//! The finished rock with its ambient light, and the places on it where plants, props and water can go.

use glam::{Vec3, vec3};

use super::environment::{SKYLIGHT, place};
use super::field::Field;
use super::light;
use super::surface::Surface;
use crate::demo::canyon::course::Course;

pub(super) struct Terrain<'a> {
    pub course: &'a Course,
    pub field: Field,
    pub surface: Surface,
    pub ambient: Vec<Vec3>,
    /// The lowest vertex that faces up, for each vertical line of the grid.
    floors: Vec<Option<u32>>,
    pub waterfall_feet: Vec<WaterfallFoot>,
}

/// The place where a waterfall lands, and the waterfall's width.
#[derive(Clone, Copy)]
pub(in crate::demo::canyon::scene) struct WaterfallFoot {
    pub foot: Vec3,
    pub width: f32,
}

/// A place on the rock.
pub(super) struct Spot {
    pub point: Vec3,
    pub normal: Vec3,
    pub light: Vec3,
    pub along: f32,
    pub across: f32,
    pub height: f32,
    pub overstep: f32,
}

impl<'a> Terrain<'a> {
    pub fn new(course: &'a Course, spacing: f32) -> Self {
        let field = Field::new(course, spacing);
        let surface = Surface::new(&field);
        let ambient = light::ambient(&field, &surface);
        let floors = find_floors(&field, &surface);
        Self { course, field, surface, ambient, floors, waterfall_feet: Vec::new() }
    }

    /// Returns the surface's triangles, with their areas.
    pub fn triangles(&self) -> impl Iterator<Item = ([u32; 3], f32)> {
        self.surface.triangles.iter().map(|&triangle| {
            let [a, b, c] = triangle.map(|corner| self.surface.points[corner as usize]);
            (triangle, (b - a).cross(c - a).length() / 2.0)
        })
    }

    /// Maps two numbers from 0 to 1 to a spot on the triangle. Uniform numbers give a uniform spot.
    pub fn spot(&self, [a, b, c]: [u32; 3], [first, second]: [f32; 2]) -> Spot {
        let [first, second] =
            if first + second > 1.0 { [1.0 - first, 1.0 - second] } else { [first, second] };
        let mix = |values: &[Vec3]| {
            values[a as usize] * (1.0 - first - second)
                + values[b as usize] * first
                + values[c as usize] * second
        };
        self.describe(mix(&self.surface.points), mix(&self.surface.normals), mix(&self.ambient))
    }

    pub fn floor(&self, along: f32, across: f32) -> Spot {
        let point = place(along, across, 0.0);
        match line(&self.field, point).and_then(|line| self.floors[line]).map(|at| at as usize) {
            Some(at) => self.describe(
                point.with_y(self.surface.points[at].y),
                self.surface.normals[at],
                self.ambient[at],
            ),
            None => self.describe(point - Vec3::Y * 20.0, Vec3::Y, SKYLIGHT),
        }
    }

    pub fn describe(&self, point: Vec3, normal: Vec3, light: Vec3) -> Spot {
        let along = -point.z;
        let offset = point - place(-point.z, 0.0, 0.0);
        let overstep = self.course.overstep(along.into(), offset.x.into()) as f32;
        Spot { point, normal, light, along, across: offset.x, height: offset.y, overstep }
    }
}

fn find_floors(field: &Field, Surface { points, normals, .. }: &Surface) -> Vec<Option<u32>> {
    let mut floors = vec![None::<u32>; field.size.x * field.size.z];
    for at in (0..points.len()).filter(|&at| normals[at].y > 0.3) {
        // A vertex lies between four vertical lines, and serves as the floor of them all.
        for corner in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
            let point = points[at] + vec3(corner[0], 0.0, corner[1]) * 0.5 * field.spacing;
            if let Some(floor) = line(field, point).map(|line| &mut floors[line])
                && floor.is_none_or(|other| points[at].y < points[other as usize].y - 1.0)
            {
                *floor = Some(at as u32);
            }
        }
    }
    floors
}

fn line(field: &Field, point: Vec3) -> Option<usize> {
    field.nearest(point).map(|node| node.z * field.size.x + node.x)
}
