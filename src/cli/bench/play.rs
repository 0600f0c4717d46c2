use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::cli::values::{parse_seconds, parse_size, parse_span};
use crate::cli::{Terminal, print, print_json};
use crate::pack::Pack;
use crate::playback::lookahead::Disk;
use crate::playback::pilot::Pilot;
use crate::study::bench::meter::Reading;
use crate::study::bench::play::{Findings, Trial, without_window};

/// Play a pack in real time, and measure its latency, late frames, CPU and memory
///
/// A control is picked at random just before each tick, and a run that ends begins again.
#[derive(clap::Args)]
pub(in crate::cli) struct Play {
    /// The pack's folder
    pack: PathBuf,
    /// How much game time to play; 0 stops at the first frame
    #[arg(long, value_name = "N", default_value = "10", value_parser = parse_seconds)]
    seconds: f64,
    /// Show the frames in a window and play the sound, as `play` does
    #[arg(long)]
    window: bool,
    /// Stop where a frame is ready to upload [default]
    #[arg(long, conflicts_with = "window")]
    no_window: bool,
    /// The window's size in pixels [default: to suit the frames]
    #[arg(long, value_name = "WxH", value_parser = parse_size, requires = "window")]
    size: Option<[u32; 2]>,
    /// Fill the screen
    #[arg(long, requires = "window")]
    fullscreen: bool,
    /// Tick as soon as each frame is ready, to go through a long game quickly
    #[arg(long, conflicts_with = "window")]
    unpaced: bool,
    /// Slow reads to a memory card's 40 MB/s and 5 ms each, throughout or between these seconds
    #[arg(long, value_name = "FROM-TO", num_args = 0..=1, require_equals = true, value_parser = parse_span)]
    slow_reads: Option<Option<Range<f64>>>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    window: bool,
    fps: f64,
    /// From the start of the program.
    first_frame_ms: f64,
    #[serde(flatten)]
    reading: Reading,
}

impl Play {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let pack = Pack::open(&self.pack)?;
        let (fps, starts_with_picture) =
            (pack.frame_rate().per_second(), pack.has_picture(pack.start())?);
        let slowed = |span: Option<Range<f64>>| Disk::slowed(span.unwrap_or(0.0..f64::INFINITY));
        let trial = Trial {
            pilot: Pilot::new((self.seconds * fps).ceil() as u64),
            disk: self.slow_reads.clone().map_or_else(Disk::as_it_is, slowed),
        };
        let Findings { first_frame, reading } = match self.window {
            true => self.in_window(pack, trial, terminal)?,
            false => without_window(pack, trial, !self.unpaced, terminal)?,
        };
        terminal.clear();
        if reading.without_picture == reading.states && (reading.states > 0 || !starts_with_picture)
        {
            anyhow::bail!(
                "{}: play met no picture, so there is nothing to measure",
                self.pack.display()
            );
        }
        let first_frame_ms = (first_frame - terminal.started()).as_secs_f64() * 1000.0;
        if self.json {
            return print_json(&Report { window: self.window, fps, first_frame_ms, reading });
        }
        let (game, real) = (reading.game_seconds, reading.real_seconds);
        let place = if self.window { "in a window" } else { "with no window" };
        print(&format!("Played {game:.1} s of game time in {real:.1} s, {place}"))?;
        let mut rows =
            [("First frame", format!("{first_frame_ms:.1} ms"))].into_iter().chain(reading.rows());
        rows.try_for_each(|(name, value)| print(&format!("{name:21}{value}")))
    }

    #[cfg(feature = "player")]
    fn in_window(&self, pack: Pack, trial: Trial, terminal: &Terminal) -> Result<Findings> {
        use anyhow::Context;

        use crate::player::{self, Opened, Opening, Options, RunOptions};

        terminal.catch_interrupts();
        let run = RunOptions { trial: Some(trial), exit_at_end: true, ..RunOptions::default() };
        let game = Some((Opening::Pack(Box::new(Opened { pack, stand_in: None })), run));
        let options =
            Options { size: self.size, fullscreen: self.fullscreen, game, built_in: Vec::new() };
        let totals = player::run(options, terminal).map_err(|error| {
            match error.is::<player::NoDisplay>() {
                true => {
                    anyhow::anyhow!("there is no display to open a window on; leave out --window")
                }
                false => error,
            }
        })?;
        if let Some(cause) = totals.first_damage {
            anyhow::bail!(cause);
        }
        totals.findings.context("the window was closed before its first frame")
    }

    #[cfg(not(feature = "player"))]
    fn in_window(&self, _: Pack, _: Trial, _: &Terminal) -> Result<Findings> {
        anyhow::bail!(
            "this build has no window; leave out --window, or build with the default features"
        )
    }
}
