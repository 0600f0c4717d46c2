//! A set of one stage's cells, which follows a whole move at a time.

use std::ops::Range;

use super::Move;

const WORD: usize = u64::BITS as usize;

/// A bit for each cell of a stage. A cell past the stage's last word is never in the set.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct CellSet(Box<[u64]>);

impl CellSet {
    pub(crate) fn empty(cells: u32) -> Self {
        Self(vec![0; (cells as usize).div_ceil(WORD)].into())
    }

    pub(crate) fn of(cells: u32, members: impl IntoIterator<Item = u16>) -> Self {
        let mut set = Self::empty(cells);
        members.into_iter().for_each(|cell| set.insert(cell));
        set
    }

    pub(crate) fn insert(&mut self, cell: u16) {
        self.add_bits(cell.into(), 1);
    }

    pub(crate) fn contains(&self, cell: u16) -> bool {
        self.bits_from(cell.into()) & 1 == 1
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own & other != 0)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = u16> {
        self.0.iter().enumerate().flat_map(|(at, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            let rests = rests.take_while(|&rest| rest != 0);
            rests.map(move |rest| (at * WORD) as u16 + rest.trailing_zeros() as u16)
        })
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    pub(crate) fn remove_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= !other);
    }

    pub(crate) fn keep_only(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }

    /// Adds the cells that the moves lead to from `sources`, which is a set of a stage of `cells` cells.
    pub(super) fn add_targets(&mut self, sources: &Self, moves: &[Move], cells: u32) {
        for (span, each) in spans(moves, cells) {
            for (offset, mask) in words_of(span.len()) {
                let bits = sources.bits_from(span.start + offset) & mask;
                match each.step {
                    0 => self.add_bits(each.target.into(), u64::from(bits != 0)),
                    _ => self.add_bits(usize::from(each.target) + offset, bits),
                }
            }
        }
    }

    /// Adds the cells, of this set's stage of `cells` cells, from which the moves lead into `targets`.
    pub(super) fn add_sources(&mut self, targets: &Self, moves: &[Move], cells: u32) {
        for (span, each) in spans(moves, cells) {
            for (offset, mask) in words_of(span.len()) {
                let bits = match each.step {
                    0 => u64::MAX * u64::from(targets.contains(each.target)),
                    _ => targets.bits_from(usize::from(each.target) + offset),
                };
                self.add_bits(span.start + offset, bits & mask);
            }
        }
    }

    /// Returns the bits of a word's worth of cells, from `first` on.
    fn bits_from(&self, first: usize) -> u64 {
        let word = |at: usize| u128::from(self.0.get(at).copied().unwrap_or(0));
        ((word(first / WORD + 1) << WORD | word(first / WORD)) >> (first % WORD)) as u64
    }

    fn add_bits(&mut self, first: usize, bits: u64) {
        let wide = u128::from(bits) << (first % WORD);
        let words = self.0.iter_mut().skip(first / WORD);
        words.zip([wide as u64, (wide >> WORD) as u64]).for_each(|(word, bits)| *word |= bits);
    }
}

/// Lists each move with the cells that it applies to, in a stage of `cells` cells.
pub(super) fn spans(moves: &[Move], cells: u32) -> impl Iterator<Item = (Range<usize>, &Move)> {
    let ends = moves.iter().skip(1).map(|next| u32::from(next.first)).chain([cells]);
    let all = moves.iter().zip(ends);
    let all = all.map(move |(each, end)| (each.first.into()..end.min(cells) as usize, each));
    all.filter(|(span, _): &(Range<usize>, _)| !span.is_empty())
}

/// Cuts a row of `length` cells into words, and lists the offset of each with the mask of its cells.
fn words_of(length: usize) -> impl Iterator<Item = (usize, u64)> {
    let mask = move |offset: usize| u64::MAX >> (WORD - WORD.min(length - offset));
    (0..length).step_by(WORD).map(move |offset| (offset, mask(offset)))
}
