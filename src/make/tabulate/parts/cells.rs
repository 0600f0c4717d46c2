//! Numbers the cells of one part as they are found.

use std::cmp::Ordering;

use indexmap::{IndexMap, IndexSet};

use super::events::Events;
use super::grid::{Grid, Point, Rounded};
use super::level::Level;
use super::lines::Lines;
use super::split::take;
use crate::make::game::Kind;
use crate::pack::Part;

/// Values are the same if they differ by less than this share of their variable's fast change.
const SAME: f64 = 1e-4;
/// The number of a part's cell at the start.
pub(super) const START: u32 = 0;

pub(super) struct Cells {
    grid: Grid,
    pub lines: Lines,
    events: Events,
    /// What makes up a cell's key, with the main variable last.
    digits: Vec<Digit>,
    /// Sorted by their keys, the cells that a control shifts alike lie together.
    cells: IndexMap<Vec<i64>, Cell>,
    line_keys: IndexSet<Vec<u64>>,
}

pub(super) struct Cell {
    pub point: Point,
    /// A bit for each timer whose sound starts on entering the cell.
    pub started: u64,
    pub line: usize,
    /// The value of the main variable.
    pub along: f64,
}

/// The two cells that an arrival lies between, and how far it is from the first to the second.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub cells: [u32; 2],
    pub share: f64,
}

struct Digit {
    at: usize,
    /// The difference below which values are the same. It is zero if they must be equal.
    resolution: f64,
    is_timer: bool,
}

impl Cells {
    pub(super) fn new(level: &Level, part: &Part, grid: Grid, lines: Lines) -> Self {
        let game = &level.game.description;
        let digit = |(at, &variable): (usize, &usize)| Digit {
            at,
            resolution: SAME * level.survey.tolerance.step(variable),
            is_timer: game.variables[variable].kind == Kind::Timer,
        };
        let mut digits = Vec::from_iter(part.variables.iter().enumerate().map(digit));
        let is_place = |at: usize| grid.places.iter().any(|place| place.at == at);
        digits.sort_by_key(|digit| (is_place(digit.at), digit.at == lines.along));
        let start = grid.start(take(&part.variables, &game.start));
        let events = Events::among(game, &part.variables);
        let mut cells = Self {
            grid,
            lines,
            events,
            digits,
            cells: IndexMap::new(),
            line_keys: IndexSet::new(),
        };
        cells.add(start, 0);
        cells
    }

    pub(super) fn len(&self) -> usize {
        self.cells.len()
    }

    pub(super) fn get(&self, cell: u32) -> &Cell {
        &self.cells[cell as usize]
    }

    pub(super) fn values(&self, cell: u32) -> &[f64] {
        &self.get(cell).point.values
    }

    /// Returns the cells that stand in for what the game gave for a step from `source`.
    pub(super) fn arrive(&mut self, source: u32, arrival: &[f64]) -> Target {
        let source = &self.get(source).point;
        let started = self.events.started(&source.values, arrival);
        let stopped = self.grid.stopped(source, arrival);
        let known_stop = stopped.filter(|point| self.cells.contains_key(&self.key(point, started)));
        let rounded = known_stop.map_or_else(|| self.grid.round(source, arrival), Rounded::alone);
        Target { cells: rounded.points.map(|point| self.add(point, started)), share: rounded.share }
    }

    /// Orders cells line by line, and along each line.
    pub(super) fn by_rank(&self, a: u32, b: u32) -> Ordering {
        let [first, second] = [a, b].map(|cell| self.get(cell));
        first.line.cmp(&second.line).then(first.along.total_cmp(&second.along)).then(a.cmp(&b))
    }

    /// Orders cells so that their moves are few and long.
    pub(super) fn by_key(&self, a: u32, b: u32) -> Ordering {
        let key = |cell: u32| self.cells.get_index(cell as usize).map(|(key, _)| key);
        key(a).cmp(&key(b))
    }

    fn add(&mut self, point: Point, started: u64) -> u32 {
        let entry = self.cells.entry(self.key(&point, started));
        let number = entry.index() as u32;
        entry.or_insert_with(|| Cell {
            line: self.line_keys.insert_full(self.lines.key(&point.values)).0,
            along: point.values[self.lines.along],
            point,
            started,
        });
        number
    }

    fn key(&self, point: &Point, started: u64) -> Vec<i64> {
        let digit = |digit: &Digit| {
            let value = point.values[digit.at];
            match digit.resolution > 0.0 {
                true => {
                    let is_running = digit.is_timer && value > 0.0;
                    ((value / digit.resolution).round() as i64).saturating_add(is_running.into())
                }
                false => (value + 0.0).to_bits() as i64,
            }
        };
        [point.is_stopped.into(), started as i64]
            .into_iter()
            .chain(self.digits.iter().map(digit))
            .collect()
    }
}
