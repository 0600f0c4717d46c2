//! What the journal's files have in common.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};

use crate::playback::simulation::Step;

#[derive(Clone, Copy)]
pub(crate) struct Shown {
    pub step: Step,
    /// In seconds. The log counts from its first row.
    pub time: f64,
    pub late: bool,
    pub corrupt: bool,
    pub was_rewound: bool,
    /// Whether the run ends here.
    pub is_last: bool,
}

pub(super) fn create(path: &Path) -> Result<File> {
    // An old file may be a hard link, whose other names must keep their content.
    if path.symlink_metadata().is_ok_and(|old| old.is_file()) {
        let _ = std::fs::remove_file(path);
    }
    File::create(path).with_context(|| path.display().to_string())
}
