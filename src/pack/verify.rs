//! Checks a whole pack: the checksum of every byte outside the manifest, and every value of the graph.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::error::{Error, Result};
use super::frame_reader::check_frame_bytes;
use super::storage::{GRAPH, LOCK, MANIFEST, SOUNDS, TIERS, segment_file, shard_file, sound_file};
use super::tier::{CODEC_JPEG, CODEC_WITHDRAWN, Entry, ShardRecord, Tier};
use super::{Graph, Pack, State};
use crate::support::progress::{Interrupted, Progress};

/// One ruined file would otherwise give a fault for each of a million states.
const LISTED_FAULTS: usize = 100;

/// Looks inside a frame whose checksum is right.
pub(crate) type FrameCheck<'a> = &'a (dyn Fn(&[u8]) -> std::result::Result<(), String> + Sync);

#[derive(Default)]
pub(crate) struct Report {
    /// The first `LISTED_FAULTS` of them.
    pub faults: Vec<Error>,
    pub fault_count: usize,
    /// Oddities that an undamaged pack may have.
    pub warnings: Vec<String>,
    pub unreachable: Vec<State>,
    pub without_frame: Vec<State>,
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
) -> std::result::Result<Report, Interrupted> {
    let mut report = Report { warnings: pack.unknown_keys().collect(), ..Report::default() };
    let mut known: HashSet<PathBuf> = [MANIFEST, GRAPH].map(PathBuf::from).into();
    check_graph(pack, &mut report);
    for (sound, listing) in (0..).zip(&pack.manifest().sounds) {
        known.insert(sound_file(sound));
        report.add(pack.check_sound(sound, listing.crc32).err());
    }
    for tier in pack.tiers() {
        let name = &tier.listing.name;
        let shards = check_index(pack, tier, &mut report);
        let segments = (tier.listing.first_segment..=u32::MAX).take(tier.segments.len());
        known.extend(segments.map(|number| segment_file(name, number)));
        known.extend(shards.keys().map(|&number| shard_file(name, number)));
        let frames = shards.values().map(|shard| shard.entries.len() as u64).sum();
        progress.stage(&format!("Checking tier {name}"), Some(frames));
        for shard in shards.values() {
            report.merge(check_shard(pack, name, shard, check_frame, progress)?);
        }
    }
    check_strays(pack, &known, &mut report);
    Ok(report)
}

fn check_graph(pack: &Pack, report: &mut Report) {
    let graph = pack.graph();
    report.add(graph.container().verify());
    if report.fault_count == 0 && graph.compute_hash() != graph.about().hash {
        report.add([graph.container().invalid("the graph does not match its hash")]);
    }
    let reachable = reachable(graph);
    for state in graph.states() {
        report.add(check_state(graph, state).err());
        if !reachable[state.index()] {
            report.unreachable.push(state);
        }
        if matches!(pack.has_picture(state), Ok(false)) {
            report.without_frame.push(state);
        }
    }
}

fn check_state(graph: &Graph, state: State) -> Result<()> {
    (0..graph.control_count()).try_for_each(|control| graph.next(state, control).map(drop))?;
    (0..graph.about().notes.len()).try_for_each(|column| graph.note(state, column).map(drop))?;
    graph.frame(state)?;
    graph.name(state)?;
    graph.source(state)?;
    graph.cues(state).map(drop)
}

fn reachable(graph: &Graph) -> Vec<bool> {
    let mut seen = vec![false; graph.states().len()];
    let mut stack = vec![State::START];
    seen[State::START.index()] = true;
    while let Some(state) = stack.pop() {
        for next in (0..graph.control_count()).filter_map(|control| graph.next(state, control).ok())
        {
            if !std::mem::replace(&mut seen[next.index()], true) {
                stack.push(next);
            }
        }
    }
    seen
}

struct ShardContents<'a> {
    record: ShardRecord,
    entries: Vec<&'a Entry>,
}

/// Checks a tier's segments, and gathers what they say of each shard.
fn check_index<'a>(
    pack: &Pack,
    tier: &'a Tier,
    report: &mut Report,
) -> BTreeMap<u32, ShardContents<'a>> {
    let mut shards = BTreeMap::new();
    for segment in &tier.segments {
        let faults = segment.file.verify();
        if !faults.is_empty() {
            report.add(faults);
            continue;
        }
        if !segment.entries().is_sorted_by(|a, b| a.frame < b.frame) {
            report.add([segment.file.invalid("its frames are out of order")]);
        }
        for &record in segment.shards() {
            shards
                .entry(record.shard)
                .or_insert(ShardContents { record, entries: Vec::new() })
                .record = record;
        }
        for entry in segment.entries().iter().filter(|entry| entry.codec != CODEC_WITHDRAWN) {
            let fault = |cause| segment.file.invalid(format!("frame {} {cause}", entry.frame));
            match shards.get_mut(&entry.shard) {
                _ if entry.frame >= pack.graph().about().frames => {
                    report.add([fault("is not in the graph")])
                }
                Some(shard) if entry.range().end <= shard.record.length as usize => {
                    shard.entries.push(entry)
                }
                _ => report.add([fault("lies outside the committed shards")]),
            }
        }
    }
    shards
}

fn check_shard(
    pack: &Pack,
    tier: &str,
    ShardContents { record, entries }: &ShardContents,
    check_frame: FrameCheck,
    progress: &dyn Progress,
) -> std::result::Result<Report, Interrupted> {
    let mut report = Report::default();
    let file = match pack.folder.map(shard_file(tier, record.shard)) {
        Ok(file) => file,
        Err(fault) => {
            report.add([fault]);
            return Ok(report);
        }
    };
    let (found, committed) = (file.bytes().len(), record.length as usize);
    if found < committed || (found > committed && record.sealed != 0) {
        report.add([file.invalid(format!("has {found} bytes, but was written with {committed}"))]);
    } else if crc32fast::hash(&file.bytes()[..committed]) != record.checksum {
        report.add([file.invalid("does not match its checksum")]);
    } else if found > committed {
        let (path, extra) = (file.path().display(), found - committed);
        report.warnings.push(format!("{path}: the last {extra} bytes are not committed yet"));
    }
    let check =
        |entry: &Entry| match check_frame_bytes(file.path(), file.part(entry.range()), entry)? {
            bytes if entry.codec == CODEC_JPEG => check_frame(bytes)
                .map_err(|cause| file.invalid(format!("frame {}: {cause}", entry.frame))),
            _ => Ok(()),
        };
    for batch in entries.chunks(256) {
        report.add(batch.par_iter().filter_map(|entry| check(entry).err()).collect::<Vec<_>>());
        progress.advance(batch.len() as u64)?;
    }
    Ok(report)
}

/// Names files that nothing refers to. A segment beyond a gap means that frames were lost.
fn check_strays(pack: &Pack, known: &HashSet<PathBuf>, report: &mut Report) {
    let list = |folder: &Path| {
        let mut files = pack.folder.list(folder);
        files.retain(|file| {
            !(file.ends_with(LOCK) && file.starts_with(TIERS) && !pack.path().join(file).is_dir())
        });
        files
    };
    let mut files = list(Path::new(SOUNDS));
    for folder in list(Path::new(TIERS)) {
        match pack.tiers().iter().find(|tier| folder.ends_with(&tier.listing.name)) {
            None if pack.path().join(&folder).is_dir() => files.extend(list(&folder)),
            None => files.push(folder),
            Some(tier) => {
                let first = segment_file(&tier.listing.name, tier.listing.first_segment);
                for file in list(&folder).into_iter().filter(|file| !known.contains(file)) {
                    if file.extension() == first.extension() && file > first {
                        report.add([Error::invalid(
                            &pack.path().join(file),
                            "a segment before it is missing",
                        )]);
                    } else {
                        files.push(file);
                    }
                }
            }
        }
    }
    for file in files.iter().filter(|file| !known.contains(*file)) {
        let path = pack.path().join(file);
        report.warnings.push(format!("{}: nothing in the pack refers to it", path.display()));
    }
}
