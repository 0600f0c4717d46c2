//! Gives a file a second name, which copies nothing where links can be made.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::pack::error::{At, Result};
use crate::pack::storage::MANIFEST;
use crate::support::atomic::sync_folder;

pub(super) fn link_or_copy(source: &Path, path: &Path) -> io::Result<()> {
    match fs::hard_link(source, path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            let mut copy = File::create_new(path)?;
            io::copy(&mut File::open(source)?, &mut copy)?;
            copy.sync_all()
        }
        linked => linked,
    }
}

/// Every file but the manifest, those that `to` has already, and those that are `left_out`.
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
