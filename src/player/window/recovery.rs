//! Decides what to try after the graphics device is lost, and when to give up. Times are in seconds.

/// How long only hardware is tried. A driver may be slow to come back after sleep or an update, and play
/// would otherwise settle on the software adapter that Windows always offers.
const HARDWARE_WAIT: f64 = 10.0;
const GIVE_UP_AFTER: f64 = 15.0;
/// A replacement that lasts for this time counts as recovered, so its loss begins a new series of tries.
const STEADY: f64 = 5.0;
const RETRY_INTERVAL: f64 = 0.2;
/// The most that one gap between tries adds to the wait, since the machine may have slept in it.
const LONGEST_GAP: f64 = 2.0;

#[derive(Default)]
pub(super) struct Recovery {
    /// When the device was last replaced.
    replaced_at: Option<f64>,
    /// This field and the two below describe the current series of failures.
    has_lost_hardware: bool,
    last_try: Option<f64>,
    waited: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    Wait,
    TryHardware,
    TryAny,
    GiveUp,
}

impl Recovery {
    pub fn lost(&mut self, was_hardware: bool, now: f64) {
        if self.replaced_at.is_none_or(|time| now - time >= STEADY) {
            *self = Self::default();
        }
        self.has_lost_hardware |= was_hardware;
    }

    pub fn step(&mut self, now: f64) -> Step {
        let gap = self.last_try.map(|time| now - time);
        if gap.is_some_and(|gap| gap < RETRY_INTERVAL) {
            return Step::Wait;
        }
        self.last_try = Some(now);
        self.waited += gap.unwrap_or(0.0).min(LONGEST_GAP);
        match self.waited {
            ..HARDWARE_WAIT if self.has_lost_hardware => Step::TryHardware,
            ..GIVE_UP_AFTER => Step::TryAny,
            _ => Step::GiveUp,
        }
    }

    pub fn replaced(&mut self, now: f64) {
        self.replaced_at = Some(now);
    }

    /// Returns the notice to show about a software adapter. Such an adapter is usual in a Linux virtual
    /// machine, but on Windows it means that a driver is missing.
    pub fn software_notice(&self, is_windows: bool) -> Option<&'static str> {
        match self.has_lost_hardware {
            true => Some("software_after_loss"),
            false => is_windows.then_some("software_on_windows"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Step::*;
    use super::*;

    /// Fails every try, and returns each change of step with the second at which it came.
    fn steps(recovery: &mut Recovery, seconds: impl Iterator<Item = u32>) -> Vec<(u32, Step)> {
        let mut steps = Vec::from_iter(seconds.map(|now| (now, recovery.step(now.into()))));
        steps.dedup_by_key(|(_, step)| *step);
        steps
    }

    fn lost(was_hardware: bool) -> Recovery {
        let mut recovery = Recovery::default();
        recovery.lost(was_hardware, 0.0);
        recovery
    }

    #[test]
    fn lost_hardware_is_awaited_for_a_while_and_lost_software_is_not() {
        assert_eq!(steps(&mut lost(true), 0..60), [(0, TryHardware), (10, TryAny), (15, GiveUp)]);
        assert_eq!(steps(&mut lost(false), 0..60), [(0, TryAny), (15, GiveUp)]);
        let mut recovery = lost(true);
        assert_eq!(
            [0.0, 0.01, 0.25].map(|now| recovery.step(now)),
            [TryHardware, Wait, TryHardware]
        );
    }

    #[test]
    fn sleep_does_not_use_up_the_wait_and_slow_tries_do() {
        let across_sleep = steps(&mut lost(true), (0..2).chain(3600..3660));
        assert_eq!(across_sleep, [(0, TryHardware), (3607, TryAny), (3612, GiveUp)]);
        let slow = steps(&mut lost(true), (0..90).step_by(6));
        assert_eq!(slow, [(0, TryHardware), (30, TryAny), (48, GiveUp)]);
    }

    #[test]
    fn a_device_that_keeps_failing_is_given_up_and_one_that_lasts_is_not() {
        for (lifetime, is_given_up) in [(1.0, true), (STEADY, false)] {
            let mut recovery = Recovery::default();
            let gives_up = (0..60).map(|count| f64::from(count) * lifetime).any(|now| {
                recovery.lost(true, now);
                let step = recovery.step(now);
                recovery.replaced(now);
                step == GiveUp
            });
            assert_eq!(gives_up, is_given_up);
        }
    }

    #[test]
    fn software_is_remarked_on_after_hardware_and_always_on_windows() {
        assert_eq!(lost(true).software_notice(false), Some("software_after_loss"));
        assert_eq!(Recovery::default().software_notice(true), Some("software_on_windows"));
        assert_eq!(lost(false).software_notice(false), None);
    }
}
