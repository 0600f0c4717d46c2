//! The files and folders that the user names as outputs. None is overwritten without `--force`, and
//! none may replace an input or lie inside a pack, even with it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::atomic::{AtomicFile, folder_of};
use super::paths::{check_outside_packs, is_pack, is_same_plain_file, refuse_within, resolve};
use super::text::inert;

/// One command's outputs, which it claims before it starts its work.
pub(crate) struct Outputs {
    force: bool,
    /// Files and packs.
    inputs: Vec<PathBuf>,
    /// Resolved.
    claimed: Vec<PathBuf>,
    /// Those that have been checked and made, each with where it leads. One may get a million files.
    folders: RefCell<HashMap<PathBuf, PathBuf>>,
}

/// An output whose path has been checked. Write to `path`, and then call `finish`.
pub(crate) struct PendingFile {
    destination: PathBuf,
    /// None for a device or a pipe, such as /dev/stdout, which is written directly.
    partial: Option<AtomicFile>,
}

impl Outputs {
    pub(crate) fn new(force: bool, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let inputs = inputs.into_iter().map(|input| input.as_ref().to_owned()).collect();
        Self { force, inputs, claimed: Vec::new(), folders: RefCell::default() }
    }

    pub(crate) fn file(&mut self, path: &Path) -> Result<PendingFile> {
        self.claim_file(path)?;
        let partial = (!is_stream(path)).then(|| AtomicFile::beside(path));
        let partial = partial.transpose().with_context(|| path.display().to_string())?;
        Ok(PendingFile { destination: path.to_owned(), partial })
    }

    pub(crate) fn optional_file(&mut self, path: Option<&Path>) -> Result<Option<PendingFile>> {
        path.map(|path| self.file(path)).transpose()
    }

    /// For a file that the caller writes in place, such as a log.
    pub(crate) fn claim_file(&mut self, path: &Path) -> Result<()> {
        self.claim(path)?;
        self.check_free(path)?;
        self.check_parent(path)
    }

    /// Fails if the folder that is to hold the file does not exist.
    pub(crate) fn check_parent(&self, path: &Path) -> Result<()> {
        match folder_of(path) {
            folder if folder.is_dir() => Ok(()),
            folder => bail!("{}: the folder {} does not exist", path.display(), folder.display()),
        }
    }

    /// Keeps this command's other outputs away from the path, and out of it.
    pub(crate) fn claim(&mut self, path: &Path) -> Result<()> {
        if is_stream(path) {
            return Ok(());
        }
        self.check_place(path)?;
        // A hard link has no trace of the pack in its path.
        let files = self.inputs.iter().filter(|input| path.is_file() && is_pack(input));
        for file in files.flat_map(WalkDir::new).flatten() {
            if is_same_plain_file(path, file.path()) {
                bail!("{}: is a link to {}; name another", path.display(), file.path().display());
            }
        }
        self.claimed.push(resolve(path));
        Ok(())
    }

    /// Makes the folder. One that already holds something needs `--force`.
    pub(crate) fn folder(&self, path: &Path) -> Result<()> {
        self.check_folder(path)?;
        if !self.force && fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
            let path = path.display();
            bail!("{path}: already exists and is not empty; add --force to write into it");
        }
        fs::create_dir_all(path).with_context(|| path.display().to_string())
    }

    /// As `check_place`, for a folder, which may not be a pack either.
    pub(crate) fn check_folder(&self, path: &Path) -> Result<()> {
        self.check_place(path)?;
        refuse_within(path, resolve(path).ancestors())
    }

    /// Writes one of the files of a `folder`. It replaces a link there, and not what that leads to.
    pub(crate) fn write_in_folder(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let (folder, mut folders) = (folder_of(path), self.folders.borrow_mut());
        let name = || path.display().to_string();
        if !folders.contains_key(folder) {
            check_outside_packs(path)?;
            fs::create_dir_all(folder).with_context(name)?;
            folders.insert(folder.to_owned(), resolve(folder));
        }
        self.check_apart(path, &folders[folder].join(path.file_name().unwrap_or_default()))?;
        AtomicFile::beside(path).and_then(|file| file.fill_unsynced(bytes, path)).with_context(name)
    }

    /// Writes to the file if one is named, and otherwise to stdout.
    pub(crate) fn write_or_print<T>(
        &mut self,
        path: Option<&Path>,
        write: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let Some(path) = path else {
            return match io::stdout().is_terminal() {
                true => write(&mut InertLines(Vec::new())),
                false => write(&mut io::stdout().lock()),
            };
        };
        self.file(path)?.write_with(write)
    }

    /// Fails if something is there that a file may not replace.
    pub(crate) fn check_free(&self, path: &Path) -> Result<()> {
        if path.is_dir() {
            bail!("{}: is a folder, but a file is to be written there", path.display());
        } else if path.is_file() && !self.force {
            bail!("{}: already exists; add --force to replace it", path.display());
        }
        Ok(())
    }

    /// Fails if the path leads into a pack, to an input or to another output.
    pub(crate) fn check_place(&self, path: &Path) -> Result<()> {
        check_outside_packs(path)?;
        self.check_apart(path, &resolve(path))
    }

    /// `place` is where the path leads.
    fn check_apart(&self, path: &Path, place: &Path) -> Result<()> {
        let (exists, shown) = (path.is_file(), path.display());
        let is_same = |other: &PathBuf| exists && is_same_plain_file(path, other);
        if self.inputs.iter().any(is_same) {
            bail!("{shown}: is named by two options, so it would replace an input; name another");
        }
        let clashes = |other: &PathBuf| place.starts_with(other) || is_same(other);
        match self.claimed.iter().find(|other| clashes(other)) {
            Some(other) => bail!("{}: is named by two options", other.display()),
            None => Ok(()),
        }
    }
}

impl PendingFile {
    pub(crate) fn path(&self) -> &Path {
        self.partial.as_ref().map_or(&self.destination, AtomicFile::path)
    }

    /// Writes all of it at once.
    pub(crate) fn fill(self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(|file| Ok(file.write_all(bytes.as_ref())?))
    }

    pub(crate) fn write_with<T>(
        self,
        write: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let named = |error: anyhow::Error| match error.is::<io::Error>() {
            true => error.context(self.destination.display().to_string()),
            false => error,
        };
        let file = fs::File::create(self.path()).map_err(Into::into);
        let result = file.and_then(|mut file| write(&mut file)).map_err(named)?;
        self.finish().map(|()| result)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let renamed = self.partial.map_or(Ok(()), |partial| partial.persist(&self.destination));
        renamed.with_context(|| self.destination.display().to_string())
    }
}

/// A terminal gets a table's control characters spelled out. A pipe or a file gets them as they are.
struct InertLines(Vec<u8>);

impl Write for InertLines {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend(bytes);
        let whole = memchr::memrchr(b'\n', &self.0).map_or(0, |end| end + 1);
        let lines = inert(&String::from_utf8_lossy(self.0.drain(..whole).as_slice()));
        io::stdout().write_all(lines.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file() && !path.is_dir()
}
