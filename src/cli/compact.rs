use std::path::PathBuf;

use anyhow::Result;

use super::{Terminal, print_json};
use crate::make::tier::compact::compact;
use crate::pack::Pack;
use crate::support::text::bytes_text;

/// Free the space of replaced frames, and lay the others out in the order of play
#[derive(clap::Args)]
pub(super) struct Compact {
    /// The pack's folder
    pack: PathBuf,
    /// Print the tiers' bytes before and after as JSON
    #[arg(long)]
    json: bool,
}

impl Compact {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let pack = Pack::open(&self.pack)?;
        let before = pack.bytes_in_tiers();
        compact(pack, terminal)?;
        let after = Pack::open(&self.pack)?.bytes_in_tiers();
        terminal.clear();
        let path = self.pack.display();
        let from = bytes_text(before);
        let to = bytes_text(after);
        terminal.say(&format!("Compacted {path}: its tiers took {from}, and now take {to}"));
        let sizes = serde_json::json!({ "bytes_before": before, "bytes_after": after });
        if self.json { print_json(&sizes) } else { Ok(()) }
    }
}
