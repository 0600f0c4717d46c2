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
    start: Option<(Opening, RunOptions)>,
    terminal: &super::Terminal,
) -> anyhow::Result<Totals> {
    let (opening, run) = start.unzip();
    let run = run.unwrap_or_default();
    open(player::Options { size, fullscreen, opening, run, ..usual_options() }, terminal)
}

/// Opens the window straight into the canyon, with a loading screen while the canyon is tabulated.
#[cfg(feature = "player")]
pub(super) fn run_first_start(terminal: &super::Terminal) -> anyhow::Result<Totals> {
    open(player::Options { is_first_start: true, ..usual_options() }, terminal)
}

#[cfg(feature = "player")]
pub(super) fn open(options: player::Options, terminal: &super::Terminal) -> anyhow::Result<Totals> {
    terminal.catch_interrupts();
    player::run(options, terminal)
}

#[cfg(feature = "player")]
pub(super) fn usual_options() -> player::Options {
    player::Options {
        built_in: crate::demo::library::games(),
        make_meter: Some(Box::new(crate::study::bench::meter::LatencyMeter::for_f3)),
        ..player::Options::default()
    }
}
