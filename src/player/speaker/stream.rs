//! The mix as the sound device takes it: at its rate, and in callbacks of any size.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use crossbeam::channel::Sender;

use crate::pack::SAMPLE_RATE;
use crate::playback::devices::SoundBuffer;
use crate::playback::mixer::remote::Feed;
use crate::playback::resample::Resampler;

/// The number of sample frames that are mixed at a time, whatever the callback's size.
const BLOCK: usize = 128;
const STEREO: NonZero<u16> = NonZero::new(2).unwrap();
const MIXER_RATE: NonZero<u32> = NonZero::new(SAMPLE_RATE).unwrap();

/// The sizes of the device's callbacks.
#[derive(Default)]
pub(super) struct Callbacks {
    frames: AtomicU32,
    most_frames: AtomicU32,
    any: AtomicBool,
}

impl Callbacks {
    /// Records a callback's size. Each callback calls this first.
    pub fn note(&self, frames: usize) {
        self.frames.store(frames as u32, Relaxed);
        self.most_frames.fetch_max(frames as u32, Relaxed);
        self.any.store(true, Relaxed);
    }

    /// Returns true if the device has called back since the last call of this method.
    pub fn take_any(&self) -> bool {
        self.any.swap(false, Relaxed)
    }
}

/// The mix at the device's rate. rodio would resample by linear interpolation, which is audible.
pub(super) struct Stream {
    /// The feed, which goes back through `give_back` when the stream is dropped.
    feed: Option<Feed>,
    give_back: Sender<Feed>,
    callbacks: Arc<Callbacks>,
    rate: NonZero<u32>,
    resampler: Option<Resampler>,
    block: Vec<f32>,
    position: usize,
}

impl Stream {
    pub fn new(
        feed: Feed,
        rate: NonZero<u32>,
        callbacks: Arc<Callbacks>,
        give_back: Sender<Feed>,
    ) -> Result<Self> {
        let ratio = f64::from(rate.get()) / f64::from(SAMPLE_RATE);
        let resampler = (rate != MIXER_RATE).then(|| Resampler::new(ratio, 2)).transpose()?;
        let length = resampler.as_ref().map_or(2 * BLOCK, Resampler::chunk_length);
        Ok(Self {
            feed: Some(feed),
            give_back,
            callbacks,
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
            let feed = self.feed.as_mut()?;
            feed.set_buffer(SoundBuffer {
                frames: self.callbacks.frames.load(Relaxed),
                most_frames: self.callbacks.most_frames.load(Relaxed),
                sample_rate: self.rate.get(),
            });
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

    use crossbeam::channel;

    use super::*;
    use crate::pack::TrackPosition;
    use crate::pack::testing::TestPack;
    use crate::playback::cue::Cue;
    use crate::playback::mixer::{Mixer, remote};

    fn open(pack: &TestPack, rate: u32, callbacks: Arc<Callbacks>) -> (remote::Remote, Stream) {
        let mixer = Mixer::new(pack.sounds().unwrap().into(), pack.frame_rate());
        let (remote, feed) = remote::connect(mixer);
        let rate = NonZero::new(rate).unwrap();
        (remote, Stream::new(feed, rate, callbacks, channel::unbounded().0).unwrap())
    }

    /// The states' cues come 30 times a second, and the device calls back whenever it has run dry.
    #[test]
    fn a_track_plays_unbroken_through_callbacks_of_any_size() {
        // The sound rises steadily, so a jump shows as a wrong amplitude.
        let amplitude = |seconds: f64| 0.2 * seconds;
        let rising = (0..4 * SAMPLE_RATE).map(|at| amplitude(f64::from(at) / 48_000.0) as f32);
        let pack = TestPack::with_sounds(&[rising.collect()]);
        let patterns: [&[usize]; 7] =
            [&[1], &[441], &[512], &[1056, 480, 480, 0], &[4096], &[100, 9000, 37], &[16_384]];
        for (rate, sizes) in
            [44_100, 48_000].into_iter().flat_map(|rate| patterns.map(|sizes| (rate, sizes)))
        {
            let callbacks = Arc::<Callbacks>::default();
            let (mut remote, mut stream) = open(&pack, rate, Arc::clone(&callbacks));
            let (second, mut left, mut tick) = (rate as usize, Vec::new(), 0);
            for &frames in sizes.iter().cycle() {
                while tick * second <= 30 * left.len() {
                    remote.send(&[Cue::Enter(Some(TrackPosition::new(0, tick as f64 / 30.0)))]);
                    tick += 1;
                }
                callbacks.note(frames);
                left.extend(stream.by_ref().take(2 * frames).collect::<Vec<_>>().iter().step_by(2));
                if left.len() > 3 * second {
                    break;
                }
            }
            let error = |(at, &sample): (usize, &f32)| {
                (f64::from(sample) - amplitude(at as f64 / f64::from(rate))).abs()
            };
            let worst = left.iter().enumerate().skip(second / 10).map(error).fold(0.0, f64::max);
            assert!(worst < amplitude(0.01), "{rate} Hz, {sizes:?}: {worst}");
            let seen = remote.buffer().unwrap();
            assert!(sizes.contains(&(seen.frames as usize)) && seen.sample_rate == rate);
            assert_eq!(Some(&(seen.most_frames as usize)), sizes.iter().max());
        }
    }

    #[test]
    fn a_device_at_another_rate_hears_a_clean_tone() {
        let tone = |rate: u32, at: usize| TAU * 10_000.0 * at as f64 / f64::from(rate);
        let sound = (0..96_000).map(|at| 0.5 * tone(48_000, at).sin() as f32);
        let pack = TestPack::with_sounds(&[sound.collect()]);
        for rate in [44_100, 48_000, 96_000] {
            let (mut remote, stream) = open(&pack, rate, Arc::default());
            remote.send(&[Cue::Shot(0)]);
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
