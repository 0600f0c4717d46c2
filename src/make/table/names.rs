//! Numbers distinct strings in the order of their arrival. Unlike an `IndexSet<String>` it keeps them
//! in one buffer, at a few bytes each beyond their text, since a table may have 100 million states.

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;

#[derive(Default)]
pub(super) struct Names {
    text: String,
    ends: Vec<usize>,
    table: HashTable<u32>,
    hasher: RandomState,
}

impl Names {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, number: u32) -> &str {
        slice(&self.text, &self.ends, number)
    }

    pub(super) fn find(&self, name: &str) -> Option<u32> {
        self.table.find(self.hasher.hash_one(name), |&number| self.get(number) == name).copied()
    }

    /// Works like `find`, but "2.0" also finds "2", since pandas writes a column with gaps as floats.
    pub(super) fn find_target(&self, name: &str) -> Option<u32> {
        let whole = || name.strip_suffix(".0").filter(|digits| digits.parse::<i64>().is_ok());
        self.find(name).or_else(|| self.find(whole()?))
    }

    /// Adds a name that is not there yet, and returns its number.
    pub(super) fn add(&mut self, name: &str) -> u32 {
        let number = self.ends.len() as u32;
        self.text.push_str(name);
        self.ends.push(self.text.len());
        let Self { text, ends, table, hasher } = self;
        table.insert_unique(hasher.hash_one(name), number, |&other| {
            hasher.hash_one(slice(text, ends, other))
        });
        number
    }
}

fn slice<'a>(text: &'a str, ends: &[usize], number: u32) -> &'a str {
    let start = number.checked_sub(1).map_or(0, |previous| ends[previous as usize]);
    &text[start..ends[number as usize]]
}
