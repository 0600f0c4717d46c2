//! Gathers the ticks of one part into stretches that share a set of cells, and turns their steps into moves.

use std::ops::RangeInclusive;
use std::rc::Rc;

use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::{IndexMap, IndexSet};

use super::cells::Cells;
use super::motion::{Advance, FEW_CELLS};
use crate::pack::limits::CELLS;
use crate::pack::parts::Move;

/// A stretch may have this many times the cells that its fullest tick has.
const SLACK: usize = 2;
/// The most targets that the tables of a stretch hold until it is closed. They take 4 bytes each.
const MOST_TARGETS: usize = 24 << 20;
/// The number of the newest tables that a tick may share. It is more than the dither has turns.
const SHARED_TABLES: usize = 80;
const UNKNOWN: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Stretches {
    /// The different sets of cells, each in its stored order.
    pub sets: IndexSet<Vec<u32>>,
    /// The different tables of moves. Each has a row for each of the part's own controls.
    pub tables: IndexSet<Vec<Vec<Move>>>,
    pub ticks: Vec<Tick>,
    open: Open,
    /// The table of the last closed tick, which leads into the set that is still open.
    waiting: Option<Vec<Vec<u32>>>,
}

pub(super) struct Tick {
    pub set: usize,
    pub table: usize,
    /// For each cell of the set, the ticks from the first to the last on which its stretch reaches it.
    pub spans: Rc<[RangeInclusive<usize>]>,
}

/// The stretch that is being gathered.
#[derive(Default)]
struct Open {
    cells: IndexMap<u32, RangeInclusive<usize>, DefaultHashBuilder>,
    most_on_a_tick: usize,
    /// Each table has the target of each of the part's own controls for each of `cells`.
    tables: Vec<Vec<u32>>,
    table_of_tick: Vec<usize>,
    last_advance: Option<Rc<Advance>>,
}

impl Stretches {
    /// Returns the number of cells in the set of the last tick so far.
    pub(super) fn cell_count(&self) -> usize {
        self.open.cells.len()
    }

    /// Adds a tick with its cells, and with what they do next unless it is the last.
    pub(super) fn add(
        &mut self,
        cells: &Cells,
        controls: usize,
        reached: &[u32],
        advance: Option<&Rc<Advance>>,
    ) {
        if !self.open.can_take(reached, controls) {
            self.close(cells, controls);
        }
        let tick = self.ticks.len() + self.open.table_of_tick.len();
        self.open.add(tick, controls, reached, advance);
        if advance.is_none() {
            self.close(cells, controls);
            self.set_waiting_moves(&HashMap::new());
        }
    }

    fn close(&mut self, cells: &Cells, controls: usize) {
        let open = std::mem::take(&mut self.open);
        let Some(&last_table) = open.table_of_tick.last() else { return };
        let mut order = Vec::from_iter(0..open.cells.len());
        let members = Vec::from_iter(open.cells.keys().copied());
        order.sort_unstable_by(|&a, &b| cells.by_key(members[a], members[b]));
        let set = Vec::from_iter(order.iter().map(|&at| members[at]));
        let positions = set.iter().copied().zip(0..=u16::MAX).collect();
        self.set_waiting_moves(&positions);

        let in_order = |table: &Vec<u32>| {
            let target =
                |at: usize, own: usize| table.get(at * controls + own).copied().unwrap_or(UNKNOWN);
            Vec::from_iter(
                (0..controls).map(|own| Vec::from_iter(order.iter().map(|&at| target(at, own)))),
            )
        };
        let spans = Rc::from_iter(order.iter().map(|&at| open.cells[at].clone()));
        let set = self.sets.insert_full(set).0;
        let mut numbers = HashMap::new();
        for (at, &table) in open.table_of_tick.iter().enumerate() {
            let store =
                || self.tables.insert_full(moves(&in_order(&open.tables[table]), &positions)).0;
            let is_last = at + 1 == open.table_of_tick.len();
            let table = if is_last { 0 } else { *numbers.entry(table).or_insert_with(store) };
            self.ticks.push(Tick { set, table, spans: Rc::clone(&spans) });
        }
        self.waiting = Some(in_order(&open.tables[last_table]));
    }

    fn set_waiting_moves(&mut self, positions: &HashMap<u32, u16>) {
        if let Some((targets, tick)) = self.waiting.take().zip(self.ticks.last_mut()) {
            tick.table = self.tables.insert_full(moves(&targets, positions)).0;
        }
    }
}

impl Open {
    /// A small set is shared only if it is the same, since that costs little and gives no pose a needless frame.
    fn can_take(&self, reached: &[u32], controls: usize) -> bool {
        let joined = self.cells.len()
            + reached.iter().filter(|cell| !self.cells.contains_key(*cell)).count();
        if reached.len() <= FEW_CELLS || self.cells.len() <= FEW_CELLS {
            return joined == reached.len() && joined == self.cells.len();
        }
        joined <= CELLS.min(SLACK * self.most_on_a_tick.max(reached.len()))
            && self.tables.len() * joined * controls < MOST_TARGETS
    }

    fn add(
        &mut self,
        tick: usize,
        controls: usize,
        reached: &[u32],
        advance: Option<&Rc<Advance>>,
    ) {
        for &cell in reached {
            let span = self.cells.entry(cell).or_insert(tick..=tick);
            *span = *span.start()..=tick;
        }
        self.most_on_a_tick = self.most_on_a_tick.max(reached.len());
        let is_repeat =
            self.last_advance.as_ref().zip(advance).is_some_and(|(a, b)| Rc::ptr_eq(a, b));
        let repeated = self.table_of_tick.last().copied().filter(|_| is_repeat);
        let table = repeated.unwrap_or_else(|| self.table_for(controls, advance));
        self.table_of_tick.push(table);
        self.last_advance = advance.cloned();
    }

    /// Writes an advance into a table that it does not contradict, or into a new one.
    fn table_for(&mut self, controls: usize, advance: Option<&Rc<Advance>>) -> usize {
        let mut entries = Vec::new();
        for (source, targets) in
            advance.iter().flat_map(|it| it.sources.iter().zip(it.targets.chunks(controls)))
        {
            let first = self.cells.get_index_of(source).unwrap_or_default() * controls;
            entries.extend((first..).zip(targets.iter().copied()));
        }
        let agrees = |&number: &usize| {
            let table = &self.tables[number];
            entries.iter().all(|&(at, target)| {
                table.get(at).is_none_or(|&known| known == target || known == UNKNOWN)
            })
        };
        let number = (0..self.tables.len())
            .rev()
            .take(SHARED_TABLES)
            .find(agrees)
            .unwrap_or(self.tables.len());
        self.tables.resize(self.tables.len().max(number + 1), Vec::new());
        let table = &mut self.tables[number];
        table.resize(self.cells.len() * controls, UNKNOWN);
        entries.into_iter().for_each(|(at, target)| table[at] = target);
        number
    }
}

/// Turns each control's targets into moves. A target that has no position in the next set is free.
fn moves(targets: &[Vec<u32>], positions: &HashMap<u32, u16>) -> Vec<Vec<Move>> {
    let of_control = |targets: &Vec<u32>| {
        let targets = Vec::from_iter(targets.iter().map(|cell| positions.get(cell).copied()));
        fewest_moves(&targets, positions.len())
    };
    targets.iter().map(of_control).collect()
}

/// Returns moves that lead each cell to its target, if it has one, and otherwise to any of `count` cells.
fn fewest_moves(targets: &[Option<u16>], count: usize) -> Vec<Move> {
    let mut moves = Vec::new();
    let mut first = 0;
    while first < targets.len() {
        let rest = &targets[first..];
        let known =
            rest.iter().enumerate().find_map(|(at, target)| Some((at, usize::from((*target)?))));
        let (known_at, known_target) = known.unwrap_or_default();
        let longest = |step: usize| {
            let target = known_target.checked_sub(known_at * step)?;
            let fits = |(at, own): (usize, &Option<u16>)| {
                let led_to = target + at * step;
                led_to < count.max(1) && own.is_none_or(|own| usize::from(own) == led_to)
            };
            let length = rest.iter().enumerate().take_while(|&cell| fits(cell)).count();
            Some((length, Move { first: first as u16, target: target as u16, step: step as u16 }))
        };
        let Some((length, best)) =
            [1, 0].into_iter().filter_map(longest).max_by_key(|found| found.0)
        else {
            break;
        };
        moves.push(best);
        first += length;
    }
    moves
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_give_every_known_target_and_never_lead_outside() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let count = random.u16(1..40);
            let mut target = 0;
            let targets = Vec::from_iter((0..random.usize(1..60)).map(|_| {
                target = [target, target + 1, target + 1, random.u16(..count)][random.usize(..4)]
                    % count;
                (random.u8(..4) > 0).then_some(target)
            }));
            let moves = fewest_moves(&targets, count.into());
            for (cell, target) in (0..).zip(&targets) {
                let led_to =
                    moves.iter().rfind(|each| each.first <= cell).unwrap().target_of(cell).unwrap();
                assert!(
                    led_to < count && target.is_none_or(|target| target == led_to),
                    "{targets:?}"
                );
            }
        }
        assert_eq!(
            fewest_moves(&[None, Some(3), None, Some(5), Some(0), None, Some(0)], 9).len(),
            2
        );
    }
}
