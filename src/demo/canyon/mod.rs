//! The demonstration game: a glowing seed rolls down a canyon. docs/canyon.md describes it.

mod course;
mod ground;
mod pace;
mod physics;
#[cfg(feature = "player")]
pub(crate) mod pickups;
#[cfg(feature = "player")]
mod places;
#[cfg(feature = "player")]
pub(crate) mod scene;
mod sound;
mod state;
mod swarm;
#[cfg(test)]
mod tests;

pub(crate) use physics::Canyon;
use state::State;

use crate::make::game::{Description, Error, Game, Progress};
use crate::pack::{FrameRate, Outcome};

/// Raise this version whenever the physics or a course changes, so that old packs are not drawn with the new
/// scene.
const VERSION: &str = "1";

impl Game for Canyon {
    fn description(&self) -> Description {
        let start = self.start();
        let variables = state::variables().into_iter().zip(start.values().iter().copied());
        let controls = ["none", "left", "right"];
        let position = ["pos_x", "pos_y", "pos_z"];
        let mut description = Description::new(FrameRate::DEFAULT, &controls, variables, &position);
        description.name = Some(self.course.name.into());
        description.version = Some(VERSION.into());
        description.progress = Some(Progress::new("pos_z", -1.0));
        description.sounds = sound::all(self);
        description
    }

    fn step(&self, values: &mut [f64], control: usize) -> Result<Option<Outcome>, Error> {
        let mut state = State::of(values)?;
        let steer = [0.0, -1.0, 1.0].get(control).ok_or("the canyon has three controls")?;
        let outcome = self.advance(&mut state, *steer);
        values.copy_from_slice(state.values());
        Ok(outcome)
    }
}
