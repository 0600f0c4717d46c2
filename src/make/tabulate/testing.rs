//! Helps tests to make small games, and packs of them.

use super::{Algorithm, Options, tabulate};
use crate::make::game::{Description, Error, Game, Kind, Part, Progress, Variable};
use crate::pack::{FrameRate, Outcome, Pack};

pub(crate) struct Toy {
    pub description: Description,
    pub step: fn(&mut [f64], usize) -> Option<Outcome>,
}

impl Game for Toy {
    fn description(&self) -> Description {
        self.description.clone()
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        Ok((self.step)(state, control))
    }
}

pub(crate) fn options(algorithm: Algorithm, budget: usize) -> Options {
    Options { algorithm: Some(algorithm), ..Options::new(budget) }
}

pub(crate) fn packed(game: &dyn Game, options: &Options) -> (Pack, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    tabulate(game, folder.path().join("pack"), options).unwrap();
    (Pack::open(folder.path().join("pack")).unwrap(), folder)
}

/// A hero who steers and jumps at once, round a rock and over a log. Its variables are `x`, `drift`, `hop`, `air`,
/// `y` and `time`, and its controls are `none`, `left`, `right`, `jump`, `left+jump` and `right+jump`.
#[derive(Clone, Copy)]
pub(crate) struct Runner {
    pub ticks: usize,
    /// The place of the rock across the way.
    pub rock: f64,
    /// Changes the state after the hero has moved and before the outcome is settled. It is given the control.
    pub twist: fn(&mut [f64], usize),
}

impl Runner {
    pub(crate) const PLAIN: Self = Self { ticks: 60, rock: 0.0, twist: |_, _| {} };
}

impl Game for Runner {
    fn description(&self) -> Description {
        let variable = |name, kind, local| (Variable { kind, local, ..Variable::new(name) }, 0.0);
        let drift = Variable { weight: 0.2, visible: false, ..Variable::new("drift") };
        let variables = [
            variable("x", Kind::Continuous, true),
            (drift, 0.0),
            variable("hop", Kind::Continuous, true),
            variable("air", Kind::Timer, true),
            variable("y", Kind::Continuous, false),
            variable("time", Kind::Clock, false),
        ];
        let controls = ["none", "left", "right", "jump", "left+jump", "right+jump"];
        let mut description =
            Description::new(FrameRate::DEFAULT, &controls, variables, &["x", "y", "hop"]);
        description.progress = Some(Progress::new("y", 1.0));
        description.parts = vec![
            Part::new(&["x", "drift"], &["left", "right"]),
            Part::new(&["hop", "air"], &["jump"]),
        ];
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        let [x, drift, hop, air, y, time] = state else { return Err("not a state".into()) };
        *drift = 0.6 * *drift + [0.0, -1.3, 1.3][control % 3];
        *x += *drift / 30.0;
        if x.abs() > 0.7 {
            *x = 0.7_f64.copysign(*x);
            *drift = 0.0;
        }
        if *air > 0.0 || control >= 3 {
            *air = if *air < 7.0 { *air + 1.0 } else { 0.0 };
            *hop = *air * (8.0 - *air) / 20.0;
        }
        *y += 0.25;
        *time += 1.0 / 30.0;
        (self.twist)(state, control);
        let [x, _, hop, _, y, _] = *state else { return Err("not a state".into()) };
        let has_crashed =
            (x - self.rock).hypot(y - 6.0) < 0.4 || ((y - 10.0).abs() < 0.3 && hop < 0.3);
        Ok(has_crashed
            .then_some(Outcome::Lose)
            .or((4.0 * y >= self.ticks as f64).then_some(Outcome::Win)))
    }
}
