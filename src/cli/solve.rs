use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Terminal;
use crate::pack::{Outcome, Pack, State};
use crate::playback::route::Routes;
use crate::support::output::write_or_print;
use crate::support::text::counted;

/// Find a shortest winning run, and print it as a controls file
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
        pack.check_graph()?;
        let routes = Routes::of(&pack, |state, control| {
            !self.exact || pack.graph().was_exact(state, control) != Some(false)
        })?;
        let is_won = |state: &State| matches!(pack.outcome(*state), Ok(Some(Outcome::Win)));
        let goal = routes.nearest_first().find(is_won);
        let script = routes.to(goal.with_context(|| {
            let is_inexact = self.exact && pack.states().any(|state| is_won(&state));
            let way = if is_inexact { " by exact edges alone; bfs+ keeps such runs" } else { "" };
            format!("{}: no run wins{way}", self.pack.display())
        })?);
        write_or_print(self.output.as_deref(), self.force, |mut out| {
            Ok(script.write(&mut out, &pack)?)
        })?;
        terminal
            .say(&format!("The shortest winning run takes {}", counted(script.ticks(), "tick")));
        Ok(())
    }
}
