//! Resolves paths through links and `..`, and checks whether they lead into a pack.

use std::fs::File;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail};
use same_file::{Handle, is_same_file};

use super::atomic::folder_of;

/// True if the folder has the two files that every pack has.
pub(crate) fn is_pack(folder: &Path) -> bool {
    ["manifest.toml", "graph.bin"].iter().all(|name| folder.join(name).is_file())
}

/// Fails if the path lies inside a pack, or is a link into one.
pub(crate) fn check_outside_packs(path: &Path) -> Result<()> {
    // Missing folders on the way would be created too, even if `..` then leads out of them.
    let on_the_way =
        path.ancestors().skip(1).take_while(|folder| !Path::new(".").join(folder).exists());
    for made in on_the_way.chain([path]) {
        refuse_within(path, resolve(made).ancestors().skip(1))?;
    }
    match path.file_name() {
        Some(_) => refuse_within(path, resolve(folder_of(path)).ancestors()),
        None => Ok(()),
    }
}

pub(super) fn refuse_within<'a>(
    path: &Path,
    mut folders: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    match folders.find(|folder| is_pack(folder)) {
        Some(pack) => bail!(
            "{}: would be written inside the pack {}; name a place outside it",
            path.display(),
            pack.display()
        ),
        None => Ok(()),
    }
}

/// Returns the path with no link or `..` left in it. Its last components need not exist.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let mut existing = path.ancestors().filter_map(|start| {
            Some((Path::new(".").join(start).canonicalize().ok()?, path.strip_prefix(start).ok()?))
        });
        let Some((mut resolved, rest)) = existing.next() else { break };
        for part in rest.components() {
            match part {
                Component::ParentDir => drop(resolved.pop()),
                part => resolved.push(part),
            }
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
        // `canonicalize` does not follow a link to a file that does not exist yet.
        match resolved.read_link() {
            Ok(target) => path = resolved.with_file_name(target),
            Err(_) => return resolved,
        }
    }
    path
}

/// True if both paths lead to one regular file. Pipes are ruled out first, since opening one would block.
pub(crate) fn is_same_plain_file(one: &Path, other: &Path) -> bool {
    one.is_file() && other.is_file() && is_same_file(one, other).unwrap_or(false)
}

/// True if `path` still names the open file.
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    let open = file.try_clone().and_then(Handle::from_file);
    open.is_ok_and(|open| Handle::from_path(path).is_ok_and(|named| named == open))
}
