//! The records that the sections of a graph by parts hold.

use bytemuck::{Pod, Zeroable};

/// One part on one tick: its cells, and their moves to the cells of the next tick. Ticks may share both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Stage {
    /// The number of cells.
    pub cells: u32,
    /// The position of the first cell among the ranks and looks.
    pub first_cell: u32,
    /// The position of the first cell's first value.
    pub first_value: u32,
    /// The row of moves for the part's idle control. Those for its other controls follow.
    pub first_moves: u32,
}

/// What a cell contributes to a state's picture and sound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Look {
    /// Cells of one stage have equal poses if their visible timers and discrete variables agree.
    pub pose: u16,
    /// Cells of one stage have equal places if their other visible variables are near.
    pub place: u16,
    /// What the cell adds to a state's index in the description's `shots`.
    pub shots: u16,
}

/// Where the cells lead from `first` on, up to the next move's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Move {
    pub first: u16,
    /// The cell that `first` leads to.
    pub target: u16,
    /// 1 if each further cell leads one cell further, and 0 if all lead to the same.
    pub step: u16,
}

/// An entry in a row of a joint table, for the keys from `first` on, up to the next interval's first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Interval {
    pub first: u32,
    /// What is added to the result.
    pub add: u32,
    /// The row in which the next key is looked up. It is 0 after the last key.
    pub next: u32,
}

impl Move {
    pub(crate) fn target_of(&self, cell: u16) -> Option<u16> {
        self.target.checked_add(cell.checked_sub(self.first)?.checked_mul(self.step)?)
    }
}

impl Interval {
    /// Returns the interval of a row that a key lies in.
    pub(crate) fn holding(row: &[Self], key: u32) -> Option<&Self> {
        row.get(row.partition_point(|interval| interval.first <= key).checked_sub(1)?)
    }
}
