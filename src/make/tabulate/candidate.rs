//! Runs one algorithm from start to finish, and keeps its graph until that is stored or dropped.

use anyhow::Result;

use super::advice::grow_or_advise;
use super::algorithms::method::Grown;
use super::bounds::Bounds;
use super::context::Context;
use super::graph::Graph;
use super::limits::free_memory;
use super::options::Algorithm;
use super::smoothing::edge_errors::check_weights;

pub(super) struct Candidate {
    pub algorithm: Algorithm,
    /// The budget of states that the algorithm was given.
    pub budget: usize,
    pub graph: Graph,
    /// True if the graph is known to hold the game with nothing merged.
    pub is_exact: bool,
    /// The bounds of the states as the game gave them.
    pub unsmoothed: Bounds,
}

impl Candidate {
    /// If `seeks_advice`, the error for a budget that is too small names one that would do.
    pub(super) fn make(
        context: &Context,
        algorithm: Algorithm,
        seeks_advice: bool,
    ) -> Result<Self> {
        let memory = free_memory::available().unwrap_or(u64::MAX);
        let Grown { draft, is_exact, finish } =
            grow_or_advise(algorithm.method(), context, memory, seeks_advice)?;
        check_weights(context, &draft)?;
        let unsmoothed = Bounds::of(&draft.values, draft.width);
        let graph = finish(context, draft)?;
        Ok(Self { algorithm, budget: context.options.budget, graph, is_exact, unsmoothed })
    }
}
