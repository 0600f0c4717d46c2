//! The signed distance to the rock, sampled on a grid that follows the canyon and is finest near its floor.

use glam::{USizeVec3, Vec3, usizevec3};
use rayon::prelude::*;

use super::environment::{BEHIND, BEYOND, place};
use super::shape::Column;
use crate::demo::canyon::course::Course;

/// The spacing has grown by two fifths at this distance from the track.
const FINE_REACH: f32 = 9.0;
const WIDEST: f32 = 55.0;
const HEIGHTS: [f32; 2] = [-12.0, 42.0];
/// The step, in metres, of the tables that map a place to its nearest node.
const TABLE_STEP: f32 = 0.05;

struct Axis {
    places: Vec<f32>,
    nearest: Vec<u16>,
}

impl Axis {
    fn new([from, to]: [f32; 2], spacing: f32) -> Self {
        let number =
            |place: f32| (FINE_REACH / spacing * (place / FINE_REACH).asinh()).round() as i32;
        let places: Vec<f32> = (number(from)..=number(to))
            .map(|at| FINE_REACH * (at as f32 * spacing / FINE_REACH).sinh())
            .collect();
        let steps = 0..((places[places.len() - 1] - places[0]) / TABLE_STEP) as usize;
        let nearest = steps
            .map(|step| (number(places[0] + step as f32 * TABLE_STEP) - number(from)) as u16)
            .collect();
        Self { places, nearest }
    }

    fn find(&self, place: f32) -> Option<usize> {
        let step = (place - self.places[0]) / TABLE_STEP;
        self.nearest.get(step as usize).filter(|_| step >= 0.0).map(|&at| at.into())
    }
}

/// The grid of distances. A node's x runs across the canyon, its y up and its z along.
pub(super) struct Field {
    pub size: USizeVec3,
    pub spacing: f32,
    across: Axis,
    heights: Axis,
    /// The origin of each cross-section.
    origins: Vec<Vec3>,
    distances: Vec<f32>,
}

impl Field {
    pub fn new(course: &Course, spacing: f32) -> Self {
        let across = Axis::new([-WIDEST, WIDEST], spacing);
        let heights = Axis::new(HEIGHTS, spacing);
        let rows = ((BEHIND + course.finish as f32 + BEYOND) / spacing) as usize;
        let size = usizevec3(across.places.len(), heights.places.len(), rows);
        let origins: Vec<Vec3> =
            (0..rows).map(|row| place(row as f32 * spacing - BEHIND, 0.0, 0.0)).collect();
        let mut distances = vec![0.0; size.element_product()];
        distances.par_chunks_mut(size.x * size.y).zip(&origins).for_each(|(section, origin)| {
            for (distances, &across) in section.chunks_mut(size.y).zip(&across.places) {
                let column = Column::new(course, -origin.z, across);
                for (distance, &height) in distances.iter_mut().zip(&heights.places) {
                    *distance = column.distance(height);
                }
            }
        });
        Self { size, spacing, across, heights, origins, distances }
    }

    pub fn distance(&self, node: USizeVec3) -> f32 {
        self.distances[(node.z * self.size.x + node.x) * self.size.y + node.y]
    }

    pub fn position(&self, node: USizeVec3) -> Vec3 {
        self.origins[node.z]
            + Vec3::new(self.across.places[node.x], self.heights.places[node.y], 0.0)
    }

    pub fn nearest(&self, point: Vec3) -> Option<USizeVec3> {
        let row = (BEHIND - point.z) / self.spacing + 0.5;
        let origin = self.origins.get(row as usize).filter(|_| row >= 0.0)?;
        Some(usizevec3(
            self.across.find(point.x - origin.x)?,
            self.heights.find(point.y - origin.y)?,
            row as usize,
        ))
    }

    /// Returns roughly the point where a ray enters the rock, and the node nearest to it.
    pub fn hit(&self, from: Vec3, direction: Vec3) -> Option<(Vec3, USizeVec3)> {
        let mut travelled = self.spacing;
        while travelled < 60.0 {
            let point = from + direction * travelled;
            let node = self.nearest(point)?;
            match self.distance(node) {
                ..0.0 => return Some((point, node)),
                distance => travelled += (0.9 * distance).max(self.spacing + 0.06 * travelled),
            }
        }
        None
    }
}
