//! Learns the display's refresh from the moments at which it hands back buffers.
//!
//! The rate that the system reports is never used: Windows rounds 59.94 down to 59, and a present
//! may not wait for the display at all.

/// The number of first presents that only fill the swap chain, and so are not timed.
const SETTLING: usize = 3;
const PROBE: usize = 16;
const RETRY_SECONDS: f64 = 2.0;
/// The refresh periods that are believed, from 500 Hz down to 20 Hz.
const PERIODS: std::ops::RangeInclusive<f64> = 0.002..=0.05;
/// How far from its refresh a wake-up may be, in periods.
const TOLERANCE: f64 = 0.3;
const PHASE_GAIN: f64 = 0.1;
const PERIOD_GAIN: f64 = 0.003;

/// A refresh of the display, with the scheduler's jitter filtered out. Times are in seconds.
#[derive(Clone, Copy)]
pub(super) struct Refresh {
    pub time: f64,
    pub period: f64,
    /// The number of refreshes since the last buffer. More than one means that some were missed.
    pub elapsed: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Display {
    /// Presents do not follow the display, so a timer keeps the pace.
    Free { retry_at: f64 },
    /// Presents go back to back, to see whether the display paces them.
    Probing { times: [f64; SETTLING + PROBE + 1], count: usize },
    /// `misfits` has a bit for each of the last eight presents that missed its refresh.
    Locked { refresh: Refresh, misfits: u8 },
}

impl Display {
    pub(super) const NEVER_LOCKS: Self = Self::Free { retry_at: f64::INFINITY };
    pub(super) const UNKNOWN: Self = Self::Probing { times: [0.0; SETTLING + PROBE + 1], count: 0 };

    /// Takes the time at which a buffer came back. Returns its refresh, if the display is known.
    pub(super) fn observe(&mut self, now: f64) -> Option<Refresh> {
        match self {
            Self::Free { retry_at } if now >= *retry_at => *self = Self::UNKNOWN,
            Self::Free { .. } => {}
            Self::Probing { times, count } => {
                times[*count] = now;
                *count += 1;
                if *count == times.len() {
                    *self = match steady_period(&times[SETTLING..]) {
                        Some(period) => Self::Locked {
                            refresh: Refresh { time: now, period, elapsed: 1.0 },
                            misfits: 0,
                        },
                        None => Self::Free { retry_at: now + RETRY_SECONDS },
                    };
                }
            }
            Self::Locked { refresh, misfits } => {
                let fits = refresh.follow(now);
                *misfits = *misfits << 1 | u8::from(!fits);
                if misfits.count_ones() < 4 {
                    return Some(*refresh);
                }
                *self = Self::UNKNOWN;
            }
        }
        None
    }
}

impl Refresh {
    /// Moves to the refresh nearest `now`, as a phase-locked loop. Returns true if `now` fits the very next
    /// one.
    fn follow(&mut self, now: f64) -> bool {
        self.elapsed = ((now - self.time) / self.period).round().max(0.0);
        self.time += self.elapsed * self.period;
        let error = now - self.time;
        let fits = self.elapsed == 1.0 && error.abs() < TOLERANCE * self.period;
        if fits {
            self.time += PHASE_GAIN * error;
            self.period += PERIOD_GAIN * error;
        }
        fits
    }
}

/// Returns the mean of the intervals near the median, if at least three in four are near it.
fn steady_period(times: &[f64]) -> Option<f64> {
    let mut intervals: [f64; PROBE] = std::array::from_fn(|at| times[at + 1] - times[at]);
    intervals.sort_unstable_by(f64::total_cmp);
    let median = intervals[PROBE / 2];
    let steady =
        intervals.iter().filter(|interval| (*interval - median).abs() < TOLERANCE * median);
    let count = steady.clone().count();
    (count * 4 >= PROBE * 3 && PERIODS.contains(&median))
        .then(|| steady.sum::<f64>() / count as f64)
}
