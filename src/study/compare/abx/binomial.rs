//! The exact binomial test and interval.

/// The chance of at least `correct` successes in `trials`, as a function of the rate of success.
struct Tail {
    correct: u64,
    trials: u64,
    /// The logarithm of the number of ways to get exactly `correct` successes.
    ways: f64,
}

impl Tail {
    fn new(correct: u64, trials: u64) -> Self {
        let factors = 1..=correct.min(trials - correct);
        let ways = factors.map(|at| ((trials + 1 - at) as f64 / at as f64).ln()).sum();
        Self { correct, trials, ways }
    }

    /// Sums the side on which terms shrink from `correct`, so that none overflows and a tiny tail stays exact.
    fn at(&self, rate: f64) -> f64 {
        let k = self.correct as f64;
        let n = self.trials as f64;
        let odds = rate / (1.0 - rate);
        let exactly = (self.ways + k * rate.ln() + (n - k) * (-rate).ln_1p()).exp();
        let beyond = |ratios: &mut dyn Iterator<Item = f64>| {
            let terms = ratios.scan(1.0, |term, ratio| {
                *term *= ratio;
                (*term > 1e-20).then_some(*term)
            });
            exactly * terms.sum::<f64>()
        };
        if k > n * rate {
            let ratio = |at: u64| (n - at as f64) / (at + 1) as f64 * odds;
            exactly + beyond(&mut (self.correct..self.trials).map(ratio))
        } else {
            let ratio = |at: u64| (at + 1) as f64 / (n - at as f64) / odds;
            1.0 - beyond(&mut (0..self.correct).rev().map(ratio))
        }
    }
}

/// Returns the one-sided p-value: the chance that guessing does at least as well.
pub(super) fn p_value(correct: u64, trials: u64) -> f64 {
    Tail::new(correct, trials).at(0.5)
}

/// Returns Clopper and Pearson's two-sided 95% interval for the rate of correct answers.
pub(super) fn interval(correct: u64, trials: u64) -> [f64; 2] {
    [lowest_rate(correct, trials, 0.025), 1.0 - lowest_rate(trials - correct, trials, 0.025)]
}

/// Returns the rate of success at which a score at least this good has the probability `chance`.
pub(super) fn lowest_rate(correct: u64, trials: u64, chance: f64) -> f64 {
    let tail = Tail::new(correct, trials);
    let mut low = 0.0;
    let mut high = 1.0;
    for _ in 0..50 {
        let middle = f64::midpoint(low, high);
        *if tail.at(middle) < chance { &mut low } else { &mut high } = middle;
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_is_the_sum_of_pascals_triangle() {
        let mut row = vec![1u128];
        for trials in 0..=120 {
            for correct in 0..=trials {
                let exact = row[correct..].iter().sum::<u128>() as f64 / 2f64.powi(trials as i32);
                let found = p_value(correct as u64, trials as u64);
                assert!((found / exact - 1.0).abs() < 1e-11, "{correct} of {trials}: {found}");
            }
            row = (0..=row.len())
                .map(|at| row.get(at).unwrap_or(&0) + row.get(at.wrapping_sub(1)).unwrap_or(&0))
                .collect();
        }
        assert_eq!(format!("{:.4} {:.4}", p_value(12, 16), p_value(26, 40)), "0.0384 0.0403");
    }

    /// The expected values are SciPy's.
    #[test]
    fn intervals_and_large_counts_match_a_reference() {
        for (correct, trials, expected) in [
            (12, 16, [0.476_229, 0.927_338]),
            (0, 10, [0.0, 0.308_497]),
            (10, 10, [0.691_503, 1.0]),
            (0, 0, [0.0, 1.0]),
            (501_000, 1_000_000, [0.500_020, 0.501_980]),
        ] {
            let found = interval(correct, trials);
            assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-6), "{found:?}");
        }
        assert!((p_value(501_000, 1_000_000) - 0.022_804).abs() < 1e-6);
    }
}
