//! Splits a game's variables and controls among its parts, and steps states that are joined from them.

use anyhow::Result;
use indexmap::IndexSet;

use crate::make::game::Description;
use crate::make::tabulate::simulator::Simulator;
use crate::pack::{Chords, Outcome, Part};

/// Steps that are to be taken together.
#[derive(Default)]
pub(super) struct Batch {
    states: Vec<f64>,
    controls: Vec<usize>,
}

/// What the game gave for one step.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    pub state: &'a [f64],
    pub outcome: Option<Outcome>,
}

/// What the game gave for a batch.
pub(super) struct Arrivals {
    states: Vec<f64>,
    outcomes: Vec<Option<Outcome>>,
}

/// Returns the game's parts. A part has an own control for each set of its controls that can be held together.
pub(super) fn parts_of(game: &Description) -> Vec<Part> {
    let chords = Chords::of(&game.controls);
    let part = |declared: &crate::make::game::Part| {
        let is_own = |at: &usize| declared.controls.contains(&game.controls[*at]);
        let own = Vec::from_iter(chords.plain().filter(is_own));
        let mut sets = IndexSet::new();
        let own_control = |control: usize| {
            let held = Vec::from_iter(own.iter().filter(|&&member| chords.holds(control, member)));
            sets.insert_full(held).0 as u8
        };
        let controls = (0..game.controls.len()).map(own_control).collect();
        let mut variables = game.places(&declared.variables);
        variables.sort_unstable();
        Part { variables, controls }
    };
    game.parts.iter().map(part).collect()
}

/// Returns the positions of the variables that are in no part.
pub(super) fn rail_of(game: &Description, parts: &[Part]) -> Vec<usize> {
    let is_in_part = |at: &usize| parts.iter().any(|part| part.variables.contains(at));
    (0..game.variables.len()).filter(|at| !is_in_part(at)).collect()
}

/// Returns the first of the game's controls that holds one of the part's own.
pub(super) fn game_control(part: &Part, own: usize) -> usize {
    part.controls.iter().position(|&held| usize::from(held) == own).unwrap_or_default()
}

/// Returns a state's values of some variables.
pub(super) fn take(variables: &[usize], state: &[f64]) -> Vec<f64> {
    variables.iter().map(|&at| state[at]).collect()
}

/// Sets some variables of a state.
pub(super) fn put(variables: &[usize], values: &[f64], state: &mut [f64]) {
    variables.iter().zip(values).for_each(|(&at, &value)| state[at] = value);
}

impl Batch {
    /// Adds a step, and returns its copy of the state so that the caller may change it.
    pub(super) fn push(&mut self, state: &[f64], control: usize) -> &mut [f64] {
        let first = self.states.len();
        self.states.extend(state);
        self.controls.push(control);
        &mut self.states[first..]
    }

    /// Adds a step of one part under one of its own controls. `others` has the rail and the other parts.
    pub(super) fn push_part(&mut self, others: &[f64], part: &Part, values: &[f64], own: usize) {
        put(&part.variables, values, self.push(others, game_control(part, own)));
    }

    pub(super) fn step(mut self, game: &Simulator) -> Result<Arrivals> {
        let outcomes = game.step(&mut self.states, &self.controls)?;
        Ok(Arrivals { states: self.states, outcomes })
    }
}

impl Arrivals {
    pub(super) fn iter(&self) -> impl Iterator<Item = Arrival<'_>> + Clone {
        let width = (self.states.len() / self.outcomes.len().max(1)).max(1);
        let both = self.states.chunks_exact(width).zip(&self.outcomes);
        both.map(|(state, &outcome)| Arrival { state, outcome })
    }
}
