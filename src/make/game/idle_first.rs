//! Makes a game's control "none" the idle one, wherever the game lists it.

use std::ops::Deref;

use super::{Description, Error, Game, move_idle_first};
use crate::pack::Outcome;

/// A game whose controls are numbered as a pack's are, with the idle one first. Wrapping it twice is harmless.
pub(crate) struct IdleFirst<G> {
    game: G,
    /// The game's own number for each control.
    own_numbers: Vec<usize>,
}

impl<G: Deref<Target: Game>> IdleFirst<G> {
    pub(crate) fn new(game: G) -> Self {
        let mut controls = Vec::from_iter(game.description().controls.into_iter().enumerate());
        move_idle_first(&mut controls, |(_, name)| name);
        Self { game, own_numbers: controls.into_iter().map(|(number, _)| number).collect() }
    }
}

impl<G: Deref<Target: Game> + Sync> Game for IdleFirst<G> {
    fn description(&self) -> Description {
        let mut description = self.game.description();
        move_idle_first(&mut description.controls, String::as_str);
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        self.game.step(state, self.own_numbers[control])
    }

    fn step_many(
        &self,
        states: &mut [f64],
        controls: &[usize],
    ) -> Result<Vec<Option<Outcome>>, Error> {
        let controls = Vec::from_iter(controls.iter().map(|&control| self.own_numbers[control]));
        self.game.step_many(states, &controls)
    }
}
