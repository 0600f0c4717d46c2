//! Finds the ICC profile of an MP4 or QuickTime movie, which ffprobe reports but does not give.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;

/// The most bytes of a movie's header that are searched.
const LARGEST_HEADER: u64 = 256 << 20;
/// A `colr` box that holds a profile begins with one of these, after its size.
const PROFILE_BOXES: [&[u8; 8]; 2] = [b"colrprof", b"colrrICC"];

pub(crate) fn movie_profile(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let header = movie_header(File::open(path)?)?;
    Ok(PROFILE_BOXES.iter().find_map(|name| {
        let profile = &header[memmem::find(&header, *name)? + name.len()..];
        // A profile begins with its own size.
        let size = u32::from_be_bytes(*profile.first_chunk()?);
        profile.get(..size as usize).map(<[u8]>::to_vec)
    }))
}

/// Returns the content of the `moov` box, or no bytes if the file has none.
fn movie_header(mut file: File) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    let mut start = 0_u64;
    let mut header = Vec::new();
    while start.saturating_add(16) <= length {
        let mut words = [[0; 4]; 4];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(words.as_flattened_mut())?;
        let [size, name, high, low] = words;
        let size = match u32::from_be_bytes(size) {
            0 => length - start,
            1 => u64::from(u32::from_be_bytes(high)) << 32 | u64::from(u32::from_be_bytes(low)),
            size => size.into(),
        };
        if &name == b"moov" {
            file.take(size.min(LARGEST_HEADER)).read_to_end(&mut header)?;
            break;
        }
        start = start.saturating_add(size.max(8));
    }
    Ok(header)
}
