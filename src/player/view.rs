//! The window with its GPU objects, which are made again whenever the device is lost.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use image::RgbImage;
use winit::event_loop::OwnedDisplayHandle;
use winit::window::{Fullscreen, Window};

use super::paint::{Hud, Picture};
use crate::player::gpu::Screen;
use crate::player::screens::page::points_scale;
use crate::support::panics::caught;

/// A driver may take a while to come back after sleep or an update.
const PATIENCE: Duration = Duration::from_secs(15);
/// A device that lasts this long has come back for good.
const STEADY: Duration = Duration::from_secs(5);

pub(super) struct View {
    /// None between the loss of a device and its replacement. It is dropped before the window.
    screen: Option<Screen>,
    textures: HashMap<Picture, egui::TextureHandle>,
    pub window: Arc<Window>,
    display: OwnedDisplayHandle,
    pub size: [u32; 2],
    /// Pixels to the point.
    pub scale: f32,
    /// What the overlay was last laid out for.
    painted: Option<(u64, Option<Hud>)>,
    is_exposed: bool,
    /// The first and the latest of a run of failures.
    failures: Option<[Instant; 2]>,
}

impl View {
    pub fn new(display: OwnedDisplayHandle, window: Arc<Window>) -> Result<Self> {
        let size = window.inner_size().into();
        let screen = Some(Screen::new(display.clone(), Arc::clone(&window), size)?);
        Ok(Self {
            screen,
            textures: HashMap::new(),
            window,
            display,
            size,
            scale: 1.0,
            painted: None,
            is_exposed: true,
            failures: None,
        })
    }

    pub fn screen(&mut self) -> Result<&mut Screen> {
        self.screen.as_mut().context("the graphics device is lost")
    }

    pub fn is_software(&self) -> bool {
        self.screen.as_ref().is_some_and(Screen::is_software)
    }

    pub fn is_broken(&self) -> bool {
        self.screen.as_ref().is_none_or(|screen| screen.gpu().check().is_err())
    }

    /// False if it is worth trying again in a moment.
    pub fn rebuild(&mut self) -> Result<bool> {
        let (now, cause) =
            (Instant::now(), self.screen.as_ref().and_then(|screen| screen.gpu().check().err()));
        let first =
            self.failures.filter(|[_, last]| now - *last < STEADY).map_or(now, |[first, _]| first);
        self.failures = Some([first, now]);
        // A window takes one swap chain at a time, and a lost device may panic as it is let go.
        let _ = caught(|| drop(self.screen.take()));
        (self.textures, self.painted) = (HashMap::new(), None);
        match (Screen::new(self.display.clone(), Arc::clone(&self.window), self.size), cause) {
            (Err(cause), _) | (_, Some(cause)) if now - first > PATIENCE => {
                bail!("{cause:#}, and it keeps failing")
            }
            (screen, _) => self.screen = screen.ok(),
        }
        Ok(self.screen.is_some())
    }

    /// Gives the size in points.
    pub fn resize(&mut self, size: [u32; 2]) -> [f32; 2] {
        self.screen.iter_mut().for_each(|screen| screen.resize(size));
        (self.size, self.scale) = (size, points_scale(size, self.window.scale_factor() as f32));
        self.points()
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

    pub fn is_stale(&self, looks: (u64, Option<Hud>)) -> bool {
        self.is_exposed || self.painted != Some(looks)
    }

    /// Makes a picture ready for the overlay, unless it is already.
    pub fn load(&mut self, key: Picture, picture: impl FnOnce() -> Option<RgbImage>) {
        if let Some(screen) = self.screen.as_ref().filter(|_| !self.textures.contains_key(&key)) {
            self.textures.extend(picture().map(|picture| (key, screen.overlay_picture(&picture))));
        }
    }

    pub fn unload(&mut self, is_unwanted: impl Fn(&Picture) -> bool) {
        self.textures.retain(|key, _| !is_unwanted(key));
    }

    /// The overlay is laid out again only if `looks` has changed.
    pub fn present(
        &mut self,
        looks: (u64, Option<Hud>),
        paint: impl Fn(&egui::Painter, &HashMap<Picture, egui::TextureHandle>),
    ) -> Result<()> {
        let screen = self.screen.as_mut().context("the graphics device is lost")?;
        if self.painted.replace(looks) != Some(looks) {
            screen.repaint_overlay(self.scale, |painter| paint(painter, &self.textures));
        }
        screen.present()?;
        self.is_exposed = false;
        Ok(())
    }
}
