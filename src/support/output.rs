//! Files and folders that the user names as outputs. None is overwritten without `--force`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::atomic::{AtomicFile, folder_of};

/// An output whose path has been checked. Write to `path`, and then call `finish`.
pub(crate) struct PendingFile {
    destination: PathBuf,
    /// None for a device or a pipe, such as /dev/stdout, which is written directly.
    partial: Option<AtomicFile>,
}

impl PendingFile {
    pub(crate) fn new(destination: &Path, force: bool) -> Result<Self> {
        check_file(destination, force)?;
        let partial = (!is_stream(destination)).then(|| AtomicFile::beside(destination));
        let partial = partial.transpose().with_context(|| destination.display().to_string())?;
        Ok(Self { destination: destination.to_owned(), partial })
    }

    pub(crate) fn path(&self) -> &Path {
        self.partial.as_ref().map_or(&self.destination, AtomicFile::path)
    }

    /// Writes all of it at once.
    pub(crate) fn fill(self, bytes: impl AsRef<[u8]>) -> Result<()> {
        fs::write(self.path(), bytes).with_context(|| self.destination.display().to_string())?;
        self.finish()
    }

    pub(crate) fn finish(self) -> Result<()> {
        let renamed = self.partial.map_or(Ok(()), |partial| partial.persist(&self.destination));
        renamed.with_context(|| self.destination.display().to_string())
    }
}

/// Writes to the file if one is named, and otherwise to stdout.
pub(crate) fn write_or_print<T>(
    path: Option<&Path>,
    force: bool,
    write: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let Some(path) = path else { return write(&mut io::stdout().lock()) };
    let pending = PendingFile::new(path, force)?;
    let named = |error: anyhow::Error| match error.is::<io::Error>() {
        true => error.context(path.display().to_string()),
        false => error,
    };
    let file = fs::File::create(pending.path()).map_err(Into::into);
    let result = file.and_then(|mut file| write(&mut file)).map_err(named)?;
    pending.finish().map(|()| result)
}

pub(crate) fn check_file(path: &Path, force: bool) -> Result<()> {
    let folder = folder_of(path);
    if path.is_dir() {
        bail!("{}: is a folder, but a file is to be written there", path.display());
    } else if path.is_file() && !force {
        bail!("{}: already exists; add --force to replace it", path.display());
    } else if !folder.is_dir() {
        bail!("{}: the folder {} does not exist", path.display(), folder.display());
    }
    Ok(())
}

/// Makes the folder. One that already holds something needs `--force`.
pub(crate) fn prepare_folder(path: &Path, force: bool) -> Result<()> {
    if !force && fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
        bail!("{}: already exists and is not empty; add --force to write into it", path.display());
    }
    fs::create_dir_all(path).with_context(|| path.display().to_string())
}

/// Fails if two options name one file, since each would overwrite the other.
pub(crate) fn check_distinct(paths: &[Option<&Path>]) -> Result<()> {
    let files = paths.iter().flatten().filter(|path| !is_stream(path));
    let files: Vec<_> = files
        .filter_map(|path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok())
        .collect();
    match files.iter().enumerate().find(|(at, file)| files[..*at].contains(file)) {
        Some((_, file)) => bail!("{}: is named by two options", file.display()),
        None => Ok(()),
    }
}

fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file() && !path.is_dir()
}
