//! Goes through a joint table a block at a time. A *block* is a group of cells of each part on one tick, all of
//! whose joint states have one result. The graph must have passed its check.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::{Interval, OUTCOME_CODES, Parts, Stage};
use crate::pack::{ListRows, limits};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Table {
    Outcomes,
    Frames,
}

/// A look-up in a joint table that has had some of its keys.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Cursor {
    row: u32,
    pub sum: u32,
}

impl Cursor {
    pub(super) fn after(self, table: ListRows<Interval>, key: u32) -> Self {
        let interval = table.row(self.row as usize).and_then(|row| Interval::holding(row, key));
        interval.map_or(self, |interval| self.through(interval))
    }

    /// Lists each range of values that the next key may lie in, with the cursor after it.
    pub(super) fn branches(
        self,
        table: ListRows<Interval>,
    ) -> impl Iterator<Item = (Range<u32>, Self)> {
        let row = table.row(self.row as usize).unwrap_or_default();
        let ends = row.iter().skip(1).map(|next| next.first).chain([u32::MAX]);
        row.iter().zip(ends).map(move |(each, end)| (each.first..end, self.through(each)))
    }

    fn through(self, interval: &Interval) -> Self {
        Self { row: interval.next, sum: self.sum + interval.add }
    }
}

/// A stage's cells, in the order of their keys in one joint table.
#[derive(Default)]
pub(super) struct SortedCells {
    stage: Stage,
    /// Each cell's pose and place, or 0 and its rank.
    keys: Vec<[u32; 2]>,
    poses: Vec<u32>,
    pub cells: Vec<u16>,
    /// The position of each cell in `cells`.
    pub positions: Vec<u16>,
}

impl SortedCells {
    /// Sorts a stage's cells, unless they are those of the last call.
    pub(super) fn sort(&mut self, parts: &Parts, stage: Stage, table: Table) {
        if [stage.first_cell, stage.cells] == [self.stage.first_cell, self.stage.cells] {
            return;
        }
        let key = |cell: u16| {
            let stored = stage.first_cell as usize + usize::from(cell);
            match table {
                Table::Outcomes => [0, parts.ranks[stored].into()],
                Table::Frames => {
                    [parts.looks[stored].pose, parts.looks[stored].place].map(u32::from)
                }
            }
        };
        let mut cells = Vec::from_iter(0..stage.cells as u16);
        cells.sort_by_cached_key(|&cell| key(cell));
        let keys = Vec::from_iter(cells.iter().map(|&cell| key(cell)));
        let poses = keys.chunk_by(|a, b| a[0] == b[0]).map(|same| same[0][0]).collect();
        let mut positions = vec![0; cells.len()];
        cells.iter().enumerate().for_each(|(at, &cell)| positions[usize::from(cell)] = at as u16);
        *self = Self { stage, keys, poses, cells, positions };
    }

    /// Returns the positions of the cells that have this pose, and a place or rank in this range.
    pub(super) fn span(&self, pose: u32, range: Range<u32>) -> Range<usize> {
        let position = |key: u32| self.keys.partition_point(|&each| each < [pose, key]);
        position(range.start)..position(range.end)
    }
}

/// Takes a block's result, and the span of each part's sorted cells.
type Visit<'a> = &'a mut dyn FnMut(u32, &[Range<usize>]);

/// The blocks of one joint table, on one tick after another.
pub(super) struct Blocks<'a> {
    parts: Parts<'a>,
    table: Table,
    tick: usize,
    pub sorted: Vec<SortedCells>,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(parts: Parts<'a>, table: Table) -> Self {
        let sorted = parts.about.parts.iter().map(|_| SortedCells::default()).collect();
        Self { parts, table, tick: 0, sorted }
    }

    pub(super) fn turn_to(&mut self, tick: usize) {
        self.tick = tick;
        for (part, sorted) in self.sorted.iter_mut().enumerate() {
            sorted.sort(&self.parts, self.parts.stage(tick, part), self.table);
        }
    }

    /// Visits each block of the tick that was last turned to.
    pub(super) fn for_each(&self, mut visit: impl FnMut(u32, &[Range<usize>])) {
        let cursor = Cursor::default().after(self.rows(), self.tick as u32);
        self.choose_poses(cursor, &mut ArrayVec::new(), &mut visit);
    }

    fn rows(&self) -> ListRows<'a, Interval> {
        if self.table == Table::Frames { self.parts.frames } else { self.parts.outcomes }
    }

    fn choose_poses(&self, at: Cursor, poses: &mut ArrayVec<u32, { limits::PARTS }>, visit: Visit) {
        let Some(sorted) = self.sorted.get(poses.len()) else {
            return self.choose_spans(at, poses, &mut ArrayVec::new(), visit);
        };
        for &pose in &sorted.poses {
            let next = if self.table == Table::Frames { at.after(self.rows(), pose) } else { at };
            poses.push(pose);
            self.choose_poses(next, poses, visit);
            poses.pop();
        }
    }

    fn choose_spans(
        &self,
        at: Cursor,
        poses: &[u32],
        spans: &mut ArrayVec<Range<usize>, { limits::PARTS }>,
        visit: Visit,
    ) {
        let Some(sorted) = self.sorted.get(spans.len()) else { return visit(at.sum, spans) };
        for (keys, next) in at.branches(self.rows()) {
            let span = sorted.span(poses[spans.len()], keys);
            if !span.is_empty() {
                spans.push(span);
                self.choose_spans(next, poses, spans, visit);
                spans.pop();
            }
        }
    }
}

impl Parts<'_> {
    /// Counts the states that have each of a table's results, of which there are `results`.
    fn count_states(&self, table: Table, results: usize) -> Vec<u32> {
        let mut counts = vec![0; results];
        let mut blocks = Blocks::new(*self, table);
        for tick in 0..self.tick_count() {
            blocks.turn_to(tick);
            blocks.for_each(|result, spans| {
                counts[result as usize] += spans.iter().map(Range::len).product::<usize>() as u32;
            });
        }
        counts
    }

    /// Counts the states that have each outcome's code.
    pub(in crate::pack) fn states_by_outcome(&self) -> Vec<u32> {
        self.count_states(Table::Outcomes, OUTCOME_CODES)
    }

    pub(in crate::pack) fn states_by_frame(&self) -> Vec<u32> {
        self.count_states(Table::Frames, self.about.frames as usize)
    }
}
