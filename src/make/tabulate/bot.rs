//! The input of a bot, which is a simulated user who holds random controls for random times.

use fastrand::Rng;

/// The ticks for which a bot holds one control.
pub(super) const HOLDS: std::ops::RangeInclusive<usize> = 4..=24;

#[derive(Clone, Copy, Default)]
pub(crate) struct RandomControl {
    pub held: usize,
    ticks_left: usize,
}

impl RandomControl {
    /// Returns the control for the next tick, out of the game's `controls`.
    pub(crate) fn next(&mut self, controls: usize, random: &mut Rng) -> usize {
        if self.ticks_left == 0 {
            *self = Self { held: random.usize(..controls), ticks_left: random.usize(HOLDS) };
        }
        self.ticks_left -= 1;
        self.held
    }
}
