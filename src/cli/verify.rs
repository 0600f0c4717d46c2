use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Terminal, print, print_json};
use crate::pack::verify::verify;
use crate::pack::{Pack, State};
use crate::playback::jpeg;
use crate::playback::planes::Planes;
use crate::support::progress::Progress;
use crate::support::text::{counted, quoted};

const EXAMPLES: usize = 20;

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

#[derive(Default, Serialize)]
struct Findings {
    ok: bool,
    fault_count: usize,
    faults: Vec<String>,
    warnings: Vec<String>,
    states: usize,
    unreachable_states: usize,
    unreachable_examples: Vec<String>,
    states_without_frame: usize,
    without_frame_examples: Vec<String>,
}

impl Verify {
    pub(super) fn run(self, terminal: &Terminal) -> Result<()> {
        let findings = match Pack::open(&self.pack) {
            Ok(pack) => self.check(&pack, terminal)?,
            Err(error) if self.json => {
                Findings { fault_count: 1, faults: vec![error.to_string()], ..Findings::default() }
            }
            Err(error) => return Err(error.into()),
        };
        terminal.clear();
        findings.warnings.iter().for_each(|warning| terminal.warning(warning));
        let printed = if self.json { print_json(&findings) } else { print(&findings.in_words()) };
        if !findings.ok {
            let (pack, count, list) = (
                self.pack.display(),
                counted(findings.fault_count, "fault"),
                findings.faults.join("\n"),
            );
            bail!("{pack} has {count}; copy it again from its source, or make it again\n{list}");
        }
        printed
    }

    fn check(&self, pack: &Pack, terminal: &Terminal) -> Result<Findings> {
        let check_frame = |bytes: &[u8]| match self.decode {
            true => {
                jpeg::decode_frame(bytes, &mut Planes::default()).map_err(|cause| cause.to_string())
            }
            false => Ok(()),
        };
        let report = verify(pack, &check_frame, terminal)?;
        let examples = |states: &[State]| {
            states
                .iter()
                .filter_map(|&state| Some(pack.name(state).ok()?.into_owned()))
                .take(EXAMPLES)
                .collect()
        };
        Ok(Findings {
            ok: report.fault_count == 0,
            fault_count: report.fault_count,
            faults: report.faults.iter().map(ToString::to_string).collect(),
            states: pack.states().len(),
            unreachable_states: report.unreachable.len(),
            unreachable_examples: examples(&report.unreachable),
            states_without_frame: report.without_frame.len(),
            without_frame_examples: examples(&report.without_frame),
            warnings: report.warnings,
        })
    }
}

impl Findings {
    fn in_words(&self) -> String {
        let verdict = if self.ok { "ok: every checksum and edge is right" } else { "damaged" };
        let mut text = format!("{verdict} ({})", counted(self.states, "state"));
        for (count, examples, what) in [
            (self.unreachable_states, &self.unreachable_examples, "unreachable from the start"),
            (self.states_without_frame, &self.without_frame_examples, "with no frame"),
        ] {
            if count > 0 {
                let names = examples.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
                let more = if count > examples.len() { ", ..." } else { "" };
                text += &format!("\n{} {what}: {names}{more}", counted(count, "state"));
            }
        }
        text
    }
}
