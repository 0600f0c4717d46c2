//! The shape of the canyon's floor, which the physics, the scene and the sounds all take from here.

use super::course::{Course, Fork, Gap};

const DESCENT: f64 = 0.07;
const HALF_WIDTH: f64 = 3.3;
const RAMP: [f64; 2] = [4.0, 0.8];

/// Smoothstep: returns 0 up to `from`, 1 from `to` on, and a smooth blend between. `to` may be the lower.
pub(super) fn ease(from: f64, to: f64, value: f64) -> f64 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Returns 1 inside the range, and fades to 0 over a distance of `edge` outside it.
pub(super) fn within([from, to]: [f64; 2], edge: f64, value: f64) -> f64 {
    ease(from - edge, from, value) * ease(to + edge, to, value)
}

/// Returns the x of the canyon's centre line.
pub(super) fn centre(along: f64) -> f64 {
    4.2 * (along / 19.0 + 0.4).sin() + 3.0 * (along / 47.0 + 2.0).sin()
}

/// Returns the y of the floor, ignoring ramps, banks and ledges.
pub(super) fn datum(along: f64) -> f64 {
    -DESCENT * along
}

impl Course {
    /// Returns the distance beyond the nearest edge of the track, which is negative on the track.
    pub fn overstep(&self, along: f64, across: f64) -> f64 {
        let island = self.fork_at(along).map_or(f64::NEG_INFINITY, |fork| {
            // A fork's island rises out of the floor behind its prow, and sinks back at its tail.
            let width = 2.9 * within([4.0, Fork::LENGTH - 7.0], 7.0, along - fork.start);
            width * ease(-0.5, 1.5, along - fork.start) - 1.6 - across.abs()
        });
        (across.abs() - self.half_width(along)).max(island)
    }

    pub fn half_width(&self, along: f64) -> f64 {
        let widening = |fork: &Fork| within([2.0, Fork::LENGTH - 6.0], 8.0, along - fork.start);
        HALF_WIDTH + 1.1 * self.forks.iter().map(widening).sum::<f64>()
    }

    /// Returns the floor's height above the datum, ignoring chasms.
    pub fn relief(&self, along: f64, across: f64) -> f64 {
        let bank = 0.55 * ease(-0.7, 1.6, self.overstep(along, across));
        let ramp = |gap: &Gap| {
            let [length, height] = RAMP;
            let climbed = along - gap.start + length;
            let is_on = (0.0..length + Gap::LENGTH / 2.0).contains(&climbed);
            f64::from(is_on)
                * height
                * (climbed / length).min(1.0).powi(2)
                * ease(1.9, 1.2, (across - gap.ramp).abs())
        };
        self.terrace(along, across) + bank.max(self.gaps.iter().map(ramp).sum())
    }

    /// Returns the height of the pool's lane, which climbs to a ledge, drops to flat water and ends in rapids.
    pub fn terrace(&self, along: f64, across: f64) -> f64 {
        let Some(fork) = self.fork_at(along).filter(|fork| fork.has_pool) else { return 0.0 };
        let past = along - fork.start;
        let height = match past < Fork::LEDGE {
            true => 0.55 * (past / Fork::LEDGE).powi(2),
            false => {
                (DESCENT * (past - Fork::OUTFLOW) + 0.2)
                    * ease(Fork::LENGTH - 2.0, Fork::OUTFLOW, past)
            }
        };
        height * ease(-0.8, 0.8, across * fork.side)
    }

    /// Returns the depth of the water, which is zero on dry ground.
    pub fn water(&self, along: f64, across: f64) -> f64 {
        let channel = 1.5 * (along / 5.5 + 2.2).sin() + 0.5 * (along / 2.3).sin();
        let spread = 1.9 + 0.6 * (along / 3.7).sin();
        let creeks: f64 =
            self.creeks.iter().map(|&[from, to]| within([from + 3.0, to - 3.0], 4.0, along)).sum();
        let creek = 0.24 * creeks * ease(spread, 0.3 * spread, (across - channel).abs());
        let pool = self.fork_at(along).filter(|fork| fork.has_pool).map_or(0.0, |fork| {
            let past = along - fork.start;
            let depth = 0.22 + 0.9 * ease(Fork::OUTFLOW + 1.0, Fork::OUTFLOW - 3.0, past);
            // The pool reaches past the track to the wall, where the waterfall comes down.
            let outer = 4.4 + 4.0 * within([Fork::LEDGE + 3.0, Fork::OUTFLOW - 2.0], 3.0, past);
            let fade = 0.7f64.max(past - Fork::LENGTH + 3.0);
            depth
                * within([Fork::LEDGE + 0.7, Fork::LENGTH - 3.0], fade, past)
                * within([1.8, outer - 0.9], 1.0, across * fork.side)
        });
        creek.max(pool)
    }

    /// Returns the density of the grass, from 0 to 1. A value above 1 means tall grass.
    pub fn grass(&self, along: f64, across: f64) -> f64 {
        let patches = (along / 4.1 + 1.7 * (across / 2.1 + along / 9.0).sin()).sin()
            + 0.6 * (across * 0.9 - along / 6.7).cos();
        let verge = ease(-1.2, 0.4, self.overstep(along, across));
        let meadow = ease(self.finish - 2.0, self.finish + 1.0, along);
        let thicket = self.fork_at(along).filter(|fork| !fork.has_pool).map_or(0.0, |fork| {
            2.0 * within([Fork::LEDGE, Fork::OUTFLOW - 1.0], 2.0, along - fork.start)
                * ease(0.0, 1.0, across * fork.side)
        });
        // Bare ground shows a hazard's edge, and lets a swarm be seen.
        let near_gap = |gap: &Gap| within([-RAMP[0] - 0.5, Gap::LENGTH], 1.5, along - gap.start);
        let gaps = self.gaps.iter().map(near_gap);
        let roosts = self.roosts.iter().map(|roost| within([-2.0, 7.0], 2.0, along - roost.start));
        let bare = gaps.chain(roosts).fold(0.0, f64::max) * (1.0 - verge);
        let cover = ease(0.0, 0.9, patches).max(verge).max(meadow).max(thicket);
        cover
            * (1.0 - bare)
            * (1.0 - within(self.cave, 1.0, along))
            * ease(0.07, 0.02, self.water(along, across))
    }
}
