//! Says how many cells each part may have, and gives a grid to each that has more.

use anyhow::{Result, bail};

use super::fit;
use super::grid::Grid;
use super::level::Level;
use super::sweep::{joint_states, too_long};
use crate::pack::limits::JOINT_STATES;
use crate::support::text::quoted;

/// A part is not rounded if it has no more cells than this. The last part may have more.
const MOST_EXACT: usize = 2048;
const MOST_EXACT_IN_LAST: usize = 16_384;
/// The most cells that a part has on a tick.
const MOST_CELLS: usize = 60_000;
/// The fewest cells to which the last part, and any other, is cut so that a level's states can be numbered.
const LEAST_IN_LAST: usize = 8000;
const LEAST: usize = 512;
/// A grid is fitted to this share of the cells that are allowed, and to a smaller one each time it has more.
const HEADROOM: f64 = 0.85;
const SHRINK: f64 = 0.75;

/// Each list has an item for each part.
pub(super) struct Allowance<'a> {
    level: &'a Level<'a>,
    budget: usize,
    pub most_cells: Vec<usize>,
    pub grids: Vec<Grid>,
    /// The share of its most cells that the part's grid was fitted to.
    aims: Vec<f64>,
}

impl<'a> Allowance<'a> {
    /// Begins with every part exact. A budget of 0 is none.
    pub(super) fn new(level: &'a Level<'a>, budget: usize) -> Self {
        let budget = if budget == 0 { MOST_CELLS } else { budget.min(MOST_CELLS) };
        let parts = level.parts.len();
        let mut most_cells = vec![budget.min(MOST_EXACT); parts];
        most_cells[parts - 1] = budget.min(MOST_EXACT_IN_LAST);
        let grids = vec![Grid::default(); parts];
        Self { level, budget, most_cells, grids, aims: vec![HEADROOM; parts] }
    }

    /// Gives a grid to a part that had too many cells, or a coarser one if it has one.
    pub(super) fn coarsen(&mut self, part: usize) -> Result<()> {
        match self.grids[part].is_exact() {
            true => self.most_cells[part] = self.budget,
            false => self.aims[part] *= SHRINK,
        }
        self.fit(part)
    }

    /// Cuts down the parts, which had these numbers of cells, so that all the level's states can be numbered. Each
    /// gives up the same share of its cells, but a part that is exact gives up none while another can.
    pub(super) fn share_ids(&mut self, cells: &[usize]) -> Result<()> {
        let on_tick = joint_states(cells);
        let room = JOINT_STATES as f64 / self.level.ticks() as f64;
        let least = |part: usize| if part + 1 == cells.len() { LEAST_IN_LAST } else { LEAST };
        let large = Vec::from_iter((0..cells.len()).filter(|&part| cells[part] > least(part)));
        let fewest = |parts: &[usize]| {
            let cut = parts.iter().map(|&part| least(part) as f64 / cells[part] as f64);
            on_tick * cut.product::<f64>()
        };
        let rounded =
            Vec::from_iter(large.iter().copied().filter(|&at| !self.grids[at].is_exact()));
        let Some(cut) =
            [rounded, large].into_iter().find(|parts| fewest(parts) < room.min(on_tick))
        else {
            return Err(too_long(on_tick));
        };
        let share = (room / on_tick).min(HEADROOM).powf(1.0 / cut.len() as f64);
        for part in cut {
            self.most_cells[part] = least(part).max((share * cells[part] as f64) as usize);
            self.fit(part)?;
        }
        Ok(())
    }

    fn fit(&mut self, number: usize) -> Result<()> {
        let Self { level, budget, .. } = *self;
        let part = &level.parts[number];
        let allowed = self.most_cells[number];
        let Some(grid) = fit::fit(level, part, (self.aims[number] * allowed as f64) as usize)?
        else {
            let names = Vec::from_iter(level.variables_of(part).iter().map(|it| quoted(&it.name)));
            let remedy = if allowed == budget && budget < MOST_CELLS {
                "raise --budget"
            } else {
                "split the part, keep its variables within bounds"
            };
            bail!(
                "the part with {} needs more than {allowed} cells; {remedy}, or tabulate the game whole with --algorithm lattice",
                names.join(", ")
            );
        };
        self.grids[number] = grid;
        Ok(())
    }
}
