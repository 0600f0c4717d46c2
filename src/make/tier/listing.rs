//! Reorders and drops a pack's tiers, and says how much disk space there is for one.

use std::path::Path;

use anyhow::{Result, anyhow};

use crate::pack::write::{Commit, HeldPack, TierLock};
use crate::pack::{Pack, Tier, unlisted_tiers};
use crate::support::text::quoted;

/// The share of the free space that a job may plan to take, since its size is only an estimate.
const USABLE_SHARE: f64 = 0.9;

pub(crate) fn named_tier<'a>(pack: &'a Pack, name: &str) -> Result<&'a Tier> {
    pack.tier(name).ok_or_else(|| {
        let names: Vec<&str> = pack.tiers().iter().map(|tier| tier.listing.name.as_str()).collect();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        anyhow!("{} has no tier {}; it has {names}", pack.path().display(), quoted(name))
    })
}

pub(crate) struct DiskSpace {
    pub free: u64,
    /// The part of the free bytes that a job may plan to take.
    pub usable: u64,
}

pub(crate) fn disk_space(pack: &Pack) -> DiskSpace {
    // Some network file systems do not report their free space.
    let free = fs4::available_space(pack.path()).unwrap_or(u64::MAX);
    DiskSpace { free, usable: (free as f64 * USABLE_SHARE) as u64 }
}

pub(crate) fn prefer(path: &Path, name: &str) -> Result<()> {
    let pack = HeldPack::open(path, &[name])?;
    named_tier(&pack, name)?;
    Ok(Commit::begin(TierLock::shared(&pack, name)?)?.prefer()?)
}

/// Returns the bytes and the number of frames that dropping the tier would delete. A folder that the manifest
/// does not list can be dropped too, since a kill or a full disk can leave one.
pub(crate) fn measure_for_drop(pack: &Pack, name: &str) -> Result<(u64, u32)> {
    if unlisted_tiers(pack.path(), pack.manifest())?.iter().any(|(unlisted, _)| unlisted == name) {
        return Ok((0, 0));
    }
    let size = named_tier(pack, name)?.measure(0..pack.graph().about().frames);
    Ok((size.bytes, size.frames))
}

pub(crate) fn drop_tier(pack: Pack, name: &str) -> Result<()> {
    let lock = TierLock::sole(&pack, name)?;
    // Windows cannot delete a file that is mapped.
    drop(pack);
    Ok(Commit::begin(lock)?.drop_tier()?)
}
