use std::sync::{Arc, LazyLock, Mutex};

use super::abx::{self, Side, TrialKind};
use super::blind_test::BlindTest;
use super::comparison::{Budgets, Comparison};
use super::design::{Design, Label, Presentation, plan};
use super::plain::PlainView;
use super::results::{Conditions, Test};
use super::run::Run;
use crate::demo::slope::Slope;
use crate::make::game::{Description, Error, Game};
use crate::pack::{Outcome, Pack};
use crate::playback::controls_file::ControlSequence;
use crate::playback::cue::Cue;
use crate::playback::input::{InputEvent, Source};
use crate::playback::session::Session;
use crate::support::progress::{Interrupted, Progress, Unwatched};

const GRAPH: usize = 1;
const RIGHT: usize = 2;

/// The live slope and a coarse graph of it.
static COMPARISON: LazyLock<Arc<Comparison>> = LazyLock::new(|| {
    let mut comparison = Comparison::new(Box::new(Slope), &Unwatched).unwrap();
    comparison.tabulate_coarse(&Unwatched).unwrap();
    Arc::new(comparison)
});

fn advance(run: &mut Run, ticks: usize) {
    (0..ticks).for_each(|_| _ = run.advance(&mut Vec::new()).unwrap());
}

#[test]
fn every_arm_has_the_rules_of_a_pack_and_a_graphs_arm_ends_as_its_own_replay_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.muto");
    let file = folder.path().join("rules.toml");
    crate::make::tabulate::tabulate(&Slope, &path, &crate::make::tabulate::Options::new(4000))
        .unwrap();
    let description = Slope.description();
    let progress = description.progress.as_ref().unwrap();
    let gate = |at: f64| {
        let value = description.start[description.find(&progress.variable).unwrap()]
            + at * progress.direction;
        format!(
            "[[pickups]]\nwhere.{} = {value}\nadd.life = -1\nsound = 'tone:440'\n",
            progress.variable
        )
    };
    let rules =
        "tallies.life = { start = 2, at_zero = 'lose' }\n".to_owned() + &gate(0.5) + &gate(1.5);
    std::fs::write(&file, rules).unwrap();
    let pack = crate::make::rules::store(&path, &file, None, false, &Unwatched).unwrap();
    let mut comparison = Comparison::new(Box::new(Slope), &Unwatched).unwrap();
    comparison.add("Ruled".into(), pack).unwrap();
    comparison.adopt_rules().unwrap();
    let comparison = Arc::new(comparison);
    let mut cues = Vec::new();
    let mut run = Run::new(&comparison, &[Comparison::LIVE, GRAPH], None);
    while run.advance(&mut cues).unwrap().is_some() {}
    for arm in &run.arms {
        let life = arm.tallies.as_ref().unwrap().counts().next().unwrap().1;
        assert_eq!((arm.outcome, life), (Some(Outcome::Lose), 0));
    }
    let sting = Cue::Shot(comparison.sounds.len() as u32 - 1);
    assert!(cues.iter().filter(|cue| **cue == sting).count() >= 2);
    let mut replay = Session::new(Arc::clone(comparison.reference().unwrap()), None).unwrap();
    replay.restart(true);
    let last = std::iter::from_fn(|| replay.next_step().unwrap()).last().unwrap();
    assert_eq!((last.tick, last.state), (run.arms[1].history.ticks(), run.arms[1].state));
}

#[test]
fn a_switch_goes_on_from_the_nearest_state_and_back_from_the_very_values() {
    let mut run = Run::new(&COMPARISON, &[Comparison::LIVE], None);
    run.input(InputEvent::Press(Source::Mouse, Some(RIGHT)));
    advance(&mut run, 25);
    let live = run.arms[0].values.clone();
    let pack = COMPARISON.reference().unwrap();
    run.switch_to(GRAPH).unwrap();
    let error = |values: &[f64]| COMPARISON.space.error(&live, values);
    let candidates = pack.graph().states().filter(|&state| pack.outcome(state).unwrap().is_none());
    let candidates = candidates
        .map(|state| pack.values(state).unwrap())
        .filter(|values| COMPARISON.space.are_alike(&live, values));
    assert_eq!(
        Some(error(&run.arms[0].values)),
        candidates.map(|values| error(&values)).reduce(f64::min)
    );

    let state = run.arms[0].state;
    advance(&mut run, 1);
    assert_eq!(run.arms[0].state, pack.next(state, RIGHT).unwrap());
    let mut expected = run.arms[0].values.clone();
    run.switch_to(Comparison::LIVE).unwrap();
    advance(&mut run, 1);
    Slope.step(&mut expected, RIGHT).unwrap();
    assert_eq!(run.arms[0].values, expected);
}

#[test]
fn side_by_side_only_the_graph_leaves_input_unanswered_and_twins_do_not_drift() {
    let steered = |arms: [usize; 2]| {
        let mut run = Run::new(&COMPARISON, &arms, None);
        advance(&mut run, 3);
        run.input(InputEvent::Press(Source::Mouse, Some(RIGHT)));
        advance(&mut run, 30);
        run.samples
    };
    let samples = steered([Comparison::LIVE, GRAPH]);
    let unanswered = |arm: usize| samples[arm].iter().filter(|sample| sample.is_unanswered).count();
    let pack = COMPARISON.reference().unwrap();
    let idle_run = std::iter::successors(Some(pack.start()), |&state| pack.next(state, 0).ok());
    let wait =
        idle_run.skip(3).position(|state| pack.next(state, RIGHT).ok() != pack.next(state, 0).ok());
    assert!(wait > Some(0) && (unanswered(0), Some(unanswered(1))) == (0, wait));
    assert!(samples[1][20].drift.unwrap() > 0.1 && samples[0][20].drift == samples[1][20].drift);
    // The acceleration steps by 16 m/s² within one tick.
    assert!((samples[0][3].jerk.unwrap() - 16.0 * 30.0).abs() < 1.0, "{:?}", samples[0][3]);
    assert!(steered([GRAPH; 2])[1].iter().all(|sample| sample.drift == Some(0.0)));
}

#[test]
fn tweening_blends_two_steps_and_a_blind_presentation_ends_on_time() {
    let mut run = Run::new(&COMPARISON, &[Comparison::LIVE], Some(4));
    advance(&mut run, 9);
    let arm_run = &run.arms[0];
    assert!(run.is_over() && arm_run.history.ticks() == 4);
    assert_eq!(
        [0.0, 1.0].map(|share| arm_run.tweened(&COMPARISON, share)),
        [arm_run.before.clone(), arm_run.values.clone()]
    );
    assert!((arm_run.tweened(&COMPARISON, 0.5)[5] - 3.5 / 30.0).abs() < 1e-12);
}

/// The slope with another name, version or steering.
struct Variant(&'static str, &'static str, f64);

impl Game for Variant {
    fn description(&self) -> Description {
        let mut description = Slope.description();
        description.name = Some(self.0.into());
        description.version = Some(self.1.into());
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        state[1] += if control == RIGHT { self.2 } else { 0.0 };
        Slope.step(state, control)
    }
}

/// The slope, with a control that only brakes together with left.
struct WithChord;

impl Game for WithChord {
    fn description(&self) -> Description {
        let mut description = Slope.description();
        description.controls.extend(["brake", "left+brake"].map(String::from));
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        state[1] *= if control == 4 { 0.0 } else { 1.0 };
        Slope.step(state, control % 3)
    }
}

#[test]
fn two_presses_give_an_arm_their_chord() {
    let comparison = Arc::new(Comparison::new(Box::new(WithChord), &Unwatched).unwrap());
    let mut run = Run::new(&comparison, &[Comparison::LIVE], None);
    for event in [
        InputEvent::Press(Source::Touch(1), Some(1)),
        InputEvent::Press(Source::Touch(2), Some(3)),
        InputEvent::Release(Source::Touch(2)),
    ] {
        run.input(event);
        advance(&mut run, 2);
    }
    assert_eq!(Vec::from_iter(run.arms[0].history.spans()), [(1, 2), (4, 2), (1, 2)]);
}

#[test]
fn a_pack_of_another_game_version_or_dynamics_is_refused_with_the_reason() {
    let add = |game: Variant| {
        let pack = Pack::open(COMPARISON.reference().unwrap().path()).unwrap();
        Comparison::new(Box::new(game), &Unwatched)
            .unwrap()
            .add("pack".into(), pack)
            .map_err(|error| error.to_string())
    };
    assert_eq!(add(Variant("slope", "1", 0.0)), Ok(1));
    for (game, reason) in [
        (
            Variant("hill", "1", 0.0),
            "another game (slope, version 1) than this one (hill, version 1)",
        ),
        (Variant("slope", "2", 0.0), "another version of the game"),
        (Variant("slope", "1", 0.01), "after \"right\" in state"),
    ] {
        let error = add(game).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_plan_follows_from_its_seed_and_x_is_a_fair_coin() {
    let design = Design { trials: 16, practice: 2, identical: 3, coarse: 4, seconds: 5.0 };
    let mut sides = [0; 2];
    let mut totals = std::collections::BTreeSet::new();
    let mut first_kinds = Vec::new();
    for seed in 0..200 {
        let trials = plan(&design, [0, 1], Some(2), seed);
        assert_eq!(trials, plan(&design, [0, 1], Some(2), seed));
        assert!(trials.iter().map(|trial| trial.number).eq(1..=25));
        assert!(trials[..2].iter().all(|trial| trial.kind == TrialKind::Practice));
        for (kind, arms, count) in [
            (TrialKind::Test, [0, 1], 16),
            (TrialKind::Identical, [0, 0], 3),
            (TrialKind::Coarse, [0, 2], 4),
        ] {
            assert_eq!(
                trials.iter().filter(|trial| (trial.kind, trial.arms) == (kind, arms)).count(),
                count
            );
        }
        trials.iter().for_each(|trial| sides[trial.x as usize] += 1);
        totals.insert(trials.iter().filter(|trial| trial.x == Side::A).count());
        first_kinds.push(trials[2].kind);
    }
    assert!((2400..2600).contains(&sides[0]) && totals.len() > 8, "{sides:?} {totals:?}");
    assert!(
        first_kinds.contains(&TrialKind::Coarse) && first_kinds.contains(&TrialKind::Identical)
    );
}

#[test]
fn each_answer_is_on_the_disk_at_once_and_one_that_cannot_be_saved_is_asked_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("results.csv");
    let design = Design { trials: 3, practice: 1, ..Design::default() };
    let name = "=HYPERLINK(\"x\"), Zoë";
    let test =
        Test { participant: name.into(), id: "t1-7".into(), seed: 7, design, is_tweened: false };
    let mut blind_test = BlindTest::new(&COMPARISON, test, [Comparison::LIVE, GRAPH], path.clone());
    for (answered, trial) in plan(&design, [0, 1], None, 7).into_iter().enumerate() {
        for (label, is_whole) in
            [(Label::X, false), (Label::A, true), (Label::B, true), (Label::X, true)]
        {
            assert!(!blind_test.progress().can_answer() && blind_test.score().is_none());
            let mut controls = ControlSequence::default();
            controls.push(RIGHT, 5);
            blind_test.presentations.push(Presentation {
                label,
                controls,
                outcome: None,
                is_whole,
                late_frames: 1,
            });
        }
        if answered == 0 {
            std::fs::create_dir(&path).unwrap();
            assert!(blind_test.answer(&COMPARISON, trial.x, Conditions::default()).is_err());
            std::fs::remove_dir(&path).unwrap();
        }
        assert!(blind_test.progress().can_answer());
        blind_test.answer(&COMPARISON, trial.x, Conditions::default()).unwrap();
        let report = abx::report(std::slice::from_ref(&path), &Unwatched).unwrap();
        let one = &report.participants[0];
        assert_eq!(
            (&*one.participant, one.scores.test.correct, one.unanswered),
            (name, answered as u64, 3 - answered as u64)
        );
    }
    assert_eq!(blind_test.score().unwrap().p(), "0.1250");
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(text.contains(",\"'=HYPERLINK(\"\"x\"\"), Zoë\",practice,0.00,none,XABX,4,"), "{text}");
    let recording = folder.path().join(text.lines().last().unwrap().rsplit(',').next().unwrap());
    assert_eq!(
        ControlSequence::read(&recording, &COMPARISON.description.controls).unwrap().ticks(),
        5
    );
}

/// Records each stage, with the number of steps that were counted in it.
#[derive(Default)]
struct Stages(Mutex<Vec<(String, u64)>>);

impl Progress for Stages {
    fn stage(&self, name: &str, _: Option<u64>) {
        self.0.lock().unwrap().push((name.to_owned(), 0));
    }

    fn advance(&self, steps: u64) -> Result<(), Interrupted> {
        self.0.lock().unwrap().last_mut().into_iter().for_each(|stage| stage.1 += steps);
        Ok(())
    }

    fn notice(&self, _: &str) {}

    fn warning(&self, _: &str) {}
}

#[test]
fn each_long_step_of_preparing_shows_progress_and_names_its_arm() {
    let stages = Stages::default();
    let mut comparison = Comparison::new(Box::new(Slope), &stages).unwrap();
    comparison
        .tabulate_all(Budgets { lattice: 8000, others: 8000, is_lattice_first: true }, &stages)
        .unwrap();
    comparison.tabulate_coarse(&stages).unwrap();
    PlainView::new(&comparison, &stages).unwrap();
    let stages = stages.0.into_inner().unwrap();
    for part in [
        "(Lattice arm)",
        "(Sections arm)",
        "(BFS+ arm)",
        "(PQ arm)",
        "(Coarse arm)",
        "Mapping the ground",
    ] {
        assert!(stages.iter().any(|(name, steps)| name.contains(part) && *steps > 0), "{part}");
    }
}

#[cfg(feature = "player")]
#[test]
fn a_coarse_pack_does_not_supply_the_keys_when_the_graphs_are_made_on_the_spot() {
    use super::setup::{GameSource, Options, prepare};

    let coarse = COMPARISON.reference().unwrap().path();
    let options = Options {
        coarse_pack: Some(coarse.to_owned()),
        budget: Some(7000),
        plain: true,
        ..Options::default()
    };
    let slope = GameSource::BuiltIn { game: Box::new(Slope), scene: None, baked: None };
    let opening = prepare(options, |_| Ok(slope), &Unwatched).unwrap();
    assert!(
        matches!(opening, crate::player::Opening::Hosted(hosted) if hosted.pack.path() != coarse)
    );
}
