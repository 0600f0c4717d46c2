//! Finds the outcomes of all the joint states of one tick, with few steps of the game.
//!
//! A *combination* is a cell of each part but the last. Its *row* is its outcomes along the last part. A row is
//! found by trying cells at the spacing of the smallest obstacle, and then halving each gap whose ends differ. The
//! combinations are treated in the same way: one that lies between two with equal rows is given that row.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use indexmap::IndexSet;

use super::joint::digits;
use super::prober::{JointStep, Prober, Taken};
use super::scan::{Rung, Scan};
use crate::pack::Outcome;

/// Every combination is searched if there are no more than this.
const FEW_COMBINATIONS: usize = 64;
/// An edge is checked at this share of the spacing on each side.
const CHECK_DISTANCE: f64 = 1.0 / 3.0;

/// The outcome of the last part's reached cells from `first` on, up to the next band's first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Band {
    pub first: usize,
    pub outcome: Option<Outcome>,
}

#[derive(Default)]
pub(super) struct Outcomes {
    /// The different rows. A row is empty if no step leads into its combination.
    pub rows: IndexSet<Vec<Band>>,
    /// For each combination, its index in `rows`. The last of the parts that it is made of changes fastest.
    pub row_of: Vec<u32>,
    /// A step that was taken anywhere, and some that were taken beside edges.
    pub any_step: Option<Taken>,
    pub edge_steps: Vec<Taken>,
    /// The cells beside edges that were checked, and those of them that had another outcome than their row gives.
    pub checks: usize,
    pub failed_checks: usize,
}

/// The last part's reached cells that some of the game's controls lead into.
struct Enterable<'a> {
    /// Their positions among the reached cells.
    positions: Vec<usize>,
    scan: Scan<'a>,
    coarse: Vec<usize>,
}

/// The search for one combination's row. Its positions are those of an `Enterable`.
struct Search<'a> {
    combination: usize,
    cells: Vec<usize>,
    enterable: &'a Enterable<'a>,
    tried: BTreeMap<usize, Taken>,
}

/// Searches the tick that the prober's advances reach.
pub(super) fn find(prober: &mut Prober, tick: usize) -> Result<Outcomes> {
    let small = 0..prober.motions.len() - 1;
    let counts = Vec::from_iter(small.clone().map(|part| prober.advances[part].reached.len()));
    let combinations = counts.iter().product();
    let ladders = Vec::from_iter(small.map(|part| {
        let ranked = prober.advances[part].reached.to_vec();
        Scan::new(&prober.motions[part].cells, ranked).ladder(combinations <= FEW_COMBINATIONS)
    }));
    let mut by_depth = BTreeMap::<usize, Vec<usize>>::new();
    for combination in 0..combinations {
        let rungs = digits(combination, &counts).into_iter().zip(&ladders);
        by_depth
            .entry(rungs.map(|(at, ladder)| ladder[at].depth).sum())
            .or_default()
            .push(combination);
    }

    let mut found = Outcomes { row_of: vec![0; combinations], ..Outcomes::default() };
    let mut enterables = HashMap::new();
    for combinations in by_depth.into_values() {
        let mut unknown = Vec::new();
        for combination in combinations {
            let rows = neighbours(combination, &counts, &ladders)
                .map(|pair| pair.map(|at| found.row_of[at]));
            match rows {
                Some([low, high]) if low == high && !found.rows[low as usize].is_empty() => {
                    found.row_of[combination] = low;
                }
                _ => {
                    let cells = digits(combination, &counts);
                    let controls = controls_into(prober, &cells);
                    enterables
                        .entry(controls.clone())
                        .or_insert_with(|| Enterable::new(prober, &controls));
                    unknown.push((combination, cells, controls));
                }
            }
        }
        let searches = unknown.into_iter().map(|(combination, cells, controls)| Search {
            combination,
            cells,
            enterable: &enterables[&controls],
            tried: BTreeMap::new(),
        });
        found.search(prober, searches.collect(), tick)?;
    }
    Ok(found)
}

/// Returns two combinations around this one, or None if it is always searched.
fn neighbours(combination: usize, counts: &[usize], ladders: &[Vec<Rung>]) -> Option<[usize; 2]> {
    let cells = digits(combination, counts);
    let part = (0..cells.len()).find(|&part| ladders[part][cells[part]].depth > 0)?;
    let stride: usize = counts[part + 1..].iter().product();
    Some(
        ladders[part][cells[part]]
            .neighbours
            .map(|cell| combination - cells[part] * stride + cell * stride),
    )
}

/// Returns the game's controls that lead into a combination. A game may lack the chord for the others.
fn controls_into(prober: &Prober, cells: &[usize]) -> Vec<usize> {
    let leads_in = |&control: &usize| {
        cells.iter().enumerate().all(|(part, &cell)| prober.entry(part, cell, control).is_some())
    };
    (0..prober.level.game.description.controls.len()).filter(leads_in).collect()
}

impl<'a> Enterable<'a> {
    fn new(prober: &Prober<'a>, controls: &[usize]) -> Self {
        let last = prober.motions.len() - 1;
        let reached = &prober.advances[last].reached;
        let can_enter =
            |&at: &usize| controls.iter().any(|&control| prober.entry(last, at, control).is_some());
        let positions = Vec::from_iter((0..reached.len()).filter(can_enter));
        let scan = Scan::new(
            &prober.motions[last].cells,
            positions.iter().map(|&at| reached[at]).collect(),
        );
        let coarse = if positions.len() <= FEW_COMBINATIONS {
            (0..positions.len()).collect()
        } else {
            scan.coarse()
        };
        Self { positions, scan, coarse }
    }
}

impl Outcomes {
    /// Carries out searches side by side, so that the game gets large batches.
    fn search(
        &mut self,
        prober: &mut Prober,
        mut searches: Vec<Search>,
        tick: usize,
    ) -> Result<()> {
        loop {
            let mut wanted = Vec::new();
            for (number, search) in searches.iter().enumerate() {
                let steps = search
                    .wanted()
                    .into_iter()
                    .filter_map(|at| Some((at, search.step_into(prober, at)?)));
                wanted.extend(steps.map(|(at, step)| ((number, at), step)));
            }
            if wanted.is_empty() {
                break;
            }
            let (places, steps): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
            for ((number, at), taken) in places.into_iter().zip(prober.take(steps)?) {
                searches[number].tried.insert(at, taken);
            }
        }
        let checks = searches.iter().flat_map(|search| search.checks(prober));
        let (steps, expected): (Vec<_>, Vec<_>) = checks.unzip();
        for (taken, expected) in prober.take(steps)?.into_iter().zip(expected) {
            self.checks += 1;
            self.failed_checks += usize::from(taken.outcome != expected);
        }
        for search in &searches {
            self.row_of[search.combination] = self.rows.insert_full(search.row()).0 as u32;
        }
        // The tick picks the steps to keep, so that they lie all over the parts.
        let count = searches.len().max(1);
        if let Some(search) = searches.get_mut(tick % count).filter(|_| self.any_step.is_none()) {
            let edges = Vec::from_iter(search.edges());
            let beside_edge = edges.get(tick % edges.len().max(1)).into_iter().flatten();
            self.edge_steps = beside_edge.filter_map(|at| search.tried.remove(at)).collect();
            let at = tick % search.tried.len().max(1);
            self.any_step = std::mem::take(&mut search.tried).into_values().nth(at);
        }
        Ok(())
    }
}

impl Search<'_> {
    /// Returns the positions to try next.
    fn wanted(&self) -> Vec<usize> {
        if self.tried.is_empty() {
            return self.enterable.coarse.clone();
        }
        self.edges().filter_map(|[low, high]| self.enterable.scan.between(low, high)).collect()
    }

    /// Returns each pair of neighbours among the tried positions whose outcomes differ.
    fn edges(&self) -> impl Iterator<Item = [usize; 2]> {
        let neighbours = self.tried.iter().zip(self.tried.iter().skip(1));
        neighbours
            .filter(|(low, high)| low.1.outcome != high.1.outcome)
            .map(|(low, high)| [*low.0, *high.0])
    }

    fn step_into(&self, prober: &Prober, at: usize) -> Option<JointStep> {
        prober.step_into(&[&self.cells[..], &[self.enterable.positions[at]]].concat())
    }

    /// Returns steps into cells a little way from each edge, with the outcome that the row gives them. If they
    /// have another, the outcome depends on more than the main variable.
    fn checks(&self, prober: &Prober) -> Vec<(JointStep, Option<Outcome>)> {
        let distance = CHECK_DISTANCE * prober.motions[self.cells.len()].cells.lines.spacing;
        let mut checks = Vec::new();
        for edge in self.edges() {
            let rounding = edge.iter().map(|at| self.tried[at].step.error).fold(0.0, f64::max);
            for (at, is_higher) in edge.into_iter().zip([false, true]) {
                let beyond = self.enterable.scan.beyond(at, distance + 2.0 * rounding, is_higher);
                checks.extend(beyond.and_then(|at| {
                    let step =
                        self.step_into(prober, at).filter(|step| step.error < distance / 2.0)?;
                    Some((step, self.tried.range(..=at).next_back()?.1.outcome))
                }));
            }
        }
        checks
    }

    fn row(&self) -> Vec<Band> {
        let band = |(&at, taken): (&usize, &Taken)| Band {
            first: self.enterable.positions[at],
            outcome: taken.outcome,
        };
        let mut row = Vec::from_iter(self.tried.iter().map(band));
        row.dedup_by_key(|band| band.outcome);
        row.iter_mut().take(1).for_each(|band| band.first = 0);
        row
    }
}
