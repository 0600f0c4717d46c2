//! Checks a sound's samples as they are decoded, and keeps them in a scratch file, so that a long
//! sound takes no memory.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail};
use symphonia::core::audio::Channels;

use super::downmix::downmix;
use crate::pack::{At, limits};
use crate::support::progress::Progress;

const RATES: std::ops::RangeInclusive<u32> = 1000..=768_000;
/// The largest block of Vorbis or ADPCM, in samples. A stated length that is further off than this is wrong.
const MOST_PADDING: u64 = 8192;

pub(super) struct Decoded<'a> {
    /// The scratch file of interleaved `f32` samples.
    pub samples: File,
    pub rate: u32,
    pub channels: usize,
    /// The number of samples in each channel. It is never zero once the file has been read.
    pub length: u64,
    /// False if the file does not say how much silence its encoder added.
    pub is_exact: bool,
    source_channels: usize,
    scratch: &'a Path,
    progress: &'a dyn Progress,
}

impl<'a> Decoded<'a> {
    pub(super) fn new(scratch: &'a Path, progress: &'a dyn Progress) -> Result<Self> {
        let samples = tempfile::tempfile_in(scratch).at(scratch)?;
        Ok(Self {
            samples,
            rate: 0,
            channels: 0,
            length: 0,
            is_exact: true,
            source_channels: 0,
            scratch,
            progress,
        })
    }

    pub(super) fn seconds(&self) -> f64 {
        self.length as f64 / f64::from(self.rate.max(1))
    }

    pub(super) fn damage(&self) -> String {
        format!("it is damaged or truncated at {:.2} s", self.seconds())
    }

    /// Drops what a codec added to fill its last block.
    pub(super) fn trim_padding(&mut self, stated: Option<u64>) -> Result<()> {
        let is_padded = |stated: &u64| {
            *stated > 0 && (1..MOST_PADDING).contains(&self.length.saturating_sub(*stated))
        };
        if let Some(stated) = stated.filter(is_padded) {
            self.length = stated;
            let bytes = stated * (self.channels * size_of::<f32>()) as u64;
            self.samples.set_len(bytes).at(self.scratch)?;
        }
        Ok(())
    }

    pub(super) fn push(&mut self, rate: u32, layout: &Channels, interleaved: &[f32]) -> Result<()> {
        let channels = layout.count();
        if self.length == 0 {
            (self.rate, self.channels, self.source_channels) = (rate, channels.min(2), channels);
        }
        if (rate, channels) != (self.rate, self.source_channels) {
            bail!("its rate or its channels change at {:.2} s", self.seconds());
        }
        if !RATES.contains(&rate) || channels == 0 {
            let (least, most) = RATES.into_inner();
            bail!("it has {channels} channels at {rate} Hz; a rate is from {least} to {most}");
        }
        if !interleaved.iter().all(|sample| sample.is_finite()) {
            bail!("{}: a sample is not a number", self.damage());
        }
        self.length += (interleaved.len() / channels) as u64;
        if self.seconds() > limits::SOUND_SECONDS.into() {
            bail!("it is longer than the limit of 3 hours");
        }
        let mixed = downmix(interleaved, layout);
        self.samples.write_all(bytemuck::cast_slice(&mixed)).at(self.scratch)?;
        Ok(self.progress.advance(0)?)
    }
}
