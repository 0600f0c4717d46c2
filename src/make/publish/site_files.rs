//! A site's files as they are made, in the work folder. All but the page are named by their content.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::support::atomic::folder_of;

pub(super) const PAGE: &str = "index.html";
pub(super) const DATA: &str = "data";
/// The number of hexadecimal digits of a hash in a name.
pub(super) const DIGITS: usize = 16;

pub(super) struct SiteFiles {
    pub folder: PathBuf,
    /// The size of each file in bytes, by its name.
    pub sizes: BTreeMap<String, u64>,
}

pub(super) fn hash_of(content: &[u8]) -> String {
    blake3::hash(content).to_hex()[..DIGITS].to_owned()
}

/// Names the folder of the player's modules after their names and texts, which come in order of name. The
/// modules import each other by name, so they cannot be named by their content themselves.
pub(super) fn name_of_modules<Text: serde::Serialize>(modules: &[(Text, Text)]) -> Result<String> {
    Ok(format!("{DATA}/{}", hash_of(&serde_json::to_vec(modules)?)))
}

impl SiteFiles {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, sizes: BTreeMap::new() }
    }

    /// Writes a file that is named by its content, and returns the name.
    pub(super) fn add(&mut self, content: &[u8], extension: &str) -> Result<String> {
        let name = format!("{DATA}/{}.{extension}", hash_of(content));
        self.add_as(&name, content).map(|()| name)
    }

    pub(super) fn add_as(&mut self, name: &str, content: &[u8]) -> Result<()> {
        if self.sizes.insert(name.to_owned(), content.len() as u64).is_some() {
            return Ok(());
        }
        let path = self.folder.join(name);
        let write = || {
            fs::create_dir_all(folder_of(&path))?;
            let mut file = File::create_new(&path)?;
            file.write_all(content)?;
            file.sync_all()
        };
        write().with_context(|| path.display().to_string())
    }
}
