//! Changes a stream's sample rate with a long windowed sinc.

use anyhow::Result;
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{
    Async, FixedAsync, Resampler as _, SincInterpolationParameters, SincInterpolationType,
    WindowFunction,
};

const CHUNK: usize = 256;
const TAPS: usize = 192;

pub(crate) struct Resampler {
    sinc: Async<f32>,
    channels: usize,
    input: Vec<f32>,
    output: Vec<f32>,
}

impl Resampler {
    /// `ratio` is output samples for each input sample.
    pub(crate) fn new(ratio: f64, channels: usize) -> Result<Self> {
        // Downsampling takes more taps, so that the filter is as steep on the output's scale as in upsampling.
        let taps = (TAPS as f64 / ratio.min(1.0)) as usize;
        let filter = SincInterpolationParameters::new(taps, WindowFunction::BlackmanHarris2)
            .oversampling_factor(512)
            .interpolation(SincInterpolationType::Linear);
        let sinc = Async::new_sinc(ratio, 1.0, &filter, CHUNK, channels, FixedAsync::Output)?;
        let input = vec![0.0; sinc.input_frames_max() * channels];
        Ok(Self { sinc, channels, input, output: vec![0.0; CHUNK * channels] })
    }

    /// Returns the number of output samples in each channel that come before the first input shows.
    pub(crate) fn delay(&self) -> usize {
        self.sinc.output_delay()
    }

    /// Returns the number of interleaved samples that `next` gives.
    pub(crate) fn chunk_length(&self) -> usize {
        self.output.len()
    }

    /// Returns the next chunk of interleaved output. `fill` supplies the input that the chunk needs.
    pub(crate) fn next(&mut self, fill: impl FnOnce(&mut [f32]) -> Result<()>) -> Result<&[f32]> {
        let needed = self.sinc.input_frames_next();
        let input = &mut self.input[..needed * self.channels];
        fill(input)?;
        let input = InterleavedSlice::new(input, self.channels, needed)?;
        let mut output = InterleavedSlice::new_mut(&mut self.output, self.channels, CHUNK)?;
        self.sinc.process_into_buffer(&input, &mut output, None)?;
        Ok(&self.output)
    }
}
