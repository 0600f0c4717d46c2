//! The canyon's list of sounds, and how loud each loop is in a state.

mod generators;
mod synth;

use std::sync::Arc;

use fastrand::Rng;
use synth::Wave;

use super::Canyon;
use super::course::{Fork, Gap};
use super::ground::{ease, within};
use super::state::{BRIDGE, GUST, SPLASH, State};
use super::swarm::Swarm;
use crate::make::game::{Sound, Synthesis};
use crate::pack::Outcome;

type Generator = fn(&mut Rng) -> Wave;
type LoopGain = fn(&Canyon, &State) -> f64;

const LOOPS: [(&str, Generator, LoopGain); 9] = [
    ("roll-slow", generators::rolling_slowly, |canyon, state| {
        contact(canyon, state).stone * (1.0 - fast_share(state))
    }),
    ("roll-fast", generators::rolling_fast, |canyon, state| {
        contact(canyon, state).stone * fast_share(state)
    }),
    ("roll-grass", generators::rolling_in_grass, |canyon, state| contact(canyon, state).grass),
    ("roll-water", generators::rolling_in_water, |canyon, state| contact(canyon, state).water),
    ("roll-vines", generators::rolling_on_vines, |canyon, state| contact(canyon, state).vines),
    ("wind", generators::wind, wind),
    ("water", generators::water, water),
    ("cave", generators::cave_air, |canyon, state| within(canyon.course.cave, 4.0, state.along())),
    ("swarm", generators::swarm, swarm),
];

pub(super) fn all(canyon: &Canyon) -> Vec<Sound> {
    let looped = LOOPS.map(|(name, generator, gain)| {
        let canyon = canyon.clone();
        let gain = move |values: &[f64]| {
            State::of(values).map_or(0.0, |state| gain(&canyon, &state) as f32)
        };
        made(Sound::looped(name, &[], &[]), generator, Some(Arc::new(gain)))
    });
    let events: [(&str, usize, Generator); 3] = [
        ("bridge.wav", BRIDGE, generators::bridge),
        ("gust.wav", GUST, generators::gust),
        ("splash.wav", SPLASH, generators::splash),
    ];
    let events = events.map(|(name, event, generator)| {
        made(Sound::on_event(name, &format!("event_timer_{event}")), generator, None)
    });
    let endings = [
        made(Sound::on_outcome("win.wav", Outcome::Win), generators::win, None),
        made(Sound::on_outcome("lose.wav", Outcome::Lose), generators::lose, None),
    ];
    looped.into_iter().chain(events).chain(endings).collect()
}

/// Returns the name and samples of each pickup's sound: a rescued moth, a drop and a sting.
#[cfg(feature = "player")]
pub(super) fn of_pickups() -> [(&'static str, Vec<[f32; 2]>); 3] {
    let all: [(_, Generator); 3] = [
        ("rescue.wav", generators::rescue),
        ("drop.wav", generators::refill),
        ("sting.wav", generators::sting),
    ];
    all.map(|(name, generator)| (name, in_stereo(generator)))
}

fn made(sound: Sound, generator: Generator, gain: Option<crate::make::game::Gain>) -> Sound {
    let samples = Arc::new(move || in_stereo(generator));
    Sound { synthesis: Some(Synthesis { samples, gain }), ..sound }
}

fn in_stereo(generator: Generator) -> Vec<[f32; 2]> {
    let [left, right] = [1, 2].map(|seed| generator(&mut Rng::with_seed(seed)).0);
    // Each channel gets some of the other, since unrelated noise in two ears seems to come from nowhere.
    let mixed = |(left, right): (f32, f32)| [0.8 * left + 0.3 * right, 0.3 * left + 0.8 * right];
    left.into_iter().zip(right).map(mixed).collect()
}

/// The gain of the seed's rolling sound on each surface.
#[derive(Default)]
struct Contact {
    stone: f64,
    grass: f64,
    water: f64,
    vines: f64,
}

fn contact(canyon: &Canyon, state: &State) -> Contact {
    let course = canyon.course;
    let along = state.along();
    let across = state.across();
    let loudness = (state.velocity.length() / 11.0).min(1.3);
    if state.no_control > 0.5 && along < course.finish {
        return Contact::default();
    } else if canyon.bridge_under(state, along, across).is_some() {
        return Contact { vines: loudness, ..Contact::default() };
    }
    let water = ease(0.03, 0.15, course.water(along, across));
    let grass = course.grass(along, across);
    let stone = (1.0 - water) * (1.0 - 0.8 * grass.min(1.0));
    Contact {
        stone: loudness * stone,
        grass: loudness * grass,
        water: loudness * water,
        vines: 0.0,
    }
}

fn fast_share(state: &State) -> f64 {
    ease(5.0, 12.0, state.velocity.length())
}

fn wind(canyon: &Canyon, state: &State) -> f64 {
    let near_gap = |gap: &Gap| within([0.0, Gap::LENGTH], 6.0, state.along() - gap.start);
    let gaps = canyon.course.gaps.iter().map(near_gap);
    (0.5 + 0.4 * fast_share(state) + 0.9 * gaps.sum::<f64>())
        * (1.0 - 0.8 * within(canyon.course.cave, 3.0, state.along()))
}

fn water(canyon: &Canyon, state: &State) -> f64 {
    let course = canyon.course;
    let along = state.along();
    let creeks = course.creeks.iter().map(|&creek| 0.25 * within(creek, 5.0, along));
    let chasms =
        course.gaps.iter().map(|gap| 0.45 * within([0.0, Gap::LENGTH], 12.0, along - gap.start));
    let fall = course.pool().map(|fork| {
        within([Fork::SPLASH, Fork::OUTFLOW], 22.0, along - fork.start)
            * (0.7 + 0.06 * state.across() * fork.side)
    });
    creeks.chain(chasms).chain(fall).fold(0.0, f64::max)
}

/// Returns the gain of the swarm's sound. Reared moths are loud, and near ones are louder.
fn swarm(canyon: &Canyon, state: &State) -> f64 {
    let seed = glam::dvec2(state.along(), state.across());
    let near =
        canyon.swarms.iter().filter(|swarm| (swarm.start - seed.x).abs() < 25.0 + Swarm::LENGTH);
    let power = near.flat_map(|swarm| swarm.moths(seed.x)).map(|moth| {
        let distance = moth.place.distance(seed);
        (0.1 + moth.rearing) * ease(24.0, 12.0, distance) / (4.0 + distance * distance)
    });
    (0.6 * power.sum::<f64>().sqrt()).min(1.3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sound_is_audible_unclipped_and_free_of_clicks_at_its_ends() {
        for sound in all(&Canyon::short()) {
            let name = sound.file.display();
            let samples = (sound.synthesis.as_ref().unwrap().samples)();
            let left: Vec<f32> = samples.iter().map(|pair| pair[0]).collect();
            let peak = left.iter().fold(0.0f32, |peak, sample| peak.max(sample.abs()));
            assert!((0.1..0.95).contains(&peak), "{name} peaks at {peak}");
            assert!(
                (left.iter().sum::<f32>() / left.len() as f32).abs() < 0.005,
                "{name} is off centre"
            );
            let first = left[0];
            let last = left[left.len() - 1];
            let usual = (left.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f32>()
                / left.len() as f32)
                .sqrt();
            match sound.follows {
                Some(_) => {
                    assert!((first - last).abs() < 4.0 * usual, "{name} clicks as it goes round")
                }
                None => assert!(
                    first.abs().max(last.abs()) < 1e-3,
                    "{name} starts or ends with a click"
                ),
            }
        }
    }
}
