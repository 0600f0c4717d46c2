//! Short stretches of random play in one part. They go on through obstacles, so that what is learnt from them
//! depends on the handling alone.

use anyhow::Result;
use fastrand::Rng;

use super::level::Level;
use super::split::{Batch, take};
use crate::make::tabulate::bot::RandomControl;
use crate::pack::Part;

const TRAILS: usize = 48;
const TICKS: usize = 96;
/// A trail ends where it leaves a variable's range by this share of it.
const MARGIN: f64 = 0.25;

pub(super) struct Trail {
    pub first_tick: usize,
    /// The part's own control on each tick.
    pub controls: Vec<usize>,
    /// The part's values, from those of the start on. There is one more than there are controls.
    pub values: Vec<Vec<f64>>,
}

/// Plays trails that begin all along the level, each with the part as it is at the start.
pub(super) fn play(level: &Level, part: &Part) -> Result<Vec<Trail>> {
    let ticks = TICKS.min(level.ticks() - 1);
    let begin = |number: usize| Trail {
        first_tick: number * (level.ticks() - 1 - ticks) / (TRAILS - 1),
        controls: Vec::new(),
        values: vec![take(&part.variables, &level.game.description.start)],
    };
    let mut trails = Vec::from_iter((0..TRAILS).map(begin));
    let mut bots = Vec::from_iter(
        (0..TRAILS).map(|number| (RandomControl::default(), Rng::with_seed(number as u64))),
    );
    let is_in_range = |state: &[f64]| {
        let share = |&at: &usize| level.survey.bounds.share(at, state[at]);
        part.variables.iter().map(share).all(|share| (-MARGIN..=1.0 + MARGIN).contains(&share))
    };
    for tick in 0..ticks {
        let all = trails.iter_mut().zip(&mut bots);
        let mut going = Vec::from_iter(all.filter(|(trail, _)| trail.controls.len() == tick));
        let mut batch = Batch::default();
        for (trail, (bot, random)) in &mut going {
            let others = &level.survey.states[trail.first_tick + tick];
            batch.push_part(
                others,
                part,
                &trail.values[tick],
                bot.next(part.control_count(), random),
            );
        }
        for ((trail, (bot, _)), arrival) in going.into_iter().zip(batch.step(level.game)?.iter()) {
            if is_in_range(arrival.state) {
                trail.controls.push(bot.held);
                trail.values.push(take(&part.variables, arrival.state));
            }
        }
    }
    Ok(trails)
}

/// Returns how far a measure of the values changes in each step in which it does, the least first.
pub(super) fn changes(trails: &[Trail], measure: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let steps = trails.iter().flat_map(|trail| trail.values.windows(2));
    let mut changes =
        Vec::from_iter(steps.map(|step| (measure(&step[1]) - measure(&step[0])).abs()));
    changes.retain(|&change| change > 0.0);
    changes.sort_by(f64::total_cmp);
    changes
}

/// Returns how far a variable moves in a fast tick, which is the upper quartile of its changes, or else zero.
pub(super) fn fast_change(trails: &[Trail], at: usize) -> f64 {
    let changes = changes(trails, |values| values[at]);
    changes.get(changes.len() * 3 / 4).copied().unwrap_or_default()
}
