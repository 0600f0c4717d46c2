//! Tests of the canyon's physics, played live and tabulated.

use std::collections::{BTreeSet, HashMap, HashSet};

use glam::dvec2;

use super::course::{Fork, Gap};
use super::pace::Zone;
use super::physics::{EVENT_SECONDS, RADIUS, TICK};
use super::state::{BRIDGE, GUST, SPLASH};
use super::swarm::Swarm;
use super::*;
use crate::make::game::{Kind, Variable};
use crate::make::tabulate::{Options, tabulate};
use crate::pack::Pack;

/// Plays the live game, steering for the place across that `aim` gives for each place along.
pub(super) fn run(canyon: &Canyon, aim: impl Fn(f64) -> f64) -> (Vec<State>, Outcome) {
    let mut states = vec![canyon.start()];
    loop {
        let mut state = states[states.len() - 1];
        let before = states[states.len().saturating_sub(2)];
        let off = aim(state.along()) - state.across() - 5.0 * (state.across() - before.across());
        let outcome = canyon.advance(&mut state, if off.abs() < 0.15 { 0.0 } else { off.signum() });
        states.push(state);
        if let Some(outcome) = outcome {
            return (states, outcome);
        }
    }
}

/// Returns each `across` at which a straight run gets past a swarm.
fn ways_past(swarm: &Swarm) -> Vec<f64> {
    let is_clear = |across: &f64| {
        (-10..90)
            .all(|step| !swarm.stings(dvec2(swarm.start + 0.1 * f64::from(step), *across), RADIUS))
    };
    (-30..=30).map(|step| 0.1 * f64::from(step)).filter(is_clear).collect()
}

fn widest_way(swarm: &Swarm) -> [f64; 2] {
    let ways = ways_past(swarm);
    ways.chunk_by(|a, b| b - a < 0.15)
        .max_by_key(|way| way.len())
        .map_or([0.0; 2], |way| [way[0], way[way.len() - 1]])
}

/// Returns an `aim` that wins the short course, by the pool or the dry lane and then the bridge or the ramp.
pub(super) fn route(
    canyon: &Canyon,
    by_pool: bool,
    by_bridge: bool,
) -> impl Fn(f64) -> f64 + use<> {
    let past_swarm = widest_way(&canyon.swarms[0]).iter().sum::<f64>() / 2.0;
    move |along| match along {
        ..23.0 => past_swarm,
        ..52.0 if by_pool => -2.8,
        ..52.0 => 2.0,
        ..75.0 if by_bridge => -1.9,
        ..75.0 => 2.1,
        _ => 1.0,
    }
}

fn events(states: &[State]) -> [bool; 3] {
    [0, 1, 2].map(|event| states.iter().any(|state| state.event_timers[event] > 0.0))
}

pub(super) fn tabulated(canyon: &Canyon, budget: usize) -> (Pack, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    tabulate(canyon, folder.path().join("a.muto"), &Options::new(budget)).unwrap();
    (Pack::open(folder.path().join("a.muto")).unwrap(), folder)
}

#[test]
fn the_state_is_the_papers_table() {
    let row = |variable: &Variable| {
        let flags = [variable.kind == Kind::Discrete, variable.smooth, variable.visible];
        let [discrete, smooth, visible] = flags.map(u8::from);
        format!("{} {discrete} {smooth} {visible}", variable.name)
    };
    let found: Vec<String> = Canyon::full().description().variables.iter().map(row).collect();
    assert_eq!(
        found.join(", "),
        "pos_x 0 1 1, pos_y 0 1 1, pos_z 0 1 1, vel_x 0 1 1, vel_y 0 1 1, vel_z 0 1 1, \
         ang_vel_x 0 0 0, ang_vel_y 0 0 0, ang_vel_z 0 0 0, event_timer_0 0 0 1, event_timer_1 0 0 1, \
         event_timer_2 0 0 1, global_timer 0 1 1, cam_0 0 0 1, cam_1 0 0 1, speed_zone 1 0 0, no_ctrl 1 0 0"
    );
}

#[test]
fn every_route_wins_on_the_same_tick_with_the_events_that_it_chose() {
    let canyon = Canyon::short();
    for (by_pool, by_bridge) in [(true, true), (true, false), (false, true), (false, false)] {
        let (states, outcome) = run(&canyon, route(&canyon, by_pool, by_bridge));
        assert_eq!(
            (outcome, states.len(), events(&states)),
            (Outcome::Win, 323, [by_bridge, true, by_pool])
        );
        for (event, happens) in [(BRIDGE, by_bridge), (GUST, true), (SPLASH, by_pool)] {
            let ticks = states.iter().filter(|state| state.event_timers[event] > 0.0).count();
            assert_eq!(
                ticks,
                usize::from(happens) * (EVENT_SECONDS[event] / TICK).round() as usize
            );
        }
        assert_eq!(states.iter().any(|state| state.cameras == [0.0, 1.0]), by_pool);
        assert!(
            states.iter().all(|state| (state.cameras[0] + state.cameras[1] - 1.0).abs() < 1e-12)
        );
    }
}

#[test]
fn the_pool_holds_the_seed_back_and_the_rapids_catch_it_up() {
    let canyon = Canyon::short();
    let [wet, dry] = [true, false].map(|by_pool| run(&canyon, route(&canyon, by_pool, true)).0);
    let lags: Vec<f64> = wet.iter().zip(&dry).map(|(wet, dry)| dry.along() - wet.along()).collect();
    assert!(lags.iter().any(|lag| *lag > 1.5) && lags[200..].iter().all(|lag| lag.abs() < 1e-9));
    let mut zones: Vec<Zone> =
        wet.iter().map(|state| Zone::from_number(state.speed_zone)).collect();
    zones.dedup();
    assert_eq!(zones, [Zone::Cruise, Zone::Slow, Zone::CatchUp, Zone::Cruise]);
    let splash = wet.iter().find(|state| state.event_timers[SPLASH] > 0.0).unwrap();
    let surface =
        ground::datum(splash.along()) + canyon.course.terrace(splash.along(), splash.across());
    assert!(
        (splash.position.y - RADIUS - surface).abs() < 0.25,
        "it splashes as it meets the water"
    );
}

#[test]
fn steering_does_nothing_in_the_air() {
    let canyon = Canyon::short();
    let states = run(&canyon, route(&canyon, false, false)).0;
    assert!(
        states.iter().filter(|state| state.no_control == 1.0 && state.along() < 80.0).count() > 12
    );
    for state in &states[..states.len() - 1] {
        let [left, right] = [-1.0, 1.0].map(|steer| {
            let mut next = *state;
            canyon.advance(&mut next, steer);
            next
        });
        assert_eq!(left == right, state.no_control == 1.0, "at {}", state.along());
    }
}

#[test]
fn the_swarm_a_crag_and_the_chasm_each_end_a_run() {
    let canyon = Canyon::short();
    let course = canyon.course;
    let good = route(&canyon, false, true);
    let fork = course.forks[0].start;
    let gap = course.gaps[0].start;
    for (from, across, ends) in [
        (0.0, -1.5, 14.0..24.0),
        (23.0, 0.0, fork - 1.0..fork + 1.0),
        (fork + Fork::LENGTH, 0.0, gap..gap + Gap::LENGTH + 0.5),
    ] {
        let (states, outcome) =
            run(&canyon, |along| if along < from { good(along) } else { across });
        let end = states[states.len() - 1].along();
        assert!(outcome == Outcome::Lose && ends.contains(&end), "{outcome} at {end}");
    }
    // Without the bud there is no bridge.
    let (states, outcome) = run(&canyon, |along| match gap - Gap::BUD_LEAD - along {
        8.0.. => good(along),
        0.0.. => 0.0,
        _ => -1.9,
    });
    assert_eq!((outcome, events(&states)[BRIDGE]), (Outcome::Lose, false));
}

#[test]
fn holding_one_control_never_wins() {
    for (canyon, across) in [Canyon::short(), Canyon::full()]
        .iter()
        .flat_map(|canyon| [-9.0, 0.0, 9.0].map(|across| (canyon, across)))
    {
        assert_eq!(run(canyon, |_| across).1, Outcome::Lose);
    }
}

#[test]
fn every_swarm_blocks_part_of_the_track_and_leaves_a_fair_way_past() {
    for swarm in [Canyon::short(), Canyon::full()].iter().flat_map(|canyon| &*canyon.swarms) {
        let [from, to] = widest_way(swarm);
        assert!((1.8..4.0).contains(&(to - from)), "{from} to {to} at {}", swarm.start);
        assert!(swarm.moths(swarm.start - 25.0).all(|moth| moth.rearing == 0.0));
        assert!(swarm.moths(swarm.start - 8.0).any(|moth| moth.rearing > 0.5), "it gives warning");
        let infected =
            |along: f64| swarm.moths(swarm.start + along).map(|moth| moth.infection).sum::<f64>();
        assert!(infected(0.0) > infected(-40.0), "the infection spreads as the seed nears");
        for step in -500..200 {
            let [before, after] =
                [0.0, 0.1].map(|on| swarm.moths(swarm.start + 0.1 * f64::from(step) + on));
            assert!(
                before.zip(after).all(|(before, after)| before.place.distance(after.place) < 0.04),
                "a moth jumps"
            );
        }
    }
}

#[test]
fn any_state_steps_to_a_finite_one_or_is_refused() {
    let canyon = Canyon::full();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let scale = [1.0, 30.0, 400.0, 9e5][random.usize(..4)];
        let mut state: Vec<f64> = (0..17).map(|_| scale * (2.0 * random.f64() - 1.0)).collect();
        let before = state.clone();
        canyon.step(&mut state, random.usize(..3)).unwrap();
        assert!(state.iter().all(|value| value.is_finite()), "{before:?}");
    }
    assert!(
        canyon.step(&mut [f64::NAN; 17], 0).is_err()
            && canyon.step(&mut [0.0; 16], 0).is_err()
            && canyon.step(&mut [0.0; 17], 3).is_err()
    );
}

#[test]
fn the_tabulated_courses_keep_one_clock_a_tick_and_every_choice_of_events() {
    for (canyon, budget, seconds) in
        [(Canyon::short(), 12_000, 9.5..11.5), (Canyon::full(), 40_000, 28.0..32.0)]
    {
        let (pack, _folder) = tabulated(&canyon, budget);
        let name = |sound: &u32| pack.manifest().sounds[*sound as usize].name.clone();
        // Each state of the current tick maps to the one-shot sounds that were heard on each way to it.
        let mut reached = HashMap::from([(pack.start(), HashSet::from([Vec::new()]))]);
        let mut endings = BTreeSet::new();
        let mut tick = 0.0;
        while !reached.is_empty() {
            for (state, heard) in std::mem::take(&mut reached) {
                let time = State::of(&pack.graph().values(state).unwrap()).unwrap().global_timer;
                assert!((time - tick * TICK).abs() < 1e-9);
                match pack.outcome(state).unwrap() {
                    Some(Outcome::Win) => {
                        assert!(seconds.contains(&time), "{time}");
                        endings.extend(
                            heard
                                .iter()
                                .map(|heard: &Vec<String>| heard.join(" ").replace(".wav", "")),
                        );
                    }
                    Some(_) => {
                        assert!(heard.iter().all(|heard| heard.last().unwrap() == "lose.wav"))
                    }
                    None => {
                        for next in (0..3).map(|control| pack.next(state, control).unwrap()) {
                            let shots = pack.graph().cues(next).unwrap().shots;
                            let longer = heard.iter().map(|heard| {
                                heard.iter().cloned().chain(shots.iter().map(name)).collect()
                            });
                            reached.entry(next).or_default().extend(longer);
                        }
                    }
                }
            }
            tick += 1.0;
        }
        assert_eq!(
            Vec::from_iter(endings),
            ["bridge gust win", "gust win", "splash bridge gust win", "splash gust win"]
        );
    }
}
