//! Grows the graph that a budget asks for, or says why that cannot be done: the game never ends, or the budget
//! is too small or too large. In the last two cases it names a budget that would do.

use anyhow::{Result, bail};

use super::algorithms::budget::{HOPELESS_GAP, is_full};
use super::algorithms::method::{Grown, Method};
use super::context::Context;
use super::draft::Draft;
use super::limits::memory::MemoryLimit;
use super::limits::refusal::Refusal;
use crate::pack::Outcome;
use crate::pack::limits::STATES;

/// The largest budget that is tried in the search for one that would do.
const LARGEST_HINT: usize = 200_000;
/// The largest budget that is tried in the search for a win. It is lower, since a game may have no way to win.
const LARGEST_HINT_FOR_A_WIN: usize = 100_000;

const LONGEST_CHAIN: usize = 256;

/// What a search among larger budgets has found.
struct Hint {
    would_do: Option<usize>,
    largest_failed: usize,
}

/// Grows a graph within the context's budget of states, and within `memory` bytes.
pub(super) fn grow_or_advise(
    method: &dyn Method,
    context: &Context,
    memory: u64,
    seeks_advice: bool,
) -> Result<Grown> {
    let budget = context.options.budget;
    let progress = context.simulator.progress;
    method.check(context)?;
    if context.options.chain.is_some_and(|chain| !(1..=LONGEST_CHAIN).contains(&chain)) {
        bail!("a chain is from 1 to {LONGEST_CHAIN} ticks long");
    } else if !(1..=STATES).contains(&budget) {
        bail!("a budget is from 1 to {STATES} states");
    }
    let limit = MemoryLimit::new(context, |sizes| method.footprint(context, sizes), memory)?;
    if budget > limit.states && limit.is_outgrown {
        // No budget would do for a game with no end, so that fault is reported first.
        bail!(context.endlessness()?.map_or_else(|| limit.refusal(budget), Refusal::Unsuitable));
    }
    // A game with few states takes no more memory than they need, whatever its budget.
    let tried = budget.min(limit.states);
    let grown = method.grow(context, tried)?;
    let draft = grown.as_ref().map(|grown| &grown.draft);
    if draft.is_some_and(|draft| is_full(draft, tried) && !is_full(draft, budget)) {
        bail!(limit.refusal(budget));
    }
    let has_end = |draft: &Draft| draft.tags.iter().any(|tag| tag.outcome.is_some());
    let is_sound =
        |draft: &Draft| is_enough(context, draft) && (is_full(draft, budget) || has_end(draft));
    if (context.work_limit.has_given_up() || !draft.is_some_and(is_sound))
        && let Some(endless) = context.endlessness()?
    {
        let Some(grown) = grown.filter(|grown| grown.draft.len() >= tried / HOPELESS_GAP) else {
            bail!(Refusal::Unsuitable(endless))
        };
        progress.warning(&endless);
        return Ok(grown);
    }
    let grown = match grown {
        Some(grown) if is_enough(context, &grown.draft) => grown,
        grown => {
            let is_exact = grown.as_ref().is_some_and(|grown| grown.is_exact);
            let Hint { would_do, largest_failed } = match seeks_advice && !is_exact {
                true => larger_budget(method, context, tried, limit.states, grown.is_some())?,
                false => Hint { would_do: None, largest_failed: tried },
            };
            let too_small =
                format!("a budget of {tried} states is too small to reach the end of this game");
            if let Some(larger) = would_do {
                bail!(Refusal::TooFewStates(format!("{too_small}; about {larger} would do")));
            }
            let Some(grown) = grown else {
                bail!(Refusal::TooFewStates(format!(
                    "{too_small}, and so is any up to {largest_failed}; raise it, and check that every run ends in an outcome"
                )))
            };
            progress.notice("no state of the graph wins; if the game can be won, raise the budget, and if not, set can_be_won to false");
            grown
        }
    };
    let states = grown.draft.len();
    if grown.is_exact {
        progress.notice(&format!("the game has only {states} states, so the graph is exact"));
    } else if !is_full(&grown.draft, budget) {
        progress.notice(&format!(
            "the graph has only {states} states: the game is exhausted, or no merging distance fills this budget"
        ));
    }
    Ok(grown)
}

fn is_enough(context: &Context, draft: &Draft) -> bool {
    !context.simulator.description.can_be_won || draft.has_outcome(Outcome::Win)
}

/// Looks for a budget of at most `most_states` that reaches a win. If `budget` gave no graph at all,
/// one that reaches any outcome will do.
fn larger_budget(
    method: &dyn Method,
    context: &Context,
    budget: usize,
    most_states: usize,
    has_graph: bool,
) -> Result<Hint> {
    context.work_limit.set_deadline(&context.simulator);
    let mut hint = Hint { would_do: None, largest_failed: budget };
    let mut largest =
        most_states.min(if has_graph { LARGEST_HINT_FOR_A_WIN } else { LARGEST_HINT });
    if !has_graph {
        context.simulator.progress.stage("Looking for the end", Some(largest as u64));
        if !method.may_end(context, largest)? {
            return Ok(hint);
        }
    }
    let mut larger = budget.max(25) * 2;
    while larger <= largest {
        match method.grow(context, larger)? {
            Some(grown) if is_enough(context, &grown.draft) => {
                return Ok(Hint { would_do: Some(larger), ..hint });
            }
            _ if context.work_limit.has_given_up() => break,
            Some(_) if !has_graph => {
                hint.would_do.get_or_insert(larger);
                largest = largest.min(LARGEST_HINT_FOR_A_WIN);
            }
            _ => hint.largest_failed = larger,
        }
        larger *= 2;
    }
    Ok(hint)
}
