//! Opens the player's window, with the parts that plug into it.

#[cfg(feature = "player")]
use crate::player::{self, Opening, RunOptions, Totals};

#[cfg(not(feature = "player"))]
pub(super) const NO_WINDOW: &str =
    "this build has no window; use `mutoscope replay`, or build with the default features";

#[cfg(feature = "player")]
pub(super) fn run(
    size: Option<[u32; 2]>,
    fullscreen: bool,
    game: Option<(Opening, RunOptions)>,
    terminal: &super::Terminal,
) -> anyhow::Result<Totals> {
    terminal.catch_interrupts();
    let built_in = crate::demo::library::games();
    let make_meter = Box::new(crate::study::bench::meter::LatencyMeter::for_f3);
    player::run(player::Options { size, fullscreen, game, built_in, make_meter }, terminal)
}
