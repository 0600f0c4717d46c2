//! The options that name a game, for every command that runs one.

use std::ffi::OsString;
use std::num::NonZero;
use std::time::Duration;

use anyhow::{Context, Result};

use super::terminal::{Terminal, is_interrupted};
use crate::canyon::Canyon;
use crate::game::Game;
use crate::game::process::{Launch, ProcessGame};
use crate::game::renderer::Renderer;
use crate::slope::Slope;

/// Each copy of a game may be a whole engine.
const MOST_DEFAULT_JOBS: usize = 16;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum BuiltIn {
    /// A glowing seed rolls down a canyon, for 30 seconds
    Canyon,
    /// The canyon in 10 seconds
    CanyonShort,
    /// A ball in a gully, with rocks and puddles and no pictures
    Slope,
}

impl BuiltIn {
    pub(super) fn canyon(self) -> Option<Canyon> {
        match self {
            Self::Canyon => Some(Canyon::full()),
            Self::CanyonShort => Some(Canyon::short()),
            Self::Slope => None,
        }
    }

    pub(super) fn start(self) -> Box<dyn Game + Send> {
        match self.canyon() {
            Some(canyon) => Box::new(canyon),
            None => Box::new(Slope),
        }
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "The game")]
pub(super) struct GameOptions {
    /// A game that is built in
    #[arg(long, value_name = "NAME", required_unless_present = "command", conflicts_with_all = ["command", "tcp"])]
    pub game: Option<BuiltIn>,
    /// The program connects to the loopback port in MUTOSCOPE_PORT, and does not use stdin and stdout
    #[arg(long)]
    tcp: bool,
    /// Threads, and copies of the program [default: one for each core, up to 16]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// How long to wait for each of the program's replies [default: 30, and no limit for a render]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// A program that speaks the game protocol, with its arguments
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

impl GameOptions {
    pub(super) fn start(self, terminal: &Terminal) -> Result<Box<dyn Game + Send>> {
        let launch = self.prepare(terminal)?;
        Ok(match self.game {
            Some(game) => game.start(),
            None => Box::new(ProcessGame::start(&launch)?),
        })
    }

    pub(super) fn start_renderer(self, terminal: &Terminal) -> Result<Box<dyn Renderer>> {
        let launch = self.prepare(terminal)?;
        Ok(match self.game {
            Some(game) => {
                bakery(game.canyon().context("the game slope has no pictures; try --game canyon")?)?
            }
            None => Box::new(ProcessGame::start(&launch)?),
        })
    }

    /// Starts the threads that will drive the game.
    pub(super) fn prepare(&self, terminal: &Terminal) -> Result<Launch> {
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
        let timeout = self.timeout.map(Duration::from_secs);
        Ok(Launch { command: self.command.clone(), tcp: self.tcp, copies, timeout, is_interrupted })
    }
}

#[cfg(feature = "player")]
fn bakery(canyon: Canyon) -> Result<Box<dyn Renderer>> {
    Ok(Box::new(crate::canyon::scene::Bakery::new(canyon)?))
}

#[cfg(not(feature = "player"))]
fn bakery(_: Canyon) -> Result<Box<dyn Renderer>> {
    anyhow::bail!("this build cannot draw the canyon; build with the default features")
}
