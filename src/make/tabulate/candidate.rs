//! A finished graph by one algorithm, with its frames, before it is written.

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use hashbrown::HashTable;

use super::bounds::Bounds;
use super::context::Context;
use super::draft::Draft;
use super::lattice::{self, Precision, Record};
use super::options::Options;
use super::plan::Plan;
use super::{advice, memory, retime};
use crate::make::game::Description;
use crate::make::tabulate::agreement::Playable;
use crate::pack::{Outcome, State};

pub(super) struct Candidate {
    pub plan: Plan,
    pub budget: usize,
    pub draft: Draft,
    /// For each edge.
    pub exact: Vec<bool>,
    /// Of the states as the game gave them.
    pub unsmoothed: Bounds,
    /// For each state.
    pub frames: Vec<u32>,
    pub lattice: Option<Packing>,
}

/// What only a lattice has.
pub(super) struct Packing {
    pub record: Record,
    /// For each frame, the state that it is a picture of.
    pub drawn: Vec<u32>,
    pub precision: Precision,
}

impl Candidate {
    /// `options` has been settled for the plan's algorithm.
    pub(super) fn make(context: &Context, mut plan: Plan, options: &Options) -> Result<Self> {
        let (budget, memory) = (options.budget, memory::available().unwrap_or(u64::MAX));
        let mut draft = advice::grow_or_advise(&mut plan, context, budget, memory)?;
        let unsmoothed = Bounds::of(&draft.values, draft.width);
        let Some(mut record) = draft.lattice.take() else {
            let exact = plan.polish(context, &mut draft)?;
            let frames = frame_numbers(&context.simulator.description, &draft);
            return Ok(Self { plan, budget, draft, exact, unsmoothed, frames, lattice: None });
        };
        for &clock in context.space.clocks.iter().filter(|_| record.mistimed > 0) {
            retime::retime_lattice(&context.space, &mut draft, clock, record.mistimed);
        }
        let shared = lattice::share(context, &draft, &record.steps, options.frame_budget)?;
        let precision = lattice::round(context, &mut draft, &record);
        let (exact, frames) = (std::mem::take(&mut record.exact), shared.numbers);
        let lattice = Some(Packing { record, drawn: shared.drawn, precision });
        Ok(Self { plan, budget, draft, exact, unsmoothed, frames, lattice })
    }

    pub(super) fn has_outcome(&self, outcome: Outcome) -> bool {
        self.draft.tags.iter().any(|tag| tag.outcome == Some(outcome))
    }

    /// True for a lattice in which nothing was merged.
    pub(super) fn is_exact(&self) -> bool {
        self.lattice.as_ref().is_some_and(|lattice| lattice.record.is_exact)
    }

    /// The state that this one's frame is a picture of.
    pub(super) fn drawn_for(&self, state: u32) -> u32 {
        let frame = self.frames[state as usize] as usize;
        self.lattice.as_ref().map_or(state, |lattice| lattice.drawn[frame])
    }
}

impl Playable for Candidate {
    fn next(&self, state: State, control: usize) -> Result<State> {
        Ok(State(self.draft.targets(state.0)[control]))
    }

    fn outcome(&self, state: State) -> Result<Option<Outcome>> {
        Ok(self.draft.tag(state.0).outcome)
    }
}

/// States that differ only in invisible variables share a frame.
fn frame_numbers(game: &Description, draft: &Draft) -> Vec<u32> {
    let visible: Vec<usize> = (0..draft.width).filter(|&at| game.variables[at].visible).collect();
    // Adding zero makes -0 and 0 the same.
    let look = |state: u32| {
        Vec::from_iter(visible.iter().map(|&at| (draft.state(state)[at] + 0.0).to_bits()))
    };
    let hasher = RandomState::new();
    // Each frame's first state.
    let mut firsts = HashTable::with_capacity(draft.len());
    let mut frames: Vec<u32> = Vec::with_capacity(draft.len());
    for state in draft.states() {
        let (own, new_frame) = (look(state), firsts.len() as u32);
        let entry = firsts.entry(
            hasher.hash_one(&own),
            |&other| look(other) == own,
            |&other| hasher.hash_one(look(other)),
        );
        let first = *entry.or_insert(state).get();
        frames.push(if first == state { new_frame } else { frames[first as usize] });
    }
    frames
}
