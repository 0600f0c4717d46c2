//! Mixes a run to a WAV file, with each cue on the exact sample of its tick.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, Result, bail};
use hound::{SampleFormat, WavSpec, WavWriter};

use super::run::ReplayRun;
use crate::pack::{Pack, SAMPLE_RATE};
use crate::playback::cue;
use crate::playback::mixer::{LATENCY, Mixer};
use crate::support::progress::Progress;

/// A WAV file holds 4 GiB, a little over six hours. This limit leaves time for the longest one-shot.
const LONGEST_RUN_SECONDS: u64 = 3 * 60 * 60;
const BLOCK: usize = 256;

pub(super) fn write(
    pack: &Pack,
    mut run: ReplayRun,
    count: u64,
    path: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    let name = || path.display().to_string();
    let rate = pack.frame_rate();
    if rate.units_in(count, 1) > LONGEST_RUN_SECONDS {
        bail!("the run is longer than the limit of 3 hours for sound and video");
    }
    let mixer = Mixer::new(pack.sounds()?.into(), rate);
    let spec = WavSpec {
        channels: 2,
        sample_rate: SAMPLE_RATE,
        bits_per_sample: 16,
        sample_format: SampleFormat::Int,
    };
    let mut mixdown =
        Mixdown { mixer, file: WavWriter::create(path, spec).with_context(name)?, mixed: 0 };
    while let Some(step) =
        run.next(None, |cues| cues.iter().for_each(|&cue| mixdown.mixer.apply(cue)))?
    {
        mixdown.mix_until(rate.units_in(step.tick + 1, SAMPLE_RATE)).with_context(name)?;
        progress.advance(1)?;
    }
    mixdown.mixer.apply(cue::END);
    while mixdown.mixer.is_sounding() {
        mixdown.mix_until(mixdown.mixed + BLOCK as u64).with_context(name)?;
    }
    mixdown.mix_until(mixdown.mixed + LATENCY as u64).with_context(name)?;
    mixdown.file.finalize().with_context(name)
}

struct Mixdown {
    mixer: Mixer,
    file: WavWriter<BufWriter<File>>,
    mixed: u64,
}

impl Mixdown {
    /// Mixes up to the sample `end`. The mixer's first samples are left out, since they are only its latency.
    fn mix_until(&mut self, end: u64) -> hound::Result<()> {
        let mut block = [[0.0; 2]; BLOCK];
        while self.mixed < end {
            let block = &mut block[..(end - self.mixed).min(BLOCK as u64) as usize];
            self.mixer.render(block);
            let latency = (LATENCY as u64).saturating_sub(self.mixed) as usize;
            for sample in block.iter().skip(latency).flatten() {
                self.file.write_sample((sample * 32768.0).round() as i16)?;
            }
            self.mixed += block.len() as u64;
        }
        Ok(())
    }
}
