//! A game that never ends, and a budget that does not fit in memory, are answered in few steps.

use super::*;
use crate::make::game::testing::Rationed;

/// Returns the graph's size or the refusal, given `memory` bytes and at most `steps` steps of the game.
fn answer(game: &Toy, options: &Options, memory: u64, steps: usize) -> Result<usize, String> {
    let game = Rationed::new(game, steps);
    let context = Context::new(&game, options, &Unwatched).unwrap();
    let grown = advice::grow_or_advise(options.algorithm.unwrap().method(), &context, memory, true);
    grown.map(|grown| grown.draft.len()).map_err(|error| error.to_string())
}

#[test]
fn a_game_that_never_ends_is_refused_in_few_steps_whatever_the_budget() {
    let strolling = toy(&[], |state, control| {
        steer(state, control, [0.0, -9.0, 9.0][control]).filter(|_| false)
    });
    let losing = toy(&[], |state, control| {
        steer(state, control, 9.0);
        (state[0] > 3.0).then_some(Outcome::Lose)
    });
    let circling = toy(&[], |state, control| {
        steer(state, control, 9.0);
        state[2] %= 7.0;
        None
    });
    for (case, (game, algorithms, remedy)) in [
        (endless(), &ALL[..], "every run ends in an outcome"),
        (strolling, &ALL[..], "every run ends in an outcome"),
        (losing, &ALL[..], "every run ends in an outcome"),
        (circling, &ALL[..], "every run ends in an outcome"),
        (without_progress(endless()), &[BfsPlus][..], "wrap z round"),
    ]
    .into_iter()
    .enumerate()
    {
        for (&algorithm, budget) in algorithms.iter().flat_map(|at| [(at, 2000), (at, 100_000_000)])
        {
            let found = answer(&game, &options(algorithm, budget), u64::MAX, 700_000);
            // Where runs can be lost or can loop, a small graph may close all the same.
            let may_close =
                budget == 2000 && ([2, 4].contains(&case) || (case, algorithm) == (3, Lattice));
            let is_right =
                found.as_ref().map_or_else(|message| message.contains(remedy), |_| may_close);
            assert!(is_right, "game {case}, {algorithm} at {budget}: {found:?}");
        }
    }
}

#[test]
fn pq_still_closes_an_endless_game_that_has_no_progress() {
    let found = answer(&without_progress(endless()), &options(Pq, 2000), u64::MAX, 100_000);
    assert_eq!(found, Ok(2000));
}

#[test]
fn the_search_for_a_win_in_a_game_that_has_none_is_short() {
    for algorithm in [Pq, BfsPlus] {
        let found = answer(&swinging(), &options(algorithm, 2000), u64::MAX, 600_000);
        assert!(found.as_ref().is_ok_and(|states| *states >= 1600), "{found:?}");
    }
}

#[test]
fn a_long_course_is_not_taken_for_endless_and_a_longer_one_can_be_allowed() {
    fn walk<const TICKS: u32>(state: &mut [f64], _: usize) -> Option<Outcome> {
        state[2] += 1.0;
        (state[2] >= TICKS.into()).then_some(Outcome::Win)
    }
    let corridor = |step, longest_run| {
        let options = Options { longest_run, ..options(Pq, 1_000_000) };
        answer(&toy(&[], step), &options, u64::MAX, usize::MAX)
    };
    assert_eq!(corridor(walk::<49_000>, None), Ok(49_001));
    assert!(corridor(walk::<55_000>, None).unwrap_err().contains("--longest-run"));
    assert_eq!(corridor(walk::<55_000>, Some(55_000)), Ok(55_001));
}

#[test]
fn a_budget_beyond_memory_is_refused_in_few_steps_if_the_game_would_fill_it() {
    let walled = toy(&[], |state, control| {
        let outcome = steer(state, control, 9.0);
        if state[0].abs() > 0.3 {
            state[0] = 0.3f64.copysign(state[0]);
            state[1] = 0.0;
        }
        outcome
    });
    for (game, algorithm) in [(runner(), Sections), (walled, Pq), (swinging(), BfsPlus)] {
        for memory in [200_000_000, 16_000_000_000] {
            let refusal =
                answer(&game, &options(algorithm, 100_000_000), memory, 300_000).unwrap_err();
            assert!(refusal.contains("of memory") && refusal.contains("; about "), "{refusal}");
        }
    }
}

#[test]
fn a_finite_game_takes_any_budget_unless_it_is_itself_too_large() {
    /// A game of ten choices in a row, whose branches never meet again, and then the finish.
    fn tree(state: &mut [f64], control: usize) -> Option<Outcome> {
        state[0] = if state[2] < 10.0 { 3.0 * state[0] + control as f64 } else { state[0] };
        state[2] += 1.0;
        (state[2] == 11.0).then_some(Outcome::Win)
    }
    fn grid(state: &mut [f64], control: usize) -> Option<Outcome> {
        state[1] = (state[1] + [0.0, -1.0, 1.0][control]).clamp(-5.0, 5.0);
        state[0] = (state[0] + state[1]).clamp(-40.0, 40.0);
        state[2] += 1.0;
        (state[2] == 90.0).then_some(Outcome::Win)
    }
    for step in [tree as fn(&mut [f64], usize) -> _, grid] {
        let game = toy(&[], step);
        let huge = options(Pq, 100_000_000);
        let states = answer(&game, &huge, 300_000_000, usize::MAX);
        assert!(states.as_ref().is_ok_and(|states| *states > 50_000), "{states:?}");
        assert!(answer(&game, &huge, 20_000_000, usize::MAX).unwrap_err().contains("of memory"));
    }
}
