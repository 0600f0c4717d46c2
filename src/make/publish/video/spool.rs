//! Holds encoded GOPs on the disk until it is known which rungs the site has room for.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

/// A file with no name, which the system deletes however the program ends.
pub(in crate::make::publish) struct Spool(Mutex<File>);

/// Where an item lies in the spool.
#[derive(Clone, Copy)]
pub(super) struct Spooled {
    start: u64,
    pub bytes: u64,
}

impl Spool {
    pub(in crate::make::publish) fn in_folder(folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).with_context(|| folder.display().to_string())?;
        Ok(Self(Mutex::new(file)))
    }

    pub(super) fn put(&self, item: &[u8]) -> Result<Spooled> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(item).context("the video cannot be stored beside the site")?;
        Ok(Spooled { start, bytes: item.len() as u64 })
    }

    pub(super) fn get(&self, Spooled { start, bytes }: Spooled) -> Result<Vec<u8>> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut item = vec![0; bytes as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut item)?;
        Ok(item)
    }
}
