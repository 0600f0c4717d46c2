//! The canyon's geometry and its standing light, built from the level when a renderer starts.

mod field;
mod garden;
mod light;
pub(super) mod mesh;
mod noise;
pub(super) mod plants;
mod props;
mod shape;
mod surface;
mod water;

use field::Field;
use glam::{Vec3, vec3};
use mesh::{Mesh, Vertex, pack_light, pack_normal};
use noise::ramp;
use plants::Gardener;
use surface::Surface;
pub(super) use water::Plunge;

use crate::demo::canyon::ground::{centre, datum};
use crate::demo::canyon::level::Level;

/// Toward the sun, which is ahead and to the left.
pub(super) const SUN: Vec3 = vec3(-0.36, 0.48, -0.8);
pub(super) const SUNLIGHT: Vec3 = vec3(6.0, 4.2, 2.4);
pub(super) const SKYLIGHT: Vec3 = vec3(0.45, 0.64, 1.05);
/// How far the world goes on before the start and after the finish.
pub(super) const BEHIND: f32 = 12.0;
pub(super) const BEYOND: f32 = 50.0;

/// From along, across and the height above the datum.
pub(super) fn place(along: f32, across: f32, height: f32) -> Vec3 {
    vec3(centre(along.into()) as f32 + across, datum(along.into()) as f32 + height, -along)
}

pub(super) struct World {
    pub rock: Mesh,
    /// On the track, where the seed can bend it, and beside it.
    pub grass: Mesh,
    pub verge: Mesh,
    pub plants: Mesh,
    pub water: Mesh,
    pub waterfalls: Mesh,
    pub plunges: Vec<Plunge>,
    pub glows: Vec<Glow>,
}

/// A halo in the air round something that shines.
pub(super) struct Glow {
    pub centre: Vec3,
    pub radius: f32,
    pub light: Vec3,
}

impl World {
    /// `spacing` is that of the rock's vertices near the track, and `detail` the share of the plants.
    pub fn new(level: &Level, spacing: f32, detail: f32) -> Self {
        let field = Field::new(level, spacing);
        let surface = Surface::new(&field);
        let ambient = light::ambient(&field, &surface);
        let mut terrain =
            Terrain { level, floors: Vec::new(), field, surface, ambient, plunges: Vec::new() };
        terrain.find_floors();
        let mut gardener = Gardener::new(detail);
        let (mut rock, waterfalls) = (terrain.rock(), terrain.waterfalls());
        terrain.plant(&mut gardener);
        terrain.furnish(&mut rock, &mut gardener);
        let Gardener { grass, verge, plants, glows, .. } = gardener;
        Self {
            rock,
            grass,
            verge,
            plants,
            water: terrain.water(),
            waterfalls,
            plunges: terrain.plunges,
            glows,
        }
    }
}

struct Terrain<'a> {
    level: &'a Level,
    field: Field,
    surface: Surface,
    ambient: Vec<Vec3>,
    /// For each upright line of the lattice, the lowest vertex that faces up.
    floors: Vec<Option<u32>>,
    plunges: Vec<Plunge>,
}

/// A place on the rock.
struct Site {
    point: Vec3,
    normal: Vec3,
    light: Vec3,
    along: f32,
    across: f32,
    height: f32,
    overstep: f32,
}

impl Terrain<'_> {
    fn rock(&self) -> Mesh {
        let vertex = |at: usize| {
            let site =
                self.describe(self.surface.points[at], self.surface.normals[at], self.ambient[at]);
            let wetness =
                ramp(0.0, 0.07, self.level.water(site.along.into(), site.across.into()) as f32)
                    * ramp(0.9, 0.5, site.height);
            Vertex {
                position: site.point,
                normal: pack_normal(site.normal, self.cover(&site)),
                light: pack_light(site.light, 0.4 * wetness),
                ..Vertex::default()
            }
        };
        Mesh {
            vertices: (0..self.ambient.len()).map(vertex).collect(),
            triangles: self.surface.triangles.clone(),
        }
    }

    /// With their areas.
    fn triangles(&self) -> impl Iterator<Item = ([u32; 3], f32)> {
        self.surface.triangles.iter().map(|&triangle| {
            let [a, b, c] = triangle.map(|corner| self.surface.points[corner as usize]);
            (triangle, (b - a).cross(c - a).length() / 2.0)
        })
    }

    /// Two random numbers from 0 to 1 give a random place on the triangle.
    fn site(&self, [a, b, c]: [u32; 3], [first, second]: [f32; 2]) -> Site {
        let [first, second] =
            if first + second > 1.0 { [1.0 - first, 1.0 - second] } else { [first, second] };
        let mix = |values: &[Vec3]| {
            values[a as usize] * (1.0 - first - second)
                + values[b as usize] * first
                + values[c as usize] * second
        };
        self.describe(mix(&self.surface.points), mix(&self.surface.normals), mix(&self.ambient))
    }

    fn floor(&self, along: f32, across: f32) -> Site {
        let point = place(along, across, 0.0);
        match self.line(point).and_then(|line| self.floors[line]).map(|vertex| vertex as usize) {
            Some(at) => self.describe(
                point.with_y(self.surface.points[at].y),
                self.surface.normals[at],
                self.ambient[at],
            ),
            None => self.describe(point - Vec3::Y * 20.0, Vec3::Y, SKYLIGHT),
        }
    }

    fn find_floors(&mut self) {
        let Surface { points, normals, .. } = &self.surface;
        let mut floors = vec![None; self.field.size.x * self.field.size.z];
        for at in (0..points.len()).filter(|&at| normals[at].y > 0.3) {
            // A vertex lies between four lines, and stands for them all.
            for corner in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] {
                let point = points[at] + vec3(corner[0], 0.0, corner[1]) * 0.5 * self.field.spacing;
                if let Some(floor) = self.line(point).map(|line| &mut floors[line])
                    && floor.is_none_or(|other: u32| points[at].y < points[other as usize].y - 1.0)
                {
                    *floor = Some(at as u32);
                }
            }
        }
        self.floors = floors;
    }

    fn line(&self, point: Vec3) -> Option<usize> {
        self.field.nearest(point).map(|node| node.z * self.field.size.x + node.x)
    }

    fn describe(&self, point: Vec3, normal: Vec3, light: Vec3) -> Site {
        let (along, offset) = (-point.z, point - place(-point.z, 0.0, 0.0));
        let overstep = self.level.overstep(along.into(), offset.x.into()) as f32;
        Site { point, normal, light, along, across: offset.x, height: offset.y, overstep }
    }
}
