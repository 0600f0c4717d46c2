//! The pickups and the sprites' paths that one chunk of a graph by parts may meet.

use serde::Serialize;

use crate::pack::Description;
use crate::pack::rules::{Ranges, Rules};

/// The rules whose ranges meet the values in a chunk. assets/web/pickups.js has the same types.
#[derive(Default, Serialize)]
pub(super) struct NearRules<'a> {
    pickups: Vec<SitePickup>,
    /// The paths of one pickup follow each other, in the order in which they are tried.
    paths: Vec<SitePath<'a>>,
}

#[derive(Serialize)]
struct SiteRange {
    variable: usize,
    least: f64,
    most: f64,
}

#[derive(Serialize)]
struct SitePickup {
    pickup: usize,
    ranges: Vec<SiteRange>,
}

#[derive(Serialize)]
struct SitePath<'a> {
    pickup: usize,
    /// The path's own ranges, and the range of its keys.
    ranges: Vec<SiteRange>,
    by: usize,
    keys: &'a [[f64; 4]],
    depths: &'a [f64],
}

impl<'a> NearRules<'a> {
    /// `values` has all the values that each variable takes in the chunk.
    pub(super) fn of(rules: &'a Rules, about: &Description, values: &[Vec<f64>]) -> Self {
        let extents = Vec::from_iter(values.iter().map(|values| {
            let values = values.iter().copied();
            [values.clone().fold(f64::INFINITY, f64::min), values.fold(f64::NEG_INFINITY, f64::max)]
        }));
        let is_near = |ranges: &[SiteRange]| {
            ranges.iter().all(|range| {
                let [least, most] = extents[range.variable];
                range.least <= most && range.most >= least
            })
        };
        let numbered = |ranges: &Ranges| {
            Vec::from_iter(ranges.iter().filter_map(|(name, &[least, most])| {
                Some(SiteRange { variable: about.variable(name)?, least, most })
            }))
        };
        let mut near = Self::default();
        for (number, pickup) in rules.pickups.iter().enumerate() {
            let ranges = numbered(&pickup.ranges);
            if is_near(&ranges) {
                near.pickups.push(SitePickup { pickup: number, ranges });
            }
            for path in pickup.paths.iter().filter(|_| pickup.sprite.is_some()) {
                let Some(by) = about.variable(&path.by) else { continue };
                let keys = &path.keys;
                let mut ranges = numbered(&path.ranges);
                ranges.push(SiteRange {
                    variable: by,
                    least: keys[0][0],
                    most: keys[keys.len() - 1][0],
                });
                if is_near(&ranges) {
                    near.paths.push(SitePath {
                        pickup: number,
                        ranges,
                        by,
                        keys,
                        depths: &path.depths,
                    });
                }
            }
        }
        near
    }
}
