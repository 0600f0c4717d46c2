//! Finds the outcome of a joint state by stepping the game into it. Each such step also tests the parts' claim.

use std::rc::Rc;

use anyhow::Result;

use super::behaviour::CellStep;
use super::claim::{Input, blame};
use super::level::Level;
use super::motion::{Advance, Entry, Motion};
use super::split::{Arrival, Batch, game_control, put, take};
use crate::pack::Outcome;

/// The most states of a tick that are kept, to give a part's steps their other parts.
const KEPT_STATES: usize = 3;

pub(super) struct Prober<'a> {
    pub level: &'a Level<'a>,
    pub motions: &'a [Motion<'a>],
    pub advances: &'a [Rc<Advance>],
    /// A state of the tick that the steps begin on.
    others: &'a [f64],
    /// Some of the states that were arrived in. They have no outcome, unless all had one.
    pub arrived: Vec<Vec<f64>>,
    is_any_alive: bool,
    /// A part that did not behave as it was expected to, although it is independent.
    pub surprising: Option<usize>,
}

/// A step of the whole game from one cell of each part.
#[derive(Clone)]
pub(super) struct JointStep {
    pub cells: Vec<u32>,
    pub control: usize,
    /// How far the step ends from the cell that it stands for, in the last part's main variable.
    pub error: f64,
}

/// A step with what the game gave for it.
pub(super) struct Taken {
    pub step: JointStep,
    pub after: Vec<f64>,
    pub outcome: Option<Outcome>,
}

impl<'a> Prober<'a> {
    pub(super) fn new(
        level: &'a Level<'a>,
        motions: &'a [Motion<'a>],
        advances: &'a [Rc<Advance>],
        others: &'a [f64],
    ) -> Self {
        Self {
            level,
            motions,
            advances,
            others,
            arrived: Vec::new(),
            is_any_alive: false,
            surprising: None,
        }
    }

    /// Returns the way into a part's reached cell under one of the game's controls.
    pub(super) fn entry(&self, part: usize, position: usize, control: usize) -> Option<Entry> {
        self.advances[part].entry(position, self.level.parts[part].controls[control])
    }

    /// Returns the step that ends nearest to a joint state, given each part's position among its reached cells.
    pub(super) fn step_into(&self, positions: &[usize]) -> Option<JointStep> {
        let entries = |control: usize| {
            positions
                .iter()
                .enumerate()
                .map(move |(part, &position)| self.entry(part, position, control))
        };
        let spacings =
            self.motions.iter().map(|motion| motion.cells.lines.spacing.max(f64::MIN_POSITIVE));
        let error = |control: usize| {
            let shares = entries(control)
                .zip(spacings.clone())
                .map(|(entry, spacing)| Some(entry?.error / spacing));
            Some((shares.sum::<Option<f64>>()?, control))
        };
        let controls = 0..self.level.game.description.controls.len();
        let (_, control) = controls.filter_map(error).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let cells = entries(control).flatten().map(|entry| entry.source).collect();
        Some(JointStep { cells, control, error: entries(control).next_back()??.error })
    }

    pub(super) fn take(&mut self, steps: Vec<JointStep>) -> Result<Vec<Taken>> {
        let mut batch = Batch::default();
        steps.iter().for_each(|step| self.place(step, batch.push(self.others, step.control)));
        let arrivals = batch.step(self.level.game)?;
        let living = Vec::from_iter(arrivals.iter().filter(|arrival| arrival.outcome.is_none()));
        if !self.is_any_alive && !living.is_empty() {
            // They are taken from the middles of equal shares, since the first and last may be about to end.
            let spread = (0..KEPT_STATES).map(|at| (2 * at + 1) * living.len() / (2 * KEPT_STATES));
            self.arrived = spread.map(|at| living[at].state.to_vec()).collect();
            self.is_any_alive = true;
        } else if self.arrived.is_empty() {
            self.arrived.extend(arrivals.iter().take(1).map(|arrival| arrival.state.to_vec()));
        }
        let mut taken = Vec::with_capacity(steps.len());
        for (step, arrival) in steps.into_iter().zip(arrivals.iter()) {
            if arrival.outcome.is_none() {
                self.check(&step, arrival)?;
            }
            taken.push(Taken { step, after: arrival.state.to_vec(), outcome: arrival.outcome });
        }
        Ok(taken)
    }

    fn place(&self, step: &JointStep, state: &mut [f64]) {
        for (motion, &cell) in self.motions.iter().zip(&step.cells) {
            put(&motion.part.variables, motion.cells.values(cell), state);
        }
    }

    /// Fails if the step shows that the rail or a part depends on another part.
    fn check(&mut self, step: &JointStep, arrival: Arrival) -> Result<()> {
        let joint = || {
            let mut state = self.others.to_vec();
            self.place(step, &mut state);
            state
        };
        if let Some(at) = self.level.difference(&self.level.rail, &self.arrived[0], arrival.state) {
            let idle = Input { state: self.others, control: 0 };
            blame(self.level, idle, Input { state: &joint(), control: step.control }, at)?;
        }
        let mut surprising = self.surprising;
        for (number, (motion, &cell)) in self.motions.iter().zip(&step.cells).enumerate() {
            let control = motion.part.controls[step.control];
            let known =
                motion.behaviour().and_then(|behaviour| behaviour.get(CellStep { cell, control }));
            let known = known.filter(|known| known.endings == 0 && surprising.is_none());
            if let Some(at) = known
                .and_then(|known| self.level.mismatch(motion.part, &known.arrival, arrival.state))
            {
                let joint = joint();
                let mut state = self.others.to_vec();
                put(&motion.part.variables, &take(&motion.part.variables, &joint), &mut state);
                let alone =
                    Input { state: &state, control: game_control(motion.part, control.into()) };
                blame(self.level, alone, Input { state: &joint, control: step.control }, at)?;
                surprising = Some(number);
            }
        }
        self.surprising = surprising;
        Ok(())
    }
}
