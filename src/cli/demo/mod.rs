//! The first run: tabulate the canyon, bake it and play it.

#[cfg(feature = "player")]
mod bake;
#[cfg(feature = "player")]
mod cache;
#[cfg(feature = "player")]
mod oven;
#[cfg(feature = "player")]
mod showcase;

use anyhow::Result;

use super::Terminal;
use super::play::PlayOptions;

/// Bake the canyon into your cache folder, and play it. This is what runs with no arguments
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
        use std::sync::Arc;

        use crate::app::{NoDisplay, StandIn};
        use crate::canyon::scene::{Bakery, Live};
        use crate::job::Progress;

        let cache = cache::Cache::new(self.full)?;
        let pack = cache.open_or_tabulate(terminal)?;
        terminal.clear();
        let is_baked = bake::is_whole(&pack);
        if !self.no_window {
            let oven = (!is_baked).then(|| oven::Oven::start(&cache)).transpose()?.map(Arc::new);
            let canyon = cache.canyon.clone();
            let stand_in = oven.clone().map(|bake| StandIn {
                scene: Box::new(|gpu| Box::new(Live::new(gpu, canyon))),
                bake,
            });
            let played = self.playing.play(pack, stand_in, terminal);
            let baked = oven.map(|oven| oven.stop());
            match (played, baked) {
                (Err(error), _) if error.is::<NoDisplay>() => {
                    terminal.notice("there is no display, so the canyon is replayed to files")
                }
                (played, None) => return played,
                (played, Some(baked)) => {
                    let (path, rest) = (
                        cache.path.display(),
                        if baked? {
                            "is baked"
                        } else {
                            "is partly baked; the next start goes on with it"
                        },
                    );
                    terminal.say(&format!("{path} {rest}"));
                    return played;
                }
            }
        }
        if !is_baked {
            let bakery = Bakery::new(cache.canyon.clone())?;
            let size = bake::choose_size(&cache.path, &bakery, terminal)?;
            bake::fill(&cache.path, &bakery, size, terminal)?;
        }
        showcase::write(&cache.path, terminal)
    }

    #[cfg(not(feature = "player"))]
    pub(super) fn run(self, _: &Terminal) -> Result<()> {
        anyhow::bail!(
            "this build cannot draw the canyon; build with the default features, or see --help for what it can do"
        )
    }
}
