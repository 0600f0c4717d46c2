//! One run of a comparison: one or two arms under one input, with what the plots show of them.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;

use super::arm_run::ArmRun;
use super::comparison::Comparison;
use crate::pack::{Cues, State};
use crate::playback::IDLE;
use crate::playback::cue::{self, Cue};
use crate::playback::input::InputEvent;
use crate::playback::simulation::{Phase, Position, Simulation, Step};

/// The number of seconds that the plots look back.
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

/// The values that are plotted for one arm at one tick.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub tick: u64,
    position: Vec<f64>,
    /// The value of the position variable in which steering shows best.
    pub steered: f64,
    /// The distance to the other arm, while both run.
    pub drift: Option<f64>,
    /// The jerk in the game's units per second cubed, which is known from the fourth tick on.
    pub jerk: Option<f64>,
    pub is_unanswered: bool,
}

pub(crate) struct Run {
    pub comparison: Arc<Comparison>,
    pub arms: Vec<ArmRun>,
    /// Each arm's recent samples, the oldest first.
    pub samples: Vec<VecDeque<Sample>>,
    pub tick: u64,
    /// The tick on which a blind presentation ends.
    last_tick: Option<u64>,
}

impl Run {
    pub(crate) fn new(
        comparison: &Arc<Comparison>,
        arms: &[usize],
        last_tick: Option<u64>,
    ) -> Self {
        Self {
            comparison: Arc::clone(comparison),
            arms: arms.iter().map(|&arm| ArmRun::new(comparison, arm)).collect(),
            samples: vec![VecDeque::new(); arms.len()],
            tick: 0,
            last_tick,
        }
    }

    /// Each arm has a latch of its own, and all get the same presses.
    pub(crate) fn input(&mut self, event: InputEvent) {
        self.arms.iter_mut().for_each(|arm_run| arm_run.input.apply(event));
    }

    /// Returns the control that a finger or a key holds now, ignoring taps that the arms' latches keep.
    pub(crate) fn held_control(&self) -> Option<usize> {
        self.arms[0].input.held()
    }

    pub(crate) fn is_over(&self) -> bool {
        Some(self.tick) == self.last_tick || self.arms.iter().all(|arm| arm.outcome.is_some())
    }

    /// Returns the arm that is heard, and whose camera shows a ghost: the first of those that last longest.
    pub(crate) fn leader(&self) -> usize {
        let rank = |at: &usize| (self.arms[*at].outcome.is_none(), self.arms[*at].history.ticks());
        (0..self.arms.len()).rev().max_by_key(rank).unwrap_or(0)
    }

    pub(crate) fn switch_to(&mut self, arm: usize) -> Result<()> {
        self.arms[0].move_to(&self.comparison, arm)
    }

    /// Advances every arm by a tick, and adds the leader's sounds to `cues`. Returns `None` if the run is over.
    pub(crate) fn advance(&mut self, cues: &mut Vec<Cue>) -> Result<Option<Step>> {
        let running: Vec<usize> =
            (0..self.arms.len()).filter(|&at| self.arms[at].outcome.is_none()).collect();
        if self.is_over() {
            return Ok(None);
        }
        let heard = self.leader();
        self.arms.iter_mut().try_for_each(|arm_run| arm_run.tick(&self.comparison))?;
        self.tick += 1;
        running.iter().for_each(|&at| self.sample(at, running.len() > 1));

        let Comparison { space, soundtrack, .. } = &*self.comparison;
        let arm_run = &self.arms[heard];
        let started = space.running(&arm_run.values) & !space.running(&arm_run.before);
        let shots = soundtrack.shots(started, arm_run.outcome);
        let gains = soundtrack.gains(&arm_run.values);
        cues.extend(cue::on_entering(Cues { shots: &shots, gains, track: None }));
        cues.extend(arm_run.tallies.iter().flat_map(|tallies| tallies.cues()));
        let control = arm_run.history.control_at(self.tick - 1).unwrap_or(IDLE);
        Ok(Some(Step { tick: self.tick, state: arm_run.state, control }))
    }

    fn sample(&mut self, at: usize, both_run: bool) {
        let game = &self.comparison.description;
        let axes = game.measured_axes();
        let fps = game.fps.per_second();
        let length = |part: &dyn Fn(usize) -> f64| {
            (0..axes.len()).map(|axis| (part(axis) * axes[axis].1).powi(2)).sum::<f64>().sqrt()
        };
        let arm_run = &self.arms[at];
        let samples = &mut self.samples[at];
        let position: Vec<f64> = axes.iter().map(|&(axis, _)| arm_run.values[axis]).collect();
        let drift = both_run
            .then(|| length(&|axis| position[axis] - self.arms[1 - at].values[axes[axis].0]));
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
            steered: arm_run.values[self.comparison.steered_axis()],
            drift,
            jerk,
            is_unanswered: arm_run.is_unanswered,
        });
    }
}

/// The simulation is `None` between runs, when the loop only draws.
impl Simulation for Option<Run> {
    fn input(&mut self, event: InputEvent) {
        self.iter_mut().for_each(|run| run.input(event));
    }

    fn phase(&self) -> Phase {
        match self {
            None => Phase::Waiting,
            Some(run) if run.is_over() => Phase::Ended(None),
            Some(_) => Phase::Playing,
        }
    }

    fn tick(&mut self, cues: &mut Vec<Cue>) -> Result<Option<Step>> {
        self.as_mut().map_or(Ok(None), |run| run.advance(cues))
    }

    /// Returns the first arm's position, since only that arm can show a pack's frames.
    fn position(&self) -> Position {
        match self.as_ref().map(|run| &run.arms[0]) {
            Some(arm) => Position { state: arm.state, likely_control: arm.input.newest() },
            None => Position { state: State::START, likely_control: IDLE },
        }
    }
}
