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
    /// The values are range coded, against the last rows in which the guide had nearly the same value.
    Mapped,
}

/// What the values of a column go with. Both columns must come before it.
#[derive(Clone, Copy)]
pub(super) struct Guide {
    pub column: usize,
    /// True if the values are nearly a function of the guide's, as one control's next state is of another's.
    pub is_key: bool,
    /// A column that is nearly the inverse function of that key, as steering left is of steering right.
    pub opposite: Option<usize>,
}

/// The number of classes into which `class_of` sorts differences.
const CLASSES: usize = 11;
/// The distances from a key at which the keys of earlier rows are tried, in order.
const NEARBY: [i32; 7] = [0, -1, 1, -2, 2, -3, 3];
/// The number of keys that are remembered, by their lowest bits.
const KEYS: usize = 1 << 16;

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
    let mut encoder = RangeEncoder::new(CLASSES * CLASSES);
    let guides = &columns[guide.column];
    if guide.is_key {
        push_mapped(&mut encoder, values, guides, guide.opposite.map_or(&[], |at| &columns[at]));
    } else {
        let mut last = 0;
        for (own, of_guide) in differences(values).zip(differences(guides)) {
            encoder.push(
                own,
                CLASSES * class_of(std::mem::replace(&mut last, own)) + class_of(of_guide),
            );
        }
    }
    let coded = encoder.finish();
    let mut bytes = vec![if guide.is_key { Kind::Mapped } else { Kind::Guided } as u8];
    for number in
        [guide.column as i64, guide.opposite.map_or(-1, |at| at as i64), coded.len() as i64]
    {
        push_zigzag(&mut bytes, number);
    }
    [bytes, coded].concat()
}

fn push_mapped(encoder: &mut RangeEncoder, values: &[i32], keys: &[i32], opposites: &[i32]) {
    let mut known = vec![(-1, 0); KEYS];
    for (&opposite, &key) in opposites.iter().zip(keys) {
        known[opposite as usize % KEYS] = (opposite, key);
    }
    let mut last = 0_i32;
    for (&value, &key) in values.iter().zip(keys) {
        let found = NEARBY.iter().enumerate().find_map(|(tries, &by)| {
            let near = key.wrapping_add(by);
            let (held, guess) = known[near as usize % KEYS];
            (held == near).then_some((tries, guess))
        });
        let (tries, guess) = found.unwrap_or((NEARBY.len(), last));
        encoder
            .push(value.wrapping_sub(guess), CLASSES * tries + class_of(guess.wrapping_sub(last)));
        known[key as usize % KEYS] = (key, value);
        last = value;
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
            let key = 3_000_000 + at + noise(at, 9);
            let wild = if at % 97 == 5 { i32::MIN + at } else { noise(at, 40) };
            [7, at * 1600, wild, key, key - 50 + noise(key % 100, 30), key + 50 - noise(at, 3)]
        };
        let table = Vec::from_iter((0..400).flat_map(row));
        let guide_of = |column: usize| {
            let opposite = (column == 5).then_some(4);
            (column > 1).then(|| Guide {
                column: (column - 1).min(3) / 3 * 3,
                is_key: column > 3,
                opposite,
            })
        };
        let bytes = by_columns(&table, 6, guide_of);
        assert!(bytes == include_bytes!("../../../tests/cases/table.bin"));
    }
}
