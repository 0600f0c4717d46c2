//! Compares each edge with the game. The errors are what the paper's least-squares smoothing works on:
//! it moves the states so that each edge makes, as nearly as it can, the step that the game would have.

use anyhow::Result;

use super::bounds::Bounds;
use super::context::{Context, Successor, WAVE};
use super::draft::Draft;
use super::options::Algorithm;
use crate::make::game::{Kind, Tolerance};

/// States whose steps show how far each variable moves.
const SAMPLE: usize = 256;
/// A part of the position that counts for less than this, beside another variable, gets a warning.
const NEGLIGIBLE: f64 = 1e-4;

/// How each edge compares with the game.
pub(super) struct EdgeErrors {
    pub exact: Vec<bool>,
    /// For each variable that was asked for, the net pull of the edges' errors on each state. All
    /// are zero if its errors are only rounding.
    pub pulls: Vec<Vec<f64>>,
}

impl EdgeErrors {
    pub(super) fn new(
        context: &Context,
        algorithm: Algorithm,
        draft: &Draft,
        variables: &[usize],
    ) -> Result<Self> {
        let progress = context.simulator.progress;
        progress.stage("Checking edges", Some(draft.len() as u64));
        let compared: Vec<usize> =
            (0..draft.width).filter(|at| !context.space.clocks.contains(at)).collect();
        let usual = measure_tolerance(context, draft)?;
        // In BFS+ a hub's edge is the game's own step, so only noise can set the two apart.
        let at_hubs = usual.clone().with_noise(|_| algorithm == Algorithm::BfsPlus);
        let mut errors = Self {
            exact: vec![true; draft.edges.len()],
            pulls: variables.iter().map(|_| vec![0.0; draft.len()]).collect(),
        };
        let mut worst = vec![0f64; variables.len()];
        for first in draft.states().step_by(WAVE) {
            let states = first..(first + WAVE as u32).min(draft.len() as u32);
            let successors = context.successors(draft, states.clone())?;
            for siblings in successors.chunk_by(|a, b| a.from == b.from) {
                let from = siblings[0].from;
                let tolerance = if draft.hubs[from as usize] { &at_hubs } else { &usual };
                // Where one control wraps round or teleports and the edge stands for another that
                // does not, smoothing the error away would draw the jump as a slide.
                let is_of_jump = |at: usize, error: f64| {
                    let is_far = |gap: f64| usual.reach(at) > 0.0 && gap.abs() > usual.reach(at);
                    let jumps = |step: &Successor| is_far(step.values[at] - draft.state(from)[at]);
                    is_far(error) && compared.contains(&at) && siblings.iter().any(jumps)
                };
                for Successor { control, values, tag, .. } in siblings {
                    let target = draft.targets(from)[*control];
                    let stored = draft.state(target);
                    let exact = tag.outcome == draft.tag(target).outcome
                        && compared.iter().all(|&at| tolerance.agree(at, values[at], stored[at]));
                    errors.exact[from as usize * draft.controls + control] = exact;
                    for ((pull, worst), &at) in
                        errors.pulls.iter_mut().zip(&mut worst).zip(variables)
                    {
                        let error = values[at] - stored[at];
                        if !is_of_jump(at, error) {
                            pull[target as usize] += error;
                            pull[from as usize] -= error;
                            *worst = worst.max(error.abs());
                        }
                    }
                }
            }
            progress.advance(states.len() as u64)?;
        }
        let bounds = Bounds::of(&draft.values, draft.width);
        for ((pull, worst), &at) in errors.pulls.iter_mut().zip(worst).zip(variables) {
            if bounds.is_rounding(at, worst) {
                pull.fill(0.0);
            }
        }
        Ok(errors)
    }
}

/// Warns of weights that ignore the variables' units, for a graph whose edges are not compared with the game.
pub(super) fn check_weights(context: &Context, draft: &Draft) -> Result<()> {
    measure_tolerance(context, draft).map(drop)
}

/// Takes some steps twice, in two orders, to learn the game's motion and its noise.
fn measure_tolerance<'a>(context: &'a Context, draft: &Draft) -> Result<Tolerance<'a>> {
    let sample: Vec<u32> = draft.states().step_by(draft.len().div_ceil(SAMPLE)).collect();
    let first = context.successors(draft, sample.iter().copied())?;
    let mut second = context.successors(draft, sample.into_iter().rev())?;
    second.sort_by_key(|step| step.from);
    let before: Vec<f64> = first.iter().flat_map(|step| draft.state(step.from)).copied().collect();
    let [first, second] =
        [first, second].map(|steps| Vec::from_iter(steps.into_iter().flat_map(|step| step.values)));
    let tolerance = Tolerance::of_steps(&context.simulator.description, &before, &first);
    warn_of_lopsided_weights(context, &tolerance);
    Ok(tolerance.with_noise_between(&first, &second))
}

/// Only the weights relate one variable's unit to another's, and they are easily left at 1.
fn warn_of_lopsided_weights(context: &Context, tolerance: &Tolerance) {
    let game = &context.simulator.description;
    let counted = |at: usize| tolerance.reach(at) * game.variables[at].weight;
    let by_count = |a: &usize, b: &usize| counted(*a).total_cmp(&counted(*b));
    let moving = game.places(&game.position).into_iter().filter(|&at| counted(at) > 0.0);
    if let Some(least) = moving.min_by(by_count)
        && let Some(most) = game.of_kind(Kind::Continuous).into_iter().max_by(by_count)
        && counted(least) < NEGLIGIBLE * counted(most)
    {
        let [small, large] = [least, most].map(|at| &game.variables[at].name);
        context.simulator.progress.warning(&format!(
            "{large} counts {:.0e} times as much as {small} when states are compared; if their units differ, make up for that in their weights",
            counted(most) / counted(least)
        ));
    }
}
