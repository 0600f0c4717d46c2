use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use crate::cli::values::{parse_seconds, parse_size, parse_span};
use crate::cli::{Terminal, print, print_json};
use crate::pack::Pack;
use crate::playback::frames::Stalls;
use crate::study::bench::play::{Options, Output, measure};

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
    /// Make one read in N, chosen at random, take --stall-ms
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    stall_one_in: Option<u32>,
    /// How long such a read takes
    #[arg(long, value_name = "MS", default_value_t = 60, requires = "stall_one_in")]
    stall_ms: u16,
    /// The seed that chooses those reads
    #[arg(long, value_name = "N", default_value_t = 0, requires = "stall_one_in")]
    seed: u64,
    /// Have the system forget the pack's graph and frames first, so that they come from the disk
    #[arg(long)]
    evict: bool,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

impl Play {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let mut started = terminal.started;
        if self.evict {
            Pack::evict_all(&self.pack)?;
            started = Instant::now();
        }
        let seconds = f64::from(self.stall_ms) / 1000.0;
        let options = Options {
            stalls: self.stall_one_in.map(|one_in| Stalls { one_in, seconds, seed: self.seed }),
            seconds: self.seconds,
            slow_reads: self.slow_reads.map_or(0.0..0.0, |span| span.unwrap_or(0.0..f64::INFINITY)),
            output: match self.window {
                true => Output::Window { size: self.size, fullscreen: self.fullscreen },
                false => Output::Nowhere { is_paced: !self.unpaced },
            },
            started,
        };
        if self.window {
            terminal.catch_interrupts();
        }
        let report = measure(Pack::open(&self.pack)?, options, terminal)?;
        terminal.clear();
        if self.json { print_json(&report) } else { print(&report.text()) }
    }
}
