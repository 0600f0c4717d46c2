use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Terminal, print, print_json};
use crate::codec::decode::FrameDecoder;
use crate::pack::findings::Findings;
use crate::pack::{Pack, StoredFrame};
use crate::support::progress::Progress;
use crate::support::text::counted;

/// Check every checksum and edge of a pack
#[derive(clap::Args)]
pub(super) struct Verify {
    /// The pack's folder
    pack: PathBuf,
    /// Also decode every frame, which takes far longer
    #[arg(long)]
    decode: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let findings = match Pack::open(&self.pack) {
            Ok(pack) => self.check(&pack, terminal)?,
            Err(error) if self.json => Findings::of_error(&error),
            Err(error) => return Err(error.into()),
        };
        terminal.clear();
        findings.warnings.iter().for_each(|warning| terminal.warning(warning));
        let printed = if self.json { print_json(&findings) } else { print(&findings.in_words()) };
        if !findings.ok {
            let pack = self.pack.display();
            let count = counted(findings.fault_count, "fault");
            let list = findings.faults.join("\n");
            bail!("{pack} has {count}; copy it again from its source, or make it again\n{list}");
        }
        printed
    }

    fn check(&self, pack: &Pack, terminal: &Terminal) -> Result<Findings> {
        thread_local!(static DECODER: RefCell<FrameDecoder> = RefCell::default());
        let check_frame = |stored: &StoredFrame| match self.decode {
            true => (DECODER.with_borrow_mut(|decoder| decoder.picture(stored).map(drop)))
                .map_err(|cause| format!("{cause:#}")),
            false => Ok(()),
        };
        let findings = Findings::of(pack, &check_frame, terminal)?;
        // The files of another pack would look like damage.
        (!findings.ok).then(|| pack.check_in_place()).transpose()?;
        Ok(findings)
    }
}
