//! Triangulates the rock by surface nets, which puts a vertex in each cell that the surface passes through.

use glam::{USizeVec3, Vec3, usizevec3};

use super::field::Field;

pub(super) struct Surface {
    pub points: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Surface {
    pub fn new(field: &Field) -> Self {
        let mut points = Vec::new();
        let mut triangles = Vec::new();
        let size = field.size;
        // This holds the vertex of each cell in the current cross-section and in the one before.
        let mut vertices = vec![0; 2 * size.x * size.y];
        let slot = |cell: USizeVec3| (cell.z % 2 * size.x + cell.x) * size.y + cell.y;
        for (z, x) in (0..size.z - 1).flat_map(|z| (0..size.x - 1).map(move |x| (z, x))) {
            for cell in (0..size.y - 1).map(|y| usizevec3(x, y, z)) {
                let Some(point) = crossing(field, cell) else { continue };
                vertices[slot(cell)] = points.len() as u32;
                points.push(point);
                let is_rock = field.distance(cell) < 0.0;
                for axis in (0..3).filter(|_| cell.min_element() > 0) {
                    let [edge, first, second] =
                        [0, 1, 2].map(|turn| USizeVec3::AXES[(axis + turn) % 3]);
                    if is_rock != (field.distance(cell + edge) < 0.0) {
                        let mut quad = [cell, cell - first, cell - first - second, cell - second]
                            .map(|cell| vertices[slot(cell)]);
                        if is_rock {
                            quad.reverse();
                        }
                        let span = |a: usize, b: usize| {
                            points[quad[a] as usize].distance_squared(points[quad[b] as usize])
                        };
                        // The quad is split along its shorter diagonal, which keeps ledges from looking jagged.
                        let turn = usize::from(span(1, 3) < span(0, 2));
                        triangles.extend(
                            [[0, 1, 2], [0, 2, 3]]
                                .map(|corners| corners.map(|corner| quad[(corner + turn) % 4])),
                        );
                    }
                }
            }
        }
        let mut normals = vec![Vec3::ZERO; points.len()];
        for triangle in &triangles {
            let [a, b, c] = triangle.map(|corner| points[corner as usize]);
            triangle.iter().for_each(|&corner| normals[corner as usize] += (b - a).cross(c - a));
        }
        normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
        Self { points, normals, triangles }
    }

    /// Replaces each vertex's value with the mean over its triangles.
    pub fn blur(&self, values: &mut [Vec3]) {
        let mut sums = vec![(Vec3::ZERO, 0.0); values.len()];
        for triangle in &self.triangles {
            let sum: Vec3 = triangle.iter().map(|&corner| values[corner as usize]).sum();
            for &corner in triangle {
                let (total, count) = &mut sums[corner as usize];
                *total += sum;
                *count += 3.0;
            }
        }
        for (value, (sum, count)) in values.iter_mut().zip(sums).filter(|(_, sum)| sum.1 > 0.0) {
            *value = sum / count;
        }
    }
}

/// Returns the mean of the points where the surface cuts a cell's edges, or `None` if it misses the cell.
fn crossing(field: &Field, cell: USizeVec3) -> Option<Vec3> {
    let corner = |bits: usize| cell + usizevec3(bits & 1, bits >> 1 & 1, bits >> 2);
    let distances: [f32; 8] = std::array::from_fn(|bits| field.distance(corner(bits)));
    if distances.iter().all(|distance| (*distance < 0.0) == (distances[0] < 0.0)) {
        return None;
    }
    let mut sum = Vec3::ZERO;
    let mut count = 0.0;
    for (from, to) in (0..8).flat_map(|from| [1, 2, 4].map(|bit| (from, from | bit))) {
        if (distances[from] < 0.0) != (distances[to] < 0.0) {
            let share = distances[from] / (distances[from] - distances[to]);
            sum += field.position(corner(from)).lerp(field.position(corner(to)), share);
            count += 1.0;
        }
    }
    Some(sum / count)
}
