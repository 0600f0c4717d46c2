//! Finds a state table's header, and works out what each column is for.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::header;
use super::near_miss::{Suspect, resembles_idle};
use super::settings::{Settings, is_setting};
use crate::make::game::{IDLE_CONTROL, move_idle_first};
use crate::pack::{check_control_name, limits};
use crate::support::faults::Faults;
use crate::support::text::records::{HeaderMatch, Record, Records};

/// The position of each kind of column. A control, a loop or a variable also has its name, without the prefix.
#[derive(Default)]
pub(super) struct Columns {
    pub headings: Vec<String>,
    pub state: usize,
    pub frame: Option<usize>,
    pub outcome: Option<usize>,
    pub sound: Option<usize>,
    pub track: Option<usize>,
    /// The control columns, with the idle control first.
    pub controls: Vec<(usize, String)>,
    pub loops: Vec<(usize, String)>,
    /// The columns that are variables or notes. The first pass tells which from their cells.
    pub others: Vec<(usize, String)>,
    pub settings: Settings,
}

impl Columns {
    pub(super) fn new(record: &Record, faults: &Faults) -> Result<Self> {
        let keeps_spelling =
            record.cells().any(|cell| header::clean(cell) == header::KEEP_SPELLING);
        let heading = if keeps_spelling { header::spelled } else { header::clean };
        let headings: Vec<String> = record.cells().map(heading).collect();
        faults.name_columns(&headings);
        let mut columns = Self::default();
        let mut seen = HashSet::new();
        for (at, name) in headings.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            // "x" and "(variable) x" are one column, but "frame" and "(variable) frame" are two.
            let same = name
                .strip_prefix(header::VARIABLE_PREFIX)
                .map_or(name.clone(), header::of_variable);
            if !seen.insert(same) {
                faults.add_at_cell(record.line, at, "an earlier column has the same heading");
            } else if let Err(cause) = columns.assign(at, name) {
                faults.add_at_cell(record.line, at, cause);
            }
        }
        for (what, count, limit) in [
            ("controls", columns.controls.len(), limits::CONTROLS),
            ("loops", columns.loops.len(), limits::LOOPS),
            ("variable and note columns", columns.others.len(), limits::VARIABLES),
        ] {
            if count > limit {
                bail!("line {}: {count} {what} are past the limit of {limit}", record.line);
            }
        }
        move_idle_first(&mut columns.controls, |(_, name)| name);
        if let [(_, idle), others @ ..] = &columns.controls[..]
            && !idle.eq_ignore_ascii_case(IDLE_CONTROL)
            && let Some((at, _)) = others.iter().find(|(_, name)| resembles_idle(name))
        {
            faults.add_at_cell(record.line, *at, "did you mean on_none, the idle control?");
        }
        Ok(Self { headings, ..columns })
    }

    /// Returns the variables and notes whose headings may be mistyped, each with its position.
    pub(super) fn suspects(&self) -> Vec<(usize, Suspect)> {
        let has_column = |known: &str| self.headings.iter().any(|heading| heading == known);
        let suspect = |&(at, _): &(usize, String)| {
            let is_declared = self.headings[at].starts_with(header::VARIABLE_PREFIX);
            let suspect = Suspect::new(&header::clean(&self.headings[at]), has_column)?;
            (!is_declared).then_some((at, suspect))
        };
        self.others.iter().filter_map(suspect).collect()
    }

    fn assign(&mut self, at: usize, name: &str) -> Result<(), String> {
        if let Some(variable) = name.strip_prefix(header::VARIABLE_PREFIX) {
            self.others.push((at, variable.to_owned()));
            return Ok(());
        } else if let Some(control) = name.strip_prefix(header::CONTROL_PREFIX) {
            self.controls.push((at, control.to_owned()));
            return check_control_name(control);
        } else if is_setting(name) {
            return self.settings.read(name);
        }
        match (name, name.strip_prefix(header::LOOP_PREFIX)) {
            (_, Some(sound)) => self.loops.push((at, sound.replace('\\', "/"))),
            (header::STATE, _) => self.state = at,
            (header::FRAME, _) => self.frame = Some(at),
            (header::OUTCOME, _) => self.outcome = Some(at),
            (header::SOUND, _) => self.sound = Some(at),
            (header::TRACK, _) => self.track = Some(at),
            (header::KEEP_SPELLING, _) => {}
            _ => self.others.push((at, name.to_owned())),
        }
        Ok(())
    }
}

pub(super) fn find_header(path: &std::path::Path) -> Result<Records> {
    if !path.metadata()?.is_file() {
        bail!("is not a plain file, which a state table must be");
    }
    let wanted = "a line with a state column and a control column, such as state,on_none";
    Records::open(path, wanted, |line| {
        let headings = Vec::from_iter(line.cells().map(header::clean));
        let has_state = headings.iter().any(|heading| heading == header::STATE);
        let has_control = headings.iter().any(|it| it.starts_with(header::CONTROL_PREFIX));
        match (has_state, has_control) {
            (true, true) => HeaderMatch::Whole,
            (true, false) => HeaderMatch::Part("no control column, such as on_none"),
            (false, true) => HeaderMatch::Part("no state column"),
            (false, false) => HeaderMatch::Nothing,
        }
    })
}
