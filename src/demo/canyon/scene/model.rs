//! A mesh on the GPU, in pieces, so that those out of view can be culled.

use std::ops::Range;

use glam::Vec3;
use wgpu::BufferUsages;
use wgpu::util::DeviceExt;

use super::world::mesh::{Mesh, Piece};

pub(super) struct Model {
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    pieces: Vec<Piece>,
}

pub(super) fn upload(device: &wgpu::Device, contents: &[u8], usage: BufferUsages) -> wgpu::Buffer {
    // An empty buffer cannot be bound.
    let contents = if contents.is_empty() { &[0; 64] } else { contents };
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

impl Model {
    /// Uploads a mesh. `Mesh::sort` explains `side` and `slack`.
    pub fn new(device: &wgpu::Device, mut mesh: Mesh, side: f32, slack: f32) -> Self {
        let pieces = mesh.sort(side, slack);
        Self {
            vertices: upload(device, bytemuck::cast_slice(&mesh.vertices), BufferUsages::VERTEX),
            indices: upload(device, bytemuck::cast_slice(&mesh.triangles), BufferUsages::INDEX),
            pieces,
        }
    }

    /// Draws the pieces that begin in a stretch of the canyon and pass a test of their bounds.
    pub fn draw(
        &self,
        pass: &mut wgpu::RenderPass,
        pipeline: &wgpu::RenderPipeline,
        along: Range<f32>,
        is_seen: impl Fn(&[Vec3; 2]) -> bool,
    ) {
        let [first, end] = [along.start, along.end]
            .map(|along| self.pieces.partition_point(|piece| piece.along < along));
        let seen: Vec<&Piece> = self.pieces[first..end.max(first)]
            .iter()
            .filter(|piece| is_seen(&piece.bounds))
            .collect();
        if seen.is_empty() {
            return;
        }
        pass.set_pipeline(pipeline);
        pass.set_vertex_buffer(0, self.vertices.slice(..));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
        for run in seen.chunk_by(|a, b| a.indices.end == b.indices.start) {
            pass.draw_indexed(run[0].indices.start..run[run.len() - 1].indices.end, 0, 0..1);
        }
    }
}
