//! How the lattice compares states: the game's own weighted variables, and the forecast.

use super::survey::Survey;
use crate::make::game::ROUNDING;
use crate::make::tabulate::context::Context;
use crate::make::tabulate::space::{Tag, mix};

/// States are the same if they differ by less than this share of a usual step.
const SAME: f64 = 1e-6;
/// The share of its weight that a velocity keeps. An error in position is seen at once, as jerk, but an error
/// in velocity matters by where it leads, which the forecast already counts.
const RATE_WEIGHT: f64 = 0.4;
const FORECAST_WEIGHT: f64 = 0.5;

pub(super) struct Metric {
    /// Each axis is a sum of variables, by these factors.
    axes: Vec<Vec<(usize, f64)>>,
    origin: Vec<f64>,
    /// Each timer, with how far it runs in a tick.
    timers: Vec<(usize, f64)>,
    /// The distance that a tick usually covers.
    pub step: f64,
    /// The most by which rounding may set two coordinates apart.
    pub rounding: f64,
}

impl Metric {
    pub(super) fn new(context: &Context, survey: &Survey) -> Self {
        let game = &context.simulator.description;
        let space = &context.space;
        let share =
            |at: usize| if game.variables[at].rate_of.is_some() { RATE_WEIGHT } else { 1.0 };
        let own = space.counted().map(|at| vec![(at, game.variables[at].weight * share(at))]);
        let forecast = survey.forecast.0.iter().filter(|factors| !factors.is_empty());
        let forecast = forecast.map(|factors| {
            factors.iter().map(|&(at, factor)| (at, FORECAST_WEIGHT * factor)).collect()
        });
        let mut axes = Vec::from_iter(own.chain(forecast));
        axes.resize(axes.len().max(1), Vec::new());
        let timers = space.timers.iter().map(|&at| (at, survey.tolerance.step(at))).collect();
        let mut metric =
            Self { axes, origin: game.start.clone(), timers, step: 1.0, rounding: 0.0 };

        let [before, after] =
            survey.steps.each_ref().map(|states| states.chunks_exact(space.width));
        let mut steps = Vec::from_iter(before.zip(after).map(|(a, b)| metric.error(a, b).sqrt()));
        steps.retain(|&step| step > 0.0);
        steps.sort_by(f64::total_cmp);
        metric.step = steps.get(steps.len() / 2).copied().unwrap_or(1.0);
        let sizes =
            metric.axes.iter().flatten().map(|&(at, factor)| (game.start[at] * factor).abs());
        metric.rounding = SAME * metric.step + ROUNDING * sizes.fold(0.0, f64::max);
        metric
    }

    pub(super) fn axes(&self) -> usize {
        self.axes.len()
    }

    pub(super) fn point<'a>(&'a self, state: &'a [f64]) -> impl Iterator<Item = f64> {
        self.gap(state, &self.origin)
    }

    /// Returns the squared distance between two states.
    pub(super) fn error(&self, a: &[f64], b: &[f64]) -> f64 {
        self.gap(a, b).map(|gap| gap * gap).sum()
    }

    pub(super) fn gap<'a>(&'a self, a: &'a [f64], b: &'a [f64]) -> impl Iterator<Item = f64> {
        let along = |factors: &Vec<(usize, f64)>| {
            factors.iter().map(|&(at, factor)| (a[at] - b[at]) * factor).sum()
        };
        self.axes.iter().map(along)
    }

    /// Returns the tag's class, split further by each timer's tick, so that every event lasts as it should.
    pub(super) fn class(&self, state: &[f64], tag: &Tag) -> u64 {
        let running = self.timers.iter().filter(|&&(at, _)| state[at] > 0.0);
        running.fold(tag.class, |hash, &(at, step)| mix(hash ^ ticks_of(state[at], step)))
    }
}

/// Returns a word that is equal for two readings of a timer or a clock on the same tick. `step` is zero if the
/// survey never saw the variable change.
pub(super) fn ticks_of(reading: f64, step: f64) -> u64 {
    match step > 0.0 {
        true => ((reading / step).round() + 0.0).to_bits(),
        false => (reading as f32 + 0.0).to_bits().into(),
    }
}
