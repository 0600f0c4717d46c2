//! Gives the presenters a target that takes sRGB values as they are. Layers are blended in those values, and an sRGB
//! target would blend them in linear light. So for such a target they are drawn into a texture, which is then copied.

use super::device::{Gpu, black_pass};
use super::layer_texture;
use super::resources::{self, Shading};

const PLAIN: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

pub(super) struct PlainTarget {
    /// The format that the presenters draw in.
    pub format: wgpu::TextureFormat,
    /// None unless the real target is sRGB.
    copier: Option<Copier>,
}

struct Copier {
    device: wgpu::Device,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::RenderPipeline,
    plain: Option<(wgpu::TextureView, wgpu::BindGroup)>,
}

impl PlainTarget {
    pub(super) fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        if !format.is_srgb() {
            return Self { format, copier: None };
        }
        let device = gpu.device.clone();
        let layout = layer_texture::layout(&device);
        let module =
            &device.create_shader_module(wgpu::include_wgsl!("../../../shaders/to_linear.wgsl"));
        let shading = Shading { device: &device, module, target: format.into(), instances: None };
        let pipeline = shading.pipeline("to_linear", &[&layout]);
        Self { format: PLAIN, copier: Some(Copier { device, layout, pipeline, plain: None }) }
    }

    /// Fills `target` with what `draw` draws on black. Returns a pass on the target, for drawing more over that.
    pub(super) fn fill(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        target: &wgpu::TextureView,
        draw: impl FnOnce(&mut wgpu::RenderPass),
    ) -> wgpu::RenderPass<'static> {
        let Some(Copier { device, layout, pipeline, plain }) = &mut self.copier else {
            let mut pass = black_pass(encoder, target);
            draw(&mut pass);
            return pass;
        };
        let size = target.texture().size();
        plain.take_if(|(view, _)| view.texture().size() != size);
        let (view, bindings) = plain.get_or_insert_with(|| {
            let view = resources::target(device, [size.width, size.height], PLAIN);
            let bindings = layer_texture::bindings(device, layout, &view);
            (view, bindings)
        });
        draw(&mut black_pass(encoder, view));
        let mut pass = black_pass(encoder, target);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &*bindings, &[]);
        pass.draw(0..4, 0..1);
        pass
    }
}
