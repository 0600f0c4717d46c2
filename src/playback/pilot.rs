//! A benchmark's player. It picks any control at the last moment, so no guess at its next move helps.

use super::IDLE;
use super::input::Source;
use super::session::{Phase, Session};
use crate::pack::Pack;

const HAND: Source = Source::Pad(u32::MAX);

pub(crate) struct Pilot {
    random: fastrand::Rng,
    ticks_left: u64,
}

impl Pilot {
    pub(crate) fn new(ticks: u64) -> Self {
        Self { random: fastrand::Rng::with_seed(1), ticks_left: ticks }
    }

    pub(crate) fn ticks_left(&self) -> u64 {
        self.ticks_left
    }

    /// Call before each tick.
    pub(crate) fn steer(&mut self, session: &mut Session, pack: &Pack) {
        self.ticks_left = self.ticks_left.saturating_sub(1);
        let control = self.random.usize(..pack.controls().len());
        session.release(HAND);
        session.forget_taps();
        session.press(HAND, Some(control).filter(|control| *control != IDLE));
    }

    /// Call after each present. A run that has ended begins again, with no break in the pace.
    pub(crate) fn go_on(&self, session: &mut Session) {
        if matches!(session.phase(), Phase::Ended(_)) {
            session.restart(true);
        }
    }
}
