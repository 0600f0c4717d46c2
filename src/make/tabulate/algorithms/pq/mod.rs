//! The paper's priority queue algorithm, PQ. It makes the worst edge exact until the budget is spent.

pub(in crate::make::tabulate) mod growth;

use anyhow::Result;

use super::method::{Grown, Method};
use crate::make::tabulate::context::Context;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::limits::memory::{Footprint, Sizes};
use crate::make::tabulate::smoothing::edge_errors::EdgeErrors;
use crate::make::tabulate::smoothing::{self, smoothed_variables};

pub(super) struct Pq;

impl Method for Pq {
    fn footprint(&self, context: &Context, sizes: &Sizes) -> Footprint {
        let queued = (sizes.controls - 1.0) * (sizes.values + 2.0 * sizes.tag + 112.0);
        Footprint {
            growing: 1.2 * sizes.state + sizes.indexed + queued,
            finishing: smoothing::bytes_per_state(context, &smoothed_variables(context)),
            successors: sizes.controls,
        }
    }

    fn grow(&self, context: &Context, budget: usize) -> Result<Option<Grown>> {
        let finish = |context: &Context, draft: Draft| {
            let errors = EdgeErrors::new(context, &draft, smoothed_variables(context))?;
            smoothing::finish(context, draft, errors, None)
        };
        let grown = |draft| Grown { draft, is_exact: false, finish: Box::new(finish) };
        Ok(growth::grow(context, budget)?.map(grown))
    }
}
