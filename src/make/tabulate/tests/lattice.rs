//! What the lattice promises beyond the other algorithms.

use std::collections::HashSet;

use super::*;
use crate::demo::canyon::Canyon;
use crate::make::game::testing::Rescaled;

pub(super) fn with_local(mut game: Toy, local: &[usize]) -> Toy {
    local.iter().for_each(|&at| game.description.variables[at].local = true);
    game
}

fn lattice(states: usize, frames: usize) -> Options {
    Options { frame_budget: Some(frames), ..options(Lattice, states) }
}

/// Returns the states of the live game and of the pack under the same controls, until either has an outcome.
fn side_by_side(
    game: &Toy,
    pack: &Pack,
    controls: impl Iterator<Item = usize>,
) -> Vec<[Vec<f64>; 2]> {
    let mut live = game.description.start.clone();
    let mut state = State::START;
    let mut pairs = Vec::new();
    for control in controls {
        let outcome = (game.step)(&mut live, control);
        state = pack.next(state, control).unwrap();
        pairs.push([live.clone(), pack.values(state).unwrap()]);
        if outcome.or(pack.outcome(state).unwrap()).is_some() {
            break;
        }
    }
    pairs
}

fn random_holds(seed: u64) -> impl Iterator<Item = usize> {
    let mut random = fastrand::Rng::with_seed(seed);
    std::iter::repeat_with(move || std::iter::repeat_n(random.usize(..3), random.usize(4..24)))
        .flatten()
}

/// Returns the RMS difference in a variable between the pack and the live game, in random play.
fn drift(game: &Toy, pack: &Pack, at: usize, ticks: usize) -> f64 {
    let runs = (0..40).flat_map(|seed| side_by_side(game, pack, random_holds(seed).take(ticks)));
    let squares = Vec::from_iter(runs.map(|[live, graph]| (live[at] - graph[at]).powi(2)));
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

/// The hero jumps with `left`. There is a ledge of height 0.7 past z = 20, and a post at x = 0.5, z = 12.
fn hopper() -> Toy {
    toy(&[("y", Kind::Continuous), ("climb", Kind::Continuous)], |state, control| {
        let outcome = steer(state, control, 9.0);
        let floor = if state[2] > 20.0 { 0.7 } else { 0.0 };
        state[4] = if control == 1 && state[3] == floor { 0.31 } else { state[4] - 0.037 };
        state[3] += state[4];
        if state[3] <= floor {
            (state[3], state[4]) = (floor, 0.0);
        }
        ((state[0] - 0.5).hypot(state[2] - 12.0) < 0.6).then_some(Outcome::Lose).or(outcome)
    })
}

#[test]
fn every_state_is_one_that_the_game_reaches_so_none_is_in_a_post_or_hovers() {
    let game = hopper();
    for budget in [3000, 60_000] {
        let (pack, _folder) = packed(&game, &options(Lattice, budget));
        let mut reached = vec![None; pack.states().len()];
        reached[0] = Some((game.description.start.clone(), None));
        for state in pack.states() {
            let (live, outcome) = reached[state.index()].clone().expect("no exact edge leads here");
            let stored = pack.values(state).unwrap();
            assert!(
                live.iter().zip(&stored).all(|(a, b)| (a - b).abs() < 1e-3),
                "{live:?} {stored:?}"
            );
            assert_eq!(outcome, pack.outcome(state).unwrap());
            assert!(live[4] != 0.0 || [0.0, 0.7].contains(&stored[3]), "{stored:?} hovers");
            let is_exact = |&control: &usize| pack.graph().was_exact(state, control) == Some(true);
            for control in (0..3).filter(is_exact).filter(|_| outcome.is_none()) {
                let mut next = live.clone();
                let outcome = (game.step)(&mut next, control);
                reached[pack.next(state, control).unwrap().index()].get_or_insert((next, outcome));
            }
        }
    }
}

#[test]
fn more_states_follow_the_game_more_closely_in_any_unit() {
    let game = runner();
    let [coarse, fine] = [10_000, 160_000]
        .map(|budget| drift(&game, &packed(&game, &options(Lattice, budget)).0, 0, 200));
    let sections = drift(&game, &packed(&game, &options(Sections, 160_000)).0, 0, 200);
    assert!(fine < coarse.min(sections) / 2.5, "{coarse}, {fine} and {sections}");

    let hash =
        |game: &dyn Game| packed(game, &lattice(10_000, 2000)).0.graph().about().hash.clone();
    let mut scales = [1024.0, 1.0 / 1024.0, 1048576.0].into_iter();
    assert_eq!(hash(&Rescaled::new(&game, || scales.next().unwrap())), hash(&game));
}

#[test]
fn states_are_numbered_along_the_way_that_the_hero_steers_and_so_are_their_targets() {
    let (pack, _folder) = packed(&runner(), &options(Lattice, 160_000));
    let across = |state: State| pack.values(state).unwrap()[0];
    let target = |state: State| pack.next(state, 0).unwrap().0;
    let pairs = || pack.states().zip(pack.states().skip(1));
    let falling = pairs().filter(|&(a, b)| across(b) < across(a)).count();
    let far_apart = pairs().filter(|&(a, b)| target(a).abs_diff(target(b)) > 16).count();
    assert!(falling < pairs().count() / 20, "{falling}");
    assert!(far_apart < pairs().count() / 2, "{far_apart}");
}

/// `left` shoves the hero a long way, which takes most of the budget. `right` only creeps.
#[test]
fn a_weak_control_that_is_held_adds_up_as_it_does_live() {
    let game = toy(&[], |state, control| {
        state[0] += [0.0, -0.5 - 0.1 * state[2].sin(), 0.004][control];
        state[2] += 0.3;
        (state[2] > 90.0).then_some(Outcome::Win)
    });
    let (pack, _folder) = packed(&game, &options(Lattice, 40_000));
    for (idle, shoves) in [(0, 0), (20, 0), (30, 7), (10, 31)] {
        let controls = [(0, idle), (1, shoves), (2, 250)].into_iter();
        let pairs = side_by_side(
            &game,
            &pack,
            controls.flat_map(|(control, ticks)| std::iter::repeat_n(control, ticks)),
        );
        let [live, graph] =
            [0, 1].map(|side| pairs[pairs.len() - 1][side][0] - pairs[idle + shoves][side][0]);
        assert!(
            (0.5..1.5).contains(&(graph / live)),
            "after {idle} and {shoves}: {graph} for {live}"
        );
    }
}

#[test]
fn with_no_progress_every_control_is_heard_and_nothing_is_held_in_place() {
    let game = timed_swing();
    let (pack, _folder) = packed(&game, &options(Lattice, 30_000));
    assert!((24_000..=30_000).contains(&pack.states().len()));
    for state in live_states(&pack) {
        let [idle, left, right] =
            [0, 1, 2].map(|control| pack.values(pack.next(state, control).unwrap()).unwrap());
        assert!(left != idle && right != idle && left[1] < right[1], "{left:?} {idle:?} {right:?}");
        assert!(value(&pack, state, 3) <= idle[3]);
    }
    assert!(drift(&game, &pack, 0, 90) < 0.15);
}

#[test]
fn a_hero_may_stand_still_or_go_back_as_in_the_game_and_can_always_finish() {
    let walker = toy(&[], |state, control| {
        state[2] = (state[2] + [0.0, -1.0, 1.0][control]).max(0.0);
        (state[2] == 30.0).then_some(Outcome::Win)
    });
    let (pack, _folder) = packed(&walker, &options(Lattice, 1000));
    assert_eq!((pack.states().len(), drift(&walker, &pack, 2, 500)), (31, 0.0));

    let braking = toy(&[], |state, control| {
        state[1] = (state[1] + [-0.11, -0.43, 0.29][control] - 0.02 * state[1]).max(0.0);
        state[2] += state[1] / 30.0;
        (state[2] > 8.0).then_some(Outcome::Win)
    });
    let (pack, _folder) = packed(&braking, &options(Lattice, 40_000));
    let held = |state, control| held(&pack, state, control, 400);
    assert_eq!(pack.outcome(held(State::START, 0)).unwrap(), None);
    assert!(pack.states().all(|state| pack.outcome(held(state, 2)).unwrap() == Some(Outcome::Win)));
    assert!(drift(&braking, &pack, 2, 90) < 0.3);
}

#[test]
fn a_game_that_just_fits_gets_its_exact_graph() {
    let game = toy(&[], |state, control| {
        state[1] = (state[1] + [0.0, -0.1, 0.1][control]).clamp(-0.3, 0.3);
        state[0] = (state[0] + state[1]).clamp(-2.0, 2.0);
        state[2] += 0.1;
        (state[2] > 3.95).then_some(Outcome::Win)
    });
    let mut all = 1;
    let mut wave = HashSet::from([[0; 3]]);
    for _ in 0..40 {
        let step = |state: &[i64; 3], control| {
            let mut values = state.map(|tenths| tenths as f64 / 10.0);
            (game.step)(&mut values, control);
            values.map(|value| (value * 10.0).round() as i64)
        };
        wave = wave.iter().flat_map(|state| (0..3).map(|control| step(state, control))).collect();
        all += wave.len();
    }
    let (pack, _folder) = packed(&game, &options(Lattice, all));
    assert!(pack.states().len() == all && drift(&game, &pack, 0, 40) < 1e-12);
    assert!(packed(&game, &options(Lattice, all - 1)).0.states().len() < all);
}

#[test]
fn an_event_lasts_as_long_as_it_does_live() {
    let (pack, _folder) = packed(&eventful(), &options(Lattice, 20_000));
    assert_eq!(over_all_paths(&pack, |state| (value(&pack, state, 3) > 0.0).into()), [20, 20]);
    assert!(edges(&pack).all(|(from, to)| value(&pack, from, 6) <= value(&pack, to, 6)));
}

/// Steering slows the hero by a few per cent, and a bell rings on every path at z = 10.
#[test]
fn a_slightly_uneven_pace_is_shared_so_that_a_tick_has_one_backdrop_and_no_event_is_skipped() {
    let game = toy(&[("bell", Kind::Timer)], |state, control| {
        let before = state[2];
        let outcome = steer(state, control, 9.0 - 0.15 * state[1].abs());
        let rings = (before < 10.0 && state[2] >= 10.0) || (state[3] > 0.0 && state[3] < 3.0);
        state[3] = if rings { state[3] + 1.0 } else { 0.0 };
        outcome
    });
    let (pack, _folder) = packed(&with_local(game, &[0, 1]), &lattice(50_000, 3000));
    let places =
        HashSet::<u64>::from_iter(pack.states().map(|state| value(&pack, state, 2).to_bits()));
    let ticks = over_all_paths(&pack, |_| 1)[1] as usize;
    assert!(
        pack.graph().about().tabulation.as_ref().unwrap().shared_pace
            && places.len() < ticks * 3 / 2
    );
    assert_eq!(over_all_paths(&pack, |state| (value(&pack, state, 3) == 1.0).into()), [1, 1]);
}

#[test]
fn frames_keep_to_their_budget_and_differ_from_their_states_only_a_little_and_only_locally() {
    let game = with_local(runner(), &[0, 1]);
    let (pack, _folder) = packed(&game, &lattice(100_000, 4000));
    let graph = pack.graph();
    assert_eq!((graph.about().frames, &graph.about().nudged[..]), (4000, &[0][..]));
    let mut squares = 0.0;
    for state in pack.states() {
        let [own, drawn] =
            [state, graph.drawn_for(state).unwrap()].map(|state| pack.values(state).unwrap());
        assert_eq!(
            (own[2], graph.offset(state).unwrap()),
            (drawn[2], [(own[0] - drawn[0]) as f32, 0.0, 0.0])
        );
        squares += (own[0] - drawn[0]).powi(2);
    }
    // The error is no worse than if each tick's frames were spread evenly over the 14 metres within reach.
    let spacing: f64 = 14.0 / (4000.0 / 134.0);
    assert!(squares / (pack.states().len() as f64) < spacing.powi(2) / 12.0);

    let chosen = packed(&game, &Options { budget: 0, ..lattice(0, 500) }).0;
    assert!(
        (40_000..=50_000).contains(&chosen.states().len()) && chosen.graph().about().frames == 500
    );
    let chosen = packed(&game, &options(Lattice, 100_000)).0.graph().about().frames;
    assert!((4000..10_000).contains(&chosen), "{chosen}");
    let sections = packed(&game, &Options { algorithm: Some(Sections), ..lattice(9000, 3000) }).0;
    assert!((2400..=3000).contains(&sections.states().len()));
}

#[test]
fn states_of_different_poses_or_ticks_never_share_a_frame_even_past_the_budget() {
    let game = toy(&[("wave", Kind::Timer)], |state, control| {
        let is_waving = (control == 1 || state[3] > 0.0) && state[3] < 6.0;
        state[3] = if is_waving { state[3] + 1.0 } else { 0.0 };
        steer(state, control, 9.0)
    });
    let game = with_local(game, &[0, 1, 3]);
    for (budget, frames) in [(1200, 1200..=1200), (300, 800..=1000)] {
        let (pack, _folder) = packed(&game, &lattice(20_000, budget));
        assert!(frames.contains(&pack.graph().about().frames), "{}", pack.graph().about().frames);
        for state in pack.states() {
            let drawn = pack.graph().drawn_for(state).unwrap();
            assert_eq!(pack.values(state).unwrap()[2..4], pack.values(drawn).unwrap()[2..4]);
        }
    }
}

#[test]
fn a_state_of_seventeen_variables_and_nine_loops_takes_under_40_bytes() {
    let (pack, _folder) = packed(&Canyon::short(), &lattice(120_000, 5000));
    let bytes = pack.path().join("graph.bin").metadata().unwrap().len();
    assert!(bytes < 40 * pack.states().len() as u64, "{bytes}");
    assert_eq!(pack.values(State::START).unwrap(), Canyon::short().description().start);
}
