//! Steps a game in parallel batches, and checks what comes back. The batches run on rayon, because `tabulate`
//! promises to work on the caller's current rayon pool.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;

use crate::make::game::{Description, Game, LARGEST_BATCH};
use crate::pack::Outcome;
use crate::support::progress::Progress;

/// The steps in one call of the game: enough to be worth a round trip, and few enough to come back soon.
pub(crate) const BATCH: std::ops::RangeInclusive<usize> = 64..=LARGEST_BATCH;

/// The fewest steps of work that a call of `step` counts as, for its round trip to the game's process.
const LEAST_WORK: usize = 16;

pub(crate) struct Simulator<'a> {
    game: &'a dyn Game,
    pub description: Description,
    pub progress: &'a dyn Progress,
    work: AtomicU64,
    has_won: AtomicBool,
    has_lost: AtomicBool,
}

impl<'a> Simulator<'a> {
    pub(crate) fn new(game: &'a dyn Game, progress: &'a dyn Progress) -> Result<Self> {
        let description = game.description();
        description
            .check()
            .map_err(|cause| anyhow!("the game describes itself wrongly: {cause}"))?;
        let (work, has_won, has_lost) = Default::default();
        Ok(Self { game, description, progress, work, has_won, has_lost })
    }

    /// Returns the work so far, in steps of the game. It is the same on any number of threads.
    pub(super) fn work(&self) -> u64 {
        self.work.load(Relaxed)
    }

    /// Returns true if any step so far had an outcome.
    pub(super) fn has_ended(&self) -> bool {
        self.has_won() || self.has_lost()
    }

    pub(super) fn has_won(&self) -> bool {
        self.has_won.load(Relaxed)
    }

    pub(super) fn has_lost(&self) -> bool {
        self.has_lost.load(Relaxed)
    }

    /// Takes one step on this thread, and does not count it as work.
    pub(super) fn step_uncounted(
        &self,
        state: &mut [f64],
        control: usize,
    ) -> Result<Option<Outcome>> {
        self.progress.advance(0)?;
        let outcomes = Self::step_batch(self.game, &self.description, state, &[control])?;
        self.note(&outcomes);
        Ok(outcomes[0])
    }

    fn note(&self, outcomes: &[Option<Outcome>]) {
        self.has_lost.fetch_or(outcomes.contains(&Some(Outcome::Lose)), Relaxed);
        self.has_won.fetch_or(outcomes.contains(&Some(Outcome::Win)), Relaxed);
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
        let outcomes = outcomes?.concat();
        self.note(&outcomes);
        if !outcomes.is_empty() {
            self.work.fetch_add(outcomes.len().max(LEAST_WORK) as u64, Relaxed);
        }
        Ok(outcomes)
    }

    /// Steps the states in one call of the game, on this thread.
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
        // A larger value would make a squared distance overflow.
        if let Some(at) = states.iter().position(|value| value.is_nan() || value.abs() > 1e100) {
            let width = description.variables.len();
            let name = &description.variables[at % width].name;
            let state = &states[at - at % width..][..width];
            bail!("the game gave {:e} for {name}, in the state {state:?}", states[at]);
        }
        Ok(outcomes)
    }
}
