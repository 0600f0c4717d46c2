//! A small synthesiser: the oscillators, filters and envelopes that every sound is built from.

use std::f32::consts::{PI, TAU};

use crate::pack::SAMPLE_RATE;

const RATE: f32 = SAMPLE_RATE as f32;

/// The samples of one channel.
#[derive(Clone)]
pub(super) struct Wave(pub Vec<f32>);

impl Wave {
    /// Makes a wave by sampling a function of the time in seconds.
    pub fn new(seconds: f32, mut sample: impl FnMut(f32) -> f32) -> Self {
        Self((0..(seconds * RATE) as usize).map(|at| sample(at as f32 / RATE)).collect())
    }

    pub fn silence(seconds: f32) -> Self {
        Self::new(seconds, |_| 0.0)
    }

    pub fn noise(seconds: f32, random: &mut fastrand::Rng) -> Self {
        Self::new(seconds, |_| 2.0 * random.f32() - 1.0)
    }

    /// Makes a sine wave whose pitch is a function of time.
    pub fn tone(seconds: f32, hertz: impl Fn(f32) -> f32) -> Self {
        let mut phase = 0.0;
        Self::new(seconds, |time| {
            phase = (phase + hertz(time) / RATE).fract();
            (TAU * phase).sin()
        })
    }

    /// Makes a struck note. Each partial is a ratio to the pitch, and higher ones are fainter and die sooner.
    pub fn struck(hertz: f32, partials: &[f32], ring: f32) -> Self {
        let partial = |time: f32, ratio: f32| {
            (TAU * hertz * ratio * time).sin() * (-time * ratio / ring).exp() / ratio.powf(1.5)
        };
        Self::new(6.0 * ring, |time| {
            partials.iter().map(|&ratio| partial(time, ratio)).sum::<f32>()
                * (time / 0.003).min(1.0)
        })
    }

    pub fn shaped(mut self, gain: impl Fn(f32) -> f32) -> Self {
        self.0.iter_mut().enumerate().for_each(|(at, sample)| *sample *= gain(at as f32 / RATE));
        self
    }

    /// Applies a state-variable band-pass filter, which stays stable while its pitch moves.
    pub fn band(mut self, hertz: impl Fn(f32) -> f32, sharpness: f32) -> Self {
        let mut first = 0.0;
        let mut second = 0.0;
        for (at, sample) in self.0.iter_mut().enumerate() {
            let gain = (PI * hertz(at as f32 / RATE) / RATE).tan();
            let band =
                (first + gain * (*sample - second)) / (1.0 + gain * (gain + 1.0 / sharpness));
            first = 2.0 * band - first;
            second += 2.0 * gain * band;
            *sample = band;
        }
        self
    }

    /// Scales the wave so that its root mean square is `rms`.
    pub fn with_rms(self, rms: f32) -> Self {
        let found =
            (self.0.iter().map(|sample| sample * sample).sum::<f32>() / self.0.len() as f32).sqrt();
        self.shaped(|_| rms / found.max(1e-9))
    }

    /// Mixes in another wave from `start` seconds on. Whatever would run past the end is left out.
    pub fn with(mut self, start: f32, gain: f32, other: &Self) -> Self {
        let samples = self.0.iter_mut().skip((start * RATE) as usize);
        samples.zip(&other.0).for_each(|(sample, other)| *sample += gain * other);
        self
    }

    /// Adds `count` short sounds at random times up to `seconds`, most of them faint.
    pub fn scattered(
        self,
        count: usize,
        seconds: f32,
        random: &mut fastrand::Rng,
        grain: impl Fn(&mut fastrand::Rng) -> Self,
    ) -> Self {
        (0..count).fold(self, |wave, _| {
            wave.with(seconds * random.f32(), random.f32().powi(2), &grain(random))
        })
    }

    /// Adds the echo of the canyon's walls: a few delays that feed back, and get duller each time round.
    pub fn echoing(self, feedback: f32, random: &mut fastrand::Rng) -> Self {
        let mut sum = self.clone();
        for seconds in [0.043, 0.067, 0.101, 0.149, 0.211] {
            let delay = (seconds * (0.9 + 0.2 * random.f32()) * RATE) as usize;
            let mut echo = vec![0.0; self.0.len()];
            let mut dull = 0.0;
            for at in delay..echo.len() {
                dull += 0.35 * (self.0[at - delay] + feedback * echo[at - delay] - dull);
                echo[at] = dull;
            }
            sum = sum.with(0.0, 0.22, &Self(echo));
        }
        sum
    }

    /// Cross-fades the wave's end into its start, at equal power, so that it loops with no click.
    pub fn looped(mut self) -> Self {
        let tail = self.0.split_off(self.0.len() - (0.25 * RATE) as usize);
        for (at, (sample, end)) in self.0.iter_mut().zip(&tail).enumerate() {
            let (rising, falling) = (PI / 2.0 * at as f32 / tail.len() as f32).sin_cos();
            *sample = rising * *sample + falling * end;
        }
        self
    }

    /// Fades the wave in and out, and scales it to `peak`, for a sound that plays once.
    pub fn once(self, peak: f32) -> Self {
        let found = self.0.iter().fold(1e-9, |peak, sample| sample.abs().max(peak));
        let seconds = self.0.len() as f32 / RATE;
        self.shaped(|time| peak / found * (time / 0.002).min((seconds - time) / 0.3).min(1.0))
    }
}

/// Returns an envelope that rises over `attack` seconds, and then decays exponentially.
pub(super) fn swell(attack: f32, decay: f32) -> impl Fn(f32) -> f32 {
    move |time| (time / attack).min(1.0).powi(2) * (-(time - attack).max(0.0) / decay).exp()
}
