//! Works out, from a game's description, which sounds start in a state and how loud each loop is.

use super::{Description, Kind, Sound};
use crate::pack::{GainCurve, LoopGain, Outcome};

pub(crate) struct Soundtrack {
    sounds: Vec<Sound>,
    /// The bit of the timer that starts each sound, counted among the timers, or 0 if no timer does.
    events: Vec<u64>,
    /// Each loop, with the way in which it follows the variables.
    loops: Vec<(u32, GainCurve)>,
}

impl Soundtrack {
    pub(crate) fn new(game: &Description) -> Self {
        let timers = game.of_kind(Kind::Timer);
        let bit = |name: &String| timers.iter().position(|&at| game.variables[at].name == *name);
        let event = |sound: &Sound| sound.event.as_ref().and_then(bit).map_or(0, |bit| 1 << bit);
        // With no points, the gain is the followed value, clamped between 0 and 1.
        let follows = |(at, sound): (u32, &Sound)| {
            let points =
                if sound.gain.is_empty() { vec![[0.0; 2], [1.0; 2]] } else { sound.gain.clone() };
            Some((at, GainCurve { variables: game.places(sound.follows.as_ref()?), points }))
        };
        Self {
            sounds: game.sounds.clone(),
            events: game.sounds.iter().map(event).collect(),
            loops: (0..).zip(&game.sounds).filter_map(follows).collect(),
        }
    }

    pub(crate) fn loops(&self) -> impl Iterator<Item = u32> {
        self.loops.iter().map(|(sound, _)| *sound)
    }

    pub(crate) fn curves(&self) -> impl Iterator<Item = GainCurve> {
        self.loops.iter().map(|(_, curve)| curve.clone())
    }

    /// Returns the sounds that start in a state. `started` has a bit for each timer that starts on entering it.
    pub(crate) fn shots(&self, started: u64, outcome: Option<Outcome>) -> Vec<u32> {
        let plays = |&at: &u32| {
            started & self.events[at as usize] != 0
                || (outcome.is_some() && outcome == self.sounds[at as usize].outcome)
        };
        (0..self.sounds.len() as u32).filter(plays).collect()
    }

    pub(crate) fn gains(&self, state: &[f64]) -> Vec<LoopGain> {
        let of_loop = |(sound, curve): &(u32, GainCurve)| {
            let synthesis = self.sounds[*sound as usize].synthesis.as_ref();
            let gain = match synthesis.and_then(|synthesis| synthesis.gain.as_ref()) {
                Some(gain) => gain(state),
                None => curve.gain(|at| state[at]),
            };
            LoopGain { sound: *sound, gain }
        };
        self.loops.iter().map(of_loop).collect()
    }
}
