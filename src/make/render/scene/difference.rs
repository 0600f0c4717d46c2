//! Says where two samples differ by more than a renderer's noise.

use anyhow::Result;
use glam::Vec2;

use crate::codec::jpeg::planes_of;

/// Samples are compared in square cells of this many pixels a side.
const CELL: u32 = 4;
/// A cell differs if a colour of one pixel does by more than the first, or its mean by more than the second.
const IN_A_PIXEL: i32 = 16;
const IN_THE_MEAN: i32 = 3;

/// The cells that differ.
pub(super) struct Difference {
    /// The number of cells across and down.
    size: [u32; 2],
    differs: Vec<bool>,
}

impl Difference {
    /// Compares two JPEGs. If their sizes are not the same, they differ everywhere.
    pub(super) fn between(first: &[u8], second: &[u8]) -> Result<Self> {
        let first = planes_of(first)?.to_rgb();
        let second = planes_of(second)?.to_rgb();
        let size = <[u32; 2]>::from(first.dimensions()).map(|side| side.div_ceil(CELL));
        let count = (size[0] * size[1]) as usize;
        let mut differs = vec![first.dimensions() != second.dimensions(); count];
        let mut sums = vec![[0; 3]; count];
        for ((x, y, one), other) in first.enumerate_pixels().zip(second.pixels()) {
            let cell = (y / CELL * size[0] + x / CELL) as usize;
            for colour in 0..3 {
                let gap = i32::from(one[colour]) - i32::from(other[colour]);
                sums[cell][colour] += gap;
                differs[cell] |= gap.abs() > IN_A_PIXEL;
            }
        }
        for (differs, sums) in differs.iter_mut().zip(sums) {
            *differs |= sums.iter().any(|sum| sum.abs() > IN_THE_MEAN * (CELL * CELL) as i32);
        }
        Ok(Self { size, differs })
    }

    /// Returns the middle of each cell that differs, in shares of the picture.
    pub(super) fn places(&self) -> Vec<Vec2> {
        let size = Vec2::from(self.size.map(|side| side as f32));
        self.cells().map(|cell| (Vec2::from(cell.map(|at| at as f32)) + 0.5) / size).collect()
    }

    /// True if any cell that differs is within this many pixels of the given one, along each axis.
    pub(super) fn is_near(&self, [x, y]: [u32; 2], pixels: u32) -> bool {
        let reach = pixels / CELL;
        let around = |at: u32, side: u32| at.saturating_sub(reach)..side.min(at + reach + 1);
        let in_row =
            |y| around(x, self.size[0]).any(|x| self.differs[(y * self.size[0] + x) as usize]);
        around(y, self.size[1]).any(in_row)
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = [u32; 2]> {
        let differing = (0..).zip(&self.differs).filter(|(_, differs)| **differs);
        differing.map(|(at, _)| [at % self.size[0], at / self.size[0]])
    }
}
