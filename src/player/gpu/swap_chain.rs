//! A window's swap chain, with the picture and the overlay that go on it.

use anyhow::{Context, Result};

use super::device::{Gpu, driver, first_that_works};
use super::overlay::Overlay;
use super::plain_target::PlainTarget;
use super::presenter::Presenter;
use super::rect::PixelRect;
use super::search::Search;
use crate::playback::devices::Graphics;
use crate::support::panics::caught;

/// The placement of two pictures, of which the second is drawn over the first.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pairing {
    pub areas: [PixelRect; 2],
    /// The second picture is not drawn to the left of this column.
    pub from_column: u32,
    pub opacity: f64,
}

pub(crate) struct SwapChain {
    /// The acquired buffer. It is declared before the surface, so that it is dropped first.
    buffer: Option<wgpu::SurfaceTexture>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    needs_configuring: bool,
    target: PlainTarget,
    pub presenter: Presenter,
    second: Option<Presenter>,
    pub pairing: Option<Pairing>,
    overlay: Overlay,
    gpu: Gpu,
    graphics: Graphics,
}

impl SwapChain {
    pub(crate) fn new(
        display: impl wgpu::wgt::WgpuHasDisplayHandle + Clone,
        window: impl Into<wgpu::SurfaceTarget<'static>> + Clone,
        size: [u32; 2],
        search: Search,
    ) -> Result<Self> {
        let descriptor = || {
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(display.clone()))
        };
        first_that_works(search, descriptor, |instance, gpu| {
            Self::on(gpu, instance.create_surface(window.clone())?, size)
        })
    }

    fn on(gpu: Gpu, surface: wgpu::Surface<'static>, [width, height]: [u32; 2]) -> Result<Self> {
        let mut config = surface
            .get_default_config(&gpu.adapter, width, height)
            .context("the graphics adapter cannot draw in the window")?;
        // JPEG is already sRGB-encoded, so a plain 8-bit target saves decoding and encoding it again.
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        let formats = surface.get_capabilities(&gpu.adapter).formats;
        config.format =
            formats.into_iter().find(|format| plain.contains(format)).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::Fifo;
        config.desired_maximum_frame_latency = 1;
        let target = PlainTarget::new(&gpu, config.format);
        let presenter = Presenter::new(&gpu, target.format);
        let overlay = Overlay::new(&gpu, config.format);
        let info = gpu.adapter.get_info();
        let graphics = Graphics {
            backend: info.backend.to_str(),
            driver: driver(&info),
            adapter: info.name,
            software: gpu.is_software(),
            present_mode: format!("{:?}", config.present_mode).to_lowercase(),
        };
        let mut swap_chain = Self {
            buffer: None,
            surface,
            config,
            needs_configuring: true,
            target,
            presenter,
            second: None,
            pairing: None,
            overlay,
            gpu,
            graphics,
        };
        swap_chain.resize([width, height]);
        swap_chain.configure().map(|()| swap_chain)
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub(crate) fn graphics(&self) -> &Graphics {
        &self.graphics
    }

    pub(crate) fn is_software(&self) -> bool {
        self.graphics.software
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        [self.config.width, self.config.height]
    }

    pub(crate) fn resize(&mut self, size: [u32; 2]) {
        let size = size.map(|side| side.min(self.gpu.device.limits().max_texture_dimension_2d));
        if size != self.size() {
            // DirectX 12 gives out a buffer for each one that is presented. If the one in hand were
            // dropped, the wait for the next would last a second. A failure shows in `Gpu::check`.
            let _ = caught(|| self.present());
            [self.config.width, self.config.height] = size;
            self.pairing = None;
            self.needs_configuring = true;
        }
    }

    fn configure(&mut self) -> Result<()> {
        if !self.size().contains(&0) && std::mem::take(&mut self.needs_configuring) {
            self.surface.configure(&self.gpu.device, &self.config);
        }
        self.gpu.check()
    }

    pub(crate) fn has_buffer(&self) -> bool {
        self.buffer.is_some()
    }

    /// Waits for the display to hand back a buffer. There is none while the window is hidden.
    pub(crate) fn acquire(&mut self) -> Result<()> {
        use wgpu::CurrentSurfaceTexture::*;
        if self.size().contains(&0) {
            return Ok(());
        }
        self.configure()?;
        match self.surface.get_current_texture() {
            // A resize, which is what makes a buffer suboptimal, arrives as an event of its own.
            Success(buffer) | Suboptimal(buffer) => self.buffer = Some(buffer),
            Outdated | Lost => self.needs_configuring = true,
            Timeout | Occluded | Validation => {}
        }
        self.gpu.check()
    }

    /// Removes the pictures, and leaves only the overlay.
    pub(crate) fn clear(&mut self) {
        self.presenter.clear();
        self.pairing = None;
    }

    /// Shows the pictures whole and with no sprites, until an activity says otherwise.
    pub(crate) fn forget_view_and_sprites(&mut self) {
        for presenter in [&mut self.presenter].into_iter().chain(&mut self.second) {
            presenter.view = None;
            presenter.billboards.hide_sprites();
        }
    }

    /// Copies what a `Scene` has drawn into the second picture, which frees the scene to draw the first.
    pub(crate) fn show_second(
        &mut self,
        picture: &wgpu::TextureView,
        distances: Option<&wgpu::TextureView>,
    ) {
        let second = self.second();
        second.show_copy(picture.texture());
        second.billboards.show_copy(distances);
    }

    pub(crate) fn upload_rgb(&mut self, picture: &image::RgbImage, is_second: bool) {
        let presenter = if is_second { self.second() } else { &mut self.presenter };
        presenter.upload_rgb(picture);
    }

    pub(crate) fn second(&mut self) -> &mut Presenter {
        self.second.get_or_insert_with(|| Presenter::see_through(&self.gpu, self.target.format))
    }

    /// Uploads a picture that the overlay can paint for as long as the handle is kept.
    pub(crate) fn overlay_picture(&self, picture: &image::RgbaImage) -> egui::TextureHandle {
        self.overlay.load(picture)
    }

    pub(crate) fn repaint_overlay(&mut self, scale: f32, paint: impl Fn(&egui::Painter)) {
        self.overlay.repaint(&self.gpu, self.size(), scale, paint);
    }

    /// Draws into the acquired buffer, and gives it to the display.
    pub(crate) fn present(&mut self) -> Result<()> {
        let Some(buffer) = self.buffer.take() else { return Ok(()) };
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let view = buffer.texture.create_view(&Default::default());
        let [width, height] = self.size();
        let first = self.pairing.map_or(PixelRect::whole(self.size()), |pairing| pairing.areas[0]);
        let mut pass = self.target.fill(&mut encoder, &view, |pass| {
            self.presenter.draw(pass, first);
            if let (Some(second), Some(Pairing { areas, from_column, opacity })) =
                (&mut self.second, self.pairing)
                && from_column < width
            {
                pass.set_scissor_rect(from_column, 0, width - from_column, height);
                let constant = wgpu::Color { r: opacity, g: opacity, b: opacity, a: opacity };
                pass.set_blend_constant(constant);
                second.draw(pass, areas[1]);
            }
        });
        self.overlay.draw(&mut pass, self.size());
        drop(pass);
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.queue.present(buffer);
        self.gpu.check()
    }
}
