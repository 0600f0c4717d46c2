use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use crate::cli::{Terminal, print, print_json};
use crate::pack::Pack;
use crate::study::bench::decode::measure;
use crate::support::output::Outputs;

/// Time reading, decoding and uploading frames along a walk of the graph
///
/// It makes the walk four times: on one thread and on all, with the frames in memory and with them
/// evicted. It ends with the highest frame rate that this device holds for this pack.
#[derive(clap::Args)]
pub(in crate::cli) struct Decode {
    /// The pack's folder
    pack: PathBuf,
    /// How many frames the walk has
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    frames: u32,
    /// Write the times of each frame
    #[arg(long, value_name = "FILE.csv")]
    csv: Option<PathBuf>,
    /// Write a plot of the latencies
    #[arg(long, value_name = "FILE.svg", value_parser = crate::cli::values::parse_svg_path)]
    plot: Option<PathBuf>,
    /// Leave the graphics adapter out
    #[arg(long)]
    no_upload: bool,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

impl Decode {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let pack = Pack::open(&self.pack)?;
        let mut outputs = Outputs::new(self.force, [&self.pack]);
        let csv = outputs.optional_file(self.csv.as_deref())?;
        let plot = outputs.optional_file(self.plot.as_deref())?;
        terminal.catch_interrupts();
        let report = Arc::new(pack).repeat_if_tier_dropped(|pack| {
            measure(pack, self.frames as usize, !self.no_upload, terminal)
        })?;
        terminal.clear();
        csv.map(|csv| csv.fill(report.csv())).transpose()?;
        plot.map(|plot| plot.fill(report.plot())).transpose()?;
        if self.json { print_json(&report) } else { print(&report.text()) }
    }
}
