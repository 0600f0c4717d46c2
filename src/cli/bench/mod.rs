mod decode;
mod play;

use anyhow::Result;

use super::Terminal;

/// Measure how fast this device plays a pack
#[derive(clap::Subcommand)]
pub(super) enum Bench {
    Decode(decode::Decode),
    Play(play::Play),
}

impl Bench {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        match self {
            Self::Decode(command) => command.run(terminal),
            Self::Play(command) => command.run(terminal),
        }
    }
}
