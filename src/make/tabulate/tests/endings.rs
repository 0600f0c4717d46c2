//! A hero who has stopped or is dying ends as in the game, by every algorithm.

use super::*;

/// Catches a hero who is near the middle at z = 10. `caught` then takes over, and is given the ticks since.
fn trap(
    state: &mut [f64],
    control: usize,
    caught: fn(&mut [f64], f64) -> Option<Outcome>,
) -> Option<Outcome> {
    if state[3] > 0.0 || ((10.0..11.0).contains(&state[2]) && state[0].abs() < 1.0) {
        state[3] += 1.0;
        return caught(state, state[3]);
    }
    steer(state, control, 9.0);
    (state[2] >= 20.0).then_some(Outcome::Win)
}

fn after(ticks: f64, most: f64, outcome: Outcome) -> Option<Outcome> {
    (ticks >= most).then_some(outcome)
}

fn assert_the_caught_end(game: &Toy, case: &str, wanted: Option<Outcome>) {
    for (algorithm, budget) in all_with([3000, 7500]) {
        let case = format!("{case}, {algorithm} at {budget}");
        let (pack, _folder) = packed(game, &options(algorithm, budget));
        let is_caught = |state: &State| value(&pack, *state, 3) > 0.0;
        assert!(pack.states().any(|state| is_caught(&state)), "{case}");
        for (state, control) in pack.states().filter(is_caught).zip((0..3).cycle()) {
            let outcome = pack.outcome(held(&pack, state, control, 1000)).unwrap();
            assert_eq!(outcome, wanted, "{case}, from {:?}", pack.values(state));
        }
        assert!(pack.states().len() <= budget, "{case}");
    }
}

#[test]
fn a_death_that_takes_time_is_never_led_on_to_the_win() {
    let standing = |state: &mut [f64], control| {
        trap(state, control, |_, ticks| after(ticks, 18.0, Outcome::Lose))
    };
    let thrown_back = |state: &mut [f64], control| {
        trap(state, control, |state, ticks| {
            state[2] -= 0.1;
            after(ticks, 30.0, Outcome::Lose)
        })
    };
    let creeping = |state: &mut [f64], control| {
        trap(state, control, |state, ticks| {
            state[2] += 0.002;
            after(ticks, 40.0, Outcome::Lose)
        })
    };
    for (case, step) in [
        ("standing", standing as fn(&mut [f64], usize) -> _),
        ("thrown back", thrown_back),
        ("creeping", creeping),
    ] {
        for kind in [Kind::Timer, Kind::Discrete] {
            let game = toy(&[("caught", kind)], step);
            assert_the_caught_end(&game, &format!("{case}, {kind:?}"), Some(Outcome::Lose));
        }
    }
}

#[test]
fn a_victory_dance_is_never_led_on_to_the_loss() {
    let game = toy(&[("caught", Kind::Timer)], |state, control| {
        let outcome = trap(state, control, |_, ticks| after(ticks, 25.0, Outcome::Win));
        if state[3] > 0.0 { outcome } else { outcome.map(|_| Outcome::Lose) }
    });
    assert_the_caught_end(&game, "dance", Some(Outcome::Win));
}

#[test]
fn a_hero_who_is_stuck_for_good_stays_so() {
    let game = toy(&[("caught", Kind::Discrete)], |state, control| {
        trap(state, control, |state, _| {
            state[3] = 1.0;
            None
        })
    });
    assert_the_caught_end(&game, "stuck", None);
}

/// Only `right` moves the hero, who loses after 150 ticks without it.
#[test]
fn a_hero_who_waits_too_long_is_caught_and_one_who_moves_on_is_not() {
    let game = toy(&[], |state, control| {
        state[2] += if control == 2 { 0.5 } else { 0.0 };
        state[0] = if control == 2 { 0.0 } else { state[0] + 1.0 };
        (state[0] >= 150.0).then_some(Outcome::Lose).or((state[2] >= 12.0).then_some(Outcome::Win))
    });
    for algorithm in ALL {
        let (pack, _folder) = packed(&game, &options(algorithm, 8000));
        let ending = |state, control| pack.outcome(held(&pack, state, control, 1000)).unwrap();
        let waited = held(&pack, State::START, 0, 100);
        assert_eq!(
            [ending(waited, 0), ending(waited, 2)],
            [Outcome::Lose, Outcome::Win].map(Some),
            "{algorithm}"
        );
    }
}
