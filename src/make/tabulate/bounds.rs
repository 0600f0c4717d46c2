//! The least and the greatest value of each variable.

use crate::make::game::ROUNDING;

/// Rounding errors that build up over a run stay within this share of a variable's range.
const BUILT_UP: f64 = 1e-10;

#[derive(Clone)]
pub(super) struct Bounds(Vec<[f64; 2]>);

impl Bounds {
    /// Returns the bounds of states that lie end to end.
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

    /// Returns a value's place in its variable's range, from 0 at the least to 1 at the greatest.
    pub(super) fn share(&self, at: usize, value: f64) -> f64 {
        if self.range(at) > 0.0 { (value - self.0[at][0]) / self.range(at) } else { 0.0 }
    }

    /// Returns true if an error in the variable is small enough to be rounding.
    pub(super) fn is_rounding(&self, at: usize, error: f64) -> bool {
        let [least, most] = self.0[at];
        error.abs() <= BUILT_UP * self.range(at) + ROUNDING * most.max(-least)
    }
}
