//! Grows the graph that the budget asks for, or says why it cannot be done: the budget is too small
//! or too large, and then which would do, or the game never ends.

use anyhow::{Result, bail};

use super::budget::{HOPELESS_GAP, is_full};
use super::context::Context;
use super::draft::Draft;
use super::plan::Plan;
use super::refusal::Refusal;
use super::room::Room;
use crate::pack::Outcome;

/// When a budget falls short, larger ones are tried up to here, to say what would do.
const LARGEST_HINT: usize = 200_000;
/// A game may have no way to win, so the search for one gives up sooner.
const LARGEST_HINT_FOR_A_WIN: usize = 100_000;

/// `memory` is the bytes that it may take.
pub(super) fn grow_or_advise(
    plan: &mut Plan,
    context: &Context,
    budget: usize,
    memory: u64,
) -> Result<Draft> {
    let (fresh, progress) = (*plan, context.simulator.progress);
    let room = Room::new(context, &plan.footprint(context), budget, memory)?;
    if budget > room.states && room.is_outgrown {
        // No budget would do for a game with no end, so that is the news.
        return Err(context
            .endlessness()?
            .map_or_else(|| room.refusal(budget), |endless| Refusal::Unsuitable(endless).into()));
    }
    // A game with few states takes no more memory than they need, whatever its budget.
    let tried = budget.min(room.states);
    let grown = plan.grow(context, tried)?;
    if grown.as_ref().is_some_and(|draft| is_full(draft, tried) && !is_full(draft, budget)) {
        return Err(room.refusal(budget));
    }
    let has_end = |draft: &Draft| draft.tags.iter().any(|tag| tag.outcome.is_some());
    let is_sound =
        |draft: &Draft| is_enough(context, draft) && (is_full(draft, budget) || has_end(draft));
    if (context.effort.has_given_up() || !grown.as_ref().is_some_and(is_sound))
        && let Some(endless) = context.endlessness()?
    {
        let Some(draft) = grown.filter(|draft| draft.len() >= tried / HOPELESS_GAP) else {
            bail!(Refusal::Unsuitable(endless))
        };
        progress.warning(&endless);
        return Ok(draft);
    }
    let draft = match grown {
        Some(draft) if is_enough(context, &draft) => draft,
        grown => {
            let is_exact = grown.as_ref().is_some_and(is_exact);
            let (would_do, largest) = match plan.seeks_advice && !is_exact {
                true => larger_budget(fresh, context, tried, &room, grown.is_some())?,
                false => (None, tried),
            };
            let too_small =
                format!("a budget of {tried} states is too small to reach the end of this game");
            match (would_do, grown) {
                (Some(larger), _) => {
                    bail!(Refusal::TooFewStates(format!("{too_small}; about {larger} would do")))
                }
                (None, None) => bail!(Refusal::TooFewStates(format!(
                    "{too_small}, and so is any up to {largest}; raise it, and check that every run ends in an outcome"
                ))),
                (None, Some(draft)) => {
                    progress.notice("no state of the graph wins; if the game can be won, raise the budget, and if not, set can_be_won to false");
                    draft
                }
            }
        }
    };
    if is_exact(&draft) {
        progress
            .notice(&format!("the game has only {} states, so the graph is exact", draft.len()));
    } else if !is_full(&draft, budget) {
        progress.notice(&format!(
            "the graph has only {} states: the game is exhausted, or no merging distance fills this budget",
            draft.len()
        ));
    }
    Ok(draft)
}

fn is_exact(draft: &Draft) -> bool {
    draft.lattice.as_ref().is_some_and(|record| record.is_exact)
}

fn is_enough(context: &Context, draft: &Draft) -> bool {
    !context.simulator.description.can_be_won
        || draft.tags.iter().any(|tag| tag.outcome == Some(Outcome::Win))
}

/// One that reaches a win or, if `budget` gave no graph, at least an end. Also returns the largest that failed.
fn larger_budget(
    plan: Plan,
    context: &Context,
    budget: usize,
    room: &Room,
    has_graph: bool,
) -> Result<(Option<usize>, usize)> {
    context.effort.limit(&context.simulator);
    let (mut would_do, mut failed) = (None, budget);
    if !has_graph && !plan.may_end(context, LARGEST_HINT.min(room.states))? {
        return Ok((None, failed));
    }
    let mut larger = budget.max(25) * 2;
    while larger
        <= room.states.min(if has_graph || would_do.is_some() {
            LARGEST_HINT_FOR_A_WIN
        } else {
            LARGEST_HINT
        })
    {
        match { plan }.grow(context, larger)? {
            Some(draft) if is_enough(context, &draft) => return Ok((Some(larger), failed)),
            _ if context.effort.has_given_up() => break,
            Some(_) if !has_graph => would_do = would_do.or(Some(larger)),
            _ => failed = larger,
        }
        larger *= 2;
    }
    Ok((would_do, failed))
}
