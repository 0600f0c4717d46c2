//! Small games of different kinds, and what every algorithm promises on them.

mod choice;
mod endings;
mod lattice;
mod limits;
mod paper;
mod probes;
mod sections;
mod units;

use super::algorithms::method::Grown;
use super::testing::{Toy, options, packed};
use super::*;
use crate::demo::slope::Slope;
use crate::make::game::{self, Description, Kind, Sound, Variable};
use crate::make::tabulate::Algorithm::{BfsPlus, Lattice, Pq, Sections};
use crate::pack::{FrameRate, Outcome, Pack, State};

const ALL: [Algorithm; 4] = [Pq, BfsPlus, Sections, Lattice];

/// Returns a game with the variables x, v and z, and then `others`. All start at 0.
fn toy(others: &[(&str, Kind)], step: fn(&mut [f64], usize) -> Option<Outcome>) -> Toy {
    let named = [("x", Kind::Continuous), ("v", Kind::Continuous), ("z", Kind::Continuous)]
        .into_iter()
        .chain(others.iter().copied());
    let variables =
        named.map(|(name, kind)| (Variable { kind, smooth: true, ..Variable::new(name) }, 0.0));
    let mut description =
        Description::new(FrameRate::DEFAULT, &["none", "left", "right"], variables, &["x", "z"]);
    description.variables[1].weight = 0.4;
    description.variables[1].rate_of = Some("x".into());
    description.progress = Some(game::Progress::new("z", 1.0));
    Toy { description, step }
}

fn steer(state: &mut [f64], control: usize, speed: f64) -> Option<Outcome> {
    state[1] += ([0.0, -14.0, 14.0][control] - 2.5 * state[1] - 2.0 * state[0]) / 30.0;
    state[0] += state[1] / 30.0;
    state[2] += speed / 30.0;
    (state[2] >= 40.0).then_some(Outcome::Win)
}

fn runner() -> Toy {
    toy(&[], |state, control| steer(state, control, 9.0))
}

fn endless() -> Toy {
    toy(&[], |state, control| steer(state, control, 9.0).filter(|_| false))
}

fn without_progress(mut game: Toy) -> Toy {
    game.description.progress = None;
    game
}

/// The hero only swings from side to side, and never wins.
fn swinging() -> Toy {
    without_progress(toy(&[], |state, control| steer(state, control, 0.0)))
}

/// The hero swings against a clock, and wins far out on the right.
fn timed_swing() -> Toy {
    without_progress(toy(&[("time", Kind::Clock)], |state, control| {
        state[3] += 1.0;
        steer(state, control, 0.0);
        (state[0] > 5.0).then_some(Outcome::Win)
    }))
}

/// The hero is faster on the right. A bell rings at z = 10, and a short chime at z = 25 on the left alone.
fn eventful() -> Toy {
    let others = [
        ("bell", Kind::Timer),
        ("chime", Kind::Timer),
        ("side", Kind::Discrete),
        ("time", Kind::Clock),
    ];
    toy(&others, |state, control| {
        let before = state[2];
        let outcome = steer(state, control, (9.0 + 2.0 * state[0]).max(3.0));
        let crossed = |line: f64| before < line && state[2] >= line;
        for (timer, starts, ticks) in
            [(3, crossed(10.0), 20.0), (4, crossed(25.0) && state[0] < 0.0, 2.0)]
        {
            state[timer] = if starts || (state[timer] > 0.0 && state[timer] < ticks) {
                state[timer] + 1.0
            } else {
                0.0
            };
        }
        state[5] = if state[2] > 30.0 && state[5] == 0.0 { state[0].signum() } else { state[5] };
        state[6] += 1.0 / 30.0;
        outcome
    })
}

fn grow<'a>(game: &'a dyn Game, options: &Options) -> (Context<'a>, Grown) {
    let context = Context::new(game, options, &Unwatched).unwrap();
    let method = options.algorithm.unwrap().method();
    let grown = advice::grow_or_advise(method, &context, u64::MAX, true).unwrap();
    (context, grown)
}

/// Returns the reason why the game cannot be tabulated, and checks that nothing was written.
fn refusal(game: &dyn Game, options: &Options) -> String {
    let folder = tempfile::tempdir().unwrap();
    let error = tabulate(game, folder.path().join("pack"), options).unwrap_err();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    error.to_string()
}

/// Pairs every algorithm with each of two cases.
fn all_with<T: Copy>(cases: [T; 2]) -> impl Iterator<Item = (Algorithm, T)> {
    ALL.into_iter().flat_map(move |algorithm| cases.map(|case| (algorithm, case)))
}

fn value(pack: &Pack, state: State, at: usize) -> f64 {
    pack.values(state).unwrap()[at]
}

fn held(pack: &Pack, from: State, control: usize, ticks: usize) -> State {
    (0..ticks).fold(from, |state, _| pack.next(state, control).unwrap())
}

fn live_states(pack: &Pack) -> impl Iterator<Item = State> {
    pack.states().filter(move |&state| pack.outcome(state).unwrap().is_none())
}

fn edges(pack: &Pack) -> impl Iterator<Item = (State, State)> {
    live_states(pack).flat_map(move |state| {
        (0..pack.controls().len()).map(move |control| (state, pack.next(state, control).unwrap()))
    })
}

/// Returns the least and the greatest sum of `worth` over any path to an outcome. Panics on a cycle or an
/// unreachable state.
fn over_all_paths(pack: &Pack, worth: impl Fn(State) -> u32) -> [u32; 2] {
    let mut waiting = vec![0; pack.states().len()];
    edges(pack).for_each(|(_, to)| waiting[to.index()] += 1);
    let mut ranges = vec![[u32::MAX, 0]; waiting.len()];
    let mut ready = vec![State::START];
    let mut done = 0;
    let mut ends = [u32::MAX, 0];
    ranges[0] = [0, 0];
    while let Some(state) = ready.pop() {
        done += 1;
        let here = ranges[state.index()].map(|sum| sum + worth(state));
        let widened = |range: [u32; 2]| [range[0].min(here[0]), range[1].max(here[1])];
        if pack.outcome(state).unwrap().is_some() {
            ends = widened(ends);
            continue;
        }
        for next in (0..pack.controls().len()).map(|control| pack.next(state, control).unwrap()) {
            ranges[next.index()] = widened(ranges[next.index()]);
            waiting[next.index()] -= 1;
            ready.extend((waiting[next.index()] == 0).then_some(next));
        }
    }
    assert_eq!(done, waiting.len(), "a state is unreachable, or lies on a cycle");
    ends
}

#[test]
fn the_budget_is_filled_every_state_is_reachable_and_every_path_ends() {
    let mut random = fastrand::Rng::with_seed(1);
    let stopping = toy(&[], |state, control| steer(state, control, [9.0, 0.0, 4.0][control]));
    let bouncing =
        toy(&[], |state, control| steer(state, control, if state[0] > 1.0 { -3.0 } else { 9.0 }));
    let braking = toy(&[("speed", Kind::Continuous)], |state, control| {
        state[3] = (state[3] + if control == 1 { -0.6 } else { 0.3 }).clamp(0.0, 9.0);
        steer(state, control, state[3])
    });
    for (case, game) in [runner(), eventful(), stopping, bouncing, braking].iter().enumerate() {
        // Only the lattice lets a hero stand still for ever, so its paths need not end in the last three games.
        let algorithms = if case < 2 { &ALL[..] } else { &ALL[..3] };
        for &algorithm in algorithms.iter().chain(algorithms) {
            let options = Options {
                seed: random.u64(..),
                ..options(algorithm, random.usize(12_000..20_000))
            };
            println!("game {case}, {options:?}");
            let (pack, _folder) = packed(game, &options);
            let share = pack.states().len() as f64 / options.budget as f64;
            assert!((0.8..=1.0).contains(&share), "game {case}, {options:?}: {share}");
            assert!(
                over_all_paths(&pack, |_| 1)[0] > 60,
                "game {case}, {options:?}: a path leaps ahead"
            );
        }
    }
}

#[test]
fn a_small_game_is_exhausted_exactly() {
    let game = toy(&[], |state, control| {
        state[0] = (state[0] + [0.0, -1.0, 1.0][control]).clamp(-2.0, 2.0);
        state[2] += 1.0;
        (state[2] == 12.0).then_some(Outcome::Win)
    });
    for algorithm in ALL {
        let (pack, _folder) = packed(&game, &options(algorithm, 10_000));
        let distinct: std::collections::HashSet<_> =
            pack.states().map(|state| format!("{:?}", pack.values(state))).collect();
        assert_eq!(distinct.len(), 1 + 3 + 11 * 5, "{algorithm}");
        let is_exact =
            |state| (0..3).all(|control| pack.graph().was_exact(state, control) == Some(true));
        assert!(pack.states().all(is_exact), "{algorithm}");
    }
}

#[test]
fn a_budget_that_is_too_small_names_one_that_does() {
    for algorithm in ALL {
        let message = refusal(&Slope, &options(algorithm, 100));
        let advice =
            message.split("about ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        let (pack, _folder) = packed(&Slope, &options(algorithm, advice));
        assert!(
            advice < 30_000
                && pack.states().any(|state| pack.outcome(state).unwrap() == Some(Outcome::Win)),
            "{message}"
        );
    }
}

#[test]
fn a_game_with_no_progress_gets_cycles_and_a_clock_that_stands_still_on_them() {
    let game = timed_swing();
    for algorithm in [None, Some(Pq), Some(BfsPlus)] {
        let (pack, _folder) = packed(&game, &Options { algorithm, ..Options::new(3000) });
        assert!((2400..=3000).contains(&pack.states().len()));
        assert!(edges(&pack).all(|(from, to)| value(&pack, from, 3) <= value(&pack, to, 3)));
        assert_eq!(pack.outcome(held(&pack, State::START, 0, 5000)).unwrap(), None);
    }
    assert!(refusal(&game, &options(Sections, 3000)).contains("needs a game with a progress"));
}

#[test]
fn each_event_sounds_once_on_every_path_and_loops_follow_their_variables() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.muto/sounds/0000.wav");
    let mut game = eventful();
    game.description.sounds = vec![
        Sound::on_event(file, "bell"),
        Sound::on_event(file, "chime"),
        Sound::on_outcome(file, Outcome::Win),
        Sound::on_outcome(file, Outcome::Lose),
        Sound::looped(file, &["x"], &[[-1.0, 0.0], [1.0, 0.5]]),
    ];
    for (algorithm, budget) in all_with([1500, 15_000]) {
        let (pack, _folder) = packed(&game, &options(algorithm, budget));
        let cues = |state| pack.graph().cues(state).unwrap();
        let heard = [0, 1, 2, 3]
            .map(|sound| over_all_paths(&pack, |state| cues(state).shots.contains(&sound).into()));
        assert_eq!(heard, [[1, 1], [0, 1], [1, 1], [0, 0]], "{algorithm} at {budget}");
        let runs = |state| value(&pack, state, 4) > 0.0;
        assert!(
            edges(&pack).all(|(from, to)| cues(to).shots.contains(&1) == (runs(to) && !runs(from)))
        );
        for state in pack.states() {
            let expected = (value(&pack, state, 0) / 4.0 + 0.25).clamp(0.0, 0.5);
            assert!((f64::from(cues(state).gains[0].gain) - expected).abs() < 1e-6);
        }
    }
}

#[test]
fn states_share_a_frame_exactly_when_their_visible_variables_are_equal() {
    let mut game = runner();
    game.description.variables[..2].iter_mut().for_each(|variable| variable.visible = false);
    let (pack, _folder) = packed(&game, &Options::new(5000));
    let pairs: std::collections::BTreeSet<_> = pack
        .states()
        .map(|state| (pack.graph().frame(state).unwrap(), value(&pack, state, 2).to_bits()))
        .collect();
    assert_eq!((pairs.len(), pack.graph().about().frames), (135, 135), "one for each tick");
}

#[test]
fn the_same_seed_gives_the_same_bytes_on_any_number_of_threads() {
    for algorithm in ALL {
        let bytes = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let (pack, _folder) = pool
                .install(|| packed(&eventful(), &Options { seed, ..options(algorithm, 30_000) }));
            (
                pack.graph().about().hash.clone(),
                std::fs::read(pack.path().join("graph.bin")).unwrap(),
            )
        };
        let first = bytes(1, 7);
        assert!(first == bytes(5, 7), "{algorithm}");
        assert_eq!(first.0 == bytes(2, 8).0, algorithm == Pq, "only PQ makes no random choice");
    }
}

#[test]
fn a_game_that_gives_nan_never_ends_or_describes_itself_wrongly_is_refused() {
    let refusal = |game: &Toy| refusal(game, &Options::new(1000));
    let broken = toy(&[], |state, control| steer(state, control, f64::NAN));
    assert!(refusal(&broken).starts_with("the game gave NaN for z"));
    assert!(refusal(&endless()).ends_with("check that every run ends in an outcome"));
    let mut game = runner();
    game.description.position[0] = "y".into();
    assert!(refusal(&game).ends_with("position: \"y\" is not a variable; the game has x, v, z"));
}
