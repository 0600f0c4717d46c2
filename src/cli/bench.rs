use std::path::PathBuf;

use anyhow::Result;

use super::{Terminal, print, print_json};
use crate::measure::decode::{Spread, measure};
use crate::pack::Pack;

/// Measure how fast this device plays a pack
#[derive(clap::Subcommand)]
pub(super) enum Bench {
    /// Time reading and decoding frames along a walk of the graph
    Decode {
        /// The pack's folder
        pack: PathBuf,
        /// How many frames to decode
        #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
        frames: u32,
        /// Print the figures as JSON
        #[arg(long)]
        json: bool,
    },
}

impl Bench {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let Self::Decode { pack, frames, json } = self;
        let report = measure(&Pack::open(pack)?, frames as usize, terminal)?;
        terminal.clear();
        if json {
            return print_json(&report);
        }
        print(&format!(
            "{frames} frames, warm, in milliseconds\n{:8}{:>8}{:>8}{:>8}{:>8}",
            "", "p50", "p95", "p99", "max"
        ))?;
        for (name, Spread { p50, p95, p99, max }) in
            [("read", report.read_ms), ("decode", report.decode_ms)]
        {
            print(&format!("{name:8}{p50:8.2}{p95:8.2}{p99:8.2}{max:8.2}"))?;
        }
        Ok(())
    }
}
