//! The canyon's physics: what one tick does to a state. docs/canyon.md describes them in words.

use std::sync::Arc;

use glam::{DVec2, DVec3, dvec2, dvec3};

use super::course::{self, Course, Fork, Gap};
use super::ground::{centre, datum, ease};
use super::pace::{RUN_OUT, Zone};
use super::state::{BRIDGE, GUST, SPLASH, State};
use super::swarm::Swarm;
use crate::pack::Outcome;

pub(super) const TICK: f64 = 1.0 / 30.0;
pub(super) const RADIUS: f64 = 0.32;
/// The seconds for which each event shows, indexed by `BRIDGE`, `GUST` and `SPLASH`.
pub(super) const EVENT_SECONDS: [f64; 3] = [2.1, 1.9, 0.8];
/// The gust begins this many metres into the cave.
const GUST_PLACE: f64 = 0.5;

/// Accelerations, in metres per second squared.
const STEERING: f64 = 25.0;
const GRAVITY: f64 = 14.0;
const GUST_PUSH: f64 = 7.0;
/// The bank's acceleration for each metre that the seed is off the track.
const BANK_PUSH: f64 = 110.0;
/// The rates, per second, at which sideways speed decays and at which spin comes to match the roll.
const DRAG: f64 = 5.0;
const GRIP: f64 = 12.0;
/// The share of the seed's radius that a hazard must overlap, so that a near miss is a miss.
const HIT_OVERLAP: f64 = 0.5;
/// The seed takes off from a floor that drops by more than this, and hits one that rises by more.
const STEP: f64 = 0.35;
/// A fall this far below the datum loses. With a deeper limit the seed would leave the picture first.
const FATAL_FALL: f64 = 0.6;

#[derive(Clone)]
pub(crate) struct Canyon {
    pub(super) course: &'static Course,
    pub(super) swarms: Arc<[Swarm]>,
}

impl Canyon {
    /// Returns the whole course, which lasts about 30 seconds.
    pub(crate) fn full() -> Self {
        Self::new(&course::FULL)
    }

    /// Returns the short course, which lasts about 10 seconds and has all three events.
    pub(crate) fn short() -> Self {
        Self::new(&course::SHORT)
    }

    fn new(course: &'static Course) -> Self {
        Self { course, swarms: course.roosts.iter().map(Swarm::new).collect() }
    }

    pub(super) fn start(&self) -> State {
        let along = self.course.place_at(TICK, Zone::Cruise, 0.0);
        let place = |along: f64| dvec3(centre(along), datum(along) + RADIUS, -along);
        let velocity = (place(along) - place(0.0)) / TICK;
        State {
            position: place(0.0),
            velocity,
            spin: rolling(velocity),
            cameras: [1.0, 0.0],
            ..State::default()
        }
    }

    pub(super) fn advance(&self, state: &mut State, steer: f64) -> Option<Outcome> {
        let course = self.course;
        let before = *state;
        let was_along = before.along();
        let was_across = before.across();
        let zone = Zone::from_number(before.speed_zone);
        let guess = was_along - before.velocity.z * TICK;
        let along = course.place_at(course.time_at(was_along, zone) + TICK, zone, guess);
        let was_flying = before.no_control > 0.5 && was_along < course.finish;

        // Sideways speed is reckoned against the centre line, so that bends carry the seed with them.
        let carried = (centre(was_along) - centre(was_along + before.velocity.z * TICK)) / TICK;
        let mut drift = before.velocity.x - carried;
        drift += self.sideways_push(&before, drift, steer, was_flying) * TICK;
        let across = was_across + drift * TICK;
        let passes = |place: f64| was_along < place && place <= along;

        let zone = match course.fork_at(along) {
            Some(fork) if zone != Zone::Cruise && along >= fork.start + Fork::OUTFLOW => {
                Zone::CatchUp
            }
            Some(fork)
                if zone != Zone::Cruise || (passes(fork.start) && across * fork.side > 0.0) =>
            {
                Zone::Slow
            }
            _ => Zone::Cruise,
        };
        let second_camera = course.second_camera(along, zone);

        let mut triggers = [false; 3];
        triggers[BRIDGE] = course.bridge().is_some_and(|(gap, bridge)| {
            passes(gap.start - Gap::BUD_LEAD) && (across - bridge).abs() < Gap::BRIDGE_HALF_WIDTH
        });
        triggers[GUST] = passes(course.cave[0] + GUST_PLACE);
        triggers[SPLASH] = zone != Zone::Cruise
            && course.pool().is_some_and(|fork| passes(fork.start + Fork::SPLASH));
        for ((timer, is_triggered), seconds) in
            state.event_timers.iter_mut().zip(triggers).zip(EVENT_SECONDS)
        {
            let runs = (is_triggered || *timer > 0.0) && *timer < seconds - TICK / 2.0;
            *timer = if runs { *timer + TICK } else { 0.0 };
        }

        let falling = before.position.y + (before.velocity.y - GRAVITY * TICK) * TICK;
        let floor = self.floor(&before, along, across);
        let is_flying = falling > floor + if was_flying { 0.0 } else { STEP };
        let hits_wall = was_flying && course.gap_at(was_along).is_some() && floor > falling + STEP;
        let height = if is_flying || hits_wall { falling } else { floor };

        state.position = dvec3(centre(along) + across, height, -along);
        state.velocity = (state.position - before.position) / TICK;
        if !is_flying {
            state.spin += (rolling(state.velocity) - state.spin) * GRIP * TICK;
            if was_flying {
                // A spinning seed kicks sideways as it lands.
                state.velocity.x += 0.1 * (-before.spin.z * RADIUS - state.velocity.x);
            }
        }
        state.global_timer += TICK;
        state.cameras = [1.0 - second_camera, second_camera];
        state.speed_zone = f64::from(zone as u8);
        state.no_control = f64::from(is_flying || along >= course.finish);

        if hits_wall
            || height < datum(along) - FATAL_FALL
            || self.touches_hazard(dvec2(along, across))
        {
            state.velocity = DVec3::ZERO;
            return Some(Outcome::Lose);
        }
        (along >= course.finish + RUN_OUT).then_some(Outcome::Win)
    }

    fn sideways_push(&self, state: &State, drift: f64, steer: f64, is_flying: bool) -> f64 {
        let course = self.course;
        let along = state.along();
        let across = state.across();
        if along >= course.finish {
            return -30.0 * across - 11.0 * drift;
        }
        let overstep = |across: f64| match self.bridge_under(state, along, across) {
            // The bridge's sides curl up, and hold a seed that is on it.
            Some(bridge) => (across - bridge).abs() - 0.4,
            None => course.overstep(along, across),
        };
        let outward = ((overstep(across + 0.05) - overstep(across - 0.05)) / 0.1).clamp(-1.0, 1.0);
        let depth = (overstep(across) + RADIUS).clamp(0.0, 1.5);
        let bank = -outward * BANK_PUSH * depth - 9.0 * ease(0.0, 0.3, depth) * drift;
        if is_flying {
            return bank - 0.4 * DRAG * drift;
        }
        bank + STEERING * steer - DRAG * drift + GUST_PUSH * gust(state.event_timers[GUST])
    }

    /// Returns the height at which the seed's centre would rest.
    fn floor(&self, state: &State, along: f64, across: f64) -> f64 {
        if self.course.gap_at(along).is_some() && self.bridge_under(state, along, across).is_none()
        {
            return f64::NEG_INFINITY;
        }
        let afloat = 0.16 * ease(0.0, 0.6, self.course.water(along, across));
        datum(along) + self.course.relief(along, across) + RADIUS - afloat
    }

    /// Returns the bridge's `across`, if the bridge has grown and this place is on it.
    pub(super) fn bridge_under(&self, state: &State, along: f64, across: f64) -> Option<f64> {
        let bridge =
            self.course.gap_at(along)?.bridge.filter(|_| state.event_timers[BRIDGE] > 0.0)?;
        ((across - bridge).abs() < Gap::BRIDGE_HALF_WIDTH + 0.2).then_some(bridge)
    }

    fn touches_hazard(&self, place: DVec2) -> bool {
        let reach = HIT_OVERLAP * RADIUS;
        self.course
            .all_crags()
            .any(|crag| place.distance(dvec2(crag.along, crag.across)) < crag.radius + reach)
            || self.swarms.iter().any(|swarm| swarm.stings(place, reach))
    }
}

/// Returns the strength of the gust, which blows to the right, from 0 to 1.
pub(super) fn gust(timer: f64) -> f64 {
    ease(0.0, 0.3, timer) * ease(1.2, 0.5, timer)
}

fn rolling(velocity: DVec3) -> DVec3 {
    // The seed also turns about the vertical as it moves sideways, like a ball on a curving path.
    dvec3(velocity.z, -0.1 * velocity.x, -velocity.x) / RADIUS
}
