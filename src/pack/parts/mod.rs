//! A graph that is stored by parts. docs/format.md specifies it.
//!
//! Each part is a small graph of *cells*, and a state is a tick with one cell of each part. What depends on
//! several parts, which is a state's outcome and its frame, is in a joint table.

mod blocks;
mod cell_set;
mod check;
mod handling;
#[cfg(test)]
mod list_tests;
mod reader;
mod records;
mod state_set;
mod sweep;
#[cfg(test)]
pub(crate) mod testing;

pub(crate) use cell_set::CellSet;
pub(super) use reader::PartSections;
pub(crate) use records::{Interval, Look, Move, Stage};
pub(crate) use state_set::StateSet;
pub(crate) use sweep::Sweep;

use arrayvec::ArrayVec;

use super::{Description, ListRows, State, limits};

/// The number of codes that `Outcome::code` gives.
pub(super) const OUTCOME_CODES: usize = 3;

/// The sections of a graph by parts. A method returns None where they are damaged.
#[derive(Clone, Copy)]
pub(crate) struct Parts<'a> {
    pub about: &'a Description,
    /// The number of each tick's first state.
    pub starts: &'a [u32],
    /// For each tick, the values of the variables that are in no part.
    pub rail: &'a [f64],
    /// For each tick, what it adds to a state's index in the description's `shots`.
    pub shots: &'a [u32],
    /// For each tick, a stage for each part.
    pub stages: &'a [Stage],
    /// For each cell, its key in `outcomes`.
    pub ranks: &'a [u16],
    pub looks: &'a [Look],
    pub values: &'a [f64],
    pub moves: ListRows<'a, Move>,
    /// The joint table of outcomes' codes. Its keys are the tick and then each part's rank.
    pub outcomes: ListRows<'a, Interval>,
    /// The joint table of frame numbers. Its keys are the tick, each part's pose, and then each part's place.
    pub frames: ListRows<'a, Interval>,
}

/// A state of a graph by parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct JointState {
    pub tick: usize,
    /// For each part, the position of its cell among those of the tick's stage.
    pub cells: ArrayVec<u16, { limits::PARTS }>,
}

impl<'a> Parts<'a> {
    pub(crate) fn tick_count(&self) -> usize {
        self.starts.len()
    }

    /// Returns a tick's stages, one for each part.
    pub(crate) fn stages_of(&self, tick: usize) -> Option<&'a [Stage]> {
        let count = self.about.parts.len();
        self.stages.get(tick * count..)?.get(..count)
    }

    /// Returns the stage of a tick and a part, both of which must exist.
    pub(crate) fn stage(&self, tick: usize, part: usize) -> Stage {
        self.stages[tick * self.about.parts.len() + part]
    }

    fn last_stage(&self, tick: usize) -> Stage {
        self.stage(tick, self.about.parts.len() - 1)
    }

    /// Returns the next tick's cell to which one of the part's own controls leads from a stage's cell.
    pub(crate) fn target(&self, stage: &Stage, part_control: u8, cell: u16) -> Option<u16> {
        let moves = self.moves_of(stage, part_control)?;
        moves[moves.partition_point(|each| each.first <= cell).checked_sub(1)?].target_of(cell)
    }

    /// Returns the moves of a stage's cells under one of the part's own controls.
    pub(crate) fn moves_of(&self, stage: &Stage, part_control: u8) -> Option<&'a [Move]> {
        self.moves.row(stage.first_moves as usize + usize::from(part_control))
    }

    /// Returns the values of a part's variables in one cell of a stage.
    pub(crate) fn values_of(&self, part: usize, stage: &Stage, cell: u16) -> Option<&'a [f64]> {
        let width = self.about.parts[part].variables.len();
        self.values.get(stage.first_value as usize + usize::from(cell) * width..)?.get(..width)
    }

    pub(crate) fn split(&self, state: State) -> Option<JointState> {
        let tick = self.starts.partition_point(|&start| start <= state.0).checked_sub(1)?;
        let mut rest = state.0.checked_sub(self.starts[tick])?;
        let mut cells = ArrayVec::new();
        for stage in self.stages_of(tick)?.iter().rev() {
            cells.push(u16::try_from(rest.checked_rem(stage.cells)?).ok()?);
            rest /= stage.cells;
        }
        cells.reverse();
        (rest == 0).then_some(JointState { tick, cells })
    }

    pub(crate) fn join(&self, joint: &JointState) -> Option<State> {
        let mut number = 0_u32;
        for (stage, &cell) in self.stages_of(joint.tick)?.iter().zip(&joint.cells) {
            let cell = Some(u32::from(cell)).filter(|&cell| cell < stage.cells)?;
            number = number.checked_mul(stage.cells)?.checked_add(cell)?;
        }
        self.starts.get(joint.tick)?.checked_add(number).map(State)
    }

    /// Returns the state that a control leads to, whatever the outcome. The last tick's states lead to themselves.
    pub(crate) fn next(&self, joint: &JointState, control: usize) -> Option<JointState> {
        let mut next = joint.clone();
        if joint.tick + 1 == self.tick_count() {
            return Some(next);
        }
        next.tick += 1;
        let stages = self.stages_of(joint.tick)?.iter().zip(&self.about.parts);
        for (cell, (stage, part)) in next.cells.iter_mut().zip(stages) {
            *cell = self.target(stage, *part.controls.get(control)?, *cell)?;
        }
        Some(next)
    }

    /// Returns the code of the state's outcome, as `Outcome::code` gives it.
    pub(crate) fn outcome_code(&self, joint: &JointState) -> Option<u32> {
        let mut keys = Keys::from_iter([joint.tick as u32]);
        for cell in self.stored_cells(joint)? {
            keys.push((*self.ranks.get(cell)?).into());
        }
        look_up(self.outcomes, &keys)
    }

    pub(crate) fn frame(&self, joint: &JointState) -> Option<u32> {
        let looks = self.looks_of(joint)?;
        let mut keys = Keys::from_iter([joint.tick as u32]);
        keys.extend(looks.iter().map(|look| u32::from(look.pose)));
        keys.extend(looks.iter().map(|look| u32::from(look.place)));
        look_up(self.frames, &keys)
    }

    /// Returns the state's index in the description's `shots`.
    pub(crate) fn shot_set(&self, joint: &JointState) -> Option<u32> {
        let of_cells: u32 = self.looks_of(joint)?.iter().map(|look| u32::from(look.shots)).sum();
        self.shots.get(joint.tick)?.checked_add(of_cells)?.checked_add(self.outcome_code(joint)?)
    }

    /// Returns the state's value of the variable at position `at`.
    pub(crate) fn value(&self, joint: &JointState, at: usize) -> Option<f64> {
        let mut in_parts = 0;
        let mut earlier_in_parts = 0;
        for (number, part) in self.about.parts.iter().enumerate() {
            let earlier = part.variables.partition_point(|&variable| variable < at);
            if part.variables.get(earlier) == Some(&at) {
                let stage = &self.stages_of(joint.tick)?[number];
                return Some(self.values_of(number, stage, joint.cells[number])?[earlier]);
            }
            in_parts += part.variables.len();
            earlier_in_parts += earlier;
        }
        let width = self.about.variables.len() - in_parts;
        self.rail.get(joint.tick * width + at - earlier_in_parts).copied()
    }

    /// Returns the position of each of the state's cells in `ranks` and `looks`.
    fn stored_cells(&self, joint: &JointState) -> Option<impl Iterator<Item = usize>> {
        let stages = self.stages_of(joint.tick)?.iter().zip(&joint.cells);
        Some(stages.map(|(stage, &cell)| stage.first_cell as usize + usize::from(cell)))
    }

    fn looks_of(&self, joint: &JointState) -> Option<ArrayVec<Look, { limits::PARTS }>> {
        self.stored_cells(joint)?.map(|cell| self.looks.get(cell).copied()).collect()
    }
}

/// The keys of one look-up in a joint table.
type Keys = ArrayVec<u32, { 1 + 2 * limits::PARTS }>;

/// Follows the keys through a joint table from its first row, and returns the sum of what the intervals add.
fn look_up(table: ListRows<Interval>, keys: &[u32]) -> Option<u32> {
    let mut row = 0;
    let mut sum = 0_u32;
    for &key in keys {
        let interval = Interval::holding(table.row(row)?, key)?;
        sum = sum.checked_add(interval.add)?;
        row = interval.next as usize;
    }
    Some(sum)
}
