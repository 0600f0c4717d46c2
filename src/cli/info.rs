use std::path::PathBuf;

use anyhow::Result;

use super::{print, print_json};
use crate::pack::{Pack, Summary};

/// Summarise a pack
#[derive(clap::Args)]
pub(super) struct Info {
    /// The pack's folder
    pack: PathBuf,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub(super) fn run(self) -> Result<()> {
        let summary = Summary::of(&Pack::open_checked(&self.pack)?)?;
        if self.json { print_json(&summary) } else { print(&summary.in_full()) }
    }
}
