//! The options that name a game, for every command that runs one.

use std::ffi::OsString;
use std::num::NonZero;
use std::time::Duration;

use anyhow::Result;

use super::terminal::{Terminal, is_interrupted};
use crate::game::Game;
use crate::game::process::{Launch, ProcessGame};
use crate::slope::Slope;

/// Each copy of a game may be a whole engine.
const MOST_DEFAULT_JOBS: usize = 16;

#[derive(Clone, Copy, clap::ValueEnum)]
enum BuiltIn {
    /// A ball in a gully, with rocks and puddles
    Slope,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The game")]
pub(super) struct GameOptions {
    /// A game that is built in
    #[arg(long, value_name = "NAME", required_unless_present = "command", conflicts_with_all = ["command", "tcp"])]
    game: Option<BuiltIn>,
    /// The program connects to the loopback port in MUTOSCOPE_PORT, and does not use stdin and stdout
    #[arg(long)]
    tcp: bool,
    /// Threads, and copies of the program [default: one for each core, up to 16]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// How long to wait for each of the program's replies
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// A program that speaks the game protocol, with its arguments
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl GameOptions {
    /// Starts the game, and the threads that will drive it.
    pub(super) fn start(self, terminal: &Terminal) -> Result<Box<dyn Game>> {
        terminal.catch_interrupts();
        let from_environment = || {
            std::env::var("RAYON_NUM_THREADS")
                .ok()?
                .parse()
                .ok()
                .filter(|jobs| (1..=256).contains(jobs))
        };
        let cores =
            std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_DEFAULT_JOBS);
        let copies = self.jobs.map(usize::from).or_else(from_environment).unwrap_or(cores);
        rayon::ThreadPoolBuilder::new().num_threads(copies).build_global()?;
        let Self { command, tcp, .. } = self;
        Ok(match self.game {
            Some(BuiltIn::Slope) => Box::new(Slope),
            None => Box::new(ProcessGame::start(&Launch {
                command,
                tcp,
                copies,
                timeout: Duration::from_secs(self.timeout),
                is_interrupted,
            })?),
        })
    }
}
