//! A linear forecast of how a small difference between two states moves the hero a little later.
//!
//! Two states that are heading for the same place can merge with no lasting error, even if they differ in both
//! position and speed. So the lattice compares their forecasts too.

use crate::make::game::{Description, Kind};
use crate::support::linear::eliminate;

/// The ticks that the forecast looks ahead.
pub(super) const AHEAD: usize = 12;
/// The most variables that the forecast reads. It takes those that differ most between runs.
const MOST_VARIABLES: usize = 24;
const MOST_AXES: usize = 3;
/// The ridge term, which keeps variables that always move together from getting large and opposite factors.
const RIDGE: f64 = 1e-4;

/// A list for each axis of the position: variables, and how far one unit of each moves the weighted axis.
pub(super) struct Forecast(pub Vec<Vec<(usize, f64)>>);

impl Forecast {
    /// Fits the forecast by least squares. Each divergence lists the difference between two runs on each tick,
    /// while their controls are the same.
    pub(super) fn fit(
        game: &Description,
        divergences: &[Vec<Vec<f64>>],
        left_out: &[usize],
    ) -> Self {
        // Runs that an event has set apart never merge, so they are left out.
        let events = [Kind::Discrete, Kind::Timer].map(|kind| game.of_kind(kind)).concat();
        let is_alike = |gaps: &Vec<f64>| events.iter().all(|&at| gaps[at] == 0.0);
        let samples = || {
            let all = divergences.iter().flat_map(|gaps| gaps.iter().zip(gaps.iter().skip(AHEAD)));
            all.filter(|(now, later)| is_alike(now) && is_alike(later))
        };
        let weight = |at: usize| game.variables[at].weight;
        let spread =
            |at: usize| samples().map(|(now, _)| (now[at] * weight(at)).abs()).sum::<f64>();
        let mut inputs = game.of_kind(Kind::Continuous);
        inputs.retain(|&at| spread(at) > 0.0 && !left_out.contains(&at));
        inputs.sort_by_cached_key(|&at| std::cmp::Reverse(spread(at).to_bits()));
        inputs.truncate(MOST_VARIABLES);
        let mut outputs = game.places(&game.position);
        outputs.retain(|at| inputs.contains(at));
        outputs.truncate(MOST_AXES);

        // The rows are the normal equations, with a right-hand side for each output.
        let mut rows = vec![vec![0.0; inputs.len() + outputs.len()]; inputs.len()];
        for (now, later) in samples() {
            let gaps = inputs.iter().map(|&at| now[at] * weight(at));
            let gaps = Vec::from_iter(gaps.chain(outputs.iter().map(|&at| later[at] * weight(at))));
            // Each sample counts alike, or the few that hit a wall or take a jump would decide the fit.
            let size = gaps.iter().map(|gap| gap * gap).sum::<f64>().max(f64::MIN_POSITIVE);
            for (row, first) in rows.iter_mut().zip(&gaps) {
                row.iter_mut().zip(&gaps).for_each(|(sum, second)| *sum += first * second / size);
            }
        }
        let ridge = RIDGE * (0..inputs.len()).map(|at| rows[at][at]).sum::<f64>();
        (0..inputs.len()).for_each(|at| rows[at][at] += ridge.max(f64::MIN_POSITIVE));
        eliminate(&mut rows);
        let factors = |output: usize| {
            let factor =
                |(&at, row): (&usize, &Vec<f64>)| (at, row[inputs.len() + output] * weight(at));
            inputs.iter().zip(&rows).map(factor).collect()
        };
        Self((0..outputs.len()).map(factors).collect())
    }
}
