//! A small runner with no pictures, for trying the tabulator: a ball rolls down a gully for about
//! 30 seconds, round rocks that end the run and through puddles that slow it.

use crate::make::game::{Description, Error, Game, Kind, Progress, Variable};
use crate::pack::{FrameRate, Outcome};

const TICK: f64 = 1.0 / 30.0;
const LENGTH: f64 = 300.0;
const STEERING: f64 = 16.0;
/// Each rock's place across and along, and its radius, in metres.
const ROCKS: [[f64; 3]; 7] = [
    [0.0, 40.0, 0.9],
    [-2.5, 75.0, 1.1],
    [2.0, 110.0, 1.0],
    [-0.5, 150.0, 1.2],
    [3.0, 190.0, 1.3],
    [-3.0, 225.0, 1.0],
    [0.5, 265.0, 1.1],
];
const PUDDLES: [[f64; 3]; 2] = [[2.0, 60.0, 2.5], [-1.5, 205.0, 3.0]];
const SPLASH_SECONDS: f64 = 1.5;

pub(crate) struct Slope;

impl Game for Slope {
    fn description(&self) -> Description {
        let variable = |name, kind, weight, rate_of: Option<&str>| {
            let mut variable = Variable::new(name);
            variable.kind = kind;
            variable.weight = weight;
            variable.rate_of = rate_of.map(str::to_owned);
            variable.smooth = kind != Kind::Timer;
            // These are the variables that would be local if a camera on rails kept pace with the ball.
            variable.local = ["pos_x", "vel_x", "vel_z", "splash"].contains(&name);
            variable
        };
        let variables = [
            (variable("pos_x", Kind::Continuous, 1.0, None), 0.0),
            (variable("vel_x", Kind::Continuous, 0.4, Some("pos_x")), 0.0),
            (variable("pos_z", Kind::Continuous, 1.0, None), 0.0),
            (variable("vel_z", Kind::Continuous, 0.4, Some("pos_z")), 6.0),
            (variable("splash", Kind::Timer, 1.0, None), 0.0),
            (variable("time", Kind::Clock, 1.0, None), 0.0),
        ];
        let controls = ["none", "left", "right"];
        let position = ["pos_x", "pos_z"];
        let mut description = Description::new(FrameRate::DEFAULT, &controls, variables, &position);
        description.name = Some("slope".into());
        description.version = Some("1".into());
        description.progress = Some(Progress::new("pos_z", 1.0));
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        let [x, vel_x, z, vel_z, splash, time] = state else {
            return Err("a state has six numbers".into());
        };
        let within = |x: f64, z: f64, [across, along, radius]: [f64; 3]| {
            (x - across).powi(2) + (z - along).powi(2) < radius * radius
        };
        let wet = PUDDLES.iter().any(|&puddle| within(*x, *z, puddle));
        let bank = (x.abs() - 3.5).max(0.0) * x.signum();
        *vel_x += ([0.0, -STEERING, STEERING][control] - 2.5 * *vel_x - 20.0 * bank) * TICK;
        *vel_z += (if wet { 7.0 } else { 11.0 } - 0.15 * vel_x.abs() - *vel_z) * TICK;
        *x += *vel_x * TICK;
        *z += *vel_z * TICK;
        *time += TICK;
        *splash =
            if (wet || *splash > 0.0) && *splash < SPLASH_SECONDS { *splash + TICK } else { 0.0 };
        if ROCKS.iter().any(|&rock| within(*x, *z, rock)) {
            return Ok(Some(Outcome::Lose));
        }
        Ok((*z >= LENGTH).then_some(Outcome::Win))
    }
}
