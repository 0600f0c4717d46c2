//! Takes a pack's container apart, and puts it together again with valid checksums. It follows docs/format.md.

use fastrand::Rng;

use super::mutate;

/// The size of the header, and of each row of the table.
const ROW: usize = 32;

pub(super) struct Container {
    /// The magic bytes and the version.
    start: Vec<u8>,
    /// Each section's tag and bytes.
    pub sections: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Container {
    /// Changes a file's sections, unless an earlier mutation has ruined its table.
    pub(super) fn edit(file: &mut Vec<u8>, change: impl FnOnce(&mut Self)) {
        if let Some(mut container) = Self::read(file) {
            change(&mut container);
            *file = container.write();
        }
    }

    pub(super) fn section(&mut self, name: &str) -> Option<&mut Vec<u8>> {
        let tag = format!("{name:\0<8}").into_bytes();
        self.sections.iter_mut().find(|section| section.0 == tag).map(|section| &mut section.1)
    }

    fn read(file: &[u8]) -> Option<Self> {
        let section = |row: &[u8]| {
            let bytes = file.get(number(&row[8..16])..)?.get(..number(&row[16..24]))?;
            Some((row[..8].to_vec(), bytes.to_vec()))
        };
        let sections = table(file)?.chunks(ROW).map(section).collect::<Option<_>>()?;
        Some(Self { start: file[..12].to_vec(), sections })
    }

    fn write(&self) -> Vec<u8> {
        let mut file = vec![0; ROW * (1 + self.sections.len())];
        for (row, (tag, bytes)) in (1..).zip(&self.sections) {
            file.resize(file.len().next_multiple_of(8), 0);
            let [offset, length] = [file.len(), bytes.len()].map(|at| (at as u64).to_le_bytes());
            let checksum = crc32fast::hash(bytes).to_le_bytes();
            let fields = [&tag[..], &offset, &length, &[0; 4], &checksum].concat();
            file[ROW * row..][..ROW].copy_from_slice(&fields);
            file.extend(bytes);
        }
        let count = self.sections.len() as u32;
        let length = file.len() as u64;
        let header = [&self.start[..], &count.to_le_bytes(), &length.to_le_bytes()].concat();
        file[..header.len()].copy_from_slice(&header);
        seal(&mut file);
        file
    }
}

/// Changes a field of the header or the table, and repairs their checksum.
pub(super) fn mutate_table(file: &mut [u8], random: &mut Rng) {
    let Some(table) = table(file) else { return };
    let end = ROW + table.len();
    mutate::field(&mut file[..end], random);
    seal(file);
}

fn seal(file: &mut [u8]) {
    let Some(table) = table(file) else { return };
    let checksum = crc32fast::hash(&[&file[..28], table].concat());
    file[28..ROW].copy_from_slice(&checksum.to_le_bytes());
}

fn table(file: &[u8]) -> Option<&[u8]> {
    file.get(ROW..)?.get(..ROW * number(&file[12..16]))
}

/// Reads a little-endian number.
pub(super) fn number(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte))
}
