//! The pickups and the sprites' paths of a graph by parts, and which of them one chunk may meet.

use serde::Serialize;

use crate::pack::Description;
use crate::pack::rules::{Ranges, Rules};

/// The numbers of rows of the parts' tables that take as many bytes as a range, and as a key of a path.
const RANGE_ROWS: usize = 4;
const KEY_ROWS: usize = 20;

/// A pickup, or one path of its sprite. assets/web/pickups.js has the same types.
#[derive(Serialize)]
pub(super) struct SiteRule<'a> {
    pickup: usize,
    /// A path has the range of its keys here too.
    ranges: Vec<SiteRange>,
    #[serde(flatten)]
    path: Option<SitePath<'a>>,
}

#[derive(Serialize)]
struct SiteRange {
    variable: usize,
    least: f64,
    most: f64,
}

#[derive(Serialize)]
struct SitePath<'a> {
    by: usize,
    keys: &'a [[f64; 4]],
    depths: &'a [f64],
}

/// The rules whose ranges of the rail's variables meet a chunk's ticks.
#[derive(Serialize)]
pub(super) struct NearRules<'a> {
    pickups: Vec<&'a SiteRule<'a>>,
    /// The paths of one pickup follow each other, in the order in which they are tried.
    paths: Vec<&'a SiteRule<'a>>,
}

impl<'a> SiteRule<'a> {
    /// Lists each pickup, followed by its paths.
    pub(super) fn all(rules: &'a Rules, about: &Description) -> Vec<Self> {
        let numbered = |ranges: &Ranges| {
            Vec::from_iter(ranges.iter().filter_map(|(name, &[least, most])| {
                Some(SiteRange { variable: about.variable(name)?, least, most })
            }))
        };
        let mut all = Vec::new();
        for (number, pickup) in rules.pickups.iter().enumerate() {
            all.push(Self { pickup: number, ranges: numbered(&pickup.ranges), path: None });
            for path in pickup.paths.iter().filter(|_| pickup.sprite.is_some()) {
                let Some(by) = about.variable(&path.by) else { continue };
                let keys = &path.keys;
                let mut ranges = numbered(&path.ranges);
                ranges.push(SiteRange {
                    variable: by,
                    least: keys[0][0],
                    most: keys[keys.len() - 1][0],
                });
                let path = Some(SitePath { by, keys, depths: &path.depths });
                all.push(Self { pickup: number, ranges, path });
            }
        }
        all
    }

    /// `extents` has the least and the greatest value of each variable.
    pub(super) fn meets(&self, extents: &[[f64; 2]]) -> bool {
        self.ranges.iter().all(|range| {
            let [least, most] = extents[range.variable];
            range.least <= most && range.most >= least
        })
    }

    pub(super) fn row_count(&self) -> usize {
        let keys = self.path.as_ref().map_or(0, |path| path.keys.len());
        RANGE_ROWS * self.ranges.len() + KEY_ROWS * keys
    }
}

impl<'a> NearRules<'a> {
    pub(super) fn of(all: &'a [SiteRule<'a>], extents: &[[f64; 2]]) -> Self {
        let near = all.iter().filter(|rule| rule.meets(extents));
        let (paths, pickups) = near.partition(|rule| rule.path.is_some());
        Self { pickups, paths }
    }
}
