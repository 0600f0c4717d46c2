//! The time that reading takes, which a benchmark may lengthen and a test may make up.

use std::ops::Range;
use std::time::{Duration, Instant};

/// In seconds.
pub(super) trait Drive {
    fn now(&self) -> f64;

    /// Returns when a read that began at `since` is over.
    fn finish_read(&self, since: f64, bytes: usize);
}

/// What a memory card takes: 5 ms for each read, and 40 MB/s.
pub(super) fn card_seconds(bytes: usize) -> f64 {
    0.005 + bytes as f64 / 40e6
}

/// Whatever the pack is on.
#[derive(Clone)]
pub(crate) struct Disk {
    origin: Instant,
    slowed: Range<f64>,
}

impl Disk {
    pub(crate) fn as_it_is() -> Self {
        Self::slowed(0.0..0.0)
    }

    /// No faster than a memory card, during these seconds from now.
    pub(crate) fn slowed(slowed: Range<f64>) -> Self {
        Self { origin: Instant::now(), slowed }
    }
}

impl Drive for Disk {
    fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }

    fn finish_read(&self, since: f64, bytes: usize) {
        if self.slowed.contains(&since) {
            let left = since + card_seconds(bytes) - self.now();
            std::thread::sleep(Duration::from_secs_f64(left.max(0.0)));
        }
    }
}
