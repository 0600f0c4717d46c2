//! The second pass over a table checks each row, and hands it to the graph writer.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::columns::Columns;
use super::files::Files;
use super::first_pass::FirstPass;
use super::near_miss::outcome_named;
use super::numbers;
use super::settings::Settings;
use crate::pack::write::{GraphWriter, StateRow};
use crate::pack::{Cues, Description, Kind, LoopGain, Outcome, TrackPosition, Variable, limits};
use crate::support::faults::Faults;
use crate::support::progress::Progress;
use crate::support::text::records::Record;
use crate::support::text::{self, quoted};

/// What remains in memory of a table once its rows are written.
pub(crate) struct StateTable {
    pub controls: Vec<String>,
    pub settings: Settings,
    pub about: Description,
    /// Each state's target for each control, state by state.
    pub edges: Vec<u32>,
    /// The number in `files` of each state's frame.
    pub frame_files: Vec<Option<u32>>,
    pub files: Files,
}

/// Reads a table into `graph`. If the table has faults, the error lists them all.
pub(crate) fn read(
    path: &Path,
    graph: &mut GraphWriter,
    faults: &Faults,
    progress: &dyn Progress,
) -> Result<StateTable> {
    let name = || path.display().to_string();
    let open = || super::columns::find_header(path).with_context(name);
    let mut records = open()?;
    let columns = Columns::new(&records.header, faults).with_context(name)?;
    progress.stage("Reading the table", None);
    let mut files = Files::new(path, columns.frame.unwrap_or(0));
    let first_pass =
        FirstPass::new(open()?, &columns, &mut files, faults, progress).with_context(name)?;

    let line = records.header.line;
    let add_loop = |(at, name): &(usize, String)| {
        let added = files.add_loop(name, line, *at);
        added.map_err(|cause| faults.add_at_cell(line, *at, cause)).unwrap_or(0)
    };
    let loops: Vec<u32> = columns.loops.iter().map(add_loop).collect();

    progress.stage("Checking states", Some(first_pass.rows));
    let mut edges = Vec::new();
    let mut frame_files = Vec::new();
    let mut record = Record::default();
    while records.read(&mut record).with_context(name)? {
        let mut row = Row {
            record: &record,
            columns: &columns,
            first_pass: &first_pass,
            files: &mut files,
            faults,
        };
        let state = frame_files.len() as u32;
        let (source, file) = row.frame();
        let outcome = row.outcome();
        let targets = row.edges(state);
        let shots = row.shots();
        let gains = row.gains(&loops);
        let track = row.track();
        let values = row.values();
        row.check_width();
        if !faults.any() {
            let notes: Vec<&str> =
                first_pass.notes.iter().map(|(at, _)| record.cell(*at)).collect();
            graph.push(&StateRow {
                name: record.cell(columns.state),
                edges: &targets,
                outcome,
                values: &values,
                cues: Cues { shots: &shots, gains: &gains[..], track },
                source: &source,
                notes: &notes,
            })?;
            edges.extend(targets);
        }
        frame_files.push(file);
        progress.advance(1)?;
    }
    faults.check()?;
    if frame_files.len() != first_pass.states.len() {
        bail!("{} changed while it was being read", name());
    }

    let names = |columns: Vec<(usize, String)>| columns.into_iter().map(|(_, name)| name);
    let variable = |name| Variable { name, kind: Kind::Continuous, visible: true, local: false };
    let about = Description {
        sounds: files.sounds.len() as u32,
        variables: names(first_pass.variables).map(variable).collect(),
        notes: names(first_pass.notes).collect(),
        loops,
        ..Description::default()
    };
    let controls = names(columns.controls).collect();
    Ok(StateTable { controls, settings: columns.settings, about, edges, frame_files, files })
}

/// A row being read. After a fault, a method returns a placeholder that nothing will use.
struct Row<'a> {
    record: &'a Record,
    columns: &'a Columns,
    first_pass: &'a FirstPass,
    files: &'a mut Files,
    faults: &'a Faults,
}

impl<'a> Row<'a> {
    /// Returns the column and its cell, if the table has that column and the cell is not empty.
    fn filled(&self, column: Option<usize>) -> Option<(usize, &'a str)> {
        column.map(|at| (at, self.record.cell(at))).filter(|(_, cell)| !cell.is_empty())
    }

    fn checked<T>(&self, column: usize, result: Result<T, String>) -> Option<T> {
        result.map_err(|cause| self.faults.add_at_cell(self.record.line, column, cause)).ok()
    }

    fn frame(&mut self) -> (String, Option<u32>) {
        let Some((at, cell)) = self.filled(self.columns.frame) else {
            return (String::new(), None);
        };
        let name = clean_path(cell);
        let file = self.files.add_frame(&name, self.record.line);
        (name, self.checked(at, file))
    }

    fn outcome(&self) -> Option<Outcome> {
        let (at, cell) = self.filled(self.columns.outcome)?;
        let cause = || format!("{} is not an outcome; write win, lose or nothing", quoted(cell));
        self.checked(at, outcome_named(cell).ok_or_else(cause))
    }

    fn edges(&self, state: u32) -> Vec<u32> {
        let cells: Vec<_> =
            self.columns.controls.iter().map(|(at, _)| self.filled(Some(*at))).collect();
        if cells[0].is_none() && self.filled(self.columns.outcome).is_none() {
            let name = quoted(self.record.cell(self.columns.state));
            let cause = match cells.iter().any(Option::is_some) {
                true => format!(
                    "state {name} is a dead end when nothing is pressed; to wait there, give its own name"
                ),
                false => format!(
                    "state {name} is a dead end with no outcome; give it a target, or win or lose"
                ),
            };
            self.faults.add_at_cell(self.record.line, self.columns.controls[0].0, cause);
        }
        let mut targets: Vec<u32> = Vec::with_capacity(cells.len());
        for cell in cells {
            let named = cell.and_then(|(at, name)| {
                let target = self.first_pass.states.find_target(name);
                let cause = || format!("unknown target {}: no row has that state", quoted(name));
                self.checked(at, target.ok_or_else(cause))
            });
            targets.push(named.or(targets.first().copied()).unwrap_or(state));
        }
        targets
    }

    fn sound(&mut self, column: usize, name: &str) -> Option<u32> {
        let sound = self.files.add_sound(&clean_path(name), self.record.line, column);
        self.checked(column, sound)
    }

    fn shots(&mut self) -> Vec<u32> {
        let Some((at, cell)) = self.filled(self.columns.sound) else { return Vec::new() };
        let names = cell.split('|').map(text::trim).filter(|name| !name.is_empty());
        if names.clone().count() > limits::SHOTS_PER_STATE {
            let cause = format!("passes the limit of {} sounds at once", limits::SHOTS_PER_STATE);
            self.faults.add_at_cell(self.record.line, at, cause);
            return Vec::new();
        }
        names.filter_map(|name| self.sound(at, name)).collect()
    }

    fn gains(&self, loops: &[u32]) -> Vec<LoopGain> {
        let mut gains = Vec::new();
        for ((at, _), &sound) in self.columns.loops.iter().zip(loops) {
            let Some((at, cell)) = self.filled(Some(*at)) else { continue };
            let gain = self.first_pass.style.parse(cell).and_then(|gain| {
                match (0.0..=limits::GAIN).contains(&(gain as f32)) {
                    true => Ok(gain as f32),
                    false => Err(format!("a gain is from 0 to {}, not {cell}", limits::GAIN)),
                }
            });
            gains.extend(self.checked(at, gain).map(|gain| LoopGain { sound, gain }));
        }
        gains
    }

    fn track(&mut self) -> Option<TrackPosition> {
        let (at, cell) = self.filled(self.columns.track)?;
        let most = limits::SOUND_SECONDS;
        let parts = cell.rsplit_once('@').and_then(|(name, seconds)| {
            let seconds = numbers::read(&text::trim(seconds).replace(',', "."), '.')?;
            (0.0..=f64::from(most)).contains(&seconds).then_some((text::trim(name), seconds))
        });
        let cause =
            || format!("{} is not FILE@SECONDS, with seconds from 0 to {most}", quoted(cell));
        let (name, seconds) = self.checked(at, parts.ok_or_else(cause))?;
        let sound = self.sound(at, name)?;
        let latest = &mut self.files.sounds[sound as usize].latest_seconds;
        *latest = latest.max(seconds);
        Some(TrackPosition::new(sound, seconds))
    }

    fn values(&self) -> Vec<f64> {
        let value = |(at, _): &(usize, String)| match self.record.cell(*at) {
            cell if numbers::is_missing(cell) => f64::NAN,
            cell => self.checked(*at, self.first_pass.style.parse(cell)).unwrap_or(f64::NAN),
        };
        self.first_pass.variables.iter().map(value).collect()
    }

    fn check_width(&self) {
        let mut extra = self.record.cells().enumerate().skip(self.columns.headings.len());
        if let Some((at, cell)) = extra.find(|(_, cell)| !cell.is_empty()) {
            let cause = format!(
                "{} lies past the last heading; a cell that holds the separator needs quotes",
                quoted(cell)
            );
            self.faults.add_at_cell(self.record.line, at, cause);
        }
    }
}

fn clean_path(cell: &str) -> String {
    cell.replace('\\', "/")
}
