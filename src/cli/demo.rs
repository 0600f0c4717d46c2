use anyhow::Result;

use super::Terminal;
use super::play::PlayOptions;
#[cfg(feature = "player")]
use crate::demo::first_run::{self, DemoEnd, Showcase};

/// Bake the canyon into your cache folder, and play it
///
/// It can be played at once, drawn live, and the bake goes on between runs. With no display it
/// bakes, and replays a winning run to a contact sheet and a WAV.
#[derive(clap::Args)]
pub(super) struct Demo {
    /// The whole 30-second level, and not the 10-second cut
    #[arg(long)]
    full: bool,
    /// Open no window, even if there is a display
    #[arg(long)]
    no_window: bool,
    #[command(flatten)]
    playing: PlayOptions,
}

impl Demo {
    #[cfg(feature = "player")]
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let play = |opened| {
            terminal.clear();
            self.playing.play(opened, terminal)
        };
        let ending = match self.no_window {
            true => first_run::to_files(self.full, terminal),
            false => first_run::run(self.full, play, terminal),
        };
        report(ending?, terminal)
    }

    #[cfg(not(feature = "player"))]
    pub(super) fn run(self, _: &Terminal) -> Result<()> {
        anyhow::bail!(super::window::NO_WINDOW)
    }
}

/// Runs when the program is given no arguments: the demo on the first start, and the library after that.
#[cfg(feature = "player")]
pub(super) fn without_arguments(terminal: &Terminal) -> Result<()> {
    if first_run::is_first_start()? {
        let options = crate::player::Options { is_first_start: true, ..Default::default() };
        let played = super::window::open(options, terminal).map(drop);
        return report(first_run::after_baking(played, false, terminal)?, terminal);
    }
    let played = super::library::Library::default().run(terminal);
    report(first_run::or_to_files(played, false, terminal)?, terminal)
}

#[cfg(feature = "player")]
fn report(ending: DemoEnd, terminal: &Terminal) -> Result<()> {
    terminal.clear();
    match ending {
        DemoEnd::Played => {}
        DemoEnd::PlayedWhileBaking { path, is_baked: true } => {
            terminal.say(&format!("{} is baked", path.display()))
        }
        DemoEnd::PlayedWhileBaking { path, .. } => terminal
            .say(&format!("{} is partly baked; the next start goes on with it", path.display())),
        DemoEnd::Replayed(Showcase { pack, sheet, audio, controls }) => {
            for (name, path) in [
                ("The baked pack:", pack),
                ("A winning run's sheet:", sheet),
                ("Its sound:", audio),
                ("Its controls:", controls),
            ] {
                super::print(&format!("{name:25}{}", path.display()))?;
            }
        }
    }
    Ok(())
}
