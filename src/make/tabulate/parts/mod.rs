//! Tabulates a game by parts. Each part gets its own cells, and the player joins them. docs/parts.md explains it.

mod allowance;
mod axes;
mod behaviour;
mod cells;
mod claim;
mod events;
mod fit;
mod frames;
mod grid;
mod joint;
mod level;
mod lines;
mod looks;
mod motion;
mod outcomes;
mod prober;
mod scan;
mod split;
mod store;
mod stretches;
mod survey;
mod sweep;
#[cfg(test)]
mod tests;
mod trails;

use std::path::Path;

use anyhow::{Result, bail};

use super::context::Context;
use super::limits::refusal::Refusal;
use super::options::Algorithm;
use crate::support::text::quoted;
use allowance::Allowance;
use cells::Cells;
use level::Level;
use lines::Lines;
use sweep::{Setback, Sweep, Swept};

/// The ticks after which a run counts as endless, unless the user chooses.
const LONGEST_RUN: usize = 50_000;

/// Writes the game's graph into a pack's folder. Returns false, having written nothing, if the game is to be
/// tabulated whole.
pub(super) fn tabulate(context: &Context, folder: &Path) -> Result<bool> {
    let Context { simulator, options, .. } = context;
    let has_parts = !simulator.description.parts.is_empty();
    let is_named = options.algorithm == Some(Algorithm::Parts);
    let is_default = has_parts && options.algorithm.is_none() && options.chain.is_none();
    if !is_named && !is_default {
        return Ok(false);
    } else if !has_parts {
        bail!("the game declares no parts, so it cannot be tabulated by parts");
    } else if options.chain.is_some_and(|chain| chain != 1) {
        bail!("a graph by parts branches on every tick, so it has no --chain");
    } else if options.smallest_obstacle.is_some_and(|size| !(size > 0.0 && size.is_finite())) {
        bail!("the size of the smallest obstacle must be above 0");
    }
    let longest_run = options.longest_run.unwrap_or(LONGEST_RUN);
    let level = match Level::new(simulator, longest_run) {
        Ok(level) => level,
        Err(error) if is_named || !error.is::<Refusal>() => return Err(error),
        Err(refusal) => {
            simulator.progress.notice(&format!("{refusal}, so it is tabulated whole"));
            return Ok(false);
        }
    };
    claim::test(&level)?;
    let obstacle = options.smallest_obstacle.unwrap_or_else(|| lines::usual_obstacle(&level));
    let swept = sweep_until_done(&level, options.budget, obstacle, longest_run)?;
    store::store(&level, &swept, options, folder)?;
    let unit = simulator.description.position.first().map(|name| quoted(name)).unwrap_or_default();
    simulator.progress.notice(&format!(
        "tabulated by parts, missing no obstacle that is wider than {}, in the unit of {unit}",
        rounded_up(obstacle)
    ));
    Ok(true)
}

/// Sweeps the level with every part exact at first. A part that has too many cells then gets a grid, or a coarser one.
fn sweep_until_done(
    level: &Level,
    budget: usize,
    obstacle: f64,
    longest_run: usize,
) -> Result<Swept> {
    let last = level.parts.len() - 1;
    let mut allowance = Allowance::new(level, budget);
    let mut is_banded = false;
    loop {
        let cells =
            level.parts.iter().zip(&allowance.grids).enumerate().map(|(at, (part, grid))| {
                let lines = Lines::new(level, part, obstacle, is_banded && at == last);
                Cells::new(level, part, grid.clone(), lines)
            });
        let most_cells = &allowance.most_cells;
        let sweep = Sweep { level, most_cells, longest_run, wants_sharp_edges: !is_banded };
        match sweep.run(cells.collect())? {
            Ok(swept) => return Ok(swept),
            Err(Setback::TooManyCells { part }) => allowance.coarsen(part)?,
            Err(Setback::TooManyStates { cells }) => allowance.share_ids(&cells)?,
            Err(Setback::BlurredEdges) => is_banded = true,
        }
    }
}

/// Rounds a size up to two significant digits.
fn rounded_up(size: f64) -> f32 {
    let unit = 10_f64.powf(size.log10().floor() - 1.0);
    if size > 0.0 { ((size / unit - 1e-9).ceil() * unit) as f32 } else { 0.0 }
}
