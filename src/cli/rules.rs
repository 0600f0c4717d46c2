use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::Terminal;
use super::terminal::is_interrupted;
use crate::demo::built_in::BuiltInGame;
use crate::make::game::change::ChangedGame;
use crate::make::game::process::{Launch, ProcessRenderer};
use crate::make::rules::{report, store};
use crate::support::text::counted;

/// Give a finished pack tallies, such as a score or lives, and pickups that change them
#[derive(clap::Args)]
pub(super) struct Rules {
    /// The pack's folder
    pack: PathBuf,
    /// A TOML file of [tallies.NAME] and [[pickups]]. An empty one takes the rules out
    #[arg(required_unless_present = "game")]
    file: Option<PathBuf>,
    /// Take the rules of a game that is built in, in place of a file
    #[arg(long, value_name = "NAME", conflicts_with_all = ["file", "command"])]
    game: Option<BuiltInGame>,
    /// Replace the rules that the pack has
    #[arg(long)]
    force: bool,
    /// The renderer connects to the loopback port in MUTOSCOPE_PORT, and does not use stdin and stdout
    #[arg(long, requires = "command")]
    tcp: bool,
    /// A renderer that adds a pickup for each object that is marked in its scene, with its arguments
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Rules {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let Self { pack: path, file, game, force, tcp, command } = self;
        terminal.catch_interrupts();
        let launch = Launch { command, tcp, copies: 1, timeout: None, is_interrupted };
        let start = |launch| ProcessRenderer::start(launch, ChangedGame::Refuse);
        let renderer =
            Some(launch).filter(|launch| !launch.command.is_empty()).map(start).transpose()?;
        let pack = match game {
            Some(game) => {
                let pack = game.store_rules(&path, force)?;
                let places = (1..=pack.rules()?.pickups.len()).map(|at| format!("pickup {at}"));
                report(&pack, &Vec::from_iter(places), terminal).map(|()| pack)?
            }
            None => store(&path, &file.unwrap_or_default(), renderer.as_ref(), force, terminal)?,
        };
        terminal.clear();
        let rules = pack.rules()?;
        let path = path.display();
        let tallies = if rules.tallies.len() == 1 { "tally" } else { "tallies" };
        let pickups = counted(rules.pickups.len(), "pickup");
        terminal.say(&match rules.is_empty() {
            true => format!("Took the rules out of {path}"),
            false => format!("Stored {} {tallies} and {pickups} in {path}", rules.tallies.len()),
        });
        Ok(())
    }
}
