//! The nudge: how far to shift a patch for a state that stands a little way from where it was drawn.

use bytemuck::{Pod, Zeroable};

use super::limits::NUDGED;

/// The limit on a shift, as a share of the picture's width or height. No fit can be trusted beyond it.
const LONGEST_SHIFT: f32 = 0.125;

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
    pub paints_out: u32,
}

impl Nudge {
    /// The stored value of a patch that has yet to be fitted. A fit that failed is stored as zeros.
    pub(super) const NOT_FITTED: Self = Self { slopes: [[f32::NAN; 2]; NUDGED], paints_out: 0 };

    pub(super) fn if_fitted(self) -> Option<Self> {
        self.slopes.as_flattened().iter().all(|slope| slope.is_finite()).then_some(self)
    }

    /// True if the patch moves with the variable at this position in the graph's list of nudged variables.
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
