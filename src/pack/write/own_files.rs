//! The names that a writer gives to a pack's files. No other file in a pack is ever deleted.

use std::io;
use std::path::Path;

use crate::pack::check_tier_name;
use crate::pack::storage::{BUILT, DROPPED, GRAPH, LOCK, MANIFEST, RULES, SOUNDS, TIERS};
use crate::support::own_files::{self, is_numbered};

/// In `tiers`. Beside the manifest, one that a kill left would keep earlier releases from replacing the pack.
pub(super) const PENDING_MANIFEST: &str = "manifest.pending";

/// For a path as `own_files::IsOwn` takes it, in a pack with this many sounds.
pub(crate) fn is_in_pack(path: &[&str], sounds: usize) -> bool {
    match *path {
        [MANIFEST | GRAPH | RULES | BUILT]
        | [SOUNDS | TIERS, ""]
        | [TIERS, LOCK | PENDING_MANIFEST] => true,
        [SOUNDS, file] => {
            is_numbered(file, 4, ".wav")
                && file[..file.len() - 4].parse().is_ok_and(|n: usize| n < sounds)
        }
        [TIERS, tier, file] => {
            check_tier_name(tier).is_ok()
                && (matches!(file, "" | LOCK | DROPPED) || holds_frames(file))
        }
        _ => false,
    }
}

/// Whether it is the name of a shard or a segment.
pub(super) fn holds_frames(name: &str) -> bool {
    is_numbered(name, 8, ".shard") || is_numbered(name, 8, ".index")
}

/// Deletes a pack, whole or not. It stops being one before it loses anything else.
pub(super) fn delete_pack(folder: &Path) -> io::Result<()> {
    if folder.is_symlink() {
        // Windows takes a link to a folder for a folder.
        return std::fs::remove_file(folder).or_else(|_| std::fs::remove_dir(folder));
    }
    for file in [MANIFEST, GRAPH] {
        let _ = std::fs::remove_file(folder.join(file));
    }
    own_files::delete(folder, &|path| is_in_pack(path, usize::MAX))
}
