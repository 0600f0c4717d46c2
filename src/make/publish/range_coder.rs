//! An adaptive binary range coder, as LZMA has, for whole numbers. assets/web/range-coder.js decodes it.

/// The number of bits in which the chance of a zero is held.
const CHANCE_BITS: u32 = 15;
/// A chance moves by half of its error at first, and in the end by this power of two.
const SLOWEST_RATE: u32 = 7;
/// The chances of one context: whether a number is zero, its sign, and for each length of its magnitude whether it
/// is longer and what its two bits after the first are.
const CHANCES: usize = 2 + 4 * 32;

pub(super) struct RangeEncoder {
    bytes: Vec<u8>,
    low: u64,
    range: u32,
    /// Each chance, with the number of times that it has been used.
    chances: Vec<(u16, u8)>,
}

impl RangeEncoder {
    pub(super) fn new(contexts: usize) -> Self {
        let chances = vec![(1 << (CHANCE_BITS - 1), 0); contexts * CHANCES];
        Self { bytes: Vec::new(), low: 0, range: u32::MAX, chances }
    }

    /// Adds a number. It costs the fewer bits, the more the earlier numbers of its context were like it.
    pub(super) fn push(&mut self, number: i32, context: usize) {
        let first = context * CHANCES;
        self.learn(first, number != 0);
        let magnitude = number.unsigned_abs();
        let Some(length) = magnitude.checked_ilog2() else { return };
        self.learn(first + 1, number < 0);
        let of_length = |length: u32| first + 2 + 4 * length as usize;
        (0..=length).for_each(|shorter| self.learn(of_length(shorter), shorter < length));
        for place in (0..length).rev() {
            let bit = magnitude >> place & 1 == 1;
            match magnitude >> (place + 1) {
                before @ 1..4 => self.learn(of_length(length) + before as usize, bit),
                _ => self.encode(1 << (CHANCE_BITS - 1), bit),
            }
        }
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.bytes.extend((self.low as u32).to_be_bytes());
        self.bytes
    }

    fn learn(&mut self, at: usize, bit: bool) {
        let (chance, uses) = self.chances[at];
        let rate = (u32::from(uses) + 2).ilog2().min(SLOWEST_RATE);
        let new = if bit {
            chance - (chance >> rate)
        } else {
            chance + (((1 << CHANCE_BITS) - chance) >> rate)
        };
        self.chances[at] = (new, uses.saturating_add(1));
        self.encode(chance, bit);
    }

    fn encode(&mut self, chance_of_zero: u16, bit: bool) {
        let bound = (self.range >> CHANCE_BITS) * u32::from(chance_of_zero);
        self.low += u64::from(if bit { bound } else { 0 });
        self.range = if bit { self.range - bound } else { bound };
        if self.low >> 32 > 0 {
            self.low &= u64::from(u32::MAX);
            // The carry goes into the bytes that are already written.
            let _ = self.bytes.iter_mut().rev().any(|byte| {
                *byte = byte.wrapping_add(1);
                *byte > 0
            });
        }
        while self.range < 1 << 24 {
            self.bytes.push((self.low >> 24) as u8);
            self.low = (self.low & 0xff_ffff) << 8;
            self.range <<= 8;
        }
    }
}
