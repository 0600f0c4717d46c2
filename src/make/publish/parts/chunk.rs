//! One chunk of a graph by parts: some consecutive ticks, with copies of all that they refer to.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::rules::{NearRules, SiteRule};
use crate::make::publish::columns::{by_columns, floats, records};
use crate::pack::ListRows;
use crate::pack::parts::{Interval, JointState, Parts, Stage};
use crate::pack::write::ListBuilder;

/// The number of rows that a tick counts as by itself.
pub(super) const TICK_ROWS: usize = 8;
/// The number of columns that the table of ticks begins with, and the number that each part adds.
const TICK_COLUMNS: usize = 6;
const STAGE_COLUMNS: usize = 4;

pub(super) struct Chunk<'a> {
    parts: &'a Parts<'a>,
    /// For each variable, whether its values are stored.
    is_sent: &'a [bool],
    rules: &'a [SiteRule<'a>],
    /// The number of rows that the rules which meet `extents` count as.
    rule_rows: usize,
    /// For each variable, the least and the greatest value that it may have on the ticks so far.
    extents: Vec<[f64; 2]>,
    first_tick: usize,
    own_ticks: usize,
    /// The table of ticks, row after row. Unless the level ends here, it has the next chunk's first tick too.
    ticks: Vec<i32>,
    /// Each cell's rank, pose, place and shots.
    cells: Vec<[i32; 4]>,
    /// Each move's first cell, target and step.
    moves: ListBuilder<[i32; 3]>,
    /// The rows of both joint tables.
    intervals: ListBuilder<Interval>,
    /// For each variable, its values: one for each tick, or one for each cell of its part's stages.
    values: Vec<Vec<f64>>,
    /// Where each piece of the pack's tables has been copied to.
    copies: HashMap<Piece, u32>,
}

/// Something that several ticks may share, named by its position in the pack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Piece {
    Cells { first: u32, count: u32 },
    Values { part: usize, first: u32, count: u32 },
    Moves { part: usize, first: u32 },
    Row { table: JointTable, row: u32, keys: usize },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum JointTable {
    Outcomes,
    Frames,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Header<'a> {
    /// The number of rows of each table, in their stored order.
    rows: [usize; 6],
    #[serde(flatten)]
    rules: NearRules<'a>,
}

impl<'a> Chunk<'a> {
    /// Takes ticks until they have `most_rows` rows. Returns `None` if the graph is damaged.
    pub(super) fn from_tick(
        parts: &'a Parts<'a>,
        is_sent: &'a [bool],
        rules: &'a [SiteRule<'a>],
        first_tick: usize,
        most_rows: usize,
    ) -> Option<Self> {
        let mut extents = vec![[f64::NEG_INFINITY, f64::INFINITY]; is_sent.len()];
        parts.about.rail().for_each(|at| extents[at].reverse());
        let mut chunk = Self {
            parts,
            is_sent,
            rules,
            rule_rows: 0,
            extents,
            first_tick,
            own_ticks: 0,
            ticks: Vec::new(),
            cells: Vec::new(),
            moves: ListBuilder::default(),
            intervals: ListBuilder::default(),
            values: vec![Vec::new(); is_sent.len()],
            copies: HashMap::new(),
        };
        // The tick that adds the most has mostly added what later ticks share, and the next chunk must repeat that.
        // So the other ticks must add as much again, or a long level would be mostly repeats.
        let mut largest = 0;
        for tick in first_tick..parts.tick_count() {
            let before = chunk.row_count();
            let is_own = before - largest < most_rows.max(largest);
            chunk.push_tick(tick, is_own)?;
            if !is_own {
                break;
            }
            chunk.own_ticks += 1;
            largest = largest.max(chunk.row_count() - before);
        }
        Some(chunk)
    }

    /// Returns the number of ticks whose states are in this chunk.
    pub(super) fn own_ticks(&self) -> usize {
        self.own_ticks
    }

    /// Returns the items of the chunk's bundle: its header, its tables, and each variable's values.
    pub(super) fn items(&self) -> Result<Vec<Vec<u8>>> {
        let width = TICK_COLUMNS + STAGE_COLUMNS * self.parts.about.parts.len();
        let moves = self.moves.rows();
        let intervals = self.intervals.rows();
        let header = Header {
            rows: [
                self.ticks.len() / width,
                self.cells.len(),
                moves.ends.len(),
                moves.items.len(),
                intervals.ends.len(),
                intervals.items.len(),
            ],
            rules: NearRules::of(self.rules, &self.extents),
        };
        let ends = |ends: &[u64]| records(&Vec::from_iter(ends.iter().map(|&end| end as i32)));
        let mut items = vec![
            serde_json::to_vec(&header)?,
            by_columns(&self.ticks, width, |_| None),
            records(&self.cells),
            ends(moves.ends),
            records(moves.items),
            ends(intervals.ends),
            records(intervals.items),
        ];
        items.extend(self.values.iter().map(|values| floats(values)));
        Ok(items)
    }

    fn row_count(&self) -> usize {
        let longest_values = self.values.iter().map(Vec::len).max().unwrap_or(0);
        self.own_ticks * TICK_ROWS
            + self.rule_rows
            + self.cells.len().max(longest_values)
            + self.moves.rows().items.len()
            + self.intervals.rows().items.len()
    }

    /// Adds a row to the table of ticks. A tick that is not the chunk's own gets only what a step into it needs.
    fn push_tick(&mut self, tick: usize, is_own: bool) -> Option<()> {
        let parts = self.parts;
        let start = parts.starts[tick].checked_sub(parts.starts[self.first_tick])?;
        let mut row = vec![start, *parts.shots.get(tick)?];
        for table in [JointTable::Outcomes, JointTable::Frames] {
            let Interval { add, next, .. } =
                *Interval::holding(self.stored(table).row(0)?, tick as u32)?;
            let keys = parts.about.parts.len() * if table == JointTable::Frames { 2 } else { 1 };
            row.extend([add, if is_own { self.copy_row(table, next, keys)? } else { 0 }]);
        }
        let moves_on = is_own && tick + 1 < parts.tick_count();
        for (part, stage) in parts.stages_of(tick)?.iter().enumerate() {
            row.push(stage.cells);
            row.push(if is_own { self.copy_cells(stage)? } else { 0 });
            row.push(self.copy_values(part, stage)?);
            row.push(if moves_on { self.copy_moves(part, stage)? } else { 0 });
        }
        self.ticks.extend(row.into_iter().map(|cell| cell as i32));
        // No cell is read for a variable of the rail.
        let of_tick = JointState { tick, cells: Default::default() };
        for at in parts.about.rail().filter(|&at| self.is_sent[at]) {
            let value = parts.value(&of_tick, at)?;
            self.values[at].push(value);
            self.extents[at] = [self.extents[at][0].min(value), self.extents[at][1].max(value)];
        }
        let near = self.rules.iter().filter(|rule| rule.meets(&self.extents));
        self.rule_rows = near.map(SiteRule::row_count).sum();
        Some(())
    }

    fn stored(&self, table: JointTable) -> ListRows<'a, Interval> {
        match table {
            JointTable::Outcomes => self.parts.outcomes,
            JointTable::Frames => self.parts.frames,
        }
    }

    /// Returns where a piece is in the chunk. The first time, `copy` puts it there.
    fn once(&mut self, piece: Piece, copy: impl FnOnce(&mut Self) -> Option<u32>) -> Option<u32> {
        if let Some(&position) = self.copies.get(&piece) {
            return Some(position);
        }
        let position = copy(self)?;
        self.copies.insert(piece, position);
        Some(position)
    }

    /// Copies a row of a joint table with the rows that it leads to. `keys` counts its own key and those after it.
    fn copy_row(&mut self, table: JointTable, row: u32, keys: usize) -> Option<u32> {
        self.once(Piece::Row { table, row, keys }, |chunk| {
            let mut intervals = chunk.stored(table).row(row as usize)?.to_vec();
            for interval in intervals.iter_mut().filter(|_| keys > 1) {
                interval.next = chunk.copy_row(table, interval.next, keys - 1)?;
            }
            chunk.intervals.push(&intervals);
            Some(chunk.intervals.rows().ends.len() as u32 - 1)
        })
    }

    fn copy_cells(&mut self, stage: &Stage) -> Option<u32> {
        self.once(Piece::Cells { first: stage.first_cell, count: stage.cells }, |chunk| {
            let position = chunk.cells.len() as u32;
            for cell in (stage.first_cell as usize..).take(stage.cells as usize) {
                let rank = *chunk.parts.ranks.get(cell)?;
                let look = chunk.parts.looks.get(cell)?;
                chunk.cells.push([rank, look.pose, look.place, look.shots].map(i32::from));
            }
            Some(position)
        })
    }

    fn copy_values(&mut self, part: usize, stage: &Stage) -> Option<u32> {
        self.once(Piece::Values { part, first: stage.first_value, count: stage.cells }, |chunk| {
            let Self { parts, is_sent, values, .. } = chunk;
            let mut position = 0;
            let variables = parts.about.parts[part].variables.iter().enumerate();
            for (column, &variable) in variables.filter(|(_, variable)| is_sent[**variable]) {
                position = values[variable].len() as u32;
                for cell in 0..u16::try_from(stage.cells).ok()? {
                    values[variable].push(parts.values_of(part, stage, cell)?[column]);
                }
            }
            Some(position)
        })
    }

    fn copy_moves(&mut self, part: usize, stage: &Stage) -> Option<u32> {
        self.once(Piece::Moves { part, first: stage.first_moves }, |chunk| {
            let position = chunk.moves.rows().ends.len() as u32;
            for control in 0..chunk.parts.about.parts[part].control_count() {
                let moves = chunk.parts.moves_of(stage, control as u8)?.iter();
                let cells = moves.map(|each| [each.first, each.target, each.step].map(i32::from));
                chunk.moves.push(&Vec::from_iter(cells));
            }
            Some(position)
        })
    }
}
