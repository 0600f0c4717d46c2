//! Checks each stored record of a graph by parts once, so that no state of it can fail in play.

use std::collections::HashMap;

use super::cell_set::spans;
use super::{Interval, Parts, Stage};
use crate::pack::{GainCurve, ListRows, Outcome, limits};

impl Parts<'_> {
    /// Returns the first fault, if there is any.
    pub(in crate::pack) fn check(&self) -> Result<(), String> {
        self.check_sounds()?;
        let mut checker = Checker {
            parts: self,
            last_targets: HashMap::new(),
            most_shots: HashMap::new(),
            outcomes: Sums::of(self.outcomes, "outcomes"),
            frames: Sums::of(self.frames, "frames"),
        };
        let mut states = 0;
        for tick in 0..self.tick_count() {
            if u64::from(self.starts[tick]) != states {
                return Err(format!("tick {tick} does not begin where the tick before it ends"));
            }
            let count =
                checker.check_tick(tick).map_err(|cause| format!("tick {tick}: {cause}"))?;
            states = states.saturating_add(count);
        }
        match states == u64::from(self.about.states) {
            true => Ok(()),
            false => Err(format!("its ticks have {states} states, and not {}", self.about.states)),
        }
    }

    fn check_sounds(&self) -> Result<(), &'static str> {
        let is_playable = |set: &Vec<u32>| {
            set.len() <= limits::SHOTS_PER_STATE && set.iter().all(|&at| at < self.about.sounds)
        };
        // Numbers within the range of an f32 cannot overflow while a gain is worked out.
        let is_point = |&[value, gain]: &[f64; 2]| {
            (value as f32).is_finite() && (f32::MIN..=limits::GAIN).contains(&(gain as f32))
        };
        let is_curve = |curve: &GainCurve| {
            curve.points.iter().all(is_point) && curve.points.is_sorted_by(|a, b| a[0] <= b[0])
        };
        if !self.about.shots.iter().all(is_playable) {
            Err("a set of one-shot sounds is out of range")
        } else if !self.about.curves.iter().all(is_curve) {
            Err("a loop's curve is out of order or out of range")
        } else {
            Ok(())
        }
    }
}

/// What is known of the records that several ticks share.
struct Checker<'a> {
    parts: &'a Parts<'a>,
    /// The greatest target, by a row of moves and the number of cells that it is for.
    last_targets: HashMap<[usize; 2], usize>,
    /// The most that a cell adds to the index of the shots, by a stage's first cell and its number of cells.
    most_shots: HashMap<[u32; 2], u16>,
    outcomes: Sums<'a>,
    frames: Sums<'a>,
}

impl Checker<'_> {
    /// Checks a tick, and returns the number of its states.
    fn check_tick(&mut self, tick: usize) -> Result<u64, String> {
        let parts = self.parts;
        let count = parts.about.parts.len();
        let last_code = self.outcomes.greatest_on(tick, count)?;
        if last_code > Outcome::code(Some(Outcome::Lose)).into() {
            return Err(format!("{last_code} is not an outcome"));
        }
        let last_frame = self.frames.greatest_on(tick, 2 * count)?;
        if last_frame >= parts.about.frames.into() {
            return Err(format!("frame {last_frame} does not exist"));
        }
        let mut last_set = u64::from(parts.shots[tick]) + last_code;
        let mut states = 1_u64;
        for part in 0..count {
            let stage = parts.stage(tick, part);
            let in_part = |cause| format!("part {part} {cause}");
            last_set += u64::from(self.check_cells(part, stage).map_err(in_part)?);
            if tick + 1 < parts.tick_count() {
                self.check_moves(part, stage, parts.stage(tick + 1, part)).map_err(in_part)?;
            }
            states = states.saturating_mul(stage.cells.into());
        }
        match last_set < parts.about.shots.len() as u64 {
            true => Ok(states),
            false => Err(format!("set {last_set} of one-shot sounds does not exist")),
        }
    }

    /// Checks a stage's cells, and returns the most that one adds to the index of the shots.
    fn check_cells(&mut self, part: usize, stage: Stage) -> Result<u16, &'static str> {
        let cells = stage.cells as usize;
        if !(1..=limits::CELLS).contains(&cells) {
            return Err("has no cells, or too many");
        }
        let looks = self.parts.looks.get(stage.first_cell as usize..);
        let looks = looks.and_then(|looks| looks.get(..cells));
        let looks = looks.ok_or("has cells that lie outside their section")?;
        let last_values = self.parts.values_of(part, &stage, cells as u16 - 1);
        last_values.ok_or("has values that lie outside their section")?;
        let most = || looks.iter().map(|look| look.shots).max().unwrap_or(0);
        Ok(*self.most_shots.entry([stage.first_cell, stage.cells]).or_insert_with(most))
    }

    fn check_moves(&mut self, part: usize, stage: Stage, next: Stage) -> Result<(), &'static str> {
        for control in 0..self.parts.about.parts[part].control_count() {
            let row = stage.first_moves as usize + control;
            let key = [row, stage.cells as usize];
            if !self.last_targets.contains_key(&key) {
                let moves = self.parts.moves.row(row).ok_or("lacks a row of moves")?;
                if !rise_from_zero(moves.iter().map(|each| each.first.into()))
                    || moves.iter().any(|each| each.step > 1)
                {
                    return Err("has moves that are out of order, or whose step is not 0 or 1");
                }
                let lasts = spans(moves, stage.cells).map(|(span, each)| {
                    usize::from(each.target) + (span.len() - 1) * usize::from(each.step)
                });
                self.last_targets.insert(key, lasts.max().unwrap_or(0));
            }
            if self.last_targets[&key] >= next.cells as usize {
                return Err("has a move to a cell that the next tick lacks");
            }
        }
        Ok(())
    }
}

/// Finds the greatest result of a joint table, and checks each row that it meets.
struct Sums<'a> {
    table: ListRows<'a, Interval>,
    name: &'static str,
    /// The greatest sum, by a row and the number of keys that are left.
    known: HashMap<[usize; 2], u64>,
    ticks: Option<&'a [Interval]>,
}

impl<'a> Sums<'a> {
    fn of(table: ListRows<'a, Interval>, name: &'static str) -> Self {
        Self { table, name, known: HashMap::new(), ticks: None }
    }

    /// Returns the greatest result on a tick, after which a look-up has `keys` more keys.
    fn greatest_on(&mut self, tick: usize, keys: usize) -> Result<u64, String> {
        let ticks = self.ticks.map_or_else(|| self.row(0), Ok)?;
        self.ticks = Some(ticks);
        Interval::holding(ticks, tick as u32).map_or(Ok(0), |first| self.through(first, keys))
    }

    fn through(&mut self, interval: &Interval, keys: usize) -> Result<u64, String> {
        let key = [interval.next as usize, keys];
        if keys > 0 && !self.known.contains_key(&key) {
            let mut greatest = 0;
            for next in self.row(interval.next as usize)? {
                greatest = greatest.max(self.through(next, keys - 1)?);
            }
            self.known.insert(key, greatest);
        }
        Ok(u64::from(interval.add) + self.known.get(&key).unwrap_or(&0))
    }

    fn row(&self, row: usize) -> Result<&'a [Interval], String> {
        let is_whole = |row: &&[Interval]| rise_from_zero(row.iter().map(|each| each.first));
        self.table.row(row).filter(is_whole).ok_or_else(|| {
            format!("row {row} of the joint table of {} is missing or out of order", self.name)
        })
    }
}

fn rise_from_zero(keys: impl Iterator<Item = u32> + Clone) -> bool {
    keys.clone().next() == Some(0) && keys.is_sorted_by(|a, b| a < b)
}
