//! Holds graphs by parts to their live games.

use fastrand::Rng;

use crate::make::game::testing::{Rationed, Rescaled};
use crate::make::game::{Description, Error, Game, Kind, Part, Sound, Variable};
use crate::make::tabulate::bot::RandomControl;
use crate::make::tabulate::testing::{Runner, packed};
use crate::make::tabulate::{Options, tabulate};
use crate::pack::{Outcome, Pack, State};

const X: usize = 0;
const DRIFT: usize = 1;
const HOP: usize = 2;
const AIR: usize = 3;
const Y: usize = 4;
const RIGHT: usize = 2;
const JUMP: usize = 3;

type Twist = fn(&mut [f64], usize);
type Edit = fn(&mut Description);

/// A runner with another description.
struct Redescribed(Runner, Edit);

impl Game for Redescribed {
    fn description(&self) -> Description {
        let mut description = self.0.description();
        self.1(&mut description);
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        self.0.step(state, control)
    }
}

/// What 300 runs of random play show of a pack beside its game.
#[derive(Debug, Default)]
struct Comparison {
    /// The runs that end on another tick or in another way.
    disagreements: usize,
    /// The greatest difference in each variable.
    errors: Vec<f64>,
    wins: usize,
}

fn twisted(twist: Twist) -> Runner {
    Runner { twist, ..Runner::PLAIN }
}

fn by_parts(game: &dyn Game) -> (Pack, tempfile::TempDir) {
    packed(game, &Options::with_frame_budget(1500))
}

fn refusal(game: &dyn Game, options: &Options) -> String {
    let folder = tempfile::tempdir().unwrap();
    tabulate(game, folder.path().join("pack"), options).unwrap_err().to_string()
}

fn compare(game: &dyn Game) -> Comparison {
    let (pack, _folder) = by_parts(game);
    assert!(pack.graph().parts().is_some());
    let description = game.description();
    let mut found =
        Comparison { errors: vec![0.0; description.start.len()], ..Comparison::default() };
    let mut random = Rng::with_seed(7);
    for _ in 0..300 {
        let mut live = description.start.clone();
        let mut state = State::START;
        let mut bot = RandomControl::default();
        loop {
            let control = bot.next(description.controls.len(), &mut random);
            let outcome = game.step(&mut live, control).unwrap();
            state = pack.next(state, control).unwrap();
            if outcome.or(pack.outcome(state).unwrap()).is_some() {
                found.disagreements += usize::from(outcome != pack.outcome(state).unwrap());
                found.wins += usize::from(outcome == Some(Outcome::Win));
                break;
            }
            for (at, value) in pack.values(state).unwrap().into_iter().enumerate() {
                found.errors[at] = found.errors[at].max((value - live[at]).abs());
            }
        }
    }
    found
}

/// Requires that 97% of runs end alike, and that the hero is never further from his live place than the longest step.
fn assert_fair(game: &dyn Game) {
    let found = compare(game);
    assert!(found.disagreements <= 9 && found.wins > 0, "{found:?}");
    assert!(
        found.errors[X] < 0.11 && found.errors[HOP] < 1e-9 && found.errors[Y] == 0.0,
        "{found:?}"
    );
}

#[test]
fn a_runner_ends_as_it_does_live_and_takes_few_steps() {
    // Trying each of its joint states once would take several million.
    assert_fair(&Rationed::new(&Runner::PLAIN, 400_000));
}

#[test]
fn every_tap_comes_to_rest_where_it_does_live() {
    let game = Runner { rock: 9.0, ..Runner::PLAIN };
    let (pack, _folder) = by_parts(&game);
    for (ticks, held) in (1..=8).flat_map(|ticks| [(ticks, RIGHT), (ticks, RIGHT + JUMP)]) {
        let mut live = game.description().start;
        let mut state = State::START;
        for control in (0..30).map(|tick| if tick < ticks { held } else { 0 }) {
            game.step(&mut live, control).unwrap();
            state = pack.next(state, control).unwrap();
        }
        let x = pack.values(state).unwrap()[X];
        assert!((x - live[X]).abs() < 0.02, "{x} and not {} after {ticks}", live[X]);
    }
}

#[test]
fn a_part_may_depend_on_the_rail() {
    let gust = |s: &mut [f64], _| s[DRIFT] += if (2.0..9.0).contains(&s[Y]) { 0.23 } else { 0.0 };
    assert_fair(&twisted(gust));
    let on_one_side =
        |s: &mut [f64], _| s[X] -= if s[Y] > 3.0 && s[Y] < 5.0 && s[X] > 0.5 { 0.02 } else { 0.0 };
    assert_fair(&twisted(on_one_side));
    assert_fair(&twisted(|s, _| s[HOP] = s[AIR] * (8.0 - s[AIR]) / 20.0 + s[Y].sin() / 10.0));
}

#[test]
fn a_game_may_stop_the_hero_as_he_crashes() {
    assert_fair(&twisted(|s, _| {
        if (s[Y] - 10.0).abs() < 0.3 && s[HOP] < 0.3 {
            s[DRIFT] = 0.0;
        }
    }));
}

#[test]
fn an_outcome_may_depend_on_a_speed() {
    struct Gate;
    impl Game for Gate {
        fn description(&self) -> Description {
            Runner::PLAIN.description()
        }

        fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
            let outcome = Runner { rock: 9.0, ..Runner::PLAIN }.step(state, control)?;
            let is_hit = (5.0..6.0).contains(&state[Y]) && state[DRIFT].abs() > 0.8;
            Ok(is_hit.then_some(Outcome::Lose).or(outcome))
        }
    }
    assert_fair(&Gate);
}

#[test]
fn one_part_and_a_rail_will_do_and_so_will_parts_with_no_chords() {
    assert_fair(&Redescribed(Runner::PLAIN, |game| game.controls.truncate(4)));
    let steering = |game: &mut Description| {
        game.controls.truncate(3);
        game.parts.truncate(1);
    };
    assert_fair(&Redescribed(Runner { ticks: 36, ..Runner::PLAIN }, steering));
}

#[test]
fn units_and_zeros_change_nothing() {
    let expected = compare(&Runner::PLAIN).disagreements;
    let mut scales = [1000.0, 1e-3].into_iter().cycle();
    let rescaled = Rescaled::new(&Runner::PLAIN, || scales.next().unwrap());
    for game in [rescaled, Rescaled::shifted(&Runner::PLAIN, 512.0)] {
        assert!(compare(&game).disagreements <= expected + 3);
    }
}

#[test]
fn no_obstacle_above_the_stated_size_is_missed() {
    struct Posts;
    const WIDTH: f64 = 0.021;
    fn post(y: f64) -> f64 {
        0.6 * (37.0 * y).sin()
    }
    impl Game for Posts {
        fn description(&self) -> Description {
            Runner::PLAIN.description()
        }

        fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
            let outcome = Runner { rock: 9.0, ticks: 36, ..Runner::PLAIN }.step(state, control)?;
            let is_hit = state[Y] > 4.0 && (state[X] - post(state[Y])).abs() < WIDTH / 2.0;
            Ok(outcome.or(is_hit.then_some(Outcome::Lose)))
        }
    }
    let options = Options { smallest_obstacle: Some(0.02), ..Options::with_frame_budget(1500) };
    let (pack, _folder) = packed(&Posts, &options);
    let parts = pack.graph().parts().unwrap();
    for ticks in parts.starts[17..].windows(2) {
        let loses = |state: &u32| pack.outcome(State(*state)).unwrap() == Some(Outcome::Lose);
        let hit = (ticks[0]..ticks[1]).find(loses).expect("a post was missed");
        let values = pack.values(State(hit)).unwrap();
        assert!((values[X] - post(values[Y])).abs() < 2.0 * WIDTH, "{values:?}");
    }
}

#[test]
fn a_false_claim_is_refused_with_the_variable_that_leaks() {
    let cases: [(Twist, &str); 5] = [
        (|s, _| s[DRIFT] *= if s[AIR] > 1.0 { 0.9 } else { 1.0 }, r#""drift" depends on "air""#),
        (|s, _| s[HOP] *= 1.0 + s[X] / 10.0, r#""hop" depends on "x""#),
        (
            |s, control| s[DRIFT] *= if control >= JUMP { 0.9 } else { 1.0 },
            r#""drift" depends on whether"#,
        ),
        (
            |s, _| s[Y] -= s[X].abs() / 100.0,
            r#""y" is in no part, so it is on the rail, but depends on"#,
        ),
        // This leak shows on one tick, in one pose and at one side, where no bot is likely to be.
        (
            |s, _| {
                s[DRIFT] += f64::from(s[Y] == 8.0 && s[AIR] == 2.0 && (0.3..0.4).contains(&s[X]))
            },
            r#""drift" depends on "air""#,
        ),
    ];
    for (twist, named) in cases {
        let message = refusal(&twisted(twist), &Options::with_frame_budget(1500));
        assert!(message.contains(named) && message.contains("--algorithm lattice"), "{message}");
    }
}

#[test]
fn wrong_declarations_are_refused_by_name() {
    let cases: [(Edit, &str); 4] = [
        (|game| game.parts[0].variables.push("hop".into()), r#""hop" is listed twice"#),
        (|game| game.parts[0].variables.push("z".into()), r#""z" is not a variable"#),
        (|game| game.parts[0].controls.push("left+jump".into()), r#""left+jump" is not a control"#),
        (|game| game.parts.push(Part::new(&[], &[])), "a part has no variables"),
    ];
    for (change, named) in cases {
        let message = refusal(&Redescribed(Runner::PLAIN, change), &Options::new(1000));
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn a_level_that_never_ends_or_whose_states_cannot_be_numbered_is_refused() {
    let endless = Runner { ticks: usize::MAX, ..Runner::PLAIN };
    let options = Options { longest_run: Some(200), ..Options::with_frame_budget(1500) };
    assert!(refusal(&endless, &options).contains("after 200 ticks a run is still going"));

    // The jump is replaced by a second part that has some hundreds of cells.
    let wide = Runner {
        ticks: 9000,
        twist: |s, control| s[HOP] = if control >= JUMP { 1.0 } else { 0.0 },
        ..Runner::PLAIN
    };
    struct Counting(Runner);
    impl Game for Counting {
        fn description(&self) -> Description {
            let mut game = self.0.description();
            game.variables.push(Variable {
                kind: Kind::Continuous,
                visible: false,
                ..Variable::new("count")
            });
            game.start.push(0.0);
            game.parts[1].variables.push("count".into());
            game
        }

        fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
            state[6] = (3.0 * state[6] + f64::from(control >= JUMP)) % 61.0;
            self.0.step(&mut state[..6], control)
        }
    }
    let message = refusal(&Counting(wide), &Options::with_frame_budget(1500));
    assert!(
        message.contains("the level is too long") && message.contains("ticks would fit"),
        "{message}"
    );
}

#[test]
fn a_game_with_no_rail_is_tabulated_whole() {
    let on_the_spot = |game: &mut Description| {
        game.progress = None;
        game.can_be_won = false;
    };
    let game = Redescribed(twisted(|s, _| s[Y..].fill(0.0)), on_the_spot);
    assert!(packed(&game, &Options::new(300)).0.graph().parts().is_none());
}

#[test]
fn timers_outcomes_and_loops_sound_as_they_do_live() {
    struct Noisy(std::path::PathBuf);
    impl Game for Noisy {
        fn description(&self) -> Description {
            let mut game = Runner::PLAIN.description();
            game.sounds = vec![
                Sound::on_event(&self.0, "air"),
                Sound::on_outcome(&self.0, Outcome::Lose),
                Sound::looped(&self.0, &["drift", "hop"], &[[0.0, 0.0], [4.0, 2.0]]),
            ];
            game
        }

        fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
            Runner::PLAIN.step(state, control)
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("sound.wav");
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 48_000,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(&file, spec).unwrap();
    (0..4800).for_each(|at| writer.write_sample(at as i16).unwrap());
    writer.finalize().unwrap();
    let (pack, _folder) = by_parts(&Noisy(file));
    let mut heard = [0; 2];
    let mut random = Rng::with_seed(1);
    for _ in 0..40 {
        let mut state = State::START;
        while pack.outcome(state).unwrap().is_none() {
            state = pack.next(state, random.usize(..6)).unwrap();
            let values = pack.values(state).unwrap();
            let starts = [values[AIR] == 1.0, pack.outcome(state).unwrap() == Some(Outcome::Lose)];
            let cues = pack.graph().cues(state).unwrap();
            assert_eq!(cues.shots, Vec::from_iter((0..2).filter(|&sound| starts[sound as usize])));
            assert_eq!(cues.gains[0].gain, (values[DRIFT].hypot(values[HOP]) / 2.0) as f32);
            cues.shots.iter().for_each(|&sound| heard[sound as usize] += 1);
        }
    }
    assert!(heard.iter().all(|&times| times > 10), "{heard:?}");
}

#[test]
fn frames_have_the_right_pose_and_a_near_place_and_stay_when_a_rock_moves() {
    let drawn_by = |game: &Runner| {
        let (pack, _folder) = by_parts(game);
        let graph = pack.graph();
        assert!((1200..=1500).contains(&graph.about().frames), "{}", graph.about().frames);
        let mut random = Rng::with_seed(3);
        let mut state = State::START;
        for _ in 0..3000 {
            let [own, drawn] =
                [state, graph.drawn_for(state).unwrap()].map(|state| pack.values(state).unwrap());
            assert_eq!(own[HOP..], drawn[HOP..]);
            if pack.outcome(state).unwrap().is_none() {
                assert!(
                    (drawn[X] - game.rock).hypot(drawn[Y] - 6.0) > 0.38,
                    "{drawn:?} is in the rock"
                );
                assert!(
                    (own[X] - drawn[X]).abs() < if own[AIR] > 0.0 { 0.7 } else { 0.25 },
                    "{own:?}, {drawn:?}"
                );
            }
            let next = pack.next(state, random.usize(..6)).unwrap();
            state = if next == state { State::START } else { next };
        }
        let values = |frame| pack.values(graph.drawn(frame).unwrap()).unwrap();
        Vec::from_iter((0..graph.about().frames).map(values))
    };
    let before = drawn_by(&Runner::PLAIN);
    let after = drawn_by(&Runner { rock: 0.5, ..Runner::PLAIN });
    let changed = Vec::from_iter(after.iter().filter(|values| !before.contains(values)));
    assert!(
        !changed.is_empty() && changed.iter().all(|values| (values[Y] - 6.0).abs() < 0.4),
        "{changed:?}"
    );
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let fingerprint = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| by_parts(&Runner::PLAIN).0.graph().fingerprint())
    };
    assert_eq!(fingerprint(1), fingerprint(3));
}
