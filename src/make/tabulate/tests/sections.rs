//! What the sections algorithm promises beyond the others.

use super::*;

#[test]
fn sections_at_one_speed_give_each_tick_one_clock_value() {
    let game = toy(&[("time", Kind::Clock)], |state, control| {
        state[3] += 1.0;
        steer(state, control, 9.0)
    });
    let (pack, _folder) = packed(&game, &Options::new(5000));
    assert!(edges(&pack).all(|(from, to)| value(&pack, to, 3) == value(&pack, from, 3) + 1.0));
}

#[test]
fn no_bent_chain_enters_a_rock_or_a_wall() {
    fn in_rock(state: &[f64]) -> bool {
        (state[0] - 0.5).hypot(state[2] % 10.0 - 7.0) < 0.8
    }
    let game = toy(&[], |state, control| {
        let outcome = steer(state, control, 9.0);
        if state[0].abs() > 2.0 {
            state[0] = 2f64.copysign(state[0]);
            state[1] = 0.0;
        }
        if in_rock(state) { Some(Outcome::Lose) } else { outcome }
    });
    let (pack, _folder) = packed(&game, &Options::new(3000));
    for state in live_states(&pack) {
        let values = pack.values(state).unwrap();
        let depth =
            (0.8 - (values[0] - 0.5).hypot(values[2] % 10.0 - 7.0)).max(values[0].abs() - 2.0);
        assert!(depth < 0.02, "{values:?}");
    }
}

#[test]
fn sections_give_wide_places_more_hubs_and_keep_a_hubs_chains_apart() {
    let game = toy(&[], |state, control| {
        let outcome = steer(state, control, 9.0);
        state[0] = if state[2] < 20.0 { state[0].clamp(-0.4, 0.4) } else { state[0] };
        outcome
    });
    let (_, Grown { draft, .. }) = grow(&game, &options(Sections, 20_000));
    let hubs = |zone: std::ops::Range<f64>| {
        let all = draft.states().filter(|&state| draft.hubs[state as usize]);
        Vec::from_iter(all.filter(|&hub| zone.contains(&draft.state(hub)[2])))
    };
    let narrow = hubs(10.0..19.0);
    let wide = hubs(28.0..37.0);
    assert!(wide.len() > 2 * narrow.len(), "{} against {}", wide.len(), narrow.len());
    let next_hub = |hub: u32, control: usize| {
        (0..6).fold(draft.targets(hub)[control], |state, _| draft.targets(state)[0])
    };
    let is_deaf = |hub: u32| [next_hub(hub, 1), next_hub(hub, 2)].contains(&next_hub(hub, 0));
    let deaf = wide.iter().filter(|&&hub| is_deaf(hub)).count();
    assert!(deaf * 50 <= wide.len(), "{deaf} of {}", wide.len());
}

#[test]
fn slow_and_fast_heroes_meet_on_sections_and_keep_their_speeds() {
    let game = toy(&[], |state, control| {
        let speed = match state[0] {
            x if x < -1.0 => 3.0,
            x if x > 1.0 => 18.0,
            _ => 9.0,
        };
        steer(state, control, speed)
    });
    let (pack, _folder) = packed(&game, &Options::new(30_000));
    for control in 0..3 {
        let mut live = game.description.start.clone();
        let live_ticks = (1..).find(|_| (game.step)(&mut live, control).is_some()).unwrap();
        let states =
            std::iter::successors(Some(State::START), |&state| pack.next(state, control).ok());
        let ticks = states.take_while(|&state| pack.outcome(state).unwrap().is_none()).count();
        assert!(
            (0.8..1.2).contains(&(ticks as f64 / f64::from(live_ticks))),
            "control {control}: {ticks} against {live_ticks}"
        );
    }
}

#[test]
fn no_algorithm_draws_a_wrap_as_a_slide() {
    const WIDTH: f64 = 8.0;
    let wrapping = |rate_of: Option<&str>| {
        let mut game = toy(&[], |state, control| {
            state[1] += ([0.0, -14.0, 14.0][control] - 2.5 * state[1]) / 30.0;
            state[0] = (state[0] + state[1] / 30.0).rem_euclid(WIDTH);
            state[2] += 0.5;
            (state[2] >= 40.0).then_some(Outcome::Win)
        });
        game.description.variables[1].rate_of = rate_of.map(str::to_owned);
        game
    };
    for (algorithm, rate_of) in all_with([Some("x"), None]) {
        let (pack, _folder) = packed(&wrapping(rate_of), &options(algorithm, 20_000));
        let x = |state| value(&pack, state, 0);
        let shorter_way = |(from, to)| {
            let step = f64::abs(x(to) - x(from));
            step.min((WIDTH - step).abs())
        };
        let longest = edges(&pack).map(shorter_way).fold(0.0, f64::max);
        assert!(longest < WIDTH / 10.0, "{algorithm}, rate_of {rate_of:?}: {longest}");
    }
}
