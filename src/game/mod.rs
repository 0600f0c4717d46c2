//! A game as the tabulator sees it: a black box that steps a vector of numbers.

mod description;
pub(crate) mod process;

pub use description::{Description, Progress, Sound, Variable};

pub use crate::pack::Kind;
use crate::pack::Outcome;

/// Any reason why a game could not take a step.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// A game whose whole state is a vector of numbers.
///
/// It must be deterministic and keep nothing between calls: states come in any order, from many
/// threads, and some are averages of states that it gave.
pub trait Game: Sync {
    /// What the numbers mean.
    fn description(&self) -> Description;

    /// Moves `state` on by one tick, with a control given by its position in the description.
    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error>;

    /// Steps a state for each control. The states lie end to end. Override it if batches are faster.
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

/// Whether two results of the same step count as the same. Physics engines differ by about 2e-6
/// with the order of their queries.
pub(crate) fn agree(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-5 * (1.0 + a.abs())
}
