//! What `verify` says of a pack, as JSON or in words.

use serde::Serialize;

use super::verify::{FrameCheck, verify};
use super::{Error, Pack, State};
use crate::support::progress::{Interrupted, Progress};
use crate::support::text::{counted, quoted};

const EXAMPLES: usize = 20;

#[derive(Default, Serialize)]
pub(crate) struct Findings {
    pub ok: bool,
    pub fault_count: usize,
    pub faults: Vec<String>,
    pub warnings: Vec<String>,
    states: usize,
    /// None for a graph by parts.
    unreachable_states: Option<usize>,
    unreachable_examples: Vec<String>,
    states_without_frame: usize,
    without_frame_examples: Vec<String>,
}

impl Findings {
    /// Verifies the pack.
    pub(crate) fn of(
        pack: &Pack,
        check_frame: FrameCheck,
        progress: &dyn Progress,
    ) -> Result<Self, Interrupted> {
        let report = verify(pack, check_frame, progress)?;
        let examples = |states: &[State]| {
            let names = states.iter().flat_map(|&state| pack.name(state));
            names.take(EXAMPLES).map(String::from).collect()
        };
        Ok(Self {
            ok: report.fault_count == 0,
            fault_count: report.fault_count,
            faults: report.faults.iter().map(ToString::to_string).collect(),
            states: pack.states().len(),
            unreachable_states: report.unreachable.as_ref().map(Vec::len),
            unreachable_examples: examples(report.unreachable.as_deref().unwrap_or_default()),
            states_without_frame: report.without_frame_count,
            without_frame_examples: examples(&report.without_frame),
            warnings: report.warnings,
        })
    }

    /// Returns the findings for a pack that could not be opened.
    pub(crate) fn of_error(error: &Error) -> Self {
        let faults = vec![error.to_string()];
        Self { fault_count: 1, faults, unreachable_states: Some(0), ..Self::default() }
    }

    pub(crate) fn in_words(&self) -> String {
        let verdict = if self.ok { "ok: every checksum and edge is right" } else { "damaged" };
        let mut text = format!("{verdict} ({})", counted(self.states, "state"));
        let unreachable = self.unreachable_states.unwrap_or(0);
        for (count, examples, what) in [
            (unreachable, &self.unreachable_examples, "unreachable from the start"),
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
