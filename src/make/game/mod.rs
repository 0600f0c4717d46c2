//! The [`Game`] trait, which a game implements so that it can be tabulated, and the types that describe a game.

pub(crate) mod change;
mod description;
mod idle;
mod idle_first;
pub(crate) mod process;
pub(crate) mod soundtrack;
pub(crate) mod starter;
mod synthesis;
#[cfg(test)]
pub(crate) mod testing;
mod tolerance;

pub use description::{Description, Part, Progress, Sound, Variable};
pub(crate) use idle::{IDLE_CONTROL, move_idle_first};
pub(crate) use idle_first::IdleFirst;
pub(crate) use synthesis::{Gain, Synthesis};
pub(crate) use tolerance::{ROUNDING, Tolerance};

pub use crate::pack::Kind;
use crate::pack::Outcome;

/// The most steps that a game is asked for at once.
pub(crate) const LARGEST_BATCH: usize = 1024;

/// Any reason why a game could not take a step, or a renderer could not draw.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// A game whose whole state is a vector of numbers.
///
/// A game must be deterministic and keep nothing between calls. States come in any order and from many
/// threads, and some are averages of states that the game returned.
pub trait Game: Sync {
    /// Describes the game's controls, variables, start and sounds.
    fn description(&self) -> Description;

    /// Moves `state` on by one tick, and returns the outcome if the run ends there. `control` is an index
    /// into [`Description::controls`].
    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error>;

    /// Steps several states, which lie end to end, each with its own control. Returns an outcome for each
    /// state. The default calls [`step`](Self::step) for each, so override it if batches are faster.
    fn step_many(
        &self,
        states: &mut [f64],
        controls: &[usize],
    ) -> Result<Vec<Option<Outcome>>, Error> {
        let width = (states.len() / controls.len().max(1)).max(1);
        states
            .chunks_exact_mut(width)
            .zip(controls)
            .map(|(state, &control)| self.step(state, control))
            .collect()
    }
}
