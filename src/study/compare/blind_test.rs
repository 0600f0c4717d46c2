//! A blind test that is under way: its remaining trials, and the score so far.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::abx::{AnswerCounts, Score, Side, TrialKind};
use super::comparison::Comparison;
use super::design::{self, Label, Presentation, TestProgress, Trial};
use super::results::{self, Answered, Conditions, Test};

pub(crate) struct BlindTest {
    test: Test,
    results: PathBuf,
    /// The remaining trials in reverse order, so that the current one is the last.
    trials: Vec<Trial>,
    /// The presentations of the current trial.
    pub presentations: Vec<Presentation>,
    counts: AnswerCounts,
}

impl BlindTest {
    pub(crate) fn new(
        comparison: &Comparison,
        test: Test,
        pair: [usize; 2],
        results: PathBuf,
    ) -> Self {
        let mut trials = design::plan(&test.design, pair, comparison.coarse, test.seed);
        trials.reverse();
        Self { test, results, trials, presentations: Vec::new(), counts: AnswerCounts::default() }
    }

    pub(crate) fn arm(&self, label: Label) -> Option<usize> {
        Some(self.trials.last()?.arm(label))
    }

    pub(crate) fn progress(&self) -> TestProgress {
        let design = self.test.design;
        let number = self.trials.last().map_or(0, |trial| trial.number);
        let is_practice = number <= design.practice;
        let is_played =
            |label| self.presentations.iter().any(|one| one.label == label && one.is_whole);
        TestProgress {
            is_practice,
            number: if is_practice { number } else { number - design.practice },
            count: if is_practice { design.practice } else { design.after_practice() },
            played: [Label::A, Label::B, Label::X].map(is_played),
        }
    }

    /// Saves the answer and moves on. If it cannot be saved, the trial stays, to be answered again.
    pub(crate) fn answer(
        &mut self,
        comparison: &Comparison,
        answer: Side,
        conditions: Conditions,
    ) -> Result<()> {
        let trial = *self.trials.last().context("the test is over")?;
        let Self { test, presentations, .. } = &*self;
        let answered = Answered { comparison, test, trial, answer, presentations, conditions };
        results::append(&self.results, &answered)?;
        self.counts.add(trial.kind, answer == trial.x);
        self.trials.pop();
        self.presentations.clear();
        Ok(())
    }

    /// Returns `None` until the last trial is answered.
    pub(crate) fn score(&self) -> Option<Score> {
        self.trials.is_empty().then(|| self.counts.score(TrialKind::Test))
    }
}
