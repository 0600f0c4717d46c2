use std::path::PathBuf;

use anyhow::Result;

use crate::cli::{Terminal, print, print_json};
use crate::study::compare::abx::report;
use crate::support::output::Outputs;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Score the answers of blind tests
    Report {
        /// CSV files with the columns trial, x and answer
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Draw each participant's interval into this SVG file
        #[arg(long, value_name = "FILE", value_parser = crate::cli::values::parse_svg_path)]
        plot: Option<PathBuf>,
        /// Replace a plot that exists
        #[arg(long)]
        force: bool,
        /// Print the figures as JSON
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let Self::Report { files, plot, force, json } = self;
        let plot = Outputs::new(force, &files).optional_file(plot.as_deref())?;
        let report = report(&files, terminal)?;
        terminal.clear();
        plot.map(|plot| plot.fill(report.plot())).transpose()?;
        if json { print_json(&report) } else { print(&report.text()) }
    }
}
