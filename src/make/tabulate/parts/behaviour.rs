//! Remembers the steps of a part that have been taken, for all the ticks on which it behaves the same.

use anyhow::Result;
use hashbrown::HashMap;

use super::cells::{Cells, Target};
use super::level::Level;
use super::split::{Batch, take};
use crate::pack::Part;

/// A step that has ended the run on this many ticks is taken to do so always, and is not taken again.
const MOST_ENDINGS: u8 = 24;

/// A step of one part: a cell, and one of the part's own controls.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CellStep {
    pub cell: u32,
    pub control: u8,
}

#[derive(Default)]
pub(super) struct Behaviour {
    /// What the game gave for a fixed sample of steps, by which this behaviour is recognised. A step that has
    /// only ever ended the run has None.
    pub signature: Vec<Option<Vec<f64>>>,
    known: HashMap<CellStep, Known>,
}

/// What the game gave for a step.
pub(super) struct Known {
    pub arrival: Vec<f64>,
    pub target: Target,
    /// The ticks on which the step was taken and ended the run, or zero if it once did not. A game may stop the
    /// hero as he crashes, so such an arrival may not hold on other ticks.
    pub endings: u8,
}

impl Known {
    pub(super) fn is_settled(&self) -> bool {
        self.endings == 0 || self.endings >= MOST_ENDINGS
    }
}

impl Behaviour {
    pub(super) fn get(&self, step: CellStep) -> Option<&Known> {
        self.known.get(&step)
    }

    /// Takes those of the steps that are not settled. `others` are states of the tick, which give the rail and the
    /// other parts. A step that ends the run is tried with the next of them.
    pub(super) fn learn(
        &mut self,
        level: &Level,
        part: &Part,
        cells: &mut Cells,
        mut steps: Vec<CellStep>,
        others: &[Vec<f64>],
    ) -> Result<()> {
        steps.retain(|&step| !self.get(step).is_some_and(Known::is_settled));
        for (attempt, others) in others.iter().enumerate() {
            let mut batch = Batch::default();
            for step in &steps {
                batch.push_part(others, part, cells.values(step.cell), step.control.into());
            }
            for (step, arrival) in
                std::mem::take(&mut steps).into_iter().zip(batch.step(level.game)?.iter())
            {
                let has_ended = arrival.outcome.is_some();
                steps.extend(has_ended.then_some(step));
                if has_ended && attempt > 0 {
                    continue;
                }
                let endings =
                    if has_ended { self.get(step).map_or(0, |known| known.endings) + 1 } else { 0 };
                let arrival = take(&part.variables, arrival.state);
                let target = cells.arrive(step.cell, &arrival);
                self.known.insert(step, Known { arrival, target, endings });
            }
        }
        Ok(())
    }
}
