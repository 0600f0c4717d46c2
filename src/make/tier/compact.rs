//! Copies each tier's frames into new shards, in the order of play, and deletes everything else.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail};

use super::listing::{disk_space, named_tier};
use super::order::{frames_in_play_order, keep_plates_together};
use crate::make::media::sequence::as_ranges;
use crate::pack::write::{Commit, Staging, TierLock, TierWriter};
use crate::pack::{FrameReader, Pack, Tier, unlisted_tiers};
use crate::support::progress::Progress;
use crate::support::text::bytes_text;

/// An allowance for the disk, which rounds the new segment and the manifest up to whole blocks.
const SPARE_BYTES: u64 = 16 << 10;
/// A render compacts its tier if over this share of the shards is unused, or if a plate and its frames lie in
/// more places than this, on average. So a render that adds little to a compacted tier copies nothing.
const MOST_UNUSED_SHARE: f64 = 0.125;
const MOST_PLACES_OF_A_PLATE: f64 = 1.5;

struct Compaction<'a> {
    path: &'a Path,
    /// Every frame number, in the order of play.
    order: Vec<u32>,
    /// Returns the bytes that may be written to the pack's disk now.
    usable_bytes: &'a dyn Fn(&Pack) -> u64,
    progress: &'a dyn Progress,
}

pub(crate) fn compact(pack: Pack, progress: &dyn Progress) -> Result<()> {
    Staging::clear_leftovers(pack.path());
    compact_within(pack, &|pack| disk_space(pack).usable, progress)
}

/// Compacts a layered tier, which a render fills in several rounds over the level. It does nothing, and returns
/// false, if that would gain little, if another command holds the tier, or if a copy does not fit on the disk.
/// The caller must hold no lock on a tier, and no open pack.
pub(crate) fn compact_if_worthwhile(
    path: &Path,
    name: &str,
    progress: &dyn Progress,
) -> Result<bool> {
    let pack = Pack::open(path)?;
    let Some(tier) = pack.tier(name).filter(|tier| tier.has_layers()) else { return Ok(false) };
    let shards = tier.shard_use();
    let shown: u64 = shards.values().map(|bytes| bytes.shown).sum();
    let total: u64 = shards.values().map(|bytes| bytes.total).sum();
    let is_wasteful = total.saturating_sub(shown) as f64 > MOST_UNUSED_SHARE * total as f64;
    let is_worthwhile = is_wasteful || tier.places_of_a_plate() > MOST_PLACES_OF_A_PLATE;
    if !is_worthwhile || disk_space(&pack).usable <= shown + index_bytes(&pack, tier) {
        return Ok(false);
    }
    let Ok(lock) = TierLock::sole(&pack, name) else { return Ok(false) };
    // The pack is opened again under the lock, so that it is known whether the tier has derived frames. A render
    // into another tier may withdraw those, so the other tiers are then locked too.
    let pack = pack.refreshed().unwrap_or(pack);
    let has_derived = pack.tier(name).is_some_and(Tier::has_origins);
    let others = pack.tiers().iter().filter(|other| has_derived && other.listing.name != name);
    let others: Result<Vec<_>, _> =
        others.map(|other| TierLock::sole(&pack, &other.listing.name)).collect();
    let Ok(_others) = others else { return Ok(false) };
    pack.check_graph()?;
    let order = frames_in_play_order(&pack)?;
    let compaction =
        Compaction { path, order, usable_bytes: &|pack| disk_space(pack).usable, progress };
    drop(pack);
    let Some(lock) = compaction.sweep(lock)? else { return Ok(false) };
    Ok(compaction.rewrite(&lock)?.is_none())
}

/// Returns the most bytes that a new index of the tier needs.
fn index_bytes(pack: &Pack, tier: &Tier) -> u64 {
    u64::from(pack.graph().about().frames) * tier.index_bytes_per_frame() + SPARE_BYTES
}

fn compact_within(
    pack: Pack,
    usable_bytes: &dyn Fn(&Pack) -> u64,
    progress: &dyn Progress,
) -> Result<()> {
    pack.check_graph()?;
    let path = pack.path().to_owned();
    let mut unlisted = Vec::new();
    for (name, may_hold_frames) in unlisted_tiers(&path, pack.manifest())? {
        match may_hold_frames {
            true => progress.warning(&format!(
                "{}: the manifest does not list tier {name}, so its folder is left as it is; `mutoscope tier drop` deletes it",
                path.display()
            )),
            false => unlisted.push(name),
        }
    }
    let names = pack.tiers().iter().map(|tier| tier.listing.name.clone()).chain(unlisted);
    let locks: Vec<_> = names.map(|name| TierLock::sole(&pack, &name)).collect::<Result<_, _>>()?;
    let compaction =
        Compaction { path: &path, order: frames_in_play_order(&pack)?, usable_bytes, progress };
    // Windows cannot delete a file that is mapped.
    drop(pack);
    // Every tier is swept first, since sweeping needs no free space and may free enough for the copying.
    let mut listed = Vec::new();
    for lock in locks {
        listed.extend(compaction.sweep(lock)?);
    }
    // One tier that does not fit should not keep the others from being compacted.
    let mut waiting = Vec::new();
    // All tiers stay locked to the end, since a render into one tier may withdraw frames from another.
    for lock in &listed {
        waiting.extend(compaction.rewrite(lock)?.map(|_| lock));
    }
    for lock in waiting {
        if let Some(needed) = compaction.rewrite(lock)? {
            bail!(
                "{}: tier {} needs about {} free for a copy of the frames that stay, before the others can be deleted; make room, or drop a tier",
                path.display(),
                lock.tier(),
                bytes_text(needed + needed / 9)
            );
        }
    }
    Ok(())
}

impl Compaction<'_> {
    /// Deletes the tier's files that no frame needs. Returns the lock if the tier still exists.
    fn sweep(&self, lock: TierLock) -> Result<Option<TierLock>> {
        // The pack is opened under the lock, so that no frame can be added after this.
        let pack = Pack::open(self.path)?;
        let name = lock.tier();
        let Some(tier) = pack.tier(name) else {
            Commit::begin(lock)?.drop_tier()?;
            return Ok(None);
        };
        tier.check_index()?;
        pack.check_codecs(tier)?;
        Commit::begin(lock.clone())?.sweep(&tier.unused_shards())?;
        Ok(Some(lock))
    }

    /// Copies the whole tier if the copy fits on the disk. Otherwise it copies the shards that hold replaced
    /// frames, as many at a time as fit. If none fits, it returns the bytes that the smallest would need.
    fn rewrite(&self, lock: &TierLock) -> Result<Option<u64>> {
        loop {
            let pack = Pack::open(self.path)?;
            let tier = named_tier(&pack, lock.tier())?;
            let shards = tier.shard_use();
            let index_bytes = index_bytes(&pack, tier);
            let usable = (self.usable_bytes)(&pack).saturating_sub(index_bytes);
            if usable > shards.values().map(|bytes| bytes.shown).sum() {
                return self.copy(pack, lock, &shards.into_keys().collect()).map(|()| None);
            }
            let wasteful = shards.into_iter().filter(|(_, bytes)| bytes.shown < bytes.total);
            let mut wasteful = Vec::from_iter(wasteful.map(|(shard, bytes)| (bytes.shown, shard)));
            wasteful.sort_unstable();
            let Some(&(least, _)) = wasteful.first() else {
                self.progress.notice(&format!(
                    "tier {} has no replaced frames, and there is no room to lay it out in the order of play",
                    lock.tier()
                ));
                return Ok(None);
            };
            let fitting = wasteful.iter().scan(0, |sum, &(shown, shard)| {
                *sum += shown;
                (*sum < usable).then_some(shard)
            });
            match HashSet::from_iter(fitting) {
                chosen if chosen.is_empty() => return Ok(Some(least + index_bytes)),
                chosen => self.copy(pack, lock, &chosen)?,
            }
        }
    }

    fn copy(&self, pack: Pack, lock: &TierLock, shards: &HashSet<u32>) -> Result<()> {
        let name = lock.tier();
        let tier = named_tier(&pack, name)?;
        let is_chosen = |&frame: &u32| tier.shard_of(frame).is_some_and(|at| shards.contains(&at));
        let mut frames = Vec::from_iter(self.order.iter().copied().filter(is_chosen));
        keep_plates_together(&mut frames, tier);
        self.progress.stage(&format!("Compacting tier {name}"), Some(frames.len() as u64));
        let mut writer = TierWriter::extending(&pack, lock, tier.size())?;
        let mut reader = FrameReader::default();
        for frame in frames {
            let advice = |cause| {
                let plate = tier.plate_of(frame);
                let is_affected = |&other: &u32| {
                    other == frame || (plate.is_some() && tier.plate_of(other) == plate)
                };
                let frames = Vec::from_iter((0..pack.graph().about().frames).filter(is_affected));
                anyhow!(
                    "{cause}; replace it with `render --tier {name} --frames {} --redo`, and compact again",
                    as_ranges(&frames)
                )
            };
            if let Some(stored) = reader.read_from(&pack, name, frame).map_err(advice)? {
                writer.store(frame, stored)?;
            }
            self.progress.advance(1)?;
        }
        drop(reader);
        Ok(writer.finish_compaction(pack, |shard| !shards.contains(&shard))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::testing::{TestPack, store_in_rounds};
    use crate::pack::verify::verify;
    use crate::pack::{AnchorMap, HeroLayers, Layer, State, StoredFrame};
    use crate::support::progress::Unwatched;

    const FRAMES: u32 = 40;
    const FRAME_BYTES: u64 = 10_000;

    /// Makes ten shards of four frames, and then stores a new picture for each frame of `redone`.
    fn pack_with(redone: &[u32]) -> TestPack {
        let pack = TestPack::new(&Vec::from_iter((0..FRAMES).map(|state| [state; 3])), &[]);
        let lock = TierLock::shared(&pack, "main").unwrap();
        for (frames, add) in [(&Vec::from_iter(0..FRAMES)[..], 0), (redone, 100)] {
            let mut writer = TierWriter::extending(&pack.reopen(), &lock, [8, 8]).unwrap();
            writer.shard_limit = 4 * FRAME_BYTES as u32;
            for &frame in frames {
                writer.append(frame, &[(frame + add) as u8; FRAME_BYTES as usize]).unwrap();
            }
            writer.finish().unwrap();
        }
        pack
    }

    /// Compacts the pack with `free` bytes of disk. Returns the result, and the shards' size in frames.
    fn compact_with(free: u64, pack: &TestPack, redone: &[u32]) -> (Result<()>, u64) {
        let disk = pack.bytes_in_tiers() + free;
        let result =
            compact_within(pack.reopen(), &|pack| disk - pack.bytes_in_tiers(), &Unwatched);
        let pack = pack.reopen();
        assert_eq!(verify(&pack, &|_| Ok(()), &Unwatched).unwrap().fault_count, 0);
        for frame in 0..FRAMES {
            let wanted = frame + if redone.contains(&frame) { 100 } else { 0 };
            assert_eq!(pack.jpeg(State(frame)).unwrap().unwrap()[0], wanted as u8);
        }
        (result, pack.bytes_in_tiers() / FRAME_BYTES)
    }

    #[test]
    fn a_tier_that_was_filled_in_rounds_is_compacted_once_and_only_if_nobody_holds_it() {
        let pack = TestPack::new(&Vec::from_iter((0..FRAMES).map(|state| [state; 3])), &[]);
        let lock = TierLock::shared(&pack, "main").unwrap();
        store_in_rounds(&pack, &lock, 8, &[1, 3, 6], |plate, figure| {
            let layer = |kind: u8, number: u32| Layer::new([kind, number as u8].repeat(20_000));
            let hero = HeroLayers {
                figure: layer(1, figure),
                light: Some(layer(2, figure)),
                is_stand_in: false,
            };
            let bytes = AnchorMap::default().to_bytes();
            StoredFrame {
                bytes,
                plate: Some(layer(0, plate)),
                hero: Some(hero),
                ..StoredFrame::default()
            }
        });
        let pictures = |pack: &Pack| {
            let tier = &pack.tiers()[0];
            Vec::from_iter(
                (0..FRAMES).map(|frame| (tier.picture_of(frame), tier.is_stand_in(frame))),
            )
        };
        let before = pictures(&pack.reopen());
        let compact = || compact_if_worthwhile(pack.path(), "main", &Unwatched).unwrap();
        assert_eq!(pack.reopen().tiers()[0].places_of_a_plate(), 3.0);
        assert!(!compact());
        drop(lock);
        assert_eq!([compact(), compact()], [true, false]);

        let pack = pack.reopen();
        let tier = &pack.tiers()[0];
        assert_eq!((pictures(&pack), tier.places_of_a_plate()), (before, 1.0));
        assert!(tier.shard_use().values().all(|bytes| bytes.shown == bytes.total));
        assert_eq!(verify(&pack, &|_| Ok(()), &Unwatched).unwrap().fault_count, 0);
        assert_eq!(
            tier.measure(0..FRAMES).in_words(),
            "5 plates (200.00 kB), 30 figures (1.20 MB), 30 lights (1.20 MB), 40 layered frames (1.28 kB of anchors)"
        );
    }

    #[test]
    fn with_little_space_the_waste_goes_a_shard_at_a_time() {
        let redone = Vec::from_iter((0..FRAMES).step_by(4));
        let (result, size) = compact_with(5 * FRAME_BYTES, &pack_with(&redone), &redone);
        assert_eq!((result.is_ok(), size), (true, 40));
    }

    #[test]
    fn with_no_space_a_shard_that_is_all_waste_frees_enough_for_the_rest() {
        let redone = [0, 1, 2, 3, 4, 5, 6, 7, 8, 20, 39];
        let (result, size) = compact_with(0, &pack_with(&redone), &redone);
        assert_eq!((result.is_ok(), size), (true, 40));
    }

    #[test]
    fn when_nothing_can_go_the_space_that_it_names_is_enough() {
        let pack = pack_with(&[5]);
        let (result, size) = compact_with(0, &pack, &[5]);
        assert!(result.unwrap_err().to_string().contains("needs about 52.60 kB free"));
        assert_eq!(size, 41);
        assert_eq!(compact_with(52_600 * 9 / 10 + 10, &pack, &[5]).1, 40);
    }
}
