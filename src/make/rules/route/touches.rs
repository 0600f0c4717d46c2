//! Finds which pickups each edge of a graph meets, and which of them a run can no longer reach.

use anyhow::Result;
use indexmap::IndexSet;

use crate::pack::{Graph, State};
use crate::playback::rules::Rulebook;
use crate::support::progress::Progress;

const BETWEEN_REPORTS: usize = 1 << 14;
const UNREACHED: u32 = u32::MAX;

/// The pickups that each edge meets. A state's *depth* is the fewest ticks that reach it.
#[derive(Default)]
pub(super) struct Touches {
    /// The distinct sets of pickups, each in rising order. The first is empty.
    sets: IndexSet<Vec<u32>>,
    start: usize,
    /// The number of each edge's set.
    edges: Vec<u32>,
    controls: usize,
    /// The greatest depth from which a step meets each pickup.
    deepest: Vec<Option<u32>>,
    /// The least depth that a run can come to from each state.
    shallowest: Vec<u32>,
}

impl Touches {
    pub(super) fn none() -> Self {
        Self { sets: IndexSet::from([Vec::new()]), ..Self::default() }
    }

    pub(super) fn of(graph: &Graph, book: &Rulebook, progress: &dyn Progress) -> Result<Self> {
        let states = graph.states().len();
        let controls = graph.control_count();
        let mut touches = Self {
            edges: vec![0; states * controls],
            controls,
            deepest: vec![None; book.rules.pickups.len()],
            ..Self::none()
        };
        let mut from = book.blank_row();
        let mut to = book.blank_row();
        book.read(graph, State::START, &mut from)?;
        touches.start = touches.note(book.around(&from), 0) as usize;
        let mut depths = vec![UNREACHED; states];
        let mut order = vec![0];
        let mut backward = Vec::new();
        depths[0] = 0;
        progress.stage("Placing the pickups", Some(states as u64));
        for at in 0.. {
            let Some(state) = order.get(at).copied().map(State) else { break };
            if at % BETWEEN_REPORTS == 0 {
                progress.advance(BETWEEN_REPORTS.min(states - at) as u64)?;
            }
            if graph.outcome(state)?.is_some() {
                continue;
            }
            book.read(graph, state, &mut from)?;
            let depth = depths[state.index()];
            let mut last = None;
            for control in 0..controls {
                let next = graph.edge(state, control)?;
                let edge = state.index() * controls + control;
                if last.replace(next) == Some(next) {
                    touches.edges[edge] = touches.edges[edge - 1];
                    continue;
                } else if depths[next.index()] == UNREACHED {
                    depths[next.index()] = depth + 1;
                    order.push(next.0);
                }
                book.read(graph, next, &mut to)?;
                touches.edges[edge] = touches.note(book.entered([&from, &to]), depth);
                backward.push((next.0, state.0));
            }
        }
        touches.shallowest = shallowest(&order, &depths, backward);
        Ok(touches)
    }

    /// Finds only the sets, and only those that the steps from a sample of the states meet.
    pub(super) fn sampled(graph: &Graph, book: &Rulebook) -> Result<Self> {
        let mut touches = Self { deepest: vec![None; book.rules.pickups.len()], ..Self::none() };
        let mut from = book.blank_row();
        let mut to = book.blank_row();
        book.read(graph, State::START, &mut from)?;
        touches.note(book.around(&from), 0);
        for state in graph.all_or_sample() {
            book.read(graph, state, &mut from)?;
            for control in 0..graph.control_count() {
                book.read(graph, graph.next(state, control)?, &mut to)?;
                touches.note(book.entered([&from, &to]), 0);
            }
        }
        Ok(touches)
    }

    fn note(&mut self, pickups: Vec<usize>, depth: u32) -> u32 {
        if pickups.is_empty() {
            return 0;
        }
        let mut set = Vec::from_iter(pickups.into_iter().map(|pickup| pickup as u32));
        set.sort_unstable();
        set.iter().for_each(|&pickup| self.deepest[pickup as usize] = Some(depth));
        self.sets.insert_full(set).0 as u32
    }

    /// Returns each set of pickups that the start or one step meets.
    pub(super) fn sets(&self) -> impl Iterator<Item = &[u32]> {
        self.sets.iter().map(Vec::as_slice)
    }

    pub(super) fn at_start(&self) -> &[u32] {
        &self.sets[self.start]
    }

    pub(super) fn on_edge(&self, state: State, control: usize) -> &[u32] {
        let set = self.edges.get(state.index() * self.controls + control);
        &self.sets[set.map_or(0, |&set| set as usize)]
    }

    /// Returns true for each pickup that the start or any step meets.
    pub(super) fn is_met(&self) -> Vec<bool> {
        self.deepest.iter().map(Option::is_some).collect()
    }

    /// False only if no run from the state can meet the pickup.
    pub(super) fn may_meet(&self, state: State, pickup: u32) -> bool {
        self.deepest[pickup as usize] >= Some(self.shallowest[state.index()])
    }
}

/// Returns the least depth that can be reached from each state. `backward` holds each edge as its end and start.
fn shallowest(order: &[u32], depths: &[u32], mut backward: Vec<(u32, u32)>) -> Vec<u32> {
    backward.sort_unstable();
    let mut least = vec![UNREACHED; depths.len()];
    let mut stack = Vec::new();
    for &first in order {
        stack.push(first);
        while let Some(state) = stack.pop() {
            if least[state as usize] == UNREACHED {
                least[state as usize] = depths[first as usize];
                let edges = backward[backward.partition_point(|edge| edge.0 < state)..].iter();
                let sources = edges.take_while(|edge| edge.0 == state).map(|edge| edge.1);
                stack.extend(sources.filter(|&source| least[source as usize] == UNREACHED));
            }
        }
    }
    least
}
