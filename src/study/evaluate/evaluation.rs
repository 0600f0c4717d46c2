//! The result of `evaluate`: as JSON, as a table, and as controls files.

use anyhow::Result;
use serde::Serialize;

use super::divergence::Divergence;
use super::dynamics::Path;
use super::measures::Measures;
use super::projection::Projection;
use crate::pack::Pack;

#[derive(Serialize)]
pub(crate) struct Evaluation {
    pub traces: usize,
    pub live: Measures,
    pub packs: Vec<Measures>,
    /// The traces, and then their reconstructions in each pack.
    #[serde(skip)]
    pub(super) paths: Vec<Vec<Path>>,
    /// Each pack's first attempts that disagree with the game.
    #[serde(skip)]
    pub(super) divergences: Vec<Vec<Divergence>>,
    #[serde(skip)]
    pub(super) view: Projection,
}

impl Evaluation {
    /// Returns the live game's measures, and then each pack's.
    pub(super) fn all(&self) -> impl Iterator<Item = &Measures> {
        [&self.live].into_iter().chain(&self.packs)
    }

    pub(crate) fn table(&self) -> String {
        let mut rows = vec![cells(&self.live).map(|(heading, _)| heading.to_owned())];
        rows.extend(self.all().map(|measures| cells(measures).map(|(_, text)| text)));
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let line = |row: &[String; 10]| {
            let figures: String = (1..row.len())
                .map(|column| format!("  {:>1$}", row[column], width(column)))
                .collect();
            format!("{:1$}{figures}", row[0], width(0))
        };
        Vec::from_iter(rows.iter().map(line)).join("\n")
    }

    /// Describes the lost taps over 60 ticks. They are not in the table, since users' programs rely on its columns.
    pub(crate) fn lost_taps_at_60(&self) -> String {
        let line = |measures: &Measures| {
            let [lost, latched] = [measures.lost_taps_60, measures.lost_taps_60_with_latch]
                .map(|share| cell(share, percent));
            format!("\n  {}: {lost}, latched {latched}", measures.name)
        };
        let lines: String = self.all().map(line).collect();
        format!("the table follows each tap for 30 ticks. Lost taps when followed for 60:{lines}")
    }

    /// Describes each pack's agreement. It is not in the table, since users' programs rely on its columns.
    pub(crate) fn agreement_in_words(&self) -> Option<String> {
        let line = |Measures { name, agreement, .. }: &Measures| {
            Some(format!("\n  {name}: {}", agreement.in_words()?))
        };
        let lines: String = self.packs.iter().map(line).collect::<Option<_>>()?;
        Some(format!("agreement, or the share of attempts that end as in the live game:{lines}"))
    }

    /// Describes the jerk of the states themselves. Returns None unless some pack's states share frames.
    pub(crate) fn state_jerk_in_words(&self) -> Option<String> {
        let line = |measures: &Measures| {
            let [jerk, ratio] =
                [measures.state_jerk, measures.state_jerk_ratio].map(|jerk| cell(jerk, figure));
            format!("\n  {}: {jerk}, or {ratio} times live", measures.name)
        };
        let sharing =
            self.packs.iter().filter(|each| each.assumes_nudge || each.jerk != each.state_jerk);
        let lines =
            Some(sharing.map(line).collect::<String>()).filter(|lines| !lines.is_empty())?;
        Some(format!(
            "the table has the jerk of what is shown. That of the states themselves:{lines}"
        ))
    }

    /// Returns the name and text of two controls files for each disagreement.
    pub(crate) fn disagreement_files(&self, packs: &[Pack]) -> Result<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        for ((measures, pack), number) in self.packs.iter().zip(packs).zip(1..) {
            for (each, attempt) in measures.agreement.first_disagreements.iter().zip(1..) {
                for (side, sequence) in [("live", &each.live), ("graph", &each.graph)] {
                    let mut text = Vec::new();
                    sequence.write(&mut text, pack)?;
                    files.push((format!("pack{number}-{attempt:02}-{side}.txt"), text));
                }
            }
        }
        Ok(files)
    }
}

fn cell(value: Option<f64>, write: fn(f64) -> String) -> String {
    value.map_or("-".to_owned(), write)
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// Writes a number to at least three significant digits.
fn figure(value: f64) -> String {
    if value == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e7).contains(&value) {
        format!("{value:.0$}", (2.0 - value.log10().floor()).max(0.0) as usize)
    } else {
        format!("{value:.2e}")
    }
}

/// Returns each column's heading, with its text in the row of these measures.
fn cells(measures: &Measures) -> [(&'static str, String); 10] {
    let lag = |ticks: f64| {
        if ticks > Measures::LONGEST_LAG as f64 {
            format!(">{}", Measures::LONGEST_LAG)
        } else {
            ticks.to_string()
        }
    };
    [
        ("", measures.name.clone()),
        ("states", measures.states.map_or("-".to_owned(), |states| states.to_string())),
        ("approx.", cell(measures.approximate_edges, percent)),
        ("jerk", cell(measures.jerk, figure)),
        ("x live", cell(measures.jerk_ratio, figure)),
        ("lag", cell(measures.lag_median, lag)),
        ("lag 95th", cell(measures.lag_p95, lag)),
        ("lost taps", cell(measures.lost_taps, percent)),
        ("latched", cell(measures.lost_taps_with_latch, percent)),
        ("drift", cell(measures.drift, figure)),
    ]
}
