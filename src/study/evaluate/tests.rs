use super::*;
use crate::demo::slope::Slope;
use crate::make::game::testing::{Rationed, Rescaled};
use crate::make::game::{self, Variable};
use crate::make::tabulate::testing::{Toy, options};
use crate::make::tabulate::{self, Algorithm};
use crate::pack::{FrameRate, Outcome};
use crate::support::progress::Unwatched;

fn measured(game: &dyn Game, recorded: &[&str], all: &[tabulate::Options]) -> Evaluation {
    measured_with(game, recorded, all, None)
}

fn measured_with(
    game: &dyn Game,
    recorded: &[&str],
    all: &[tabulate::Options],
    visible: Option<f64>,
) -> Evaluation {
    let folder = tempfile::tempdir().unwrap();
    let pack = |(at, options): (usize, &tabulate::Options)| {
        let path = folder.path().join(at.to_string());
        tabulate::tabulate(game, &path, options).unwrap();
        Pack::open(path).unwrap()
    };
    let recording = |(at, text): (usize, &&str)| {
        let path = folder.path().join(format!("{at}.txt"));
        std::fs::write(&path, text).unwrap();
        path
    };
    let options = Options {
        generated: 30,
        recorded: recorded.iter().enumerate().map(recording).collect(),
        attempts: 100,
        seed: 0,
        visible,
        changed_game: ChangedGame::Refuse,
    };
    evaluate(game, &Vec::from_iter(all.iter().enumerate().map(pack)), &options, &Unwatched).unwrap()
}

/// A game of 100 ticks, whose hero moves 2 cm sideways on each tick that `right` is held.
fn grid() -> Toy {
    let variables = ["x", "z"].map(|name| (Variable::new(name), 0.0));
    let mut description =
        Description::new(FrameRate::DEFAULT, &["none", "right"], variables, &["x", "z"]);
    description.progress = Some(game::Progress::new("z", 1.0));
    Toy { description, step: step_on_grid }
}

fn step_on_grid(state: &mut [f64], control: usize) -> Option<Outcome> {
    (state[0], state[1]) = (state[0] + 0.02 * control as f64, state[1] + 1.0);
    (state[1] == 100.0).then_some(Outcome::Win)
}

#[test]
fn the_measures_have_the_values_worked_out_by_hand() {
    let exact = options(Algorithm::Pq, 10_000);
    let coarse =
        tabulate::Options { chain: Some(10), smooth: false, ..tabulate::Options::new(10_000) };
    let Evaluation { live, packs, .. } =
        measured(&grid(), &["none 41\nright 59"], &[exact, coarse]);
    // One change of speed gives two third differences of 2 cm, among 98.
    let jerk = 0.02 * 27_000.0 * (2.0f64 / 98.0).sqrt();
    for measures in [&live, &packs[0]] {
        assert!((measures.jerk.unwrap() - jerk).abs() < 1e-6 && measures.drift.unwrap() < 1e-9);
        assert_eq!(
            (measures.lag_median, measures.lost_taps, measures.approximate_edges),
            (Some(3.0), Some(0.0), Some(0.0))
        );
    }
    // The press at tick 41 waits for the hub at tick 50. Of the taps at 0, 23, 46 and 69, two meet a hub.
    let coarse = &packs[1];
    assert_eq!(
        (coarse.lag_median, coarse.lost_taps, coarse.lost_taps_with_latch),
        (Some(12.0), Some(0.5), Some(0.0))
    );
    assert_eq!(coarse.approximate_edges, Some(0.09));
    let gaps = (42..=100).map(|tick| 0.02 * f64::from((tick - 41).min(9)));
    assert!(
        (coarse.drift.unwrap() - (gaps.map(|gap| gap * gap).sum::<f64>() / 101.0).sqrt()).abs()
            < 1e-3
    );
}

/// A press moves the hero sideways for good, until a funnel at tick 45 brings every path back to the middle.
fn funnel(state: &mut [f64], control: usize) -> Option<Outcome> {
    let outcome = step_on_grid(state, control);
    state[0] = if state[1] == 45.0 { 0.0 } else { state[0] };
    outcome
}

#[test]
fn a_tap_that_lasts_30_ticks_but_not_60_is_lost_only_by_the_longer_measure() {
    // Of the taps at 0, 23, 46 and 69, the funnel comes 45 and 22 ticks after the first two.
    let live = measured(&Toy { step: funnel, ..grid() }, &["none 100"], &[]).live;
    assert_eq!([live.lost_taps, live.lost_taps_with_latch], [Some(0.25); 2]);
    assert_eq!([live.lost_taps_60, live.lost_taps_60_with_latch], [Some(0.5); 2]);
}

#[test]
fn the_papers_findings_reproduce_and_sections_does_better() {
    for budget in [40_000, 400_000] {
        let options =
            |algorithm, smooth| tabulate::Options { smooth, ..options(algorithm, budget) };
        let mut all = vec![options(Algorithm::BfsPlus, true), options(Algorithm::Sections, true)];
        if budget == 40_000 {
            all.extend([options(Algorithm::BfsPlus, false), options(Algorithm::Pq, true)]);
        }
        let packs = measured(&Slope, &[], &all).packs;
        let bfs = &packs[0];
        let sections = &packs[1];
        assert!(
            sections.jerk.unwrap() <= bfs.jerk.unwrap() / 5.0 && sections.drift <= bfs.drift,
            "{budget}"
        );
        assert!(sections.lag_median.unwrap() <= bfs.lag_median.unwrap() + 1.0, "{budget}");
        match &packs[2..] {
            [raw, pq] => {
                assert!(bfs.jerk.unwrap() < raw.jerk.unwrap() / 2.0);
                assert!(bfs.approximate_edges < pq.approximate_edges && bfs.lag_p95 < pq.lag_p95);
            }
            _ => assert!(sections.lost_taps_with_latch.unwrap() < 0.05),
        }
    }
}

#[test]
fn the_measures_do_not_depend_on_the_units() {
    let options = [tabulate::Options::new(8000)];
    let usual = measured(&Slope, &[], &options);
    let mut random = fastrand::Rng::with_seed(1);
    for exponent in [-30, 20] {
        // The units are the same or far apart, since a weight in between is not taken for a unit.
        let mut other = Rescaled::new(&Slope, || 1024f64.powi(random.i32(-3..=3)));
        other.scales[0] = 2f64.powi(exponent);
        let found = measured_with(&other, &[], &options, Some(0.05 * other.scales[0]));
        let figures = |measures: &Measures, unit: f64| {
            let Measures { jerk, drift, .. } = measures;
            [
                [jerk.unwrap() / unit, drift.unwrap() / unit, measures.jerk_ratio.unwrap()],
                [measures.approximate_edges, measures.lost_taps, measures.lag_median]
                    .map(Option::unwrap),
            ]
        };
        assert_eq!(figures(&found.live, other.scales[0]), figures(&usual.live, 1.0));
        assert_eq!(figures(&found.packs[0], other.scales[0]), figures(&usual.packs[0], 1.0));
        let table = found.table();
        let drift: f64 = table.rsplit(' ').next().unwrap().parse().unwrap();
        assert!((drift / found.packs[0].drift.unwrap() - 1.0).abs() < 0.005, "{table}");
    }
}

#[test]
fn a_weight_that_is_no_change_of_unit_does_not_sway_the_measures() {
    let mut game = Slope.description();
    let second = game.places(&game.position)[1];
    for (weight, factor) in [(0.1, 1.0), (10.0, 1.0), (0.001, 0.001), (100.0, 100.0)] {
        game.variables[second].weight = weight;
        assert_eq!(super::metric::Metric::new(&game, None, &[]).axes[1], (second, factor));
    }
}

#[test]
fn a_straight_line_has_no_jerk_to_compare_with_in_any_unit() {
    let live = measured(&Rescaled::new(&grid(), || 1e9 / 7.0), &["right 100"], &[]).live;
    assert!(live.jerk.unwrap() > 1e-6 && live.jerk_ratio.is_none());
    let live = measured(&Rescaled::new(&grid(), || 1e-12), &["none 41\nright 59"], &[]).live;
    assert_eq!(live.jerk_ratio, Some(1.0));
}

#[test]
fn the_usual_visible_distance_follows_a_very_small_or_large_unit() {
    for scale in [1e-9, 1e-6, 1e-3, 1.0, 1e3, 1e9] {
        let live = measured(&Rescaled::new(&grid(), || scale), &["none 41\nright 59"], &[]).live;
        assert_eq!(live.lag_median, Some(3.0), "{scale}");
    }
}

/// The hero steers round a ring for ever.
fn ring(state: &mut [f64], control: usize) -> Option<Outcome> {
    state[0] = 0.9 * state[0] + 0.1 * control as f64;
    state[1] = (state[1] + 1.0) % 10.0;
    None
}

#[test]
fn a_game_that_never_ends_is_measured_in_few_steps() {
    let mut game = Toy { step: ring, ..grid() };
    game.description.progress = None;
    game.description.can_be_won = false;
    let options = options(Algorithm::BfsPlus, 300);
    let evaluation = measured(&Rationed::new(&game, 300_000), &[], &[options]);
    assert_eq!(evaluation.live.lag_median, Some(1.0));
}
