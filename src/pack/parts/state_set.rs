//! A set of the states of a graph by parts, which takes far less room than the states would.

use indexmap::IndexSet;

use super::{CellSet, JointState, Parts};
use crate::pack::State;

/// The states of one tick that agree in all parts but the last lie in a row. Such a row is a *line*.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// The line's state that has the last part's cell 0.
    pub first: State,
    /// The number of the line's cells among the distinct sets.
    pub set: usize,
}

/// For each tick, the lines that have any state in the set. Equal sets of cells are stored once.
pub(crate) struct StateSet<'a> {
    pub(super) parts: Parts<'a>,
    /// Each tick's lines, in rising order.
    pub(super) ticks: Vec<Vec<Line>>,
    pub(super) sets: IndexSet<CellSet>,
}

impl<'a> StateSet<'a> {
    pub(super) fn empty(parts: Parts<'a>) -> Self {
        Self { parts, ticks: vec![Vec::new(); parts.tick_count()], sets: IndexSet::new() }
    }

    pub(crate) fn contains(&self, state: State) -> bool {
        let Some(joint) = self.parts.split(state) else { return false };
        let cell = joint.cells[joint.cells.len() - 1];
        let set = self.set_of(joint.tick, State(state.0 - u32::from(cell)));
        set.is_some_and(|set| self.sets[set].contains(cell))
    }

    /// Lists the cells that one part has in the set's states of a tick, in rising order.
    pub(crate) fn cells(&self, tick: usize, part: usize) -> Vec<u16> {
        let mut cells = CellSet::empty(self.parts.stage(tick, part).cells);
        for (joint, set) in self.lines(tick) {
            match part + 1 == joint.cells.len() {
                true => cells.add_all(set),
                false => cells.insert(joint.cells[part]),
            }
        }
        cells.iter().collect()
    }

    /// Lists the set's states of a tick whose every cell is in its part's set among `allowed`.
    pub(crate) fn states_within(
        &self,
        tick: usize,
        allowed: &[CellSet],
    ) -> impl Iterator<Item = State> {
        self.lines(tick).flat_map(move |(joint, set)| {
            let last = allowed.len() - 1;
            let mut others = joint.cells.iter().zip(&allowed[..last]);
            let first =
                self.parts.join(&joint).filter(|_| others.all(|(&at, set)| set.contains(at)));
            let mut cells = if first.is_some() { set.clone() } else { CellSet::empty(0) };
            cells.keep_only(&allowed[last]);
            let state = |cell: u16| Some(State(first?.0 + u32::from(cell)));
            Vec::from_iter(cells.iter().filter_map(state))
        })
    }

    /// Lists a tick's lines, each as its first state and its cells of the last part.
    pub(super) fn lines(&self, tick: usize) -> impl Iterator<Item = (JointState, &CellSet)> {
        let lines = self.ticks[tick].iter();
        lines.filter_map(|line| Some((self.parts.split(line.first)?, &self.sets[line.set])))
    }

    /// Returns the number of the set of the line that begins with `first`.
    pub(super) fn set_of(&self, tick: usize, first: State) -> Option<usize> {
        let lines = &self.ticks[tick];
        Some(lines[lines.binary_search_by_key(&first, |line| line.first).ok()?].set)
    }

    /// Returns the number of a set of cells, or None if it is empty.
    pub(super) fn number(&mut self, cells: CellSet) -> Option<usize> {
        (!cells.is_empty()).then(|| self.sets.insert_full(cells).0)
    }
}
