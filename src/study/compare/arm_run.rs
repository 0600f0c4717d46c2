//! One arm's part in a run: its state, its own latch, and the controls that it was given.

use anyhow::Result;

use super::arm;
use super::comparison::Comparison;
use crate::pack::{Chords, Outcome, State};
use crate::playback::IDLE;
use crate::playback::controls_file::ControlSequence;
use crate::playback::input::Input;
use crate::playback::rules::{JumpTest, Tallies};

pub(crate) struct ArmRun {
    pub arm: usize,
    /// The state in the arm's graph, which means nothing for the live game.
    pub state: State,
    pub values: Vec<f64>,
    /// The values a tick ago.
    pub before: Vec<f64>,
    pub outcome: Option<Outcome>,
    pub history: ControlSequence,
    pub tallies: Option<Tallies>,
    pub(super) input: Input,
    /// The control that the arm last acted on. A chain goes on with it, whatever is held meanwhile.
    acting: usize,
    /// True if, on the last tick, the user wanted a control other than `acting`.
    pub is_unanswered: bool,
}

impl ArmRun {
    pub(super) fn new(comparison: &Comparison, arm: usize) -> Self {
        let start = &comparison.description.start;
        let mut tallies = comparison.rules.as_ref().map(|rules| rules.at_start.clone());
        Self {
            arm,
            state: State::START,
            values: start.clone(),
            before: start.clone(),
            outcome: tallies.as_mut().and_then(|tallies| tallies.step([start, start], None)),
            tallies,
            history: ControlSequence::default(),
            input: Input::new(comparison.latch_ticks(arm))
                .with_chords(Chords::of(&comparison.description.controls)),
            acting: IDLE,
            is_unanswered: false,
        }
    }

    pub(super) fn tick(&mut self, comparison: &Comparison) -> Result<()> {
        self.before.clone_from(&self.values);
        self.is_unanswered = false;
        if self.outcome.is_some() {
            return Ok(());
        }
        let graph = comparison.arms[self.arm].graph.as_deref();
        let from = self.state;
        let wanted = self.input.newest();
        let control = match graph {
            Some(pack) => self.input.sample(|control| pack.next(from, control).ok()),
            None => self.input.sample(|control| control),
        };
        // The live game is stepped even for a graph, or a slow game would delay only its own arm's pictures.
        let mut steps = comparison.try_controls(&self.values, &[control, self.acting])?;
        let is_heard = match graph {
            Some(pack) => {
                self.state = pack.next(from, control)?;
                self.values = pack.values(self.state)?;
                self.outcome = pack.outcome(self.state)?;
                self.state != pack.next(from, self.acting)?
            }
            None => {
                let is_heard = steps[0] != steps[1];
                (self.values, self.outcome) = steps.swap_remove(0);
                is_heard
            }
        };
        if let Some(tallies) = &mut self.tallies {
            self.outcome = tallies.step([&self.before, &self.values], self.outcome);
        }
        if is_heard {
            self.acting = control;
        }
        self.is_unanswered = wanted != self.acting;
        self.history.push(control, 1);
        Ok(())
    }

    /// Changes arm in mid-run. The live game goes on from the same values, and a graph from its nearest state.
    pub(super) fn move_to(&mut self, comparison: &Comparison, arm: usize) -> Result<()> {
        let is_new = std::mem::replace(&mut self.arm, arm) != arm;
        self.input.latch_ticks = comparison.latch_ticks(arm);
        if let Some(pack) =
            comparison.arms[arm].graph.as_ref().filter(|_| is_new && self.outcome.is_none())
        {
            self.state = match self.history.ticks() {
                0 => State::START,
                _ => arm::nearest(pack, &comparison.space, &self.values)?,
            };
            self.values = pack.values(self.state)?;
        }
        Ok(())
    }

    /// Blends the last tick's values toward this tick's. A variable that jumps changes only once `share` is 1.
    pub(crate) fn tweened(&self, comparison: &Comparison, share: f64) -> Vec<f64> {
        let ends = self.before.iter().zip(&self.values);
        let blend = |(test, (&from, &to)): (&JumpTest, (&f64, &f64))| match test.is_jump(from, to) {
            _ if share >= 1.0 => to,
            true => from,
            false => from + (to - from) * share,
        };
        comparison.jumps.iter().zip(ends).map(blend).collect()
    }
}
