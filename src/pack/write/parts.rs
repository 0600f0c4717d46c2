//! Writes `graph.bin` for a graph by parts.

use std::io;
use std::path::Path;

use bytemuck::cast_slice;
use indexmap::IndexSet;

use super::container::write_versioned;
use crate::pack::error::{At, Result};
use crate::pack::graph::{MAGIC, hash_of_parts};
use crate::pack::limits::PARTS_VERSION;
use crate::pack::parts::{Interval, Parts};
use crate::pack::storage::GRAPH;
use crate::pack::{Description, ListRows, tag};

/// A list that is built a row at a time.
pub(crate) struct ListBuilder<T> {
    ends: Vec<u64>,
    items: Vec<T>,
}

/// A joint table that is built from its last keys to its first. Equal rows are stored once.
#[derive(Default)]
pub(crate) struct JointTableBuilder {
    rows: IndexSet<Vec<Interval>>,
}

impl<T> Default for ListBuilder<T> {
    fn default() -> Self {
        Self { ends: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> ListBuilder<T> {
    pub(crate) fn push(&mut self, row: &[T]) {
        self.items.extend(row);
        self.ends.push(self.items.len() as u64);
    }

    pub(crate) fn rows(&self) -> ListRows<'_, T> {
        ListRows { ends: &self.ends, items: &self.items }
    }
}

impl JointTableBuilder {
    /// Returns the number of a row of these intervals, whose keys rise. The first one is made to start at 0.
    pub(crate) fn row(&mut self, intervals: impl IntoIterator<Item = Interval>) -> u32 {
        self.rows.insert_full(merged(intervals)).0 as u32 + 1
    }

    /// Returns the table, given the row of its first key, which is the tick.
    pub(crate) fn finish(self, ticks: impl IntoIterator<Item = Interval>) -> ListBuilder<Interval> {
        let mut list = ListBuilder::default();
        for row in [merged(ticks)].into_iter().chain(self.rows) {
            list.push(&row);
        }
        list
    }
}

fn merged(intervals: impl IntoIterator<Item = Interval>) -> Vec<Interval> {
    let mut row = Vec::from_iter(intervals);
    row.dedup_by_key(|interval| [interval.add, interval.next]);
    if let Some(interval) = row.first_mut() {
        interval.first = 0;
    }
    row
}

/// Writes the file, and fills in the description's counts and hash. `drawn` has the state of each frame.
pub(crate) fn write_parts(parts: &Parts, drawn: &[u32], folder: &Path) -> Result<()> {
    let last_stages = parts.stages.iter().rev().take(parts.about.parts.len());
    let on_last_tick: u32 = last_stages.map(|stage| stage.cells).product();
    let about = Description {
        states: parts.starts.last().map_or(0, |start| start + on_last_tick),
        controls: parts.about.parts.first().map_or(0, |part| part.controls.len() as u32),
        frames: drawn.len() as u32,
        hash: hash_of_parts(parts),
        ..parts.about.clone()
    };
    let path = folder.join(GRAPH);
    let about = serde_json::to_vec(&about).map_err(io::Error::from).at(&path)?;
    let mut sections: Vec<(_, &[u8])> = vec![
        (tag::ABOUT, &about),
        (tag::STARTS, cast_slice(parts.starts)),
        (tag::RAIL, cast_slice(parts.rail)),
        (tag::TICK_SHOTS, cast_slice(parts.shots)),
        (tag::STAGES, cast_slice(parts.stages)),
        (tag::RANKS, cast_slice(parts.ranks)),
        (tag::LOOKS, cast_slice(parts.looks)),
        (tag::VALUES, cast_slice(parts.values)),
        (tag::DRAWN, cast_slice(drawn)),
    ];
    sections.extend(list_sections(tag::MOVES, parts.moves));
    sections.extend(list_sections(tag::JOINT_OUTCOMES, parts.outcomes));
    sections.extend(list_sections(tag::JOINT_FRAMES, parts.frames));
    write_versioned(&path, MAGIC, PARTS_VERSION, sections).at(&path)
}

fn list_sections<'a, T: bytemuck::Pod>(
    [ends, items]: [&'static str; 2],
    rows: ListRows<'a, T>,
) -> [(&'static str, &'a [u8]); 2] {
    [(ends, cast_slice(rows.ends)), (items, cast_slice(rows.items))]
}
