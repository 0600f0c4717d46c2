//! Searches for the merging distance that fills a budget. Users think in states, not in distances.

use anyhow::Result;

use crate::make::tabulate::context::{Context, Run};
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::space::mix;

/// The share of the budget that counts as filling it.
pub(super) const LEAST_SHARE: f64 = 0.8;
/// The share of the budget that the first `STRICT_ATTEMPTS` insist on, since more states are smoother.
const GOOD_SHARE: f64 = 0.9;
const STRICT_ATTEMPTS: u64 = 6;
const AIM: f64 = 0.96;
const MOST_ATTEMPTS: u64 = 60;
/// The search stops if its best graph is smaller than the budget by this factor. A game that gains little with
/// each chain, such as a pendulum, stays in a tiny graph or fills its whole space, whatever the seed.
pub(in crate::make::tabulate) const HOPELESS_GAP: usize = 8;
/// An attempt is at most about this many times as large as the last, because a guess far ahead is poor.
const MOST_GROWTH: f64 = 10.0;
/// The most ticks that `typical_error` waits for the game to move.
const LONGEST_WAIT: usize = 1024;

/// The settings for growing one graph.
pub(super) struct Attempt {
    /// The squared distance within which states merge.
    pub epsilon: f64,
    /// The attempt is abandoned once it has more states than this.
    pub cap: usize,
    pub seed: u64,
}

pub(super) struct Fitted {
    pub draft: Draft,
    /// True if nothing merges any more, so that a larger budget would add nothing.
    pub exhausted: bool,
}

/// Calls `grow` with one merging distance after another. Returns None if even the coarsest graph is too large.
pub(super) fn fit(
    context: &Context,
    budget: usize,
    grow: impl Fn(&Attempt) -> Result<Option<Draft>>,
) -> Result<Option<Fitted>> {
    let scale = typical_error(context)?;
    let finest = scale * 1e-12;
    let coarsest = scale * 1e8;
    // Relinking drops some states, and a count just over the budget still guides the next guess.
    let mut attempt =
        Attempt { epsilon: scale * 4.0, cap: budget + budget / 2, seed: context.options.seed };
    let mut too_fine = 0.0;
    let mut too_coarse = f64::INFINITY;
    let mut last: Option<(f64, f64)> = None;
    let mut best: Option<Draft> = None;
    let mut jumps = 0;
    for number in 1..=MOST_ATTEMPTS {
        context
            .simulator
            .progress
            .stage(&format!("Growing the graph, try {number}"), Some(budget as u64));
        let epsilon = attempt.epsilon;
        let draft = grow(&attempt)?;
        let count = draft.as_ref().map(|draft| draft.len() as f64);
        match draft.filter(|draft| draft.len() <= budget) {
            Some(draft) if draft.len() as f64 >= GOOD_SHARE * budget as f64 => {
                return Ok(Some(Fitted { draft, exhausted: false }));
            }
            Some(draft) if epsilon <= finest => {
                return Ok(Some(Fitted { exhausted: !is_full(&draft, budget), draft }));
            }
            Some(draft) => {
                too_coarse = epsilon;
                best = best.filter(|best| best.len() > draft.len()).or(Some(draft));
            }
            None if epsilon >= coarsest => break,
            None => too_fine = epsilon,
        }
        let is_good = best.as_ref().is_some_and(|best| is_full(best, budget));
        if (number >= STRICT_ATTEMPTS && is_good) || context.work_limit.has_given_up() {
            break;
        }
        // The count follows a power of epsilon, whose exponent the last two counts give.
        let guess = count.map(|count| {
            let slope = last.map_or(1.0, |(last_epsilon, last_count)| {
                (count / last_count).ln() / (last_epsilon / epsilon).ln()
            });
            let growth = (AIM * budget as f64 / count).min(MOST_GROWTH);
            let is_flat = last.is_some_and(|(_, last_count)| count == last_count);
            let slope = if slope.is_nan() {
                1.0
            } else {
                slope.clamp(if is_flat { 0.1 } else { 0.6 }, 4.0)
            };
            (epsilon / growth.powf(1.0 / slope)).max(finest)
        });
        last = count.map(|count| (epsilon, count)).or(last);
        if too_coarse < too_fine * 1.02 {
            // The count jumps over the wanted range at this distance. Another seed puts the jump elsewhere.
            attempt.seed = mix(attempt.seed);
            too_fine /= 1.5;
            too_coarse *= 1.5;
            jumps += 1;
            if jumps > 1 && best.as_ref().is_some_and(|best| best.len() < budget / HOPELESS_GAP) {
                break;
            }
        }
        attempt.epsilon = match guess.filter(|&guess| too_fine < guess && guess < too_coarse) {
            Some(guess) => guess.min(coarsest),
            None if too_coarse.is_infinite() => (too_fine * too_fine / scale * 4.0)
                .clamp(too_fine * 4.0, coarsest.max(too_fine * 4.0)),
            None => (too_fine.max(finest) * too_coarse).sqrt(),
        };
    }
    Ok(best.map(|draft| Fitted { draft, exhausted: false }))
}

pub(in crate::make::tabulate) fn is_full(draft: &Draft, budget: usize) -> bool {
    draft.len() as f64 >= LEAST_SHARE * budget as f64
}

/// Returns how far a few ticks of play move from the start, as a first guess at the scale of errors.
fn typical_error(context: &Context) -> Result<f64> {
    let draft = context.start();
    let mut runs = Run::for_each_control(&draft, 0);
    // A game may open with a wait, during which no weighted variable moves.
    for ticks in (8..=LONGEST_WAIT).step_by(8) {
        context.extend(&mut runs, |run| run.ticks() < ticks)?;
        let furthest = |from: &[f64]| {
            runs.iter().map(|run| context.space.error(from, run.end())).fold(0.0, f64::max)
        };
        let errors = [furthest(runs[0].end()), furthest(draft.state(0))];
        if let Some(error) = errors.into_iter().find(|&error| error > 1e-100) {
            return Ok(error);
        }
    }
    Ok(1.0)
}
