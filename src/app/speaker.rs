//! Feeds the mixer to the sound device, through rodio.

use std::num::NonZero;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::Result;
use rodio::cpal::BufferSize;
use rodio::{DeviceSinkBuilder, MixerDeviceSink};

use crate::media::mixer::remote::Feed;
use crate::media::resample::Resampler;
use crate::pack::SAMPLE_RATE;

/// 11 ms. rodio's default is four times that, which is more than a tick.
const DEVICE_BUFFER: u32 = 512;
const BLOCK: usize = 128;
const STEREO: NonZero<u16> = NonZero::new(2).unwrap();
const MIXER_RATE: NonZero<u32> = NonZero::new(SAMPLE_RATE).unwrap();

/// The device is opened and kept by a thread of its own, so a slow one cannot hold up the window.
pub(super) struct Speaker {
    opened: Receiver<Result<()>>,
    /// Dropping this closes the device.
    _keep_open: Sender<()>,
}

impl Speaker {
    pub(super) fn start(feed: Feed) -> Result<Self> {
        let (report, opened) = mpsc::channel();
        let (keep_open, closed) = mpsc::channel();
        std::thread::Builder::new().name("speaker".into()).spawn(move || {
            // ALSA would print some twenty lines of its own when there is no device.
            #[cfg(target_os = "linux")]
            let _messages = alsa::Output::local_error_handler();
            let mut sink = None;
            let _ = report.send(open(feed).map(|opened| sink = Some(opened)));
            let _ = closed.recv();
        })?;
        Ok(Self { opened, _keep_open: keep_open })
    }

    /// Waits a moment for the device. One that is merely slow counts as there.
    pub(super) fn is_missing(&self) -> bool {
        matches!(self.opened.recv_timeout(Duration::from_secs(1)), Ok(Err(_)))
    }
}

fn open(feed: Feed) -> Result<MixerDeviceSink> {
    // An underrun is no reason to print during play.
    let device = || {
        DeviceSinkBuilder::from_default_device().map(|builder| builder.with_error_callback(|_| {}))
    };
    let small = BufferSize::Fixed(DEVICE_BUFFER);
    let mut sink = device()?
        .with_channels(STEREO)
        .with_sample_rate(MIXER_RATE)
        .with_buffer_size(small)
        .open_stream()
        .or_else(|_| device()?.with_buffer_size(small).open_stream())
        .or_else(|_| device()?.open_sink_or_fallback())?;
    sink.log_on_drop(false);
    sink.mixer().add(Stream::new(feed, sink.config().sample_rate())?);
    Ok(sink)
}

/// The mix at the device's rate. rodio would resample by linear interpolation, which is audible.
struct Stream {
    feed: Feed,
    rate: NonZero<u32>,
    resampler: Option<Resampler>,
    block: Vec<f32>,
    position: usize,
}

impl Stream {
    fn new(feed: Feed, rate: NonZero<u32>) -> Result<Self> {
        let ratio = f64::from(rate.get()) / f64::from(SAMPLE_RATE);
        let resampler = (rate != MIXER_RATE).then(|| Resampler::new(ratio, 2)).transpose()?;
        let length = resampler.as_ref().map_or(2 * BLOCK, Resampler::chunk_length);
        Ok(Self { feed, rate, resampler, block: vec![0.0; length], position: length })
    }
}

impl Iterator for Stream {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        if self.position == self.block.len() {
            self.position = 0;
            let mut mix = |samples: &mut [f32]| {
                self.feed.render(samples.as_chunks_mut().0);
                Ok(())
            };
            match &mut self.resampler {
                Some(resampler) => self.block.copy_from_slice(resampler.next(mix).ok()?),
                None => mix(&mut self.block).ok()?,
            }
        }
        self.position += 1;
        Some(self.block[self.position - 1])
    }
}

impl rodio::Source for Stream {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> NonZero<u16> {
        STEREO
    }

    fn sample_rate(&self) -> NonZero<u32> {
        self.rate
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;
    use crate::media::mixer::{Mixer, remote};
    use crate::pack::testing::TestPack;
    use crate::play::cue::Cue;

    #[test]
    fn a_device_at_another_rate_hears_a_clean_tone() {
        let tone = |rate: u32, at: usize| TAU * 10_000.0 * at as f64 / f64::from(rate);
        let pack = TestPack::with_sounds(&[(0..96_000)
            .map(|at| 0.5 * tone(48_000, at).sin() as f32)
            .collect()]);
        for rate in [44_100, 48_000, 96_000] {
            let (mut remote, feed) =
                remote::connect(Mixer::new(pack.sounds().unwrap().into(), pack.frame_rate()));
            remote.send([Cue::Shot(0)]);
            let stream = Stream::new(feed, NonZero::new(rate).unwrap()).unwrap();
            let left: Vec<f64> =
                stream.step_by(2).skip(5000).take(rate as usize).map(f64::from).collect();
            let mean = |term: &dyn Fn(usize) -> f64| {
                (0..left.len()).map(term).sum::<f64>() / left.len() as f64
            };
            let [sine, cosine] =
                [f64::sin, f64::cos].map(|wave| 2.0 * mean(&|at| left[at] * wave(tone(rate, at))));
            let rest = mean(&|at| {
                (left[at] - sine * tone(rate, at).sin() - cosine * tone(rate, at).cos()).powi(2)
            });
            assert!((sine.hypot(cosine) - 0.5).abs() < 0.005, "{rate} Hz");
            assert!(10.0 * (rest / 0.125).log10() < -90.0, "{rate} Hz: {rest}");
        }
    }
}
