//! Chooses the rank at which frames are fetched, from how long reads take. Rank 0 is the best tier that has a
//! frame, and each higher rank is a smaller tier. Times are in seconds.

/// The shares of a tick spent reading at which play moves to a smaller tier, or back to a better one. The gap
/// between the two keeps the rank from flapping.
const FALL_ABOVE: f64 = 0.8;
const CLIMB_BELOW: f64 = 0.6;
/// A frame that is at least this many ticks away causes no fall, since the slow reads may soon pass.
const SAFE_DEPTH: usize = 4;
const PROBE_INTERVAL: f64 = 1.0;
/// The weight of the newest state in the moving average of the branching.
const BRANCHING_WEIGHT: f64 = 0.125;

pub(super) struct TierChooser {
    tick: f64,
    rank: usize,
    /// The times of the last two reads at this rank.
    reads: [f64; 2],
    /// A moving average of the number of new frames that each tick needs.
    branching: Option<f64>,
    next_probe: f64,
}

impl TierChooser {
    pub(super) fn new(tick: f64) -> Self {
        Self { tick, rank: 0, reads: [0.0; 2], branching: None, next_probe: 0.0 }
    }

    pub(super) fn rank(&self) -> usize {
        self.rank
    }

    pub(super) fn entered(&mut self, branches: usize) {
        let mean = self.branching.get_or_insert(branches as f64);
        *mean += BRANCHING_WEIGHT * (branches as f64 - *mean);
    }

    pub(super) fn read(&mut self, seconds: f64) {
        self.reads = [self.reads[1], seconds];
    }

    /// Returns the rank for a frame that is due in `depth` ticks and has `ranks` tiers. A slow disk sends
    /// play straight to the smallest tier: each step down would cost slow reads to judge, and a late frame is
    /// worse than a soft one.
    pub(super) fn choose(
        &mut self,
        now: f64,
        depth: usize,
        ranks: impl FnOnce() -> usize,
    ) -> usize {
        if depth < SAFE_DEPTH && self.load() > FALL_ABOVE {
            let smallest = ranks().saturating_sub(1);
            if smallest > self.rank {
                (self.rank, self.reads, self.next_probe) =
                    (smallest, [0.0; 2], now + PROBE_INTERVAL);
            }
        }
        self.rank
    }

    /// Returns the next better rank, when it is time to try one read there. No read is tried while even the
    /// smaller frames are slow, since it could only make a frame late.
    pub(super) fn probe(&self, now: f64) -> Option<usize> {
        self.rank.checked_sub(1).filter(|_| now >= self.next_probe && self.load() < CLIMB_BELOW)
    }

    pub(super) fn probed(&mut self, now: f64, rank: usize, seconds: f64) {
        self.next_probe = now + PROBE_INTERVAL;
        if self.share(seconds) < CLIMB_BELOW {
            (self.rank, self.reads) = (rank, [seconds; 2]);
        }
    }

    fn load(&self) -> f64 {
        self.share(self.reads[0].midpoint(self.reads[1]))
    }

    fn share(&self, read: f64) -> f64 {
        read * self.branching.unwrap_or(1.0) / self.tick
    }
}
