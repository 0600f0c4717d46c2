use std::path::PathBuf;

use anyhow::Result;

use super::Terminal;
use crate::make::media::sound::replace::replace;
use crate::support::text::quoted;

/// Change a finished pack's sounds
#[derive(clap::Subcommand)]
pub(super) enum Sound {
    /// Replace a sound with another file, and leave the graph and the frames as they are
    Replace {
        /// The pack's folder
        pack: PathBuf,
        /// The sound's name, as `info` lists it
        name: String,
        /// The new sound, in any format that `import` reads
        file: PathBuf,
        /// Confirm that the old sound is to go
        #[arg(long)]
        force: bool,
    },
}

impl Sound {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let Self::Replace { pack, name, file, force } = self;
        terminal.catch_interrupts();
        let names = replace(&pack, &name, &file, force, terminal)?;
        terminal.clear();
        for name in names {
            terminal.say(&format!("Replaced {} in {}", quoted(&name), pack.display()));
        }
        Ok(())
    }
}
