//! The canyon's geometry and its static lighting, built from the course when a renderer starts.

mod environment;
mod field;
mod light;
pub(super) mod mesh;
mod noise;
pub(super) mod parts;
mod plants;
mod props;
mod shape;
mod surface;
mod terrain;
mod vegetation;
mod water;

pub(in crate::demo::canyon) use environment::place;
pub(super) use environment::{BEHIND, BEYOND, SKYLIGHT, SUN, SUNLIGHT};
use mesh::{Mesh, Vertex, pack_light, pack_normal};
use noise::ramp;
pub(super) use plants::Glow;
use plants::PlantBuilder;
use terrain::Terrain;
pub(super) use terrain::WaterfallFoot;

use crate::demo::canyon::course::Course;

pub(super) struct World {
    pub rock: Mesh,
    /// `grass` grows on the track, and `verge` is the grass beside it.
    pub grass: Mesh,
    pub verge: Mesh,
    pub plants: Mesh,
    pub water: Mesh,
    pub waterfalls: Mesh,
    pub waterfall_feet: Vec<WaterfallFoot>,
    pub glows: Vec<Glow>,
}

impl World {
    /// `spacing` is the gap between rock vertices near the track, and `detail` the share of plants built.
    pub fn new(course: &Course, spacing: f32, detail: f32) -> Self {
        let mut terrain = Terrain::new(course, spacing);
        let mut builder = PlantBuilder::new(detail);
        let mut rock = rock_mesh(&terrain);
        let waterfalls = terrain.waterfalls();
        terrain.plant(&mut builder);
        terrain.add_props(&mut rock, &mut builder);
        let PlantBuilder { grass, verge, plants, glows, .. } = builder;
        Self {
            rock,
            grass,
            verge,
            plants,
            water: terrain.water(),
            waterfalls,
            waterfall_feet: terrain.waterfall_feet,
            glows,
        }
    }
}

fn rock_mesh(terrain: &Terrain) -> Mesh {
    let Terrain { surface, ambient, .. } = terrain;
    let vertex = |at: usize| {
        let spot = terrain.describe(surface.points[at], surface.normals[at], ambient[at]);
        let wetness =
            ramp(0.0, 0.07, terrain.course.water(spot.along.into(), spot.across.into()) as f32)
                * ramp(0.9, 0.5, spot.height);
        Vertex {
            position: spot.point,
            normal: pack_normal(spot.normal, terrain.cover(&spot)),
            light: pack_light(spot.light, 0.4 * wetness),
            ..Vertex::default()
        }
    };
    let vertices = (0..ambient.len()).map(vertex).collect();
    Mesh { vertices, triangles: surface.triangles.clone() }
}
