use std::path::PathBuf;

use anyhow::Result;

use super::game::{ChangedGameOption, GameOptions};
use super::{Terminal, print, print_json};
use crate::pack::Pack;
use crate::study::evaluate::{Options, evaluate};
use crate::support::output::Outputs;
use crate::support::progress::Progress;

/// Measure the smoothness, responsiveness and fairness of packs beside their live game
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
    /// How many attempts at a win to measure agreement by
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(..=10_000))]
    attempts: u16,
    /// Write the first attempts that disagree into this folder, as controls files
    #[arg(long, value_name = "DIR")]
    disagreements: Option<PathBuf>,
    /// For the generated traces and the attempts
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The least difference in position that a player sees, in the game's units [default: 0.05, scaled if they are very small or large]
    #[arg(long, value_name = "DISTANCE", value_parser = parse_distance)]
    visible: Option<f64>,
    /// Draw tradeoff.svg, traces.svg, states.svg and agreement.svg into this folder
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
    #[command(flatten)]
    changed: ChangedGameOption,
}

impl Evaluate {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let packs = self.packs.iter().map(Pack::open).collect::<Result<Vec<_>, _>>()?;
        let outputs = Outputs::new(self.force, self.packs.iter().chain(&self.controls));
        self.plots
            .iter()
            .chain(&self.disagreements)
            .try_for_each(|folder| outputs.folder(folder))?;
        let options = Options {
            generated: self.traces.into(),
            recorded: self.controls,
            attempts: self.attempts.into(),
            seed: self.seed,
            visible: self.visible,
            changed_game: self.changed.choice(),
        };
        let evaluation = evaluate(&*self.game.start(terminal)?, &packs, &options, terminal)?;
        if let Some(folder) = &self.plots {
            for (name, svg) in evaluation.plots(&packs)? {
                outputs.write_in_folder(&folder.join(name), svg.as_bytes())?;
            }
        }
        if let Some(folder) = &self.disagreements {
            for (name, text) in evaluation.disagreement_files(&packs)? {
                outputs.write_in_folder(&folder.join(name), &text)?;
            }
        }
        terminal.clear();
        if self.json {
            return print_json(&evaluation);
        }
        print(&evaluation.table())?;
        let notes = [evaluation.agreement_in_words(), evaluation.state_jerk_in_words()];
        notes.iter().flatten().for_each(|words| terminal.notice(words));
        terminal.notice(&evaluation.lost_taps_at_60());
        Ok(())
    }
}

fn parse_distance(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|distance: &f64| distance.is_finite() && *distance > 0.0)
        .ok_or_else(|| "a distance is a number above 0".to_owned())
}
