//! What the window asks of whatever is open in it: a pack or a comparison.

use anyhow::Result;

use super::Totals;
use super::compare::Comparer;
use super::keys::Keys;
use super::pack_play::Player;
use super::paint::Hud;
use super::view::View;
use crate::pack::{Outcome, Pack};
use crate::playback::input::Source;
use crate::playback::layout::Layout;
use crate::player::gpu;
use crate::player::screens::Screens;

pub(super) enum Need {
    Picture,
    /// For at most so many seconds.
    Rest(f64),
    /// The run's last state has had its tick.
    Ending(Option<Outcome>),
}

/// How a game is steered.
#[derive(Clone, Copy)]
pub(super) struct Helm<'a> {
    /// It names the controls.
    pub pack: &'a Pack,
    pub keys: &'a Keys,
    pub layout: &'a Layout,
}

pub(super) trait Driver {
    fn helm(&self) -> Helm<'_>;

    fn hud(&self) -> Hud;

    /// With no control, it only starts the run.
    fn press(&mut self, source: Source, control: Option<usize>);

    fn release(&mut self, source: Source);

    fn release_all(&mut self);

    /// No finger that is down can be trusted to report its end.
    fn resize(&mut self, points: [f32; 2]);

    /// All that was given to the GPU has to be given again.
    fn forget_device(&mut self);

    /// Follows the screens. Call it at the start of each turn.
    fn prepare(&mut self, screens: &Screens, view: &mut View) -> Result<()>;

    fn need(&mut self, is_stale: bool) -> Result<Need>;

    /// Runs the ticks that are due, and gives the GPU their picture. False if it is not decoded yet.
    fn advance(&mut self, screen: &mut gpu::Screen, totals: &mut Totals) -> Result<bool>;

    fn presented(&mut self, totals: &mut Totals);
}

/// At most one of the two is taken.
#[derive(Default)]
pub(super) struct Seat {
    pub player: Option<Player>,
    pub comparer: Option<Comparer>,
}

impl Seat {
    pub fn driver(&self) -> Option<&dyn Driver> {
        self.player
            .as_ref()
            .map(|player| player as _)
            .or(self.comparer.as_ref().map(|comparer| comparer as _))
    }

    pub fn driver_mut(&mut self) -> Option<&mut dyn Driver> {
        self.player
            .as_mut()
            .map(|player| player as _)
            .or(self.comparer.as_mut().map(|comparer| comparer as _))
    }

    pub fn with(&mut self, change: impl FnOnce(&mut dyn Driver)) {
        if let Some(driver) = self.driver_mut() {
            change(driver);
        }
    }
}
