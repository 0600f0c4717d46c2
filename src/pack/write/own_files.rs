//! The names that a writer gives to a pack's files. No other file in a pack is ever deleted.

use std::io;
use std::path::Path;

use crate::pack::check_tier_name;
use crate::pack::storage::{BUILT, DROPPED, GRAPH, LOCK, MANIFEST, RULES, SCENE, SOUNDS, TIERS};
use crate::support::own_files::{self, is_numbered};

/// The file in `tiers` to which a new manifest is written before it is renamed into place.
pub(super) const PENDING_MANIFEST: &str = "manifest.pending";

/// True if a pack with `sounds` sounds may have this path, which is split as for `own_files::IsOwn`.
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
                && (matches!(file, "" | LOCK | DROPPED | SCENE) || holds_frames(file))
        }
        _ => false,
    }
}

/// True if the name is that of a shard or a segment.
pub(super) fn holds_frames(name: &str) -> bool {
    is_numbered(name, 8, ".shard") || is_numbered(name, 8, ".index")
}

/// Deletes a pack. The manifest and the graph go first, so that no remains are taken for a pack.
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
