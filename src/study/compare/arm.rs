//! An arm of a comparison: the live game, or one pack that was tabulated from it.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use crate::make::game::{Description, Tolerance, check_made_from};
use crate::make::tabulate::simulator::Simulator;
use crate::make::tabulate::space::Space;
use crate::pack::{GameName, Outcome, Pack, State};
use crate::support::text::quoted;

pub(crate) struct Arm {
    pub name: String,
    /// None for the live game.
    pub graph: Option<Arc<Pack>>,
}

impl Arm {
    pub(super) fn live() -> Self {
        Self { name: "Live game".to_owned(), graph: None }
    }

    /// What tells its dynamics from any other's. A word comes first, or a spreadsheet might see a number.
    pub(crate) fn identity(&self, game: &Description) -> String {
        match &self.graph {
            Some(pack) => format!("graph {}", pack.graph().about().hash),
            None => format!(
                "game {}",
                GameName { name: game.name.clone(), version: game.version.clone() }
            ),
        }
    }

    pub(crate) fn has_frames(&self) -> bool {
        self.graph.as_ref().is_some_and(|pack| !pack.tiers().is_empty())
    }
}

/// By the tabulator's error, among the states from which play can go on. One that agrees in its
/// discrete variables and running timers comes before any that does not.
pub(super) fn nearest(pack: &Pack, space: &Space, values: &[f64]) -> Result<State> {
    let graph = pack.graph();
    let rank = |state: State| {
        let other = graph.values(state).ok()?;
        let error = Some(space.error(values, other)).filter(|error| !error.is_nan())?;
        // The bits of numbers that are not negative sort as the numbers do.
        let rank = (!space.are_alike(values, other), error.to_bits(), state);
        graph.outcome(state).ok()?.is_none().then_some(rank)
    };
    let best = (0..graph.about().states).into_par_iter().map(State).filter_map(rank).min();
    pack.check_present()?;
    Ok(best.with_context(|| format!("{} has no state to go on from", pack.path().display()))?.2)
}

/// A name and a version are only the game's word, so the rules are tried as well.
pub(super) fn check(pack: &Pack, game: &Simulator) -> Result<()> {
    check_made_from(pack, &game.description)?;
    match difference(pack, game)? {
        None => Ok(()),
        Some(difference) => bail!(
            "{} was tabulated from another game, or another version of this one: {difference}; tabulate it again",
            pack.path().display()
        ),
    }
}

fn difference(pack: &Pack, simulator: &Simulator) -> Result<Option<String>> {
    let (game, graph) = (&simulator.description, pack.graph());
    if pack.frame_rate() != game.fps {
        return Ok(Some(format!(
            "it runs at {} fps, and the game at {}",
            pack.frame_rate(),
            game.fps
        )));
    }
    let lacks = |state: State| {
        graph.values(state).is_ok_and(|row| row.iter().any(|value| !value.is_finite()))
    };
    if let Some(state) = graph.states().find(|&state| lacks(state)) {
        return Ok(Some(format!("its state {} lacks a value", quoted(&pack.name(state)?))));
    }
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for probe in &graph.about().probes {
        before.extend(graph.values(State(probe.state))?);
        after.extend(&probe.values);
    }
    let tolerance = Tolerance::of_steps(game, &before, &after);
    let unlike = |stored: &[f64], now: &[f64]| {
        let at = tolerance.difference(stored, now)?;
        Some(format!("{} was {} and is now {}", game.variables[at].name, stored[at], now[at]))
    };
    if let Some(change) = unlike(graph.values(State::START)?, &game.start) {
        return Ok(Some(format!("at the start, {change}")));
    }
    for probe in graph.about().probes.iter().filter(|probe| probe.control < game.controls.len()) {
        let mut values = graph.values(State(probe.state))?.to_vec();
        let outcome = Outcome::code(simulator.step(&mut values, &[probe.control])?[0]);
        let ending = (outcome != probe.outcome).then(|| "the outcome has changed".to_owned());
        if let Some(change) = unlike(&probe.values, &values).or(ending) {
            let control = quoted(&game.controls[probe.control]);
            return Ok(Some(format!("after {control} in state {}, {change}", probe.state)));
        }
    }
    Ok(None)
}
