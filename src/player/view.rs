//! The window with its GPU objects, which are made again whenever the device is lost.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use image::RgbImage;
use winit::dpi::PhysicalSize;
use winit::event_loop::{ActiveEventLoop, OwnedDisplayHandle};
use winit::window::{Fullscreen, Icon, Window};

use super::awake::Awake;
use super::gpu::SwapChain;
use super::paint::{Hud, Texture, Textures};
use super::screens::page::points_scale;
use crate::pack::Pack;
use crate::support::panics::caught;

/// A driver may take a while to come back after sleep or an update.
const PATIENCE: Duration = Duration::from_secs(15);
/// A device that lasts this long has come back for good.
const STEADY: Duration = Duration::from_secs(5);

/// Both in seconds. The wait for a window that has no buffer to give. It doubles each time, up to the next.
const HIDDEN_POLL: f64 = 0.02;
/// Outside a run only Ctrl-C and the pack need a look.
pub(super) const IDLE_POLL: f64 = 0.25;
/// For menus and for drawing live, on a GPU. A software renderer could not fill it in time.
const ROOMY: [u32; 2] = [1280, 720];
const SMALLEST: [u32; 2] = [640, 360];

pub(crate) struct View {
    /// None between the loss of a device and its replacement. It is dropped before the window.
    swap_chain: Option<SwapChain>,
    textures: Textures,
    pub(super) window: Arc<Window>,
    display: OwnedDisplayHandle,
    pub(super) awake: Awake,
    size: [u32; 2],
    /// Pixels to the point.
    pub(super) scale: f32,
    is_laid_out: bool,
    /// What the overlay was last painted for.
    painted: Option<(u64, Option<Hud>)>,
    is_exposed: bool,
    hidden_poll: f64,
    /// The first and the latest of a run of failures.
    failures: Option<[Instant; 2]>,
    /// A test loses the device when this many states have been shown.
    lose_device_at: Option<u64>,
}

impl View {
    /// Unless it has a `size`, it suits the frames of the `baked` pack, or else menus and live drawing.
    pub(super) fn open(
        event_loop: &ActiveEventLoop,
        size: Option<[u32; 2]>,
        baked: Option<&Pack>,
    ) -> Result<Self> {
        let frames = baked.and_then(|pack| pack.tiers().first()).map(|tier| tier.size());
        let wanted = size.unwrap_or_else(|| fitted(frames.unwrap_or(SMALLEST), event_loop));
        let attributes = Window::default_attributes()
            .with_title("Mutoscope")
            .with_window_icon(icon())
            .with_inner_size(PhysicalSize::<u32>::from(wanted));
        let window =
            Arc::new(event_loop.create_window(attributes).context("the window would not open")?);
        #[cfg(windows)]
        super::windows::calm_touch(&window);
        let (display, actual) = (event_loop.owned_display_handle(), window.inner_size().into());
        let swap_chain = SwapChain::new(display.clone(), Arc::clone(&window), actual)?;
        if size.is_none() && baked.is_none() && !swap_chain.is_software() {
            let _ = window.request_inner_size(PhysicalSize::<u32>::from(fitted(ROOMY, event_loop)));
        }
        Ok(Self {
            swap_chain: Some(swap_chain),
            textures: HashMap::new(),
            window,
            display,
            awake: Awake::default(),
            size: actual,
            scale: 1.0,
            is_laid_out: false,
            painted: None,
            is_exposed: true,
            hidden_poll: HIDDEN_POLL,
            failures: None,
            lose_device_at: std::env::var("MUTOSCOPE_LOSE_DEVICE_AT")
                .ok()
                .and_then(|states| states.parse().ok()),
        })
    }

    /// Waits for a buffer to draw in. If the window is hidden, returns the seconds until the next try.
    pub fn acquire(&mut self) -> Result<Option<f64>> {
        self.swap_chain()?.acquire()?;
        let is_hidden = !self.swap_chain()?.has_buffer();
        self.hidden_poll = match is_hidden {
            true => (2.0 * self.hidden_poll).min(IDLE_POLL),
            false => HIDDEN_POLL / 2.0,
        };
        Ok(is_hidden.then_some(self.hidden_poll))
    }

    pub fn lose_device_for_test(&mut self, states_shown: u64) {
        if self.lose_device_at.take_if(|states| *states <= states_shown).is_some() {
            self.swap_chain.iter().for_each(|swap_chain| swap_chain.gpu().lose());
        }
    }

    /// As the system reports it, which may be rounded.
    pub fn refresh_rate(&self) -> Option<f64> {
        let millihertz = self.window.current_monitor()?.refresh_rate_millihertz()?;
        (millihertz > 0).then(|| f64::from(millihertz) / 1e3)
    }

    pub fn swap_chain(&mut self) -> Result<&mut SwapChain> {
        self.swap_chain.as_mut().context("the graphics device is lost")
    }

    pub fn is_software(&self) -> bool {
        self.swap_chain.as_ref().is_some_and(SwapChain::is_software)
    }

    pub fn is_broken(&self) -> bool {
        self.swap_chain.as_ref().is_none_or(|swap_chain| swap_chain.gpu().check().is_err())
    }

    /// Returns false if it is worth trying again in a moment.
    pub fn rebuild(&mut self) -> Result<bool> {
        let (now, cause) = (
            Instant::now(),
            self.swap_chain.as_ref().and_then(|swap_chain| swap_chain.gpu().check().err()),
        );
        let first =
            self.failures.filter(|[_, last]| now - *last < STEADY).map_or(now, |[first, _]| first);
        self.failures = Some([first, now]);
        // A window takes one swap chain at a time, and a lost device may panic as it is let go.
        let _ = caught(|| drop(self.swap_chain.take()));
        (self.textures, self.painted) = (HashMap::new(), None);
        match (SwapChain::new(self.display.clone(), Arc::clone(&self.window), self.size), cause) {
            (Err(cause), _) | (_, Some(cause)) if now - first > PATIENCE => {
                bail!("{cause:#}, and it keeps failing")
            }
            (swap_chain, _) => self.swap_chain = swap_chain.ok(),
        }
        Ok(self.swap_chain.is_some())
    }

    /// Returns the size in points if it has to be laid out again. X11 reports a move as a resize too.
    pub fn resize(&mut self, size: [u32; 2]) -> Option<[f32; 2]> {
        self.swap_chain.iter_mut().for_each(|swap_chain| swap_chain.resize(size));
        let scale = points_scale(size, self.window.scale_factor() as f32);
        let is_same = self.is_laid_out && (self.size, self.scale) == (size, scale);
        (self.size, self.scale, self.is_laid_out) = (size, scale, true);
        (!is_same).then(|| self.points())
    }

    pub fn forget_size(&mut self) {
        self.is_laid_out = false;
    }

    pub fn points(&self) -> [f32; 2] {
        self.size.map(|side| side.max(1) as f32 / self.scale)
    }

    pub fn is_fullscreen(&self) -> bool {
        self.window.fullscreen().is_some()
    }

    pub fn set_fullscreen(&self, is_fullscreen: bool) {
        self.window.set_fullscreen(is_fullscreen.then_some(Fullscreen::Borderless(None)));
    }

    /// The system has asked for the window to be drawn again.
    pub fn expose(&mut self) {
        self.is_exposed = true;
    }

    pub fn repaint(&mut self) {
        self.painted = None;
    }

    pub fn is_stale(&self, version: (u64, Option<Hud>)) -> bool {
        self.is_exposed || self.painted != Some(version)
    }

    /// Makes a picture ready for the overlay, unless it is already.
    pub fn load(&mut self, key: Texture, picture: impl FnOnce() -> Option<RgbImage>) {
        if let Some(swap_chain) =
            self.swap_chain.as_ref().filter(|_| !self.textures.contains_key(&key))
        {
            self.textures
                .extend(picture().map(|picture| (key, swap_chain.overlay_picture(&picture))));
        }
    }

    pub fn unload(&mut self, is_unwanted: impl Fn(&Texture) -> bool) {
        self.textures.retain(|key, _| !is_unwanted(key));
    }

    /// The overlay is laid out again only if `version` has changed.
    pub fn present(
        &mut self,
        version: (u64, Option<Hud>),
        paint: impl Fn(&egui::Painter, egui::Rect, &Textures),
    ) -> Result<()> {
        let whole = egui::Rect::from_min_size(egui::Pos2::ZERO, self.points().into());
        let swap_chain = self.swap_chain.as_mut().context("the graphics device is lost")?;
        if self.painted.replace(version) != Some(version) {
            swap_chain.repaint_overlay(self.scale, |painter| paint(painter, whole, &self.textures));
        }
        swap_chain.present()?;
        self.is_exposed = false;
        Ok(())
    }
}

fn icon() -> Option<Icon> {
    let image = image::load_from_memory(include_bytes!("../../assets/icon.png")).ok()?.into_rgba8();
    Icon::from_rgba(image.to_vec(), image.width(), image.height()).ok()
}

/// Large enough to play in, and small enough for the monitor.
fn fitted(size: [u32; 2], event_loop: &ActiveEventLoop) -> [u32; 2] {
    let [width, height] = size.map(f64::from);
    let monitor = event_loop
        .primary_monitor()
        .or_else(|| event_loop.available_monitors().next())
        .map(|monitor| monitor.size());
    let room = monitor
        .filter(|size| size.width > 0)
        .map_or([1920.0, 1080.0], |size| size.cast::<f64>().into());
    let shrink = (0.9 * room[0] / width).min(0.9 * room[1] / height).min(1.0);
    [((width * shrink) as u32).max(SMALLEST[0]), ((height * shrink) as u32).max(SMALLEST[1])]
}
