//! The nudge: how far to shift a patch for a state that stands a little way from where it was drawn.

use bytemuck::{Pod, Zeroable};

use super::limits::NUDGED;

/// Of the picture's width or height. No fit can be trusted further.
const LONGEST_SHIFT: f32 = 0.125;

/// For each nudged variable, how far a state is from its frame.
pub(crate) type Offset = [f32; NUDGED];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shift {
    /// To the right and down, as shares of the picture's width and height.
    pub by: [f32; 2],
    /// Whether the plate holds some of the player, which the patch paints out. That must not be laid bare.
    pub paints_out: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Nudge {
    /// For each nudged variable, the shift that one of its units makes.
    pub slopes: [[f32; 2]; NUDGED],
    /// Not zero for `Shift::paints_out`.
    pub paints_out: u32,
}

impl Nudge {
    /// How an index says that a patch has yet to be fitted. One that failed its check has zeros.
    pub(super) const NOT_FITTED: Self = Self { slopes: [[f32::NAN; 2]; NUDGED], paints_out: 0 };

    pub(super) fn if_fitted(self) -> Option<Self> {
        self.slopes.as_flattened().iter().all(|slope| slope.is_finite()).then_some(self)
    }

    /// Whether the patch follows the variable at this place in the graph's list.
    pub(crate) fn follows(&self, place: usize) -> bool {
        self.slopes[place] != [0.0; 2]
    }

    pub(crate) fn shift(&self, offset: Offset) -> Shift {
        let by = [0, 1].map(|axis| {
            let sum: f32 =
                self.slopes.iter().zip(offset).map(|(slope, offset)| slope[axis] * offset).sum();
            if sum.is_nan() { 0.0 } else { sum.clamp(-LONGEST_SHIFT, LONGEST_SHIFT) }
        });
        Shift { by, paints_out: self.paints_out != 0 }
    }
}
