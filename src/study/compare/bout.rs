//! One run of a comparison: one or two arms under one input, with what the plots show of them.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;

use super::Contest;
use super::runner::Runner;
use crate::pack::{Cues, Outcome};
use crate::playback::cue::{self, Cue};
use crate::playback::input::Input;

/// How far back the plots go.
pub(crate) const PLOTTED_SECONDS: f64 = 5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Mode {
    /// Change arm in mid-run, with Tab or a tap
    #[default]
    Switch,
    /// One input drives both arms, side by side
    Split,
    /// One input drives both arms, one seen through the other
    Ghost,
    /// A pack's frames beside its states drawn live, with a wipe
    Baked,
    /// An ABX test
    Blind,
}

/// One arm at one tick.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub tick: u64,
    position: Vec<f64>,
    /// The variable that is plotted.
    pub steered: f64,
    /// The distance to the other arm, while both run.
    pub drift: Option<f64>,
    /// In the game's units per second cubed. It takes four ticks to know.
    pub jerk: Option<f64>,
    pub is_unanswered: bool,
}

pub(crate) struct Bout {
    contest: Arc<Contest>,
    pub runners: Vec<Runner>,
    /// For each runner, the oldest first.
    pub samples: Vec<VecDeque<Sample>>,
    pub tick: u64,
    /// A blind segment ends here.
    last_tick: Option<u64>,
}

impl Bout {
    pub(crate) fn new(
        contest: &Arc<Contest>,
        arms: &[usize],
        last_tick: Option<u64>,
    ) -> Result<Self> {
        Ok(Self {
            contest: Arc::clone(contest),
            runners: arms.iter().map(|&arm| Runner::new(contest, arm)).collect::<Result<_>>()?,
            samples: vec![VecDeque::new(); arms.len()],
            tick: 0,
            last_tick,
        })
    }

    /// Each arm has a latch of its own, and all get the same presses.
    pub(crate) fn with_input(&mut self, change: impl Fn(&mut Input)) {
        self.runners.iter_mut().for_each(|runner| change(&mut runner.input));
    }

    /// What a finger or a key is on, whatever taps the arms' latches still keep.
    pub(crate) fn held_control(&self) -> Option<usize> {
        self.runners[0].input.held()
    }

    pub(crate) fn is_over(&self) -> bool {
        Some(self.tick) == self.last_tick || self.outcomes().all(|outcome| outcome.is_some())
    }

    /// The arm that is heard, and that a ghost is seen from: the first of those that last longest.
    pub(crate) fn host(&self) -> usize {
        let rank =
            |at: &usize| (self.runners[*at].outcome.is_none(), self.runners[*at].history.ticks());
        (0..self.runners.len()).rev().max_by_key(rank).unwrap_or(0)
    }

    fn outcomes(&self) -> impl Iterator<Item = Option<Outcome>> {
        self.runners.iter().map(|runner| runner.outcome)
    }

    pub(crate) fn switch_to(&mut self, arm: usize) -> Result<()> {
        self.runners[0].move_to(&self.contest, arm)
    }

    /// Gives what is heard.
    pub(crate) fn advance(&mut self) -> Result<Vec<Cue>> {
        let running: Vec<usize> =
            (0..self.runners.len()).filter(|&at| self.runners[at].outcome.is_none()).collect();
        if self.is_over() {
            return Ok(Vec::new());
        }
        let heard = self.host();
        self.runners.iter_mut().try_for_each(|runner| runner.tick(&self.contest))?;
        self.tick += 1;
        running.iter().for_each(|&at| self.sample(at, running.len() > 1));

        let (Contest { space, soundtrack, .. }, runner) = (&*self.contest, &self.runners[heard]);
        let started = space.running(&runner.values) & !space.running(&runner.before);
        let (shots, gains) =
            (soundtrack.shots(started, runner.outcome), soundtrack.gains(&runner.values));
        Ok(cue::on_entering(Cues { shots: &shots, gains: &gains, track: None }).collect())
    }

    fn sample(&mut self, at: usize, has_rival: bool) {
        let game = &self.contest.description;
        let (axes, fps) = (game.places(&game.position), game.fps.per_second());
        let length = |part: &dyn Fn(usize) -> f64| {
            (0..axes.len()).map(|axis| part(axis).powi(2)).sum::<f64>().sqrt()
        };
        let (runner, samples) = (&self.runners[at], &mut self.samples[at]);
        let position: Vec<f64> = axes.iter().map(|&axis| runner.values[axis]).collect();
        let drift = has_rival
            .then(|| length(&|axis| position[axis] - self.runners[1 - at].values[axes[axis]]));
        let ago = |ticks: usize, axis: usize| samples[samples.len() - ticks].position[axis];
        let third_difference =
            |axis: usize| position[axis] - 3.0 * ago(1, axis) + 3.0 * ago(2, axis) - ago(3, axis);
        let jerk = (samples.len() >= 3).then(|| length(&third_difference) * fps.powi(3));
        if samples.len() as f64 > (PLOTTED_SECONDS * fps).max(3.0) {
            samples.pop_front();
        }
        samples.push_back(Sample {
            tick: self.tick,
            position,
            steered: runner.values[self.contest.steered_axis()],
            drift,
            jerk,
            is_unanswered: runner.is_unanswered,
        });
    }
}
