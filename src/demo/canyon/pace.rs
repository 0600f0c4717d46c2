//! How fast the seed goes down the canyon.
//!
//! The pace is a timetable: when the seed passes each place. A slow lane falls behind it and then
//! makes up exactly what it lost. So all runs are at one of two places on any tick, the camera can
//! follow the clock alone, and the states of a tick share their backdrop.

use super::course::{Course, Fork};
use super::ground::{ease, within};

const CRUISE: f64 = 10.5;
/// The seconds that a slow lane loses.
const DELAY: f64 = 0.17;
/// The distance from the finish to the place where the run is won, and the seed's speed at that place.
pub(super) const RUN_OUT: f64 = 5.5;
const LAST_SPEED: f64 = 1.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Zone {
    Cruise = 0,
    Slow = 1,
    CatchUp = 2,
}

impl Zone {
    pub fn from_number(number: f64) -> Self {
        [Self::Cruise, Self::Slow, Self::CatchUp][(number.round() as usize).min(2)]
    }
}

impl Course {
    /// Returns the time at which a seed in this zone passes a place.
    pub fn time_at(&self, along: f64, zone: Zone) -> f64 {
        let getting_going = 0.5 * (1.0 - (-along.max(-1.0) / 3.0).exp());
        let run_out = (along - self.finish).max(0.0) / RUN_OUT;
        let slowing = (1.0 / LAST_SPEED - 1.0 / CRUISE) * RUN_OUT * run_out.powi(3) / 3.0;
        let delay = self.fork_at(along).filter(|_| zone != Zone::Cruise).map_or(0.0, |fork| {
            let past = along - fork.start;
            DELAY
                * (ease(Fork::SPLASH - 1.5, Fork::OUTFLOW, past)
                    - ease(Fork::OUTFLOW, Fork::LENGTH, past))
        });
        along / CRUISE + getting_going + slowing + delay
    }

    /// Returns the place that the seed passes at `time`. This inverts `time_at` by the secant method.
    pub fn place_at(&self, time: f64, zone: Zone, guess: f64) -> f64 {
        let early = |along: f64| time - self.time_at(along, zone);
        let mut last = guess - 0.1;
        let mut last_early = early(guess - 0.1);
        let mut along = guess;
        for _ in 0..60 {
            let now_early = early(along);
            if now_early.abs() < 1e-13 || now_early == last_early {
                break;
            }
            let step = now_early * (along - last) / (last_early - now_early);
            last = along;
            last_early = now_early;
            along += step;
        }
        along
    }

    /// Returns the weight of the camera's second rail, which follows a slow lane.
    pub fn second_camera(&self, along: f64, zone: Zone) -> f64 {
        let fork = self.fork_at(along).filter(|_| zone != Zone::Cruise);
        fork.map_or(0.0, |fork| within([7.0, Fork::LENGTH - 7.0], 7.0, along - fork.start))
    }

    /// Returns the place that the timetable gives for `time`, which the camera follows.
    pub fn rail_at(&self, time: f64) -> f64 {
        let time = time.clamp(0.0, self.time_at(self.finish + 2.0 * RUN_OUT, Zone::Cruise));
        self.place_at(time, Zone::Cruise, (time * CRUISE).min(self.finish))
    }
}
