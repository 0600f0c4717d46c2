//! Numbers each different item, in the order in which they come.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashTable};

pub(super) struct Numbering<T> {
    pub items: Vec<T>,
    /// Each number is beside its item's hash, so that growing the table reads no item.
    table: HashTable<(u32, u32)>,
    hasher: DefaultHashBuilder,
}

impl<T: Hash + Eq> Numbering<T> {
    pub(super) fn new() -> Self {
        Self { items: Vec::new(), table: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }

    pub(super) fn number(&mut self, item: T) -> u32 {
        let Self { items, table, hasher } = self;
        // The table takes bits from both ends.
        let widen = |hash: u32| u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let hash = hasher.hash_one(&item) as u32;
        let is_same = |&(other, at): &(u32, u32)| other == hash && items[at as usize] == item;
        let entry = table.entry(widen(hash), is_same, |&(hash, _)| widen(hash));
        let (_, number) = *entry.or_insert((hash, items.len() as u32)).get();
        if number as usize == items.len() {
            items.push(item);
        }
        number
    }
}
