use std::path::PathBuf;

use anyhow::{Context, Result};

use super::game::GameOptions;
use super::{Terminal, print, print_json};
use crate::pack::Pack;
use crate::study::evaluate::{Measures, Options, evaluate};
use crate::support::output::prepare_folder;

/// Measure the smoothness and responsiveness of packs beside their live game
#[derive(clap::Args)]
pub(super) struct Evaluate {
    /// Packs that were tabulated from the game
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// How many traces to generate
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=1000))]
    traces: u16,
    /// Use this controls file as a trace, and generate none. May be repeated
    #[arg(long, value_name = "FILE", conflicts_with = "traces")]
    controls: Vec<PathBuf>,
    /// For the generated traces
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The least difference in position that a player sees, in the game's units
    #[arg(long, value_name = "DISTANCE", default_value_t = 0.05, value_parser = parse_distance)]
    visible: f64,
    /// Draw tradeoff.svg, traces.svg and states.svg into this folder
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// Print the measures as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    game: GameOptions,
}

impl Evaluate {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let packs = self.packs.iter().map(Pack::open).collect::<Result<Vec<_>, _>>()?;
        self.plots.iter().try_for_each(|folder| prepare_folder(folder, self.force))?;
        let options = Options {
            generated: self.traces.into(),
            recorded: self.controls,
            seed: self.seed,
            visible: self.visible,
        };
        let evaluation = evaluate(&*self.game.start(terminal)?, &packs, &options, terminal)?;
        if let Some(folder) = &self.plots {
            for (name, svg) in evaluation.plots(&packs)? {
                let path = folder.join(name);
                std::fs::write(&path, svg).with_context(|| path.display().to_string())?;
            }
        }
        terminal.clear();
        if self.json {
            return print_json(&evaluation);
        }
        let heading = [
            "",
            "states",
            "approx.",
            "jerk",
            "x live",
            "lag",
            "lag 95th",
            "lost taps",
            "latched",
            "drift",
        ]
        .map(str::to_owned);
        let rows: Vec<_> = [heading]
            .into_iter()
            .chain([&evaluation.live].into_iter().chain(&evaluation.packs).map(cells))
            .collect();
        let width =
            |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        for row in &rows {
            let figures: String = (1..row.len())
                .map(|column| format!("  {:>1$}", row[column], width(column)))
                .collect();
            print(&format!("{:1$}{figures}", row[0], width(0)))?;
        }
        Ok(())
    }
}

fn cells(measures: &Measures) -> [String; 10] {
    let cell = |value: Option<f64>, write: fn(f64) -> String| value.map_or("-".to_owned(), write);
    let percent = |share: f64| format!("{:.1}%", share * 100.0);
    let figure = |value: f64| {
        format!(
            "{value:.0$}",
            if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize } else { 0 }
        )
    };
    let lag = |ticks: f64| {
        if ticks > Measures::LONGEST_LAG as f64 {
            format!(">{}", Measures::LONGEST_LAG)
        } else {
            ticks.to_string()
        }
    };
    [
        measures.name.clone(),
        measures.states.map_or("-".to_owned(), |states| states.to_string()),
        cell(measures.approximate_edges, percent),
        cell(measures.jerk, figure),
        cell(measures.jerk_ratio, figure),
        cell(measures.lag_median, lag),
        cell(measures.lag_p95, lag),
        cell(measures.lost_taps, percent),
        cell(measures.lost_taps_with_latch, percent),
        cell(measures.drift, figure),
    ]
}

fn parse_distance(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|distance: &f64| distance.is_finite() && *distance > 0.0)
        .ok_or_else(|| "a distance is a number above 0".to_owned())
}
