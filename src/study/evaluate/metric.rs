//! Distances between the states of a game.

use super::dynamics::Point;

/// What the measures need to know of the game.
pub(super) struct Metric {
    pub axes: Vec<usize>,
    pub controls: usize,
    pub fps: f64,
    pub visible: f64,
}

impl Metric {
    pub fn position(&self, point: &Point) -> Vec<f64> {
        self.axes.iter().map(|&axis| point.values[axis]).collect()
    }

    pub fn distance(&self, a: &Point, b: &Point) -> f64 {
        self.axes.iter().map(|&axis| (a.values[axis] - b.values[axis]).powi(2)).sum::<f64>().sqrt()
    }
}
