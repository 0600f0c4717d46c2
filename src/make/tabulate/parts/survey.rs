//! Lets bots play the level, to learn its rail, how far each variable ranges and how fast it moves.

use std::collections::HashSet;

use anyhow::Result;
use fastrand::Rng;

use super::split::{Batch, put, take};
use crate::make::game::Tolerance;
use crate::make::tabulate::bot::RandomControl;
use crate::make::tabulate::bounds::Bounds;
use crate::make::tabulate::limits::refusal::Refusal;
use crate::make::tabulate::simulator::Simulator;
use crate::pack::Outcome;

const BOTS: usize = 32;
/// The most ticks whose steps are kept.
const SAMPLED_TICKS: usize = 256;
/// The level is taken to have ended once every bot has lost on this many ticks in a row.
const HOPELESS_TICKS: usize = 64;

pub(super) struct Survey<'a> {
    /// A state of each tick from which the bots went on.
    pub states: Vec<Vec<f64>>,
    /// For some of the ticks, every bot's step.
    pub samples: Vec<Vec<Step>>,
    /// The bounds of the states that have no outcome.
    pub bounds: Bounds,
    pub tolerance: Tolerance<'a>,
}

#[derive(Clone)]
pub(super) struct Step {
    pub before: Vec<f64>,
    pub control: usize,
    pub after: Vec<f64>,
    pub outcome: Option<Outcome>,
}

impl<'a> Survey<'a> {
    /// Plays up to `longest` ticks. A bot whose run ends goes on as a copy of another, and if all lose they all go
    /// on. It is a `Refusal` if the rail comes back to where it has been.
    pub(super) fn new(game: &'a Simulator, rail: &[usize], longest: usize) -> Result<Self> {
        let description = &game.description;
        game.progress.stage("Playing the level", None);
        let mut random = Rng::with_seed(0);
        let mut bots = vec![(description.start.clone(), RandomControl::default()); BOTS];
        let mut states = vec![description.start.clone()];
        let mut samples = Vec::new();
        let mut bounds = Bounds::of(&description.start, description.start.len());
        let mut visited = HashSet::new();
        let mut hopeless = 0;
        while hopeless < HOPELESS_TICKS && states.len() <= longest {
            let on_rail = take(rail, &states[states.len() - 1]);
            let bits = Vec::from_iter(on_rail.iter().map(|value| value.to_bits()));
            if !visited.insert(bits) && hopeless == 0 {
                let cause =
                    "the game has no variable outside its parts that moves on with every tick";
                return Err(Refusal::Unsuitable(cause.to_owned()).into());
            }
            let steps = step_bots(game, &mut bots, rail, &on_rail, &mut random)?;
            let living = Vec::from_iter(steps.iter().filter(|step| step.outcome.is_none()));
            for ((state, _), step) in bots.iter_mut().zip(&steps) {
                let other = step.outcome.and_then(|_| random.choice(&living).copied());
                state.clone_from(&other.unwrap_or(step).after);
            }
            living.iter().for_each(|step| bounds.include(&step.after));
            states.push(bots[0].0.clone());
            let is_won = steps.iter().any(|step| step.outcome == Some(Outcome::Win));
            hopeless = match living.is_empty() {
                true if is_won => HOPELESS_TICKS,
                true => hopeless + 1,
                false => 0,
            };
            if samples.len() < SAMPLED_TICKS {
                samples.push(steps);
            } else if let Some(slot) = samples.get_mut(random.u64(..states.len() as u64) as usize) {
                *slot = steps;
            }
        }
        Ok(Self { states, bounds, tolerance: tolerance_of(game, &samples)?, samples })
    }

    /// Returns the number of different values that the samples have for these variables together.
    pub(super) fn variety(&self, variables: &[usize]) -> usize {
        let key = |step: &Step| {
            Vec::from_iter(variables.iter().map(|&at| (step.before[at] as f32).to_bits()))
        };
        HashSet::<Vec<u32>>::from_iter(self.samples.iter().flatten().map(key)).len()
    }
}

/// Steps each bot from the same place on the rail.
fn step_bots(
    game: &Simulator,
    bots: &mut [(Vec<f64>, RandomControl)],
    rail: &[usize],
    on_rail: &[f64],
    random: &mut Rng,
) -> Result<Vec<Step>> {
    let mut batch = Batch::default();
    for (state, control) in bots.iter_mut() {
        put(rail, on_rail, state);
        batch.push(state, control.next(game.description.controls.len(), random));
    }
    let arrivals = batch.step(game)?;
    let steps = bots.iter().zip(arrivals.iter()).map(|((state, control), arrival)| Step {
        before: state.clone(),
        control: control.held,
        after: arrival.state.to_vec(),
        outcome: arrival.outcome,
    });
    Ok(steps.collect())
}

/// Takes one step of each sampled tick again, to see whether the game has noise.
fn tolerance_of<'a>(game: &'a Simulator, samples: &[Vec<Step>]) -> Result<Tolerance<'a>> {
    let steps = samples.iter().flatten();
    let before = Vec::from_iter(steps.clone().flat_map(|step| step.before.clone()));
    let after = Vec::from_iter(steps.flat_map(|step| step.after.clone()));
    let mut batch = Batch::default();
    let mut first = Vec::new();
    for step in samples.iter().rev().filter_map(|steps| steps.last()) {
        batch.push(&step.before, step.control);
        first.extend(&step.after);
    }
    let second = Vec::from_iter(batch.step(game)?.iter().flat_map(|again| again.state).copied());
    Ok(Tolerance::of_steps(&game.description, &before, &after).with_noise_between(&first, &second))
}
