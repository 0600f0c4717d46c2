//! A benchmark's player. It picks any control at the last moment, so no guess at its next move helps.

use super::IDLE;
use super::input::{Input, Source};

const SOURCE: Source = Source::Pad(u32::MAX);

pub(super) struct RandomBot {
    random: fastrand::Rng,
    pub ticks_left: u64,
}

impl RandomBot {
    pub(super) fn new(ticks: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(1), ticks_left: ticks }
    }

    /// Call before each tick.
    pub(super) fn steer(&mut self, input: &mut Input, controls: usize) {
        self.ticks_left -= 1;
        input.release(SOURCE);
        input.forget_taps();
        match self.random.usize(..controls) {
            IDLE => {}
            control => input.press(SOURCE, control),
        }
    }
}
