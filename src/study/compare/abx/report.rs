//! `compare report`: the scores in results files, as JSON, text and a plot.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::late_frames::{LateFrameCounts, LateFrames};
use super::read;
use super::score::{AnswerCounts, Score, Scores, TrialKind};
use crate::study::plot::{Axis, Figure, colour};
use crate::support::progress::Progress;
use crate::support::text::{counted, one_line};

/// The SVG plot has a row for at most this many participants, and then the pooled rows.
const PLOTTED_PARTICIPANTS: usize = 200;
/// The widths, in characters, of the text report's bars and names. A bar has a character for each 2.5%.
const PLOT_WIDTH: usize = 41;
const NAME_WIDTH: usize = 24;

#[derive(Serialize)]
pub(crate) struct Participant {
    pub participant: String,
    #[serde(flatten)]
    pub scores: Scores,
    /// The number of scored trials that were planned and never answered.
    pub unanswered: u64,
}

#[derive(Serialize)]
pub(crate) struct Report {
    #[serde(flatten)]
    pub all: Scores,
    /// The participants, in order of first appearance.
    pub participants: Vec<Participant>,
    /// One entry for each pair of arms whose scored trials record late frames.
    pub late_frames: Vec<LateFrames>,
}

/// The counts of one participant, while the files are read.
#[derive(Default)]
struct ParticipantCounts {
    answers: AnswerCounts,
    /// The number of planned trials that each of the participant's tests still lacks.
    unanswered: HashMap<String, u64>,
}

pub(crate) fn report(files: &[PathBuf], progress: &dyn Progress) -> Result<Report> {
    let mut all = AnswerCounts::default();
    let mut people = IndexMap::<String, ParticipantCounts>::new();
    let mut late_frames = LateFrameCounts::default();
    read::read(files, progress, |row| {
        let person = people.entry(row.participant.to_owned()).or_default();
        all.add(row.kind, row.is_correct);
        person.answers.add(row.kind, row.is_correct);
        if let Some(count) = row.late_frames.filter(|_| row.kind == TrialKind::Test) {
            late_frames.add(row.participant, row.arms, row.x, count);
        }
        if let Some(planned) = row.planned {
            let left = person.unanswered.entry(row.test.to_owned()).or_insert(planned);
            *left = left.saturating_sub(u64::from(row.kind == TrialKind::Test));
        }
    })?;
    let describe = |(participant, counts): (String, ParticipantCounts)| Participant {
        participant,
        scores: counts.answers.scores(),
        unanswered: counts.unanswered.values().sum(),
    };
    let late_frames = late_frames.by_pair();
    late_frames.iter().filter_map(LateFrames::warning).for_each(|text| progress.warning(&text));
    let participants = people.into_iter().map(describe).collect();
    Ok(Report { all: all.scores(), participants, late_frames })
}

impl Report {
    /// Returns the rows that pool all participants: the scored trials, and each kind of control.
    fn pooled(&self) -> impl Iterator<Item = (&str, Score)> {
        let Scores { test, identical, coarse, .. } = self.all;
        let rows = [("all", Some(test)), ("identical pair", identical), ("coarse graph", coarse)];
        rows.into_iter().filter_map(|(name, score)| Some((name, score?)))
    }

    pub(crate) fn text(&self) -> String {
        let short = |name: &str| one_line(name).chars().take(NAME_WIDTH).collect::<String>();
        let people = self.participants.iter().map(|one| (short(&one.participant), one.scores.test));
        let pooled = self.pooled().map(|(name, score)| (name.to_owned(), score));
        let rows: Vec<(String, Score)> = people.chain(pooled).collect();
        let width =
            rows.iter().map(|(name, _)| name.chars().count()).fold("participant".len(), usize::max);
        let mut lines = vec![format!(
            "{:width$}  {:>12}  {:>7}  {:12}  {:19}{:18}100%",
            "participant", "correct", "p", "95% interval", "0%", "50%"
        )];
        for (name, score) in rows {
            let [low, high] = score.bounds();
            let correct = format!("{} of {}", score.correct, score.trials);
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
            let trials = counted(self.all.practice_trials, "practice trial");
            lines.push(format!("Not scored: {trials}."));
        }
        if self.all.identical.is_some_and(|score| score.is_significant()) {
            lines.push("The identical pair was told apart more often than guessing would. Look for something that gives X away.".to_owned());
        }
        if self.all.coarse.is_some_and(|score| !score.is_significant()) {
            lines.push("The coarse graph was not shown to be told apart, so a null result above says little.".to_owned());
        }
        for one in self.participants.iter().filter(|one| one.unanswered > 0) {
            let name = short(&one.participant);
            let trials = counted(one.unanswered, "planned trial");
            lines.push(format!("{name} left {trials} unanswered. Their p holds only if stopping had nothing to do with the answers."));
        }
        lines.extend(self.late_frames.iter().map(LateFrames::in_words));
        lines.join("\n")
    }

    /// Returns a plot of each participant's rate with its interval, as SVG.
    pub(crate) fn plot(&self) -> String {
        let people = self.participants.iter().take(PLOTTED_PARTICIPANTS);
        let mut rows: Vec<(&str, Score)> =
            people.map(|one| (one.participant.as_str(), one.scores.test)).collect();
        rows.extend(self.pooled());
        rows.retain(|(_, score)| score.trials > 0);
        rows.reverse();
        let names = rows.iter().map(|(name, score)| {
            let name: String = name.chars().take(20).collect();
            format!("{name}, {} of {}", score.correct, score.trials)
        });
        let across = Axis::covering("correct answers, %", [0.0, 100.0]);
        let up = Axis::of_rows(names.collect());
        let mut figure = Figure::new(860.0).with_margin(240.0);
        figure.legend([(colour(1), "p below 0.05"), (colour(0), "not shown to beat guessing")]);
        let title = "Correct answers, with 95% intervals; guessing gives 50%";
        let mut panel = figure.panel(title, &across, &up, 28.0 * (rows.len() + 1) as f64);
        panel.line([[50.0, -1.0], [50.0, rows.len() as f64]], 1.5, colour(2));
        for (row, (_, score)) in rows.iter().enumerate() {
            let row = row as f64;
            let colour = colour(usize::from(score.is_significant()));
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
