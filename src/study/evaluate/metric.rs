//! Distances between the states of a game, in the unit of its position's first variable.

use super::dynamics::{Path, Point};
use crate::make::game::{Description, ROUNDING};

/// The least difference in position that a user sees, in a game whose unit is like a metre or a pixel.
pub(super) const USUAL_VISIBLE: f64 = 0.05;
/// The distance that the hero moves in a tick, in a game with such a unit.
const USUAL_MOTION: std::ops::Range<f64> = 0.003..30.0;

/// What the measures need to know of the game.
pub(super) struct Metric {
    /// The position's variables, with the factors that give them one unit.
    pub axes: Vec<(usize, f64)>,
    pub controls: usize,
    pub fps: f64,
    pub visible: f64,
}

impl Metric {
    /// If `visible` is None, chooses a distance that suits the unit in which the paths move.
    pub fn new(game: &Description, visible: Option<f64>, paths: &[Path]) -> Self {
        let axes = game.measured_axes();
        let fps = game.fps.per_second();
        let metric = Self { axes, controls: game.controls.len(), fps, visible: USUAL_VISIBLE };
        Self { visible: visible.unwrap_or_else(|| USUAL_VISIBLE * metric.unit(paths)), ..metric }
    }

    /// Returns 1 for a game in usual units. For any other, returns the power of 1,000 in which a tick's motion
    /// is from 0.01 to 10.
    fn unit(&self, paths: &[Path]) -> f64 {
        let steps = paths.iter().flat_map(|path| path.points.windows(2));
        let mut moves: Vec<f64> = steps.map(|ends| self.distance(&ends[0], &ends[1])).collect();
        moves.retain(|&moved| moved > 0.0);
        moves.sort_by(f64::total_cmp);
        let fast = moves.get(moves.len() * 3 / 4).filter(|moved| !USUAL_MOTION.contains(moved));
        fast.map_or(1.0, |moved| 1000f64.powf(((moved / 0.01).log10() / 3.0).floor()))
    }

    pub fn position(&self, point: &Point) -> Vec<f64> {
        self.axes.iter().map(|&(axis, factor)| point.values[axis] * factor).collect()
    }

    pub fn distance(&self, a: &Point, b: &Point) -> f64 {
        let squared = |&(axis, factor): &(usize, f64)| {
            (a.values[axis] * factor - b.values[axis] * factor).powi(2)
        };
        self.axes.iter().map(squared).sum::<f64>().sqrt()
    }

    /// Returns the jerk that rounding alone could give these paths.
    pub fn jerk_of_rounding(&self, paths: &[Path]) -> f64 {
        let points = paths.iter().flat_map(|path| &path.points);
        let largest = points.flat_map(|point| self.position(point)).map(f64::abs);
        ROUNDING * largest.fold(0.0, f64::max) * self.fps.powi(3)
    }
}
