//! Keeps compaction and deletion away from a tier while anything is adding to it.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use crate::pack::Pack;
use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::check_tier_name;
use crate::pack::storage::{LOCK, TIERS, tier_folder};

/// The system releases it when the process ends, however that comes about.
pub(crate) struct TierLock {
    tier: String,
    _file: File,
}

impl TierLock {
    /// For adding frames. Any number of writers may hold it.
    pub(crate) fn shared(pack: &Pack, tier: &str) -> Result<Self> {
        Self::take(pack, tier, File::try_lock_shared, "is being compacted or dropped")
    }

    /// For deleting files.
    pub(crate) fn sole(pack: &Pack, tier: &str) -> Result<Self> {
        Self::take(pack, tier, File::try_lock, "is being written by another command")
    }

    pub(crate) fn tier(&self) -> &str {
        &self.tier
    }

    fn take(
        pack: &Pack,
        tier: &str,
        lock: fn(&File) -> std::result::Result<(), TryLockError>,
        refusal: &str,
    ) -> Result<Self> {
        check_tier_name(tier).map_err(|cause| Error::invalid(pack.path(), cause))?;
        if tier == LOCK {
            return Err(Error::invalid(
                pack.path(),
                "a tier that is written to cannot be named lock",
            ));
        }
        let folder = pack.path().join(tier_folder(tier));
        for folder in [&pack.path().join(TIERS), &folder] {
            refuse_link(folder)?;
            fs::create_dir_all(folder).at(folder)?;
        }
        let file = open_lock_file(&folder)?;
        // Some network file systems cannot lock. That is no reason to refuse the work.
        if let Err(TryLockError::WouldBlock) = lock(&file) {
            let cause = format!("tier {tier} {refusal}; try again when that has finished");
            return Err(Error::invalid(pack.path(), cause));
        }
        Ok(Self { tier: tier.to_owned(), _file: file })
    }
}

/// Whether a command is writing to any tier. Its commits would ruin a pack that took this one's place.
pub(super) fn is_being_written(pack: &Path) -> bool {
    let tiers = fs::read_dir(pack.join(TIERS)).into_iter().flatten().flatten();
    let mut locks =
        tiers.map(|tier| tier.path().join(LOCK)).filter(|lock| lock.is_file()).flat_map(File::open);
    locks.any(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock)))
}

pub(super) fn open_lock_file(folder: &Path) -> Result<File> {
    let path = folder.join(LOCK);
    refuse_link(&path)?;
    File::options().read(true).write(true).create(true).truncate(false).open(&path).at(&path)
}

/// A pack from elsewhere must not be able to aim writing or deleting at another place.
fn refuse_link(path: &Path) -> Result<()> {
    match path.is_symlink() {
        true => Err(Error::invalid(path, "is a link, and nothing is written through one")),
        false => Ok(()),
    }
}
