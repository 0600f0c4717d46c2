//! The bot that steers a benchmark. It picks a random control at the last moment, so prediction cannot help.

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

    /// Presses the control for the next tick. Call this before each tick.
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
