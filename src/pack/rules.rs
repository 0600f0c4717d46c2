//! A pack's rules: the tallies that a run carries, and the pickups that change them. They add no state.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::description::Description;
use super::limits::{self, AMOUNT, SPRITE_REACH};
use super::state::Outcome;
use crate::support::text::quoted;

/// The least and the greatest value of some of the graph's variables, by name.
pub(crate) type Ranges = BTreeMap<String, [f64; 2]>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub tallies: Vec<Tally>,
    pub pickups: Vec<Pickup>,
    /// For each sprite, the number of the image that it shows on each tick. The sequence repeats.
    pub sprites: Vec<Vec<u32>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub name: String,
    pub label: String,
    pub start: i64,
    pub max: Option<i64>,
    pub score: bool,
    pub at_zero: Option<Outcome>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pickup {
    #[serde(rename = "where")]
    pub ranges: Ranges,
    /// Pairs of a tally's number and the amount that is added to it.
    pub add: Vec<(usize, i64)>,
    /// The number of the pickup's sound, counted from the first sound after the graph's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sound: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sprite: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<SpritePath>,
}

/// Where a sprite is in the picture, as a function of one variable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SpritePath {
    pub by: String,
    /// The variable's values, rising, each with the sprite's centre and height as shares of the picture.
    pub keys: Vec<[f64; 4]>,
    /// The sprite's distance along the view at each key. With none, nothing hides the sprite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depths: Vec<f64>,
    /// The path applies only in states whose variables lie in these ranges.
    #[serde(rename = "where", default, skip_serializing_if = "Ranges::is_empty")]
    pub ranges: Ranges,
}

impl Rules {
    pub(crate) const NONE: &Self =
        &Self { tallies: Vec::new(), pickups: Vec::new(), sprites: Vec::new() };

    pub(crate) fn is_empty(&self) -> bool {
        self.tallies.is_empty() && self.pickups.is_empty()
    }

    pub(crate) fn image_count(&self) -> usize {
        self.sprites.iter().flatten().max().map_or(0, |&last| last as usize + 1)
    }

    /// Returns the names of the variables that the rules use, with repeats.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &String> {
        let paths = self.pickups.iter().flat_map(|pickup| &pickup.paths);
        let of_paths = paths.flat_map(|path| path.ranges.keys().chain([&path.by]));
        self.pickups.iter().flat_map(|pickup| pickup.ranges.keys()).chain(of_paths)
    }

    /// Returns a checksum of only what decides a run's result. A best run therefore stays valid after a change
    /// of label, sprite, sound or order.
    pub(crate) fn checksum(&self) -> u32 {
        let tally = |tally: &Tally| (tally.start, tally.max, tally.score, tally.at_zero);
        let adding = self.pickups.iter().filter(|pickup| !pickup.add.is_empty());
        let mut pickups = Vec::from_iter(adding.map(|pickup| (&pickup.ranges, &pickup.add)));
        pickups.sort_by_cached_key(|pickup| serde_json::to_vec(pickup).ok());
        let decisive = (Vec::from_iter(self.tallies.iter().map(tally)), pickups);
        crc32fast::hash(&serde_json::to_vec(&decisive).unwrap_or_default())
    }

    /// Checks the rules against the graph and the limits. `sounds` counts the sounds after the graph's.
    pub(super) fn check(&self, graph: &Description, sounds: usize) -> Result<(), String> {
        if self.tallies.len() > limits::TALLIES || self.pickups.len() > limits::PICKUPS {
            let tallies = limits::TALLIES;
            let pickups = limits::PICKUPS;
            return Err(format!("it is past the limit of {tallies} tallies or {pickups} pickups"));
        } else if let Some(name) = self.variables().find(|name| graph.variable(name).is_none()) {
            return Err(format!("the graph has no variable {}", quoted(name)));
        } else if let Some(tally) = self.tallies.iter().find(|tally| !tally.is_valid()) {
            return Err(format!("tally {} is out of range", quoted(&tally.name)));
        } else if self.sprites.iter().any(Vec::is_empty) {
            return Err("a sprite has no image".to_owned());
        }
        let is_valid = |pickup: &Pickup| {
            let adds = |&(tally, amount): &(usize, i64)| {
                tally < self.tallies.len() && (-AMOUNT..=AMOUNT).contains(&amount)
            };
            pickup.add.len() <= limits::TALLIES
                && pickup.add.iter().all(adds)
                && are_in_order(&pickup.ranges)
                && pickup.sound.is_none_or(|sound| (sound as usize) < sounds)
                && pickup.sprite.is_none_or(|sprite| sprite < self.sprites.len())
                && pickup.paths.iter().all(SpritePath::is_valid)
        };
        let invalid = self.pickups.iter().position(|pickup| !is_valid(pickup));
        invalid.map_or(Ok(()), |at| Err(format!("pickup {at} is out of range")))
    }
}

impl Tally {
    /// Returns the tally's value after a tick has added `added` to `value`.
    pub(crate) fn after(&self, value: i64, added: i64) -> i64 {
        (value + added).clamp(0, self.max.unwrap_or(i64::MAX))
    }

    fn is_valid(&self) -> bool {
        let most = self.max.unwrap_or(AMOUNT);
        most <= AMOUNT && (i64::from(self.at_zero.is_some())..=most).contains(&self.start)
    }
}

impl SpritePath {
    /// Returns the sprite's centre, height and depth, or None if the value lies outside the keys. The depth is zero
    /// if the path has none.
    pub(crate) fn place_at(&self, value: f64) -> Option<[f64; 4]> {
        let next = self.keys.partition_point(|key| key[0] < value).max(1);
        let from = self.keys.get(next - 1)?;
        let to = self.keys.get(next)?;
        let share = (value - from[0]) / (to[0] - from[0]);
        let between = |from: f64, to: f64| from + share * (to - from);
        let [x, y, height] = [1, 2, 3].map(|at| between(from[at], to[at]));
        let depth = self.depths.get(next - 1..=next).map_or(0.0, |ends| between(ends[0], ends[1]));
        (share >= 0.0).then_some([x, y, height, depth])
    }

    /// True if the number is above zero and finite, also as the 32-bit float that is drawn with.
    pub(crate) fn is_depth(depth: f64) -> bool {
        depth > 0.0 && (depth as f32).is_normal()
    }

    pub(crate) fn is_in_reach([value, x, y, height]: [f64; 4]) -> bool {
        value.is_finite()
            && x.abs().max(y.abs()) <= SPRITE_REACH
            && (0.0..=SPRITE_REACH).contains(&height)
    }

    fn is_valid(&self) -> bool {
        self.keys.len() >= 2
            && self.keys.is_sorted_by(|a, b| a[0] < b[0])
            && self.keys.iter().copied().all(Self::is_in_reach)
            && [0, self.keys.len()].contains(&self.depths.len())
            && self.depths.iter().copied().all(Self::is_depth)
            && are_in_order(&self.ranges)
    }
}

fn are_in_order(ranges: &Ranges) -> bool {
    ranges.values().all(|[least, most]| least <= most)
}
