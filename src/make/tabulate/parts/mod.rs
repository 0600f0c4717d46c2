//! Tabulates a game by parts. Each part gets its own cells, and the player joins them. docs/parts.md explains it.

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
use crate::pack::limits::JOINT_STATES;
use crate::support::text::quoted;
use cells::Cells;
use grid::Grid;
use level::Level;
use lines::Lines;
use sweep::{Setback, Sweep, Swept};

/// The ticks after which a run counts as endless, unless the user chooses.
const LONGEST_RUN: usize = 50_000;
/// A part is not rounded if it has no more cells than this. The last part may have more.
const MOST_EXACT: usize = 2048;
const MOST_EXACT_IN_LAST: usize = 16_384;
/// The most cells that a part has on a tick, and the fewest that the number of other parts may cut that to.
const MOST_CELLS: usize = 60_000;
const LEAST_CELLS: usize = 1000;
/// The cells that a part is assumed to have until it needs a grid.
const USUAL_EXACT: f64 = 32.0;
/// A grid is fitted to this share of the cells that are allowed, and to that share again each time it has more.
const HEADROOM: f64 = 0.7;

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
    let budget = if options.budget == 0 { MOST_CELLS } else { options.budget.min(MOST_CELLS) };
    let swept = sweep_until_done(&level, budget, obstacle, longest_run)?;
    store::store(&level, &swept, options, folder)?;
    let unit = simulator.description.position.first().map(|name| quoted(name)).unwrap_or_default();
    simulator.progress.notice(&format!(
        "tabulated by parts, missing no obstacle that is over {} across, in the unit of {unit}",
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
    let mut grids = vec![Grid::default(); level.parts.len()];
    let mut overflows = vec![0; level.parts.len()];
    let mut is_banded = false;
    let mut allowed = budget;
    loop {
        let most_cells =
            Vec::from_iter(overflows.iter().enumerate().map(
                |(part, &overflows)| match overflows {
                    0 if part == last => allowed.min(MOST_EXACT_IN_LAST),
                    0 => allowed.min(MOST_EXACT),
                    _ => allowed,
                },
            ));
        let cells = level.parts.iter().zip(&grids).enumerate().map(|(number, (part, grid))| {
            Cells::new(
                level,
                part,
                grid.clone(),
                Lines::new(level, part, obstacle, is_banded && number == last),
            )
        });
        let sweep =
            Sweep { level, most_cells: &most_cells, longest_run, wants_sharp_edges: !is_banded };
        let overflowing = match sweep.run(cells.collect())? {
            Ok(swept) => return Ok(swept),
            Err(Setback::TooManyCells { part }) => part,
            Err(Setback::BlurredEdges) => {
                is_banded = true;
                continue;
            }
        };
        overflows[overflowing] += 1;
        let large = 1 + overflows[..last].iter().filter(|&&overflows| overflows > 0).count();
        let was_allowed = std::mem::replace(&mut allowed, budget.min(share_of_ids(level, large)));
        for (number, part) in level.parts.iter().enumerate() {
            if number == overflowing || (overflows[number] > 0 && allowed != was_allowed) {
                let aim = allowed as f64 * HEADROOM.powi(overflows[number]);
                let Some(grid) = fit::fit(level, part, aim as usize)? else {
                    let names = Vec::from_iter(
                        level.variables_of(part).iter().map(|each| quoted(&each.name)),
                    );
                    let remedy = if allowed < MOST_CELLS && allowed == budget {
                        "raise --budget"
                    } else {
                        "split the part, keep its variables within bounds"
                    };
                    bail!(
                        "the part with {} needs more than {allowed} cells; {remedy}, or tabulate the game whole with --algorithm lattice",
                        names.join(", ")
                    );
                };
                grids[number] = grid;
            }
        }
    }
}

/// Returns the cells that each of the large parts may have. One alone keeps its grid however long the level is, but
/// several share the numbers that a pack has for states.
fn share_of_ids(level: &Level, large: usize) -> usize {
    let small = USUAL_EXACT.powi((level.parts.len() - large) as i32);
    let each = (JOINT_STATES as f64 / level.ticks() as f64 / small).powf(1.0 / large as f64);
    if large == 1 { MOST_CELLS } else { (each as usize).max(LEAST_CELLS) }
}

/// Rounds a size up to two significant digits.
fn rounded_up(size: f64) -> f32 {
    let unit = 10_f64.powf(size.log10().floor() - 1.0);
    if size > 0.0 { ((size / unit - 1e-9).ceil() * unit) as f32 } else { 0.0 }
}
