//! Checks whether a game has changed since a pack was tabulated from it. A game may change and keep its name
//! and version, so the pack's probes are run again too. A probe is a step that was stored when tabulating.

use anyhow::{Result, bail};

use super::{Description, Game, LARGEST_BATCH, Tolerance};
use crate::pack::{GameName, Outcome, Pack, Probe, State};
use crate::support::text::quoted;

/// What to do with a pack whose game has changed since it was tabulated.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum ChangedGame {
    #[default]
    Refuse,
    Allow,
}

impl ChangedGame {
    /// Fails if the game has changed, or returns a warning if a change is allowed. A pack that is damaged, or
    /// has other controls or variables than the game, always fails.
    pub(crate) fn check(self, pack: &Pack, game: &dyn Game) -> Result<Option<String>> {
        self.check_with(pack, &game.description(), |description| {
            check_order_of_controls(pack, description)?;
            match pack.graph().about().probes.is_empty() {
                // A pack with no probes came from a state table, whose values need not be the game's.
                true => Ok(None),
                false => difference(pack, description, game),
            }
        })
    }

    /// Works like `check`, but lets the caller look for a difference in the game's dynamics.
    pub(crate) fn check_with(
        self,
        pack: &Pack,
        game: &Description,
        difference: impl FnOnce(&Description) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        let path = pack.path().display();
        let renamed = renaming(pack, game);
        if pack.controls().len() != game.controls.len()
            || !pack.variables().eq(game.variables.iter().map(|variable| &variable.name))
        {
            let cause = renamed.as_deref();
            let cause = cause.unwrap_or("does not have this game's controls and variables");
            bail!("{path} {cause}; tabulate it again");
        }
        pack.check_graph()?;
        let change = match renamed {
            None => difference(game)?.map(|difference| {
                format!("was tabulated from other rules than the game has now: {difference}")
            }),
            renamed => renamed,
        };
        match change {
            Some(change) if self == Self::Refuse => {
                bail!("{path} {change}; tabulate it again, or go on with --allow-changed-rules")
            }
            change => Ok(change.map(|change| format!("{path} {change}"))),
        }
    }
}

/// Fails unless the pack and the game give each control the same number.
pub(crate) fn check_order_of_controls(pack: &Pack, game: &Description) -> Result<()> {
    if (0..pack.controls().len()).any(|control| number_in(game, pack, control) != control) {
        let path = pack.path().display();
        bail!("{path} has this game's controls in another order; tabulate it again");
    }
    Ok(())
}

/// Returns the game's number for one of the pack's controls. A control that has been renamed keeps its number.
pub(super) fn number_in(game: &Description, pack: &Pack, control: usize) -> usize {
    game.controls.iter().position(|name| *name == pack.controls()[control]).unwrap_or(control)
}

fn renaming(pack: &Pack, game: &Description) -> Option<String> {
    let name = GameName { name: game.name.clone(), version: game.version.clone() };
    let stored = pack.graph().about().game.as_ref().filter(|stored| **stored != name)?;
    let other = if stored.name == name.name { "version of the game" } else { "game" };
    Some(format!("was tabulated from another {other} ({stored}) than this one ({name})"))
}

/// Describes the first difference in the frame rate, the start or a probe. The variables must be the same.
pub(crate) fn difference(
    pack: &Pack,
    description: &Description,
    game: &dyn Game,
) -> Result<Option<String>> {
    let graph = pack.graph();
    let width = description.variables.len();
    let was = pack.frame_rate();
    let is = description.fps;
    if was != is {
        return Ok(Some(format!("it runs at {was} fps, and the game at {is}")));
    }
    let fits =
        |probe: &&Probe| probe.control < pack.controls().len() && probe.values.len() == width;
    let probes: Vec<&Probe> = graph.about().probes.iter().filter(fits).collect();
    let before = probes.iter().map(|probe| graph.values(State(probe.state)));
    let before = before.collect::<Result<Vec<_>, _>>()?;
    let before = Vec::from_iter(before.iter().map(AsRef::as_ref));
    let controls: Vec<usize> =
        probes.iter().map(|probe| number_in(description, pack, probe.control)).collect();
    let stored: Vec<f64> = probes.iter().flat_map(|probe| &probe.values).copied().collect();

    let (now, outcomes) = step_all(game, &before, &controls)?;
    // Taking the same steps in reverse order tells an engine's noise from a real change.
    let (states, held): (Vec<&[f64]>, Vec<usize>) = before.iter().zip(&controls).rev().unzip();
    let again = step_all(game, &states, &held)?.0;
    let again: Vec<f64> = again.rchunks_exact(width).flatten().copied().collect();
    let tolerance = Tolerance::of_steps(description, &before.concat(), &stored)
        .with_noise_between(&now, &again);

    let unlike = |was: &[f64], is: &[f64]| {
        let at = tolerance.difference(was, is)?;
        let [was, is] = [was[at], is[at]].map(number);
        Some(format!("{} was {was} and is now {is}", description.variables[at].name))
    };
    if let Some(change) = unlike(&graph.values(State::START)?, &description.start) {
        return Ok(Some(format!("at the start, {change}")));
    }
    let mut results = probes.iter().zip(now.chunks_exact(width)).zip(outcomes);
    Ok(results.find_map(|((probe, values), outcome)| {
        let ending = |code: u8| {
            let named = Outcome::NAMED.into_iter().find(|&(_, it)| Outcome::code(Some(it)) == code);
            named.map_or("none", |(name, _)| name)
        };
        let [was, is] = [probe.outcome, Outcome::code(outcome)].map(ending);
        let change = unlike(&probe.values, values)
            .or_else(|| (was != is).then(|| format!("the outcome was {was} and is now {is}")))?;
        let control = quoted(&pack.controls()[probe.control]);
        Some(format!("after {control} in state {}, {change}", probe.state))
    }))
}

fn step_all(
    game: &dyn Game,
    states: &[&[f64]],
    controls: &[usize],
) -> Result<(Vec<f64>, Vec<Option<Outcome>>)> {
    let mut values = Vec::new();
    let mut outcomes = Vec::new();
    for (states, controls) in states.chunks(LARGEST_BATCH).zip(controls.chunks(LARGEST_BATCH)) {
        let mut states = states.concat();
        outcomes.extend(game.step_many(&mut states, controls).map_err(anyhow::Error::from_boxed)?);
        values.extend(states);
    }
    Ok((values, outcomes))
}

/// Formats a number with all its digits, since two numbers may differ only in the last few.
fn number(value: f64) -> String {
    let is_plain = value == 0.0 || (1e-4..1e15).contains(&value.abs());
    if is_plain { value.to_string() } else { format!("{value:e}") }
}
