//! An activity is what is open in the window: a pack in play, or a hosted one such as a comparison.

pub(super) mod open;
pub(super) mod pack_play;

use std::path::PathBuf;

use anyhow::Result;
use egui::{Painter, Rect};

use super::gpu::SwapChain;
use super::input::controls::Controls;
use super::journal::Log;
use super::paint::{Hud, Textures};
use super::profile::{Profile, Settings};
use super::screens::{RunEffect, Screens};
use super::window::Window;
use crate::pack::Overlay;
use crate::playback::Playback;
use crate::playback::cue::Cue;
use crate::playback::layout::{Area, Framing, Layout, Touch};
use crate::playback::meter::Present;
use crate::playback::simulation::Simulation;
use crate::support::progress::Progress;

/// The work that an activity adds to the playback loop. The window itself gives the loop its time and input,
/// and sends its picture and cues to the devices. Times are in seconds.
pub(crate) trait Activity {
    fn playback(&mut self) -> &mut Playback<dyn Simulation>;

    /// Reacts to the screens. The window calls this after each event, and before each turn.
    fn update(&mut self, host: Host) -> Result<()>;

    /// Does what the player's own screens ask. An activity with screens of its own is never asked.
    fn carry_out(&mut self, _: RunEffect, _: &mut Screens) -> Result<()> {
        Ok(())
    }

    fn apply_settings(&mut self, _: &Settings) -> Result<()> {
        Ok(())
    }

    /// Returns what a touch at `point` does. The point and the window are both in points.
    fn touch_at(&self, point: [f32; 2], window: Area, layout: &Layout) -> Touch {
        layout.touch_at(point, Overlay::EMPTY, Framing::whole(window), &[])
    }

    /// Returns the time at which to draw next, given the time at which the next tick is due.
    fn next_picture(&self, _now: f64, tick_at: f64) -> f64 {
        tick_at
    }

    /// Draws whatever is not a stored frame, once the loop has advanced.
    fn draw(&mut self, swap_chain: &mut SwapChain, now: f64) -> Result<()>;

    fn hud(&self) -> Hud;

    /// Paints over the picture, and under any menu. The window calls this only when the screens or the `hud`
    /// have changed.
    fn paint(&self, canvas: &Canvas);

    fn paint_over_menu(&self, _: &Canvas) {}

    fn presented(&mut self, present: Present, now: f64);

    /// Returns a sound to play as the result of a run comes up.
    fn closing_cue(&self) -> Option<Cue> {
        None
    }

    /// True once the window is to close, as at the end of a benchmark.
    fn is_done(&self) -> bool {
        false
    }

    /// Drops everything that was made on the graphics device, which has been lost.
    fn forget_device(&mut self);

    /// Saves the run that an error has cut short, and returns its file. None if there is no run to save.
    fn rescue(&self, _: &Profile) -> Option<Result<PathBuf>> {
        None
    }

    /// Finishes the activity's files, and gives back the log for the next level to go on writing.
    fn close(self: Box<Self>) -> Result<Option<Log>> {
        Ok(None)
    }
}

/// All that an activity paints with.
pub(crate) struct Canvas<'a> {
    pub painter: &'a Painter,
    /// The whole window, in points.
    pub whole: Rect,
    pub screens: &'a Screens,
    pub controls: &'a Controls,
    pub textures: &'a Textures,
}

/// The parts of the window that an activity may use.
pub(crate) struct Host<'a> {
    pub screens: &'a mut Screens,
    pub window: &'a mut Window,
    pub progress: &'a dyn Progress,
    pub now: f64,
}

impl Host<'_> {
    /// Shows an error that does not stop play, in the terminal and in the window.
    pub(crate) fn complain(&mut self, error: &anyhow::Error) {
        self.progress.warning(&format!("{error:#}"));
        self.screens.tell(|model| model.notify(&format!("{error:#}")));
    }
}
