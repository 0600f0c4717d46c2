//! Finds states among the cells that each part's own moves reach, whatever the outcomes. These follow from the
//! game's handling alone, so a moved obstacle changes none of them. The graph must have passed its check.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::blocks::{Blocks, Table};
use super::{CellSet, JointState, Parts, Stage};
use crate::pack::State;

/// `states_near` takes this many ticks, and about this many states on each.
const NEAR_TICKS: usize = 3;
const NEAR_STATES: f64 = 4096.0;

/// One part on the tick that a walk along the level has come to.
struct Handled {
    stage: Stage,
    cells: CellSet,
    /// The result of `outermost_cells` for each span of the stage's sorted cells.
    outermost: HashMap<Range<usize>, Vec<u16>>,
}

impl Parts<'_> {
    /// Lists states of each frame, among which are those with its least and greatest value of each nudged variable.
    pub(in crate::pack) fn outermost_states(&self) -> Vec<State> {
        let mut states = Vec::new();
        let mut blocks = Blocks::new(*self, Table::Frames);
        let mut all = self.handled_at_start();
        for tick in 0..self.tick_count() {
            blocks.turn_to(tick);
            blocks.for_each(|_, spans| {
                let mut outermost = Vec::new();
                for (part, Handled { stage, cells, outermost: known }) in all.iter_mut().enumerate()
                {
                    let find = || {
                        let of_block =
                            blocks.sorted[part].cells[spans[part].clone()].iter().copied();
                        self.outermost_cells(part, stage, of_block.filter(|&at| cells.contains(at)))
                    };
                    outermost.push(&*known.entry(spans[part].clone()).or_insert_with(find));
                }
                // Each part lists its cells in the same order, so one state serves each end of each variable.
                let joint = |at: usize| {
                    let cells = outermost.iter().map(|cells| cells.get(at).copied());
                    self.join(&JointState { tick, cells: cells.collect::<Option<_>>()? })
                };
                states.extend((0..).map_while(joint));
            });
            self.advance(&mut all, tick);
        }
        states
    }

    /// Lists states of the ticks whose rail is nearest to `values`, made of each part's nearest cells. `distance`
    /// is given rows that differ from `values` in one part.
    pub(in crate::pack) fn states_near<T: Ord>(
        &self,
        values: &[f64],
        distance: impl Fn(&[f64]) -> T,
    ) -> Vec<State> {
        let ticks = self.nearest_ticks(values);
        let of_each_part = NEAR_STATES.powf(1.0 / self.about.parts.len() as f64) as usize;
        let mut states = Vec::new();
        let mut all = self.handled_at_start();
        for tick in 0..=ticks.iter().copied().max().unwrap_or(0) {
            let mut joints = Vec::new();
            if ticks.contains(&tick) {
                joints.push(JointState { tick, cells: Default::default() });
            }
            for (part, handled) in all.iter().enumerate().filter(|_| ticks.contains(&tick)) {
                let mut row = values.to_vec();
                let mut cells = Vec::from_iter(handled.cells.iter());
                cells.sort_by_cached_key(|&cell| {
                    let own = self.values_of(part, &handled.stage, cell).unwrap_or_default();
                    let places = &self.about.parts[part].variables;
                    places.iter().zip(own).for_each(|(&at, &value)| row[at] = value);
                    distance(&row)
                });
                cells.truncate(of_each_part);
                joints = joints.iter().flat_map(|joint| joint.with_each(&cells)).collect();
            }
            states.extend(joints.iter().filter_map(|joint| self.join(joint)));
            self.advance(&mut all, tick);
        }
        states
    }

    /// Measures the distance in each of the rail's variables as a share of that variable's range.
    fn nearest_ticks(&self, values: &[f64]) -> Vec<usize> {
        let rail = Vec::from_iter(self.about.rail());
        let mut distances = vec![0.0; self.tick_count()];
        for (column, &at) in rail.iter().enumerate() {
            let stored = || self.rail.iter().copied().skip(column).step_by(rail.len());
            let range = stored().fold(f64::MIN, f64::max) - stored().fold(f64::MAX, f64::min);
            for (distance, value) in distances.iter_mut().zip(stored()).filter(|_| range > 0.0) {
                *distance += ((value - values[at]) / range).powi(2);
            }
        }
        let mut ticks = Vec::from_iter(0..self.tick_count());
        ticks.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        ticks.truncate(NEAR_TICKS);
        ticks
    }

    /// Returns, for each nudged variable, the cell with its least value and that with its greatest. Any cell serves
    /// for a variable that the part lacks. The result is empty if `cells` is.
    fn outermost_cells(
        &self,
        part: usize,
        stage: &Stage,
        cells: impl Iterator<Item = u16>,
    ) -> Vec<u16> {
        let cells = Vec::from_iter(cells);
        let Some(&any) = cells.first() else { return Vec::new() };
        let ends = |variable: &usize| {
            let Ok(at) = self.about.parts[part].variables.binary_search(variable) else {
                return [any; 2];
            };
            let value = |cell: u16| self.values_of(part, stage, cell).map_or(0.0, |row| row[at]);
            let finite = || cells.iter().copied().filter(|&cell| value(cell).is_finite());
            let order = |a: &u16, b: &u16| value(*a).total_cmp(&value(*b));
            [finite().min_by(order), finite().max_by(order)].map(|cell| cell.unwrap_or(any))
        };
        self.about.nudged.iter().flat_map(ends).collect()
    }

    fn handled_at_start(&self) -> Vec<Handled> {
        let at_start = |part| {
            let stage = self.stage(0, part);
            Handled { stage, cells: CellSet::of(stage.cells, [0]), outermost: HashMap::new() }
        };
        (0..self.about.parts.len()).map(at_start).collect()
    }

    /// Moves each part from `tick` to the next, if there is one.
    fn advance(&self, all: &mut [Handled], tick: usize) {
        for (part, handled) in all.iter_mut().enumerate().filter(|_| tick + 1 < self.tick_count()) {
            let before = handled.stage;
            let stage = self.stage(tick + 1, part);
            let mut cells = CellSet::empty(stage.cells);
            for &control in &BTreeSet::from_iter(&self.about.parts[part].controls) {
                let moves = self.moves_of(&before, *control).unwrap_or_default();
                cells.add_targets(&handled.cells, moves, before.cells);
            }
            if cells != handled.cells
                || before != (Stage { first_moves: before.first_moves, ..stage })
            {
                handled.outermost.clear();
            }
            handled.stage = stage;
            handled.cells = cells;
        }
    }
}

impl JointState {
    /// Lists the states that have each of these cells for their next part.
    fn with_each(&self, cells: &[u16]) -> impl Iterator<Item = Self> {
        cells.iter().map(|&cell| {
            let mut longer = self.clone();
            longer.cells.push(cell);
            longer
        })
    }
}
