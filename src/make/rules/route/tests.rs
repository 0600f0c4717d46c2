use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::pack::rules::{Pickup, Rules, Tally};
use crate::pack::testing::TestPack;
use crate::playback::rules::tests::{COINS, LIFE, pickup, rules};
use crate::playback::session::Session;
use crate::support::progress::Unwatched;

/// Plays the controls, and returns the session at their end.
fn play(pack: &Arc<Pack>, controls: &ControlSequence) -> Session {
    let mut session = Session::new(Arc::clone(pack), Some(controls.clone())).unwrap();
    while session.next_step().unwrap().is_some() {}
    session
}

/// A small graph with cycles, and six pickups. It is won at its last state, or by emptying the coins.
fn random_pack(random: &mut Rng) -> TestPack {
    const STATES: u32 = 7;
    let edges = Vec::from_iter(
        (0..STATES)
            .map(|at| [(); 3].map(|()| random.u32(at.saturating_sub(2)..STATES.min(at + 3)))),
    );
    let values = Vec::from_iter((0..STATES).map(|at| [0.0, 0.0, f64::from(at)]));
    let mut place = || {
        let room = f64::from(random.u32(1..STATES));
        let add = [(LIFE, -1), (LIFE, -1), (LIFE, -2), (LIFE, 1), (COINS, -1)];
        let ranges = [("room".to_owned(), [room, room + f64::from(random.u8(..2))])].into();
        Pickup { ranges, ..pickup([0.0; 2], add[random.usize(..add.len())]) }
    };
    let mut rules = rules(3, (0..6).map(|_| place()).collect());
    rules.tallies[COINS] = Tally { start: 2, at_zero: Some(Outcome::Win), ..Tally::default() };
    TestPack::with_values(&edges, &[(STATES as usize - 1, Outcome::Win)], &values).with_rules(rules)
}

#[test]
fn the_search_finds_the_win_and_the_pickups_that_playing_every_run_does() {
    let mut wins = [0; 2];
    for seed in 0..150 {
        let stored = random_pack(&mut Rng::with_seed(seed));
        let pack = Arc::new(stored.reopen());
        let mut runs = std::collections::VecDeque::from([ControlSequence::default()]);
        let mut seen = Vec::new();
        let mut shortest = None;
        let mut reached = [false; 6];
        while let Some(run) = runs.pop_front() {
            let session = play(&pack, &run);
            let outcome = session.outcome();
            let taken: [bool; 6] = std::array::from_fn(|at| session.tallies().is_taken(at));
            let counts = Vec::from_iter(session.tallies().counts().map(|(_, count)| count));
            reached.iter_mut().zip(taken).for_each(|(reached, taken)| *reached |= taken);
            shortest = shortest.or((outcome == Some(Outcome::Win)).then_some(run.ticks()));
            let standing = (session.state(), taken, counts);
            if outcome.is_none() && !seen.contains(&standing) {
                seen.push(standing);
                runs.extend((0..3).map(|control| {
                    let mut longer = run.clone();
                    longer.push(control, 1);
                    longer
                }));
            }
        }
        let routes = Routes::of(&pack, Goal::WinAndPickups, |_, _| true, &Unwatched).unwrap();
        assert!(routes.is_complete && routes.is_reached == reached, "seed {seed}");
        let found = shortest_win(&pack, false, &Unwatched).ok();
        assert_eq!(found.as_ref().map(ControlSequence::ticks), shortest, "seed {seed}");
        assert!(
            found.is_none_or(|run| play(&pack, &run).outcome() == Some(Outcome::Win)),
            "seed {seed}"
        );
        wins[usize::from(shortest.is_some())] += 1;
    }
    assert!(wins.iter().all(|&count| count > 20), "{wins:?}");
}

/// Builds two lanes of rooms, where left changes lane. In a ring, right goes back and no room wins.
fn ladder(length: u32, is_ring: bool, rules: Rules) -> TestPack {
    let next = |at: u32, by: u32| {
        if is_ring { (at + by) % (2 * length) } else { (at + by).min(2 * length - 1) }
    };
    let back = |at: u32| if is_ring { next(at, 2 * length - 2) } else { next(at, 2) };
    let edges = Vec::from_iter((0..2 * length).map(|at| [next(at, 2), next(at ^ 1, 2), back(at)]));
    let values = Vec::from_iter((0..2 * length).map(|at| [0.0, 0.0, f64::from(at)]));
    let end = [(2 * length as usize - 1, Outcome::Win)];
    TestPack::with_values(&edges, &end[..usize::from(!is_ring)], &values).with_rules(rules)
}

fn in_room(room: u32, add: (usize, i64)) -> Pickup {
    Pickup { ranges: [("room".to_owned(), [f64::from(room); 2])].into(), ..pickup([0.0; 2], add) }
}

#[test]
fn runs_merge_once_their_pickups_are_behind_them() {
    let pickups =
        (2..10_000).map(|room| in_room(room, (LIFE, [-1, 1, 1, -1, -2][room as usize % 5])));
    let pack = ladder(5000, false, rules(3, pickups.collect()));
    let routes = Routes::of(&pack, Goal::WinAndPickups, |_, _| true, &Unwatched).unwrap();
    assert!(routes.is_complete && routes.to_win().is_some() && routes.arrivals.len() <= 30_000);
}

#[test]
fn a_game_of_gathering_everything_is_won_though_its_orders_are_too_many_to_try() {
    let mut rules = rules(3, (1..=24).map(|room| in_room(room, (COINS, -1))).collect());
    rules.tallies[COINS] = Tally { start: 24, at_zero: Some(Outcome::Win), ..Tally::default() };
    let stored = ladder(15, true, rules);
    let routes = Routes::of(&stored, Goal::Win, |_, _| true, &Unwatched).unwrap();
    let session = play(&Arc::new(stored.reopen()), &routes.to_win().unwrap());
    assert_eq!((routes.is_complete, session.outcome()), (false, Some(Outcome::Win)));
}
