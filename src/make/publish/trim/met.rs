//! Finds the states, frames, sounds and sprites that a level's runs can meet.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use crate::pack::parts::{JointState, Parts, StateSet, Sweep};
use crate::pack::rules::SpritePath;
use crate::pack::{Description, GainCurve, Pack};
use crate::playback::rules::Rulebook;

/// For each item of several lists, whether a run can meet it.
pub(super) struct Met {
    /// This is empty for a graph by parts, whose states are too many to list.
    pub states: Vec<bool>,
    pub frames: Vec<bool>,
    /// The graph's sounds, and then those of the rules, none of which is marked.
    pub sounds: Vec<bool>,
    /// The sprite of each pickup.
    pub sprites: Vec<bool>,
}

/// What the states that runs reach on one tick of a graph by parts have.
struct TickExtent {
    /// The least and the greatest value of each variable.
    values: Vec<[f64; 2]>,
    /// Each index in the description's `shots` that the tick and one cell of each part add up to.
    shot_sets: BTreeSet<u32>,
}

impl Met {
    pub(super) fn of(pack: &Pack, book: &Rulebook) -> Result<Self> {
        let graph = pack.graph();
        let mut met = Self {
            states: Vec::new(),
            frames: vec![false; graph.about().frames as usize],
            sounds: vec![false; pack.manifest().sounds.len()],
            sprites: vec![false; book.rules.pickups.len()],
        };
        match graph.parts().zip(graph.sweep()?) {
            Some((parts, sweep)) => {
                met.mark_ticks(&parts, &sweep, book).context("the graph's parts are damaged")?;
            }
            None => met.mark_states(pack, book)?,
        }
        Ok(met)
    }

    fn mark_states(&mut self, pack: &Pack, book: &Rulebook) -> Result<()> {
        let graph = pack.graph();
        let mut values = book.blank_row();
        self.states = graph.reachable();
        for state in graph.states().filter(|state| self.states[state.index()]) {
            self.frames[graph.frame(state)? as usize] = true;
            let cues = graph.cues(state)?;
            let loops =
                cues.gains.iter().filter(|playing| playing.gain > 0.0).map(|playing| playing.sound);
            let track = cues.track.map(|track| track.sound);
            for sound in loops.chain(track).chain(cues.shots.iter().copied()) {
                self.sounds[sound as usize] = true;
            }
            if !book.rules.sprites.is_empty() {
                book.read(graph, state, &mut values)?;
                book.sprites_at(&values)
                    .iter()
                    .for_each(|sprite| self.sprites[sprite.pickup] = true);
            }
        }
        Ok(())
    }

    /// Marks what the values of each tick allow. That is all that a run can meet, and may be a little more.
    fn mark_ticks(&mut self, parts: &Parts, sweep: &Sweep, book: &Rulebook) -> Option<()> {
        let about = parts.about;
        self.frames = sweep.frames();
        for (tick, codes) in sweep.outcome_codes.iter().enumerate() {
            if !codes.contains(&true) {
                break;
            }
            let TickExtent { values, shot_sets } = TickExtent::of(parts, &sweep.reached, tick)?;
            for (code, _) in (0..).zip(codes).filter(|(_, is_reached)| **is_reached) {
                let sets = shot_sets.iter().filter_map(|set| about.shots.get(*set as usize + code));
                for &sound in sets.flatten() {
                    *self.sounds.get_mut(sound as usize)? = true;
                }
            }
            for (&sound, curve) in about.loops.iter().zip(&about.curves) {
                *self.sounds.get_mut(sound as usize)? |= may_sound(curve, &values);
            }
            for (is_seen, pickup) in self.sprites.iter_mut().zip(&book.rules.pickups) {
                *is_seen =
                    *is_seen || pickup.paths.iter().any(|path| may_show(path, about, &values));
            }
        }
        Some(())
    }
}

impl TickExtent {
    fn of(parts: &Parts, reached: &StateSet, tick: usize) -> Option<Self> {
        let about = parts.about;
        let mut values = vec![[f64::INFINITY, f64::NEG_INFINITY]; about.variables.len()];
        let mut shot_sets = BTreeSet::from([*parts.shots.get(tick)?]);
        for at in about.rail() {
            values[at] = [parts.value(&JointState { tick, cells: Default::default() }, at)?; 2];
        }
        for (part, stage) in parts.stages_of(tick)?.iter().enumerate() {
            let mut shots = BTreeSet::new();
            for cell in reached.cells(tick, part) {
                shots.insert(parts.looks.get(stage.first_cell as usize + usize::from(cell))?.shots);
                let own = parts.values_of(part, stage, cell)?;
                for (&at, &value) in about.parts[part].variables.iter().zip(own) {
                    values[at] = [values[at][0].min(value), values[at][1].max(value)];
                }
            }
            let sums = |&set: &u32| shots.iter().map(move |&own| set + u32::from(own));
            shot_sets = shot_sets.iter().flat_map(sums).collect();
        }
        Some(Self { values, shot_sets })
    }
}

/// True if a loop's gain is above zero for some values within these extents.
fn may_sound(curve: &GainCurve, extents: &[[f64; 2]]) -> bool {
    let nearest_zero = |at: usize| 0.0_f64.max(extents[at][0]).min(extents[at][1]);
    let furthest = |at: usize| extents[at][0].abs().max(extents[at][1].abs());
    let [least, most] = match curve.variables[..] {
        [only] => extents[only],
        _ => [curve.followed(nearest_zero), curve.followed(furthest)],
    };
    let within = curve.points.iter().map(|point| point[0]).filter(|at| (least..most).contains(at));
    within.chain([least, most]).any(|value| curve.gain_at(value) > 0.0)
}

/// True if a sprite's path applies for some values within these extents.
fn may_show(path: &SpritePath, about: &Description, extents: &[[f64; 2]]) -> bool {
    let meets = |name: &str, [least, most]: [f64; 2]| {
        about.variable(name).is_some_and(|at| least <= extents[at][1] && most >= extents[at][0])
    };
    meets(&path.by, [path.keys[0][0], path.keys[path.keys.len() - 1][0]])
        && path.ranges.iter().all(|(name, range)| meets(name, *range))
}
