use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};

pub(super) struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// wgpu reports through a callback, and would panic without one.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    pub(super) fn new(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::LowPower,
            compatible_surface: surface,
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).context(
            "no graphics adapter can be used; install a graphics driver (on Debian or Ubuntu, mesa-vulkan-drivers), or use `mutoscope replay`",
        )?;
        let descriptor = wgpu::DeviceDescriptor {
            required_limits: wgpu::Limits::downlevel_webgl2_defaults()
                .using_resolution(adapter.limits()),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .with_context(|| {
                format!("the graphics adapter {} would not start", adapter.get_info().name)
            })?;
        let failure = Arc::<OnceLock<String>>::default();
        let first = Arc::clone(&failure);
        device.on_uncaptured_error(Arc::new(move |error| drop(first.set(error.to_string()))));
        Ok(Self { adapter, device, queue, failure })
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.failure.get() {
            Some(cause) => bail!("the graphics device failed: {cause}"),
            None => Ok(()),
        }
    }
}

/// Begins a pass that starts from black, which is the letterbox.
pub(super) fn black_pass(
    encoder: &mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
) -> wgpu::RenderPass<'static> {
    let ops = wgpu::Operations {
        load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
        store: wgpu::StoreOp::Store,
    };
    let target =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    let descriptor =
        wgpu::RenderPassDescriptor { color_attachments: &[Some(target)], ..Default::default() };
    encoder.begin_render_pass(&descriptor).forget_lifetime()
}
