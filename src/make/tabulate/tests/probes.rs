//! A pack's probes show a changed constant of the game, wherever it matters, and show nothing else.

use std::sync::Mutex;

use super::*;
use crate::make::game::change::ChangedGame;
use crate::make::game::testing::Rescaled;

/// A long run past a small rock, a patch of mud and a wall. Each constant matters in few states.
struct Course([f64; 6]);

const USUAL: [f64; 6] = [0.1, 0.5, 3.0, 2.5, 120.0, 95.0];

impl Game for Course {
    fn description(&self) -> Description {
        toy(&[("bell", Kind::Timer)], |_, _| None).description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, game::Error> {
        let [late_push, rock, mud, wall, finish, bell] = self.0;
        let before = state[2];
        state[1] += if control == 2 && before > 112.0 { late_push } else { 0.0 };
        let is_muddy = (state[0] + 1.0).hypot(before - 70.0) < 1.0;
        steer(state, control, if is_muddy { mud } else { 9.0 });
        state[0] = state[0].min(if (40.0..44.0).contains(&before) { wall } else { 9.0 });
        state[3] = f64::from(before < bell && state[2] >= bell);
        let hits = (state[0] - 1.0).hypot(state[2] - 100.0) < rock;
        Ok(if hits { Some(Outcome::Lose) } else { (state[2] >= finish).then_some(Outcome::Win) })
    }
}

#[test]
fn a_constant_that_matters_in_one_place_is_caught_in_any_unit() {
    for (algorithm, unit) in [(Sections, 1.0), (Sections, 1e-9), (BfsPlus, 1e9)] {
        let check = |pack: &Pack, constants| {
            let checked =
                ChangedGame::Refuse.check(pack, &Rescaled::new(&Course(constants), || unit));
            checked.map_err(|error| error.to_string())
        };
        let (pack, _folder) =
            packed(&Rescaled::new(&Course(USUAL), || unit), &options(algorithm, 20_000));
        assert_eq!(check(&pack, USUAL), Ok(None));
        for (at, value, named) in [
            (0, 0.101, ", x was"),
            (1, 0.7, "outcome was none and is now lose"),
            (1, 0.3, "outcome was lose and is now none"),
            (2, 3.1, ", z was"),
            (3, 2.6, ", x was"),
            (4, 119.5, "outcome was none and is now win"),
            (4, 120.5, "outcome was win and is now none"),
            (5, 95.5, ", bell was"),
        ] {
            let mut constants = USUAL;
            constants[at] = value;
            let found = check(&pack, constants);
            // The push changes x by too little to count, and v by enough.
            let names = |error: &String| error.replace(", v was", ", x was").contains(named);
            assert!(found.as_ref().is_err_and(names), "{algorithm}, {constants:?}: {found:?}");
        }
    }
}

/// Passes each value that the game gives through a function.
struct Blurred<'a, F>(&'a dyn Game, Mutex<F>);

impl<F: FnMut(f64) -> f64 + Send> Game for Blurred<'_, F> {
    fn description(&self) -> Description {
        self.0.description()
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, game::Error> {
        let outcome = self.0.step(state, control);
        state.iter_mut().for_each(|value| *value = self.1.lock().unwrap()(*value));
        outcome
    }
}

#[test]
fn last_bits_and_an_engines_noise_are_no_change() {
    let game = toy(&[("resting", Kind::Continuous)], runner().step);
    let mut random = fastrand::Rng::with_seed(1);
    for (game, unit) in
        [(Rescaled::new(&game, || 1e-9), 1e-9), (Rescaled::shifted(&game, 1e6), 1.0)]
    {
        let (pack, _folder) = packed(&game, &Options::new(2000));
        let check = |blur: &mut (dyn FnMut(f64) -> f64 + Send)| {
            ChangedGame::Allow.check(&pack, &Blurred(&game, Mutex::new(blur))).unwrap()
        };
        assert_eq!(check(&mut |value| value * (1.0 + 1e-15)), None);
        assert_eq!(check(&mut |value| value + 2e-6 * unit * random.f64()), None);
        assert!(check(&mut |value| value + 1e-2 * unit * random.f64()).is_some());
    }
}
