//! Chooses how finely to divide a part's axes, by playing the same trails on several grids.

use std::collections::HashSet;

use anyhow::Result;

use super::axes::Axes;
use super::grid::{Grid, Point, dithered};
use super::level::Level;
use super::split::{Batch, take};
use super::trails::{self, Trail, fast_change};
use crate::pack::Part;

/// The numbers by which a place's step may be divided. The best also divides the way from wall to wall.
const PLACE_DIVISORS: [u32; 18] = [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 96];
/// The range of the number by which a speed's step may be divided.
const SPEED_DIVISORS: std::ops::RangeInclusive<f64> = 0.25..=64.0;
/// A place's step is divided at most this many times as finely as a speed's.
const MOST_UNEVEN: f64 = 8.0;
/// A grid is fine enough if a place's mean error is this share of its fast change, and its jerk this share more.
const FINE_ERROR: f64 = 0.03;
const FINE_JERK: f64 = 0.06;
/// An error counts as this many fast changes at most, so that one late landing does not decide.
const WORST_ERROR: f64 = 2.0;
/// The most cells into which one cell of the handling's own steps is divided.
const FINEST: u32 = 2048;
/// The search for the finest grid that fits ends within one part in this many.
const CLOSENESS: u32 = 6;
/// A grid with fewer cells than this is refined until it is `FINEST_BADNESS` of what would be fine enough.
const CHEAP_CELLS: f64 = 8000.0;
const FINEST_BADNESS: f64 = 0.25;

/// A grid, and the trails as they go on it.
struct Trial {
    grid: Grid,
    trails: Vec<Vec<Point>>,
}

struct Scored {
    grid: Grid,
    /// An estimate of the grid's cells.
    cells: f64,
    badness: f64,
}

/// Returns the coarsest grid that is fine enough, or else the best that has about `most_cells` or fewer.
/// Returns None if there is no such grid.
pub(super) fn fit(level: &Level, part: &Part, most_cells: usize) -> Result<Option<Grid>> {
    level.game.progress.stage("Learning the handling", None);
    let live = trails::play(level, part)?;
    let axes = Axes::learn(level, part, &live)?;
    if axes.divided(1.0, 1.0).is_exact() {
        return Ok(None);
    }
    let mut best: Option<Scored> = None;
    let mut fitting = 0;
    let mut too_fine = 2 * FINEST;
    // The fineness doubles until it gives too many cells, and the gap that is left is then halved a few times.
    while too_fine - fitting > (fitting / CLOSENESS).max(1)
        && !best.as_ref().is_some_and(Scored::will_do)
    {
        let fineness = (2 * fitting).clamp(1, fitting.midpoint(too_fine));
        let trials = play(level, part, grids(&axes, fineness), &live)?.into_iter();
        let mut scored = Vec::from_iter(trials.map(|trial| trial.scored(level, part, &live)));
        scored.retain(|each| each.cells <= most_cells as f64);
        *(if scored.is_empty() { &mut too_fine } else { &mut fitting }) = fineness;
        best = best.into_iter().chain(scored).min_by(|a, b| a.badness.total_cmp(&b.badness));
    }
    Ok(best.map(|best| best.grid))
}

impl Scored {
    /// A grid that is fine enough is refined further while that is cheap, and has anything to gain.
    fn will_do(&self) -> bool {
        self.badness <= if self.cells < CHEAP_CELLS { FINEST_BADNESS } else { 1.0 }
    }
}

/// Returns the grids that divide a cell of the handling's own steps into about `fineness` cells.
fn grids(axes: &Axes, fineness: u32) -> Vec<Grid> {
    if !axes.has_speeds() {
        let divisors = (fineness / 2 + 1..=fineness).step_by((fineness as usize / 16).max(1));
        return divisors.map(|divisor| axes.divided(divisor.into(), 1.0)).collect();
    }
    let grid = |places_by: u32| {
        let speeds_by = f64::from(fineness) / f64::from(places_by);
        let whole = if speeds_by >= 1.0 { speeds_by.round() } else { speeds_by };
        (SPEED_DIVISORS.contains(&speeds_by) && f64::from(places_by) <= MOST_UNEVEN * speeds_by)
            .then(|| axes.divided(places_by.into(), whole))
    };
    PLACE_DIVISORS.into_iter().filter_map(grid).collect()
}

/// Plays the controls of the live trails on each grid.
fn play(level: &Level, part: &Part, grids: Vec<Grid>, live: &[Trail]) -> Result<Vec<Trial>> {
    let begin = |grid: Grid| {
        let trails = live.iter().map(|trail| vec![grid.start(trail.values[0].clone())]).collect();
        Trial { grid, trails }
    };
    let mut trials = Vec::from_iter(grids.into_iter().map(begin));
    for tick in 0..live.iter().map(|trail| trail.controls.len()).max().unwrap_or(0) {
        let mut batch = Batch::default();
        let mut going = Vec::new();
        for Trial { grid, trails } in &mut trials {
            for (points, live) in
                trails.iter_mut().zip(live).filter(|(_, live)| tick < live.controls.len())
            {
                let others = &level.survey.states[live.first_tick + tick];
                batch.push_part(others, part, &points[tick].values, live.controls[tick]);
                going.push((&*grid, points, live.first_tick + tick));
            }
        }
        for ((grid, points, level_tick), arrival) in
            going.into_iter().zip(batch.step(level.game)?.iter())
        {
            let rounded = grid.round(&points[tick], &take(&part.variables, arrival.state));
            points.push(rounded.points[dithered(rounded.share, level_tick)].clone());
        }
    }
    Ok(trials)
}

impl Trial {
    fn scored(self, level: &Level, part: &Part, live: &[Trail]) -> Scored {
        Scored { cells: self.cells(level, part), badness: self.badness(live), grid: self.grid }
    }

    /// Estimates the grid's cells: the values that were seen of all but the places, at every step of each place.
    fn cells(&self, level: &Level, part: &Part) -> f64 {
        let places = &self.grid.places;
        let without_places = |point: &Point| {
            let mut bits =
                Vec::from_iter(point.values.iter().map(|&value| (value as f32).to_bits()));
            places.iter().for_each(|place| bits[place.at] = 0);
            bits
        };
        let seen = HashSet::<Vec<u32>>::from_iter(self.trails.iter().flatten().map(without_places));
        let steps = places
            .iter()
            .map(|place| level.survey.bounds.range(part.variables[place.at]) / place.step + 1.0);
        seen.len() as f64 * steps.product::<f64>()
    }

    /// Returns how far the trails are from the live ones. It is 1 for a grid that is just fine enough.
    fn badness(&self, live: &[Trail]) -> f64 {
        let of_place = |at: usize| {
            let fast = fast_change(live, at);
            let mut errors = Vec::new();
            let mut own_jerk = 0.0;
            let mut live_jerk = f64::MIN_POSITIVE;
            for (points, live) in self.trails.iter().zip(live) {
                let own = Vec::from_iter(points.iter().map(|point| point.values[at] / fast));
                let live = Vec::from_iter(live.values.iter().map(|values| values[at] / fast));
                errors.extend(own.iter().zip(&live).map(|(a, b)| (a - b).abs().min(WORST_ERROR)));
                own_jerk += squared_jerk(&own);
                live_jerk += squared_jerk(&live);
            }
            let error = errors.iter().sum::<f64>() / errors.len() as f64;
            let jerk = ((own_jerk / live_jerk).sqrt() - 1.0) / FINE_JERK;
            // Where both cannot be had, a fair outcome matters more than a smooth motion.
            (error / FINE_ERROR).max(jerk.min(jerk.abs().sqrt()))
        };
        self.grid.places.iter().map(|place| of_place(place.at)).fold(0.0, f64::max)
    }
}

/// Returns the sum of the squares of the third differences.
fn squared_jerk(places: &[f64]) -> f64 {
    places.windows(4).map(|at| (at[3] - 3.0 * (at[2] - at[1]) - at[0]).powi(2)).sum()
}
