//! The released Rust interface. If any of it goes or changes, this file does not compile.

#![allow(clippy::type_complexity, reason = "signatures are spelled out in full")]

use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::ErrorKind;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

use mutoscope::game::{self, Description, Game, Kind, Progress, Sound, Variable};
use mutoscope::tabulate::{self, Algorithm, Options};
use mutoscope::{Error, FrameRate, Outcome, Pack, State};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::workspace_with;
use crate::support::*;

const _: fn(PathBuf) -> Result<Pack, Error> = Pack::open;
const _: fn(&'static str) -> Result<Pack, Error> = Pack::open;
const _: fn(&Pack) -> &str = Pack::title;
const _: fn(&Pack) -> FrameRate = Pack::frame_rate;
const _: fn(&Pack) -> &[String] = Pack::controls;
const _: fn(&Pack) -> State = Pack::start;
const _: fn(&Pack, State, usize) -> Result<State, Error> = Pack::next;
const _: fn(&Pack, State) -> Result<Option<Outcome>, Error> = Pack::outcome;
const _: fn(&Pack, State) -> Result<Cow<'_, str>, Error> = Pack::name;
const _: fn(&Pack, State) -> Result<Vec<f64>, Error> = Pack::values;
const _: fn(&Pack, State) -> Result<Option<Vec<u8>>, Error> = Pack::jpeg;
// The states do not borrow the pack.
const _: fn(&Pack) -> Box<dyn ExactSizeIterator<Item = State> + Send + Sync> =
    |pack| Box::new(pack.states());
const _: fn(&Pack) -> Box<dyn ExactSizeIterator<Item = &str> + Send + Sync + '_> =
    |pack| Box::new(pack.variables());
const _: fn(State) -> usize = State::index;
const _: fn(FrameRate) -> (u32, u32) = FrameRate::ratio;
const _: fn(FrameRate) -> f64 = FrameRate::per_second;
const _: fn(&str) -> Result<FrameRate, String> = FrameRate::from_str;
const _: fn() -> ExitCode = mutoscope::run_command_line;

const _: fn(FrameRate, &[&str], Vec<(Variable, f64)>, &[&str]) -> Description = Description::new;
const _: fn(&str) -> Variable = Variable::new;
const _: fn(&str, f64) -> Progress = Progress::new;
const _: fn(PathBuf, &str) -> Sound = Sound::on_event;
const _: fn(String, Outcome) -> Sound = Sound::on_outcome;
const _: fn(&'static str, &[&str], &[[f64; 2]]) -> Sound = Sound::looped;
const _: fn(game::Error) -> Box<dyn std::error::Error + Send + Sync> = std::convert::identity;

const _: fn(usize) -> Options = Options::new;
const _: fn(&dyn Game, PathBuf, &Options) -> Result<(), tabulate::Error> = tabulate::tabulate;

macro_rules! implements {
    ($($type:ty),+: $($bounds:tt)+) => {
        const _: () = {
            const fn check<T: $($bounds)+>() {}
            $(check::<$type>();)+
        };
    };
}

implements!(
    Pack, State, Outcome, FrameRate, Error, Kind, Description, Variable, Progress, Sound, Algorithm,
    Options, tabulate::Error: Debug + Send + Sync + Unpin + 'static
);
implements!(
    Pack, State, Outcome, FrameRate, Kind, Description, Variable, Progress, Sound, Algorithm,
    Options, tabulate::Error: UnwindSafe + RefUnwindSafe
);
implements!(State, Outcome, FrameRate, Kind, Algorithm: Copy + Eq);
implements!(State: Ord + Hash);
implements!(Outcome: Hash);
implements!(Outcome, FrameRate, Algorithm: Display);
implements!(Kind: Default + Serialize);
implements!(Outcome, Kind, Description, Variable, Progress, Sound: DeserializeOwned);
implements!(Description, Variable, Progress, Sound, Options: Clone);
implements!(Error, tabulate::Error: std::error::Error);
// A reference is `Send` only if every game is `Sync`.
implements!(&dyn Game: Send);

/// A game that is won by holding right for most of 12 ticks. It has only the methods that a game must have.
struct Drift;

impl Game for Drift {
    fn description(&self) -> Description {
        let mut bell = Variable::new("bell");
        bell.kind = Kind::Timer;
        let variables = [(Variable::new("x"), 0.0), (Variable::new("z"), 0.0), (bell, 0.0)];
        let fps = "29.97".parse().unwrap();
        let mut description = Description::new(fps, &["none", "right"], variables, &["x", "z"]);
        description.name = Some("drift".to_owned());
        description.progress = Some(Progress::new("z", 1.0));
        let file = |name: &str| format!("{FIXTURES}/sources-1/{name}.wav");
        description.sounds = vec![
            Sound::on_event(file("bell"), "bell"),
            Sound::on_outcome(file("win"), Outcome::Win),
            Sound::looped(file("hum"), &["x"], &[[0.0, 0.0], [12.0, 1.0]]),
        ];
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, game::Error> {
        state[0] += control as f64;
        state[1] += 1.0;
        Ok((state[1] >= 12.0).then_some(if state[0] > 6.0 { Outcome::Win } else { Outcome::Lose }))
    }
}

/// A game that overrides the optional method.
struct Failing;

impl Game for Failing {
    fn description(&self) -> Description {
        Drift.description()
    }

    fn step(&self, _: &mut [f64], _: usize) -> Result<Option<Outcome>, game::Error> {
        Err("out of order".into())
    }

    fn step_many(&self, _: &mut [f64], _: &[usize]) -> Result<Vec<Option<Outcome>>, game::Error> {
        Err("out of order".into())
    }
}

#[test]
fn a_game_in_rust_is_tabulated_by_each_algorithm_and_walked() {
    let workspace = Workspace::new();
    let (path, mut options) = (workspace.path("drift.muto"), Options::new(200));
    options.force = true;
    for (algorithm, name) in
        [(Algorithm::Sections, "sections"), (Algorithm::BfsPlus, "bfs+"), (Algorithm::Pq, "pq")]
    {
        options.algorithm = Some(algorithm);
        tabulate::tabulate(&Drift, &path, &options).unwrap();
        let info = workspace.run("info drift.muto --json").json();
        assert_eq!(info["tabulation"]["algorithm"], name);
        assert_eq!(algorithm.to_string(), name);
        assert_eq!(info["sounds"].as_array().unwrap().len(), 3);

        let pack = Pack::open(&path).unwrap();
        assert_eq!((pack.title(), pack.frame_rate().ratio()), ("drift", (30000, 1001)));
        assert_eq!(Vec::from_iter(pack.variables()), ["x", "z", "bell"]);
        assert!(pack.states().map(State::index).eq(0..pack.states().len()));
        for (control, outcome) in [(0, Outcome::Lose), (1, Outcome::Win)] {
            let end = (0..20).fold(pack.start(), |state, _| pack.next(state, control).unwrap());
            assert_eq!(pack.outcome(end).unwrap(), Some(outcome), "{name}");
        }
    }
    let error = tabulate::tabulate(&Failing, &path, &options).unwrap_err();
    assert_has(&error.to_string(), "out of order");
}

#[test]
fn a_batch_is_stepped_one_state_at_a_time_unless_overridden() {
    let mut states = [0.0, 0.0, 0.0, 6.0, 11.0, 0.0];
    assert_eq!(Drift.step_many(&mut states, &[0, 1]).unwrap(), [None, Some(Outcome::Win)]);
    assert_eq!(states, [0.0, 1.0, 0.0, 7.0, 12.0, 0.0]);
}

#[test]
fn the_options_keep_their_fields_and_defaults() {
    let Options { budget, algorithm, seed, smooth, chain, weights, force, .. } = Options::new(9);
    let fields: (usize, Option<Algorithm>, u64, bool, Option<usize>, Vec<(String, f64)>, bool) =
        (budget, algorithm, seed, smooth, chain, weights, force);
    assert_eq!(fields, (9, None, 0, true, None, vec![], false));
}

#[test]
fn a_description_has_the_same_fields_and_defaults_whether_built_or_read() {
    let read = json!({
        "fps": 30, "controls": ["none"], "variables": [{ "name": "x" }], "start": [2],
        "position": ["x"],
    });
    let rate: FrameRate = "30".parse().unwrap();
    let built = Description::new(rate, &["none"], [(Variable::new("x"), 2.0)], &["x"]);
    for game in [built, serde_json::from_value(read).unwrap()] {
        let fields: (Option<String>, Option<String>, FrameRate, Vec<f64>, bool) =
            (game.name, game.version, game.fps, game.start, game.can_be_won);
        assert_eq!(fields, (None, None, rate, vec![2.0], true));
        let names: [Vec<String>; 2] = [game.controls, game.position];
        assert_eq!(names, [["none"], ["x"]]);
        let (progress, sounds): (Option<Progress>, Vec<Sound>) = (game.progress, game.sounds);
        assert!(progress.is_none() && sounds.is_empty());

        let mut variables: Vec<Variable> = game.variables;
        let Variable { name, kind, weight, smooth, visible, rate_of, .. } = variables.remove(0);
        let fields: (String, Kind, f64, bool, bool, Option<String>) =
            (name, kind, weight, smooth, visible, rate_of);
        assert_eq!(fields, ("x".to_owned(), Kind::Continuous, 1.0, false, true, None));
    }
    let Progress { variable, direction, .. } = Progress::new("z", -1.0);
    let fields: (String, f64) = (variable, direction);
    assert_eq!(fields, ("z".to_owned(), -1.0));
}

#[test]
fn values_keep_their_spellings() {
    let kinds = [Kind::Continuous, Kind::Discrete, Kind::Timer, Kind::Clock];
    assert_eq!(json!(kinds), json!(["continuous", "discrete", "timer", "clock"]));
    assert_eq!(Kind::default(), Kind::Continuous);
    for (outcome, name) in [(Outcome::Win, "win"), (Outcome::Lose, "lose")] {
        assert_eq!(outcome.to_string(), name);
        assert_eq!(serde_json::from_value::<Outcome>(json!(name)).unwrap(), outcome);
    }
    let rate: FrameRate = "12.5".parse().unwrap();
    assert_eq!((rate.to_string().as_str(), rate.per_second()), ("25/2", 12.5));
}

/// Matches each variant of the error, with its fields and their types.
fn parts(error: Error) -> (PathBuf, String) {
    match error {
        Error::Io { path, cause, .. } => (path, format!("{:?}", std::io::Error::kind(&cause))),
        Error::Invalid { path, cause, .. } => (path, cause),
        Error::Lost { path, .. } => (path, "lost".to_owned()),
        Error::NewerFormat { path, version, .. } => (path, u64::to_string(&version)),
        other => panic!("{other}"),
    }
}

#[test]
fn an_error_names_its_kind_and_its_file() {
    let workspace = workspace_with("format-1.muto");
    let open = |name: &str| Pack::open(workspace.path(name)).unwrap_err();

    let (path, cause) = parts(open("absent.muto"));
    assert_eq!(path, workspace.path("absent.muto"));
    assert_eq!(cause, format!("{:?}", ErrorKind::NotFound));

    let (path, cause) = parts(open("game.muto/sounds"));
    assert_eq!(path, workspace.path("game.muto/sounds"));
    assert_has(&cause, "is not a pack");

    let manifest = workspace.read("game.muto/manifest.toml");
    workspace.write("game.muto/manifest.toml", manifest.replace("format = 1", "format = 999"));
    let (path, version) = parts(open("game.muto"));
    assert_eq!(path, workspace.path("game.muto/manifest.toml"));
    assert_eq!(version, "999");
}
