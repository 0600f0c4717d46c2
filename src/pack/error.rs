//! The error of every operation on a pack. It always names a file.

use std::io;
use std::path::{Path, PathBuf};

use super::limits::FORMAT_VERSION;
use crate::support::text::one_line;

/// Why a pack could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operating system refused.
    #[error("{}: {cause}", one_line(&path.to_string_lossy()))]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// A file is damaged, or holds what the format does not allow.
    #[error("{}: {cause}", one_line(&path.to_string_lossy()))]
    #[non_exhaustive]
    Invalid {
        /// The file or folder.
        path: PathBuf,
        /// The place in the file, and what is wrong there.
        cause: String,
    },
    /// The pack's files went away while it was open. It has to be opened again.
    #[error("{}: the pack can no longer be read; its card or drive may have been removed, or a file cut short", path.display())]
    #[non_exhaustive]
    Lost {
        /// The pack's folder.
        path: PathBuf,
    },
    /// A later release wrote the pack.
    #[error(
        "{}: format version {version} is newer than this Mutoscope reads ({FORMAT_VERSION}); update Mutoscope",
        path.display()
    )]
    #[non_exhaustive]
    NewerFormat {
        /// The file that names the version.
        path: PathBuf,
        /// The version that it names.
        version: u64,
    },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn invalid(path: &Path, cause: impl Into<String>) -> Self {
        Self::Invalid { path: path.to_owned(), cause: cause.into() }
    }

    /// Returns the message, without the file's path if the error is `Invalid`.
    pub(super) fn cause(self) -> String {
        match self {
            Self::Invalid { cause, .. } => cause,
            other => other.to_string(),
        }
    }

    pub(super) fn check_version(path: &Path, version: u64) -> Result<()> {
        match version {
            0 => Err(Self::invalid(path, "there is no format version 0")),
            _ if version <= FORMAT_VERSION.into() => Ok(()),
            _ => Err(Self::NewerFormat { path: path.to_owned(), version }),
        }
    }
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { path: path.to_owned(), cause })
    }
}

/// Fails with the first of the faults, if there is one.
pub(super) fn first_fault(faults: impl IntoIterator<Item = Error>) -> Result<()> {
    faults.into_iter().next().map_or(Ok(()), Err)
}
