//! Keeps a tier true to its scene. docs/rendering.md explains it.
//!
//! A tier records its scene's version, and small *samples* of how that looked. When the version changes the
//! samples are drawn again, and the frames near those that differ are marked for redo.

mod changes;
mod difference;
mod groups;
mod samples;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};

use super::renderer::Renderer;
use super::task::Task;
use crate::pack::write::{Commit, TierLock};
use crate::pack::{Change, Pack, SceneRecord, Tier};
use crate::support::text::counted;
use groups::Groups;
use samples::Sampler;

/// Brings the tier's record up to the renderer's scene, unless the task only estimates. Returns the frames that an
/// edit has outdated, or `None` if the renderer gives its scene no version.
pub(super) fn follow(task: &Task, renderer: &dyn Renderer) -> Result<Option<Vec<(u32, Change)>>> {
    let Task { pack, options, progress, .. } = *task;
    let Some(version) = renderer.scene_version() else { return Ok(None) };
    let name = &options.tier;
    let tier = pack.tier(name);
    let starts_afresh = options.redo && options.selection == Default::default();
    let old = match SceneRecord::read(pack, name) {
        _ if starts_afresh => None,
        Err(_) if options.allow_changed_scene => None,
        old => old.context("add --allow-changed-scene to take the tier's pictures for right")?,
    };
    if old.is_none() && tier.is_some() && !starts_afresh && !options.allow_changed_scene {
        progress.notice(&format!(
            "tier {name} does not record its scene, so its pictures are taken to be of this one; --redo draws them again"
        ));
    }
    let old = old.filter(|old| old.version == version || !options.allow_changed_scene);
    let mut is_unsaved = old.as_ref().is_none_or(|old| old.version != version);
    let mut record = old.unwrap_or(SceneRecord { version: version.clone(), ..Default::default() });
    let sampler = Sampler::new(task, renderer);
    sampler.adopt(&mut record)?;
    let groups = Groups::new(task, &renderer.local_variables(), &mut record.samples)?;

    let mut edited = tier.map(|tier| still_marked(tier, &record)).unwrap_or_default();
    let lock = || TierLock::shared(pack, name);
    if let Some(tier) = tier.filter(|_| record.version != version) {
        let changes = changes::find(task, tier, &groups, &sampler, &mut record.samples)?;
        let newly = groups.frames_in(tier, &changes);
        progress.notice(&summary(tier, &newly));
        if !(options.estimate_only || newly.is_empty()) {
            let frames = Vec::from_iter(newly.iter().map(|(frame, _)| *frame));
            Commit::begin(lock()?)?.mark_for_redo(&frames)?;
        }
        edited = joined(tier, edited, newly);
        warn_of_other_tiers(task, &std::mem::replace(&mut record.version, version));
    }
    edited.retain(|_| !options.redo);
    if options.estimate_only {
        return Ok(Some(edited));
    }
    let changes = tier.map(|tier| by_plate(tier, &edited)).unwrap_or_default();
    is_unsaved |= std::mem::replace(&mut record.changes, changes) != record.changes;
    if is_unsaved {
        record.write(pack, &lock()?)?;
    }
    if !options.defers_samples && sampler.add(&groups, &mut record.samples)? {
        record.write(pack, &lock()?)?;
    }
    Ok(Some(edited))
}

/// Returns the frames that an edit has outdated and that are still to redo, in rising order.
pub(super) fn edited_frames(pack: &Pack, name: &str) -> Result<Vec<(u32, Change)>> {
    let Some(tier) = pack.tier(name).filter(|tier| !tier.to_redo().is_empty()) else {
        return Ok(Vec::new());
    };
    Ok(SceneRecord::read(pack, name)?.map(|record| still_marked(tier, &record)).unwrap_or_default())
}

fn still_marked(tier: &Tier, record: &SceneRecord) -> Vec<(u32, Change)> {
    let changes = HashMap::<u64, Change>::from_iter(record.changes.iter().copied());
    let with_change = |frame| Some((frame, *changes.get(&tier.plate_of(frame)?)?));
    tier.to_redo().into_iter().filter_map(with_change).collect()
}

/// Adds the frames of a new edit to those of earlier ones. A frame that `--redo` has marked keeps no layer.
fn joined(
    tier: &Tier,
    earlier: Vec<(u32, Change)>,
    newly: Vec<(u32, Change)>,
) -> Vec<(u32, Change)> {
    let mut all = BTreeMap::from_iter(earlier);
    for (frame, change) in newly {
        let unexplained = if tier.is_marked_for_redo(frame) { Change::ALL } else { change };
        all.entry(frame)
            .and_modify(|earlier| *earlier = earlier.and(change))
            .or_insert(unexplained);
    }
    all.into_iter().collect()
}

fn by_plate(tier: &Tier, edited: &[(u32, Change)]) -> Vec<(u64, Change)> {
    let mut plates = BTreeMap::<u64, Change>::new();
    for &(frame, change) in edited {
        if let Some(plate) = tier.plate_of(frame) {
            plates.entry(plate).and_modify(|other| *other = other.and(change)).or_insert(change);
        }
    }
    plates.into_iter().collect()
}

fn summary(tier: &Tier, edited: &[(u32, Change)]) -> String {
    let (layered, others): (Vec<_>, Vec<_>) =
        edited.iter().copied().partition(|(frame, _)| tier.is_layered(*frame));
    let plates = by_plate(tier, &layered).iter().filter(|(_, change)| change.plate).count();
    let has_figure = |(frame, change): &&(u32, Change)| change.figures && !tier.is_stand_in(*frame);
    let counts = [
        (plates, "plate"),
        (layered.iter().filter(has_figure).count(), "figure"),
        (others.len(), "frame"),
    ];
    let some = counts.into_iter().filter(|(count, _)| *count > 0);
    let things = Vec::from_iter(some.map(|(count, noun)| counted(count, noun))).join(" and ");
    let name = &tier.listing.name;
    match things.is_empty() {
        true => format!("the scene has changed, but tier {name} looks the same"),
        false => format!("the scene has changed, and with it {things} of tier {name}"),
    }
}

fn warn_of_other_tiers(task: &Task, old_version: &str) {
    let names = task.pack.tiers().iter().map(|tier| &tier.listing.name);
    for name in names.filter(|name| **name != task.options.tier) {
        let record = SceneRecord::read(task.pack, name).ok().flatten();
        if record.is_some_and(|record| record.version == old_version) {
            task.progress.warning(&format!(
                "tier {name} shows the scene as it was, until it is rendered again"
            ));
        }
    }
}
