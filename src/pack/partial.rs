//! `NAME.partial`, the folder beside a pack in which its replacement is built. Replacing takes two
//! renames, and whichever command comes next undoes the first if a kill came between them.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use super::error::{Error, Result};
use super::storage::{GRAPH, LOCK, MANIFEST};
use crate::support::atomic;
use crate::support::paths::resolve;

/// The folder in which the old pack waits until the new one is in place.
pub(super) const OLD: &str = "old";

/// Returns the pack's path with `suffix` added to its name.
pub(crate) fn beside(pack: &Path, suffix: &str) -> PathBuf {
    let mut name = pack.file_name().unwrap_or_default().to_owned();
    name.push(suffix);
    pack.with_file_name(name)
}

pub(super) fn folder(pack: &Path) -> PathBuf {
    beside(pack, ".partial")
}

/// True if a command is building a pack to take this one's place.
pub(super) fn is_in_use(pack: &Path) -> bool {
    let lock = folder(pack).join(LOCK);
    let is_held = |lock: File| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock));
    lock.is_file() && File::open(lock).is_ok_and(is_held)
}

/// Moves the old pack back if a replacement was killed between its renames. The command that holds the folder's
/// lock calls `restore_old` instead.
pub(super) fn recover(pack: &Path) -> Result<()> {
    let is_broken_link = pack.is_symlink() && !pack.exists() && !is_between_renames(pack);
    let pack = &if is_broken_link { resolve(pack) } else { pack.to_owned() };
    if !is_between_renames(pack) {
        return Ok(());
    }
    // Taking the lock waits for a writer that is still running, and for another command that is recovering.
    let lock = File::options().write(true).open(folder(pack).join(LOCK));
    let _ = lock.as_ref().map(File::lock);
    restore_old(pack)
}

/// Moves the old pack back if no pack is in its place. The caller must hold the folder's lock.
pub(super) fn restore_old(pack: &Path) -> Result<()> {
    if !is_between_renames(pack) {
        return Ok(());
    }
    let old = folder(pack).join(OLD);
    atomic::rename(&old, pack).map_err(|cause| {
        let old = old.display();
        Error::invalid(pack, format!("the pack is in {old}, and must be moved back here: {cause}"))
    })
}

/// True if the old pack has been moved aside, and no pack is in its place. An old pack that has been replaced
/// does not count, since its manifest and graph are the first files to be deleted.
fn is_between_renames(pack: &Path) -> bool {
    let has_pack = |folder: &Path| [MANIFEST, GRAPH].iter().any(|file| folder.join(file).exists());
    !has_pack(pack) && has_pack(&folder(pack).join(OLD)) && folder(pack).join(LOCK).is_file()
}
