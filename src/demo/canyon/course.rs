//! The canyon's two courses: where their rocks, forks, chasms and swarms are.
//!
//! A place is given as `along` the canyon, which is -z, and `across` from its centre line, both in metres.

pub(super) struct Course {
    pub name: &'static str,
    /// The place where steering ends and the seed starts to roll to a stop.
    pub finish: f64,
    pub crags: &'static [Crag],
    pub forks: &'static [Fork],
    pub gaps: &'static [Gap],
    pub roosts: &'static [Roost],
    pub cave: [f64; 2],
    /// The stretches that a creek runs through.
    pub creeks: &'static [[f64; 2]],
    pub arches: &'static [f64],
}

/// A rock that ends the run.
#[derive(Clone, Copy)]
pub(super) struct Crag {
    pub along: f64,
    pub across: f64,
    pub radius: f64,
}

/// An island with a lane on each side. One lane slows the seed and then lets it catch up.
pub(super) struct Fork {
    pub start: f64,
    /// The slow lane: -1 for the left and 1 for the right.
    pub side: f64,
    /// True if the slow lane runs through a pool, and false if it runs through tall grass.
    pub has_pool: bool,
}

/// A chasm, with a ramp to jump it.
pub(super) struct Gap {
    pub start: f64,
    /// The `across` of the ramp's middle.
    pub ramp: f64,
    /// The `across` of a vine bridge, which grows if the seed rolls over the bud before it.
    pub bridge: Option<f64>,
}

/// The place where a swarm lives.
pub(super) struct Roost {
    pub start: f64,
    /// The swarm's random seed. Some values close the whole track, so a test checks for a fair way past.
    pub seed: u64,
}

impl Fork {
    pub const LENGTH: f64 = 24.0;
    /// The distance across from the centre line to the middle of a lane.
    pub const LANE: f64 = 2.9;
    /// The ledge, the splash and the pool's outflow lie at these distances along from the fork's start.
    pub const LEDGE: f64 = 6.5;
    pub const SPLASH: f64 = 10.3;
    pub const OUTFLOW: f64 = 16.0;

    /// Returns the rock at the island's tip, which forces the seed into one lane or the other.
    pub fn prow(&self) -> Crag {
        crag(self.start + 0.6, 0.0, 0.6)
    }
}

impl Gap {
    pub const LENGTH: f64 = 5.4;
    pub const BUD_LEAD: f64 = 8.0;
    pub const BRIDGE_HALF_WIDTH: f64 = 1.3;
}

const fn crag(along: f64, across: f64, radius: f64) -> Crag {
    Crag { along, across, radius }
}

pub(super) static SHORT: Course = Course {
    name: "canyon-short",
    finish: 93.0,
    crags: &[crag(46.0, 3.8, 0.9), crag(88.0, 3.1, 0.6), crag(89.0, -1.3, 0.9)],
    forks: &[Fork { start: 32.0, side: -1.0, has_pool: true }],
    gaps: &[Gap { start: 69.0, ramp: 2.1, bridge: Some(-1.9) }],
    roosts: &[Roost { start: 16.0, seed: 8 }],
    cave: [77.5, 91.0],
    creeks: &[[-12.0, 15.0], [55.0, 60.0], [78.0, 90.0]],
    arches: &[27.0],
};

pub(super) static FULL: Course = Course {
    name: "canyon",
    finish: 292.0,
    crags: &[
        crag(27.0, 0.3, 0.8),
        crag(41.0, -2.2, 0.9),
        crag(53.0, 1.9, 1.0),
        crag(102.0, 3.8, 0.9),
        crag(122.0, -1.7, 0.8),
        crag(186.0, -3.8, 0.9),
        crag(205.0, 2.2, 0.9),
        crag(206.0, -2.5, 0.7),
        crag(215.0, 0.0, 0.7),
        crag(254.0, 1.8, 0.8),
        crag(264.0, -1.5, 0.8),
    ],
    forks: &[
        Fork { start: 88.0, side: -1.0, has_pool: true },
        Fork { start: 172.0, side: 1.0, has_pool: false },
    ],
    gaps: &[
        Gap { start: 136.0, ramp: 0.0, bridge: None },
        Gap { start: 232.0, ramp: 2.1, bridge: Some(-1.9) },
    ],
    roosts: &[
        Roost { start: 66.0, seed: 15 },
        Roost { start: 153.0, seed: 17 },
        Roost { start: 277.0, seed: 38 },
    ],
    cave: [241.0, 269.0],
    creeks: &[[-12.0, 62.0], [111.0, 128.0], [197.0, 220.0], [242.0, 270.0]],
    arches: &[47.0, 128.0, 166.0, 211.0],
};

impl Course {
    /// Returns the listed crags, and the prow of each fork.
    pub fn all_crags(&self) -> impl Iterator<Item = Crag> {
        self.crags.iter().copied().chain(self.forks.iter().map(Fork::prow))
    }

    pub fn fork_at(&self, along: f64) -> Option<&'static Fork> {
        self.forks.iter().find(|fork| (0.0..Fork::LENGTH).contains(&(along - fork.start)))
    }

    pub fn gap_at(&self, along: f64) -> Option<&'static Gap> {
        self.gaps.iter().find(|gap| (0.0..Gap::LENGTH).contains(&(along - gap.start)))
    }

    pub fn pool(&self) -> Option<&'static Fork> {
        self.forks.iter().find(|fork| fork.has_pool)
    }

    /// Returns the gap that has a bridge, and the bridge's `across`.
    pub fn bridge(&self) -> Option<(&'static Gap, f64)> {
        self.gaps.iter().find_map(|gap| Some((gap, gap.bridge?)))
    }
}
