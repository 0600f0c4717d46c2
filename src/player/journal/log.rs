//! Writes `--log`, which has a CSV row for each state shown.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files::{Shown, create};
use crate::pack::Pack;
use crate::support::text::spreadsheet::guard;

pub(crate) struct Log {
    pub(super) path: PathBuf,
    table: csv::Writer<File>,
    run: u64,
    /// True until a pack's first row, which begins a new run even if that run is resumed and has no tick 0.
    pub(super) is_new_pack: bool,
    first_time: Option<f64>,
}

impl Log {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let mut table = csv::Writer::from_writer(create(path)?);
        table.write_record(["tick", "state", "control", "shown_ms", "late", "corrupt", "run"])?;
        table.flush()?;
        Ok(Self { path: path.to_owned(), table, run: 0, is_new_pack: true, first_time: None })
    }

    pub(super) fn add(&mut self, pack: &Pack, shown: &[Shown]) -> Result<()> {
        for &Shown { step, time, late, corrupt, .. } in shown {
            self.run += u64::from(std::mem::take(&mut self.is_new_pack) || step.tick == 0);
            // A lost pack gives an empty name: the window reports the loss, and the recording must go on.
            let state = pack.name(step.state).unwrap_or_default();
            let control = &pack.controls()[step.control];
            let milliseconds =
                format!("{:.3}", (time - *self.first_time.get_or_insert(time)) * 1000.0);
            self.table.serialize((
                step.tick,
                guard(&state),
                guard(control),
                milliseconds,
                u8::from(late),
                u8::from(corrupt),
                self.run,
            ))?;
        }
        Ok(self.table.flush()?)
    }
}
