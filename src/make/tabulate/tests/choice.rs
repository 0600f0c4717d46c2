//! Which algorithm is the default, and the latch that goes with it.

use super::lattice::with_local;
use super::*;

/// A post stands to one side or the other every 6 metres.
fn slalom() -> Toy {
    toy(&[], |state, control| {
        let outcome = steer(state, control, 9.0);
        let post = (state[2] / 6.0).round();
        let distance = (state[0] - (post % 2.0 - 0.5)).hypot(state[2] - 6.0 * post);
        (post > 0.0 && distance < 0.8).then_some(Outcome::Lose).or(outcome)
    })
}

fn made_by(game: &Toy, options: &Options) -> (String, u16) {
    let (pack, _folder) = packed(game, options);
    (pack.graph().about().tabulation.clone().unwrap().algorithm, pack.manifest().latch_ms)
}

#[test]
fn the_lattice_is_chosen_where_it_is_fairer_and_does_not_step() {
    let (local, following) = (with_local(slalom(), &[0, 1]), slalom());
    let frames = Options::with_frame_budget(6000);
    assert_eq!(made_by(&local, &frames), ("lattice".to_owned(), 0));
    let many_states = Options { budget: 600_000, ..frames.clone() };
    assert_eq!(
        made_by(&following, &many_states),
        ("sections".to_owned(), 500),
        "it cannot be nudged"
    );
    assert_eq!(made_by(&local, &Options::new(6000)).0, "sections", "it has too few states");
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
