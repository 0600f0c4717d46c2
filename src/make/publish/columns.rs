//! Stores tables of whole numbers and lists of floats so that zlib packs them well. assets/web/columns.js reads them.

/// Stores each column as a byte that says whether it varies, and then its differences.
pub(super) fn by_columns(table: &[i32], width: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for first in 0..width {
        let column = table.iter().skip(first).step_by(width);
        let varies = column.clone().any(|&value| value != table[first]);
        let mut last = 0_i32;
        bytes.push(varies.into());
        for &value in column.chain([&0]).take(if varies { table.len() / width } else { 1 }) {
            push_zigzag(&mut bytes, value.wrapping_sub(std::mem::replace(&mut last, value)).into());
        }
    }
    bytes
}

/// Stores a table whose rows are records of i32 and f32.
pub(super) fn records<T: bytemuck::NoUninit>(rows: &[T]) -> Vec<u8> {
    by_columns(bytemuck::cast_slice(rows), size_of::<T>() / size_of::<i32>())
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
