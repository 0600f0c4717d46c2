//! The paper's BFS+: exact chains from hub to hub, which end early where they come near another hub.

mod growth;

use anyhow::{Result, bail};

use super::chains::{Chained, Chains};
use super::method::{Grown, Method};
use crate::make::tabulate::context::Context;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::limits::memory::{Footprint, Sizes};
use crate::make::tabulate::smoothing::edge_errors::EdgeErrors;
use crate::make::tabulate::smoothing::{self, smoothed_variables};

const CHAINS: Chains = Chains { usual: 8, shorter: |chain| chain / 2, grow: growth::grow };

pub(super) struct BfsPlus;

impl Method for BfsPlus {
    fn footprint(&self, context: &Context, sizes: &Sizes) -> Footprint {
        let chain = CHAINS.first_length(context) as f64;
        Footprint {
            growing: sizes.attempts + 1.5 * sizes.indexed * (2.0 / chain).min(1.0),
            finishing: smoothing::bytes_per_state(context, &smoothed_variables(context)),
            successors: chain * (sizes.controls + 1.0),
        }
    }

    fn grow(&self, context: &Context, budget: usize) -> Result<Option<Grown>> {
        let Some(Chained { draft, chain }) = CHAINS.fit(context, budget)? else { return Ok(None) };
        let finish = move |context: &Context, draft: Draft| {
            let errors = EdgeErrors::with_exact_hubs(context, &draft, smoothed_variables(context))?;
            check_guarantee(&draft, &errors.exact, chain)?;
            smoothing::finish(context, draft, errors, Some(chain))
        };
        Ok(Some(Grown { draft, is_exact: false, finish: Box::new(finish) }))
    }

    fn may_end(&self, context: &Context, cap: usize) -> Result<bool> {
        CHAINS.may_end(context, cap)
    }
}

/// Checks the paper's guarantee: hubs have only exact edges, and are never more than `chain` steps apart.
pub(in crate::make::tabulate) fn check_guarantee(
    draft: &Draft,
    exact: &[bool],
    chain: usize,
) -> Result<()> {
    // A chain's states are numbered in order, so going backward meets each state before its sources.
    let mut steps_to_hub = vec![0; draft.len()];
    let has_choice = |state: u32| draft.is_live(state) && !draft.tag(state).is_ending;
    for state in draft.states().rev().filter(|&state| has_choice(state)) {
        let after = |&target: &u32| {
            if draft.hubs[target as usize] || draft.tag(target).is_ending {
                0
            } else if target > state {
                steps_to_hub[target as usize]
            } else {
                chain
            }
        };
        steps_to_hub[state as usize] =
            1 + draft.targets(state).iter().map(after).max().unwrap_or(0);
        if steps_to_hub[state as usize] > chain {
            bail!(
                "state {state} is more than {chain} steps from a hub; this is a fault in Mutoscope"
            );
        }
        if draft.hubs[state as usize]
            && exact[state as usize * draft.controls..][..draft.controls].contains(&false)
        {
            bail!(
                "the game is not deterministic: a step from {:?} gave another result when it was repeated",
                draft.state(state)
            );
        }
    }
    Ok(())
}
