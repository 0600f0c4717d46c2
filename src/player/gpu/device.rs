//! Chooses a graphics adapter and starts its device, whose failures become errors.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};

use crate::support::panics::caught;

const NO_ADAPTER: &str = match cfg!(windows) {
    true => {
        "no graphics adapter can be used; install the graphics driver from Windows Update, or from the maker of this device"
    }
    false => {
        "no graphics adapter can be used; install a graphics driver (on Debian or Ubuntu, mesa-vulkan-drivers), or use `mutoscope replay`"
    }
};

#[derive(Clone)]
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
        Self::preferring(wgpu::DeviceType::DiscreteGpu)
    }

    pub(super) fn preferring(kind: wgpu::DeviceType) -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        first_that_works(&instance, kind, Ok)
    }

    fn new(adapter: wgpu::Adapter) -> Result<Self> {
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
        let first = Arc::clone(&failure);
        device.set_device_lost_callback(move |_, cause| {
            drop(first.set(format!("it was lost ({cause})")))
        });
        Ok(Self { adapter, device, queue, failure })
    }

    /// As sleep or a driver's reset may, for testing what follows.
    pub(crate) fn lose(&self) {
        self.device.destroy();
        let _ = self.wait();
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

/// Tries every adapter of every back end: the preferred type first, software last, and OpenGL after its peers.
pub(super) fn first_that_works<T>(
    instance: &wgpu::Instance,
    preferred: wgpu::DeviceType,
    mut set_up: impl FnMut(Gpu) -> Result<T>,
) -> Result<T> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        (
            info.device_type == wgpu::DeviceType::Cpu,
            info.backend == wgpu::Backend::Gl,
            info.device_type != preferred,
        )
    });
    let mut failures = String::new();
    for adapter in adapters {
        let info = adapter.get_info();
        match caught(|| Gpu::new(adapter).and_then(&mut set_up))
            .unwrap_or_else(|panic| Err(anyhow!(panic)))
        {
            Ok(ready) => return Ok(ready),
            Err(cause) => failures += &format!("\n  {} by {}: {cause:#}", info.name, info.backend),
        }
    }
    bail!("{NO_ADAPTER}{failures}")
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
