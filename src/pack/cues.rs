//! The sounds that a state starts or keeps playing.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LoopGain {
    pub sound: u32,
    pub gain: f32,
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
