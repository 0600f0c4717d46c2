//! Finds the files that a table or a script names, relative to it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use crate::support::text::quoted;

pub(crate) struct Finder {
    pub folder: PathBuf,
    /// Each folder's entries by their lower-case name. None where two of them share one.
    listings: HashMap<PathBuf, HashMap<String, Option<OsString>>>,
}

impl Finder {
    pub(crate) fn beside(file: &Path) -> Self {
        Self { folder: file.parent().unwrap_or(Path::new("")).to_owned(), listings: HashMap::new() }
    }

    pub(crate) fn find(&mut self, name: &str) -> Option<PathBuf> {
        let exact = self.folder.join(name);
        if exact.is_file() {
            return Some(exact);
        }
        self.respell(Path::new(name)).filter(|path| path.is_file())
    }

    /// A name from Windows may be in another letter case than the disk's.
    pub(crate) fn respell(&mut self, name: &Path) -> Option<PathBuf> {
        let mut path = self.folder.clone();
        for component in name.components() {
            match component {
                Component::Normal(part) if !path.join(part).exists() => {
                    let listing =
                        self.listings.entry(path.clone()).or_insert_with_key(|folder| list(folder));
                    path.push(listing.get(&part.to_string_lossy().to_lowercase())?.as_ref()?);
                }
                _ => path.push(component),
            }
        }
        Some(path)
    }

    pub(crate) fn missing(&self, name: &str) -> String {
        match self.folder.as_os_str().is_empty() || Path::new(name).is_absolute() {
            true => format!("there is no file {}", quoted(name)),
            false => format!("there is no file {} in {}", quoted(name), self.folder.display()),
        }
    }
}

fn list(folder: &Path) -> HashMap<String, Option<OsString>> {
    let mut listing = HashMap::new();
    for name in Path::new(".")
        .join(folder)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name())
    {
        listing
            .entry(name.to_string_lossy().to_lowercase())
            .and_modify(|twin| *twin = None)
            .or_insert(Some(name));
    }
    listing
}
