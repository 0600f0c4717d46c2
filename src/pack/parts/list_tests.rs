//! Holds each query on a graph by parts to going through all of its states.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::testing::{RandomParts, random_pack};
use super::{CellSet, Interval, Move};
use crate::pack::findings::Findings;
use crate::pack::write::ListBuilder;
use crate::pack::{Graph, ListRows, OffsetRanges, Outcome, Pack, State, Summary};
use crate::support::progress::Unwatched;

const SEEDS: u64 = 40;

fn tick_of(graph: &Graph, state: State) -> usize {
    graph.parts().unwrap().split(state).unwrap().tick
}

/// Returns each tick's cells of each part that its moves reach, whatever the outcomes.
fn handled_cells(graph: &Graph) -> BTreeSet<[usize; 3]> {
    let mut states = BTreeSet::from([State::START]);
    for state in graph.states() {
        if states.contains(&state) {
            states.extend((0..3).map(|control| graph.edge(state, control).unwrap()));
        }
    }
    states.into_iter().flat_map(|state| cells_of(graph, state)).collect()
}

fn cells_of(graph: &Graph, state: State) -> impl Iterator<Item = [usize; 3]> {
    let joint = graph.parts().unwrap().split(state).unwrap();
    joint.cells.into_iter().enumerate().map(move |(part, cell)| [joint.tick, part, cell.into()])
}

#[test]
fn a_set_follows_moves_forward_and_back_as_its_cells_do_one_by_one() {
    let random = &mut Rng::with_seed(3);
    for _ in 0..200 {
        let mut moves = vec![Move { first: 0, target: random.u16(..200), step: 1 }];
        while let first @ ..300 = moves[moves.len() - 1].first + random.u16(1..200) {
            moves.push(Move { first, target: random.u16(..200), step: random.u16(..2) });
        }
        let target = |cell: u16| moves.iter().rev().find_map(|each| each.target_of(cell)).unwrap();
        let some = CellSet::of(300, (0..300).filter(|_| random.u8(..8) == 0));
        let mut found = CellSet::empty(400);
        found.add_targets(&some, &moves, 300);
        assert!(found.iter().eq(BTreeSet::from_iter(some.iter().map(target))));
        let mut found = CellSet::empty(300);
        found.add_sources(&some, &moves, 300);
        assert!(found.iter().eq((0..300).filter(|&cell| some.contains(target(cell)))));
    }
}

#[test]
fn a_sweep_reaches_and_wins_from_just_the_states_that_walking_does() {
    let mut unshown = 0;
    let mut wins = [0; 2];
    for seed in 0..SEEDS {
        let pack = random_pack(seed);
        let graph = pack.graph();
        let sweep = graph.sweep().unwrap().unwrap();
        let is_reached = graph.reachable();
        assert!(graph.states().map(|state| sweep.reached.contains(state)).eq(is_reached.clone()));
        let reached = Vec::from_iter(graph.states().filter(|state| is_reached[state.index()]));

        let mut frames = vec![false; graph.about().frames as usize];
        let mut codes = vec![[false; 3]; sweep.outcome_codes.len()];
        for &state in &reached {
            frames[graph.frame(state).unwrap() as usize] = true;
            let code = Outcome::code(graph.outcome(state).unwrap());
            codes[tick_of(graph, state)][usize::from(code)] = true;
        }
        assert_eq!(graph.reachable_frames().unwrap(), frames, "seed {seed}");
        assert_eq!(sweep.outcome_codes, codes, "seed {seed}");
        assert_eq!(sweep.first_win, codes.iter().position(|codes| codes[1]));
        let cells = BTreeSet::from_iter(reached.iter().flat_map(|&state| cells_of(graph, state)));
        let of_stage = |[tick, part]: [usize; 2]| {
            sweep.reached.cells(tick, part).into_iter().map(move |cell| [tick, part, cell.into()])
        };
        let parts = graph.about().parts.len();
        let stages = (0..codes.len() * parts).map(|at| [at / parts, at % parts]);
        assert!(stages.flat_map(of_stage).eq(cells), "seed {seed}");

        for last_tick in [sweep.first_win.unwrap_or(0), usize::MAX] {
            let mut can_win = vec![false; is_reached.len()];
            for &state in reached.iter().rev().filter(|&&it| tick_of(graph, it) <= last_tick) {
                can_win[state.index()] = graph.outcome(state).unwrap() == Some(Outcome::Win)
                    || (0..3).any(|control| can_win[graph.next(state, control).unwrap().index()]);
            }
            let winnable = sweep.winnable(last_tick);
            assert!(
                graph.states().map(|state| winnable.contains(state)).eq(can_win),
                "seed {seed}"
            );
        }
        unshown += frames.iter().filter(|is_shown| !**is_shown).count();
        wins[usize::from(sweep.first_win.is_some())] += 1;
    }
    assert!(unshown > 100 && wins.iter().all(|&count| count >= 3), "{unshown} {wins:?}");
}

#[test]
fn counts_and_ranges_are_those_of_the_states() {
    for seed in 0..SEEDS {
        let pack = random_pack(seed);
        let graph = pack.graph();
        let with =
            |outcome| graph.states().filter(|&it| graph.outcome(it).unwrap() == outcome).count();
        let counts = graph.outcome_counts().unwrap();
        assert_eq!(counts.wins as usize, with(Some(Outcome::Win)), "seed {seed}");
        assert_eq!(counts.losses as usize, with(Some(Outcome::Lose)), "seed {seed}");

        let handled = handled_cells(graph);
        let mut by_frame = vec![0; graph.about().frames as usize];
        let mut ranges = vec![OffsetRanges::default(); by_frame.len()];
        for state in graph.states() {
            let frame = graph.frame(state).unwrap() as usize;
            by_frame[frame] += 1;
            if cells_of(graph, state).all(|cell| handled.contains(&cell)) {
                for (range, offset) in ranges[frame].iter_mut().zip(graph.offset(state).unwrap()) {
                    *range = [range[0].min(offset), range[1].max(offset)];
                }
            }
        }
        assert_eq!(graph.states_by_frame().unwrap(), by_frame, "seed {seed}");
        assert_eq!(graph.offset_ranges().unwrap(), ranges, "seed {seed}");
    }
}

#[test]
fn a_sample_is_reachable_and_covers_the_level_and_the_nearest_state_is_among_the_near_ones() {
    let mut unreached = 0;
    for seed in 0..SEEDS {
        let pack = random_pack(seed);
        let graph = pack.graph();
        let is_reached = graph.reachable();
        let sample = graph.sample(16);
        let ticks = BTreeSet::from_iter(sample.iter().map(|&state| tick_of(graph, state)));
        assert_eq!(ticks.len(), graph.parts().unwrap().tick_count(), "seed {seed}");
        unreached += usize::from(sample.iter().any(|state| !is_reached[state.index()]));

        let wanted = pack.values(sample[sample.len() - 1]).unwrap();
        let distance =
            |row: &[f64]| row.iter().zip(&wanted).map(|(a, b)| (a - b).abs() as u32).sum();
        let near = graph.states_near::<u32>(&wanted, distance).unwrap().unwrap();
        assert!(near.iter().any(|&state| pack.values(state).unwrap() == wanted), "seed {seed}");
    }
    // A walk leaves the reachable states only in a graph where all of its runs end early.
    assert!(unreached <= SEEDS as usize / 4, "{unreached}");
}

/// Returns a copy of a list in which one item has been changed.
fn changed<T: Copy>(
    list: ListRows<T>,
    random: &mut Rng,
    change: impl Fn(&mut T),
) -> ListBuilder<T> {
    let mut copy = ListBuilder::default();
    let damaged = random.usize(..list.ends.len());
    for at in 0..list.ends.len() {
        let mut row = list.row(at).unwrap().to_vec();
        random.choice(&mut row).into_iter().filter(|_| at == damaged).for_each(&change);
        copy.push(&row);
    }
    copy
}

fn damage(graph: &mut RandomParts, random: &mut Rng) {
    let by = random.choice([1, 1, 2, 50, 60_000]).unwrap();
    let field = random.usize(..3);
    let in_interval = |it: &mut Interval| *[&mut it.first, &mut it.add, &mut it.next][field] += by;
    let in_move =
        |it: &mut Move| *[&mut it.first, &mut it.target, &mut it.step][field] += by as u16;
    let stage = random.usize(..graph.stages.len());
    match random.u8(..10) {
        0 => graph.outcomes = changed(graph.outcomes.rows(), random, in_interval),
        1 => graph.frames = changed(graph.frames.rows(), random, in_interval),
        2 | 3 => graph.moves = changed(graph.moves.rows(), random, in_move),
        4 => graph.stages[stage].cells += by,
        5 => {
            let it = &mut graph.stages[stage];
            *[&mut it.first_cell, &mut it.first_value, &mut it.first_moves][field] += by;
        }
        6 => *random.choice(&mut graph.starts).unwrap() += by,
        7 => *random.choice(&mut graph.shots).unwrap() += by,
        8 => random.choice(&mut graph.looks).unwrap().shots += by as u16,
        _ => *random.choice(&mut graph.drawn).unwrap() += by,
    }
}

fn is_playable(pack: &Pack, state: State) -> bool {
    let graph = pack.graph();
    (0..3).all(|control| graph.next(state, control).is_ok())
        && graph.offset(state).is_ok()
        && graph.values(state).is_ok()
        && graph.cues(state).is_ok()
}

#[test]
fn no_state_of_a_verified_graph_fails_and_no_query_panics_on_a_damaged_one() {
    let mut verdicts = [0; 2];
    for seed in 0..5 * SEEDS {
        let mut graph = RandomParts::new(seed);
        let is_damaged = seed % 10 > 0;
        if is_damaged {
            damage(&mut graph, &mut Rng::with_seed(!seed));
        }
        let pack = graph.pack();
        let is_ok = Findings::of(&pack, &|_| Ok(()), &Unwatched).unwrap().ok;
        let graph = pack.graph();
        let answers = [
            Summary::of(&pack).is_ok(),
            graph.reachable_frames().is_ok(),
            graph.offset_ranges().is_ok(),
            graph.sample(8).into_iter().all(|state| is_playable(&pack, state)),
        ];
        assert!(is_ok || is_damaged, "seed {seed}");
        if is_ok {
            assert_eq!(answers, [true; 4], "seed {seed}");
            assert!(pack.states().all(|state| is_playable(&pack, state)), "seed {seed}");
        }
        verdicts[usize::from(is_ok)] += usize::from(is_damaged);
    }
    assert!(verdicts.iter().all(|&count| count >= 15), "{verdicts:?}");
}
