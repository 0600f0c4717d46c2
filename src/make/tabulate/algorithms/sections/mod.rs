//! The sections algorithm. Hubs (the states that branch) lie only on cross-sections of the course, and
//! are joined by chains of states that bend smoothly onto them. docs/tabulation.md explains it.

mod advance;
mod bend;
mod cluster;
mod growth;
mod join;

use anyhow::{Result, bail};

use super::chains::{Chained, Chains};
use super::method::{Grown, Method};
use crate::make::tabulate::context::Context;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::limits::memory::{Footprint, Sizes};
use crate::make::tabulate::smoothing::{self, edge_errors::EdgeErrors};

const CHAINS: Chains = Chains { usual: 7, shorter: |chain| chain - 1, grow: advance::grow };

pub(super) struct Sections;

impl Method for Sections {
    fn check(&self, context: &Context) -> Result<()> {
        if context.space.progress.is_none() {
            bail!("sections needs a game with a progress variable; use lattice, bfs+ or pq");
        }
        Ok(())
    }

    fn footprint(&self, context: &Context, sizes: &Sizes) -> Footprint {
        let chain = CHAINS.first_length(context) as f64;
        // The runs to one section are held together, and a short game has few sections.
        let in_section = if sizes.is_short_game { 1.5 } else { chain / 40.0 };
        Footprint {
            growing: sizes.attempts
                + in_section * (3.0 * (sizes.values + sizes.tag) + 600.0 / chain),
            finishing: smoothing::bytes_per_state(context, &[]),
            successors: sizes.controls,
        }
    }

    fn grow(&self, context: &Context, budget: usize) -> Result<Option<Grown>> {
        let Some(Chained { draft, chain }) = CHAINS.fit(context, budget)? else { return Ok(None) };
        let finish = move |context: &Context, draft: Draft| {
            // The chains are bent already and least squares would kink them, so only the clocks are mended.
            let errors = EdgeErrors::new(context, &draft, Vec::new())?;
            smoothing::finish(context, draft, errors, Some(chain))
        };
        Ok(Some(Grown { draft, is_exact: false, finish: Box::new(finish) }))
    }

    fn may_end(&self, context: &Context, cap: usize) -> Result<bool> {
        CHAINS.may_end(context, cap)
    }
}
