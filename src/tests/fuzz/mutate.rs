//! The mutations of bytes, lists and text that all targets share.

use fastrand::Rng;

/// Words that have a special meaning in a name, a path, a table or a controls file.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "", " ", "a", "A", "a b", "a 2", "2", "2.0", "007", "on", "On a", "on_a", "loop", "loop_a", "state",
    "frame", "track", "win", "true", "NaN", "left", "LEFT", "é", "e\u{301}", "İ", "ß", "ΟΔΟΣ", "שלום",
    "猫", "🙂", "=a", "'=a", "'", "-a", "\"", "a,b", "a;b", "a|b", "a@1", "a:1", "#", "%d", "a\\b", "a/b",
    ".", "../a", "<a&", "a\nb", "a\rb", "\t", "\u{a0}", "\u{feff}", "\u{200b}", "\u{2028}", "\u{1a}",
    "\u{1b}[2J", "\0", "sep=;",
];

/// Numbers at and beside the ends of each type's range and of each limit.
#[rustfmt::skip]
pub(super) const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "-1", "16", "17", "255", "256", "1000", "8192", "8193", "10800", "65535", "65536",
    "86400", "10000000", "100000000", "2147483648", "4294967295", "4294967296", "9223372036854775807",
    "18446744073709551615", "99999999999999999999999", "-0.0", "0.001", "0.1", "0.5", "29.97",
    "16.0000001", "1e-320", "1e39", "1e308", "1e999", "nan", "inf", "-inf", "0x10", "1_0",
];

pub(super) fn pick<T: Clone>(items: &[T], random: &mut Rng) -> T {
    items[random.usize(..items.len())].clone()
}

/// Returns an awkward word to replace `old`, which may have `old` joined to it.
pub(super) fn word(old: &str, random: &mut Rng) -> String {
    match (random.u8(..16), pick(WORDS, random)) {
        (0, new) => new.repeat(pick(&[70, 201, 300, 2001], random)),
        (1, _) => old.to_uppercase(),
        (2..5, new) => format!("{old}{new}"),
        (5..7, new) => format!("{new}{old}"),
        (_, new) => new.to_owned(),
    }
}

/// Drops, repeats, swaps or cuts off items.
pub(super) fn list<T: Clone>(items: &mut Vec<T>, random: &mut Rng) {
    if items.is_empty() {
        return;
    }
    let [at, other] = [(); 2].map(|()| random.usize(..items.len()));
    let end = items.len().min(at + pick(&[1, 1, 1, 2, 8], random));
    match random.u8(..7) {
        0 | 1 => drop(items.drain(at..end)),
        2 | 3 => drop(items.splice(other..other, items[at..end].to_vec())),
        4 | 5 => items.swap(at, other),
        _ => items.truncate(at),
    }
}

/// Changes a byte, and keeps the length.
pub(super) fn byte(bytes: &mut [u8], random: &mut Rng) {
    let any = random.u8(..);
    let bit = 1 << random.u8(..8);
    if let Some(byte) = random.choice(bytes) {
        let above = byte.wrapping_add(1);
        let below = byte.wrapping_sub(1);
        *byte = pick(&[0, 1, 0x7F, 0xFF, any, *byte ^ bit, above, below], random);
    }
}

pub(super) fn bytes(bytes: &mut Vec<u8>, random: &mut Rng) {
    if random.u8(..3) == 0 { list(bytes, random) } else { byte(bytes, random) }
}

/// Changes an aligned little-endian number of four or eight bytes.
pub(super) fn field(bytes: &mut [u8], random: &mut Rng) {
    let small = random.u32(..8);
    let float = pick(NUMBERS, random).parse().unwrap_or(-1e300);
    if random.u8(..4) == 0 {
        let new =
            pick(&[small.into(), u64::MAX, u64::MAX - 7, 1 << 32, f64::to_bits(float)], random);
        random.choice(bytes.as_chunks_mut().0).into_iter().for_each(|old| *old = new.to_le_bytes());
    } else if let Some(field) = random.choice(bytes.as_chunks_mut().0) {
        let old = u32::from_le_bytes(*field);
        let near = old.wrapping_add_signed(pick(&[-8, -1, 1, 8], random));
        let choices = [small, small, near, near, u32::MAX, 1 << 31, (float as f32).to_bits()];
        *field = pick(&choices, random).to_le_bytes();
    }
}

/// Changes a text file as an editor or a slip might: its lines, letters, line endings or encoding.
pub(super) fn text(file: &mut Vec<u8>, random: &mut Rng) {
    let mut text = String::from_utf8_lossy(file).into_owned();
    let marked = format!("{}{text}", pick(&["", "\u{feff}"], random));
    *file = match random.u8(..9) {
        0 => return bytes(file, random),
        1 | 2 => {
            let mut lines = Vec::from_iter(text.split_inclusive('\n'));
            list(&mut lines, random);
            lines.concat().into()
        }
        3 | 4 => {
            let at = text.floor_char_boundary(random.usize(..=text.len()));
            text.insert_str(at, &word("", random));
            text.into()
        }
        5 => marked.replace('\n', pick(&["\r", "\r\n", "\n\n", " \n"], random)).into(),
        6 => encoding_rs::WINDOWS_1252.encode(&text).0.into(),
        7 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    };
}
