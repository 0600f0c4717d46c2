//! Finds a graphics adapter and starts its device, whose failures become errors.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};

use super::search::{Attempt, Search};
use crate::player::diagnostics;
use crate::support::panics::caught;

const NO_ADAPTER: &str = match cfg!(windows) {
    true => {
        "no graphics adapter can be used; install the graphics driver from Windows Update, or from the maker of this device"
    }
    false => {
        "no graphics adapter can be used; install a graphics driver (on Debian or Ubuntu, mesa-vulkan-drivers). `mutoscope replay` plays a pack without one"
    }
};

#[derive(Clone)]
pub(crate) struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The device's first failure. wgpu reports failures through a callback, and would panic without one.
    failure: Arc<OnceLock<Failure>>,
}

struct Failure {
    cause: String,
    /// True if the fault lies in the back end, as when its compiler refuses a valid shader.
    is_internal: bool,
}

impl Gpu {
    /// Starts a device with no window, on the first adapter for which `set_up` succeeds.
    pub(crate) fn offscreen<T>(set_up: impl FnMut(Gpu) -> Result<T>) -> Result<T> {
        Self::without_window(Search::FOR_RENDERING, set_up)
    }

    pub(super) fn without_window<T>(
        search: Search,
        mut set_up: impl FnMut(Gpu) -> Result<T>,
    ) -> Result<T> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env;
        first_that_works(search, descriptor, |_, gpu| set_up(gpu))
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
        let failure = Arc::<OnceLock<Failure>>::default();
        let first = Arc::clone(&failure);
        device.on_uncaptured_error(Arc::new(move |error| {
            let is_internal = matches!(error, wgpu::Error::Internal { .. });
            let _ = first.set(Failure { cause: error.to_string(), is_internal });
        }));
        let first = Arc::clone(&failure);
        device.set_device_lost_callback(move |_, cause| {
            let detail = if cause.is_empty() { cause } else { format!(" ({cause})") };
            let _ =
                first.set(Failure { cause: format!("it was lost{detail}"), is_internal: false });
        });
        Ok(Self { adapter, device, queue, failure })
    }

    /// Destroys the device, as sleep or a driver's reset may, so that tests can check the recovery.
    #[cfg(debug_assertions)]
    pub(crate) fn lose(&self) {
        self.device.destroy();
        let _ = self.wait();
    }

    pub(crate) fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Waits until all submitted work has been drawn.
    pub(crate) fn wait(&self) -> Result<()> {
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.check().and(waited.map(drop).context("the graphics device failed"))
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.failure.get() {
            Some(Failure { cause, .. }) => bail!("the graphics device failed: {cause}"),
            None => Ok(()),
        }
    }

    /// Returns the device's back end if that has failed in a way that would recur, and otherwise no back end.
    pub(crate) fn faulty_backend(&self) -> wgpu::Backends {
        match self.failure.get().is_some_and(|failure| failure.is_internal) {
            true => self.adapter.get_info().backend.into(),
            false => wgpu::Backends::empty(),
        }
    }
}

/// Tries adapters in the search's order. Each step is logged beforehand, since a driver may crash in it.
pub(super) fn first_that_works<T>(
    search: Search,
    descriptor: impl Fn() -> wgpu::InstanceDescriptor,
    mut set_up: impl FnMut(&wgpu::Instance, Gpu) -> Result<T>,
) -> Result<T> {
    let mut tried = Vec::new();
    let mut failures = String::new();
    for Attempt { backends, allows_software } in
        search.attempts(wgpu::Backends::from_env(), cfg!(windows))
    {
        let compiled = backends & wgpu::Instance::enabled_backend_features();
        let names = Vec::from_iter(compiled.iter_names().map(|(name, _)| name.to_lowercase()));
        let kind = if allows_software { "any adapter" } else { "a hardware adapter" };
        diagnostics::note(&format!("Looking for {kind} by the back ends [{}]", names.join(", ")));
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..descriptor() });
        let adapters = pollster::block_on(instance.enumerate_adapters(backends));
        let mut adapters = Vec::from_iter(adapters.into_iter().map(|one| (one.get_info(), one)));
        adapters.retain(|(info, _)| {
            !tried.contains(info) && (allows_software || info.device_type != wgpu::DeviceType::Cpu)
        });
        adapters.sort_by_key(|(info, _)| search.rank(info.device_type, info.backend));
        for (info, adapter) in adapters {
            let name = format!("{} by {}", info.name, info.backend);
            diagnostics::note(&format!("Starting {name}, with the driver {}", driver(&info)));
            match caught(|| Gpu::new(adapter).and_then(|gpu| set_up(&instance, gpu)))
                .unwrap_or_else(|panic| Err(anyhow!(panic)))
            {
                Ok(ready) => return Ok(ready),
                Err(cause) => {
                    diagnostics::note(&format!("It cannot be used: {cause:#}"));
                    failures += &format!("\n  {name}: {cause:#}");
                    tried.push(info);
                }
            }
        }
    }
    bail!("{NO_ADAPTER}{failures}")
}

pub(super) fn driver(info: &wgpu::AdapterInfo) -> String {
    format!("{} {}", info.driver, info.driver_info).trim().to_owned()
}

/// Begins a pass that clears to black, the colour of the letterbox.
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
