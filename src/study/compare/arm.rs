//! An arm of a comparison: the live game, or one pack that was tabulated from it.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use crate::make::game::change::{self, ChangedGame};
use crate::make::game::{Description, Game};
use crate::make::tabulate::space::Space;
use crate::pack::{GameName, Pack, State};
use crate::support::text::quoted;

const SAMPLE: usize = 4096;

pub(crate) struct Arm {
    pub name: String,
    /// The arm's pack, or `None` for the live game.
    pub graph: Option<Arc<Pack>>,
}

impl Arm {
    /// Returns text that identifies the arm's dynamics. It starts with a word, or a spreadsheet might see a
    /// number.
    pub(crate) fn identity(&self, game: &Description) -> String {
        match &self.graph {
            Some(pack) => format!("graph {}", pack.graph().about().hash),
            None => {
                let name = GameName { name: game.name.clone(), version: game.version.clone() };
                format!("game {name}")
            }
        }
    }

    pub(crate) fn has_frames(&self) -> bool {
        self.graph.as_ref().is_some_and(|pack| !pack.tiers().is_empty())
    }
}

/// Returns the state nearest to `values` by the tabulator's error, leaving out wins and losses. A state that
/// agrees in its discrete variables and running timers is preferred to any that does not.
pub(super) fn nearest(pack: &Pack, space: &Space, values: &[f64]) -> Result<State> {
    let graph = pack.graph();
    let rank = |state: State| {
        let other = &graph.values(state).ok()?;
        let error = Some(space.error(values, other)).filter(|error| !error.is_nan())?;
        // The bits of numbers that are not negative sort as the numbers do.
        let rank = (!space.are_alike(values, other), error.to_bits(), state);
        graph.outcome(state).ok()?.is_none().then_some(rank)
    };
    // A sample bounds the error, so that one variable rules out most of a large graph's states.
    let sampled = graph.sample(SAMPLE).into_par_iter().filter_map(rank).min();
    let bound = sampled.filter(|(is_unlike, ..)| !is_unlike);
    let bound = bound.map_or(f64::INFINITY, |(_, error, _)| f64::from_bits(error));
    let (at, weight) = space.leading_axis();
    let may_be_nearer = |&state: &State| {
        graph.value(state, at).is_ok_and(|value| ((values[at] - value) * weight).powi(2) <= bound)
    };
    let distance =
        |row: &[f64]| (!space.are_alike(values, row), space.error(values, row).to_bits());
    let best = match graph.states_near(values, distance)? {
        Some(near) => near.into_iter().filter_map(rank).chain(sampled).min(),
        None => {
            let states = (0..graph.about().states).into_par_iter().map(State);
            states.filter(may_be_nearer).filter_map(rank).min()
        }
    };
    pack.check_present()?;
    Ok(best.with_context(|| format!("{} has no state to go on from", pack.path().display()))?.2)
}

/// Fails, or returns a warning if `changed` allows it, when the game has changed since the pack was tabulated.
pub(super) fn check(pack: &Pack, game: &dyn Game, changed: ChangedGame) -> Result<Option<String>> {
    let graph = pack.graph();
    changed.check_with(pack, &game.description(), |description| {
        change::check_order_of_controls(pack, description)?;
        let lacks = |state: State| {
            graph.values(state).is_ok_and(|row| row.iter().any(|value| !value.is_finite()))
        };
        if let Some(state) = graph.all_or_sample().find(|&state| lacks(state)) {
            let name = quoted(&pack.name(state)?);
            bail!("{}: its state {name} lacks a value", pack.path().display());
        }
        // Both arms start together and keep one time, so a pack with no probes is checked too.
        change::difference(pack, description, game)
    })
}
