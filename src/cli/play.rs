use std::path::PathBuf;

use anyhow::Result;

use super::Terminal;
use super::values::parse_size;
#[cfg(feature = "player")]
use {
    crate::make::publish::front::{self, Music},
    crate::pack::Pack,
    crate::playback::{game_file::GameFile, start},
    crate::player::{Levels, Opened, Opening, Options, RunOptions},
    crate::support::{output::Outputs, progress::Progress, text::counted},
    std::path::Path,
};

/// Play a pack, or a game of several levels, in a window
///
/// Any press starts the run. Arrows and WASD hold left, right, up and down; Space and the digits
/// hold other controls. The mouse and touch work too.
///
/// Esc or P pauses, R restarts, F or F11 switches fullscreen, F3 shows the latency and the devices, and Ctrl+Q quits (Q alone, outside a run).
#[derive(clap::Args)]
pub(super) struct Play {
    /// The pack's folder, or a game.toml
    pack: PathBuf,
    #[command(flatten)]
    options: PlayOptions,
}

/// The options that `play` and `demo` share.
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
        if !GameFile::is_at(&self.pack) {
            let opened = Opened { pack: Pack::open(&self.pack)?, live_drawing: None };
            return self.options.play(opened, terminal);
        }
        let file = GameFile::read(&self.pack, terminal)?;
        let icon = file.icon.as_deref().map(crate::make::media::picture::icon).transpose()?;
        let cover = file.cover.as_deref().map(front::cover).transpose()?;
        // The converted music lies in a temporary folder, which lasts as long as this value.
        let converted =
            file.music.as_deref().map(|path| Music::convert(path, terminal)).transpose()?;
        let music = converted.as_ref().map(Music::sound).transpose()?;
        // `--controls` and `--from` both refer to the first level, so with either that level opens at once.
        let is_direct = self.options.controls.is_some() || self.options.from.is_some();
        let first = is_direct.then(|| Pack::open(&file.levels[0].path)).transpose()?;
        let first = first.map(|pack| Opened { pack, live_drawing: None });
        self.options.open(first, Some((&self.pack, Levels { file, icon, cover, music })), terminal)
    }

    #[cfg(not(feature = "player"))]
    pub(super) fn run(self, _: &Terminal) -> Result<()> {
        anyhow::bail!(super::window::NO_WINDOW)
    }
}

#[cfg(feature = "player")]
impl PlayOptions {
    pub(super) fn play(self, opened: Opened, terminal: &Terminal) -> Result<()> {
        self.open(Some(opened), None, terminal)
    }

    /// Opens the window. `game` holds the path of a `game.toml`, and its levels.
    fn open(
        self,
        opened: Option<Opened>,
        game: Option<(&Path, Levels)>,
        terminal: &Terminal,
    ) -> Result<()> {
        let Self { size, fullscreen, from, controls, record, log, exit_at_end, .. } = self;
        let prepare = |Opened { pack, live_drawing }| {
            pack.unknown_keys().for_each(|warning| terminal.warning(&warning));
            let (pack, sequence) =
                start::prepare(pack, from.as_deref(), controls.as_deref(), terminal)?;
            anyhow::Ok((Opened { pack, live_drawing }, sequence))
        };
        let (opened, sequence) = opened.map(prepare).transpose()?.unzip();
        let mut inputs = Vec::from_iter(
            opened.iter().map(|opened| opened.pack.path()).chain(controls.as_deref()),
        );
        if let Some((path, Levels { file, .. })) = &game {
            inputs.extend(file.levels.iter().map(|level| &*level.path));
            let named = [&file.icon, &file.cover, &file.music, &file.words_file];
            inputs.extend(named.into_iter().flatten().map(PathBuf::as_path).chain([*path]));
        }
        let mut outputs = Outputs::new(self.force, inputs);
        record.iter().chain(&log).try_for_each(|path| outputs.claim_file(path))?;
        let options = Options {
            size,
            fullscreen,
            opening: opened.map(|opened| Opening::Pack(Box::new(opened))),
            run: RunOptions {
                controls: sequence.flatten(),
                record,
                log,
                exit_at_end,
                benchmark: None,
            },
            levels: game.map(|(_, levels)| levels),
            ..Options::default()
        };
        let totals = super::window::open(options, terminal)?;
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
