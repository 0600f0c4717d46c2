//! A pack's rules, indexed by where they apply.

use std::collections::{BTreeSet, HashMap};

use super::jumps::JumpTest;
use super::ranges::{Bounds, RangeIndex};
use crate::pack::rules::{Pickup, Ranges, Rules};
use crate::pack::{Graph, Outcome, Pack, Result, State};

pub(crate) struct Rulebook {
    pub rules: Rules,
    /// The mixer's number for the rules' first sound.
    pub first_sound: u32,
    /// The variables that the rules read, and how many the graph has.
    used: Vec<usize>,
    width: usize,
    pub(super) pickups: RangeIndex,
    sprites: RangeIndex,
    /// For each box of `sprites`: its pickup, the index of that pickup's path, and the path's variable.
    paths: Vec<[usize; 3]>,
}

/// A pickup's sprite, where one state has it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SpriteInView {
    pub pickup: usize,
    /// The index of the first of the pickup's paths that applies.
    path: usize,
    /// The sprite's centre and height, as shares of the picture.
    pub place: [f32; 3],
    /// The distance along the view, or zero if nothing hides the sprite.
    pub depth: f32,
}

impl Rulebook {
    pub(crate) fn of(pack: &Pack) -> Result<Self> {
        Ok(Self::new(pack.rules()?.clone(), pack.graph()))
    }

    /// Indexes the rules, which must name only variables that the graph has.
    pub(crate) fn new(rules: Rules, graph: &Graph) -> Self {
        let about = graph.about();
        let numbered = about.variables.iter().enumerate().rev();
        let numbers = HashMap::<&String, usize>::from_iter(numbered.map(|(at, v)| (&v.name, at)));
        let bounds = |ranges: &Ranges| {
            let mut bounds = Bounds::from_iter(ranges.iter().map(|(name, r)| (numbers[name], *r)));
            bounds.sort_by_key(|(at, _)| *at);
            bounds
        };
        let mut paths = Vec::new();
        let mut in_view = Vec::new();
        for (number, pickup) in rules.pickups.iter().enumerate() {
            for (at, path) in pickup.paths.iter().enumerate() {
                let mut ranges = path.ranges.clone();
                let keyed = [path.keys[0][0], path.keys[path.keys.len() - 1][0]];
                ranges.entry(path.by.clone()).or_insert(keyed);
                paths.push([number, at, numbers[&path.by]]);
                in_view.push(bounds(&ranges));
            }
        }
        let places = Vec::from_iter(rules.pickups.iter().map(|pickup| bounds(&pickup.ranges)));
        let used = BTreeSet::from_iter(rules.variables().map(|name| numbers[name]));
        let mut jumps = Vec::from_iter(about.variables.iter().map(|v| JumpTest::of_kind(v.kind)));
        for at in BTreeSet::from_iter(places.iter().flatten().map(|&(at, _)| at)) {
            jumps[at] = JumpTest::of(graph, at);
        }
        Self {
            first_sound: about.sounds,
            used: used.into_iter().collect(),
            width: about.variables.len(),
            pickups: RangeIndex::new(&places, &jumps),
            sprites: RangeIndex::new(&in_view, &jumps),
            paths,
            rules,
        }
    }

    /// Returns a row of values for `read` to fill.
    pub(crate) fn blank_row(&self) -> Vec<f64> {
        vec![f64::NAN; self.width]
    }

    /// Reads only the variables that the rules use, since a packed graph unpacks each one separately.
    pub(crate) fn read(&self, graph: &Graph, state: State, row: &mut [f64]) -> Result<()> {
        for &at in &self.used {
            row[at] = graph.value(state, at)?;
        }
        Ok(())
    }

    /// Returns the pickups that a state lies in.
    pub(crate) fn around(&self, values: &[f64]) -> Vec<usize> {
        let mut pickups = Vec::new();
        self.pickups.find([values; 2], &mut [], &mut |pickup| pickups.push(pickup));
        pickups
    }

    /// Returns the pickups that a step would take, if only those around its start had been taken.
    pub(crate) fn entered(&self, step: [&[f64]; 2]) -> Vec<usize> {
        let mut pickups = Vec::new();
        self.pickups.find_entered(step, &mut |pickup| pickups.push(pickup));
        pickups
    }

    /// Returns the sprites that are in view if no pickup has been taken, in the order of drawing.
    pub(crate) fn sprites_at(&self, values: &[f64]) -> Vec<SpriteInView> {
        let mut sprites = Vec::new();
        self.find_sprites(values, &mut sprites);
        sprites
    }

    /// Works like `sprites_at`, but reuses a list's memory. The furthest come first, and at one depth the smallest.
    pub(crate) fn find_sprites(&self, values: &[f64], sprites: &mut Vec<SpriteInView>) {
        let in_view = |[pickup, path, by]: [usize; 3]| {
            let Pickup { sprite, paths, .. } = &self.rules.pickups[pickup];
            let [place @ .., depth] =
                sprite.and(paths[path].place_at(values[by]))?.map(|n| n as f32);
            Some(SpriteInView { pickup, path, place, depth })
        };
        sprites.clear();
        self.sprites.find([values; 2], &mut [], &mut |at| sprites.extend(in_view(self.paths[at])));
        sprites.sort_unstable_by_key(|sprite| (sprite.pickup, sprite.path));
        sprites.dedup_by_key(|sprite| sprite.pickup);
        sprites.sort_unstable_by(|a, b| {
            let by_height = a.place[2].total_cmp(&b.place[2]);
            b.depth.total_cmp(&a.depth).then(by_height).then(a.pickup.cmp(&b.pickup))
        });
    }

    /// Returns a run's outcome, given its tallies and its state's outcome. A loss outranks a win.
    pub(crate) fn outcome(&self, tallies: &[i64], of_state: Option<Outcome>) -> Option<Outcome> {
        let emptied = self.rules.tallies.iter().zip(tallies).filter(|(_, value)| **value == 0);
        let outcomes = emptied.filter_map(|(tally, _)| tally.at_zero).chain(of_state);
        outcomes.max_by_key(|outcome| *outcome == Outcome::Lose)
    }
}
