//! Gathers every fault of a table, so that one run reports them all.

use std::fmt::{Display, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::support::text::{counted, one_line};

/// Further faults are only counted.
const LISTED: usize = 10_000;

pub(in crate::make) struct Faults {
    table: PathBuf,
    headings: Vec<String>,
    listed: Vec<(u64, usize, String)>,
    count: usize,
}

impl Faults {
    pub(in crate::make) fn new(table: &Path) -> Self {
        Self { table: table.to_owned(), headings: Vec::new(), listed: Vec::new(), count: 0 }
    }

    pub(super) fn name_columns(&mut self, headings: &[String]) {
        self.headings = headings.to_vec();
    }

    /// Lines count from 1, and columns from 0.
    pub(in crate::make) fn add(&mut self, line: u64, column: usize, cause: impl Display) {
        self.count += 1;
        if self.listed.len() < LISTED {
            self.listed.push((line, column, cause.to_string()));
        }
    }

    pub(in crate::make) fn any(&self) -> bool {
        self.count > 0
    }

    /// Fails with the whole list, in the table's order, unless it is empty.
    pub(in crate::make) fn check(&mut self) -> Result<()> {
        if !self.any() {
            return Ok(());
        }
        self.listed.sort();
        let table = self.table.display();
        let mut message =
            format!("{table} has {}, so no pack was written", counted(self.count, "fault"));
        for (line, column, cause) in &self.listed {
            write!(message, "\n{table}: line {line}, column {}", column + 1)?;
            if let Some(heading) = self.headings.get(*column).filter(|heading| !heading.is_empty())
            {
                write!(message, " ({})", one_line(heading))?;
            }
            write!(message, ": {cause}")?;
        }
        if self.count > LISTED {
            write!(message, "\nand {} more", self.count - LISTED)?;
        }
        bail!(message)
    }
}
