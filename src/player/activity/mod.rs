//! An activity is what is open in the window: a pack in play, or a hosted one such as a comparison.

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

/// The work that an activity adds to the playback loop. The window itself gives the loop its time and input,
/// and sends its picture and cues to the devices. Times are in seconds.
pub(crate) trait Activity {
    fn playback(&mut self) -> &mut Playback<dyn Simulation>;

    /// Reacts to the screens. The window calls this after each event, and before each turn.
    fn update(&mut self, host: Host) -> Result<()>;

    /// Returns the time at which to draw next, given the time at which the next tick is due.
    fn next_picture(&self, _now: f64, tick_at: f64) -> f64 {
        tick_at
    }

    /// Draws whatever is not a stored frame, once the loop has advanced.
    fn draw(&mut self, swap_chain: &mut SwapChain, now: f64) -> Result<()>;

    fn hud(&self) -> Hud;

    /// Paints over the picture. The window calls this only when the screens or the `hud` have changed.
    fn paint(
        &self,
        painter: &Painter,
        whole: Rect,
        screens: &Screens,
        controls: &Controls,
        textures: &Textures,
    );

    fn presented(&mut self, present: Present, now: f64);

    /// Drops everything that was made on the graphics device, which has been lost.
    fn forget_device(&mut self);
}

/// The parts of the window that an activity may use.
pub(crate) struct Host<'a> {
    pub screens: &'a mut Screens,
    pub view: &'a mut View,
    pub progress: &'a dyn Progress,
    pub now: f64,
}

impl Host<'_> {
    /// Shows an error that does not stop play, in the terminal and in the window.
    pub(crate) fn complain(&mut self, error: &anyhow::Error) {
        self.progress.warning(&format!("{error:#}"));
        self.screens.tell(|model| model.notice = format!("{error:#}"));
    }
}
