//! The least and the greatest value of each variable.

use crate::make::game::ROUNDING;

/// Rounding that has built up over a run stays within this share of a variable's range.
const BUILT_UP: f64 = 1e-10;

#[derive(Clone)]
pub(super) struct Bounds(Vec<[f64; 2]>);

impl Bounds {
    /// Of states that lie end to end.
    pub(super) fn of(states: &[f64], width: usize) -> Self {
        let mut bounds = Self(vec![[f64::INFINITY, f64::NEG_INFINITY]; width]);
        states.chunks_exact(width).for_each(|state| bounds.include(state));
        bounds
    }

    pub(super) fn include(&mut self, state: &[f64]) {
        for ([least, most], &value) in self.0.iter_mut().zip(state) {
            *least = least.min(value);
            *most = most.max(value);
        }
    }

    pub(super) fn range(&self, at: usize) -> f64 {
        self.0[at][1] - self.0[at][0]
    }

    pub(super) fn contains(&self, state: &[f64]) -> bool {
        self.0.iter().zip(state).all(|([least, most], value)| (least..=most).contains(&value))
    }

    /// From 0 at the variable's least to 1 at its greatest.
    pub(super) fn share(&self, at: usize, value: f64) -> f64 {
        if self.range(at) > 0.0 { (value - self.0[at][0]) / self.range(at) } else { 0.0 }
    }

    /// Whether an error in the variable is no more than rounding.
    pub(super) fn is_rounding(&self, at: usize, error: f64) -> bool {
        let [least, most] = self.0[at];
        error.abs() <= BUILT_UP * self.range(at) + ROUNDING * most.max(-least)
    }
}
