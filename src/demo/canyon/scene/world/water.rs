//! The sheets of still and falling water.

use std::f32::consts::PI;

use glam::{Vec3, vec3};

use super::environment::{BEHIND, SKYLIGHT, place};
use super::mesh::{Mesh, Vertex, bytes, pack_light, pack_normal};
use super::terrain::{Terrain, WaterfallFoot};
use crate::demo::canyon::course::{Fork, Gap};
use crate::demo::canyon::ground::within;

const STEP: f32 = 0.6;
/// The water lies this far below the dry floor, so that the creek's bed makes its own shore.
const FREEBOARD: f32 = 0.07;

impl Terrain<'_> {
    pub fn water(&self) -> Mesh {
        let course = self.course;
        let mut mesh = Mesh::default();
        let rows = ((BEHIND + course.finish as f32) / STEP) as i32;
        for (row, column) in (0..rows).flat_map(|row| (-16..16).map(move |column| (row, column))) {
            let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(on, over)| {
                ((row + on) as f32 * STEP - BEHIND, (column + over) as f32 * STEP)
            });
            if corners
                .iter()
                .any(|&(along, across)| course.water(along.into(), across.into()) > 0.03)
            {
                mesh.strip(corners.map(|(along, across)| self.water_vertex(along, across)));
            }
        }
        mesh
    }

    fn water_vertex(&self, along: f32, across: f32) -> Vertex {
        let pool = self.course.pool().filter(|fork| f64::from(across) * fork.side > 0.0);
        // The pool lies flat right up to the face of its ledge.
        let below_ledge = pool
            .map(|fork| fork.start + Fork::LEDGE)
            .filter(|ledge| (-2.0..0.0).contains(&(f64::from(along) - ledge)));
        let height = self.course.terrace(below_ledge.unwrap_or(along.into()), across.into()) as f32
            - FREEBOARD;
        let rapids = pool.map_or(0.0, |fork| {
            within([Fork::OUTFLOW + 1.5, Fork::LENGTH - 4.0], 1.8, f64::from(along) - fork.start)
                as f32
        });
        let position = place(along, across, height);
        let churn = self
            .waterfall_feet
            .iter()
            .map(|waterfall| 1.5 - waterfall.foot.distance(position) / (1.3 * waterfall.width))
            .fold(0.0, f32::max);
        Vertex {
            position,
            light: pack_light(self.floor(along, across).light, 0.0),
            colour: bytes(vec3(rapids, churn, 0.0), 0.0),
            ..Vertex::default()
        }
    }

    /// Builds a waterfall into the pool, and one down the far side of each chasm.
    pub fn waterfalls(&mut self) -> Mesh {
        let mut mesh = Mesh::default();
        if let Some(fork) = self.course.pool() {
            let side = fork.side as f32;
            let from = place((fork.start + Fork::OUTFLOW) as f32 - 2.5, 5.5 * side, 0.0);
            self.waterfall(&mut mesh, from, vec3(side, 0.0, -0.55).normalize(), 2.3, -0.1);
        }
        for gap in self.course.gaps {
            let from = place((gap.start + Gap::LENGTH / 2.0) as f32, 7.5, 0.0);
            self.waterfall(&mut mesh, from, Vec3::NEG_Z, 1.7, -7.0);
        }
        mesh
    }

    /// Finds the wall from a point in the air, and lets water fall from its top, clear of every ledge.
    fn waterfall(&mut self, mesh: &mut Mesh, from: Vec3, toward: Vec3, width: f32, bottom: f32) {
        const SIDES: u8 = 6;
        let side = toward.cross(Vec3::Y);
        let wall = |height: f32| {
            let rays = [-0.3, 0.3].map(|offset| from + Vec3::Y * height + side * offset * width);
            let distances = rays
                .map(|start| self.field.hit(start, toward).map(|(point, _)| point.distance(start)));
            distances.into_iter().flatten().reduce(f32::min).filter(|distance| *distance < 11.0)
        };
        let top = (8..32u8)
            .map(|step| f32::from(step) / 2.0)
            .take_while(|&height| wall(height).is_some())
            .last()
            .unwrap_or(4.0);
        let mut distance = wall(top).unwrap_or(3.0) + 0.6;
        let mut rows = Vec::new();
        for fallen in (0..=24u8).map(|step| f32::from(step) / 24.0) {
            let height = top + (bottom - top) * fallen;
            distance = (distance - 0.05)
                .min(wall((height - 0.8).max(2.0)).map_or(f32::MAX, |wall| wall - 0.5));
            rows.push((from + Vec3::Y * height + toward * distance, fallen));
        }
        let vertex = |(middle, fallen): (Vec3, f32), at: u8| {
            let share = f32::from(at) / f32::from(SIDES);
            let (sin, cos) = (PI * share).sin_cos();
            let outward = side * cos - toward * sin;
            Vertex {
                position: middle
                    + (side * cos - 0.5 * toward * sin) * width * (0.3 + 0.25 * fallen),
                root: vec3(share, fallen, fallen * (top - bottom)),
                normal: pack_normal(outward, 0.0),
                light: pack_light(SKYLIGHT, 0.0),
                ..Vertex::default()
            }
        };
        let vertices = rows.iter().flat_map(|&row| (0..=SIDES).map(move |at| vertex(row, at)));
        mesh.sheet(usize::from(SIDES) + 1, vertices);
        self.waterfall_feet.push(WaterfallFoot { foot: rows[rows.len() - 1].0, width });
    }
}
