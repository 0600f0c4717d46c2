//! Answers the questions that concern all of a graph's states. A graph by parts answers them from what it stores,
//! and any other goes through its states.

use super::reader::Graph;
use crate::pack::limits::NUDGED;
use crate::pack::parts::{OUTCOME_CODES, Parts, Sweep};
use crate::pack::{Outcome, Result, State};

/// For each nudged variable, the least and the greatest offset of the states that show one frame.
pub(crate) type OffsetRanges = [[f32; 2]; NUDGED];

/// The numbers of states that have each outcome, whether or not a run reaches them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct OutcomeCounts {
    pub wins: u32,
    pub losses: u32,
}

impl Graph {
    /// Works like `parts`, but first checks every record of a graph by parts.
    pub(crate) fn checked_parts(&self) -> Result<Option<Parts<'_>>> {
        let Some(parts) = self.parts() else { return Ok(None) };
        if self.has_rows_by_state() {
            return Err(self.file.invalid("is stored by parts, but has a section for each state"));
        }
        self.present(parts.check())?.map_err(|cause| self.file.invalid(cause))?;
        Ok(Some(parts))
    }

    /// Finds what the runs of a graph by parts can reach. Returns None for any other graph.
    pub(crate) fn sweep(&self) -> Result<Option<Sweep<'_>>> {
        self.present(self.checked_parts()?.map(Sweep::of))
    }

    pub(crate) fn outcome_counts(&self) -> Result<OutcomeCounts> {
        let of_states = || {
            let mut counts = vec![0; OUTCOME_CODES];
            for state in self.states() {
                counts[usize::from(Outcome::code(self.outcome(state)?))] += 1;
            }
            Ok(counts)
        };
        let counts =
            self.checked_parts()?.map_or_else(of_states, |parts| Ok(parts.states_by_outcome()))?;
        let count = |outcome| counts[usize::from(Outcome::code(Some(outcome)))];
        self.present(OutcomeCounts { wins: count(Outcome::Win), losses: count(Outcome::Lose) })
    }

    /// Counts the states that show each frame.
    pub(crate) fn states_by_frame(&self) -> Result<Vec<u32>> {
        if let Some(parts) = self.checked_parts()? {
            return self.present(parts.states_by_frame());
        }
        let mut counts = vec![0; self.about.frames as usize];
        for state in self.states() {
            counts[self.frame(state)? as usize] += 1;
        }
        Ok(counts)
    }

    /// Returns the state that each frame is a picture of, or None if no state has the frame.
    pub(crate) fn drawn_states(&self) -> Result<Vec<Option<State>>> {
        if self.has_drawn_states() {
            return (0..self.about.frames).map(|frame| self.drawn(frame).map(Some)).collect();
        }
        let mut drawn = vec![None; self.about.frames as usize];
        for state in self.states() {
            drawn[self.frame(state)? as usize].get_or_insert(state);
        }
        Ok(drawn)
    }

    /// Returns, for each frame, whether a run can show it.
    pub(crate) fn reachable_frames(&self) -> Result<Vec<bool>> {
        if let Some(sweep) = self.sweep()? {
            return self.present(sweep.frames());
        }
        let mut is_shown = vec![false; self.about.frames as usize];
        for (state, is_reached) in self.states().zip(self.reachable()) {
            is_shown[self.frame(state)? as usize] |= is_reached;
        }
        Ok(is_shown)
    }

    /// Returns the ranges of each frame. A graph by parts leaves out the cells that their part's moves never reach.
    pub(crate) fn offset_ranges(&self) -> Result<Vec<OffsetRanges>> {
        let mut ranges = vec![OffsetRanges::default(); self.about.frames as usize];
        if self.about.nudged.is_empty() {
            return Ok(ranges);
        }
        let widen = |state: State| {
            let of_frame = &mut ranges[self.frame(state)? as usize];
            for ([least, most], offset) in of_frame.iter_mut().zip(self.offset(state)?) {
                *least = least.min(offset);
                *most = most.max(offset);
            }
            Result::Ok(())
        };
        match self.checked_parts()? {
            Some(parts) => parts.outermost_states().into_iter().try_for_each(widen)?,
            None => self.states().try_for_each(widen)?,
        }
        Ok(ranges)
    }

    /// Lists states of a graph by parts among which those nearest to `values` lie. Returns None for any other
    /// graph. `distance` ranks a row of values, and must be a sum over the variables.
    pub(crate) fn states_near<T: Ord>(
        &self,
        values: &[f64],
        distance: impl Fn(&[f64]) -> T,
    ) -> Result<Option<Vec<State>>> {
        self.present(self.checked_parts()?.map(|parts| parts.states_near(values, distance)))
    }
}
