//! Times reads from the disk. A benchmark may lengthen them, and a test may simulate them.

use std::ops::Range;
use std::time::{Duration, Instant};

/// A disk's clock, in seconds.
pub(super) trait Disk {
    fn now(&self) -> f64;

    /// Returns when a read that began at `since` is over.
    fn finish_read(&self, since: f64, bytes: usize);
}

/// Returns the seconds that a memory card takes for a read: 5 ms, plus the bytes at 40 MB/s.
pub(super) fn card_seconds(bytes: usize) -> f64 {
    0.005 + bytes as f64 / 40e6
}

/// The disk that really holds the pack.
#[derive(Clone)]
pub(crate) struct RealDisk {
    origin: Instant,
    slowed: Range<f64>,
}

impl RealDisk {
    pub(crate) fn at_full_speed() -> Self {
        Self::slowed(0.0..0.0)
    }

    /// Makes reads no faster than a memory card's during `slowed`, which is in seconds from now.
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

/// A disk whose reads seem to take no time, so the best tier is always chosen.
pub(super) struct UntimedDisk;

impl Disk for UntimedDisk {
    fn now(&self) -> f64 {
        0.0
    }

    fn finish_read(&self, _: f64, _: usize) {}
}
