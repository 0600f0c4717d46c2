//! Numbers combinations, and builds the rows of a joint table that choose among them.

use crate::pack::parts::Interval;
use crate::pack::write::JointTableBuilder;

/// What a look-up adds, and the row in which it goes on.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    pub add: u32,
    pub next: u32,
}

impl Link {
    pub(super) fn to(next: u32) -> Self {
        Self { add: 0, next }
    }

    pub(super) fn at_key(self, first: u32) -> Interval {
        Interval { first, add: self.add, next: self.next }
    }
}

/// Returns the link to rows that take one key from each of the lists in turn, and then go on by `links`. That has an
/// item for each combination of keys, with the last key changing fastest. A key that is in no list acts as the one before.
pub(super) fn choose(
    table: &mut JointTableBuilder,
    keys: &[Vec<u32>],
    mut links: Vec<Link>,
) -> Link {
    for keys in keys.iter().rev() {
        let row = |links: &[Link]| {
            Link::to(table.row(links.iter().zip(keys).map(|(link, &key)| link.at_key(key))))
        };
        links = links.chunks(keys.len()).map(row).collect();
    }
    links[0]
}

/// Splits a number into a digit for each count. The last digit changes fastest.
pub(super) fn digits(mut number: usize, counts: &[usize]) -> Vec<usize> {
    let mut digits = vec![0; counts.len()];
    for (digit, count) in digits.iter_mut().zip(counts).rev() {
        *digit = number % count;
        number /= count;
    }
    digits
}
