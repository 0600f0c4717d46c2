//! Generates placeholder sounds, for a name such as `"tone:440"` in place of a sound file.

use std::f32::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result};

use crate::pack::write::SoundWriter;
use crate::pack::{SAMPLE_RATE, SoundListing};

const PREFIX: &str = "tone:";

/// Returns the frequency that a tone's name gives, or `None` if the name is a file's.
pub(crate) fn hertz(name: &str) -> Option<Result<u32>> {
    let hertz = name.strip_prefix(PREFIX)?.trim().parse().ok();
    let hertz = hertz.filter(|hertz| (20..=20_000).contains(hertz));
    Some(hertz.context("a tone is a whole number of hertz from 20 to 20000, such as \"tone:440\""))
}

/// Stores a short chime or, for a loop, one second of quiet hum, which is whole cycles and so has no seam.
pub(crate) fn store(hertz: u32, is_loop: bool, number: u32, folder: &Path) -> Result<SoundListing> {
    let length = if is_loop { SAMPLE_RATE } else { SAMPLE_RATE / 4 };
    let sample = |at: u32| {
        let share = at as f32 / length as f32;
        let gain =
            if is_loop { 0.1 } else { 0.4 * (share * 50.0).min(1.0) * (1.0 - share).powi(2) };
        gain * (TAU * (at * hertz % SAMPLE_RATE) as f32 / SAMPLE_RATE as f32).sin()
    };
    let mut writer = SoundWriter::new(folder, number, 1, length.into())?;
    writer.write(&Vec::from_iter((0..length).map(sample)))?;
    Ok(writer.finish(&format!("tone-{hertz}{}", if is_loop { "" } else { ".wav" }))?)
}
