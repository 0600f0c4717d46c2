//! A packed graph's table: a row of numbers for each state, in blocks whose columns take only the bits
//! that they need. Any cell is read in constant time.

use bytemuck::{Pod, Zeroable};

use super::container::{Array, Container};
use super::description::Description;
use super::error::Result;
use super::tag;

pub(crate) const BLOCK_STATES: usize = 512;
pub(super) const MOST_BITS: u8 = 32;

/// One column of one block. Its words hold `listed` values, and then a code for each state.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Strip {
    pub first_word: u32,
    pub listed: u16,
    /// The width of each code.
    pub bits: u8,
    pub reserved: u8,
    /// The value of the first code past the list. Each further code adds the column's step.
    pub base: f64,
}

/// The position of each column in a row. The edges come first.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub outcome: usize,
    pub frame: usize,
    pub shots: usize,
    pub first_gain: usize,
    pub first_value: usize,
    pub count: usize,
}

impl Layout {
    pub(super) fn of(about: &Description) -> Self {
        let outcome = about.controls as usize;
        let frame = outcome + 1;
        let shots = frame + 1;
        let first_gain = shots + 1;
        let first_value = first_gain + about.loops.len();
        let count = first_value + about.variables.len();
        Self { outcome, frame, shots, first_gain, first_value, count }
    }
}

pub(super) struct Columns {
    pub layout: Layout,
    pub steps: Array<f64>,
    strips: Array<Strip>,
    words: Array<u64>,
}

impl Columns {
    pub(super) fn open(file: &Container, about: &Description) -> Result<Self> {
        let layout = Layout::of(about);
        let blocks = (about.states as usize).div_ceil(BLOCK_STATES);
        Ok(Self {
            layout,
            steps: file.require(tag::STEPS, Some(layout.count))?,
            strips: file.require(tag::STRIPS, Some(blocks.saturating_mul(layout.count)))?,
            words: file.require(tag::WORDS, None)?,
        })
    }

    /// Returns None if the cell's strip runs outside its section.
    pub(super) fn cell(&self, file: &Container, state: usize, column: usize) -> Option<f64> {
        let strip =
            file.items(&self.strips).get(state / BLOCK_STATES * self.layout.count + column)?;
        let words = file.items(&self.words).get(strip.first_word as usize..)?;
        let (listed, codes) = words.split_at_checked(strip.listed.into())?;
        let bits = usize::from(strip.bits);
        let mut code = 0;
        if strip.bits > MOST_BITS {
            return None;
        } else if bits > 0 {
            let first = state % BLOCK_STATES * bits;
            let [low, high] = [first, first + bits - 1].map(|bit| codes.get(bit / 64).copied());
            let both = u128::from(low?) | u128::from(high?) << 64;
            code = (both >> (first % 64)) as u64 & ((1 << bits) - 1);
        }
        Some(match listed.get(code as usize) {
            Some(&value) => f64::from_bits(value),
            None => {
                strip.base + (code - listed.len() as u64) as f64 * file.items(&self.steps)[column]
            }
        })
    }
}
