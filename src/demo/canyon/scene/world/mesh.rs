//! Vertices as the shaders take them, and triangles sorted into boxes for culling.

use std::collections::BTreeMap;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// One layout serves rock, plants and water. shaders/canyon/common.wgsl says what each makes of it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Vertex {
    pub position: Vec3,
    pub root: Vec3,
    pub normal: [u8; 4],
    pub light: [u8; 4],
    pub colour: [u8; 4],
    pub motion: [u8; 4],
}

/// The way in which a plant's vertex moves. plants.wgsl gives the variants the same numbers.
#[derive(Clone, Copy)]
pub(crate) enum Motion {
    Swaying,
    Grass,
    Hanging,
    Bridge,
    Blooming,
    Drifting,
}

pub(crate) fn bytes(colour: Vec3, fourth: f32) -> [u8; 4] {
    colour.extend(fourth).to_array().map(|value| (value * 255.0 + 0.5) as u8)
}

/// Stores the colour's square root, so that dark shades keep their precision.
pub(crate) fn pack_colour(colour: Vec3, fourth: f32) -> [u8; 4] {
    bytes(colour.map(f32::sqrt), fourth)
}

pub(crate) fn pack_light(light: Vec3, fourth: f32) -> [u8; 4] {
    pack_colour(light / 2.0, fourth)
}

pub(crate) fn pack_normal(normal: Vec3, fourth: f32) -> [u8; 4] {
    bytes(normal.normalize_or(Vec3::Y) * 0.5 + 0.5, fourth)
}

#[derive(Default)]
pub(crate) struct Mesh {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

/// The triangles in one box of the culling grid.
#[derive(Clone)]
pub(crate) struct Piece {
    /// The place along the canyon where the box begins.
    pub along: f32,
    pub indices: Range<u32>,
    pub bounds: [Vec3; 2],
}

impl Mesh {
    /// Joins rows of `width` vertices into a sheet.
    pub fn sheet(&mut self, width: usize, vertices: impl IntoIterator<Item = Vertex>) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        let width = width as u32;
        for corner in (first..self.vertices.len() as u32 - width)
            .filter(|corner| !(corner - first + 1).is_multiple_of(width))
        {
            self.triangles.extend([
                [corner, corner + 1, corner + width],
                [corner + 1, corner + width + 1, corner + width],
            ]);
        }
    }

    /// Adds a triangle strip, in which each vertex makes a triangle with the two before it.
    pub fn strip(&mut self, vertices: impl IntoIterator<Item = Vertex>) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(vertices);
        self.triangles
            .extend((first + 2..self.vertices.len() as u32).map(|last| [last - 2, last - 1, last]));
    }

    /// Sorts the triangles into cubes of `side` metres, from the start of the canyon on. Each piece's bounds
    /// allow for vertices that move by up to `slack`.
    pub fn sort(&mut self, side: f32, slack: f32) -> Vec<Piece> {
        let mut boxes = BTreeMap::<[i32; 3], Vec<[u32; 3]>>::new();
        for triangle in std::mem::take(&mut self.triangles) {
            let at = (self.vertices[triangle[0] as usize].position / side).floor().as_ivec3();
            boxes.entry([-at.z - 1, at.x, at.y]).or_default().push(triangle);
        }
        let piece = |(key, triangles): ([i32; 3], Vec<[u32; 3]>)| {
            let first = 3 * self.triangles.len() as u32;
            let corners = triangles.as_flattened().iter();
            let points = corners.map(|&corner| self.vertices[corner as usize].position);
            let [low, high] = points.fold([Vec3::MAX, Vec3::MIN], |[low, high], point| {
                [low.min(point), high.max(point)]
            });
            self.triangles.extend(triangles);
            Piece {
                along: key[0] as f32 * side,
                indices: first..3 * self.triangles.len() as u32,
                bounds: [low - slack, high + slack],
            }
        };
        boxes.into_iter().map(piece).collect()
    }
}
