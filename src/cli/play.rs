use std::path::PathBuf;

use anyhow::Result;

use super::Terminal;
use super::values::parse_size;

/// Play a pack in a window
///
/// Any press starts the run. Arrows and WASD hold left, right, up and down; Space and the digits
/// hold other controls. The mouse and touch work too.
///
/// Esc or P pauses, R restarts, F or F11 switches fullscreen, F3 shows the latency and the devices, and Ctrl+Q quits (Q alone, outside a run).
#[derive(clap::Args)]
pub(super) struct Play {
    /// The pack's folder
    pack: PathBuf,
    #[command(flatten)]
    options: PlayOptions,
}

/// What `play` and `demo` share.
#[derive(clap::Args, Default)]
pub(super) struct PlayOptions {
    /// The window's size in pixels [default: to suit the frames]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// Start in fullscreen
    #[arg(long)]
    fullscreen: bool,
    /// Start at this scene of a story, or at the state with this id
    #[arg(long, value_name = "SCENE")]
    from: Option<String>,
    /// Steer by this controls file, starting at once
    #[arg(long, value_name = "FILE")]
    controls: Option<PathBuf>,
    /// Write the latest run's controls, for `replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Write a CSV row for each state shown
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Quit when the run ends
    #[arg(long)]
    exit_at_end: bool,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// On quitting, print the counts of states, late frames and corrupt frames as JSON
    #[arg(long)]
    json: bool,
}

impl Play {
    #[cfg(feature = "player")]
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        self.options.play(
            crate::player::Opened { pack: crate::pack::Pack::open(&self.pack)?, stand_in: None },
            terminal,
        )
    }

    #[cfg(not(feature = "player"))]
    pub(super) fn run(self, _: &Terminal) -> Result<()> {
        anyhow::bail!(super::window::NO_WINDOW)
    }
}

#[cfg(feature = "player")]
impl PlayOptions {
    pub(super) fn play(self, opened: crate::player::Opened, terminal: &Terminal) -> Result<()> {
        use crate::support::output::Outputs;
        use crate::support::progress::Progress;
        use crate::support::text::counted;

        opened.pack.unknown_keys().for_each(|warning| terminal.warning(&warning));
        let (pack, script) = crate::playback::start::prepare(
            opened.pack,
            self.from.as_deref(),
            self.controls.as_deref(),
            terminal,
        )?;
        let opened = crate::player::Opened { pack, ..opened };
        let inputs = [opened.pack.path()].into_iter().chain(self.controls.as_deref());
        let mut outputs = Outputs::new(self.force, inputs);
        self.record.iter().chain(&self.log).try_for_each(|path| outputs.claim_file(path))?;
        let Self { size, fullscreen, record, log, exit_at_end, .. } = self;
        let game = Some((
            crate::player::Opening::Pack(Box::new(opened)),
            crate::player::RunOptions { script, record, log, exit_at_end, benchmark: None },
        ));
        let totals = super::window::run(size, fullscreen, game, terminal)?;
        if let Some(cause) = &totals.first_damage {
            terminal.warning(&format!("a corrupt frame was replaced by the one before; `mutoscope verify` lists them all: {cause}"));
        }
        terminal.say(&format!(
            "Showed {}: {} late, {} corrupt",
            counted(totals.states, "state"),
            totals.late,
            totals.corrupt
        ));
        if self.json { super::print_json(&totals) } else { Ok(()) }
    }
}
