//! A look-ahead limiter, which turns the whole mix down before a peak arrives, so that nothing clips.

use super::voice::Stereo;

/// The samples (4 ms) over which the gain comes down. The mix is delayed by the same time.
pub(crate) const LOOKAHEAD: usize = 192;
const CEILING: f32 = 0.97;
/// The samples (250 ms) for which the gain is held, so it is steady through low notes and their beats.
const HOLD: u32 = 12_000;
/// The factor by which the gain recovers on each sample, which is about 20 dB a second.
const RELEASE: f32 = 1.000_05;

pub(super) struct Limiter {
    delayed: [Stereo; LOOKAHEAD],
    gains: [f32; LOOKAHEAD],
    gain_sum: f64,
    at: usize,
    gain: f32,
    /// The most gain that the peaks allow in this period of `HOLD` samples, and in the period before.
    allowed: [f32; 2],
    age: u32,
}

impl Limiter {
    pub(super) fn new() -> Self {
        Self {
            delayed: [[0.0; 2]; LOOKAHEAD],
            gains: [1.0; LOOKAHEAD],
            gain_sum: LOOKAHEAD as f64,
            at: 0,
            gain: 1.0,
            allowed: [1.0; 2],
            age: 0,
        }
    }

    pub(super) fn process(&mut self, input: Stereo) -> Stereo {
        // A damaged sound can hold any float.
        let input = input.map(|sample| if sample.abs() < 1e4 { sample } else { 0.0 });
        let allowed = CEILING / input[0].abs().max(input[1].abs());
        self.allowed[0] = self.allowed[0].min(allowed);
        self.gain = (self.gain * RELEASE).min(self.allowed[0]).min(self.allowed[1]);
        self.age = (self.age + 1) % HOLD;
        if self.age == 0 {
            self.allowed = [1.0, self.allowed[0]];
        }
        self.gain_sum += f64::from(self.gain)
            - f64::from(std::mem::replace(&mut self.gains[self.at], self.gain));
        let output = std::mem::replace(&mut self.delayed[self.at], input);
        self.at = (self.at + 1) % LOOKAHEAD;
        let gain = (self.gain_sum / LOOKAHEAD as f64) as f32;
        output.map(|sample| sample * gain)
    }
}
