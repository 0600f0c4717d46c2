//! PQ, BFS+, smoothing and retiming, against what the paper claims of them.

use super::*;
use crate::make::tabulate::algorithms::{bfs, pq};
use crate::make::tabulate::context::Successor;
use crate::make::tabulate::draft::Draft;
use crate::make::tabulate::smoothing::edge_errors::EdgeErrors;
use crate::support::linear::eliminate;

/// Returns the state that the draft has in place of a step's true result.
fn stand_in<'a>(draft: &'a Draft, step: &Successor) -> &'a [f64] {
    draft.state(draft.targets(step.from)[step.control])
}

#[test]
fn no_edge_leads_backward_or_across_a_class_and_none_has_a_better_target() {
    let game = eventful();
    for algorithm in [Pq, BfsPlus] {
        let (context, Grown { draft, .. }) = grow(&game, &options(algorithm, 3000));
        let space = &context.space;
        let mut worst_hub_gain: f64 = 0.0;
        for successor in context.successors(&draft, draft.states()).unwrap() {
            let target = draft.targets(successor.from)[successor.control];
            assert!(draft.state(target)[2] > draft.state(successor.from)[2]);
            assert_eq!(draft.tag(target).outcome, successor.tag.outcome);
            let class = |state: &[f64]| (state[3] > 0.0, state[4] > 0.0, state[5]);
            assert_eq!(class(draft.state(target)), class(&successor.values), "{algorithm}");
            let allowed = |&other: &u32| {
                let tag = draft.tag(other);
                let ahead = draft.state(other)[2] > draft.state(successor.from)[2];
                ahead
                    && tag.class == successor.tag.class
                    && tag.floor < successor.values[2]
                    && (algorithm == Pq || draft.hubs[other as usize])
            };
            let error = |state: u32| space.error(&successor.values, draft.state(state));
            worst_hub_gain = worst_hub_gain.max(
                error(target)
                    - draft.states().filter(allowed).map(error).fold(f64::INFINITY, f64::min),
            );
        }
        assert!(worst_hub_gain < 1e-9, "{algorithm}: {worst_hub_gain}");
    }
}

#[test]
fn pq_spends_each_state_on_the_worst_edge() {
    let game = swinging();
    let context = Context::new(&game, &Options::new(1), &Unwatched).unwrap();
    for budget in 1..120 {
        let [draft, larger] =
            [budget, budget + 1].map(|budget| pq::growth::grow(&context, budget).unwrap().unwrap());
        let error = |step: &Successor| context.space.error(&step.values, stand_in(&draft, step));
        let successors = context.successors(&draft, draft.states()).unwrap();
        let chosen = successors
            .iter()
            .find(|successor| successor.values == larger.state(budget as u32))
            .unwrap();
        assert!(successors.iter().all(|other| error(other) <= error(chosen) + 1e-12), "{budget}");
    }
}

#[test]
fn weights_choose_which_error_pq_keeps_small() {
    let game = runner();
    let [by_position, by_velocity] = [0.1, 3.0].map(|weight| {
        let (context, Grown { draft, .. }) =
            grow(&game, &Options { weights: vec![("v".into(), weight)], ..options(Pq, 20_000) });
        let successors = context.successors(&draft, draft.states()).unwrap();
        let gap =
            |step: &Successor, at: usize| (step.values[at] - stand_in(&draft, step)[at]).abs();
        [0, 1].map(|at| successors.iter().map(|successor| gap(successor, at)).sum::<f64>())
    });
    assert!(
        by_position[0] < by_velocity[0] && by_velocity[1] < by_position[1],
        "{by_position:?} {by_velocity:?}"
    );
}

#[test]
fn bfs_keeps_its_guarantee_and_the_check_sees_a_breach() {
    let game = eventful();
    for chain in [2, 5, 8] {
        let (context, Grown { mut draft, .. }) =
            grow(&game, &Options { chain: Some(chain), ..options(BfsPlus, 8000) });
        let mut exact = EdgeErrors::with_exact_hubs(&context, &draft, Vec::new()).unwrap().exact;
        let hubs = draft.states().filter(|&state| draft.hubs[state as usize]);
        for successor in context.successors(&draft, hubs).unwrap() {
            assert_eq!(stand_in(&draft, &successor), successor.values);
        }
        bfs::check_guarantee(&draft, &exact, chain).unwrap();
        assert!(bfs::check_guarantee(&draft, &exact, chain - 1).is_err());
        exact[1] = false;
        assert!(bfs::check_guarantee(&draft, &exact, chain).is_err());
        (exact[1], draft.targets_mut(1)[0]) = (true, 1);
        assert!(bfs::check_guarantee(&draft, &exact, chain).is_err());
    }
}

#[test]
fn smoothing_equals_a_dense_least_squares_solve_with_the_ends_pinned() {
    let game = toy(&[], |state, control| steer(state, control, 40.0));
    for algorithm in [Pq, BfsPlus] {
        let (context, Grown { draft, finish, .. }) = grow(&game, &options(algorithm, 400));
        let count = draft.len();
        let before = draft.values.clone();
        let expected = [0, 1, 2].map(|variable| {
            let mut rows = vec![vec![0.0; count + 1]; count];
            for successor in context.successors(&draft, draft.states()).unwrap() {
                let from = successor.from as usize;
                let to = draft.targets(successor.from)[successor.control] as usize;
                let step = successor.values[variable] - draft.state(successor.from)[variable];
                for (row, sign) in [(to, 1.0), (from, -1.0)] {
                    rows[row][to] += sign;
                    rows[row][from] -= sign;
                    rows[row][count] += sign * step;
                }
            }
            for state in draft.states().filter(|&state| state == 0 || !draft.is_live(state)) {
                let row = &mut rows[state as usize];
                row.fill(0.0);
                row[state as usize] = 1.0;
                row[count] = draft.state(state)[variable];
            }
            eliminate(&mut rows);
            Vec::from_iter(rows.iter().map(|row| row[count]))
        });
        let draft = finish(&context, draft).unwrap().draft;
        assert!(
            draft.values.iter().zip(&before).any(|(after, before)| (after - before).abs() > 0.01)
        );
        for (variable, expected) in expected.iter().enumerate() {
            let is_near = |(found, wanted): (&f64, &f64)| (found - wanted).abs() < 1e-5;
            assert!(draft.column(variable).iter().zip(expected).all(is_near), "{algorithm}");
        }
        assert_eq!(draft.state(0), &before[..3]);
    }
}

#[test]
fn the_clock_never_runs_backward_and_is_a_function_of_progress() {
    for (algorithm, smooth) in all_with([true, false]) {
        let (pack, _folder) =
            packed(&eventful(), &Options { smooth, ..options(algorithm, 10_000) });
        let time = |state| pack.graph().values(state).unwrap()[6];
        let steps: Vec<f64> =
            edges(&pack).map(|(from, to)| (time(to) - time(from)) * 30.0).collect();
        assert_eq!(time(State::START), 0.0);
        assert!(steps.iter().all(|&ticks| ticks >= 0.0), "{algorithm}");
        let mean_step = steps.iter().sum::<f64>() / steps.len() as f64;
        assert!(
            !smooth || (0.7..1.4).contains(&mean_step),
            "smoothing restores the rate: {algorithm}, {mean_step}"
        );
        let midway: Vec<f64> = pack
            .states()
            .filter(|&state| (34.0..34.2).contains(&pack.graph().values(state).unwrap()[2]))
            .map(time)
            .collect();
        assert!(
            midway.len() > 10 && midway.iter().all(|time| (time - midway[0]).abs() < 0.1),
            "{algorithm}"
        );
    }
}
