//! Times reads from the disk. A benchmark may lengthen them, and a test may simulate them.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A disk's clock, in seconds.
pub(super) trait Disk {
    fn now(&self) -> f64;

    /// Returns when a read that began at `since` is over.
    fn finish_read(&self, since: f64, bytes: usize);
}

/// Reads that take long, as when a disk wakes up or another program keeps it busy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stalls {
    /// Each read has one chance in this many to stall. It is not zero.
    pub one_in: u32,
    pub seconds: f64,
    pub seed: u64,
}

/// Counts the reads that a benchmark's disk has made.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct ReadCounts {
    pub count: u64,
    pub bytes: u64,
    pub stalled: u64,
}

/// The model of a disk that makes one read at a time, so that a stall holds up every thread's reads.
#[derive(Default)]
pub(super) struct ReadQueue {
    stalls: Option<(Stalls, fastrand::Rng)>,
    free_at: f64,
    pub counts: ReadCounts,
}

impl ReadQueue {
    pub(super) fn new(stalls: Option<Stalls>) -> Self {
        let stalls = stalls.map(|stalls| (stalls, fastrand::Rng::with_seed(stalls.seed)));
        Self { stalls, ..Self::default() }
    }

    /// Returns when a read ends that is asked for at `since`, and that takes `seconds` unless it stalls.
    pub(super) fn end_of_read(&mut self, since: f64, bytes: usize, mut seconds: f64) -> f64 {
        if let Some((stalls, random)) = &mut self.stalls
            && random.u32(..stalls.one_in) == 0
        {
            seconds = seconds.max(stalls.seconds);
            self.counts.stalled += 1;
        }
        self.counts.count += 1;
        self.counts.bytes += bytes as u64;
        self.free_at = self.free_at.max(since) + seconds;
        self.free_at
    }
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
    /// None except in a benchmark.
    queue: Option<Arc<Mutex<ReadQueue>>>,
}

impl RealDisk {
    pub(crate) fn at_full_speed() -> Self {
        Self { origin: Instant::now(), slowed: 0.0..0.0, queue: None }
    }

    /// Counts reads, and makes them no faster than a memory card's during `slowed`, which is in seconds from now.
    pub(crate) fn for_benchmark(slowed: Range<f64>, stalls: Option<Stalls>) -> Self {
        let queue = Some(Arc::new(Mutex::new(ReadQueue::new(stalls))));
        Self { origin: Instant::now(), slowed, queue }
    }

    pub(crate) fn counts(&self) -> ReadCounts {
        self.with_queue(|queue| queue.counts).unwrap_or_default()
    }

    fn with_queue<T>(&self, work: impl FnOnce(&mut ReadQueue) -> T) -> Option<T> {
        Some(work(&mut self.queue.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Disk for RealDisk {
    fn now(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }

    fn finish_read(&self, since: f64, bytes: usize) {
        let seconds = if self.slowed.contains(&since) { card_seconds(bytes) } else { 0.0 };
        if let Some(end) = self.with_queue(|queue| queue.end_of_read(since, bytes, seconds)) {
            std::thread::sleep(Duration::from_secs_f64((end - self.now()).max(0.0)));
        }
    }
}

/// A disk whose reads seem to take no time, so the best tier is always chosen.
#[derive(Clone)]
pub(super) struct UntimedDisk;

impl Disk for UntimedDisk {
    fn now(&self) -> f64 {
        0.0
    }

    fn finish_read(&self, _: f64, _: usize) {}
}
