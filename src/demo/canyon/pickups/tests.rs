//! Tests that run the live game through the pickups.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::*;
use crate::demo::canyon::State;
use crate::demo::canyon::tests::{route, run, tabulated};
use crate::playback::rules::{Rulebook, Tallies};

fn at_start(canyon: &Canyon) -> Tallies {
    let (bare, _folder) = tabulated(canyon, 30_000);
    let pack = store(canyon, bare.path(), false).unwrap();
    assert_eq!(pack.graph().fingerprint(), bare.graph().fingerprint());
    Tallies::new(Arc::new(Rulebook::of(&pack).unwrap()), pack.graph(), pack.start()).unwrap()
}

/// Finds the best run that is never stung, and returns the `along` of each moth that it misses.
fn missed_by_best_run(canyon: &Canyon) -> Vec<f64> {
    let mut runs = vec![(canyon.start(), at_start(canyon))];
    let mut best = None::<Tallies>;
    while !runs.is_empty() {
        // Runs are grouped by position and speed, and each group keeps the one with most moths.
        let mut next = BTreeMap::<_, (State, Tallies)>::new();
        for ((before, tallies), steer) in
            runs.iter().flat_map(|run| [-1.0, 0.0, 1.0].map(|way| (run, way)))
        {
            let mut state = *before;
            let mut tallies = tallies.clone();
            let outcome = canyon.advance(&mut state, steer);
            let outcome = tallies.step([before.values(), state.values()], outcome);
            let is_better =
                |other: Option<&Tallies>| other.is_none_or(|other| tallies.score() > other.score());
            let cell = [8.0 * state.across(), 1.5 * state.velocity.x, state.speed_zone]
                .map(|n| n.floor() as i32);
            match outcome {
                _ if tallies.counts().nth(LIFE).unwrap().1 < LIVES => {}
                Some(Outcome::Win) if is_better(best.as_ref()) => best = Some(tallies),
                None if is_better(next.get(&cell).map(|run| &run.1)) => {
                    drop(next.insert(cell, (state, tallies)))
                }
                _ => {}
            }
        }
        runs = next.into_values().collect();
    }
    let best = best.unwrap();
    let places = places::of(canyon.course).iter().enumerate();
    places
        .filter(|(at, place)| place.kind == Kind::Moth && !best.is_taken(*at))
        .map(|(_, place)| place.along)
        .collect()
}

#[test]
fn each_course_has_a_run_that_rescues_every_moth_and_is_never_stung() {
    assert_eq!([Canyon::short(), Canyon::full()].each_ref().map(missed_by_best_run), [[0.0; 0]; 2]);
}

#[test]
fn a_run_that_only_avoids_the_crags_is_stung_and_misses_moths() {
    let canyon = Canyon::short();
    let mut tallies = at_start(&canyon);
    for (by_pool, by_bridge) in [(true, true), (true, false), (false, true), (false, false)] {
        let (states, _) = run(&canyon, route(&canyon, by_pool, by_bridge));
        tallies.restart();
        states
            .windows(2)
            .for_each(|pair| _ = tallies.step([pair[0].values(), pair[1].values()], None));
        let places = places::of(canyon.course).iter().enumerate();
        let stings =
            places.filter(|(at, place)| place.kind == Kind::Flock && tallies.is_taken(*at));
        assert!(
            stings.count() > 0 && tallies.score() <= 8,
            "{by_pool} {by_bridge}: {}",
            tallies.score()
        );
    }
}
