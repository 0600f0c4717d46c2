//! A game as the tabulator sees it: a black box that steps a vector of numbers.

mod description;
pub(crate) mod process;
pub(crate) mod soundtrack;
mod synthesis;
#[cfg(test)]
pub(crate) mod testing;
mod tolerance;

use anyhow::bail;
pub use description::{Description, Progress, Sound, Variable};
pub(crate) use synthesis::{Gain, Synthesis};
pub(crate) use tolerance::{ROUNDING, Tolerance};

pub use crate::pack::Kind;
use crate::pack::{GameName, Outcome, Pack};

/// Any reason why a game could not take a step, or a renderer could not draw.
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

/// Fails if the pack was tabulated from another game or version, or if its graph is damaged.
pub(crate) fn check_made_from(pack: &Pack, game: &Description) -> anyhow::Result<()> {
    let (path, name) = (
        pack.path().display(),
        GameName { name: game.name.clone(), version: game.version.clone() },
    );
    if let Some(stored) = pack.graph().about().game.as_ref().filter(|stored| **stored != name) {
        let other = if stored.name == name.name { "version of the game" } else { "game" };
        bail!(
            "{path} was tabulated from another {other} ({stored}) than this one ({name}); tabulate it again"
        );
    }
    if pack.controls().len() != game.controls.len()
        || !pack.variables().eq(game.variables.iter().map(|variable| &variable.name))
    {
        bail!("{path} does not have this game's controls and variables; tabulate it again");
    }
    Ok(pack.check_graph()?)
}
