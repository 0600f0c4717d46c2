//! Says whether a renderer that lacks a variable shows it all the same, through the clock.

use std::collections::HashMap;

use anyhow::Result;

use crate::pack::{Kind, Pack};

/// The approximate number of states by which `follows_clock` judges a variable.
const CLOCK_SAMPLES: usize = 20_000;
/// A variable that follows the clock may differ by this share of its range among the states of one tick.
const CLOCK_SPREAD: f64 = 0.02;

/// True if a variable's value follows from the pack's clock, as progress along a rail does. An animated scene then
/// shows that variable without being given its value.
pub(super) fn follows_clock(pack: &Pack, name: &str) -> Result<bool> {
    let variables = &pack.graph().about().variables;
    let Some(clock) = variables.iter().position(|it| it.kind == Kind::Clock) else {
        return Ok(false);
    };
    let Some(variable) = variables.iter().position(|it| it.name == name) else { return Ok(false) };
    let widened = |[least, most]: [f64; 2], value: f64| [least.min(value), most.max(value)];
    let mut whole = [f64::INFINITY, f64::NEG_INFINITY];
    let mut by_tick = HashMap::new();
    for state in pack.graph().sample(CLOCK_SAMPLES) {
        let values = pack.values(state)?;
        let tick = (values[clock] * pack.frame_rate().per_second()).round() as i64;
        let range = by_tick.entry(tick).or_insert([values[variable]; 2]);
        *range = widened(*range, values[variable]);
        whole = widened(whole, values[variable]);
    }
    let allowed = CLOCK_SPREAD * (whole[1] - whole[0]);
    Ok(by_tick.values().all(|[least, most]| most - least <= allowed))
}
