//! Feeds the mixer to the sound device, through rodio, whenever there is one.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use rodio::cpal::traits::{DeviceTrait, HostTrait};
use rodio::cpal::{self, BufferSize, ErrorKind};
use rodio::{DeviceSinkBuilder, MixerDeviceSink};

use crate::pack::{FrameRate, SAMPLE_RATE, StoredSound};
use crate::playback::mixer::Mixer;
use crate::playback::mixer::remote::{self, DEVICE_BUFFER, Feed, Remote};
use crate::playback::resample::Resampler;
use crate::support::progress::Progress;

const BLOCK: usize = 128;
const STEREO: NonZero<u16> = NonZero::new(2).unwrap();
const MIXER_RATE: NonZero<u32> = NonZero::new(SAMPLE_RATE).unwrap();
/// How often a device is looked for, and one in use is checked.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const SILENT_INTERVAL: Duration = Duration::from_millis(100);

/// One thread opens and closes every stream, so there is never a second one, and a slow device cannot
/// hold up the window. On Windows it also keeps the sound's COM apartment apart from the window's.
pub(super) struct Speaker {
    feeds: Sender<Option<Feed>>,
    /// For each feed, whether there was a device for it at first.
    found: Receiver<bool>,
}

impl Speaker {
    pub(super) fn start() -> Result<Self> {
        let ((feeds, incoming), (report, found)) = (channel::unbounded(), channel::unbounded());
        std::thread::Builder::new().name("speaker".into()).spawn(move || {
            // ALSA would print some twenty lines of its own when there is no device.
            #[cfg(target_os = "linux")]
            let _messages = alsa::Output::local_error_handler();
            let mut next = incoming.recv().ok();
            while let Some(feed) = next {
                next = match feed {
                    Some(feed) => serve(feed, &incoming, &report),
                    None => incoming.recv().ok(),
                };
            }
        })?;
        Ok(Self { feeds, found })
    }

    /// Plays a new mixer of these sounds, and returns its remote control.
    pub(super) fn mix(
        &self,
        sounds: &Arc<[StoredSound]>,
        rate: FrameRate,
        gain: f32,
        progress: &dyn Progress,
    ) -> Remote {
        let (remote, feed) = remote::connect(Mixer::new(Arc::clone(sounds), rate));
        remote.set_gain(gain);
        self.play((!sounds.is_empty()).then_some(feed));
        if !sounds.is_empty() && self.is_missing() {
            progress.notice(
                "there is no sound device, so the game plays without sound until there is one",
            );
        }
        remote
    }

    /// In place of whatever it was playing. With none, the device is closed.
    pub(super) fn play(&self, feed: Option<Feed>) {
        self.found.try_iter().for_each(drop);
        let _ = self.feeds.send(feed);
    }

    /// Waits a moment for the device. One that is merely slow counts as there.
    fn is_missing(&self) -> bool {
        self.found.recv_timeout(Duration::from_secs(1)) == Ok(false)
    }
}

/// Plays one feed on whichever device is the default. Returns the next feed, or none when it is to end.
fn serve(
    mut feed: Feed,
    incoming: &Receiver<Option<Feed>>,
    report: &Sender<bool>,
) -> Option<Option<Feed>> {
    let mut report = Some(report);
    let wait = |interval| match incoming.recv_timeout(interval) {
        Err(RecvTimeoutError::Timeout) => None,
        next => Some(next.ok()),
    };
    loop {
        let (opened, mut mixed_until) = (Output::open(), Instant::now());
        report.take().map(|report| report.send(opened.is_ok()));
        if let Ok(output) = opened {
            let (give_back, given_back) = channel::unbounded();
            output.sink.mixer().add(
                Stream::new(
                    feed,
                    output.sink.config().sample_rate(),
                    Arc::clone(&output.is_pulling),
                    give_back,
                )
                .ok()?,
            );
            loop {
                match wait(CHECK_INTERVAL) {
                    Some(next) => return next,
                    None if !output.is_working() => break,
                    None => {}
                }
            }
            drop(output);
            (feed, mixed_until) = (given_back.recv().ok()?, Instant::now());
        }
        // The mix goes on unheard, so that loops keep their place and no old one-shot waits for the next device.
        for _ in 0..CHECK_INTERVAL.as_millis() / SILENT_INTERVAL.as_millis() {
            if let Some(next) = wait(SILENT_INTERVAL) {
                return next;
            }
            let passed =
                std::mem::replace(&mut mixed_until, Instant::now()).elapsed().min(CHECK_INTERVAL);
            feed.skip((passed.as_secs_f64() * f64::from(SAMPLE_RATE)) as usize);
        }
    }
}

struct Output {
    sink: MixerDeviceSink,
    device: Option<cpal::DeviceId>,
    is_pulling: Arc<AtomicBool>,
    has_failed: Arc<AtomicBool>,
    opened: Instant,
}

impl Output {
    fn open() -> Result<Self> {
        let (device, has_failed) = (
            cpal::default_host().default_output_device().context("no device")?,
            Arc::<AtomicBool>::default(),
        );
        let builder = || {
            let has_failed = Arc::clone(&has_failed);
            // Anything less, such as an underrun, is no reason to print or to start again.
            let note = move |error: cpal::Error| {
                _ = has_failed.fetch_or(
                    matches!(
                        error.kind(),
                        ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated
                    ),
                    Relaxed,
                )
            };
            DeviceSinkBuilder::from_device(device.clone())
                .map(|builder| builder.with_error_callback(note))
        };
        let small = BufferSize::Fixed(DEVICE_BUFFER);
        let mut sink = builder()?
            .with_channels(STEREO)
            .with_sample_rate(MIXER_RATE)
            .with_buffer_size(small)
            .open_stream()
            .or_else(|_| builder()?.with_buffer_size(small).open_stream())
            .or_else(|_| builder()?.open_sink_or_fallback())?;
        sink.log_on_drop(false);
        Ok(Self {
            sink,
            device: device.id().ok(),
            is_pulling: Arc::default(),
            has_failed,
            opened: Instant::now(),
        })
    }

    /// A device that has gone may say so, or may only stop asking for samples. Some are slow to start.
    fn is_working(&self) -> bool {
        let is_default =
            cpal::default_host().default_output_device().and_then(|device| device.id().ok())
                == self.device;
        let is_alive =
            self.is_pulling.swap(false, Relaxed) || self.opened.elapsed() < 3 * CHECK_INTERVAL;
        is_default && is_alive && !self.has_failed.load(Relaxed)
    }
}

/// The mix at the device's rate. rodio would resample by linear interpolation, which is audible.
struct Stream {
    /// It is given back when the stream is dropped.
    feed: Option<Feed>,
    give_back: Sender<Feed>,
    is_pulling: Arc<AtomicBool>,
    rate: NonZero<u32>,
    resampler: Option<Resampler>,
    block: Vec<f32>,
    position: usize,
}

impl Stream {
    fn new(
        feed: Feed,
        rate: NonZero<u32>,
        is_pulling: Arc<AtomicBool>,
        give_back: Sender<Feed>,
    ) -> Result<Self> {
        let ratio = f64::from(rate.get()) / f64::from(SAMPLE_RATE);
        let resampler = (rate != MIXER_RATE).then(|| Resampler::new(ratio, 2)).transpose()?;
        let length = resampler.as_ref().map_or(2 * BLOCK, Resampler::chunk_length);
        Ok(Self {
            feed: Some(feed),
            give_back,
            is_pulling,
            rate,
            resampler,
            block: vec![0.0; length],
            position: length,
        })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(feed) = self.feed.take() {
            let _ = self.give_back.send(feed);
        }
    }
}

impl Iterator for Stream {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        if self.position == self.block.len() {
            self.position = 0;
            self.is_pulling.store(true, Relaxed);
            let feed = self.feed.as_mut()?;
            let mut mix = |samples: &mut [f32]| {
                feed.render(samples.as_chunks_mut().0);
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
    use crate::pack::testing::TestPack;
    use crate::playback::cue::Cue;
    use crate::playback::mixer::{Mixer, remote};

    #[test]
    fn a_device_at_another_rate_hears_a_clean_tone() {
        let tone = |rate: u32, at: usize| TAU * 10_000.0 * at as f64 / f64::from(rate);
        let pack = TestPack::with_sounds(&[(0..96_000)
            .map(|at| 0.5 * tone(48_000, at).sin() as f32)
            .collect()]);
        for rate in [44_100, 48_000, 96_000] {
            let (mut remote, feed) =
                remote::connect(Mixer::new(pack.sounds().unwrap().into(), pack.frame_rate()));
            remote.send(&[Cue::Shot(0)]);
            let stream = Stream::new(
                feed,
                NonZero::new(rate).unwrap(),
                Arc::default(),
                channel::unbounded().0,
            )
            .unwrap();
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
