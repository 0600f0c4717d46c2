//! `compare report`: the scores in results files, as JSON, text and a plot.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::late_frames::{LateFrameTally, LateFrames};
use super::read;
use super::score::{Score, Scores, Tally, TrialKind};
use crate::study::plot::{Axis, Figure, colour};
use crate::support::progress::Progress;
use crate::support::text::{counted, one_line};

/// A plot has a row for each of so many participants, and then one for all.
const PLOTTED_PARTICIPANTS: usize = 200;
/// In characters. The plot has one for each 2.5%.
const PLOT_WIDTH: usize = 41;
const NAME_WIDTH: usize = 24;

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
    /// For each pair of arms whose scored trials give them.
    pub late_frames: Vec<LateFrames>,
}

pub(crate) fn report(files: &[PathBuf], progress: &dyn Progress) -> Result<Report> {
    let (mut all, mut places) = (Tally::default(), HashMap::new());
    let mut people: Vec<(String, Tally, HashMap<String, [u64; 2]>)> = Vec::new();
    let mut late_frames = LateFrameTally::default();
    read::read(files, progress, |row| {
        let place = *places.entry(row.participant.to_owned()).or_insert_with(|| {
            people.push((row.participant.to_owned(), Tally::default(), HashMap::new()));
            people.len() - 1
        });
        let (_, tally, tests) = &mut people[place];
        [&mut all, tally].into_iter().for_each(|tally| tally.add(row.kind, row.is_correct));
        if let Some(count) = row.late_frames.filter(|_| row.kind == TrialKind::Test) {
            late_frames.add(row.participant, row.arms, row.x, count);
        }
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
    let late_frames = late_frames.by_pair();
    late_frames.iter().filter_map(LateFrames::warning).for_each(|text| progress.warning(&text));
    let participants = people.into_iter().map(describe).collect();
    Ok(Report { all: all.scores(), participants, late_frames })
}

impl Report {
    pub(crate) fn text(&self) -> String {
        let short = |name: &str| one_line(name).chars().take(NAME_WIDTH).collect::<String>();
        let people =
            self.participants.iter().map(|one| (short(&one.participant), Some(one.scores.test)));
        let pooled = [
            ("all", Some(self.all.test)),
            ("identical pair", self.all.identical),
            ("coarse graph", self.all.coarse),
        ];
        let rows = people.chain(pooled.map(|(name, score)| (name.to_owned(), score)));
        let rows: Vec<(String, Score)> =
            rows.filter_map(|(name, score)| Some((name, score?))).collect();
        let width =
            rows.iter().map(|(name, _)| name.chars().count()).fold("participant".len(), usize::max);
        let mut lines = vec![format!(
            "{:width$}  {:>12}  {:>7}  {:12}  {:19}{:18}100%",
            "participant", "correct", "p", "95% interval", "0%", "50%"
        )];
        for (name, score) in rows {
            let ([low, high], correct) =
                (score.bounds(), format!("{} of {}", score.correct, score.trials));
            let line = format!(
                "{name:width$}  {correct:>12}  {:>7}  {:12}  {}",
                score.p(),
                format!("{low}% to {high}%"),
                bar(score)
            );
            lines.push(line.trim_end().to_owned());
        }
        lines.extend([String::new(), format!("Over all trials: {}", self.all.test.verdict())]);
        if self.all.practice_trials > 0 {
            lines.push(format!(
                "Not scored: {}.",
                counted(self.all.practice_trials, "practice trial")
            ));
        }
        if self.all.identical.is_some_and(|score| score.is_significant()) {
            lines.push("The identical pair was told apart more often than guessing would. Look for something that gives X away.".to_owned());
        }
        if self.all.coarse.is_some_and(|score| !score.is_significant()) {
            lines.push(
            "The coarse graph was not shown to be told apart, so a null result above says little."
                .to_owned(),
        );
        }
        for one in self.participants.iter().filter(|one| one.unanswered > 0) {
            let (name, trials) =
                (short(&one.participant), counted(one.unanswered, "planned trial"));
            lines.push(format!("{name} left {trials} unanswered. Their p holds only if stopping had nothing to do with the answers."));
        }
        lines.extend(self.late_frames.iter().map(LateFrames::in_words));
        lines.join("\n")
    }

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

fn bar(score: Score) -> String {
    let place = |share: f64| (share * (PLOT_WIDTH - 1) as f64).round() as usize;
    let mark = |at: usize| match at {
        _ if score.trials > 0 && at == place(score.correct as f64 / score.trials as f64) => 'o',
        _ if at == place(0.5) => '|',
        _ if (place(score.ci_low)..=place(score.ci_high)).contains(&at) => '-',
        _ => ' ',
    };
    (0..PLOT_WIDTH).map(mark).collect()
}
