//! The clock of `bench play` and its meter, which a test simulates.

use std::time::{Duration, Instant};

/// A clock whose times are in seconds.
pub(crate) trait Clock {
    fn now(&self) -> f64;

    /// Sleeps until `time`, or returns at once if that has passed.
    fn sleep_until(&self, time: f64);
}

/// The real clock, which counts from this instant.
impl Clock for Instant {
    fn now(&self) -> f64 {
        self.elapsed().as_secs_f64()
    }

    fn sleep_until(&self, time: f64) {
        std::thread::sleep(Duration::from_secs_f64((time - self.now()).max(0.0)));
    }
}
