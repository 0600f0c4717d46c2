//! Which algorithm is the default, and the latch that goes with it.

use super::lattice::with_local;
use super::*;
use crate::make::tabulate::choice::trial::Score;
use crate::make::tabulate::choice::{Better, better_by_score};

fn made_by(game: &Toy, options: &Options) -> (String, u16) {
    let (pack, _folder) = packed(game, options);
    (pack.graph().about().tabulation.clone().unwrap().algorithm, pack.manifest().latch_ms)
}

#[test]
fn the_lattice_is_chosen_where_both_are_fair_and_it_does_not_step() {
    let short_runner = || {
        toy(&[], |state, control| {
            steer(state, control, 9.0);
            (state[2] >= 15.0).then_some(Outcome::Win)
        })
    };
    let local = with_local(short_runner(), &[0, 1]);
    let following = short_runner();
    let frames = Options::with_frame_budget(2000);
    assert_eq!(made_by(&local, &frames), ("lattice".to_owned(), 0));
    let many_states = Options { budget: 200_000, ..frames.clone() };
    assert_eq!(
        made_by(&following, &many_states),
        ("sections".to_owned(), 500),
        "it cannot be nudged"
    );
    assert_eq!(made_by(&local, &Options::new(2000)).0, "sections", "it has too few states");
    assert_eq!(made_by(&local, &Options { chain: Some(7), ..frames }).0, "sections");
}

#[test]
fn a_latch_that_was_set_by_hand_outlasts_a_change_of_algorithm_and_the_usual_one_does_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pack");
    let latch_after = |algorithm| {
        tabulate(&runner(), &path, &Options { force: true, ..options(algorithm, 2000) }).unwrap();
        Pack::open(&path).unwrap().manifest().latch_ms
    };
    assert_eq!([Sections, Lattice, Sections].map(latch_after), [500, 0, 500]);
    let manifest = std::fs::read_to_string(path.join("manifest.toml")).unwrap();
    std::fs::write(path.join("manifest.toml"), manifest.replace("= 500", "= 120")).unwrap();
    assert_eq!([Lattice, Sections].map(latch_after), [120; 2]);
}

#[test]
fn agreement_outranks_jerk_unless_the_two_are_within_five_points() {
    let is_lattice = |lattice: [f64; 2], other: [f64; 2]| {
        let score = |[agreement, jerk]: [f64; 2]| Score { agreement: Some(agreement), jerk };
        let better = better_by_score(&runner().description, score(lattice), score(other));
        matches!(better, Better::Lattice(_))
    };
    assert!(is_lattice([1.0, 9.0], [0.94, 1.0]));
    assert!(!is_lattice([1.0, 9.0], [0.96, 1.0]));
    assert!(!is_lattice([0.9, 1.0], [0.96, 9.0]));
    assert!(is_lattice([0.9, 1.0], [0.94, 9.0]));
}

#[test]
fn given_only_frames_the_states_grow_until_the_pack_is_fair() {
    // The exact lane decides the outcome, so every merge costs agreement.
    let lanes = toy(&[], |state, control| {
        state[0] = (state[0] + [0.0, -1.0, 1.0][control]).clamp(-30.0, 30.0);
        state[2] += 1.0;
        (state[2] == 60.0).then_some(if state[0] % 2.0 == 0.0 {
            Outcome::Win
        } else {
            Outcome::Lose
        })
    });
    let agreement = |options: &Options| {
        let (pack, _folder) = packed(&lanes, options);
        assert!(pack.graph().has_drawn_states() && pack.graph().about().frames <= 50);
        check_fairness(&lanes, &pack, &Unwatched).unwrap().agreement.unwrap()
    };
    let frames = Options::with_frame_budget(50);
    // Sections cannot reach the end with 50 states, so this lattice is kept although it is unfair.
    assert!(agreement(&Options { budget: 200, ..frames.clone() }) < 0.9);
    assert!(agreement(&frames) >= 0.95);
}

#[test]
fn a_default_pack_that_has_lost_an_outcome_is_refused_and_replaces_nothing() {
    // Only a long push to the right ends the run early, and a coarse graph forgets every push.
    fn pushed(state: &mut [f64], control: usize) -> [bool; 2] {
        let is_over = steer(state, control, 9.0).is_some();
        [state[0] > 2.5, is_over]
    }
    let losable = toy(&[], |state, control| match pushed(state, control) {
        [true, _] => Some(Outcome::Lose),
        [_, is_over] => is_over.then_some(Outcome::Win),
    });
    let (pack, _folder) = packed(&losable, &Options::new(3000));
    let coarse = Options { force: true, ..Options::new(160) };
    let refusal = tabulate(&losable, pack.path(), &coarse).unwrap_err().to_string();
    assert!(refusal.starts_with("the game can be lost, but its graph"), "{refusal}");
    assert_eq!(Pack::open(pack.path()).unwrap().states().len(), pack.states().len());
}
