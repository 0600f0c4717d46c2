//! The first pass over a table finds the states' names, the decimal mark, and which columns hold numbers.

use anyhow::{Result, bail};

use super::columns::Columns;
use super::files::Files;
use super::header::VARIABLE_PREFIX;
use super::names::Names;
use super::numbers::{self, Style};
use crate::pack::limits;
use crate::support::faults::Faults;
use crate::support::progress::Progress;
use crate::support::text::quoted;
use crate::support::text::records::{Record, Records};

pub(super) struct FirstPass {
    pub states: Names,
    pub rows: u64,
    pub style: Style,
    pub variables: Vec<(usize, String)>,
    pub notes: Vec<(usize, String)>,
}

impl FirstPass {
    pub(super) fn new(
        mut records: Records,
        columns: &Columns,
        files: &mut Files,
        faults: &Faults,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut states = Names::default();
        let mut lines = Vec::new();
        let mut style = Style::new(records.separator);
        // Each of the other columns counts up for a cell with a number, and down for a cell with text.
        let mut numeric_lead = vec![0i64; columns.others.len()];
        let mut unnamed: Vec<usize> =
            (0..columns.headings.len()).filter(|&at| columns.headings[at].is_empty()).collect();
        let mut suspects = columns.suspects();
        let mut record = Record::default();
        let mut rows = 0;
        while records.read(&mut record)? {
            rows += 1;
            if rows > limits::STATES as u64 {
                let limit = limits::STATES;
                bail!("line {}: the table passes the limit of {limit} states", record.line);
            }
            let name = record.cell(columns.state);
            if name.is_empty() {
                faults.add_at_cell(record.line, columns.state, "the row has no state");
            } else if let Some(first) = states.find(name) {
                let first = lines[first as usize];
                let cause = format!("duplicate state {}, first on line {first}", quoted(name));
                faults.add_at_cell(record.line, columns.state, cause);
            } else {
                states.add(name);
                lines.push(record.line);
            }
            for (at, _) in &columns.loops {
                style.learn(record.cell(*at));
            }
            for ((at, _), lead) in columns.others.iter().zip(&mut numeric_lead) {
                match record.cell(*at) {
                    cell if numbers::is_missing(cell) => {}
                    cell => *lead += if style.learn(cell) { 1 } else { -1 },
                }
            }
            suspects.iter_mut().for_each(|(at, suspect)| suspect.see(record.cell(*at)));
            for at in unnamed.extract_if(.., |at| !record.cell(*at).is_empty()) {
                progress.notice(&format!("column {} has no heading, so it is left out", at + 1));
            }
            progress.advance(1)?;
        }
        if let Some(note) = records.encoding_note() {
            progress.notice(&format!("{}: {note}", faults.path().display()));
        }
        if rows == 0 {
            bail!("has a header on line {}, but no states below it", records.header.line);
        }
        for (at, suspect) in &suspects {
            let is_state = |cell: &str| states.find_target(cell).is_some();
            if let Some(meant) = suspect.meant(is_state, |name| files.find_loop(name).is_some()) {
                let own = quoted(&format!("{VARIABLE_PREFIX}{}", columns.headings[*at]));
                let cause = format!(
                    "did you mean {}? If this is a variable or a note, head it {own}",
                    quoted(&meant)
                );
                faults.add_at_cell(records.header.line, *at, cause);
            }
        }
        // A column that is mostly numbers is a variable, so that a typing error in it is reported.
        let mut variables = Vec::new();
        let mut notes = Vec::new();
        for (column, lead) in columns.others.iter().zip(numeric_lead) {
            if lead >= 0 { &mut variables } else { &mut notes }.push(column.clone());
        }
        for (_, name) in notes.iter().filter(|_| !faults.any()) {
            progress.notice(&format!(
                "column {} holds text, so it is kept as a note and has no effect on play",
                quoted(name)
            ));
        }
        Ok(Self { states, rows, style, variables, notes })
    }
}
