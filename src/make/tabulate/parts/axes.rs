//! Learns a part's axes from the game: which variables are places, where their rest points lie, and the steps
//! that the handling itself takes.

use anyhow::Result;

use super::grid::{Grid, Place, Speed};
use super::level::Level;
use super::split::{Batch, take};
use super::trails::{Trail, changes, fast_change};
use crate::make::game::Kind;
use crate::pack::Part;
use crate::playback::IDLE;
use crate::support::linear::eliminate;

/// The steps from which each effect is measured.
const SAMPLES: usize = 64;
/// A variable is disturbed by this share of its fast change, and an effect below `NO_EFFECT` of one is none.
const DISTURBANCE: f64 = 0.25;
const NO_EFFECT: f64 = 1e-3;
/// A speed that keeps more than `LASTING` of a difference never settles. It is treated as if it kept `UNSETTLED`.
const LASTING: f64 = 63.0 / 64.0;
const UNSETTLED: f64 = 7.0 / 8.0;
/// Two changes are the same if they differ by less than this share.
const SAME: f64 = 1e-3;
/// The factor by which friction may stop a higher speed than any that it was seen to.
const GENTLE_MARGIN: f64 = 1.25;
/// The steps across the range of a variable that only follows the others, as a lean does.
const FOLLOWER_STEPS: f64 = 12.0;

/// A grid whose steps are the handling's own. The grid that is used divides them.
pub(super) struct Axes {
    coarsest: Grid,
    /// True for each speed that only follows the others. Its step is not divided.
    is_follower: Vec<bool>,
}

/// How a difference in each variable changes each variable a tick later, with no control held.
struct Effects {
    /// The item `[cause][changed]` is the derivative of one variable by another.
    derivatives: Vec<Vec<f64>>,
}

impl Axes {
    pub(super) fn learn(level: &Level, part: &Part, trails: &[Trail]) -> Result<Self> {
        let game = &level.game.description;
        let variables = level.variables_of(part);
        let fast = Vec::from_iter((0..variables.len()).map(|at| fast_change(trails, at)));
        let is_rounded = |&at: &usize| variables[at].kind == Kind::Continuous && fast[at] > 0.0;
        let rounded = Vec::from_iter((0..variables.len()).filter(is_rounded));
        let is_in_position = |at: &usize| game.position.contains(&variables[*at].name);
        let has_position = rounded.iter().any(is_in_position);
        let first_unlike_speed = rounded.iter().find(|&&at| variables[at].rate_of.is_none());
        let is_place = |at: &usize| match has_position {
            true => is_in_position(at),
            false => Some(at) == first_unlike_speed.or(rounded.first()),
        };
        let (places, speeds): (Vec<usize>, Vec<usize>) =
            rounded.iter().copied().partition(is_place);
        let effects = Effects::measure(level, part, trails, &places, &speeds, &fast)?;

        let is_follower = |&at: &usize| {
            let affects = |&other: &usize| other != at && effects.derivatives[at][other] != 0.0;
            effects.derivatives[at][at] <= LASTING && !rounded.iter().any(affects)
        };
        let gentle_stops = gentle_stops(level, part, trails, &places, &speeds, &fast)?;
        let speed = |&at: &usize| Speed {
            at,
            gentle: GENTLE_MARGIN * gentle_stops.iter().map(|it| it[at].abs()).fold(0.0, f64::max),
            step: match is_follower(&at) {
                true => range(trails, at) / FOLLOWER_STEPS,
                false => usual(&changes(trails, |values| values[at])).unwrap_or(fast[at]),
            },
            persistence: effects.persistence(at),
        };
        let is_follower = speeds.iter().map(is_follower).collect();
        let mut grid = Grid { speeds: speeds.iter().map(speed).collect(), places: Vec::new() };
        for at in places {
            let mut place = Place { at, step: 0.0, origin: 0.0, leads: effects.leads(at, &speeds) };
            let mut shifts = changes(trails, |values| place.rest_point(&grid.speeds, values));
            shifts.retain(|&shift| shift > SAME * fast[at]);
            place.step = usual(&shifts).unwrap_or(fast[at]);
            place.origin = place.rest_point(&grid.speeds, &take(&part.variables, &game.start));
            grid.places.push(place);
        }
        Ok(Self { coarsest: grid, is_follower })
    }

    /// True if there is a speed whose step can be divided.
    pub(super) fn has_speeds(&self) -> bool {
        self.is_follower.contains(&false)
    }

    /// Returns the grid with the steps of its places and of its speeds divided.
    pub(super) fn divided(&self, places_by: f64, speeds_by: f64) -> Grid {
        let mut grid = self.coarsest.clone();
        grid.places.iter_mut().for_each(|place| place.step /= places_by);
        for (speed, &is_follower) in grid.speeds.iter_mut().zip(&self.is_follower) {
            speed.step /= if is_follower { 1.0 } else { speeds_by };
        }
        grid
    }
}

impl Effects {
    /// Disturbs each speed in steps in which the hero moves. The median ignores the few that meet a wall.
    fn measure(
        level: &Level,
        part: &Part,
        trails: &[Trail],
        places: &[usize],
        speeds: &[usize],
        fast: &[f64],
    ) -> Result<Self> {
        let mut moving = Vec::new();
        for trail in trails {
            let steps = trail.values.windows(2).zip(trail.first_tick..);
            let moves = |step: &[Vec<f64>]| places.iter().any(|&at| step[0][at] != step[1][at]);
            moving
                .extend(steps.filter(|(step, _)| moves(step)).map(|(step, tick)| (&step[0], tick)));
        }
        let mut derivatives = vec![vec![0.0; fast.len()]; fast.len()];
        for &cause in speeds {
            let mut batch = Batch::default();
            for &(values, tick) in moving.iter().step_by(moving.len().div_ceil(SAMPLES).max(1)) {
                let mut disturbed = values.clone();
                disturbed[cause] += DISTURBANCE * fast[cause];
                for values in [values, &disturbed] {
                    batch.push_part(&level.survey.states[tick], part, values, IDLE);
                }
            }
            let arrivals = batch.step(level.game)?;
            let arrivals = Vec::from_iter(arrivals.iter().map(|arrival| arrival.state));
            for (changed, &at) in part.variables.iter().enumerate() {
                let mut gaps =
                    Vec::from_iter(arrivals.chunks(2).map(|pair| pair[1][at] - pair[0][at]));
                gaps.sort_by(f64::total_cmp);
                let is_effect = |gap: &&f64| gap.abs() > NO_EFFECT * DISTURBANCE * fast[changed];
                let median = gaps.get(gaps.len() / 2).filter(is_effect).unwrap_or(&0.0);
                derivatives[cause][changed] = median / (DISTURBANCE * fast[cause]);
            }
        }
        Ok(Self { derivatives })
    }

    fn persistence(&self, at: usize) -> f64 {
        if self.derivatives[at][at] > LASTING { UNSETTLED } else { self.derivatives[at][at] }
    }

    /// Returns how far one unit of each speed moves a place, summed over all the ticks to come.
    fn leads(&self, place: usize, speeds: &[usize]) -> Vec<f64> {
        let equation = |&cause: &usize| {
            let factor = |&changed: &usize| match changed == cause {
                true => 1.0 - self.persistence(cause),
                false => -self.derivatives[cause][changed],
            };
            speeds.iter().map(factor).chain([self.derivatives[cause][place]]).collect()
        };
        let mut rows = Vec::from_iter(speeds.iter().map(equation));
        eliminate(&mut rows);
        rows.iter()
            .map(|row| row[speeds.len()])
            .map(|lead| if lead.is_finite() { lead } else { 0.0 })
            .collect()
    }
}

/// Returns the values from which the trails came to rest with no wall or floor. A wall stops a hero who starts a
/// little to one side in the same place, and friction does not.
fn gentle_stops<'a>(
    level: &Level,
    part: &Part,
    trails: &'a [Trail],
    places: &[usize],
    speeds: &[usize],
    fast: &[f64],
) -> Result<Vec<&'a [f64]>> {
    let Some(&place) = places.first() else { return Ok(Vec::new()) };
    let shift = NO_EFFECT.sqrt() * fast[place];
    let mut stops = Vec::new();
    let mut batch = Batch::default();
    for trail in trails {
        for (tick, step) in trail.values.windows(2).enumerate() {
            if speeds.iter().any(|&at| step[0][at] != 0.0 && step[1][at] == 0.0) {
                let mut shifted = step[0].clone();
                shifted[place] += shift;
                let others = &level.survey.states[trail.first_tick + tick];
                batch.push_part(others, part, &shifted, trail.controls[tick]);
                stops.push(step);
            }
        }
    }
    let arrivals = batch.step(level.game)?;
    let gentle = stops.into_iter().zip(arrivals.iter()).filter(|(step, arrival)| {
        let moved = arrival.state[part.variables[place]] - step[1][place];
        (moved - shift).abs() < SAME * shift
    });
    Ok(gentle.map(|(step, _)| &step[0][..]).collect())
}

/// Returns the most common among the larger half of the changes, which are sorted.
fn usual(changes: &[f64]) -> Option<f64> {
    let larger = &changes[changes.len() / 2..];
    let same = larger.chunk_by(|a, b| b - a <= SAME * SAME * b).max_by_key(|same| same.len())?;
    Some(same[same.len() / 2])
}

fn range(trails: &[Trail], at: usize) -> f64 {
    let values = trails.iter().flat_map(|trail| &trail.values).map(|values| values[at]);
    values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
}
