use std::path::PathBuf;

use anyhow::Result;

use super::Terminal;
use crate::make::rules::route::shortest_win;
use crate::pack::Pack;
use crate::support::output::Outputs;
use crate::support::text::counted;

/// Find a shortest run that wins under the pack's rules, and print it as a controls file
#[derive(clap::Args)]
pub(super) struct Solve {
    /// The pack's folder
    pack: PathBuf,
    /// Take only edges that lead just where the live game does, so that the run wins there too
    #[arg(long)]
    exact: bool,
    /// Write the controls to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Solve {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let pack = Pack::open(&self.pack)?;
        let controls = shortest_win(&pack, self.exact, terminal)?;
        terminal.clear();
        let mut outputs = Outputs::new(self.force, [&self.pack]);
        outputs.write_or_print(self.output.as_deref(), |mut out| {
            Ok(controls.write(&mut out, &pack)?)
        })?;
        let length = counted(controls.ticks(), "tick");
        terminal.say(&format!("The shortest winning run takes {length}"));
        Ok(())
    }
}
