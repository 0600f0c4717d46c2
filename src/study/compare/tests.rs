use std::sync::LazyLock;

use super::bout::Bout;
use super::results::{Conditions, Test};
use super::sitting::Sitting;
use super::study::{Design, Label, Segment, plan};
use super::*;
use crate::demo::slope::Slope;
use crate::make::game::Error;
use crate::playback::input::Source;
use crate::playback::script::Script;
use crate::study::compare::abx::{self, Side, TrialKind};

const GRAPH: usize = 1;
const RIGHT: usize = 2;

/// The live slope and a coarse graph of it.
static CONTEST: LazyLock<Arc<Contest>> = LazyLock::new(|| Arc::new(contest()));

fn contest() -> Contest {
    let mut contest = Contest::new(Box::new(Slope), &Unwatched).unwrap();
    contest.tabulate_coarse(&Unwatched).unwrap();
    contest
}

fn run(bout: &mut Bout, ticks: usize) {
    (0..ticks).for_each(|_| drop(bout.advance().unwrap()));
}

#[test]
fn a_switch_goes_on_from_the_nearest_state_and_back_from_the_very_values() {
    let mut bout = Bout::new(&CONTEST, &[Contest::LIVE], None).unwrap();
    bout.with_input(|input| input.press(Source::Mouse, RIGHT));
    run(&mut bout, 25);
    let (live, pack) = (bout.runners[0].values.clone(), CONTEST.reference().unwrap());
    bout.switch_to(GRAPH).unwrap();
    let error = |values: &[f64]| CONTEST.space.error(&live, values);
    let rivals = pack.graph().states().filter(|&state| pack.outcome(state).unwrap().is_none());
    let rivals = rivals
        .map(|state| pack.values(state).unwrap())
        .filter(|values| CONTEST.space.are_alike(&live, values));
    assert_eq!(
        Some(error(&bout.runners[0].values)),
        rivals.map(|values| error(&values)).reduce(f64::min)
    );

    let state = bout.runners[0].state;
    run(&mut bout, 1);
    assert_eq!(bout.runners[0].state, pack.next(state, RIGHT).unwrap());
    let mut expected = bout.runners[0].values.clone();
    bout.switch_to(Contest::LIVE).unwrap();
    run(&mut bout, 1);
    Slope.step(&mut expected, RIGHT).unwrap();
    assert_eq!(bout.runners[0].values, expected);
}

#[test]
fn side_by_side_only_the_graph_leaves_input_unanswered_and_twins_do_not_drift() {
    let steered = |arms: [usize; 2]| {
        let mut bout = Bout::new(&CONTEST, &arms, None).unwrap();
        run(&mut bout, 3);
        bout.with_input(|input| input.press(Source::Mouse, RIGHT));
        run(&mut bout, 30);
        bout.samples
    };
    let samples = steered([Contest::LIVE, GRAPH]);
    let unanswered = |arm: usize| samples[arm].iter().filter(|sample| sample.is_unanswered).count();
    let pack = CONTEST.reference().unwrap();
    let idle_run = std::iter::successors(Some(pack.start()), |&state| pack.next(state, 0).ok());
    let wait =
        idle_run.skip(3).position(|state| pack.next(state, RIGHT).ok() != pack.next(state, 0).ok());
    assert!(wait > Some(0) && (unanswered(0), Some(unanswered(1))) == (0, wait));
    assert!(samples[1][20].drift.unwrap() > 0.1 && samples[0][20].drift == samples[1][20].drift);
    // The step in acceleration, 16 m/s² within one tick.
    assert!((samples[0][3].jerk.unwrap() - 16.0 * 30.0).abs() < 1.0, "{:?}", samples[0][3]);
    assert!(steered([GRAPH; 2])[1].iter().all(|sample| sample.drift == Some(0.0)));
}

#[test]
fn tweening_blends_two_steps_and_a_blind_segment_ends_on_time() {
    let mut bout = Bout::new(&CONTEST, &[Contest::LIVE], Some(4)).unwrap();
    run(&mut bout, 9);
    let runner = &bout.runners[0];
    assert!(bout.is_over() && runner.history.ticks() == 4);
    assert_eq!(
        [0.0, 1.0].map(|share| runner.tweened(&CONTEST, share)),
        [runner.before.clone(), runner.values.clone()]
    );
    assert!((runner.tweened(&CONTEST, 0.5)[5] - 3.5 / 30.0).abs() < 1e-12);
}

/// The slope with another name, version or steering.
struct Variant(&'static str, &'static str, f64);

impl Game for Variant {
    fn description(&self) -> Description {
        let mut description = Slope.description();
        (description.name, description.version) = (Some(self.0.into()), Some(self.1.into()));
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        state[1] += if control == RIGHT { self.2 } else { 0.0 };
        Slope.step(state, control)
    }
}

#[test]
fn a_pack_of_another_game_version_or_rule_is_refused_with_the_reason() {
    let add = |game: Variant| {
        let pack = Pack::open(CONTEST.reference().unwrap().path()).unwrap();
        Contest::new(Box::new(game), &Unwatched)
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
    let (mut sides, mut totals, mut first_kinds) =
        ([0; 2], std::collections::BTreeSet::new(), Vec::new());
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
    let design = Design { trials: 3, practice: 1, ..Design::USUAL };
    let name = "=HYPERLINK(\"x\"), Zoë";
    let test =
        Test { participant: name.into(), id: "t1-7".into(), seed: 7, design, is_tweened: false };
    let mut sitting = Sitting::new(&CONTEST, test, [Contest::LIVE, GRAPH], path.clone());
    for (answered, trial) in plan(&design, [0, 1], None, 7).into_iter().enumerate() {
        for (label, is_whole) in
            [(Label::X, false), (Label::A, true), (Label::B, true), (Label::X, true)]
        {
            assert!(!sitting.standing().can_answer() && sitting.score().is_none());
            let mut controls = Script::default();
            controls.push(RIGHT, 5);
            sitting.segments.push(Segment {
                label,
                controls,
                outcome: None,
                is_whole,
                late_frames: 1,
            });
        }
        if answered == 0 {
            std::fs::create_dir(&path).unwrap();
            assert!(sitting.answer(&CONTEST, trial.x, Conditions::default()).is_err());
            std::fs::remove_dir(&path).unwrap();
        }
        assert!(sitting.standing().can_answer());
        sitting.answer(&CONTEST, trial.x, Conditions::default()).unwrap();
        let report = abx::report(std::slice::from_ref(&path), &Unwatched).unwrap();
        let one = &report.participants[0];
        assert_eq!(
            (&*one.participant, one.scores.test.correct, one.unanswered),
            (name, answered as u64, 3 - answered as u64)
        );
    }
    assert_eq!(sitting.score().unwrap().p(), "0.1250");
    let text = std::fs::read_to_string(&path).unwrap();
    assert!(text.contains(",\"'=HYPERLINK(\"\"x\"\"), Zoë\",practice,0.00,none,XABX,4,"), "{text}");
    let recording = folder.path().join(text.lines().last().unwrap().rsplit(',').next().unwrap());
    assert_eq!(Script::read(&recording, &CONTEST.description.controls).unwrap().ticks(), 5);
}
