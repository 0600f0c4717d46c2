//! Notices the timers that start a sound.

use crate::make::game::soundtrack::Soundtrack;
use crate::make::game::{Description, Kind};

/// The timers among some variables that have a sound: each one's position among them, and its bit.
pub(super) struct Events(Vec<(usize, u64)>);

impl Events {
    pub(super) fn among(game: &Description, variables: &[usize]) -> Self {
        let soundtrack = Soundtrack::new(game);
        let event = |(timer, number): (usize, u32)| {
            let own = variables.iter().position(|&at| at == timer)?;
            (!soundtrack.shots(1 << number, None).is_empty()).then_some((own, 1 << number))
        };
        Self(game.of_kind(Kind::Timer).into_iter().zip(0..).filter_map(event).collect())
    }

    /// Returns a bit for each timer that starts in a step, as `Soundtrack::shots` takes them.
    pub(super) fn started(&self, before: &[f64], after: &[f64]) -> u64 {
        let starts = |&&(at, _): &&(usize, u64)| before[at] <= 0.0 && after[at] > 0.0;
        self.0.iter().filter(starts).map(|(_, bit)| bit).sum()
    }
}
