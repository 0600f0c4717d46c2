//! Goes along the level a tick at a time, stepping each part and searching for the outcomes.

use std::rc::Rc;

use anyhow::{Result, anyhow, bail};

use super::cells::{Cells, START};
use super::joint::digits;
use super::level::Level;
use super::motion::{Advance, Motion};
use super::outcomes::{self, Outcomes};
use super::prober::{Prober, Taken};
use super::split::take;
use super::stretches::Stretches;
use crate::pack::Outcome;
use crate::pack::limits::JOINT_STATES;

/// Outcomes depend on more than the main variable if this many checks fail, and they are this share of all.
const FAILED_CHECKS: usize = 12;
const FAILED_SHARE: f64 = 0.04;
/// The tick by which the parts are taken to have most of their cells, so that the level's states can be forecast.
const GROWN_TICK: usize = 96;

/// A level that has been followed to its end.
pub(super) struct Swept {
    pub cells: Vec<Cells>,
    pub stretches: Vec<Stretches>,
    pub ticks: Vec<Tick>,
}

pub(super) struct Tick {
    /// The values of the rail's variables.
    pub rail: Vec<f64>,
    /// For each part but the last, the cells that it reaches, in order of rank.
    pub reached: Vec<Rc<[u32]>>,
    /// For each combination of those, its index in `rows`.
    pub row_of: Vec<u32>,
    /// Each row lists the cells of the last part at which the outcome changes, with the new outcome.
    pub rows: Vec<Vec<(u32, Option<Outcome>)>>,
    /// Steps that were taken into this tick: one from anywhere, and some beside an outcome's edge.
    pub any_step: Option<Taken>,
    pub edge_steps: Vec<Taken>,
}

/// Why a sweep has to be begun again in another way.
pub(super) enum Setback {
    TooManyCells {
        part: usize,
    },
    /// The level's states could not all be numbered, with this many cells in each part.
    TooManyStates {
        cells: Vec<usize>,
    },
    /// Outcomes depend on more than the last part's main variable.
    BlurredEdges,
}

pub(super) struct Sweep<'a> {
    pub level: &'a Level<'a>,
    /// For each part, the most cells that a tick may have.
    pub most_cells: &'a [usize],
    pub longest_run: usize,
    /// True if blurred edges are a setback.
    pub wants_sharp_edges: bool,
}

impl Sweep<'_> {
    pub(super) fn run(&self, cells: Vec<Cells>) -> Result<Result<Swept, Setback>> {
        let level = self.level;
        let progress = level.game.progress;
        progress.stage("Following the level", Some(level.ticks() as u64 - 1));
        let all = level.parts.iter().zip(cells);
        let mut motions = Vec::from_iter(all.map(|(part, cells)| Motion::new(level, part, cells)));
        let mut stretches = Vec::from_iter(motions.iter().map(|_| Stretches::default()));
        let mut others = vec![level.game.description.start.clone()];
        let mut ticks = vec![Tick::first(level)];
        let mut checks = 0;
        let mut failed_checks = 0;
        let mut states = 0.0;
        let mut is_won = false;
        loop {
            let tick = ticks.len() - 1;
            let stepped = match self.step(&mut motions, &others, tick)? {
                Ok(stepped) => stepped,
                Err(setback) => return Ok(Err(setback)),
            };
            let Stepped { advances, outcomes, arrived } = stepped;
            checks += outcomes.checks;
            failed_checks += outcomes.failed_checks;
            let is_blurred = failed_checks >= FAILED_CHECKS
                && failed_checks as f64 > FAILED_SHARE * checks as f64;
            if is_blurred && self.wants_sharp_edges {
                return Ok(Err(Setback::BlurredEdges));
            }
            // After the first win no cell gets grace, or some would pass the finish and go on for ever.
            is_won |= outcomes.rows.iter().flatten().any(|band| band.outcome == Some(Outcome::Win));
            let alive = alive_cells(&advances, &outcomes);
            for (part, motion) in motions.iter_mut().enumerate() {
                let controls = motion.part.control_count();
                stretches[part].add(
                    &motion.cells,
                    controls,
                    &motion.reached,
                    Some(&advances[part]),
                );
                motion.settle(tick + 1, &advances[part], &alive[part], !is_won);
            }
            let cells = Vec::from_iter(stretches.iter().map(Stretches::cell_count));
            states += joint_states(&cells);
            let to_come = level.ticks().saturating_sub(tick + 1) as f64;
            if tick >= GROWN_TICK && states + joint_states(&cells) * to_come > JOINT_STATES as f64 {
                return Ok(Err(Setback::TooManyStates { cells }));
            }
            others = arrived;
            ticks.push(Tick::new(take(&level.rail, &others[0]), &advances, outcomes));
            progress.advance(1)?;
            if !alive[0].contains(&true) {
                break;
            } else if ticks.len().max(if tick >= GROWN_TICK { level.ticks() } else { 0 })
                > self.longest_run
            {
                bail!(
                    "this game seems never to end: after {} ticks a run is still going. If runs really are so long, raise --longest-run; otherwise check that every run ends in an outcome",
                    self.longest_run
                );
            }
        }
        for (motion, stretches) in motions.iter().zip(&mut stretches) {
            stretches.add(&motion.cells, motion.part.control_count(), &motion.reached, None);
        }
        Ok(Ok(Swept {
            cells: motions.into_iter().map(|motion| motion.cells).collect(),
            stretches,
            ticks,
        }))
    }

    /// Steps every part and searches the next tick. If a part then surprises, it is stepped afresh, once.
    fn step(
        &self,
        motions: &mut [Motion],
        others: &[Vec<f64>],
        tick: usize,
    ) -> Result<Result<Stepped, Setback>> {
        let mut is_new = vec![false; motions.len()];
        loop {
            let mut advances = Vec::new();
            for (part, motion) in motions.iter_mut().enumerate() {
                advances.push(motion.advance(tick, others, is_new[part])?);
                if advances[part].reached.len() > self.most_cells[part] {
                    return Ok(Err(Setback::TooManyCells { part }));
                }
            }
            let cells = Vec::from_iter(advances.iter().map(|advance| advance.reached.len()));
            let ticks = GROWN_TICK.min(self.level.ticks());
            if joint_states(&cells) * ticks as f64 > JOINT_STATES as f64 {
                return Ok(Err(Setback::TooManyStates { cells }));
            }
            let mut prober = Prober::new(self.level, motions, &advances, &others[0]);
            let outcomes = outcomes::find(&mut prober, tick)?;
            match prober.surprising.filter(|&part| !is_new[part]) {
                Some(part) => is_new[part] = true,
                None => return Ok(Ok(Stepped { arrived: prober.arrived, advances, outcomes })),
            }
        }
    }
}

struct Stepped {
    advances: Vec<Rc<Advance>>,
    outcomes: Outcomes,
    /// Some states of the tick that was reached.
    arrived: Vec<Vec<f64>>,
}

/// Returns the number of a tick's states, given each part's number of cells.
pub(super) fn joint_states(cells: &[usize]) -> f64 {
    cells.iter().map(|&count| count as f64).product()
}

/// Returns the error for a level whose states cannot all be numbered. A tick has `on_tick` of them.
pub(super) fn too_long(on_tick: f64) -> anyhow::Error {
    anyhow!(
        "the level is too long: each tick has {on_tick} states, and a pack can number {JOINT_STATES}. A level of {} ticks would fit. Cut it into several levels, or give a --budget, which limits each part's cells",
        (JOINT_STATES as f64 / on_tick).floor()
    )
}

/// Returns, for each reached cell of each part, whether some joint state with it has no outcome.
fn alive_cells(advances: &[Rc<Advance>], outcomes: &Outcomes) -> Vec<Vec<bool>> {
    let counts = Vec::from_iter(advances.iter().map(|advance| advance.reached.len()));
    let mut alive = Vec::from_iter(counts.iter().map(|&count| vec![false; count]));
    let last = counts.len() - 1;
    for row in &outcomes.rows {
        let ends = row.iter().skip(1).map(|band| band.first).chain([counts[last]]);
        for (band, end) in row.iter().zip(ends).filter(|(band, _)| band.outcome.is_none()) {
            alive[last][band.first..end].fill(true);
        }
    }
    for (combination, &row) in outcomes.row_of.iter().enumerate() {
        if outcomes.rows[row as usize].iter().any(|band| band.outcome.is_none()) {
            let cells = digits(combination, &counts[..last]);
            cells.into_iter().zip(&mut alive).for_each(|(cell, alive)| alive[cell] = true);
        }
    }
    alive
}

impl Tick {
    fn first(level: &Level) -> Self {
        Self {
            rail: take(&level.rail, &level.game.description.start),
            reached: vec![Rc::from([START]); level.parts.len() - 1],
            row_of: vec![0],
            rows: vec![vec![(START, None)]],
            any_step: None,
            edge_steps: Vec::new(),
        }
    }

    fn new(rail: Vec<f64>, advances: &[Rc<Advance>], outcomes: Outcomes) -> Self {
        let last = advances.len() - 1;
        let by_cell = |band: &outcomes::Band| (advances[last].reached[band.first], band.outcome);
        Self {
            rail,
            reached: advances[..last].iter().map(|advance| advance.reached.clone()).collect(),
            rows: outcomes.rows.iter().map(|row| row.iter().map(by_cell).collect()).collect(),
            row_of: outcomes.row_of,
            any_step: outcomes.any_step,
            edge_steps: outcomes.edge_steps,
        }
    }
}
