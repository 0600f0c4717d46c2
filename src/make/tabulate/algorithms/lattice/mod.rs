//! The lattice: a graph that branches on every tick, whose many states share few frames.
//! docs/lattice.md explains it.

mod arrival;
mod budget;
mod cells;
mod forecast;
mod frames;
mod growth;
mod known;
mod lines;
mod metric;
mod model;
mod pace;
mod rounding;
mod schedule;
mod sensitivity;
mod survey;

use anyhow::{Result, bail};

use super::method::{Grown, Method};
use crate::make::game::Description;
use crate::make::tabulate::appearance::nudged_variables;
use crate::make::tabulate::context::Context;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::graph::{Graph, Packing};
use crate::make::tabulate::limits::memory::{Footprint, Sizes};
use crate::make::tabulate::smoothing::retime::retime_without_smoothing;
use crate::pack;
use growth::{Record, Recorded};

/// With nothing to nudge, more states than this for each frame add fairness but no smoothness.
const STATES_AN_UNNUDGED_FRAME: usize = 4;

pub(super) struct Lattice;

impl Method for Lattice {
    fn check(&self, context: &Context) -> Result<()> {
        if context.options.chain.is_some_and(|chain| chain != 1) {
            bail!("the lattice branches on every tick, so it has no --chain");
        }
        Ok(())
    }

    fn states_per_frame(&self, game: &Description) -> Option<usize> {
        let has_local = !game.local_variables().is_empty();
        Some(if has_local { frames::STATES_A_FRAME } else { STATES_AN_UNNUDGED_FRAME })
    }

    /// A lattice takes input on every tick, so a latch would only add presses that the live game ignores.
    fn latch_ms(&self) -> u16 {
        0
    }

    fn footprint(&self, context: &Context, sizes: &Sizes) -> Footprint {
        let &Sizes { axes, controls, indexed, .. } = sizes;
        // A wave's arrivals are held together, and a short game has few waves.
        let in_wave =
            if sizes.is_short_game || context.space.progress.is_none() { 0.7 } else { 0.02 };
        let arrivals = in_wave * controls * (sizes.successor + 3.0 * axes + 300.0);
        Footprint {
            growing: 1.15 * sizes.state
                + 2.0 * controls
                + (indexed + arrivals).max(2.0 * axes + 100.0),
            finishing: if context.space.clocks.is_empty() { 32.0 } else { 48.0 + 4.0 * controls },
            successors: controls,
        }
    }

    fn grow(&self, context: &Context, budget: usize) -> Result<Option<Grown>> {
        Ok(budget::fit(context, budget)?.map(|Recorded { draft, record }| Grown {
            draft,
            is_exact: record.is_exact,
            finish: Box::new(|context, draft| finish(context, draft, record)),
        }))
    }

    fn remedy(&self, _: &Description, about: &pack::Description, larger_budget: u64) -> String {
        match about.tabulation.as_ref().is_some_and(|made| made.shared_pace) {
            true => format!(
                "its hero was given one forward speed in every run, since that varies only slightly. Make the speed constant in the game; --budget {larger_budget} would help less"
            ),
            false => {
                format!("a larger budget of states would help, such as --budget {larger_budget}")
            }
        }
    }
}

/// Numbers the states, mends the clocks, shares out frames and rounds the values. Nothing is smoothed, so that every state
/// stays one that the game can be in.
fn finish(context: &Context, mut draft: Draft, mut record: Record) -> Result<Graph> {
    lines::renumber(context, &mut draft, &mut record);
    for &clock in context.space.clocks.iter().filter(|_| record.mistimed > 0) {
        retime_without_smoothing(&context.space, &mut draft, clock, record.mistimed);
    }
    let shared = frames::share(context, &draft, &record.steps)?;
    let precision = rounding::round(context, &mut draft, &record);
    let nudged = nudged_variables(&context.simulator.description);
    Ok(Graph {
        draft,
        exact: record.exact,
        frames: shared.numbers,
        packing: Some(Packing { drawn: shared.drawn, nudged, precision }),
        chain: None,
        is_smoothed: false,
        shares_pace: record.shares_pace,
    })
}
