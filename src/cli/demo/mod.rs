//! The first run: tabulate the canyon, bake it and play it.

#[cfg(feature = "player")]
mod bake;
#[cfg(feature = "player")]
mod cache;
#[cfg(feature = "player")]
mod oven;
#[cfg(feature = "player")]
mod showcase;
#[cfg(feature = "player")]
mod start;

use anyhow::Result;
#[cfg(feature = "player")]
pub(super) use start::{baked, built_in, without_arguments};

use super::Terminal;
use super::play::PlayOptions;

/// Bake the canyon into your cache folder, and play it
///
/// It can be played at once, drawn live, and the bake goes on between runs. With no display it
/// bakes, and replays a winning run to a contact sheet and a WAV.
#[derive(clap::Args, Default)]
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
        start::run(self, terminal)
    }

    #[cfg(not(feature = "player"))]
    pub(super) fn run(self, _: &Terminal) -> Result<()> {
        anyhow::bail!(super::NO_WINDOW)
    }
}
