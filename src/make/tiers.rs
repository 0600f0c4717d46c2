//! Reorders, drops and compacts a pack's tiers, and checks that there is disk space for one.

use anyhow::{Result, anyhow, bail};
use indicatif::DecimalBytes;

use super::order::in_play_order;
use crate::pack::write::{Commit, TierLock, TierWriter};
use crate::pack::{FrameReader, Pack, State, Tier};
use crate::support::progress::Progress;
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

/// Fails if `bytes` are over `limit` or would not fit on the disk, with the bytes that would and a message.
pub(super) fn check_room(pack: &Pack, bytes: u64, limit: Option<u64>) -> Result<(), (u64, String)> {
    // Some network file systems do not say.
    let free = fs4::available_space(pack.path()).unwrap_or(u64::MAX);
    let usable = (free as f64 * USABLE_SHARE) as u64;
    let refusal = |room: String| {
        format!("{}: about {} will not fit in {room}", pack.path().display(), DecimalBytes(bytes))
    };
    match limit.filter(|&limit| limit < usable) {
        Some(limit) if bytes > limit => {
            Err((limit, refusal(format!("the limit of {}", DecimalBytes(limit)))))
        }
        None if bytes > usable => Err((
            usable,
            refusal(format!(
                "the {} that its disk has free, with a tenth to spare",
                DecimalBytes(free)
            )),
        )),
        _ => Ok(()),
    }
}

pub(crate) fn prefer(pack: &Pack, name: &str) -> Result<()> {
    named_tier(pack, name)?;
    let lock = TierLock::shared(pack, name)?;
    Ok(Commit::begin(pack.path())?.prefer(&lock)?)
}

pub(crate) fn drop_tier(pack: Pack, name: &str) -> Result<()> {
    let (lock, commit) = (TierLock::sole(&pack, name)?, Commit::begin(pack.path())?);
    // Windows cannot delete a file that is mapped.
    drop(pack);
    Ok(commit.drop_tier(lock)?)
}

/// Copies each tier's frames into new shards, in the order of play, and deletes everything else.
pub(crate) fn compact(pack: Pack, progress: &dyn Progress) -> Result<()> {
    pack.check_graph()?;
    let graph = pack.graph();
    let frame = |state: u32| graph.frame(State(state)).ok();
    let order = in_play_order(
        graph.states().len(),
        graph.checked_edges()?,
        graph.about().frames as usize,
        frame,
    );
    let (path, mut unlisted) = (pack.path().to_owned(), Vec::new());
    for (name, has_index) in pack.unlisted_tiers() {
        match has_index {
            true => progress.warning(&format!(
                "{}: the manifest does not list tier {name}, so its folder is left as it is",
                path.display()
            )),
            false => unlisted.push(name),
        }
    }
    let listed = pack.tiers().iter().map(|tier| tier.listing.name.clone());
    let locks: Vec<_> = listed
        .chain(unlisted)
        .map(|name| TierLock::sole(&pack, &name))
        .collect::<Result<_, _>>()?;
    // Windows cannot delete a file that is mapped.
    drop(pack);
    for lock in locks {
        // Opened under the lock, so that no frame can have come since.
        let pack = Pack::open(&path)?;
        match pack.tier(lock.tier()) {
            None => Commit::begin(&path)?.drop_tier(lock)?,
            Some(tier) => {
                let writer = copy(&pack, tier, &lock, &order, progress)?;
                drop(pack);
                writer.finish_as_whole()?;
            }
        }
    }
    Ok(())
}

fn copy(
    pack: &Pack,
    tier: &Tier,
    lock: &TierLock,
    order: &[u32],
    progress: &dyn Progress,
) -> Result<TierWriter> {
    let name = lock.tier();
    tier.check_index()?;
    if tier.has_unknown_codec() {
        bail!(
            "{}: tier {name} has frames in a later release's codec; update Mutoscope",
            pack.path().display()
        );
    }
    // What an earlier try left behind may be taking the room that this one needs.
    Commit::begin(pack.path())?.sweep(lock)?;
    let (bytes, count) = tier.measure(pack.graph().about().frames);
    check_room(pack, bytes, None).map_err(|(_, cause)| {
        anyhow!("{cause}; compaction copies tier {name} before it deletes anything")
    })?;
    progress.stage(&format!("Compacting tier {name}"), Some(count.into()));
    let (mut reader, mut writer) =
        (FrameReader::default(), TierWriter::extending(pack, lock, tier.size())?);
    for &frame in order {
        let advice = |cause| {
            anyhow!(
                "{cause}; replace it with `render --tier {name} --frames {frame} --redo`, and compact again"
            )
        };
        if let Some(jpeg) = reader.read_from(pack, name, frame).map_err(advice)? {
            writer.append(frame, jpeg)?;
            progress.advance(1)?;
        }
    }
    Ok(writer)
}
