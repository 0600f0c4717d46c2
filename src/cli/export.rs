use std::path::PathBuf;

use anyhow::Result;

use super::Terminal;
use crate::make::table::export::{check_size, export_folder, export_table, losses};
use crate::pack::Pack;
use crate::support::output::Outputs;
use crate::support::progress::Progress;

/// Print a pack's state table as CSV
#[derive(clap::Args)]
pub(super) struct Export {
    /// The pack's folder
    pack: PathBuf,
    /// Write the table to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write states.csv into this folder, with every frame and sound beside it
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    folder: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl Export {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let pack = Pack::open(&self.pack)?;
        pack.check_graph()?;
        check_size(&pack)?;
        let mut outputs = Outputs::new(self.force, [&self.pack]);
        losses(&pack).iter().for_each(|loss| terminal.notice(loss));
        match &self.folder {
            Some(folder) => export_folder(pack, folder, &mut outputs, terminal),
            None => outputs.write_or_print(self.output.as_deref(), |out| export_table(&pack, out)),
        }
    }
}
