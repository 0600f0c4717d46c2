//! The nudge: how far to shift a patch for a state that stands a little way from where it was drawn.

use bytemuck::{Pod, Zeroable};

use super::limits::NUDGED;

/// The limit on a shift, as a share of the picture's width or height. No fit can be trusted beyond it.
const LONGEST_SHIFT: f32 = 0.125;
/// A stored reach counts this many parts of the picture's width or height.
const REACH_STEPS: f32 = 65_536.0;

/// For each nudged variable, how far a state is from the state that its frame was drawn for.
pub(crate) type Offset = [f32; NUDGED];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shift {
    /// The distance to the right and down, as shares of the picture's width and height.
    pub by: [f32; 2],
    /// True if the patch paints out a part of the hero on the plate, which the shift must not uncover.
    pub paints_out: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Nudge {
    /// For each nudged variable, the shift that one of its units makes.
    pub slopes: [[f32; 2]; NUDGED],
    /// The stored form of `Shift::paints_out`: any value but zero is true.
    pub paints_out: u16,
    /// The longest shift along either axis, in `REACH_STEPS`. Zero sets no limit, as formats 3 to 5 have it.
    pub reach: u16,
}

impl Nudge {
    /// The stored value of a patch that has yet to be fitted. A fit that failed is stored as zeros.
    pub(super) const NOT_FITTED: Self =
        Self { slopes: [[f32::NAN; 2]; NUDGED], paints_out: 0, reach: 0 };

    pub(super) fn if_fitted(self) -> Option<Self> {
        self.slopes.as_flattened().iter().all(|slope| slope.is_finite()).then_some(self)
    }

    /// True if the patch moves with the variable at this position in the graph's list of nudged variables.
    pub(crate) fn follows(&self, place: usize) -> bool {
        self.slopes[place] != [0.0; 2]
    }

    /// Returns the nudge with a reach of at most `share` of the picture, or no nudge if that leaves none.
    pub(crate) fn within(self, share: f32) -> Self {
        let reach = (share.min(LONGEST_SHIFT) * REACH_STEPS) as u16;
        match self.reach {
            _ if reach == 0 => Self::default(),
            0 => Self { reach, ..self },
            own => Self { reach: own.min(reach), ..self },
        }
    }

    pub(crate) fn shift(&self, offset: Offset) -> Shift {
        let followed = self.share_followed(offset);
        let by = self.full_shift(offset).map(|full| match full * followed {
            share if share.is_nan() => 0.0,
            share => share.clamp(-LONGEST_SHIFT, LONGEST_SHIFT),
        });
        Shift { by, paints_out: self.paints_out != 0 }
    }

    /// Returns the share of the way to the state at this offset that the reach allows: 1 if it allows all.
    pub(crate) fn share_followed(&self, offset: Offset) -> f32 {
        let [across, down] = self.full_shift(offset).map(f32::abs);
        let reach = f32::from(self.reach) / REACH_STEPS;
        if self.reach == 0 { 1.0 } else { (reach / across.max(down)).min(1.0) }
    }

    /// Returns the shift that the slopes give, with no limit.
    pub(crate) fn full_shift(&self, offset: Offset) -> [f32; 2] {
        [0, 1].map(|axis| {
            self.slopes.iter().zip(offset).map(|(slope, offset)| slope[axis] * offset).sum()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOPES: [[f32; 2]; NUDGED] = [[0.0625, 0.03125], [0.0; 2], [0.0; 2]];

    #[test]
    fn a_released_nudge_is_limited_only_to_an_eighth_of_the_picture() {
        let stored = [bytemuck::cast_slice(&SLOPES), &1_u32.to_le_bytes()[..]].concat();
        let nudge: Nudge = bytemuck::pod_read_unaligned(&stored);
        assert_eq!(nudge.shift([1.0, 0.0, 0.0]), Shift { by: SLOPES[0], paints_out: true });
        assert_eq!(nudge.shift([-3.0, 0.0, 0.0]).by, [-0.125, -0.09375]);
    }

    #[test]
    fn a_shift_stops_at_the_reach_and_keeps_its_direction() {
        let nudge = Nudge { slopes: SLOPES, ..Nudge::default() }.within(0.03125).within(0.1);
        assert_eq!(nudge.shift([0.0; 3]).by, [0.0; 2]);
        assert_eq!(nudge.shift([0.25, 0.0, 0.0]).by, [0.015625, 0.0078125]);
        assert_eq!(nudge.shift([-4.0, 0.0, 0.0]).by, [-0.03125, -0.015625]);
        assert_eq!(nudge.shift([f32::INFINITY, 0.0, 0.0]).by, [0.0; 2]);
        assert_eq!(nudge.within(0.0), Nudge::default());
    }
}
