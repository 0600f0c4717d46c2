//! The paper's least-squares smoothing: move the states so that each edge makes, as nearly as it
//! can, the step that the game would have made. The start and the outcomes stay where they are.

use anyhow::Result;

use super::context::{Context, Successor, WAVE};
use super::draft::Draft;
use crate::game::agree;
use crate::job::{Interrupted, Progress};

/// Of the residual that the solver starts with.
const TOLERANCE: f64 = 1e-7;
const MOST_ITERATIONS: usize = 20_000;

/// How each edge compares with the game.
pub(super) struct Survey {
    pub exact: Vec<bool>,
    /// For each variable that was asked for, the net pull of the edges' errors on each state.
    pub pulls: Vec<Vec<f64>>,
}

impl Survey {
    pub(super) fn new(context: &Context, draft: &Draft, variables: &[usize]) -> Result<Self> {
        let progress = context.simulator.progress;
        progress.stage("Checking edges", Some(draft.len() as u64));
        let compared: Vec<usize> =
            (0..draft.width).filter(|at| !context.space.clocks.contains(at)).collect();
        let mut survey = Self {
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
                survey.exact[from as usize * draft.controls + control] = exact;
                for (pull, &variable) in survey.pulls.iter_mut().zip(variables) {
                    let error = values[variable] - stored[variable];
                    pull[target as usize] += error;
                    pull[from as usize] -= error;
                }
            }
            progress.advance(states.len() as u64)?;
        }
        Ok(survey)
    }
}

/// The graph's Laplacian. One serves every variable.
pub(super) struct Laplacian {
    /// Where each state's neighbours end. A pinned state has none.
    ends: Vec<usize>,
    /// Each with the number of edges that join the two.
    neighbours: Vec<(u32, f32)>,
    degrees: Vec<f64>,
}

impl Laplacian {
    pub(super) fn new(draft: &Draft) -> Self {
        let sources = draft.sources();
        let mut laplacian = Self { ends: Vec::new(), neighbours: Vec::new(), degrees: Vec::new() };
        let mut joined = Vec::new();
        for state in draft.states() {
            joined.clear();
            if state != 0 && draft.is_live(state) {
                joined.extend(
                    draft
                        .targets(state)
                        .iter()
                        .chain(sources.of(state))
                        .filter(|&&other| other != state),
                );
            }
            joined.sort_unstable();
            laplacian.neighbours.extend(
                joined.chunk_by(|a, b| a == b).map(|edges: &[u32]| (edges[0], edges.len() as f32)),
            );
            laplacian.ends.push(laplacian.neighbours.len());
            laplacian.degrees.push(joined.len() as f64);
        }
        laplacian
    }

    /// The pull that moving the states by `moves` would take up. Zero at pinned states.
    pub(super) fn apply(&self, moves: &[f64], pulls: &mut [f64]) {
        let mut start = 0;
        for (state, &end) in self.ends.iter().enumerate() {
            let others: f64 = self.neighbours[start..end]
                .iter()
                .map(|&(other, edges)| f64::from(edges) * moves[other as usize])
                .sum();
            pulls[state] = self.degrees[state] * moves[state] - others;
            start = end;
        }
    }

    /// The moves that balance the pulls, by conjugate gradients scaled by degree. It runs on one
    /// thread, so that its sums, and the pack, are the same on any machine.
    pub(super) fn solve(
        &self,
        mut residual: Vec<f64>,
        progress: &dyn Progress,
    ) -> Result<Vec<f64>, Interrupted> {
        let scale: Vec<f64> = self
            .degrees
            .iter()
            .map(|&degree| if degree > 0.0 { 1.0 / degree } else { 0.0 })
            .collect();
        let mut direction: Vec<f64> =
            residual.iter().zip(&scale).map(|(residual, scale)| residual * scale).collect();
        let (mut moves, mut pulls) = (vec![0.0; scale.len()], vec![0.0; scale.len()]);
        let mut size = dot(&direction, &residual);
        let small_enough = (size * TOLERANCE * TOLERANCE).max(1e-24);
        for _ in 0..MOST_ITERATIONS {
            if size <= small_enough {
                break;
            }
            self.apply(&direction, &mut pulls);
            let (step, last_size) = (size / dot(&direction, &pulls), std::mem::take(&mut size));
            for ((residual, pull), scale) in residual.iter_mut().zip(&pulls).zip(&scale) {
                *residual -= step * pull;
                size += *residual * *residual * scale;
            }
            let turn = size / last_size;
            for ((direction, moved), (residual, scale)) in
                direction.iter_mut().zip(&mut moves).zip(residual.iter().zip(&scale))
            {
                *moved += step * *direction;
                *direction = residual * scale + turn * *direction;
            }
            progress.advance(0)?;
        }
        progress.advance(1)?;
        Ok(moves)
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Draft {
    pub(super) fn column(&self, variable: usize) -> Vec<f64> {
        self.values.iter().skip(variable).step_by(self.width).copied().collect()
    }

    pub(super) fn column_mut(&mut self, variable: usize) -> impl Iterator<Item = &mut f64> {
        self.values.iter_mut().skip(variable).step_by(self.width)
    }
}
