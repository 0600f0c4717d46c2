//! Sums up latencies as their median, 95th and 99th percentiles, and maximum.

use hdrhistogram::Histogram;
use serde::Serialize;

/// The percentiles of some latencies, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Spread {
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

impl Spread {
    /// Returns the exact percentiles, by nearest rank, or `None` if there are no times.
    pub(super) fn of(times: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut times = Vec::from_iter(times);
        times.sort_by(f64::total_cmp);
        let rank = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1];
        (!times.is_empty()).then(|| Self::at(rank))
    }

    fn at(rank: impl Fn(usize) -> f64) -> Self {
        Self { p50: rank(50), p95: rank(95), p99: rank(99), max: rank(100) }
    }

    pub(crate) fn figures(self) -> [f64; 4] {
        [self.p50, self.p95, self.p99, self.max]
    }
}

/// A histogram that holds any number of times in fixed memory. It rounds each up by less than 1%.
pub(super) struct Times(Histogram<u64>);

impl Times {
    pub(super) fn new() -> Self {
        const HOUR_IN_NANOSECONDS: u64 = 3_600_000_000_000;
        Self(Histogram::new_with_max(HOUR_IN_NANOSECONDS, 2).expect("the bounds are valid"))
    }

    pub(super) fn add(&mut self, seconds: f64) {
        self.0.saturating_record((seconds * 1e9) as u64);
    }

    pub(super) fn spread(&self) -> Option<Spread> {
        let rank = |percent| self.0.value_at_percentile(percent as f64) as f64 / 1e6;
        (!self.0.is_empty()).then(|| Spread::at(rank))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_give_the_nearest_rank() {
        let milliseconds = || (1..=200).rev().map(f64::from);
        let exact = Spread::of(milliseconds()).unwrap().figures();
        assert_eq!(exact, [100.0, 190.0, 198.0, 200.0]);
        let mut times = Times::new();
        assert_eq!([times.spread(), Spread::of([])], [None; 2]);
        milliseconds().for_each(|time| times.add(time / 1000.0));
        for (rounded, exact) in times.spread().unwrap().figures().into_iter().zip(exact) {
            assert!((0.999..1.01).contains(&(rounded / exact)), "{rounded} for {exact}");
        }
    }
}
