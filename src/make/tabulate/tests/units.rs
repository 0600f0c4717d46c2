//! A game's graph does not depend on the units of its variables.

use super::*;
use crate::make::game::testing::Rescaled;

/// A game with every kind of variable, and a wall that pushes back. Its steering is uneven, or many errors
/// would tie, and rounding would choose among them.
fn walled() -> Toy {
    Toy {
        step: |state, control| {
            state[1] += [0.013, 0.0, 0.071][control] * (state[0] + state[1] + state[2]).sin();
            let outcome = (eventful().step)(state, control);
            state[0] = state[0].min(1.0 + 0.01 * state[2]);
            outcome
        },
        ..eventful()
    }
}

/// Nothing that counts in the error moves for the first 20 ticks.
fn waiting() -> Toy {
    toy(&[("wait", Kind::Discrete)], |state, control| {
        state[3] = (state[3] + 1.0).min(21.0);
        (state[3] > 20.0).then(|| steer(state, control, 19.0)).flatten()
    })
}

fn exact_bits(pack: &Pack) -> Vec<bool> {
    let bits = |state| (0..3).map(move |control| pack.graph().was_exact(state, control).unwrap());
    pack.states().flat_map(bits).collect()
}

fn exact_share(pack: &Pack) -> f64 {
    exact_bits(pack).iter().filter(|&&exact| exact).count() as f64 / exact_bits(pack).len() as f64
}

#[test]
fn powers_of_two_give_the_very_same_graph_values_and_exact_edges() {
    let mut random = fastrand::Rng::with_seed(1);
    for (game, algorithm) in ALL.map(|at| (walled(), at)).into_iter().chain([(waiting(), Sections)])
    {
        let options = Options { seed: random.u64(..), ..options(algorithm, 3000) };
        let (usual, _folder) = packed(&game, &options);
        for exponents in [-40..=-40, 30..=30, -30..=30, -30..=30] {
            let other = Rescaled::new(&game, || 2f64.powi(random.i32(exponents.clone())));
            // Either the weights make up for the units, or all variables share one.
            let weights = game.description.variables.iter().map(|v| (v.name.clone(), v.weight));
            let weights = weights.filter(|_| exponents.start() == exponents.end()).collect();
            let (pack, _folder) = packed(&other, &Options { weights, ..options.clone() });
            let case = format!("{algorithm}, {:?}", other.scales);
            assert_eq!(pack.graph().about().hash, usual.graph().about().hash, "{case}");
            assert!(exact_bits(&pack) == exact_bits(&usual), "{case}");
            for state in pack.states() {
                let values = other.original(&pack.values(state).unwrap());
                assert_eq!(values, usual.values(state).unwrap(), "{case}");
            }
        }
    }
}

#[test]
fn other_scales_and_a_far_zero_give_the_same_within_rounding() {
    let game = walled();
    let mut random = fastrand::Rng::with_seed(2);
    for algorithm in ALL {
        let (usual, _folder) = packed(&game, &options(algorithm, 3000));
        for mut other in [
            Rescaled::new(&game, || 1e-6),
            Rescaled::new(&game, || 1e6),
            Rescaled::new(&game, || 10f64.powi(random.i32(-9..=9))),
            Rescaled::shifted(&game, 1e7),
        ] {
            // The timers count whole ticks, so rounding them would change the game.
            other.scales[3..5].fill(1.0);
            let (pack, _folder) = packed(&other, &options(algorithm, 3000));
            let shares = [&usual, &pack].map(exact_share);
            let case = format!("{algorithm}, {:?} from {:?}", other.scales, other.zeros);
            assert!((shares[0] - shares[1]).abs() < 0.02, "{case}: {shares:?}");
        }
    }
}

#[test]
fn an_exact_edge_leads_where_the_game_does_even_if_the_weights_ignore_the_units() {
    let game = walled();
    for algorithm in ALL {
        let mut other = Rescaled::new(&game, || 1.0);
        (other.scales[0], other.scales[1], other.scales[2]) = (1e-9, 1e-9, 1e9);
        let weights = ["x", "v", "z"].map(|name| (name.to_owned(), 1.0)).into();
        let options = Options { weights, smooth: false, ..options(algorithm, 3000) };
        let (pack, _folder) = packed(&other, &options);
        let values = |state| other.original(&pack.values(state).unwrap());
        for (at, (from, to)) in edges(&pack).enumerate() {
            let mut live = values(from);
            (game.step)(&mut live, at % 3);
            let is_near = (0..3).all(|at| (live[at] - values(to)[at]).abs() < 1e-3);
            assert!(is_near || pack.graph().was_exact(from, at % 3) == Some(false), "{algorithm}");
        }
    }
}
