//! The sounds that a state starts or keeps playing.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LoopGain {
    pub sound: u32,
    pub gain: f32,
}

/// How a loop's gain follows the variables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GainCurve {
    /// The followed value is that of one variable, the length of the vector of several, or 1 if there is none.
    pub variables: Vec<usize>,
    /// Points of value and gain, in rising order of value, which are joined by straight lines.
    pub points: Vec<[f64; 2]>,
}

impl GainCurve {
    /// Returns the gain in a state, given the value of each of its variables.
    pub(crate) fn gain(&self, value_of: impl Fn(usize) -> f64) -> f32 {
        self.gain_at(self.followed(value_of))
    }

    /// Returns the value that the gain follows.
    pub(crate) fn followed(&self, value_of: impl Fn(usize) -> f64) -> f64 {
        match self.variables[..] {
            [] => 1.0,
            [only] => value_of(only),
            _ => self.variables.iter().map(|&at| value_of(at).powi(2)).sum::<f64>().sqrt(),
        }
    }

    pub(crate) fn gain_at(&self, value: f64) -> f32 {
        let after = self.points.partition_point(|point| point[0] <= value);
        let [from, low] = self.points[after.saturating_sub(1)];
        let [to, high] = self.points[after.min(self.points.len() - 1)];
        let gain = if from == to { low } else { low + (high - low) * (value - from) / (to - from) };
        gain.max(0.0) as f32
    }
}

/// The position that a soundtrack has reached at a state.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TrackPosition {
    pub sound: u32,
    reserved: u32,
    pub seconds: f64,
}

impl TrackPosition {
    pub(super) const NONE: Self = Self::new(u32::MAX, 0.0);

    pub(crate) const fn new(sound: u32, seconds: f64) -> Self {
        Self { sound, reserved: 0, seconds }
    }
}

/// What is heard at a state.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cues<'a, Gains = &'a [LoopGain]> {
    pub shots: &'a [u32],
    pub gains: Gains,
    pub track: Option<TrackPosition>,
}
