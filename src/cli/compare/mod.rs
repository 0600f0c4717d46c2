//! A/B play, and the report on its blind tests.

mod report;

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::Resettable;
use clap::value_parser;

use super::Terminal;
use super::game::{ChangedGameOption, GameOptions};
use super::values::parse_size;
use crate::study::compare::design::{Design, LONGEST_NAME, MOST_SECONDS, MOST_TRIALS};
use crate::study::compare::run::Mode;

/// Play a live game against its tabulations, openly or blind
///
/// With no arguments it compares the live canyon with graphs that are tabulated on the spot.
/// Tab, or the button in the corner, switches arms. Esc goes back.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(mut_arg("game", |game| game.required_unless_present(Resettable::Reset)))]
pub(super) struct Compare {
    #[command(subcommand)]
    report: Option<report::Command>,
    /// Packs that were tabulated from the game, or `live`. The first two are A and B; one pack is B to the live game
    #[arg(value_name = "ARM")]
    arms: Vec<PathBuf>,
    /// Go straight to this, and not to the menu
    #[arg(long)]
    mode: Option<Mode>,
    /// States in each graph that is tabulated on the spot [default: 40000, and more for the lattice]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(2..=5_000_000))]
    budget: Option<u32>,
    /// Draw at the display's rate, between the game's steps
    #[arg(long)]
    tween: bool,
    /// Draw a plain view from above, even if the game has pictures
    #[arg(long)]
    plain: bool,
    /// The window's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Start in fullscreen
    #[arg(long)]
    fullscreen: bool,
    #[command(flatten)]
    study: StudyOptions,
    #[command(flatten)]
    game: GameOptions,
    #[command(flatten)]
    changed: ChangedGameOption,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The blind test")]
struct StudyOptions {
    /// The CSV file that each trial is added to [default: studies/results.csv in your data folder]
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// A name or a number [default: typed in the window]
    #[arg(long, value_name = "NAME", value_parser = parse_name, allow_hyphen_values = true)]
    participant: Option<String>,
    /// Scored trials [default: 16]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(MOST_TRIALS)))]
    trials: Option<u32>,
    /// Trials before those, which are not scored [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MOST_TRIALS)))]
    practice: Option<u32>,
    /// Controls in which A and B are the same arm [default: 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MOST_TRIALS)))]
    identical: Option<u32>,
    /// Controls in which B is a coarse graph [default: 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=i64::from(MOST_TRIALS)))]
    coarse: Option<u32>,
    /// The coarse graph [default: tabulated on the spot]
    #[arg(long, value_name = "PACK")]
    coarse_pack: Option<PathBuf>,
    /// The longest that a segment lasts [default: 5]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    seconds: Option<f64>,
    /// The seed for each X and the order of the controls; each further test adds 1 [default: at random]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
}

impl Compare {
    pub(super) fn run(mut self, terminal: &Terminal) -> Result<()> {
        match self.report.take() {
            Some(report) => report.run(terminal),
            #[cfg(feature = "player")]
            None => self.play(terminal),
            #[cfg(not(feature = "player"))]
            None => anyhow::bail!(super::window::NO_WINDOW),
        }
    }

    #[cfg(feature = "player")]
    fn play(self, terminal: &Terminal) -> Result<()> {
        use crate::player::{self, NoDisplay};
        use crate::study::compare::setup::{self, GameSource};

        let Self { arms, mode, budget, tween, plain, size, fullscreen, study, game, .. } = self;
        let design = study.design();
        let StudyOptions { results, participant, coarse_pack, seed, .. } = study;
        // Trials are added to the file, so it needs no --force.
        let mut outputs =
            crate::support::output::Outputs::new(true, arms.iter().chain(&coarse_pack));
        results.iter().try_for_each(|results| outputs.claim(results))?;
        let options = setup::Options {
            arms,
            mode,
            budget,
            tween,
            plain,
            design,
            results,
            participant,
            coarse_pack,
            seed,
            changed_game: self.changed.choice(),
        };
        let source = |pack: Option<&_>| match game.prepare(terminal)? {
            launch if !launch.command.is_empty() => Ok(GameSource::Program(launch)),
            _ => crate::demo::library::compared(game.game, pack),
        };
        let opening = Some(setup::prepare(options, source, terminal)?);
        terminal.clear();
        let options = player::Options { size, fullscreen, opening, ..Default::default() };
        match super::window::open(options, terminal) {
            Err(error) if error.is::<NoDisplay>() => anyhow::bail!(
                "there is no display to open a window on; `mutoscope evaluate` compares packs with their game without one"
            ),
            played => played.map(drop),
        }
    }
}

impl StudyOptions {
    fn design(&self) -> Design {
        let usual = Design::default();
        Design {
            trials: self.trials.unwrap_or(usual.trials),
            practice: self.practice.unwrap_or(usual.practice),
            identical: self.identical.unwrap_or(usual.identical),
            coarse: self.coarse.unwrap_or(usual.coarse),
            seconds: self.seconds.unwrap_or(usual.seconds),
        }
    }
}

fn parse_name(text: &str) -> Result<String, String> {
    let name = crate::support::text::trim(text);
    match (1..=LONGEST_NAME).contains(&name.chars().count()) && !name.contains(char::is_control) {
        true => Ok(name.to_owned()),
        false => Err(format!("a name is one line of 1 to {LONGEST_NAME} characters")),
    }
}

fn parse_seconds(text: &str) -> Result<f64, String> {
    let seconds = text.trim().parse().ok().filter(|seconds| (0.1..=MOST_SECONDS).contains(seconds));
    seconds.ok_or_else(|| format!("a segment lasts from 0.1 to {MOST_SECONDS} seconds"))
}
