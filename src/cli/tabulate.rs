use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::game::GameOptions;
use super::{Terminal, print_json};
use crate::make::tabulate::agreement::Agreement;
use crate::make::tabulate::{Algorithm, Options, check_fairness, tabulate_watched};
use crate::pack::{Pack, Summary, limits};
use crate::support::progress::Progress;

/// Turn a game into a pack that has no frames yet
#[derive(clap::Args)]
pub(super) struct Tabulate {
    /// The pack to write, such as game.muto
    #[arg(short, long, value_name = "PACK")]
    output: PathBuf,
    /// The most states that the pack may have. It gets at least 80% of them. By parts, the most cells of one part
    #[arg(long, value_name = "N", value_parser = parse_budget, required_unless_present = "frame_budget")]
    budget: Option<usize>,
    /// The most frames to render. Give either budget or both, and the other is chosen
    #[arg(long, value_name = "F", value_parser = parse_frame_budget)]
    frame_budget: Option<usize>,
    /// [default: parts if the game has any, or else the better in a short trial, of the lattice and of sections or bfs+]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(["parts", "lattice", "sections", "bfs+", "pq"]).try_map(parse_algorithm))]
    algorithm: Option<Algorithm>,
    /// The same seed gives the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Leave the joins between merged states as they are
    #[arg(long)]
    no_smooth: bool,
    /// Ticks from hub to hub [default: 7 for sections, 8 for bfs+]
    #[arg(long, value_name = "TICKS")]
    chain: Option<usize>,
    /// Use this weight for a variable, in place of the game's. May be repeated
    #[arg(long, value_name = "NAME=WEIGHT", value_parser = parse_weight)]
    weight: Vec<(String, f64)>,
    /// How long a run may go on before the game counts as endless [default: twice the budget, from 20000 to 50000]
    #[arg(long, value_name = "TICKS")]
    longest_run: Option<usize>,
    /// By parts, miss no obstacle that is wider than this [default: a 48th of the widest part's range]
    #[arg(long, value_name = "SIZE")]
    smallest_obstacle: Option<f64>,
    /// The game's title [default: that of the pack that is replaced, or the game's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// What the user is to do, shown before the first move [default: that of the pack that is replaced]
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    /// Replace the pack if it exists, and keep each frame whose visible variables are unchanged
    #[arg(long)]
    keep_frames: bool,
    /// Replace the pack if it exists, and discard its frames
    #[arg(long)]
    force: bool,
    /// Print the new pack's summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    game: GameOptions,
}

#[derive(serde::Serialize)]
struct Report {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    agreement: Agreement,
}

impl Tabulate {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let Self { frame_budget, algorithm, seed, chain, force, .. } = self;
        let options = Options {
            budget: self.budget.unwrap_or(0),
            frame_budget,
            algorithm,
            seed,
            smooth: !self.no_smooth,
            chain,
            weights: self.weight,
            longest_run: self.longest_run,
            smallest_obstacle: self.smallest_obstacle,
            title: self.title,
            goal: self.goal,
            keep_frames: self.keep_frames,
            force,
            ..Options::new(0)
        };
        let game = self.game.start(terminal)?;
        tabulate_watched(&*game, &self.output, &options, terminal)?;
        let pack = Pack::open(&self.output)?;
        let agreement = check_fairness(&*game, &pack, terminal).unwrap_or_else(|error| {
            terminal.warning(&format!("agreement was not measured: {error:#}"));
            Agreement::default()
        });
        terminal.clear();
        let summary = Summary::of(&pack)?;
        terminal.say(&format!("Wrote {}: {}", self.output.display(), summary.states_in_brief()));
        if let Some(words) = agreement.in_words() {
            terminal.say(&format!("Agreement with the live game: {words}"));
        }
        if self.json { print_json(&Report { summary, agreement }) } else { Ok(()) }
    }
}

fn parse_algorithm(name: String) -> Result<Algorithm, String> {
    Algorithm::named(&name).ok_or_else(|| format!("{name} is not an algorithm"))
}

pub(super) fn parse_budget(text: &str) -> Result<usize, String> {
    let budget = text
        .replace([',', '_'], "")
        .parse()
        .ok()
        .filter(|budget| (1..=limits::STATES).contains(budget));
    budget
        .ok_or_else(|| format!("a budget is a whole number of states from 1 to {}", limits::STATES))
}

fn parse_frame_budget(text: &str) -> Result<usize, String> {
    parse_budget(text).map_err(|cause| cause.replace("states", "frames"))
}

fn parse_weight(text: &str) -> Result<(String, f64), String> {
    let weight = text
        .rsplit_once('=')
        .and_then(|(name, weight)| Some((name.to_owned(), weight.parse().ok()?)));
    weight
        .filter(|(_, weight)| *weight >= 0.0)
        .ok_or_else(|| "write a variable and a weight of 0 or more, such as vel_x=2".to_owned())
}
