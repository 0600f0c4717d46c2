//! Lays a swept level out as the sections of a graph by parts, and writes them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use indexmap::IndexSet;

use super::events::Events;
use super::frames;
use super::joint::{Link, choose, digits};
use super::level::Level;
use super::looks::Looks;
use super::prober::Taken;
use super::sweep::{Swept, too_long};
use crate::make::game::soundtrack::Soundtrack;
use crate::make::tabulate::appearance::nudged_variables;
use crate::make::tabulate::options::{Algorithm, Options};
use crate::make::tabulate::probes::probe_count;
use crate::make::tabulate::store::describe;
use crate::pack::limits::JOINT_STATES;
use crate::pack::parts::{Interval, JointState, Look, Move, Parts, Stage};
use crate::pack::write::{JointTableBuilder, ListBuilder, write_parts};
use crate::pack::{Description, Outcome, Probe};

/// The outcomes in the order of their codes.
const OUTCOMES: [Option<Outcome>; 3] = [None, Some(Outcome::Win), Some(Outcome::Lose)];

/// The sections that hold the parts' cells and moves.
#[derive(Default)]
struct Sections {
    stages: Vec<Stage>,
    ranks: Vec<u16>,
    looks: Vec<Look>,
    values: Vec<f64>,
    moves: ListBuilder<Move>,
    /// For each set of each part, each cell's position in it.
    positions: Vec<Vec<HashMap<u32, u16>>>,
}

/// The sets of sounds that states start. A state's set is the sum of what its tick, cells and outcome add.
struct Shots {
    /// For the rail and then each part, the different sets of timers that it starts.
    started: Vec<IndexSet<u64>>,
}

pub(super) fn store(level: &Level, swept: &Swept, options: &Options, folder: &Path) -> Result<()> {
    let game = &level.game.description;
    let soundtrack = Soundtrack::new(game);
    let looks = Vec::from_iter(level.parts.iter().enumerate().map(|(number, part)| {
        let sets = swept.stretches[number].sets.iter();
        Vec::from_iter(sets.map(|set| Looks::new(level, part, &swept.cells[number], set)))
    }));
    let events = Events::among(game, &level.rail);
    let started_on = |tick: usize| {
        events.started(&swept.ticks[tick.saturating_sub(1)].rail, &swept.ticks[tick].rail)
    };
    let started = Vec::from_iter((0..swept.ticks.len()).map(started_on));
    let shots = Shots::new(swept, &started)?;
    let sections = Sections::new(swept, &looks, &shots);
    let mut about = Description {
        parts: level.parts.clone(),
        loops: soundtrack.loops().collect(),
        curves: soundtrack.curves().collect(),
        shots: shots.sets(&soundtrack),
        nudged: nudged_variables(game),
        ..describe(game, Algorithm::Parts, options)
    };
    let outcomes = sections.outcomes(swept);
    let no_frames = ListBuilder::default();
    let graph = Parts {
        about: &about.clone(),
        starts: &starts(&sections.stages, level.parts.len())?,
        rail: &Vec::from_iter(swept.ticks.iter().flat_map(|tick| tick.rail.clone())),
        shots: &Vec::from_iter(started.iter().map(|&started| shots.addend(0, started).into())),
        stages: &sections.stages,
        ranks: &sections.ranks,
        looks: &sections.looks,
        values: &sections.values,
        moves: sections.moves.rows(),
        outcomes: outcomes.rows(),
        frames: no_frames.rows(),
    };
    let frames = frames::share(level, &graph, &swept.stretches, &looks, options.frame_budget)?;
    about.probes = sections.probes(swept, &graph);
    Ok(write_parts(
        &Parts { about: &about, frames: frames.table.rows(), ..graph },
        &frames.drawn,
        folder,
    )?)
}

/// Returns the number of each tick's first state.
fn starts(stages: &[Stage], parts: usize) -> Result<Vec<u32>> {
    let mut starts = Vec::new();
    let mut states = 0.0;
    for stages in stages.chunks(parts) {
        starts.push(states as u32);
        let on_tick = stages.iter().map(|stage| f64::from(stage.cells)).product();
        states += on_tick;
        if states > JOINT_STATES as f64 {
            return Err(too_long(on_tick));
        }
    }
    Ok(starts)
}

impl Sections {
    fn new(swept: &Swept, looks: &[Vec<Looks>], shots: &Shots) -> Self {
        let parts = swept.cells.len();
        let mut all =
            Self { stages: vec![Stage::default(); swept.ticks.len() * parts], ..Self::default() };
        for (part, (cells, stretches)) in swept.cells.iter().zip(&swept.stretches).enumerate() {
            let mut stages = Vec::new();
            for (set, looks) in stretches.sets.iter().zip(&looks[part]) {
                let [first_cell, first_value] =
                    [all.ranks.len(), all.values.len()].map(|first| first as u32);
                stages.push(Stage {
                    cells: set.len() as u32,
                    first_cell,
                    first_value,
                    first_moves: 0,
                });
                let mut ranked = set.clone();
                ranked.sort_unstable_by(|&a, &b| cells.by_rank(a, b));
                for (&cell, &[pose, place]) in set.iter().zip(&looks.of_cell) {
                    all.ranks
                        .push(ranked.partition_point(|&other| cells.by_rank(other, cell).is_lt())
                            as u16);
                    all.looks.push(Look {
                        pose,
                        place,
                        shots: shots.addend(1 + part, cells.get(cell).started),
                    });
                    all.values.extend(cells.values(cell));
                }
            }
            let mut first_moves = Vec::new();
            for table in &stretches.tables {
                first_moves.push(all.moves.rows().ends.len() as u32);
                table.iter().for_each(|row| all.moves.push(row));
            }
            for (stage, tick) in
                all.stages.iter_mut().skip(part).step_by(parts).zip(&stretches.ticks)
            {
                *stage = Stage { first_moves: first_moves[tick.table], ..stages[tick.set] };
            }
            let positions = |set: &Vec<u32>| set.iter().copied().zip(0..=u16::MAX).collect();
            all.positions.push(stretches.sets.iter().map(positions).collect());
        }
        all
    }

    fn position(&self, swept: &Swept, tick: usize, part: usize, cell: u32) -> u16 {
        self.positions[part][swept.stretches[part].ticks[tick].set][&cell]
    }

    fn outcomes(&self, swept: &Swept) -> ListBuilder<Interval> {
        let parts = swept.cells.len();
        let mut table = JointTableBuilder::default();
        let mut firsts = Vec::new();
        for (number, tick) in swept.ticks.iter().enumerate() {
            let rank = |part: usize, cell: u32| {
                let first = self.stages[number * parts + part].first_cell as usize;
                u32::from(self.ranks[first + usize::from(self.position(swept, number, part, cell))])
            };
            let rows = Vec::from_iter(tick.rows.iter().map(|row| {
                let interval = |&(cell, outcome)| Interval {
                    first: rank(parts - 1, cell),
                    add: Outcome::code(outcome).into(),
                    next: 0,
                };
                // No step leads into a combination whose row is empty, so any outcome will do.
                let never = row.is_empty().then_some(Interval { first: 0, add: 0, next: 0 });
                table.row(row.iter().map(interval).chain(never))
            }));
            let reached = tick.reached.iter().enumerate();
            let keys = Vec::from_iter(
                reached.map(|(part, cells)| cells.iter().map(|&cell| rank(part, cell)).collect()),
            );
            let links = tick.row_of.iter().map(|&row| Link::to(rows[row as usize])).collect();
            firsts.push(choose(&mut table, &keys, links).at_key(number as u32));
        }
        table.finish(firsts)
    }

    /// Chooses probes from all along the level. Up to half lie beside the edges of outcomes, where a moved obstacle shows.
    fn probes(&self, swept: &Swept, graph: &Parts) -> Vec<Probe> {
        let probe = |tick: usize, taken: &Taken| {
            let cells = taken
                .step
                .cells
                .iter()
                .enumerate()
                .map(|(part, &cell)| self.position(swept, tick, part, cell));
            let state = graph.join(&JointState { tick, cells: cells.collect() })?.0;
            Some(Probe {
                state,
                control: taken.step.control,
                values: taken.after.clone(),
                outcome: Outcome::code(taken.outcome),
            })
        };
        let mut beside_edges = Vec::new();
        let mut anywhere = Vec::new();
        for (before, tick) in swept.ticks.iter().skip(1).enumerate() {
            beside_edges.extend(tick.edge_steps.iter().filter_map(|taken| probe(before, taken)));
            anywhere.extend(tick.any_step.iter().filter_map(|taken| probe(before, taken)));
        }
        let count = probe_count(graph.about.variables.len());
        let mut random = fastrand::Rng::with_seed(0);
        random.shuffle(&mut beside_edges);
        random.shuffle(&mut anywhere);
        let mut probes =
            Vec::from_iter(beside_edges.into_iter().take(count / 2).chain(anywhere).take(count));
        probes.sort_by_key(|probe| (probe.state, probe.control));
        probes
    }
}

impl Shots {
    /// `on_rail` has the timers that the rail starts on each tick.
    fn new(swept: &Swept, on_rail: &[u64]) -> Result<Self> {
        let mut started = vec![IndexSet::from_iter(on_rail.iter().copied())];
        for (cells, stretches) in swept.cells.iter().zip(&swept.stretches) {
            started.push(
                stretches.sets.iter().flatten().map(|&cell| cells.get(cell).started).collect(),
            );
        }
        let sets =
            started.iter().map(|each| each.len() as f64).product::<f64>() * OUTCOMES.len() as f64;
        if sets > f64::from(u16::MAX) {
            bail!(
                "the game's timers can start {sets} sets of sounds, and the limit is {}; give fewer of them a sound",
                u16::MAX
            );
        }
        Ok(Self { started })
    }

    /// Returns what is added to a state's set by the rail, which is source 0, or by a part.
    fn addend(&self, source: usize, started: u64) -> u16 {
        let stride: usize = self.started[source + 1..].iter().map(IndexSet::len).product();
        (self.started[source].get_index_of(&started).unwrap_or_default() * stride * OUTCOMES.len())
            as u16
    }

    fn sets(&self, soundtrack: &Soundtrack) -> Vec<Vec<u32>> {
        let counts = Vec::from_iter(self.started.iter().map(IndexSet::len));
        let of_timers = |combination: usize| {
            let started = digits(combination, &counts)
                .into_iter()
                .zip(&self.started)
                .map(|(at, sets)| sets[at])
                .sum();
            OUTCOMES.map(|outcome| soundtrack.shots(started, outcome))
        };
        (0..counts.iter().product()).flat_map(of_timers).collect()
    }
}
