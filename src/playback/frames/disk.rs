//! How long reading takes. A benchmark may lengthen it, and a test may simulate it.

use std::ops::Range;
use std::time::{Duration, Instant};

/// Times are in seconds.
pub(super) trait Disk {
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
pub(crate) struct RealDisk {
    origin: Instant,
    slowed: Range<f64>,
}

impl RealDisk {
    pub(crate) fn at_full_speed() -> Self {
        Self::slowed(0.0..0.0)
    }

    /// No faster than a memory card, during these seconds from now.
    pub(crate) fn slowed(slowed: Range<f64>) -> Self {
        Self { origin: Instant::now(), slowed }
    }
}

impl Disk for RealDisk {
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

/// Reads seem to take no time, so the best tier is always chosen.
pub(super) struct UntimedDisk;

impl Disk for UntimedDisk {
    fn now(&self) -> f64 {
        0.0
    }

    fn finish_read(&self, _: f64, _: usize) {}
}
