//! Finds where in a graph by parts the steps lie that meet a pickup.

use std::collections::HashMap;

use anyhow::Result;

use crate::pack::parts::{CellSet, Stage, Sweep};
use crate::pack::{Graph, State};
use crate::playback::rules::Rulebook;

/// The most steps that are tried for one pickup, of those that pass near it.
const MOST_TRIED: usize = 1 << 20;

pub(super) struct Places<'a> {
    graph: &'a Graph,
    sweep: &'a Sweep<'a>,
    book: &'a Rulebook,
    /// The values of each tick's first state, of which those of the rail hold for all its states.
    rails: Vec<Vec<f64>>,
    /// The last tick from which a step may meet each pickup.
    last_ticks: Vec<Option<usize>>,
}

/// The range that a pickup sets for one of some variables.
struct Bound {
    /// The variable's position among those variables.
    at: usize,
    range: [f64; 2],
}

impl<'a> Places<'a> {
    pub(super) fn of(graph: &'a Graph, sweep: &'a Sweep, book: &'a Rulebook) -> Result<Self> {
        let rail = Vec::from_iter(graph.about().rail());
        let of_tick = |&first: &u32| rail.iter().map(|&at| graph.value(State(first), at)).collect();
        let rails = sweep.parts().starts.iter().map(of_tick).collect::<Result<_, _>>()?;
        let places = Self { graph, sweep, book, rails, last_ticks: Vec::new() };
        let pickups = 0..book.rules.pickups.len();
        let last_ticks = pickups.map(|pickup| places.ticks_near(pickup).next_back()).collect();
        Ok(Self { last_ticks, ..places })
    }

    pub(super) fn tick_count(&self) -> usize {
        self.rails.len()
    }

    /// False only if no run from a state of this tick can meet the pickup.
    pub(super) fn may_meet(&self, tick: usize, pickup: u32) -> bool {
        self.last_ticks[pickup as usize] >= Some(tick)
    }

    /// Tells whether a step from a reachable state enters the pickup. Returns None if too many pass near it.
    pub(super) fn is_met(&self, pickup: usize) -> Result<Option<bool>> {
        let Self { graph, book, .. } = *self;
        let mut known = HashMap::new();
        let mut from = book.blank_row();
        let mut to = book.blank_row();
        let mut tried = 0;
        for tick in self.ticks_near(pickup) {
            for control in 0..graph.control_count() {
                let near = self.cells_near(pickup, tick, control, &mut known);
                for state in self.sweep.reached.states_within(tick, &near) {
                    tried += 1;
                    if tried > MOST_TRIED {
                        return Ok(None);
                    }
                    book.read(graph, state, &mut from)?;
                    book.read(graph, graph.next(state, control)?, &mut to)?;
                    if book.entered([&from, &to]).contains(&pickup) {
                        return Ok(Some(true));
                    }
                }
            }
        }
        Ok(Some(false))
    }

    /// Lists the ticks from which the rail's step passes near the pickup.
    fn ticks_near(&self, pickup: usize) -> impl DoubleEndedIterator<Item = usize> {
        let bounds = self.bounds(pickup, &Vec::from_iter(self.graph.about().rail()));
        let ticks = 0..self.tick_count() - 1;
        ticks.filter(move |&tick| is_near(&bounds, &self.rails[tick], &self.rails[tick + 1]))
    }

    /// Returns each part's cells from which a control's step passes near the pickup. `known` holds the results for
    /// this pickup, by the part, its own control, and its stages before and after the step.
    fn cells_near(
        &self,
        pickup: usize,
        tick: usize,
        control: usize,
        known: &mut HashMap<(usize, u8, [Stage; 2]), CellSet>,
    ) -> Vec<CellSet> {
        let parts = self.sweep.parts();
        let mut near = Vec::new();
        for (number, part) in parts.about.parts.iter().enumerate() {
            let own = part.controls[control];
            let [stage, next] = [tick, tick + 1].map(|tick| parts.stage(tick, number));
            let find = || {
                let bounds = self.bounds(pickup, &part.variables);
                let passes = |cell: u16| {
                    let to = parts.values_of(number, &next, parts.target(&stage, own, cell)?)?;
                    Some(is_near(&bounds, parts.values_of(number, &stage, cell)?, to))
                };
                let cells = (0..stage.cells as u16).filter(|&cell| passes(cell) == Some(true));
                CellSet::of(stage.cells, cells)
            };
            near.push(known.entry((number, own, [stage, next])).or_insert_with(find).clone());
        }
        near
    }

    fn bounds(&self, pickup: usize, variables: &[usize]) -> Vec<Bound> {
        let bound = |(name, &range): (&String, _)| {
            let variable = self.graph.about().variable(name)?;
            Some(Bound { at: variables.iter().position(|&each| each == variable)?, range })
        };
        self.book.rules.pickups[pickup].ranges.iter().filter_map(bound).collect()
    }
}

/// True if the bounding box of a step meets the ranges.
fn is_near(bounds: &[Bound], from: &[f64], to: &[f64]) -> bool {
    bounds.iter().all(|&Bound { at, range: [least, most] }| {
        from[at].min(to[at]) <= most && from[at].max(to[at]) >= least
    })
}
