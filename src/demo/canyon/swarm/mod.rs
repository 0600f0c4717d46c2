//! A swarm of moths, as a fixed function of how far the seed has come. It adds nothing to the state,
//! and the physics and the scene call the same function, so the moths that sting are the ones that are drawn.

mod automaton;

use automaton::Automaton;
use glam::{DVec2, IVec2, dvec2, ivec2};

use super::course::Roost;
use super::ground::ease;

const GRID: IVec2 = ivec2(15, 16);
const SQUARE: f64 = 0.45;
/// The numbers of healthy and of infected cells at the start.
const CELLS: [usize; 2] = [26, 24];
const S: usize = 4;
/// The number of steps for which cells only form flocks, before the swarm is first seen.
const SETTLING_STEPS: usize = 60;
/// The automaton steps once for each `STRIDE` that the seed travels. The swarm appears, starts to infect and
/// starts to attack when the seed is at the next three distances from its roost.
const STRIDE: f64 = 3.0;
const FIRST_SEEN: f64 = 45.0;
const INFECTION_RANGE: f64 = 18.0;
const ATTACK_RANGE: f64 = 9.0;
const LARGE_FLOCK: usize = 8;
/// A moth of a large flock starts to rear when the seed is at the first distance, and is up by the second.
const REARING: [f64; 2] = [22.0, 11.0];
pub(super) const STING_RADIUS: f64 = 0.3;

/// One cell of the automaton. The scene draws a few moths for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moth {
    /// The cell's place, along and across.
    pub place: DVec2,
    /// Both `infection` and `rearing` go from 0 to 1.
    pub infection: f64,
    pub rearing: f64,
}

pub(super) struct Swarm {
    pub start: f64,
    /// Each step's cells. Their `rearing` is 1 in a large infected flock.
    steps: Vec<Vec<Moth>>,
}

impl Swarm {
    pub const LENGTH: f64 = GRID.y as f64 * SQUARE;

    pub fn new(roost: &Roost) -> Self {
        let mut automaton = Automaton::new(GRID, CELLS, S, roost.seed);
        (0..SETTLING_STEPS).for_each(|_| automaton.step(None));
        let step = |step: usize| {
            let distance = FIRST_SEEN - STRIDE * step as f64;
            automaton.step((distance < ATTACK_RANGE).then_some(LARGE_FLOCK));
            // Infection stops before the seed arrives, so that no safe way closes too late to be left.
            if (ATTACK_RANGE..INFECTION_RANGE).contains(&distance) {
                automaton.infect();
            }
            let moth = |cell: &automaton::Cell| Moth {
                place: dvec2(
                    roost.start + SQUARE * f64::from(cell.place.y),
                    SQUARE * (f64::from(cell.place.x) - f64::from(GRID.x - 1) / 2.0),
                ),
                infection: f64::from(cell.is_infected),
                rearing: 0.0,
            };
            let mut moths: Vec<Moth> = automaton.cells.iter().map(moth).collect();
            for cell in automaton.large_infected_flocks(LARGE_FLOCK).concat() {
                moths[cell].rearing = 1.0;
            }
            moths
        };
        let steps = ((FIRST_SEEN + 2.0 * Self::LENGTH) / STRIDE) as usize;
        Self { start: roost.start, steps: (0..=steps).map(step).collect() }
    }

    /// Returns the moths as they are when the seed is at `along`. They glide from each square to the next.
    pub fn moths(&self, along: f64) -> impl Iterator<Item = Moth> {
        let step = ((along - self.start + FIRST_SEEN) / STRIDE)
            .clamp(0.0, self.steps.len() as f64 - 1.001);
        let from = &self.steps[step as usize];
        let to = &self.steps[step as usize + 1];
        let share = ease(0.0, 1.0, step.fract());
        from.iter().zip(to).map(move |(from, to)| {
            let place = from.place.lerp(to.place, share);
            let between = |from: f64, to: f64| from + (to - from) * share;
            let rearing =
                between(from.rearing, to.rearing) * ease(REARING[0], REARING[1], place.x - along);
            Moth { place, infection: between(from.infection, to.infection), rearing }
        })
    }

    /// Returns true if a seed at this place, along and across, touches a moth that has reared.
    pub fn stings(&self, seed: DVec2, reach: f64) -> bool {
        (-1.0..Self::LENGTH + 1.0).contains(&(seed.x - self.start))
            && self
                .moths(seed.x)
                .any(|moth| moth.rearing > 0.5 && moth.place.distance(seed) < STING_RADIUS + reach)
    }
}
