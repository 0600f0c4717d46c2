//! Links a pack's files into another folder. They are copied only if the file system cannot link them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::pack::error::{At, Result};
use crate::pack::storage::MANIFEST;
use crate::support::atomic::{link_or_copy, sync_folder};

/// Links every file except the manifest, those that `to` has already, and those that are `left_out`.
pub(super) fn link_pack(from: &Path, to: &Path, left_out: &HashSet<PathBuf>) -> Result<()> {
    for entry in walkdir::WalkDir::new(from).contents_first(true) {
        let entry = entry.map_err(io::Error::from).at(from)?;
        let inner = entry.path().strip_prefix(from).unwrap_or(entry.path());
        let path = to.join(inner);
        if entry.file_type().is_dir() {
            fs::create_dir_all(&path).and_then(|()| sync_folder(&path)).at(&path)?;
        } else if inner != Path::new(MANIFEST) && !path.exists() && !left_out.contains(inner) {
            let linked = fs::create_dir_all(path.parent().unwrap_or(to));
            linked.and_then(|()| link_or_copy(entry.path(), &path)).at(&path)?;
        }
    }
    Ok(())
}
