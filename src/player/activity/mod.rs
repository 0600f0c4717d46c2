//! What a game adds to the playback loop while it is open in the window.

pub(super) mod open;
pub(super) mod pack_play;

use anyhow::Result;
use egui::{Painter, Rect};

use super::gpu::SwapChain;
use super::input::controls::Controls;
use super::paint::{Hud, Textures};
use super::screens::Screens;
use super::view::View;
use crate::playback::Playback;
use crate::playback::meter::Present;
use crate::playback::simulation::Simulation;
use crate::support::progress::Progress;

/// The window gives the loop its time and input, and its picture and cues to the devices. An
/// activity does only the rest. Times are in seconds.
pub(crate) trait Activity {
    fn playback(&mut self) -> &mut Playback<dyn Simulation>;

    /// Follows the screens. Called after each event, and before each turn of the window.
    fn update(&mut self, host: Host) -> Result<()>;

    /// When to draw next, given when the next tick is due.
    fn next_picture(&self, _now: f64, tick_at: f64) -> f64 {
        tick_at
    }

    /// Draws whatever is not a stored frame, once the loop has advanced.
    fn draw(&mut self, swap_chain: &mut SwapChain, now: f64) -> Result<()>;

    fn hud(&self) -> Hud;

    /// Paints over the picture. Called only when the screens or the `hud` have changed.
    fn paint(
        &self,
        painter: &Painter,
        whole: Rect,
        screens: &Screens,
        controls: &Controls,
        textures: &Textures,
    );

    fn presented(&mut self, present: Present, now: f64);

    /// The graphics device is lost, with all that was made on it.
    fn forget_device(&mut self);
}

/// What an activity may use of the window.
pub(crate) struct Host<'a> {
    pub screens: &'a mut Screens,
    pub view: &'a mut View,
    pub progress: &'a dyn Progress,
    pub now: f64,
}

impl Host<'_> {
    /// For what the user should know, but that stops nothing.
    pub(crate) fn complain(&mut self, error: &anyhow::Error) {
        self.progress.warning(&format!("{error:#}"));
        self.screens.tell(|model| model.notice = format!("{error:#}"));
    }
}
