//! Counts correct answers, and says what they show.

use serde::Serialize;

use super::binomial;

const SIGNIFICANCE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Side {
    A,
    B,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TrialKind {
    /// A trial that counts toward the score. No other kind does.
    Test,
    Practice,
    /// A control that plays A against itself, which nobody should be able to tell apart.
    Identical,
    /// A control that plays A against a coarse graph, which anybody should be able to tell apart.
    Coarse,
}

impl TrialKind {
    pub(super) const ALL: [Self; 4] = [Self::Test, Self::Practice, Self::Identical, Self::Coarse];

    pub(crate) fn name(self) -> &'static str {
        ["test", "practice", "identical", "coarse"][self as usize]
    }
}

/// The numbers of correct answers and of all answers, for each kind of trial.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AnswerCounts([[u64; 2]; 4]);

impl AnswerCounts {
    pub(crate) fn add(&mut self, kind: TrialKind, is_correct: bool) {
        self.0[kind as usize][0] += u64::from(is_correct);
        self.0[kind as usize][1] += 1;
    }

    pub(crate) fn score(&self, kind: TrialKind) -> Score {
        let [correct, trials] = self.0[kind as usize];
        let [ci_low, ci_high] = binomial::interval(correct, trials);
        Score { correct, trials, p_value: binomial::p_value(correct, trials), ci_low, ci_high }
    }

    pub(super) fn scores(&self) -> Scores {
        let control = |kind| Some(self.score(kind)).filter(|score| score.trials > 0);
        Scores {
            test: self.score(TrialKind::Test),
            practice_trials: self.0[TrialKind::Practice as usize][1],
            identical: control(TrialKind::Identical),
            coarse: control(TrialKind::Coarse),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Score {
    pub correct: u64,
    pub trials: u64,
    pub p_value: f64,
    pub ci_low: f64,
    pub ci_high: f64,
}

impl Score {
    pub(crate) fn is_significant(&self) -> bool {
        self.p_value < SIGNIFICANCE
    }

    pub(crate) fn p(&self) -> String {
        match self.p_value {
            ..1e-300 => "<1e-300".to_owned(),
            p @ ..0.0001 => format!("{p:.1e}"),
            p => format!("{p:.4}"),
        }
    }

    /// Returns the 95% interval in whole percentages, rounded outward.
    pub(crate) fn bounds(&self) -> [f64; 2] {
        [(100.0 * self.ci_low).floor(), (100.0 * self.ci_high).ceil()]
    }

    /// Puts the score in words. A test can fail to find a difference, but cannot show that there is none.
    pub(crate) fn verdict(&self) -> String {
        // The lower bound is one-sided, as the test is, so that the two cannot contradict each other.
        let low = (100.0 * binomial::lowest_rate(self.correct, self.trials, SIGNIFICANCE)).floor();
        let [_, high] = self.bounds();
        match self.is_significant() {
            _ if self.trials == 0 => {
                "There are no scored trials, so nothing is shown either way.".to_owned()
            }
            true => format!(
                "This is better than guessing. The true rate is at least {low}%, with 95% confidence."
            ),
            false => format!(
                "This does not show that the two can be told apart, nor that they cannot. The upper bound on the true rate is {high}%, with 95% confidence."
            ),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Scores {
    #[serde(flatten)]
    pub test: Score,
    pub practice_trials: u64,
    pub identical: Option<Score>,
    pub coarse: Option<Score>,
}
