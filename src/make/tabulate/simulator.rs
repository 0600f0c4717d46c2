//! Steps a game in parallel batches, and checks what comes back.

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;

use crate::make::game::{Description, Game, LARGEST_BATCH};
use crate::pack::Outcome;
use crate::support::progress::Progress;

/// Steps in one call of the game: enough to be worth a round trip, and few enough to come back soon.
pub(crate) const BATCH: std::ops::RangeInclusive<usize> = 64..=LARGEST_BATCH;

pub(crate) struct Simulator<'a> {
    game: &'a dyn Game,
    pub description: Description,
    pub progress: &'a dyn Progress,
}

impl<'a> Simulator<'a> {
    pub(crate) fn new(game: &'a dyn Game, progress: &'a dyn Progress) -> Result<Self> {
        let description = game.description();
        description
            .check()
            .map_err(|cause| anyhow!("the game describes itself wrongly: {cause}"))?;
        Ok(Self { game, description, progress })
    }

    /// Steps each of the states, which lie end to end, in place.
    pub(crate) fn step(
        &self,
        states: &mut [f64],
        controls: &[usize],
    ) -> Result<Vec<Option<Outcome>>> {
        self.progress.advance(0)?;
        let width = self.description.variables.len();
        let size = controls
            .len()
            .div_ceil(rayon::current_num_threads())
            .clamp(*BATCH.start(), *BATCH.end());
        let step =
            |(states, controls)| Self::step_batch(self.game, &self.description, states, controls);
        let outcomes: Result<Vec<_>> =
            states.par_chunks_mut(size * width).zip(controls.par_chunks(size)).map(step).collect();
        Ok(outcomes?.concat())
    }

    /// In one call of the game, on this thread.
    pub(crate) fn step_batch(
        game: &dyn Game,
        description: &Description,
        states: &mut [f64],
        controls: &[usize],
    ) -> Result<Vec<Option<Outcome>>> {
        let outcomes = game.step_many(states, controls).map_err(anyhow::Error::from_boxed)?;
        if outcomes.len() != controls.len() {
            bail!("the game gave {} outcomes for {} steps", outcomes.len(), controls.len());
        }
        // Beyond this, a squared distance would overflow.
        if let Some(at) = states.iter().position(|value| value.is_nan() || value.abs() > 1e100) {
            let width = description.variables.len();
            let (name, state) =
                (&description.variables[at % width].name, &states[at - at % width..][..width]);
            bail!("the game gave {:e} for {name}, in the state {state:?}", states[at]);
        }
        Ok(outcomes)
    }
}
