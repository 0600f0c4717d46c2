//! The options that name a game, for every command that runs one.

use std::ffi::OsString;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::terminal::{Terminal, is_interrupted};
use crate::demo::built_in::BuiltInGame;
use crate::make::game::change::ChangedGame;
use crate::make::game::process::{Launch, ProcessGame, ProcessRenderer};
use crate::make::game::{Game, IdleFirst};
use crate::make::render::farm::{Backdrop, Program};
use crate::make::render::{self, Renderer};
use crate::pack::Pack;
use crate::support::progress::Progress;

/// The default for `--jobs` is capped, because each copy of a game may be a whole engine.
const MOST_DEFAULT_JOBS: usize = 16;
const LONGEST_TIMEOUT: u64 = 86_400;

/// True once the threads have been started, which can be done only once.
static HAS_THREADS: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args, Default)]
#[command(next_help_heading = "The game")]
pub(super) struct GameOptions {
    /// A game that is built in
    #[arg(long, value_name = "NAME", required_unless_present = "command", conflicts_with_all = ["command", "tcp"])]
    pub game: Option<BuiltInGame>,
    /// The program connects to the loopback port in MUTOSCOPE_PORT, and does not use stdin and stdout
    #[arg(long)]
    tcp: bool,
    /// Threads, and copies of the program [default: one for each core, up to 16]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// How long to wait for each of the program's replies [default: 30, and no limit for a render]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=LONGEST_TIMEOUT))]
    timeout: Option<u64>,
    /// A program that speaks the game protocol, with its arguments
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

/// The `--allow-changed-rules` flag, for each command that takes both a game and a pack of that game.
#[derive(clap::Args, Clone, Copy)]
pub(super) struct ChangedGameOption {
    /// Go on even if the game's rules, name or version have changed since the pack was tabulated
    #[arg(long)]
    pub allow_changed_rules: bool,
}

impl ChangedGameOption {
    pub(super) fn choice(self) -> ChangedGame {
        if self.allow_changed_rules { ChangedGame::Allow } else { ChangedGame::Refuse }
    }
}

/// What the submitting machine has learnt of a farm's renderer.
pub(super) struct Learnt {
    pub local: Vec<usize>,
    /// It is `None` unless a program was asked.
    pub offers_figures: Option<bool>,
}

impl GameOptions {
    /// Returns the options for a program that may take any time to start, as Blender may with a large file.
    pub(super) fn of_program(command: Vec<OsString>, jobs: Option<u16>) -> Self {
        Self { command, jobs, timeout: Some(LONGEST_TIMEOUT), ..Self::default() }
    }

    pub(super) fn start(self, terminal: &Terminal) -> Result<Box<dyn Game + Send>> {
        let launch = self.prepare(terminal)?;
        Ok(match self.game {
            Some(game) => game.start(),
            None => Box::new(IdleFirst::new(Box::new(ProcessGame::start(&launch)?))),
        })
    }

    pub(super) fn start_renderer(
        self,
        changed: ChangedGameOption,
        terminal: &Terminal,
    ) -> Result<Box<dyn Renderer>> {
        let launch = self.prepare(terminal)?;
        Ok(match self.game {
            Some(game) => game.renderer(changed.choice())?,
            None => Box::new(ProcessRenderer::start(launch, changed.choice())?),
        })
    }

    /// Checks that the game still matches the pack, before a farm's job is planned, and returns what the plan needs
    /// to know of it. A program that cannot start here is no error: it may exist only on the workers, which also
    /// check. One that can start also marks the frames that an edit of its scene has outdated.
    pub(super) fn check_rules(
        &self,
        pack: &Pack,
        options: &render::Options,
        changed: ChangedGameOption,
        terminal: &Terminal,
    ) -> Result<Learnt> {
        let mut offers_figures = None;
        let (warnings, local) = match self.game.map(BuiltInGame::start) {
            Some(game) => (
                Vec::from_iter(changed.choice().check(pack, &*game)?),
                game.description().local_variables(),
            ),
            None if pack.variables().len() == 0 => Default::default(),
            None => {
                let launch = Launch { copies: 1, timeout: None, ..self.prepare(terminal)? };
                match ProcessRenderer::start(launch, changed.choice()) {
                    Ok(renderer) => {
                        let warnings = renderer.check_for_change(pack)?;
                        if let Err(error) =
                            render::mark_outdated(&renderer, pack, options, terminal)
                        {
                            terminal.advance(0)?;
                            let cause = first_line(&error);
                            terminal.warning(&format!(
                                "an edit of the scene would go unnoticed, since here {cause}"
                            ));
                        }
                        offers_figures = Some(renderer.offers_figures());
                        (warnings, renderer.local_variables())
                    }
                    Err(error) => {
                        terminal.advance(0)?;
                        let cause = first_line(&error);
                        terminal.notice(&format!(
                            "the workers will check the rules, since here {cause}"
                        ));
                        Default::default()
                    }
                }
            }
        };
        warnings.iter().for_each(|warning| terminal.warning(warning));
        Ok(Learnt { local, offers_figures })
    }

    /// Describes the game for a farm's workers. A task runs one copy by default, since tasks may share a node.
    pub(super) fn for_farm(&self, changed: ChangedGameOption) -> Result<(Program, Backdrop)> {
        let word = |word: &OsString| {
            word.to_str().map(str::to_owned).context("a farm's command must be Unicode text")
        };
        let backdrop = match self.game {
            Some(game) => game.backdrop()?,
            None => |_: &[f64]| None,
        };
        let program = Program {
            game: self.game.and_then(|game| Some(game.to_possible_value()?.get_name().to_owned())),
            command: self.command.iter().map(word).collect::<Result<_>>()?,
            folder: std::env::current_dir()?,
            tcp: self.tcp,
            copies: self.jobs.unwrap_or(1),
            timeout: self.timeout,
            allow_changed_rules: changed.allow_changed_rules,
        };
        Ok((program, backdrop))
    }

    pub(super) fn from_farm(program: &Program) -> Result<Self> {
        let game = program.game.as_ref().map(|name| BuiltInGame::from_str(name, false));
        Ok(Self {
            game: game.transpose().map_err(anyhow::Error::msg)?,
            tcp: program.tcp,
            jobs: Some(program.copies),
            timeout: program.timeout,
            command: program.command.iter().map(OsString::from).collect(),
        })
    }

    /// Starts the threads that will drive the game, and returns the settings for launching its program.
    pub(super) fn prepare(&self, terminal: &Terminal) -> Result<Launch> {
        terminal.catch_interrupts();
        let from_environment = std::env::var("RAYON_NUM_THREADS").ok();
        let from_environment = from_environment.and_then(|jobs| jobs.parse().ok());
        let from_environment = from_environment.filter(|jobs| (1..=256).contains(jobs));
        let cores =
            std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_DEFAULT_JOBS);
        let copies = self.jobs.map(usize::from).or(from_environment).unwrap_or(cores);
        if !HAS_THREADS.swap(true, Relaxed) {
            rayon::ThreadPoolBuilder::new().num_threads(copies).build_global()?;
        }
        let timeout = self.timeout.map(Duration::from_secs);
        Ok(Launch { command: self.command.clone(), tcp: self.tcp, copies, timeout, is_interrupted })
    }
}

fn first_line(error: &anyhow::Error) -> String {
    format!("{error:#}").lines().next().unwrap_or_default().to_owned()
}
