//! Where a site's files go: into a folder or a zip. All but the page are named by their content.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::output::{Outputs, PendingFile};

pub(super) const PAGE: &str = "index.html";
const DATA: &str = "data";
const DIGITS: usize = 16;

pub(super) struct SiteFiles {
    path: PathBuf,
    outputs: Outputs,
    zip: Option<(ZipWriter<BufWriter<File>>, PendingFile)>,
    /// The bytes of each file, by its name.
    sizes: BTreeMap<String, u64>,
    /// In a folder, those that were not there before. They go again if the site is not finished.
    created: Vec<PathBuf>,
}

pub(crate) fn is_zip(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("zip")) && !path.is_dir()
}

/// The name of a file or folder with this content, less any extension.
pub(super) fn name_of(content: &[u8]) -> String {
    format!("{DATA}/{}", &blake3::hash(content).to_hex()[..DIGITS])
}

impl SiteFiles {
    pub(super) fn create(path: &Path, mut outputs: Outputs) -> Result<Self> {
        let zip = if is_zip(path) {
            let pending = outputs.file(path)?;
            let file = File::create(pending.path()).with_context(|| path.display().to_string())?;
            Some((ZipWriter::new(BufWriter::new(file)), pending))
        } else {
            outputs.folder(path).map(|()| None)?
        };
        let (sizes, created) = Default::default();
        Ok(Self { path: path.to_owned(), outputs, zip, sizes, created })
    }

    /// Returns the file's name.
    pub(super) fn add(&mut self, content: &[u8], extension: &str) -> Result<String> {
        let name = format!("{}.{extension}", name_of(content));
        self.add_as(&name, content).map(|()| name)
    }

    pub(super) fn add_as(&mut self, name: &str, content: &[u8]) -> Result<()> {
        if self.sizes.insert(name.to_owned(), content.len() as u64).is_some() {
            return Ok(());
        }
        let Some((zip, _)) = &mut self.zip else {
            let path = self.path.join(name);
            self.created.extend(Some(path.clone()).filter(|path| !path.exists()));
            return self.outputs.write_in_folder(&path, content);
        };
        let started = zip.start_file(name, SimpleFileOptions::default()).map_err(Into::into);
        started
            .and_then(|()| zip.write_all(content))
            .with_context(|| self.path.display().to_string())
    }

    /// The page comes last, so that a site which is being served is whole at each moment.
    /// Returns the size of each file.
    pub(super) fn finish(mut self, page: &str) -> Result<BTreeMap<String, u64>> {
        self.add_as(PAGE, page.as_bytes())?;
        self.created.clear();
        let shown = self.path.display().to_string();
        match self.zip.take() {
            Some((zip, pending)) => {
                let file = zip.finish().map_err(std::io::Error::from);
                file.and_then(|mut file| file.flush()).context(shown)?;
                pending.finish()?;
            }
            None => self.delete_earlier_files().context(shown)?,
        }
        Ok(std::mem::take(&mut self.sizes))
    }

    fn delete_earlier_files(&self) -> Result<()> {
        let data = self.path.join(DATA);
        for entry in WalkDir::new(&data).min_depth(1).max_depth(2).contents_first(true) {
            let entry = entry?;
            let inner = entry.path().strip_prefix(&data)?.to_string_lossy().replace('\\', "/");
            let (hash, rest) = inner.split_at_checked(DIGITS).unwrap_or(("?", ""));
            let is_script = rest.starts_with('/') && rest.ends_with(".js");
            let is_ours = || {
                let is_named = |content: Vec<u8>| name_of(&content).ends_with(hash);
                is_script || fs::read(entry.path()).is_ok_and(is_named)
            };
            if !hash.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                continue;
            } else if entry.file_type().is_dir() {
                // It stays if anything is left in it.
                let _ = rest.is_empty().then(|| fs::remove_dir(entry.path()));
            } else if !self.sizes.contains_key(&format!("{DATA}/{inner}")) && is_ours() {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

impl Drop for SiteFiles {
    fn drop(&mut self) {
        for file in &self.created {
            let _ = fs::remove_file(file);
            let folders = file.ancestors().skip(1).take_while(|folder| *folder != self.path);
            folders.for_each(|folder| drop(fs::remove_dir(folder)));
        }
    }
}
