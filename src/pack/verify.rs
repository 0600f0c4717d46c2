//! Checks a whole pack: the checksum of every byte outside the manifest, and every value of the graph.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::entry::{CODEC_WITHDRAWN, Entry, Extent};
use super::error::{Error, Result};
use super::storage::{
    LOCK, SOUNDS, TIERS, scene_file, segment_file, segment_number, shard_file, sound_file,
};
use super::tier::{ShardRecord, Tier};
use super::{BuildRecord, Graph, LayerKind, Pack, SceneRecord, State, StoredFrame};
use crate::support::progress::{Interrupted, Progress};
use crate::support::text::one_line;

/// The most faults that a report lists. One ruined file could give a fault for each of a million states.
const LISTED_FAULTS: usize = 100;

/// A further check, such as decoding, of each frame whose checksum is right.
pub(crate) type FrameCheck<'a> = &'a (dyn Fn(&StoredFrame) -> Result<(), String> + Sync);

#[derive(Default)]
pub(crate) struct Report {
    /// The first `LISTED_FAULTS` faults.
    pub faults: Vec<Error>,
    pub fault_count: usize,
    /// Oddities that an undamaged pack may have.
    pub warnings: Vec<String>,
    /// None for a graph by parts, many of whose states are only numbers that no run has.
    pub unreachable: Option<Vec<State>>,
    /// The states with no picture. A graph by parts lists one for each frame.
    pub without_frame: Vec<State>,
    pub without_frame_count: usize,
}

impl Report {
    fn add(&mut self, faults: impl IntoIterator<Item = Error>) {
        for fault in faults {
            self.fault_count += 1;
            if self.faults.len() < LISTED_FAULTS {
                self.faults.push(fault);
            }
        }
    }

    fn merge(&mut self, other: Self) {
        self.fault_count += other.fault_count - other.faults.len();
        self.add(other.faults);
        self.warnings.extend(other.warnings);
    }
}

pub(crate) fn verify(
    pack: &Pack,
    check_frame: FrameCheck,
    progress: &dyn Progress,
) -> Result<Report, Interrupted> {
    let mut report = Report { warnings: pack.unknown_keys().collect(), ..Report::default() };
    check_graph(pack, &mut report);
    report.add(pack.check_view().err());
    match Vec::from_iter(pack.rules.iter().flat_map(|file| file.verify(&pack.folder))) {
        faults if faults.is_empty() => report.add(pack.sprite_images().err()),
        faults => report.add(faults),
    }
    for sound in 0..pack.manifest().sounds.len() as u32 {
        report.add(pack.check_sound(sound).err());
    }
    report.add(BuildRecord::read(pack.path()).err());
    for tier in pack.tiers() {
        report.add(SceneRecord::read(pack, &tier.listing.name).err());
        report.merge(check_tier(pack, tier, check_frame, progress)?);
    }
    check_strays(pack, &mut report);
    Ok(report)
}

/// Fails at the first value that play would refuse. It reads no checksum and no frame.
pub(super) fn check_values(pack: &Pack) -> Result<()> {
    pack.sounds()?;
    pack.sprite_images()?;
    pack.graph().fonts()?;
    match pack.graph().checked_parts()? {
        Some(_) => pack.graph().drawn_states().map(drop),
        None => pack.states().try_for_each(|state| check_state(pack.graph(), state)),
    }
}

/// Checks a tier. A compaction or a drop meanwhile looks like damage, so the check then starts over.
fn check_tier(
    pack: &Pack,
    tier: &Tier,
    check_frame: FrameCheck,
    progress: &dyn Progress,
) -> Result<Report, Interrupted> {
    let name = &tier.listing.name;
    let mut newer = None;
    loop {
        let pack = newer.as_ref().unwrap_or(pack);
        let mut report = Report::default();
        let Some(tier) = pack.tier(name) else { return Ok(report) };
        let shards = check_index(pack, tier, &mut report);
        let frames = shards.values().map(|shard| shard.entries.len() as u64).sum();
        progress.stage(&format!("Checking tier {name}"), Some(frames));
        for (number, bytes) in tier.shard_use() {
            let Some(shard) = shards.get(&number) else { continue };
            let found = check_shard(pack, name, shard, check_frame, progress)?;
            // Compaction deletes an unused shard before it takes the shard out of the index.
            if bytes.shown > 0 || pack.folder.has(shard_file(name, number)) {
                report.merge(found);
            }
        }
        let is_rewritten =
            |fresh: &Pack| fresh.tier(name).is_none_or(|now| !now.has_only_grown(tier));
        match (report.fault_count > 0).then(|| pack.refreshed().filter(is_rewritten)).flatten() {
            Some(fresh) => newer = Some(fresh),
            None => return Ok(report),
        }
    }
}

fn check_graph(pack: &Pack, report: &mut Report) {
    let graph = pack.graph();
    report.add(graph.container().verify());
    if report.fault_count == 0
        && graph.compute_hash().is_some_and(|hash| hash != graph.about().hash)
    {
        report.add([graph.container().invalid("the graph does not match its hash")]);
    }
    if report.fault_count == 0 {
        report.add(graph.fonts().err());
    }
    if graph.parts().is_some() {
        let checked = check_parts(pack, report);
        return report.add(checked.err());
    }
    for state in graph.states() {
        report.add(check_state(graph, state).err());
        if matches!(pack.has_picture(state), Ok(false)) {
            report.without_frame.push(state);
        }
    }
    report.without_frame_count = report.without_frame.len();
    let unreachable = graph.states().zip(graph.reachable()).filter(|(_, is_reached)| !is_reached);
    report.unreachable = Some(unreachable.map(|(state, _)| state).collect());
}

/// Checks each stored record of a graph by parts, and finds the frames that it lacks.
fn check_parts(pack: &Pack, report: &mut Report) -> Result<()> {
    let missing = pack.missing_frames()?;
    let drawn = pack.graph().drawn_states()?;
    report.without_frame = missing.frames.iter().flat_map(|&frame| drawn[frame as usize]).collect();
    report.without_frame_count = missing.states;
    Ok(())
}

fn check_state(graph: &Graph, state: State) -> Result<()> {
    (0..graph.control_count()).try_for_each(|control| graph.next(state, control).map(drop))?;
    (0..graph.about().notes.len()).try_for_each(|column| graph.note(state, column).map(drop))?;
    graph.frame(state)?;
    graph.drawn_for(state)?;
    graph.values(state)?;
    graph.name(state)?;
    graph.source(state)?;
    graph.overlay(state)?;
    graph.cues(state).map(drop)
}

struct ShardContents {
    record: ShardRecord,
    entries: Vec<Entry>,
}

/// Checks a tier's segments, and gathers what they say of each shard.
fn check_index(pack: &Pack, tier: &Tier, report: &mut Report) -> BTreeMap<u32, ShardContents> {
    let mut shards = BTreeMap::new();
    for segment in &tier.segments {
        let faults = segment.file.verify();
        if !faults.is_empty() {
            report.add(faults);
            continue;
        }
        if !segment.entries().is_sorted_by(|a, b| a.record.frame < b.record.frame) {
            report.add([segment.file.invalid("its frames are out of order")]);
        }
        for &record in segment.shards() {
            shards
                .entry(record.shard)
                .or_insert(ShardContents { record, entries: Vec::new() })
                .record = record;
        }
        for entry in segment.entries().filter(|entry| entry.record.codec != CODEC_WITHDRAWN) {
            let frame = entry.record.frame;
            let fault = |cause| segment.file.invalid(format!("frame {frame} {cause}"));
            match shards.get_mut(&entry.record.shard) {
                _ if frame >= pack.graph().about().frames => {
                    report.add([fault("is not in the graph")])
                }
                Some(shard) if entry.end() <= shard.record.length as usize => {
                    shard.entries.push(entry)
                }
                _ => report.add([fault("lies outside the committed shards")]),
            }
        }
    }
    // Entries that share a plate are put together, so that each plate is read once. Those that also share a
    // figure are put side by side, so that it is decoded once.
    for ShardContents { entries, .. } in shards.values_mut() {
        entries.sort_by_key(|entry| entry.layers.map(|layer| layer.map(|layer| layer.offset)));
    }
    shards
}

fn check_shard(
    pack: &Pack,
    tier: &str,
    ShardContents { record, entries }: &ShardContents,
    check_frame: FrameCheck,
    progress: &dyn Progress,
) -> Result<Report, Interrupted> {
    let mut report = Report::default();
    let file = match pack.folder.map(shard_file(tier, record.shard)) {
        Ok(file) => file,
        Err(fault) => {
            report.add([fault]);
            return Ok(report);
        }
    };
    let found = file.bytes().len();
    let committed = record.length as usize;
    if found < committed || (found > committed && record.sealed != 0) {
        report.add([file.invalid(format!("has {found} bytes, but was written with {committed}"))]);
    } else if crc32fast::hash(&file.bytes()[..committed]) != record.checksum {
        report.add([file.invalid("does not match its checksum")]);
    } else if found > committed {
        let path = file.path().display();
        let extra = found - committed;
        report.warnings.push(format!("{path}: the last {extra} bytes are not committed yet"));
    }
    let check = |entry: &Entry, frame: &StoredFrame| {
        entry.check(file.path(), &frame.bytes)?;
        let looked =
            || frame.check_own_bytes().map_err(str::to_owned).and_then(|()| check_frame(frame));
        let fault = |cause| file.invalid(format!("frame {}: {cause}", entry.record.frame));
        if entry.is_shown() { looked().map_err(fault) } else { Ok(()) }
    };
    let check_sharing = |entries: &[Entry]| {
        let mut layers = HashMap::new();
        let mut faults = Vec::new();
        // A damaged layer is one fault, however many of these frames have it.
        let mut read = |entry: &Entry| {
            let layer = |kind, extent: Extent| {
                let read = || {
                    let layer =
                        entry.checked_layer(kind, file.path(), file.part(extent.range()).to_vec());
                    layer.map_err(|fault| faults.push(fault))
                };
                layers.entry(extent).or_insert_with(read).clone()
            };
            entry.frame(Vec::new(), layer).ok()
        };
        let frames = Vec::from_iter(entries.iter().map(&mut read));
        faults.par_extend(entries.par_iter().zip(frames).filter_map(|(entry, frame)| {
            let bytes = file.part(entry.record.bytes.range()).to_vec();
            check(entry, &StoredFrame { bytes, ..frame? }).err()
        }));
        faults
    };
    for batch in entries.chunks(256) {
        let sharing =
            batch.par_chunk_by(|a, b| a.layer(LayerKind::Plate) == b.layer(LayerKind::Plate));
        report.add(sharing.flat_map_iter(check_sharing).collect::<Vec<_>>());
        progress.advance(batch.len() as u64)?;
    }
    Ok(report)
}

/// Warns of files that nothing refers to. A segment past a gap is a fault instead, since frames were lost.
fn check_strays(pack: &Pack, report: &mut Report) {
    let mut files = pack.folder.list(SOUNDS);
    for entry in pack.folder.list(TIERS) {
        match pack.path().join(&entry).is_dir() {
            true => files.extend(pack.folder.list(entry)),
            false => files.push(entry),
        }
    }
    // The pack is reopened after the listing, so that it knows every segment committed by then.
    let fresh = pack.refreshed();
    let pack = fresh.as_ref().unwrap_or(pack);
    let mut known: HashSet<PathBuf> =
        (0..pack.manifest().sounds.len() as u32).map(sound_file).collect();
    for tier in pack.tiers() {
        let name = &tier.listing.name;
        report.add(pack.gap_faults(tier));
        // Each segment from the first one on is either in the index or past a gap.
        let first = segment_file(name, tier.listing.first_segment);
        files.retain(|file| {
            file.parent() != first.parent() || segment_number(file) < segment_number(&first)
        });
        known.insert(scene_file(name));
        known.extend(tier.shards().into_keys().map(|number| shard_file(name, number)));
    }
    let is_lock = |file: &Path| file.ends_with(LOCK) && file.starts_with(TIERS);
    files.retain(|file| !known.contains(file) && !is_lock(file) && pack.folder.has(file));
    for file in files {
        let path = one_line(&pack.path().join(file).to_string_lossy());
        report.warnings.push(format!("{path}: nothing in the pack refers to it"));
    }
}
