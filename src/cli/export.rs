use std::fs::File;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Terminal;
use super::output::{PendingFile, prepare_folder};
use crate::author::export::{export_folder, export_table};
use crate::pack::Pack;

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
        if let Some(folder) = &self.folder {
            prepare_folder(folder, self.force)?;
            return export_folder(&pack, folder, terminal);
        }
        let Some(path) = &self.output else { return export_table(&pack, io::stdout().lock()) };
        let pending = PendingFile::new(path, self.force)?;
        let write = || export_table(&pack, File::create(pending.path())?);
        write().with_context(|| path.display().to_string())?;
        pending.finish()
    }
}
