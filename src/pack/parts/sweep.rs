//! Finds exactly which states of a graph by parts a run can reach, and from which of them it can win.
//!
//! A sweep goes tick by tick, and moves all the cells of a line at once. Lines with equal cells share that work.
//! The graph must have passed its check.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::blocks::{Blocks, Cursor, SortedCells, Table};
use super::state_set::{Line, StateSet};
use super::{CellSet, JointState, OUTCOME_CODES, Parts};
use crate::pack::{Outcome, State};

pub(crate) struct Sweep<'a> {
    pub reached: StateSet<'a>,
    /// For each tick and each outcome's code, true if a run reaches a state of that tick with that code.
    pub outcome_codes: Vec<[bool; OUTCOME_CODES]>,
    /// The first tick on which a run can win.
    pub first_win: Option<usize>,
}

/// Where one control leads from a line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Exit {
    /// The first state of the next tick's line.
    line: State,
    /// The last part's own control.
    control: u8,
}

/// The last part's cells that win and that lose, on a line.
struct Ends {
    won: CellSet,
    lost: CellSet,
}

/// Works out the `Ends` of lines, once for all those of a tick that have the same row of outcomes.
#[derive(Default)]
struct EndFinder {
    by_rank: SortedCells,
    known: HashMap<Cursor, Ends>,
    tick: usize,
}

impl EndFinder {
    /// Returns the place in the table of outcomes at which only the last part's rank is left to look up.
    fn cursor(parts: &Parts, line: &JointState) -> Cursor {
        let mut cursor = Cursor::default().after(parts.outcomes, line.tick as u32);
        for (part, &cell) in line.cells[..line.cells.len() - 1].iter().enumerate() {
            let stored = parts.stage(line.tick, part).first_cell as usize + usize::from(cell);
            cursor = cursor.after(parts.outcomes, parts.ranks[stored].into());
        }
        cursor
    }

    fn ends(&mut self, parts: &Parts, tick: usize, cursor: Cursor) -> &Ends {
        if std::mem::replace(&mut self.tick, tick) != tick {
            self.known.clear();
        }
        self.known.entry(cursor).or_insert_with(|| {
            let stage = parts.last_stage(tick);
            let mut with = |outcome| {
                let mut cells = CellSet::empty(stage.cells);
                let code = u32::from(Outcome::code(Some(outcome)));
                for (ranks, _) in cursor.branches(parts.outcomes).filter(|(_, end)| end.sum == code)
                {
                    self.by_rank.sort(parts, stage, Table::Outcomes);
                    let found = &self.by_rank.cells[self.by_rank.span(0, ranks)];
                    found.iter().for_each(|&cell| cells.insert(cell));
                }
                cells
            };
            Ends { won: with(Outcome::Win), lost: with(Outcome::Lose) }
        })
    }
}

impl<'a> Sweep<'a> {
    pub(in crate::pack) fn of(parts: Parts<'a>) -> Self {
        let mut reached = StateSet::empty(parts);
        let start = reached.number(CellSet::of(parts.last_stage(0).cells, [0]));
        reached.ticks[0].extend(start.map(|set| Line { first: State::START, set }));
        let mut sweep = Self { reached, outcome_codes: Vec::new(), first_win: None };
        let mut finder = EndFinder::default();
        (0..parts.tick_count()).for_each(|tick| sweep.leave(tick, &mut finder));
        let win = usize::from(Outcome::code(Some(Outcome::Win)));
        sweep.first_win = sweep.outcome_codes.iter().position(|codes| codes[win]);
        sweep
    }

    pub(crate) fn parts(&self) -> Parts<'a> {
        self.reached.parts
    }

    /// Notes the outcomes of a tick's states, and adds the next tick's.
    fn leave(&mut self, tick: usize, finder: &mut EndFinder) {
        let parts = self.reached.parts;
        let stage = parts.last_stage(tick);
        let mut codes = [false; OUTCOME_CODES];
        // `playing` has the distinct sets of cells without an outcome, and `moved` those sets after a control.
        let mut playing = IndexSet::new();
        let mut playing_of = HashMap::new();
        let mut moved = IndexSet::new();
        let mut moved_of = HashMap::new();
        let mut arrivals = Vec::new();
        for line in &self.reached.ticks[tick] {
            let Some(joint) = parts.split(line.first) else { continue };
            let cursor = EndFinder::cursor(&parts, &joint);
            let from = *playing_of.entry((line.set, cursor)).or_insert_with(|| {
                let Ends { won, lost } = finder.ends(&parts, tick, cursor);
                let mut cells = self.reached.sets[line.set].clone();
                for (outcome, ended) in [(Outcome::Win, won), (Outcome::Lose, lost)] {
                    codes[usize::from(Outcome::code(Some(outcome)))] |= cells.meets(ended);
                    cells.remove_all(ended);
                }
                codes[usize::from(Outcome::code(None))] |= !cells.is_empty();
                playing.insert_full(cells).0
            });
            for Exit { line, control } in exits(&parts, &joint) {
                let to = *moved_of.entry((from, control)).or_insert_with(|| {
                    let mut cells = CellSet::empty(parts.last_stage(tick + 1).cells);
                    let moves = parts.moves_of(&stage, control).unwrap_or_default();
                    cells.add_targets(&playing[from], moves, stage.cells);
                    moved.insert_full(cells).0
                });
                arrivals.push((line, to));
            }
        }
        self.outcome_codes.push(codes);

        arrivals.sort_unstable();
        arrivals.dedup();
        let mut unions = HashMap::new();
        for at_line in arrivals.chunk_by(|a, b| a.0 == b.0) {
            let members = Vec::from_iter(at_line.iter().map(|&(_, set)| set));
            let set = *unions.entry(members).or_insert_with_key(|members| {
                let mut cells = CellSet::empty(parts.last_stage(tick + 1).cells);
                members.iter().for_each(|&member| cells.add_all(&moved[member]));
                self.reached.number(cells)
            });
            self.reached.ticks[tick + 1].extend(set.map(|set| Line { first: at_line[0].0, set }));
        }
    }

    /// Returns the reachable states from which a run can win, on `last_tick` or before it.
    pub(crate) fn winnable(&self, last_tick: usize) -> StateSet<'a> {
        let parts = self.reached.parts;
        let mut winnable = StateSet::empty(parts);
        let mut finder = EndFinder::default();
        for tick in (0..=last_tick.min(parts.tick_count() - 1)).rev() {
            let stage = parts.last_stage(tick);
            let mut sources = HashMap::new();
            let mut known = HashMap::new();
            for line in &self.reached.ticks[tick] {
                let Some(joint) = parts.split(line.first) else { continue };
                let cursor = EndFinder::cursor(&parts, &joint);
                let goal = |exit: Exit| Some((winnable.set_of(tick + 1, exit.line)?, exit.control));
                let goals = Vec::from_iter(exits(&parts, &joint).into_iter().filter_map(goal));
                let set = *known.entry((line.set, cursor, goals.clone())).or_insert_with(|| {
                    let mut cells = CellSet::empty(stage.cells);
                    for (set, control) in goals {
                        cells.add_all(sources.entry((set, control)).or_insert_with(|| {
                            let mut cells = CellSet::empty(stage.cells);
                            let moves = parts.moves_of(&stage, control).unwrap_or_default();
                            cells.add_sources(&winnable.sets[set], moves, stage.cells);
                            cells
                        }));
                    }
                    let Ends { won, lost } = finder.ends(&parts, tick, cursor);
                    cells.remove_all(lost);
                    cells.add_all(won);
                    cells.keep_only(&self.reached.sets[line.set]);
                    winnable.number(cells)
                });
                winnable.ticks[tick].extend(set.map(|set| Line { set, ..*line }));
            }
        }
        winnable
    }

    /// Returns, for each frame, whether a run can show it.
    pub(crate) fn frames(&self) -> Vec<bool> {
        let parts = self.reached.parts;
        let last = parts.about.parts.len() - 1;
        let mut is_shown = vec![false; parts.about.frames as usize];
        let mut blocks = Blocks::new(parts, Table::Frames);
        for tick in 0..parts.tick_count() {
            let lines = Vec::from_iter(self.reached.lines(tick));
            blocks.turn_to(tick);
            blocks.for_each(|frame, spans| {
                let is_in_block = |line: &JointState| {
                    let position =
                        |at: usize| blocks.sorted[at].positions[usize::from(line.cells[at])];
                    (0..last).all(|part| spans[part].contains(&position(part).into()))
                };
                let mut cells = CellSet::empty(parts.last_stage(tick).cells);
                let of_block = lines.iter().filter(|(line, _)| is_in_block(line));
                of_block.for_each(|(_, set)| cells.add_all(set));
                let mut wanted = blocks.sorted[last].cells[spans[last].clone()].iter();
                is_shown[frame as usize] |=
                    !cells.is_empty() && wanted.any(|&at| cells.contains(at));
            });
        }
        is_shown
    }
}

/// Lists where the controls lead from a line. The last tick's lines have no exits.
fn exits(parts: &Parts, line: &JointState) -> Vec<Exit> {
    let last = line.cells.len() - 1;
    let exit = |(control, &own): (usize, &u8)| {
        let mut next = parts.next(line, control).filter(|next| next.tick > line.tick)?;
        next.cells[last] = 0;
        Some(Exit { line: parts.join(&next)?, control: own })
    };
    parts.about.parts[last].controls.iter().enumerate().filter_map(exit).collect()
}
