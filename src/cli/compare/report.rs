use std::path::PathBuf;

use anyhow::Result;

use crate::cli::{Terminal, print, print_json};
use crate::study::compare::abx::{Report, Score, report};
use crate::support::output::{PendingFile, check_distinct};
use crate::support::text::{counted, one_line};

/// In characters. The plot has one for each 2.5%.
const PLOT_WIDTH: usize = 41;
const NAME_WIDTH: usize = 24;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Score the answers of blind tests
    Report {
        /// CSV files with the columns trial, x and answer
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Draw each participant's interval into this SVG file
        #[arg(long, value_name = "FILE", value_parser = crate::cli::values::parse_svg_path)]
        plot: Option<PathBuf>,
        /// Replace a plot that exists
        #[arg(long)]
        force: bool,
        /// Print the figures as JSON
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let Self::Report { files, plot, force, json } = self;
        files.iter().try_for_each(|file| check_distinct(&[Some(file), plot.as_deref()]))?;
        let plot = plot.map(|path| PendingFile::new(&path, force)).transpose()?;
        let report = report(&files, terminal)?;
        terminal.clear();
        plot.map(|plot| plot.fill(report.plot())).transpose()?;
        if json { print_json(&report) } else { print(&text(&report)) }
    }
}

fn text(report: &Report) -> String {
    let short = |name: &str| one_line(name).chars().take(NAME_WIDTH).collect::<String>();
    let people =
        report.participants.iter().map(|one| (short(&one.participant), Some(one.scores.test)));
    let pooled = [
        ("all", Some(report.all.test)),
        ("identical pair", report.all.identical),
        ("coarse graph", report.all.coarse),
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
    lines.extend([String::new(), format!("Over all trials: {}", report.all.test.verdict())]);
    if report.all.practice_trials > 0 {
        lines.push(format!(
            "Not scored: {}.",
            counted(report.all.practice_trials, "practice trial")
        ));
    }
    if report.all.identical.is_some_and(|score| score.is_significant()) {
        lines.push("The identical pair was told apart more often than guessing would. Look for something that gives X away.".to_owned());
    }
    if report.all.coarse.is_some_and(|score| !score.is_significant()) {
        lines.push(
            "The coarse graph was not shown to be told apart, so a null result above says little."
                .to_owned(),
        );
    }
    for one in report.participants.iter().filter(|one| one.unanswered > 0) {
        let (name, trials) = (short(&one.participant), counted(one.unanswered, "planned trial"));
        lines.push(format!("{name} left {trials} unanswered. Their p holds only if stopping had nothing to do with the answers."));
    }
    lines.join("\n")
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
