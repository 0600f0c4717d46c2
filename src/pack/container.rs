//! Reads a container, the layout that a pack's binary files share: a header, a table, then sections.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::de::DeserializeOwned;

use super::error::{Error, Result};
use super::storage::Mapped;

pub(super) const ALIGNMENT: usize = 8;
const MAX_SECTIONS: usize = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    pub magic: [u8; 8],
    pub version: u32,
    pub section_count: u32,
    pub file_length: u64,
    pub reserved: u32,
    pub checksum: u32,
}

impl Header {
    /// Computes the checksum of the table and of the header's fields before `checksum`.
    pub(super) fn checksum_with(&self, table: &[Section]) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&bytemuck::bytes_of(self)[..std::mem::offset_of!(Self, checksum)]);
        hasher.update(bytemuck::cast_slice(table));
        hasher.finalize()
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Section {
    pub tag: [u8; 8],
    pub offset: u64,
    pub length: u64,
    pub reserved: u32,
    pub checksum: u32,
}

impl Section {
    pub(super) fn tag(name: &str) -> [u8; 8] {
        let mut tag = [0; 8];
        tag[..name.len()].copy_from_slice(name.as_bytes());
        tag
    }

    fn range(&self) -> Range<usize> {
        self.offset as usize..(self.offset + self.length) as usize
    }

    fn name(&self) -> String {
        let length = self.tag.iter().position(|&byte| byte == 0).unwrap_or(self.tag.len());
        self.tag[..length].escape_ascii().to_string()
    }
}

pub(super) struct Container {
    file: Mapped,
    version: u32,
    table: Vec<Section>,
}

impl Container {
    /// Reads the header and the table, and no section.
    pub(super) fn open(file: Mapped, magic: &[u8; 8]) -> Result<Self> {
        let bytes = file.bytes();
        let Some((header, rest)) = bytes.split_at_checked(size_of::<Header>()) else {
            return Err(file.invalid("is cut short inside its header"));
        };
        let header: Header = bytemuck::pod_read_unaligned(header);
        if header.magic != *magic {
            return Err(file.invalid(format!("does not begin with {}", magic.escape_ascii())));
        }
        Error::check_version(file.path(), header.version.into())?;
        let count = header.section_count as usize;
        let table: Vec<Section> = (count <= MAX_SECTIONS)
            .then(|| rest.get(..count * size_of::<Section>()))
            .flatten()
            .map(bytemuck::pod_collect_to_vec)
            .filter(|table| header.checksum_with(table) == header.checksum)
            .ok_or_else(|| file.invalid("the header is damaged or cut short"))?;
        if header.file_length != bytes.len() as u64 {
            let found = bytes.len();
            let wanted = header.file_length;
            return Err(file.invalid(format!("has {found} bytes, but was written with {wanted}")));
        }
        let mut end = table_end(count) as u64;
        for section in &table {
            let in_order = section.offset >= end && section.offset % ALIGNMENT as u64 == 0;
            end = section.offset.saturating_add(section.length);
            if !in_order || end > header.file_length {
                return Err(file.invalid(format!("section {} is out of place", section.name())));
            }
        }
        Ok(Self { file, version: header.version, table })
    }

    pub(super) fn version(&self) -> u32 {
        self.version
    }

    /// Returns the digest of the table, which holds the checksum of every section.
    pub(super) fn digest(&self) -> blake3::Hash {
        blake3::hash(bytemuck::cast_slice(&self.table))
    }

    /// Lists each section's name and bytes.
    pub(super) fn sections(&self) -> impl Iterator<Item = (String, &[u8])> {
        self.table.iter().map(|section| (section.name(), &self.file.bytes()[section.range()]))
    }

    pub(super) fn mapped(&self) -> &Mapped {
        &self.file
    }

    pub(super) fn invalid(&self, cause: impl Into<String>) -> Error {
        self.file.invalid(cause)
    }

    /// Finds a section of `count` items, or of any number if that is None. An absent section gives None.
    pub(super) fn find<T: Pod>(
        &self,
        name: &str,
        count: Option<usize>,
    ) -> Result<Option<Array<T>>> {
        let Some(section) = self.section(name) else { return Ok(None) };
        let length = section.range().len();
        if length % size_of::<T>() != 0 || count.is_some_and(|n| n != length / size_of::<T>()) {
            return Err(self.invalid(format!("section {name} has the wrong length, {length}")));
        }
        Ok(Some(Array { range: section.range(), item: std::marker::PhantomData }))
    }

    pub(super) fn require<T: Pod>(&self, name: &str, count: Option<usize>) -> Result<Array<T>> {
        self.find(name, count)?.ok_or_else(|| self.invalid(format!("section {name} is missing")))
    }

    pub(super) fn items<T: Pod>(&self, array: &Array<T>) -> &[T] {
        // The cast is aligned: a map starts on a page, and `open` and `find` checked the offset and the length.
        bytemuck::cast_slice(&self.file.bytes()[array.range.clone()])
    }

    /// Parses a section as JSON, after checking its length and its checksum.
    pub(super) fn json<T: DeserializeOwned>(&self, name: &str, most_bytes: usize) -> Result<T> {
        let json = self.items(&self.require::<u8>(name, None)?);
        if json.len() > most_bytes {
            let limit = most_bytes >> 20;
            return Err(
                self.invalid(format!("section {name} is larger than the limit of {limit} MiB"))
            );
        }
        self.check_section(name)?;
        serde_json::from_slice(json)
            .map_err(|error| self.invalid(format!("section {name}: {error}")))
    }

    /// Finds a list that has `rows` rows, or any number if `rows` is None. Returns None if the list is absent.
    pub(super) fn find_list<T: Pod>(
        &self,
        [ends, items]: [&str; 2],
        rows: Option<usize>,
    ) -> Result<Option<List<T>>> {
        let Some(ends) = self.find(ends, rows)? else { return Ok(None) };
        Ok(Some(List { ends, items: self.require(items, None)? }))
    }

    pub(super) fn require_list<T: Pod>(&self, [ends, items]: [&str; 2]) -> Result<List<T>> {
        Ok(List { ends: self.require(ends, None)?, items: self.require(items, None)? })
    }

    pub(super) fn rows<T: Pod>(&self, list: &List<T>) -> ListRows<'_, T> {
        ListRows { ends: self.items(&list.ends), items: self.items(&list.items) }
    }

    pub(super) fn check_section(&self, name: &str) -> Result<()> {
        self.section(name).map_or(Ok(()), |section| self.check(section))
    }

    /// Checks every byte that `open` did not: all sections, known or not, and the padding.
    pub(super) fn verify(&self) -> Vec<Error> {
        let bytes = self.file.bytes();
        let mut faults: Vec<_> = self.table.iter().filter_map(|s| self.check(s).err()).collect();
        let ends = self.table.iter().map(|section| section.range().end);
        let starts = self.table.iter().map(|section| section.range().start);
        for (from, to) in
            [table_end(self.table.len())].into_iter().chain(ends).zip(starts.chain([bytes.len()]))
        {
            if bytes[from..to].iter().any(|&byte| byte != 0) {
                faults.push(self.invalid(format!("the padding at byte {from} is not zero")));
            }
        }
        faults
    }

    fn section(&self, name: &str) -> Option<&Section> {
        self.table.iter().find(|section| section.tag == Section::tag(name))
    }

    fn check(&self, section: &Section) -> Result<()> {
        if crc32fast::hash(&self.file.bytes()[section.range()]) == section.checksum {
            return Ok(());
        }
        Err(self.invalid(format!("section {} does not match its checksum", section.name())))
    }
}

/// Where a container keeps an array of `T`.
pub(super) struct Array<T> {
    range: Range<usize>,
    item: std::marker::PhantomData<T>,
}

/// Where a container keeps rows of varying length: one array has each row's end, and the other all the items.
pub(super) struct List<T> {
    ends: Array<u64>,
    items: Array<T>,
}

/// The rows of a list.
#[derive(Clone, Copy)]
pub(crate) struct ListRows<'a, T> {
    /// For each row, the number of items up to its end.
    pub ends: &'a [u64],
    pub items: &'a [T],
}

impl<'a, T> ListRows<'a, T> {
    /// Returns None if there is no such row, or if the row runs outside the items.
    pub(crate) fn row(&self, row: usize) -> Option<&'a [T]> {
        let start = if row == 0 { 0 } else { *self.ends.get(row - 1)? };
        self.items.get(start.try_into().ok()?..(*self.ends.get(row)?).try_into().ok()?)
    }
}

pub(super) fn table_end(section_count: usize) -> usize {
    size_of::<Header>() + section_count * size_of::<Section>()
}
