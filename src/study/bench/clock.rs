//! The clock of `bench play` and its meter, which a test simulates.

use std::time::{Duration, Instant};

/// Times are in seconds.
pub(crate) trait Clock {
    fn now(&self) -> f64;

    /// Returns at once if the time has passed.
    fn sleep_until(&self, time: f64);
}

/// It counts from its instant.
impl Clock for Instant {
    fn now(&self) -> f64 {
        self.elapsed().as_secs_f64()
    }

    fn sleep_until(&self, time: f64) {
        std::thread::sleep(Duration::from_secs_f64((time - self.now()).max(0.0)));
    }
}
