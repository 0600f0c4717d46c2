//! The game that the examples share: steer a ball through three gates.
//!
//! `Game` gives its dynamics, and `Renderer` its pictures. One type implements both here, but need not.

use mutoscope::game::{Description, Error, Game, Progress, Variable};
use mutoscope::render::{Picture, Renderer};
use mutoscope::{Outcome, Pack};

/// Lengths are in metres. `x` goes across the track from its middle, and `z` along it.
pub const HALF_WIDTH: f64 = 4.0;
const FINISH: f64 = 24.0;
pub const BALL_RADIUS: f64 = 0.4;
/// The middle of each gate, as x and z. A wall crosses the rest of the track there.
const GATES: [[f64; 2]; 3] = [[1.5, 7.0], [-1.5, 14.0], [1.0, 21.0]];
const TICK: f64 = 1.0 / 30.0;

pub const BALL: [u8; 3] = [250, 200, 40];
pub const WALL: [u8; 3] = [200, 60, 60];
pub const FLOOR: [u8; 3] = [30, 50, 80];

pub struct Gates;

fn is_wall(x: f64, z: f64) -> bool {
    GATES.iter().any(|[gate_x, gate_z]| (z - gate_z).abs() < 0.3 && (x - gate_x).abs() > 1.2)
}

impl Game for Gates {
    fn description(&self) -> Description {
        // `smooth` lets the tabulator adjust a variable, to hide the joins between merged states.
        let mut x = Variable::new("x");
        x.smooth = true;
        // `x` moves only the ball, so frames that differ only in `x` share a plate.
        x.local = true;
        // Velocity is not drawn, so states that differ only in it share a frame.
        let mut vel_x = Variable::new("vel_x");
        vel_x.rate_of = Some("x".into());
        vel_x.weight = 0.3;
        vel_x.smooth = true;
        vel_x.visible = false;

        // Each variable comes with its value at the start. The first control is the idle one.
        let variables = [(x, 0.0), (vel_x, 0.0), (Variable::new("z"), 0.0)];
        let fps = "30".parse().expect("30 is a frame rate");
        let mut description =
            Description::new(fps, &["none", "left", "right"], variables, &["x", "z"]);
        description.name = Some("gates".into());
        description.progress = Some(Progress::new("z", 1.0));
        description
    }

    /// A step must depend only on `state` and `control`, because states come in any order.
    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        let [x, vel_x, z] = state else { return Err("a state has three numbers".into()) };
        *vel_x += ([0.0, -20.0, 20.0][control] - 4.0 * *vel_x) * TICK;
        *x += *vel_x * TICK;
        *z += 6.0 * TICK;
        if is_wall(*x, *z) || x.abs() > HALF_WIDTH {
            return Ok(Some(Outcome::Lose));
        }
        Ok((*z >= FINISH).then_some(Outcome::Win))
    }
}

impl Renderer for Gates {
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>, Error> {
        if !pack.variables().eq(["x", "vel_x", "z"]) {
            return Err(format!("{} is not a pack of the game gates", pack.title()).into());
        }
        Ok(Vec::new())
    }

    /// Drawing shares nothing, so every core can do it at once.
    fn workers(&self) -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    fn render(&self, _: usize, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>, Error> {
        states
            .iter()
            .map(|state| Picture::from_rgb(size, draw(size, Some(state[0]), state[2])))
            .collect()
    }
}

/// Draws the track from above, as wide as the picture, with the ball, if any, three quarters of the way down.
pub fn draw([width, height]: [u32; 2], ball_x: Option<f64>, ball_z: f64) -> Vec<u8> {
    let metres_per_pixel = 2.0 * HALF_WIDTH / f64::from(width);
    let colour = |column: u32, row: u32| {
        let x = f64::from(column) * metres_per_pixel - HALF_WIDTH;
        let ahead = (0.75 * f64::from(height) - f64::from(row)) * metres_per_pixel;
        if ball_x.is_some_and(|ball_x| (x - ball_x).hypot(ahead) < BALL_RADIUS) {
            BALL
        } else if is_wall(x, ball_z + ahead) {
            WALL
        } else {
            FLOOR
        }
    };
    (0..height).flat_map(|row| (0..width).flat_map(move |column| colour(column, row))).collect()
}
