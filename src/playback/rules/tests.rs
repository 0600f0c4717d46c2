use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::pack::rules::{Pickup, Ranges, Rules, SpritePath, Tally};
use crate::pack::testing::TestPack;
use crate::pack::{Outcome, State};
use crate::playback::controls_file::ControlSequence;
use crate::playback::input::{InputEvent, Source};
use crate::playback::session::Session;
use crate::playback::simulation::{Phase, Simulation};

pub(crate) const LIFE: usize = 0;
pub(crate) const COINS: usize = 1;

/// Makes rules with a life tally that starts at its max of `life`, and with coins for score.
pub(crate) fn rules(life: i64, pickups: Vec<Pickup>) -> Rules {
    let life =
        Tally { start: life, max: Some(life), at_zero: Some(Outcome::Lose), ..Tally::default() };
    Rules {
        tallies: vec![life, Tally { score: true, ..Tally::default() }],
        pickups,
        sprites: vec![vec![0]],
    }
}

pub(crate) fn pickup(x: [f64; 2], add: (usize, i64)) -> Pickup {
    Pickup { ranges: Ranges::from([("x".into(), x)]), add: vec![add], ..Pickup::default() }
}

/// Makes a pack of states in a row, with these values. The last state wins.
fn row(values: &[[f64; 3]]) -> TestPack {
    let last = values.len() as u32 - 1;
    let edges = Vec::from_iter((0..=last).map(|state| [(state + 1).min(last); 3]));
    TestPack::with_values(&edges, &[(last as usize, Outcome::Win)], values)
}

fn along(xs: &[f64]) -> TestPack {
    row(&Vec::from_iter(xs.iter().map(|&x| [x, 0.0, 0.0])))
}

fn started(pack: &TestPack) -> Session {
    let mut session = Session::new(Arc::new(pack.reopen()), None).unwrap();
    session.restart(true);
    session
}

fn counts(session: &Session) -> Vec<i64> {
    session.tallies().counts().map(|(_, count)| count).collect()
}

/// Returns one tally's count on each tick, to the end of the run.
fn follow(session: &mut Session, tally: usize) -> Vec<i64> {
    std::iter::from_fn(|| session.next_step().unwrap().map(|_| counts(session)[tally])).collect()
}

#[test]
fn a_pickup_acts_once_on_the_first_tick_that_lies_in_it_or_passes_through_it() {
    let places = [[0.0, 0.0], [1.0, 2.0], [4.0, 4.1], [9.1, f64::MAX], [f64::MIN, -0.1]];
    let pickups = (0..).zip(places).map(|(at, x)| pickup(x, (COINS, 1 << at))).collect();
    let pack = along(&[0.0, 1.0, 1.5, 9.0, 0.0, f64::NAN, 0.0]).with_rules(rules(1, pickups));
    assert_eq!(follow(&mut started(&pack), COINS), [1, 3, 3, 7, 7, 7, 7]);
}

#[test]
fn a_step_must_be_in_all_ranges_at_one_moment_and_a_jump_has_nothing_in_between() {
    let place = |ranges: &[(&str, [f64; 2])], worth| Pickup {
        ranges: ranges.iter().map(|&(name, range)| (name.into(), range)).collect(),
        ..pickup([0.0; 2], (COINS, worth))
    };
    let pickups = vec![
        place(&[("x", [4.0, 5.0]), ("y", [5.0, 6.0])], 1),
        place(&[("x", [0.0, 2.0]), ("y", [8.0, 10.0])], 10),
        place(&[("room", [1.0, 1.0])], 100),
        place(&[("room", [2.0, 2.0]), ("x", [14.0, 16.0])], 1000),
        place(&[("room", [2.0, 2.0]), ("x", [20.0, 21.0])], 10_000),
    ];
    let pack = row(&[[0.0; 3], [10.0, 10.0, 0.0], [20.0, 10.0, 2.0]]).with_rules(rules(1, pickups));
    assert_eq!(follow(&mut started(&pack), COINS), [0, 1, 10_001]);
}

#[test]
fn a_tally_stays_within_its_bounds_and_at_zero_ends_the_run_even_on_a_winning_state() {
    let adds = [(1.0, 5), (2.0, -1), (3.0, -1), (3.0, 1), (4.0, -7)];
    let pickups = Vec::from_iter(adds.map(|(x, life)| pickup([x; 2], (LIFE, life))));
    for xs in [&[0.0, 1.0, 2.0, 3.0, 4.0][..], &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]] {
        let pack = along(xs).with_rules(rules(2, pickups.clone()));
        let mut session = started(&pack);
        assert_eq!(follow(&mut session, LIFE), [2, 2, 1, 1, 0]);
        assert_eq!(session.phase(), Phase::Ended(Some(Outcome::Lose)));
    }
}

#[test]
fn a_pickup_at_a_full_tally_is_not_shown_as_a_change() {
    let adds = [(1.0, 1), (2.0, -1), (3.0, 5)];
    let pickups = Vec::from_iter(adds.map(|(x, life)| pickup([x; 2], (LIFE, life))));
    let pack = along(&[0.0, 1.0, 2.0, 3.0]).with_rules(rules(2, pickups));
    let mut session = started(&pack);
    let changes = std::iter::from_fn(|| {
        session.next_step().unwrap()?;
        Some(Vec::from_iter(session.tallies().recent_changes(1))[LIFE])
    });
    assert_eq!(Vec::from_iter(changes), [0, 0, -1, 1]);
}

#[test]
fn rewinding_watching_restarting_and_resuming_all_give_the_tallies_of_a_straight_run() {
    let pickups = (0..10).map(|x| pickup([f64::from(x) + 0.5; 2], (COINS, 1))).collect();
    let pack = along(&Vec::from_iter((0..=10).map(f64::from))).with_rules(rules(1, pickups));
    let (mut session, whole) = (started(&pack), Vec::from_iter(0..=10));
    assert_eq!(follow(&mut session, COINS), whole);
    session.watch();
    assert_eq!(follow(&mut session, COINS), whole);
    session.stop_watching().unwrap();
    assert!(!started(&pack).resume(session.history()).unwrap(), "a run that is over");
    session.rewind_by(3).unwrap();
    let saved = session.history().clone();
    assert_eq!((counts(&session)[COINS], follow(&mut session, COINS)), (7, vec![8, 9, 10]));
    session.restart(true);
    assert_eq!(follow(&mut session, COINS), whole);
    assert!(session.resume(&saved).unwrap() && session.was_rewound());
    assert_eq!(follow(&mut session, COINS), [8, 9, 10]);
    assert!(!session.resume(&ControlSequence::default()).unwrap());
    assert_eq!(session.phase(), Phase::Waiting);
}

#[test]
fn a_sprite_follows_its_first_path_that_applies_between_its_keys_until_it_is_taken() {
    let path = |y: f64, ranges| SpritePath {
        by: "x".into(),
        keys: vec![[1.0, 0.0, y, 0.0], [5.0, 1.0, y, 0.5]],
        depths: Vec::new(),
        ranges,
    };
    let paths =
        vec![path(0.25, Ranges::from([("room".into(), [1.0; 2])])), path(0.75, Ranges::new())];
    let coin = |x| Pickup { sprite: Some(0), paths: paths.clone(), ..pickup([x; 2], (COINS, 1)) };
    let values = [
        [0.0; 3],
        [1.0, 0.0, 0.0],
        [3.0, 0.0, 1.0],
        [4.0, 0.0, 0.0],
        [5.0, 0.0, 0.0],
        [6.0, 0.0, 0.0],
    ];
    let pack = row(&values)
        .with_rules(Rules { sprites: vec![vec![0, 1]], ..rules(1, vec![coin(4.0), coin(99.0)]) });
    let mut session = started(&pack);
    let seen = Vec::from_iter(std::iter::from_fn(|| {
        session.next_step().unwrap().map(|_| session.tallies().sprites())
    }));
    let sprites = |count, image, place| vec![PlacedSprite { image, place, depth: 0.0 }; count];
    assert_eq!(
        seen,
        [
            vec![],
            sprites(2, 1, [0.0, 0.75, 0.0]),
            sprites(2, 0, [0.5, 0.25, 0.25]),
            sprites(1, 1, [0.75, 0.75, 0.375]),
            sprites(1, 0, [1.0, 0.75, 0.5]),
            vec![]
        ]
    );
}

/// Makes a pickup with whole-number bounds, so that steps often meet its ends and corners exactly.
fn random_pickup(random: &mut Rng) -> Pickup {
    let names = [&["x"][..], &["x", "y"], &["x", "y"], &["y", "room"]][random.usize(..4)];
    let mut range = || {
        let least = f64::from(random.i8(0..20));
        [least, least + f64::from(random.i8(0..3))]
    };
    Pickup {
        ranges: names.iter().map(|&name| (name.into(), range())).collect(),
        ..pickup([0.0; 2], (COINS, 1))
    }
}

#[test]
fn the_index_takes_just_what_trying_every_pickup_at_every_point_of_a_step_would() {
    // Any step here meets a range's end only at a multiple of 1/`PARTS` of the step.
    const PARTS: i64 = 12;
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let mut values = vec![[10.0; 3]];
        for _ in 0..30 {
            let [x, y, room] = values[values.len() - 1];
            let mut moved = |from: f64| (from + f64::from(random.i8(-4..=4))).clamp(0.0, 20.0);
            values.push([moved(x), moved(y), if seed % 2 == 0 { room } else { moved(room) }]);
        }
        let pickups = Vec::from_iter((0..random.usize(1..300)).map(|_| random_pickup(random)));
        let pack = row(&values).with_rules(rules(1, pickups.clone()));
        let (mut session, mut taken) = (started(&pack), vec![false; pickups.len()]);
        for (tick, to) in values.iter().enumerate() {
            session.next_step().unwrap();
            let from = values[tick.saturating_sub(1)];
            for (number, pickup) in pickups.iter().enumerate() {
                let jumps = pickup.ranges.contains_key("room") && from[2] != to[2];
                let is_inside = |part: i64| {
                    pickup.ranges.iter().all(|(name, range)| {
                        let at = ["x", "y", "room"].iter().position(|known| known == name).unwrap();
                        let scaled = from[at] as i64 * (PARTS - part) + to[at] as i64 * part;
                        (range[0] as i64 * PARTS..=range[1] as i64 * PARTS).contains(&scaled)
                    })
                };
                taken[number] |= (if jumps { PARTS } else { 0 }..=PARTS).any(is_inside);
                let is_taken = session.tallies().is_taken(number);
                assert_eq!(is_taken, taken[number], "seed {seed}, tick {tick}");
            }
            let coins = taken.iter().filter(|taken| **taken).count();
            assert_eq!(counts(&session)[COINS], coins as i64);
        }
    }
}

#[test]
fn a_step_enters_the_pickups_that_it_would_take_and_does_not_begin_in() {
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let mut pickups = Vec::from_iter((0..200).map(|_| random_pickup(random)));
        for range in pickups.iter_mut().flat_map(|pickup| pickup.ranges.values_mut()).step_by(3) {
            range[0] = f64::MIN;
        }
        let values = [(); 2].map(|()| [(); 3].map(|()| f64::from(random.u8(0..=20))));
        let pack = row(&values).with_rules(rules(1, pickups));
        let (book, mut session) = (Rulebook::of(&pack.reopen()).unwrap(), started(&pack));
        follow(&mut session, COINS);
        let mut met = [book.around(&values[0]), book.entered([&values[0], &values[1]])].concat();
        met.sort_unstable();
        let taken = (0..200).filter(|&at| session.tallies().is_taken(at));
        assert_eq!(met, Vec::from_iter(taken), "seed {seed}");
    }
}

#[test]
fn only_what_decides_a_result_is_in_the_checksum() {
    let [near, far] = [1.0, 2.0].map(|x| pickup([x; 2], (COINS, 1)));
    let scenery = Pickup { add: Vec::new(), ..near.clone() };
    let checksum =
        |pickups: &[&Pickup]| rules(1, pickups.iter().copied().cloned().collect()).checksum();
    assert_eq!(checksum(&[&near, &far]), checksum(&[&far, &scenery, &near]));
    assert_ne!(checksum(&[&near, &far]), checksum(&[&near, &near]));
}

#[test]
fn a_tick_that_takes_pickups_allocates_nothing() {
    let pickups = (0..10_000).map(|x| pickup([f64::from(x) / 100.0; 2], (COINS, 1))).collect();
    let pack = along(&Vec::from_iter((0..=100).map(f64::from))).with_rules(rules(1, pickups));
    let (mut session, mut cues) = (started(&pack), Vec::with_capacity(1000));
    session.input(InputEvent::Press(Source::Mouse, Some(1)));
    let counted =
        allocation_counter::measure(|| while session.tick(&mut cues).unwrap().is_some() {});
    assert_eq!(counted.count_total, 0);
    assert_eq!(counts(&session)[COINS], 10_000);
    assert_eq!(session.state(), State(100));
}

#[test]
fn a_wrap_or_teleport_passes_through_nothing_and_a_fast_step_takes_what_it_passes() {
    let walk = |from: f64, step: f64| (0..10).map(move |tick| from + step * f64::from(tick));
    let joined = |parts: &[&[f64]]| parts.concat();
    let [before, after] = [walk(1.0, 0.1), walk(8.0, 0.1)].map(Vec::from_iter);
    for (name, xs, coins) in [
        ("a wrap", walk(1.0, -0.25).map(|x| x.rem_euclid(10.0)).collect(), 0),
        ("a wrap of a short table", vec![1.0, 0.0, 9.0], 0),
        ("a wrap of a small ring", vec![4.0, 2.0, 0.0, 8.0, 6.0], 0),
        ("a teleport", joined(&[&before, &after]), 0),
        ("a dash", joined(&[&before, &[4.0, 6.0], &after]), 1),
        ("a fall", vec![0.0, 0.1, 0.4, 1.0, 2.5, 6.0], 1),
        ("the only step", vec![0.0, 9.0], 1),
    ] {
        let pack = along(&xs).with_rules(rules(1, vec![pickup([4.9, 5.1], (COINS, 1))]));
        assert_eq!(follow(&mut started(&pack), COINS).last(), Some(&coins), "{name}");
        let book = Rulebook::of(&pack.reopen()).unwrap();
        let entered =
            xs.windows(2).flat_map(|x| book.entered([&[x[0], 0.0, 0.0], &[x[1], 0.0, 0.0]]));
        assert_eq!(entered.count() as i64, coins, "{name}");
    }
}

#[test]
fn sprites_come_furthest_first_and_those_with_no_depth_last() {
    let coin = |height: f64, depths: &[f64]| {
        let keys = [0.0, 4.0].map(|x| [x, 0.5, 0.5, height]).into();
        let path =
            SpritePath { by: "x".into(), keys, depths: depths.into(), ranges: Ranges::new() };
        Pickup { sprite: Some(0), paths: vec![path], ..pickup([99.0; 2], (COINS, 1)) }
    };
    let coins =
        vec![coin(0.2, &[]), coin(0.1, &[]), coin(0.1, &[2.0, 6.0]), coin(0.3, &[9.0, 1.0])];
    let pack = row(&[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0]])
        .with_rules(Rules { sprites: vec![vec![0]], ..rules(1, coins) });
    let session = started(&pack);
    let book = Rulebook::of(session.pack()).unwrap();
    let order =
        |x| Vec::from_iter(book.sprites_at(&[x, 0.0, 0.0]).iter().map(|it| (it.pickup, it.depth)));
    assert_eq!(order(1.0), [(3, 7.0), (2, 3.0), (1, 0.0), (0, 0.0)]);
    assert_eq!(order(3.0), [(2, 5.0), (3, 3.0), (1, 0.0), (0, 0.0)]);
}
