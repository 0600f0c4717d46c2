//! The names of a pack's files, and the one way to their bytes.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use super::error::{At, Error, Result};

pub(super) const MANIFEST: &str = "manifest.toml";
pub(super) const GRAPH: &str = "graph.bin";
pub(super) const SOUNDS: &str = "sounds";
pub(super) const TIERS: &str = "tiers";
pub(super) const LOCK: &str = "lock";

pub(super) fn tier_folder(tier: &str) -> PathBuf {
    Path::new(TIERS).join(tier)
}

pub(super) fn sound_file(sound: u32) -> PathBuf {
    Path::new(SOUNDS).join(format!("{sound:04}.wav"))
}

pub(super) fn segment_file(tier: &str, number: u32) -> PathBuf {
    tier_folder(tier).join(format!("{number:08}.index"))
}

pub(super) fn shard_file(tier: &str, number: u32) -> PathBuf {
    tier_folder(tier).join(format!("{number:08}.shard"))
}

pub(super) struct Folder {
    /// As the user gave it, for messages.
    path: PathBuf,
    resolved: PathBuf,
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), resolved: path.canonicalize().at(path)? })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn name(&self) -> String {
        self.resolved.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn has(&self, file: impl AsRef<Path>) -> bool {
        self.resolved.join(file).symlink_metadata().is_ok()
    }

    /// For writers and `verify`. A reader never lists a folder.
    pub(super) fn list(&self, folder: impl AsRef<Path>) -> Vec<PathBuf> {
        let entries =
            std::fs::read_dir(self.resolved.join(&folder)).into_iter().flatten().flatten();
        let mut files: Vec<_> =
            entries.map(|entry| folder.as_ref().join(entry.file_name())).collect();
        files.sort();
        files
    }

    /// Refuses a link that leaves the pack, and a pipe or device, which could block for ever.
    pub(super) fn file(&self, file: impl AsRef<Path>) -> Result<File> {
        let path = self.path.join(&file);
        let resolved = self.resolved.join(&file).canonicalize().at(&path)?;
        if !resolved.starts_with(&self.resolved) {
            return Err(Error::invalid(&path, "links to a place outside the pack"));
        }
        if !resolved.is_file() {
            return Err(Error::invalid(&path, "is not a plain file"));
        }
        File::open(resolved).at(&path)
    }

    pub(super) fn map(&self, file: impl AsRef<Path>) -> Result<Mapped> {
        let path = self.path.join(&file);
        let file = self.file(file)?;
        // SAFETY: the format never changes a byte once it is written: files are immutable or
        // append-only. Every value read from a map is checked before it is used as an index.
        #[expect(unsafe_code)]
        let map = unsafe { Mmap::map(&file) }.at(&path)?;
        Ok(Mapped { path, map })
    }
}

/// A mapped file. It holds no file descriptor, so any number may be open.
pub(super) struct Mapped {
    path: PathBuf,
    map: Mmap,
}

impl Mapped {
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.map
    }

    pub(super) fn invalid(&self, cause: impl Into<String>) -> Error {
        Error::invalid(&self.path, cause)
    }

    /// Asks the system to bring bytes into memory. Call it from a thread that may wait.
    pub(super) fn prefetch(&self, range: Range<usize>) {
        let Some(bytes) = self.map.get(range.start..range.end.min(self.map.len())) else { return };
        #[cfg(unix)]
        let _ = self.map.advise_range(memmap2::Advice::WillNeed, range.start, bytes.len());
        #[cfg(not(unix))]
        for byte in bytes.iter().step_by(4096) {
            std::hint::black_box(*byte);
        }
    }
}
