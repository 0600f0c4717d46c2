//! Tests a game's claim that its parts are independent, and names what leaks if they are not.
//!
//! A step that ends a run proves nothing, since a game may then stop the hero or change whatever it likes.

use anyhow::{Result, bail};
use fastrand::Rng;

use super::level::Level;
use super::split::{Batch, put, take};
use crate::support::text::quoted;

/// A state, and the control that it is stepped under.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub state: &'a [f64],
    pub control: usize,
}

/// Takes the survey's steps again, each with another bot's other parts and under other controls for those.
pub(super) fn test(level: &Level) -> Result<()> {
    let Level { game, survey, parts, rail } = level;
    game.progress.stage("Testing the parts", None);
    let mut random = Rng::with_seed(0);
    let mut pairs = Vec::new();
    for steps in &survey.samples {
        let living = Vec::from_iter(steps.iter().filter(|step| step.outcome.is_none()));
        for (&step, &other) in living.iter().zip(living.iter().cycle().skip(1)) {
            let input = Input { state: &step.before, control: step.control };
            if let Some(at) = level.difference(rail, &step.after, &other.after) {
                blame(level, input, Input { state: &other.before, control: other.control }, at)?;
            }
            for part in parts {
                let is_same =
                    |&control: &usize| part.controls[control] == part.controls[step.control];
                let controls = Vec::from_iter((0..part.controls.len()).filter(is_same));
                let mut mixed = other.before.clone();
                put(&part.variables, &take(&part.variables, &step.before), &mut mixed);
                pairs.push((step, part, mixed, random.choice(controls).unwrap_or(step.control)));
            }
        }
    }
    // A control may act through another part's variable, and steps under the same control name that variable.
    pairs.sort_by_key(|(step, _, _, control)| step.control != *control);
    let mut batch = Batch::default();
    pairs.iter().for_each(|(_, _, mixed, control)| _ = batch.push(mixed, *control));
    for ((step, part, mixed, control), arrival) in pairs.iter().zip(batch.step(game)?.iter()) {
        let difference = level.difference(&part.variables, &step.after, arrival.state);
        if let Some(at) = difference.filter(|_| arrival.outcome.is_none()) {
            let input = Input { state: &step.before, control: step.control };
            blame(level, input, Input { state: mixed, control: *control }, at)?;
        }
    }
    Ok(())
}

/// Fails if two inputs that ought to give one value of the variable at `at` give two. It finds the cause by
/// turning the first input into the second: its control, and then one variable after another.
pub(super) fn blame(level: &Level, first: Input, second: Input, at: usize) -> Result<()> {
    let game = &level.game.description;
    let differs = |&other: &usize| first.state[other] != second.state[other];
    let changed = Vec::from_iter((0..first.state.len()).filter(differs));
    let mut batch = Batch::default();
    let mut state = first.state.to_vec();
    batch.push(&state, first.control);
    batch.push(&state, second.control);
    for &other in &changed {
        state[other] = second.state[other];
        batch.push(&state, second.control);
    }
    let arrivals = batch.step(level.game)?;
    let living = arrivals.iter().enumerate().filter(|(_, arrival)| arrival.outcome.is_none());
    let mut neighbours = living.clone().zip(living.skip(1));
    let Some(((_, before), (change, after))) = neighbours
        .find(|((_, a), (_, b))| !level.survey.tolerance.agree(at, a.state[at], b.state[at]))
    else {
        return Ok(());
    };

    let name = quoted(&game.variables[at].name);
    let [held, other_held] = [first, second].map(|input| quoted(&game.controls[input.control]));
    let [was, is] = [before, after].map(|arrival| arrival.state[at]);
    let is_on_rail = level.rail.contains(&at);
    let (cause, case, remedy) = match change.checked_sub(2).map(|change| changed[change]) {
        None => (
            format!("whether {held} or {other_held} is held"),
            other_held,
            if is_on_rail { "Put it in a part" } else { "Add that control to its part" },
        ),
        Some(other) => {
            let other_name = quoted(&game.variables[other].name);
            let case =
                format!("{other_name} at {} and not {}", second.state[other], first.state[other]);
            (format!("{other_name}, which is in another part"), case, "Put both in one part")
        }
    };
    let whereabouts = if is_on_rail { " is in no part, so it is on the rail, but" } else { "" };
    bail!(
        "the game's parts are not independent: {name}{whereabouts} depends on {cause}. From the state {:?}, a step makes it {was}, but {is} with {case}. {remedy}, or tabulate the game whole with --algorithm lattice",
        first.state
    )
}
