//! Draws egui shapes over the picture. The shapes are laid out when they change, not for every present.

use super::device::Gpu;

pub(super) struct Overlay {
    context: egui::Context,
    renderer: egui_wgpu::Renderer,
    meshes: Vec<egui::ClippedPrimitive>,
    screen: egui_wgpu::ScreenDescriptor,
}

impl Overlay {
    pub(super) fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let options = egui_wgpu::RendererOptions::default();
        Self {
            context: egui::Context::default(),
            renderer: egui_wgpu::Renderer::new(&gpu.device, format, options),
            meshes: Vec::new(),
            screen: egui_wgpu::ScreenDescriptor { size_in_pixels: [1, 1], pixels_per_point: 1.0 },
        }
    }

    pub(super) fn load(&self, picture: &image::RgbaImage) -> egui::TextureHandle {
        let size = [picture.width() as usize, picture.height() as usize];
        let image = egui::ColorImage::from_rgba_unmultiplied(size, picture);
        self.context.load_texture("picture", image, egui::TextureOptions::LINEAR)
    }

    /// Lays out the shapes that `paint` makes. `paint` works in points, each of which is `scale` pixels wide.
    pub(super) fn repaint(
        &mut self,
        gpu: &Gpu,
        size: [u32; 2],
        scale: f32,
        paint: impl Fn(&egui::Painter),
    ) {
        let Gpu { device, queue, .. } = gpu;
        let area = egui::vec2(size[0] as f32, size[1] as f32) / scale;
        let mut input = egui::RawInput {
            screen_rect: Some(egui::Rect::from_min_size(egui::Pos2::ZERO, area)),
            ..Default::default()
        };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(scale);
        let mut output = self
            .context
            .run_pass(input, |context| paint(&context.layer_painter(egui::LayerId::background())));
        for (id, changes) in output.textures_delta.set.drain() {
            for change in changes.iter() {
                self.renderer.update_texture(device, queue, id, change);
            }
        }
        output.textures_delta.free.drain().for_each(|id| self.renderer.free_texture(&id));
        self.meshes = self.context.tessellate(output.shapes, scale);
        self.screen = egui_wgpu::ScreenDescriptor { size_in_pixels: size, pixels_per_point: scale };
        let mut encoder = device.create_command_encoder(&Default::default());
        self.renderer.update_buffers(device, queue, &mut encoder, &self.meshes, &self.screen);
        queue.submit([encoder.finish()]);
    }

    /// Shapes that were laid out for another size are not drawn.
    pub(super) fn draw(&self, pass: &mut wgpu::RenderPass<'static>, size: [u32; 2]) {
        if !self.meshes.is_empty() && size == self.screen.size_in_pixels {
            self.renderer.render(pass, &self.meshes, &self.screen);
        }
    }
}
