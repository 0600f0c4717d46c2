//! Compares each edge with the game. The errors are what the paper's least-squares smoothing works on:
//! it moves the states so that each edge makes, as nearly as it can, the step that the game would have.

use anyhow::Result;

use super::context::{Context, Successor, WAVE};
use super::draft::Draft;
use crate::make::game::agree;

/// How each edge compares with the game.
pub(super) struct EdgeErrors {
    pub exact: Vec<bool>,
    /// For each variable that was asked for, the net pull of the edges' errors on each state.
    pub pulls: Vec<Vec<f64>>,
}

impl EdgeErrors {
    pub(super) fn new(context: &Context, draft: &Draft, variables: &[usize]) -> Result<Self> {
        let progress = context.simulator.progress;
        progress.stage("Checking edges", Some(draft.len() as u64));
        let compared: Vec<usize> =
            (0..draft.width).filter(|at| !context.space.clocks.contains(at)).collect();
        let mut errors = Self {
            exact: vec![true; draft.edges.len()],
            pulls: vec![vec![0.0; draft.len()]; variables.len()],
        };
        for first in draft.states().step_by(WAVE) {
            let states = first..(first + WAVE as u32).min(draft.len() as u32);
            for Successor { from, control, values, tag } in
                context.successors(draft, states.clone())?
            {
                let target = draft.targets(from)[control];
                let stored = draft.state(target);
                let exact = tag.outcome == draft.tag(target).outcome
                    && compared.iter().all(|&at| agree(values[at], stored[at]));
                errors.exact[from as usize * draft.controls + control] = exact;
                for (pull, &variable) in errors.pulls.iter_mut().zip(variables) {
                    let error = values[variable] - stored[variable];
                    pull[target as usize] += error;
                    pull[from as usize] -= error;
                }
            }
            progress.advance(states.len() as u64)?;
        }
        Ok(errors)
    }
}
