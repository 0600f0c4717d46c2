//! Describes the graphics and sound devices, for F3, `bench play` and the player's log.

use std::fmt::{self, Display};

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Graphics {
    /// The graphics API, such as `dx12` or `vulkan`.
    pub backend: &'static str,
    pub adapter: String,
    pub driver: String,
    /// True if the processor draws in place of a GPU.
    pub software: bool,
    pub present_mode: String,
}

/// How much the sound device asks for in one callback. A frame here is one sample of each channel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct SoundBuffer {
    /// The number of frames in the latest callback.
    pub frames: u32,
    pub most_frames: u32,
    pub sample_rate: u32,
}

impl Display for SoundBuffer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { frames, most_frames, sample_rate } = *self;
        let milliseconds = 1000.0 * f64::from(frames) / f64::from(sample_rate);
        write!(out, "{frames} frames at {sample_rate} Hz, {milliseconds:.1} ms; max {most_frames}")
    }
}

/// Describes the display's measured rate in words.
pub(crate) fn describe_refresh(hertz: Option<f64>) -> String {
    hertz
        .map_or("not measured; a timer keeps the pace".to_owned(), |hertz| format!("{hertz:.2} Hz"))
}
