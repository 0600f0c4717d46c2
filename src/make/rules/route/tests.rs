use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::pack::parts;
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

/// Makes rules of eight small pickups in `x` and `y`. They hurt or heal, or count down to a win, if `can_end_run`.
fn scattered_rules(can_end_run: bool, random: &mut Rng) -> Rules {
    let mut place = || {
        let x = f64::from(random.u8(..40));
        let y = f64::from(random.u8(1..7));
        let add = [(COINS, -1), (LIFE, -1), (LIFE, -2), (LIFE, 1)];
        let add = add[if can_end_run { random.usize(..add.len()) } else { 0 }];
        let ranges = [("x".to_owned(), [x, x + 5.0]), ("y".to_owned(), [y - 0.1, y + 0.1])].into();
        Pickup { ranges, ..pickup([0.0; 2], add) }
    };
    let mut rules = rules(2, (0..8).map(|_| place()).collect());
    if can_end_run && random.bool() {
        rules.tallies[COINS] = Tally { start: 2, at_zero: Some(Outcome::Win), ..Tally::default() };
    }
    rules
}

struct Tried {
    /// The ticks of the shortest win.
    shortest: Option<u64>,
    reached: Vec<bool>,
}

/// Follows every run of a graph by parts, each as its state, its tallies and the pickups that it has taken.
fn try_every_run(pack: &Pack) -> Tried {
    let book = Rulebook::of(pack).unwrap();
    let Rules { tallies, pickups, .. } = &book.rules;
    let row = |state| pack.values(state).unwrap();
    let mut tried = Tried { shortest: None, reached: vec![false; pickups.len()] };
    let counts = Vec::from_iter(tallies.iter().map(|tally| tally.start));
    let mut runs = BTreeSet::from([(State::START, counts, BTreeSet::<usize>::new())]);
    for tick in 0..pack.graph().parts().unwrap().tick_count() as u64 {
        for (state, counts, taken) in std::mem::take(&mut runs) {
            let outcome = book.outcome(&counts, pack.outcome(state).unwrap());
            tried.shortest = tried.shortest.or((outcome == Some(Outcome::Win)).then_some(tick));
            for control in (0..3).filter(|_| outcome.is_none()) {
                let next = pack.next(state, control).unwrap();
                let new = &BTreeSet::from_iter(book.entered([&row(state), &row(next)])) - &taken;
                new.iter().for_each(|&pickup| tried.reached[pickup] = true);
                let adds = || new.iter().flat_map(|&pickup| &pickups[pickup].add);
                let added = |at| adds().filter(|add| add.0 == at).map(|add| add.1).sum();
                let after = (0..counts.len()).map(|at| tallies[at].after(counts[at], added(at)));
                runs.insert((next, after.collect(), &taken | &new));
            }
        }
    }
    tried
}

#[test]
fn a_graph_by_parts_has_the_win_and_the_pickups_that_trying_every_run_finds() {
    let mut wins = [0; 2];
    let mut pickups = [0; 2];
    for seed in 0..60 {
        let rules = scattered_rules(seed % 3 > 0, &mut Rng::with_seed(seed));
        let stored = parts::testing::random_pack(seed).with_rules(rules);
        let pack = Arc::new(stored.reopen());
        let Tried { shortest, reached } = try_every_run(&pack);
        let routes = Routes::of(&pack, Goal::WinAndPickups, |_, _| true, &Unwatched).unwrap();
        assert!(routes.is_complete && routes.is_reached == reached, "seed {seed}");
        let found = shortest_win(&pack, false, &Unwatched).ok();
        assert_eq!(found.as_ref().map(ControlSequence::ticks), shortest, "seed {seed}");
        assert!(found.is_none_or(|run| play(&pack, &run).outcome() == Some(Outcome::Win)));

        // Without tallies that end a run, a pickup is taken just if some step enters it.
        let book = Rulebook::of(&pack).unwrap();
        let sweep = pack.graph().sweep().unwrap().unwrap();
        let places = places::Places::of(pack.graph(), &sweep, &book).unwrap();
        for (pickup, &is_reached) in reached.iter().enumerate().filter(|_| seed % 3 == 0) {
            assert_eq!(places.is_met(pickup).unwrap(), Some(is_reached), "seed {seed}");
            pickups[usize::from(is_reached)] += 1;
        }
        wins[usize::from(shortest.is_some())] += 1;
    }
    assert!(wins.iter().chain(&pickups).all(|&count| count >= 8), "{wins:?} {pickups:?}");
}
