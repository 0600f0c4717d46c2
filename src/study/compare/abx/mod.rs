//! What the answers of blind tests show. docs/compare.md explains the figures.

mod binomial;
mod read;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::study::plot::{Axis, Figure, colour};
use crate::support::progress::Progress;

const SIGNIFICANCE: f64 = 0.05;
/// A plot has a row for each of so many participants, and then one for all.
const PLOTTED_PARTICIPANTS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Side {
    A,
    B,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TrialKind {
    /// Only these are scored.
    Test,
    Practice,
    /// A against itself, which nobody should be able to tell.
    Identical,
    /// A against a coarse graph, which anybody should.
    Coarse,
}

impl TrialKind {
    const ALL: [Self; 4] = [Self::Test, Self::Practice, Self::Identical, Self::Coarse];

    pub(crate) fn name(self) -> &'static str {
        ["test", "practice", "identical", "coarse"][self as usize]
    }
}

/// Correct answers and all answers, for each kind of trial.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally([[u64; 2]; 4]);

impl Tally {
    pub(crate) fn add(&mut self, kind: TrialKind, is_correct: bool) {
        self.0[kind as usize][0] += u64::from(is_correct);
        self.0[kind as usize][1] += 1;
    }

    pub(crate) fn score(&self, kind: TrialKind) -> Score {
        let [correct, trials] = self.0[kind as usize];
        let [ci_low, ci_high] = binomial::interval(correct, trials);
        Score { correct, trials, p_value: binomial::p_value(correct, trials), ci_low, ci_high }
    }

    fn scores(&self) -> Scores {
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

    /// In whole percent, rounded outward.
    pub(crate) fn bounds(&self) -> [f64; 2] {
        [(100.0 * self.ci_low).floor(), (100.0 * self.ci_high).ceil()]
    }

    /// A test can fail to find a difference, but it cannot find that there is none.
    pub(crate) fn verdict(&self) -> String {
        // One-sided, as the test is, so that the bound cannot contradict it.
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

#[derive(Serialize)]
pub(crate) struct Participant {
    pub participant: String,
    #[serde(flatten)]
    pub scores: Scores,
    /// Scored trials that were planned and never answered.
    pub unanswered: u64,
}

#[derive(Serialize)]
pub(crate) struct Report {
    #[serde(flatten)]
    pub all: Scores,
    /// In order of first appearance.
    pub participants: Vec<Participant>,
}

pub(crate) fn report(files: &[PathBuf], progress: &dyn Progress) -> Result<Report> {
    let (mut all, mut places) = (Tally::default(), HashMap::new());
    let mut people: Vec<(String, Tally, HashMap<String, [u64; 2]>)> = Vec::new();
    read::read(files, progress, |row| {
        let place = *places.entry(row.participant.to_owned()).or_insert_with(|| {
            people.push((row.participant.to_owned(), Tally::default(), HashMap::new()));
            people.len() - 1
        });
        let (_, tally, tests) = &mut people[place];
        [&mut all, tally].into_iter().for_each(|tally| tally.add(row.kind, row.is_correct));
        if let Some(planned) = row.planned {
            tests.entry(row.test.to_owned()).or_insert([planned, 0])[1] +=
                u64::from(row.kind == TrialKind::Test);
        }
    })?;
    let describe =
        |(participant, tally, tests): (String, Tally, HashMap<_, [u64; 2]>)| Participant {
            participant,
            scores: tally.scores(),
            unanswered: tests.values().map(|[planned, given]| planned.saturating_sub(*given)).sum(),
        };
    Ok(Report { all: all.scores(), participants: people.into_iter().map(describe).collect() })
}

impl Report {
    /// Each participant's rate with its interval, as SVG.
    pub(crate) fn plot(&self) -> String {
        let people = self.participants.iter().take(PLOTTED_PARTICIPANTS);
        let mut rows: Vec<(&str, Score)> =
            people.map(|one| (one.participant.as_str(), one.scores.test)).collect();
        let pooled = [
            ("all", Some(self.all.test)),
            ("identical pair", self.all.identical),
            ("coarse graph", self.all.coarse),
        ];
        rows.extend(pooled.into_iter().filter_map(|(name, score)| Some((name, score?))));
        rows.retain(|(_, score)| score.trials > 0);
        rows.reverse();
        let names = rows.iter().map(|(name, score)| {
            format!(
                "{}, {} of {}",
                name.chars().take(20).collect::<String>(),
                score.correct,
                score.trials
            )
        });
        let (across, up) =
            (Axis::covering("correct answers, %", [0.0, 100.0]), Axis::of_rows(names.collect()));
        let mut figure = Figure::new(860.0).with_margin(240.0);
        figure.legend(
            [(colour(1), "p below 0.05"), (colour(0), "not shown to beat guessing")].into_iter(),
        );
        let title = "Correct answers, with 95% intervals; guessing gives 50%";
        let mut panel = figure.panel(title, &across, &up, 28.0 * (rows.len() + 1) as f64);
        panel.line([[50.0, -1.0], [50.0, rows.len() as f64]], 1.5, colour(2));
        for (row, (_, score)) in rows.iter().enumerate() {
            let (row, colour) = (row as f64, colour(usize::from(score.is_significant())));
            panel.line([[100.0 * score.ci_low, row], [100.0 * score.ci_high, row]], 3.0, colour);
            panel.dots([[100.0 * score.correct as f64 / score.trials as f64, row]], 6.0, colour);
        }
        figure.finish()
    }
}
