//! The canyon's geometry and its static lighting, built from the level when a renderer starts.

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

use crate::demo::canyon::level::Level;

pub(super) struct World {
    pub rock: Mesh,
    /// On the track, where the seed can bend it, and beside it.
    pub grass: Mesh,
    pub verge: Mesh,
    pub plants: Mesh,
    pub water: Mesh,
    pub waterfalls: Mesh,
    pub waterfall_feet: Vec<WaterfallFoot>,
    pub glows: Vec<Glow>,
}

impl World {
    /// `spacing` is that of the rock's vertices near the track, and `detail` the share of the plants.
    pub fn new(level: &Level, spacing: f32, detail: f32) -> Self {
        let mut terrain = Terrain::new(level, spacing);
        let mut builder = PlantBuilder::new(detail);
        let (mut rock, waterfalls) = (rock_mesh(&terrain), terrain.waterfalls());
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
    let vertex = |at: usize| {
        let site = terrain.describe(
            terrain.surface.points[at],
            terrain.surface.normals[at],
            terrain.ambient[at],
        );
        let wetness =
            ramp(0.0, 0.07, terrain.level.water(site.along.into(), site.across.into()) as f32)
                * ramp(0.9, 0.5, site.height);
        Vertex {
            position: site.point,
            normal: pack_normal(site.normal, terrain.cover(&site)),
            light: pack_light(site.light, 0.4 * wetness),
            ..Vertex::default()
        }
    };
    Mesh {
        vertices: (0..terrain.ambient.len()).map(vertex).collect(),
        triangles: terrain.surface.triangles.clone(),
    }
}
