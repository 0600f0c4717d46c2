//! Whether a pack was tabulated from a game as it is now. A name and a version are only the game's
//! word, so the pack's probes are put to it as well: steps that it took when it was tabulated.

use anyhow::{Result, bail};

use super::{Description, Game, LARGEST_BATCH, Tolerance};
use crate::pack::{GameName, Outcome, Pack, Probe, State};
use crate::support::text::quoted;

/// What to do with a pack that was tabulated from other rules.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum ChangedGame {
    #[default]
    Refuse,
    Allow,
}

impl ChangedGame {
    /// Fails, or returns a warning if the rules have changed and that is allowed. A pack that is
    /// damaged, or has other controls or variables, always fails.
    pub(crate) fn check(self, pack: &Pack, game: &dyn Game) -> Result<Option<String>> {
        self.check_with(pack, &game.description(), |description| {
            check_order_of_controls(pack, description)?;
            match pack.graph().about().probes.is_empty() {
                // It came from a state table, whose numbers may be any.
                true => Ok(None),
                false => difference(pack, description, game),
            }
        })
    }

    /// As `check`, with another way to find a difference in the rules.
    pub(crate) fn check_with(
        self,
        pack: &Pack,
        game: &Description,
        difference: impl FnOnce(&Description) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        let (path, renamed) = (pack.path().display(), renaming(pack, game));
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

/// For a command that gives the same control numbers to the pack and to the game.
pub(crate) fn check_order_of_controls(pack: &Pack, game: &Description) -> Result<()> {
    if (0..pack.controls().len()).any(|control| number_in(game, pack, control) != control) {
        let path = pack.path().display();
        bail!("{path} has this game's controls in another order; tabulate it again");
    }
    Ok(())
}

/// The game's number for one of the pack's controls. One that has been renamed keeps its number.
fn number_in(game: &Description, pack: &Pack, control: usize) -> usize {
    game.controls.iter().position(|name| *name == pack.controls()[control]).unwrap_or(control)
}

fn renaming(pack: &Pack, game: &Description) -> Option<String> {
    let name = GameName { name: game.name.clone(), version: game.version.clone() };
    let stored = pack.graph().about().game.as_ref().filter(|stored| **stored != name)?;
    let other = if stored.name == name.name { "version of the game" } else { "game" };
    Some(format!("was tabulated from another {other} ({stored}) than this one ({name})"))
}

/// The first difference in the frame rate, the start or a probe. The pack has the game's variables.
pub(crate) fn difference(
    pack: &Pack,
    description: &Description,
    game: &dyn Game,
) -> Result<Option<String>> {
    let (graph, width) = (pack.graph(), description.variables.len());
    if pack.frame_rate() != description.fps {
        let (was, is) = (pack.frame_rate(), description.fps);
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
    // Again in another order, to tell an engine's noise from a change.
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
            let mut all = [Outcome::Win, Outcome::Lose].into_iter();
            all.find(|&outcome| Outcome::code(Some(outcome)) == code)
                .map_or("none".to_owned(), |outcome| outcome.to_string())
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
    let (mut values, mut outcomes) = (Vec::new(), Vec::new());
    for (states, controls) in states.chunks(LARGEST_BATCH).zip(controls.chunks(LARGEST_BATCH)) {
        let mut states = states.concat();
        outcomes.extend(game.step_many(&mut states, controls).map_err(anyhow::Error::from_boxed)?);
        values.extend(states);
    }
    Ok((values, outcomes))
}

/// With all its digits, since two may differ only in the last few.
fn number(value: f64) -> String {
    let is_plain = value == 0.0 || (1e-4..1e15).contains(&value.abs());
    if is_plain { value.to_string() } else { format!("{value:e}") }
}
