//! The window with its GPU objects, which are made again whenever the device is lost.

mod awake;
pub(super) mod placement;
mod recovery;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use image::{DynamicImage, RgbaImage};
use winit::dpi::PhysicalSize;
use winit::event_loop::{ActiveEventLoop, OwnedDisplayHandle};
use winit::window::{Fullscreen, Icon, Window as SystemWindow};

use self::awake::Awake;
use self::placement::{LARGE, Monitor, SMALLEST};
use self::recovery::{Recovery, Step};
use super::diagnostics;
use super::gpu::{Search, SwapChain};
use super::paint::{Hud, Texture, Textures};
use crate::pack::Pack;
use crate::playback::devices::Graphics;
use crate::playback::layout::points_scale;
use crate::support::canvas::from_png;
use crate::support::panics::caught;
use crate::support::text::one_line;

pub(super) const PROGRAM: &str = "Mutoscope";
/// Seconds to wait when a hidden window gives no buffer. The wait doubles each time, up to `IDLE_POLL`.
const HIDDEN_POLL: f64 = 0.02;
/// Seconds between turns outside a run, when only Ctrl-C and the pack's presence need checking.
pub(super) const IDLE_POLL: f64 = 0.25;

/// All that the overlay's shapes depend on. The overlay is laid out again only when this changes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct OverlayVersion {
    pub screens_revision: u64,
    pub hud: Option<Hud>,
}

pub(crate) struct Window {
    /// None between the loss of a device and its replacement. The swap chain is dropped before the window.
    swap_chain: Option<SwapChain>,
    textures: Textures,
    pub(super) system: Arc<SystemWindow>,
    title: String,
    display: OwnedDisplayHandle,
    awake: Awake,
    size: [u32; 2],
    /// Pixels per point.
    pub(super) scale: f32,
    is_laid_out: bool,
    /// The version for which the overlay was last painted.
    painted: Option<OverlayVersion>,
    is_exposed: bool,
    hidden_poll: f64,
    search: Search,
    recovery: Recovery,
    /// Why the last device failed, or could not be replaced.
    failure: Option<anyhow::Error>,
    /// True once the current device has presented a picture.
    has_presented: bool,
    /// The number of states shown after which a test wants the device lost.
    #[cfg(debug_assertions)]
    lose_device_at: Option<u64>,
}

impl Window {
    /// Opens the window. Without a `size`, the window suits the frames of the `baked` pack, or else menus and
    /// live drawing. A game with levels passes its own title and icon.
    pub(super) fn open(
        event_loop: &ActiveEventLoop,
        size: Option<[u32; 2]>,
        baked: Option<&Pack>,
        own_title: Option<&str>,
        own_icon: Option<RgbaImage>,
    ) -> Result<Self> {
        let frames = baked.and_then(|pack| {
            let shaped = pack.manifest().view.shaped(pack.tiers().first()?.size());
            Some(shaped.map(|side| side.ceil() as u32))
        });
        let monitor = monitor(event_loop);
        let wanted = size.unwrap_or_else(|| monitor.fit(frames.unwrap_or(SMALLEST)));
        diagnostics::note(&format!(
            "Opening a window of {}x{} on a monitor of {}x{} at scale {}",
            wanted[0], wanted[1], monitor.pixels[0], monitor.pixels[1], monitor.scale
        ));
        let title = one_line(own_title.unwrap_or(PROGRAM));
        let icon = if own_title.is_some() { own_icon } else { usual_icon() };
        let icon =
            icon.and_then(|icon| Icon::from_rgba(icon.to_vec(), icon.width(), icon.height()).ok());
        let attributes = SystemWindow::default_attributes()
            .with_title(&title)
            .with_window_icon(icon)
            .with_inner_size(PhysicalSize::<u32>::from(wanted));
        let window =
            Arc::new(event_loop.create_window(attributes).context("the window would not open")?);
        #[cfg(windows)]
        super::windows::calm_touch(&window);
        let display = event_loop.owned_display_handle();
        let actual = window.inner_size().into();
        let search = Search::FOR_WINDOW;
        let swap_chain = SwapChain::new(display.clone(), Arc::clone(&window), actual, search)?;
        if size.is_none() && baked.is_none() && !swap_chain.is_software() {
            let _ = window.request_inner_size(PhysicalSize::<u32>::from(monitor.fit(LARGE)));
        }
        Ok(Self {
            swap_chain: Some(swap_chain),
            textures: HashMap::new(),
            system: window,
            title,
            display,
            awake: Awake::default(),
            size: actual,
            scale: 1.0,
            is_laid_out: false,
            painted: None,
            is_exposed: true,
            hidden_poll: HIDDEN_POLL,
            search,
            recovery: Recovery::default(),
            failure: None,
            has_presented: false,
            #[cfg(debug_assertions)]
            lose_device_at: std::env::var("MUTOSCOPE_LOSE_DEVICE_AT")
                .ok()
                .and_then(|states| states.parse().ok()),
        })
    }

    /// Waits for a buffer to draw in. If the window is hidden, returns the seconds until the next try.
    pub fn acquire(&mut self) -> Result<Option<f64>> {
        if !self.has_presented {
            diagnostics::note("Drawing the first picture");
        }
        self.swap_chain()?.acquire()?;
        let is_hidden = !self.swap_chain()?.has_buffer();
        self.hidden_poll = match is_hidden {
            true => (2.0 * self.hidden_poll).min(IDLE_POLL),
            false => HIDDEN_POLL / 2.0,
        };
        Ok(is_hidden.then_some(self.hidden_poll))
    }

    /// Loses the device if a test has asked for that. Release builds leave this hook out.
    #[cfg(debug_assertions)]
    pub fn lose_device_for_test(&mut self, states_shown: u64) {
        if self.lose_device_at.take_if(|states| *states <= states_shown).is_some() {
            self.swap_chain.iter().for_each(|swap_chain| swap_chain.gpu().lose());
        }
    }

    /// Returns the monitor's rate in hertz as the system reports it, which may be rounded.
    pub fn refresh_rate(&self) -> Option<f64> {
        let millihertz = self.system.current_monitor()?.refresh_rate_millihertz()?;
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

    /// Returns the key of a notice for the user, if drawing is in software and that deserves one.
    pub fn software_notice(&self) -> Option<&'static str> {
        self.recovery.software_notice(cfg!(windows)).filter(|_| self.is_software())
    }

    /// Tries to replace a lost device. Returns false if the caller should try again shortly. `now` is in
    /// seconds.
    pub fn rebuild(&mut self, now: f64) -> Result<bool> {
        if let Some(broken) = self.swap_chain.take() {
            self.let_go(broken, now);
        }
        let allows_software = match self.recovery.step(now) {
            Step::Wait => return Ok(false),
            Step::TryHardware => false,
            Step::TryAny => true,
            Step::GiveUp => {
                let cause = self.failure.take().unwrap_or(anyhow!("the graphics device is lost"));
                bail!("{cause:#}, and it keeps failing")
            }
        };
        let search = Search { allows_software, ..self.search };
        match SwapChain::new(self.display.clone(), Arc::clone(&self.system), self.size, search) {
            Ok(swap_chain) => {
                self.swap_chain = Some(swap_chain);
                self.recovery.replaced(now);
            }
            Err(cause) => self.failure = Some(cause),
        }
        Ok(self.swap_chain.is_some())
    }

    /// Drops a broken swap chain. This must come before making a new one: a window takes one swap chain at a
    /// time, and DirectX 12 makes no device while a lost one is held.
    fn let_go(&mut self, broken: SwapChain, now: f64) {
        self.failure = broken.gpu().check().err();
        self.failure.iter().for_each(|cause| diagnostics::note(&format!("Error: {cause:#}")));
        self.search.avoided |= broken.gpu().faulty_backend();
        let was_hardware = !broken.is_software();
        // Tests have only a software adapter, so they may ask for it to count as hardware.
        #[cfg(debug_assertions)]
        let was_hardware = was_hardware || std::env::var_os("MUTOSCOPE_LOSE_AS_HARDWARE").is_some();
        self.recovery.lost(was_hardware, now);
        // A lost device may panic as it is dropped.
        let _ = caught(|| drop(broken));
        (self.textures, self.painted, self.has_presented) = (HashMap::new(), None, false);
    }

    /// Returns the size in points if a new layout is needed. X11 also reports a mere move as a resize.
    pub fn resize(&mut self, size: [u32; 2]) -> Option<[f32; 2]> {
        self.swap_chain.iter_mut().for_each(|swap_chain| swap_chain.resize(size));
        let scale = points_scale(size, self.system.scale_factor() as f32);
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

    pub fn keep_awake(&mut self, is_on: bool) {
        self.awake.set(is_on);
    }

    pub fn is_fullscreen(&self) -> bool {
        self.system.fullscreen().is_some()
    }

    pub fn set_fullscreen(&self, is_fullscreen: bool) {
        self.system.set_fullscreen(is_fullscreen.then_some(Fullscreen::Borderless(None)));
    }

    pub fn set_title(&mut self, title: &str) {
        if self.title != title {
            self.system.set_title(&one_line(title));
            title.clone_into(&mut self.title);
        }
    }

    /// Notes that the system has asked for the window to be drawn again.
    pub fn expose(&mut self) {
        self.is_exposed = true;
    }

    pub fn repaint(&mut self) {
        self.painted = None;
    }

    pub fn is_stale(&self, version: OverlayVersion) -> bool {
        self.is_exposed || self.painted != Some(version)
    }

    /// Uploads a picture for the overlay, unless `key` has a texture already.
    pub fn load<P: Into<DynamicImage>>(
        &mut self,
        key: Texture,
        picture: impl FnOnce() -> Option<P>,
    ) {
        if let Some(swap_chain) = &self.swap_chain
            && !self.textures.contains_key(&key)
            && let Some(picture) = picture()
        {
            self.textures.insert(key, swap_chain.overlay_picture(&picture.into().into_rgba8()));
        }
    }

    pub fn unload(&mut self, is_unwanted: impl Fn(&Texture) -> bool) {
        self.textures.retain(|key, _| !is_unwanted(key));
    }

    /// Presents the picture and the overlay. `paint` is called only if `version` has changed.
    pub fn present(
        &mut self,
        version: OverlayVersion,
        paint: impl Fn(&egui::Painter, egui::Rect, &Textures),
    ) -> Result<()> {
        let whole = egui::Rect::from_min_size(egui::Pos2::ZERO, self.points().into());
        let swap_chain = self.swap_chain.as_mut().context("the graphics device is lost")?;
        if self.painted.replace(version) != Some(version) {
            swap_chain.repaint_overlay(self.scale, |painter| paint(painter, whole, &self.textures));
        }
        swap_chain.present()?;
        self.is_exposed = false;
        if !std::mem::replace(&mut self.has_presented, true) {
            let [width, height] = swap_chain.size();
            let graphics = swap_chain.graphics();
            let Graphics { backend, adapter, present_mode, software, .. } = graphics;
            let kind = if *software { "software" } else { "hardware" };
            diagnostics::note(&format!(
                "First picture, {width}x{height}: back end {backend}, adapter {adapter}, in {kind}, present mode {present_mode}"
            ));
        }
        Ok(())
    }
}

fn usual_icon() -> Option<RgbaImage> {
    Some(from_png(include_bytes!("../../../assets/icon.png")).ok()?.into_rgba8())
}

fn monitor(event_loop: &ActiveEventLoop) -> Monitor {
    event_loop
        .primary_monitor()
        .or_else(|| event_loop.available_monitors().next())
        .map(|monitor| Monitor { pixels: monitor.size().into(), scale: monitor.scale_factor() })
        .filter(|monitor| !monitor.pixels.contains(&0))
        .unwrap_or(Monitor::USUAL)
}
