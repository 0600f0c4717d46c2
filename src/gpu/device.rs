use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};

pub(crate) struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// wgpu reports through a callback, and would panic without one.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// With no window.
    pub(crate) fn offscreen() -> Result<Self> {
        Self::new(
            &wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env()),
            None,
        )
    }

    pub(super) fn new(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let options = wgpu::RequestAdapterOptions {
            // Showing JPEGs is light work, and rendering them is not.
            power_preference: match surface {
                Some(_) => wgpu::PowerPreference::LowPower,
                None => wgpu::PowerPreference::HighPerformance,
            },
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

    pub(crate) fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Until all that was submitted has been drawn.
    pub(crate) fn wait(&self) -> Result<()> {
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.check().and(waited.map(drop).context("the graphics device failed"))
    }

    pub(crate) fn check(&self) -> Result<()> {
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
