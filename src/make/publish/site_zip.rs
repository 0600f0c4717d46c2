//! Puts a finished site into a zip, as itch.io takes it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::site_files::SiteFiles;
use super::work_folder::WorkFolder;
use crate::support::atomic::AtomicFile;
use crate::support::output::Outputs;
use crate::support::paths::resolve;

pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip")) && !path.is_dir()
}

/// Checks that the zip may be written, and locks its name.
pub(super) fn claim(path: &Path, outputs: &mut Outputs) -> Result<WorkFolder> {
    outputs.claim(path)?;
    outputs.check_parent(path)?;
    let work = WorkFolder::take(WorkFolder::beside(&resolve(path)), path)?;
    (!work.is_unfinished).then(|| outputs.check_free(path)).transpose()?;
    Ok(work)
}

/// Writes the zip beside the site's files, under a temporary name.
pub(super) fn write(files: &SiteFiles, shown: &Path) -> Result<AtomicFile> {
    let write = || {
        let pending = AtomicFile::in_folder(&files.folder, ".partial")?;
        let file = BufWriter::new(File::create(pending.path())?);
        let mut file = DeferredErrors { file, position: 0, error: None };
        let mut zip = ZipWriter::new(&mut file);
        for name in files.sizes.keys() {
            zip.start_file(name, SimpleFileOptions::default())?;
            zip.write_all(&fs::read(files.folder.join(name))?)?;
        }
        zip.finish()?.flush()?;
        file.error.map_or(Ok(pending), Err)
    };
    write().with_context(|| shown.display().to_string())
}

/// A file that keeps its first error for later, because `ZipWriter` prints to stderr if it meets one on drop.
struct DeferredErrors {
    file: BufWriter<File>,
    position: u64,
    error: Option<io::Error>,
}

impl DeferredErrors {
    fn attempt(&mut self, step: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if self.error.is_none() {
            self.error = step(&mut self.file).err();
        }
    }
}

impl Write for DeferredErrors {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|file| file.write_all(bytes));
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(BufWriter::flush);
        Ok(())
    }
}

impl Seek for DeferredErrors {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let mut position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(step) | SeekFrom::End(step) => {
                self.position.saturating_add_signed(step)
            }
        };
        self.attempt(|file| file.seek(to).map(|reached| position = reached));
        self.position = position;
        Ok(position)
    }
}
