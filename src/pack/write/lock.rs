//! The locks that keep a pack from being replaced, and a tier from being deleted, while a job uses it. The
//! system releases each lock when its process ends, however that comes about.
//!
//! Some network file systems cannot lock. Commands that only add frames still run there, since each commit
//! checks what it assumed. Commands that delete are refused.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::check_tier_name;
use crate::pack::storage::{Folder, GRAPH, LOCK, TIERS, tier_folder};
use crate::pack::{Pack, partial};
use crate::support::paths::is_at;

type Locked = Result<(), TryLockError>;

/// An open pack that no other command can replace until this value is dropped.
pub(crate) struct HeldPack {
    pack: Pack,
    _graph: GraphLock,
    _tiers: Vec<TierLock>,
}

/// A shared lock on the graph's file. Every pack has that file, so taking the lock writes nothing.
struct GraphLock {
    pack: PathBuf,
    file: File,
    header: Option<[u8; 32]>,
}

/// A lock on one tier. It also keeps the pack from being replaced.
#[derive(Clone)]
pub(crate) struct TierLock {
    tier: String,
    locks: Arc<(GraphLock, File)>,
}

impl HeldPack {
    /// Opens and holds the pack. Those of `tiers` that exist are also kept from being dropped or compacted.
    pub(crate) fn open(path: &Path, tiers: &[&str]) -> Result<Self> {
        let pack = Pack::open(path)?;
        let graph = GraphLock::take(&pack)?;
        let existing = tiers.iter().filter(|name| pack.tier(name).is_some());
        let tiers = existing.map(|name| TierLock::shared(&pack, name)).collect::<Result<_>>()?;
        Ok(Self { pack: pack.refreshed().unwrap_or(pack), _graph: graph, _tiers: tiers })
    }
}

impl Deref for HeldPack {
    type Target = Pack;

    fn deref(&self) -> &Pack {
        &self.pack
    }
}

impl GraphLock {
    /// Takes the lock, and then looks for a replacement in progress. `Staging` takes its own lock and then
    /// looks for this one, so at least one of the two sees the other.
    fn take(pack: &Pack) -> Result<Self> {
        let path = pack.path();
        let file = pack.folder.file(GRAPH)?;
        let is_locked = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        if is_locked
            || [path, &path.canonicalize().at(path)?].into_iter().any(partial::is_in_use)
            || pack.check_in_place().is_err()
        {
            let cause = "another command is replacing it; try again when that has finished";
            return Err(Error::invalid(path, cause));
        }
        let header = pack.graph().container().mapped().bytes().first_chunk().copied();
        Ok(Self { pack: path.to_owned(), file, header })
    }
}

impl TierLock {
    /// Locks the tier for adding frames. Any number of writers may hold this lock.
    pub(crate) fn shared(pack: &Pack, tier: &str) -> Result<Self> {
        let (lock, locked) = Self::take(pack, tier, File::try_lock_shared)?;
        if let Err(TryLockError::WouldBlock) = locked {
            let cause = "is being compacted or dropped; try again when that has finished";
            return Err(Error::invalid(pack.path(), format!("tier {tier} {cause}")));
        }
        Ok(lock)
    }

    /// Locks the tier for deleting files. No other command can then write to it.
    pub(crate) fn sole(pack: &Pack, tier: &str) -> Result<Self> {
        let (lock, locked) = Self::take(pack, tier, File::try_lock)?;
        let busy = format!("tier {tier} is being written by another command");
        locked.map(|()| lock).map_err(|error| refusal(pack.path(), error, &busy))
    }

    pub(crate) fn tier(&self) -> &str {
        &self.tier
    }

    pub(super) fn pack(&self) -> &Path {
        &self.locks.0.pack
    }

    /// Checks that the pack's files are still those that were locked. No lock stops `mv`, `cp` or `rm`.
    pub(crate) fn check(&self) -> Result<()> {
        let (GraphLock { pack, file, header }, tier_file) = &*self.locks;
        let folder = pack.join(tier_folder(&self.tier));
        if !is_at(file, &pack.join(GRAPH)) || Folder::open(pack)?.header(GRAPH) != *header {
            let cause = "has been replaced since this job began; run it again";
            return Err(Error::invalid(pack, cause));
        } else if !is_at(tier_file, &folder.join(LOCK)) && !is_at(tier_file, &folder) {
            let cause = format!("tier {} has been deleted since this job began", self.tier);
            return Err(Error::invalid(pack, cause + "; run it again"));
        }
        Ok(())
    }

    fn take(pack: &Pack, tier: &str, lock: fn(&File) -> Locked) -> Result<(Self, Locked)> {
        check_tier_name(tier).map_err(|cause| Error::invalid(pack.path(), cause))?;
        if tier == LOCK {
            let cause = "a tier that is written to cannot be named lock";
            return Err(Error::invalid(pack.path(), cause));
        }
        let graph = GraphLock::take(pack)?;
        refuse_link(&pack.path().join(TIERS))?;
        let (file, locked) = lock_folder(&pack.path().join(tier_folder(tier)), lock)?;
        Ok((Self { tier: tier.to_owned(), locks: Arc::new((graph, file)) }, locked))
    }
}

/// Fails unless it is certain that no job holds the pack.
pub(super) fn check_unheld(pack: &Path) -> Result<()> {
    let path = pack.join(GRAPH);
    if !path.is_file() {
        return Ok(());
    }
    // NFS locks a file exclusively only if it is open for writing. Other file systems accept either mode.
    let file = File::options().write(true).open(&path).or_else(|_| File::open(&path));
    let locked = file.at(&path)?.try_lock();
    locked.map_err(|error| refusal(pack, error, "another command is rendering into it"))
}

/// Creates the folder and its lock file, and tries to lock that file.
pub(crate) fn lock_folder(folder: &Path, lock: fn(&File) -> Locked) -> Result<(File, Locked)> {
    let path = folder.join(LOCK);
    // The previous holder may delete the file after it is opened here and before it is locked, so this retries.
    for _ in 0..3 {
        refuse_link(folder)?;
        refuse_link(&path)?;
        fs::create_dir_all(folder).at(folder)?;
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let (file, opened) = match options.open(&path) {
            // If the disk is too full even for an empty file, nobody can hold a lock file. The folder itself is
            // then locked, so that space can still be freed.
            Err(error)
                if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) =>
            {
                (File::open(folder).map_err(|_| error).at(&path)?, folder)
            }
            file => (file.at(&path)?, &*path),
        };
        let locked = lock(&file);
        if locked.is_err() || is_at(&file, opened) {
            return Ok((file, locked));
        }
    }
    Err(Error::invalid(&path, "is deleted as soon as it is made"))
}

pub(super) fn refusal(pack: &Path, error: TryLockError, busy: &str) -> Error {
    let cause = match error {
        TryLockError::WouldBlock => format!("{busy}; try again when that has finished"),
        TryLockError::Error(cause) => format!(
            "cannot be locked, so it may be in use, and nothing is deleted: {cause}; use a disk that has locks, or delete it yourself"
        ),
    };
    Error::invalid(pack, cause)
}

/// Refuses a symbolic link, by which a pack from elsewhere could direct writes or deletions outside itself.
fn refuse_link(path: &Path) -> Result<()> {
    match path.is_symlink() {
        true => Err(Error::invalid(path, "is a link, and nothing is written through one")),
        false => Ok(()),
    }
}
