//! Stores tables of whole numbers and lists of floats in few bytes. assets/web/columns.js reads them, and
//! docs/site.md describes them.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;

use super::range_coder::RangeEncoder;

/// The byte with which a column begins.
#[derive(Clone, Copy)]
enum Kind {
    Constant,
    Differences,
    /// The differences are range coded.
    Guided,
    /// Each value is range coded as a step along one of a few trails.
    Trails,
}

/// What the values of a column go with.
#[derive(Clone, Copy)]
pub(super) struct Guide {
    /// An earlier column, whose differences say how large this one's will be.
    pub column: usize,
    /// True if the values are several rising sequences that take turns, as the edges of a lattice's line are.
    /// Each sequence is a *trail*.
    pub has_trails: bool,
}

/// The number of classes into which `class_of` sorts differences.
const CLASSES: usize = 11;
/// The contexts of steps come first. Two such sets follow, for the choice of a trail.
const CONTEXTS: usize = CLASSES * CLASSES;
const TRAILS: usize = 3;
/// A value this far from its trail begins a new one, in place of the oldest.
const LONGEST_STEP: u32 = 16;

/// Stores a table one column after another. A column with a guide is range coded if that takes fewer bytes than
/// its deflated differences would.
pub(super) fn by_columns(
    table: &[i32],
    width: usize,
    guide_of: impl Fn(usize) -> Option<Guide>,
) -> Vec<u8> {
    let column = |first| Vec::from_iter(table.iter().skip(first).step_by(width).copied());
    let columns = Vec::from_iter((0..width).map(column));
    let mut bytes = Vec::new();
    for (at, values) in columns.iter().enumerate() {
        if values.iter().all(|&value| value == values[0]) {
            bytes.push(Kind::Constant as u8);
            push_zigzag(&mut bytes, values.first().copied().unwrap_or(0).into());
            continue;
        }
        let mut plain = vec![Kind::Differences as u8];
        differences(values).for_each(|difference| push_zigzag(&mut plain, difference.into()));
        let coded = guide_of(at).map(|guide| range_coded(values, guide, &columns));
        bytes.extend(coded.filter(|coded| coded.len() < deflated_length(&plain)).unwrap_or(plain));
    }
    bytes
}

fn differences(values: &[i32]) -> impl Iterator<Item = i32> {
    values.iter().zip([0].iter().chain(values)).map(|(value, last)| value.wrapping_sub(*last))
}

fn deflated_length(bytes: &[u8]) -> usize {
    let mut deflater = DeflateEncoder::new(Vec::new(), Compression::default());
    deflater.write_all(bytes).and_then(|()| deflater.finish()).map_or(usize::MAX, |it| it.len())
}

/// Sorts a difference by its sign and its number of bits.
fn class_of(difference: i32) -> usize {
    let bits = (32 - difference.unsigned_abs().leading_zeros()).min(5) as usize;
    if difference < 0 { 5 + bits } else { bits }
}

fn range_coded(values: &[i32], guide: Guide, columns: &[Vec<i32>]) -> Vec<u8> {
    let mut encoder = RangeEncoder::new(3 * CONTEXTS);
    let push = if guide.has_trails { push_trails } else { push_guided };
    push(&mut encoder, values, &columns[guide.column]);
    let coded = encoder.finish();
    let mut bytes = vec![if guide.has_trails { Kind::Trails } else { Kind::Guided } as u8];
    push_zigzag(&mut bytes, guide.column as i64);
    push_zigzag(&mut bytes, coded.len() as i64);
    [bytes, coded].concat()
}

fn context_of(first: i32, second: i32) -> usize {
    CLASSES * class_of(first) + class_of(second)
}

fn push_guided(encoder: &mut RangeEncoder, values: &[i32], guides: &[i32]) {
    let mut last = 0;
    for (own, of_guide) in differences(values).zip(differences(guides)) {
        encoder.push(own, context_of(last, of_guide));
        last = own;
    }
}

fn push_trails(encoder: &mut RangeEncoder, values: &[i32], guides: &[i32]) {
    // Each trail is the row at which it was last seen, the latest first. Before the first row all cells are zero.
    let mut trails = [-1; TRAILS];
    let mut chosen = 0;
    for row in 0..values.len() as i32 {
        let since = |cells: &[i32], trail: i32| {
            cells[row as usize].wrapping_sub(usize::try_from(trail).map_or(0, |at| cells[at]))
        };
        let context = context_of(row - trails[1], since(guides, trails[0]));
        let set = if chosen > 0 { 2 } else { 1 };
        let distance = |&at: &usize| since(values, trails[at]).unsigned_abs();
        chosen = (0..TRAILS).min_by_key(distance).unwrap_or(0);
        encoder.push(chosen as i32, CONTEXTS * set + context);
        let trail = trails[chosen];
        let step = since(values, trail);
        encoder.push(step, context_of(row - trail, since(guides, trail)));
        let replaced = if step.unsigned_abs() < LONGEST_STEP { chosen } else { TRAILS - 1 };
        trails.copy_within(..replaced, 1);
        trails[0] = row;
    }
}

/// Stores a table whose rows are records of i32 and f32.
pub(super) fn records<T: bytemuck::NoUninit>(rows: &[T]) -> Vec<u8> {
    by_columns(bytemuck::cast_slice(rows), size_of::<T>() / size_of::<i32>(), |_| None)
}

/// Stores floats exactly. Each is given by how far its bits are from those of a guess, which continues the straight
/// line through the two floats before it.
pub(super) fn floats(values: &[f64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut earlier = [0.0; 2];
    for &value in values {
        let guess: f64 = 2.0 * earlier[1] - earlier[0];
        let guess = if guess.is_finite() { guess } else { 0.0 };
        push_zigzag(&mut bytes, value.to_bits().wrapping_sub(guess.to_bits()) as i64);
        earlier = [earlier[1], value];
    }
    bytes
}

fn push_zigzag(bytes: &mut Vec<u8>, number: i64) {
    let mut zigzag = (number << 1 ^ number >> 63) as u64;
    while zigzag > 0x7f {
        bytes.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    bytes.push(zigzag as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// tests/web/columns.test.js decodes the same bytes, and must get this table.
    #[test]
    fn a_table_is_stored_as_the_browser_reads_it() {
        let noise = |row: i32, below: i32| (row * row * 7919 % 10_007) % below;
        let row = |at: i32| {
            let rising = 3_000_000 + at + noise(at, 9);
            let wild = if at % 97 == 5 { i32::MIN + at } else { noise(at, 40) };
            let turns = rising + 700 * noise(at, 3);
            [7, at * 1600, wild, rising, turns, if wild < 0 { wild } else { turns + noise(at, 4) }]
        };
        let table = Vec::from_iter((0..400).flat_map(row));
        let guide_of = |column: usize| {
            (column > 1).then(|| Guide { column: column - 1, has_trails: column > 3 })
        };
        let bytes = by_columns(&table, 6, guide_of);
        assert!(bytes == include_bytes!("../../../tests/cases/table.bin"));
    }
}
