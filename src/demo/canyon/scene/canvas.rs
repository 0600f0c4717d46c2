//! The textures that a picture of one size is built up in.

use wgpu::TextureFormat::{R16Float, R32Float, Rgba8Unorm, Rgba16Float};
use wgpu::{BindGroup, TextureView};

use super::pipelines::DEPTH;
use crate::player::gpu::{bindings, target};

/// Light shafts are drawn smaller than the other textures by this factor, across and down.
const SHAFT_STEP: u32 = 4;

pub(super) struct Canvas {
    pub size: [u32; 2],
    /// The samples for each pixel, across and down: 1 or 2.
    pub samples: u32,
    pub depth: TextureView,
    /// The rock's normal, light and depth.
    pub shape: [TextureView; 3],
    /// The first texture holds light and depth, and the second the depth past which each sample hides things.
    pub lit: [TextureView; 2],
    pub shafts: TextureView,
    pub backdrop: TextureView,
    /// The seed's samples, with premultiplied alpha.
    pub figure: TextureView,
    /// These three have one texel for each pixel. The picture begins as a copy of the plate.
    pub plate: TextureView,
    pub plate_depth: TextureView,
    pub picture: TextureView,
    /// The textures that each pass reads.
    pub for_lighting: BindGroup,
    pub for_backdrop: BindGroup,
    pub for_plate: BindGroup,
    pub for_composing: BindGroup,
}

impl Canvas {
    pub fn new(
        device: &wgpu::Device,
        layout: &wgpu::BindGroupLayout,
        size: [u32; 2],
        samples: u32,
    ) -> Self {
        let sampled_size = size.map(|side| side * samples);
        let full = |format| target(device, sampled_size, format);
        let shape = [Rgba8Unorm, Rgba8Unorm, R32Float].map(full);
        let lit = [Rgba16Float, R16Float].map(full);
        let backdrop = full(Rgba16Float);
        let figure = full(Rgba16Float);
        let [plate, plate_depth, picture] =
            [Rgba8Unorm, R32Float, Rgba8Unorm].map(|format| target(device, size, format));
        let shafts = target(device, sampled_size.map(|side| side.div_ceil(SHAFT_STEP)), Rgba8Unorm);
        let reading = |views: [&TextureView; 3]| {
            bindings(device, layout, views.map(wgpu::BindingResource::TextureView))
        };
        Self {
            size,
            samples,
            for_lighting: reading(shape.each_ref()),
            for_backdrop: reading([&lit[0], &shafts, &shape[2]]),
            for_plate: reading([&backdrop, &lit[1], &shape[2]]),
            for_composing: reading([&plate, &figure, &plate_depth]),
            depth: full(DEPTH),
            shape,
            lit,
            shafts,
            backdrop,
            figure,
            plate,
            plate_depth,
            picture,
        }
    }
}

/// Begins a pass. Colour is never cleared, because every pixel that is read later gets drawn.
pub(super) fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    targets: &[TextureView],
    depth: Option<(&TextureView, wgpu::LoadOp<f32>)>,
    groups: [&BindGroup; 2],
    seed_offset: u32,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
    let attachment = |view| wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops,
    };
    let colours: Vec<_> = targets.iter().map(attachment).map(Some).collect();
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colours,
        depth_stencil_attachment: depth.map(|(view, load)| {
            wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(wgpu::Operations { load, store: wgpu::StoreOp::Store }),
                stencil_ops: None,
            }
        }),
        ..Default::default()
    });
    pass.set_bind_group(0, groups[0], &[seed_offset]);
    pass.set_bind_group(1, groups[1], &[]);
    pass
}

pub(super) fn cover(pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
    pass.set_pipeline(pipeline);
    pass.draw(0..3, 0..1);
}
