//! A finished graph with its frames, as every algorithm hands it over to be scored and stored.

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use hashbrown::HashTable;

use super::agreement::Playable;
use super::draft::Draft;
use crate::make::game::Description;
use crate::make::game::soundtrack::Soundtrack;
use crate::pack::{Outcome, State};

pub(super) struct Graph {
    pub draft: Draft,
    /// For each edge, true if it leads where the game does.
    pub exact: Vec<bool>,
    /// Each state's frame number.
    pub frames: Vec<u32>,
    /// What is needed to store the states as packed columns. None stores them as plain rows.
    pub packing: Option<Packing>,
    /// The ticks from hub to hub, if the graph has chains.
    pub chain: Option<usize>,
    pub is_smoothed: bool,
    /// True if the states of each tick were given one progress.
    pub shares_pace: bool,
}

pub(super) struct Packing {
    /// For each frame, the state that it is a picture of.
    pub drawn: Vec<u32>,
    /// The variables by which a shared frame's patch may be shifted.
    pub nudged: Vec<usize>,
    pub precision: Precision,
}

/// The powers of two of which most stored numbers are multiples.
pub(super) struct Precision {
    /// The power for each variable.
    pub grids: Vec<f64>,
    pub gain_grid: f64,
}

impl Graph {
    /// Returns a variable's value as the user would see it in a state, whose frame may be shared.
    pub(super) fn shown(&self, game: &Description, state: u32, at: usize) -> f64 {
        let variable = &game.variables[at];
        let is_from_frame = |packing: &&Packing| {
            variable.visible && !(variable.local && packing.nudged.contains(&at))
        };
        let drawn = |packing: &Packing| packing.drawn[self.frames[state as usize] as usize];
        self.draft.state(self.packing.as_ref().filter(is_from_frame).map_or(state, drawn))[at]
    }
}

impl Playable for Graph {
    fn next(&self, state: State, control: usize) -> Result<State> {
        Ok(State(self.draft.targets(state.0)[control]))
    }

    fn outcome(&self, state: State) -> Result<Option<Outcome>> {
        Ok(self.draft.tag(state.0).outcome)
    }
}

impl Precision {
    /// Returns the grid for each of the numbers that `add_numbers` adds.
    pub(super) fn steps(&self, soundtrack: &Soundtrack) -> Vec<f64> {
        soundtrack.loops().map(|_| self.gain_grid).chain(self.grids.iter().copied()).collect()
    }

    /// Adds the gains of a state's loops, and then its variables.
    pub(super) fn add_numbers(&self, soundtrack: &Soundtrack, state: &[f64], row: &mut Vec<f64>) {
        let gains = soundtrack.gains(state).into_iter().map(|each| f64::from(each.gain));
        row.extend(gains.map(|gain| (gain / self.gain_grid).round() * self.gain_grid));
        row.extend(state);
    }
}

/// Returns each state's frame number. States that differ only in invisible variables share a frame.
pub(super) fn frame_numbers(game: &Description, draft: &Draft) -> Vec<u32> {
    let visible: Vec<usize> = (0..draft.width).filter(|&at| game.variables[at].visible).collect();
    // Adding zero makes -0 and 0 the same.
    let look = |state: u32| {
        Vec::from_iter(visible.iter().map(|&at| (draft.state(state)[at] + 0.0).to_bits()))
    };
    let hasher = RandomState::new();
    // The table holds the first state of each frame.
    let mut firsts = HashTable::with_capacity(draft.len());
    let mut frames: Vec<u32> = Vec::with_capacity(draft.len());
    for state in draft.states() {
        let own = look(state);
        let new_frame = firsts.len() as u32;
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
