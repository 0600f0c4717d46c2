//! Writes a container, the layout that a pack's binary files share: a header, a table, then sections.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;

use crate::pack::container::{ALIGNMENT, Header, Section, table_end};
use crate::pack::limits::FORMAT_VERSION;

/// Writes a container of the current format version, and syncs it.
pub(crate) fn write_container(
    path: &Path,
    magic: &[u8; 8],
    sections: Vec<(&str, &[u8])>,
) -> io::Result<()> {
    write_versioned(path, magic, FORMAT_VERSION, sections)
}

/// Writes and syncs a container with any version field. Only a graph, whose field names its layout, needs this.
pub(crate) fn write_versioned(
    path: &Path,
    magic: &[u8; 8],
    version: u32,
    sections: Vec<(&str, impl Read)>,
) -> io::Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    let mut position = table_end(sections.len()) as u64;
    out.write_all(&vec![0; position as usize])?;
    let mut table = Vec::new();
    let mut buffer = vec![0; 1 << 16];
    for (name, mut content) in sections {
        let offset = position.next_multiple_of(ALIGNMENT as u64);
        out.write_all(&[0; ALIGNMENT][..(offset - position) as usize])?;
        position = offset;
        let mut hasher = crc32fast::Hasher::new();
        while let length @ 1.. = content.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
            out.write_all(&buffer[..length])?;
            position += length as u64;
        }
        let tag = Section::tag(name);
        let length = position - offset;
        table.push(Section { tag, offset, length, reserved: 0, checksum: hasher.finalize() });
    }
    let mut header = Header {
        magic: *magic,
        version,
        section_count: table.len() as u32,
        file_length: position,
        reserved: 0,
        checksum: 0,
    };
    header.checksum = header.checksum_with(&table);
    out.rewind()?;
    out.write_all(bytemuck::bytes_of(&header))?;
    out.write_all(bytemuck::cast_slice(&table))?;
    out.into_inner()?.sync_all()
}
