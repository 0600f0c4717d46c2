//! Tests of the parts of the format that no single command exercises: tiers, segments and unknown sections.

use super::container::{Container, Header, Section};
use super::storage::MANIFEST;
use super::testing::TestPack;
use super::write::container::write_versioned;
use super::write::{Staging, TierLock, TierWriter};
use super::*;
use crate::support::progress::Unwatched;

fn three_states() -> TestPack {
    TestPack::new(&[[1; 3], [2; 3], [2; 3]], &[(2, Outcome::Win)])
}

pub(super) fn lone_states(count: u32) -> TestPack {
    TestPack::new(&Vec::from_iter((0..count).map(|state| [state; 3])), &[])
}

pub(super) fn main_writer(pack: &Pack) -> TierWriter {
    TierWriter::extending(pack, &TierLock::shared(pack, "main").unwrap(), [8, 8]).unwrap()
}

fn frames(pack: &Pack) -> Vec<Option<String>> {
    pack.states()
        .map(|state| pack.jpeg(state).unwrap().map(|bytes| String::from_utf8(bytes).unwrap()))
        .collect()
}

fn some(texts: [&str; 3]) -> Vec<Option<String>> {
    texts.map(|text| (!text.is_empty()).then(|| text.to_owned())).into()
}

fn verified(pack: &Pack) -> verify::Report {
    verify::verify(pack, &|_| Ok(()), &Unwatched).unwrap()
}

pub(super) fn faults(pack: &Pack) -> Vec<String> {
    verified(pack).faults.iter().map(Error::to_string).collect()
}

#[test]
fn a_state_shows_the_best_tier_that_has_its_frame() {
    let pack = three_states()
        .with_tier("final", [None, Some(&b"final 1"[..])])
        .with_tier("preview", [Some(&b"preview 0"[..]), Some(b"preview 1")]);
    assert_eq!(frames(&pack), some(["preview 0", "final 1", ""]));
    let report = verified(&pack);
    assert_eq!((report.fault_count, report.without_frame), (0, vec![State(2)]));
}

#[test]
fn the_newest_segment_wins_and_a_frame_to_redo_keeps_its_picture() {
    let pack = three_states().with_tier("main", [Some(&b"a"[..]), Some(b"b"), Some(b"c")]);
    let mut redo = main_writer(&pack);
    redo.mark_for_redo([1, 2]);
    redo.commit().unwrap();
    assert!(pack.refreshed().is_none(), "marks alone are not committed");
    redo.append(1, b"new b").unwrap();
    assert_eq!(frames(&pack.reopen()), some(["a", "b", "c"]), "nothing shows before the commit");
    redo.commit().unwrap();
    assert_eq!(frames(&pack.reopen()), some(["a", "new b", "c"]));
    assert_eq!(pack.reopen().tiers()[0].to_redo(), [2]);
    assert_eq!(faults(&pack.reopen()), [""; 0]);

    redo.finish().unwrap();
    std::fs::remove_file(pack.path().join(storage::segment_file("main", 2))).unwrap();
    assert!(faults(&pack.reopen())[0].ends_with("00000003.index: a segment before it is missing"));
}

#[test]
fn writers_take_turns_while_a_reader_follows_and_segments_are_merged() {
    let states = 3 * write::index::MOST_SEGMENTS;
    let pack = lone_states(states);
    std::thread::scope(|scope| {
        let writers = [0, 1].map(|half| {
            let pack = &pack;
            scope.spawn(move || {
                let mut writer = main_writer(pack);
                for frame in (half..states).step_by(2) {
                    writer.append(frame, frame.to_string().as_bytes()).unwrap();
                    writer.commit().unwrap();
                }
                writer.finish().unwrap();
            })
        });
        let mut seen = 0;
        while !writers.iter().all(|writer| writer.is_finished()) {
            let count = frames(&pack.reopen()).iter().flatten().count();
            assert!(count >= seen, "a reader lost frames");
            seen = count;
        }
    });
    let fresh = pack.refreshed().unwrap();
    assert_eq!(frames(&fresh), Vec::from_iter((0..states).map(|frame| Some(frame.to_string()))));
    assert!(fresh.tiers()[0].segments.len() <= write::index::MOST_SEGMENTS as usize);
    let report = verified(&fresh);
    assert_eq!(report.fault_count, 0);
    // Windows keeps an old segment that the reader had mapped, until the next compaction.
    assert!(report.warnings.iter().all(|warning| cfg!(windows) && warning.contains(".index")));
    assert!(fresh.refreshed().is_none());
}

#[test]
fn a_tier_in_use_cannot_be_deleted_and_a_dropped_one_does_not_come_back() {
    let pack = three_states().with_tier("main", [Some(&b"a"[..]), Some(b"b"), Some(b"c")]);
    let lock = TierLock::shared(&pack, "main").unwrap();
    assert!(TierLock::sole(&pack, "main").err().unwrap().to_string().contains("being written"));
    // The pack is left as a drop would leave it if it were killed after changing the manifest.
    let pack = pack.with_manifest(|manifest| manifest.tiers.clear());
    let mut writer = TierWriter::extending(&pack, &lock, [8, 8]).unwrap();
    writer.append(1, b"new").unwrap();
    writer.finish().unwrap();
    assert_eq!(frames(&pack.reopen()), some(["", "new", ""]));
}

#[test]
fn marks_for_redo_outlast_the_merging_of_segments() {
    let pack = three_states().with_tier("main", [Some(&b"a"[..]), Some(b"b"), Some(b"c")]);
    let mut writer = main_writer(&pack);
    writer.mark_for_redo([0, 1, 2]);
    for _ in 0..=write::index::MOST_SEGMENTS {
        writer.append(1, b"new").and_then(|()| writer.commit()).unwrap();
    }
    let fresh = pack.reopen();
    assert!(fresh.tiers()[0].segments.len() < 5);
    assert_eq!(fresh.tiers()[0].to_redo(), [0, 2]);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_cut_short_under_its_map_is_an_error_and_no_crash() {
    for file in
        [storage::GRAPH.into(), storage::shard_file("main", 1), storage::segment_file("main", 1)]
    {
        let pack = lone_states(5000).with_tier("main", vec![Some(&[7; 9][..]); 5000]);
        let other = three_states();
        let mut reader = FrameReader::default();
        let mut read = |state| -> Result<_> {
            let next = pack.next(State(state), 0)?;
            Ok(reader.read(&pack, next.0)?.map(StoredFrame::size))
        };
        assert_eq!(read(0).unwrap(), Some(9));
        std::fs::write(pack.path().join(&file), "").unwrap();
        assert!(matches!(read(4999), Err(Error::Lost { .. })), "{file:?}");
        assert!(pack.outcome(State(1)).is_err() && other.outcome(State(2)).unwrap().is_some());
    }
}

#[test]
fn frames_spill_into_more_shards_than_a_reader_keeps_open() {
    let pack = lone_states(200);
    let mut tier = TierWriter::new(pack.path(), "main", [8, 8]).unwrap();
    tier.shard_limit = 9;
    (0..200u32).for_each(|frame| tier.append(frame, &frame.to_le_bytes()).unwrap());
    let listing = tier.into_listing().unwrap();
    let pack = pack.with_manifest(|manifest| manifest.tiers.push(listing));
    assert_eq!(pack.tiers()[0].segments[0].shards().len(), 100);
    let mut reader = FrameReader::default();
    for frame in (0..600u32).map(|step| step * 7 % 200) {
        assert_eq!(reader.read(&pack, frame).unwrap().unwrap().bytes, frame.to_le_bytes());
    }
    assert_eq!(faults(&pack), [""; 0]);
}

/// Makes a patch whose one piece holds the frame's number.
fn patch(plate: &std::sync::Arc<Layer>, frame: u32) -> StoredFrame {
    StoredFrame::patch(plate, [Piece { corner: [0; 2], jpeg: &frame.to_le_bytes() }].into_iter())
}

#[test]
fn a_plate_is_stored_once_in_each_shard_with_its_patches_and_is_read_once() {
    let pack = lone_states(40);
    let plate = |frame: u32| Layer::new(vec![frame as u8 % 2; 100]);
    let mut writer = main_writer(&pack);
    writer.shard_limit = 200 + 20 * 16;
    for frame in 0..40 {
        writer.store(frame, &patch(&plate(frame), frame)).unwrap();
        (frame % 7 == 0).then(|| writer.commit().unwrap());
    }
    writer.finish().unwrap();
    let pack = pack.reopen();
    let mut reader = FrameReader::default();
    let mut read = 0;
    let size = pack.tiers()[0].measure(0..40);
    assert_eq!(
        (size.plates, size.plate_bytes, size.patch_bytes, size.whole_bytes),
        (4, 400, 640, 0)
    );
    assert!(
        pack.tiers()[0].shard_use().values().eq(&[tier::ShardUse { shown: 520, total: 520 }; 2])
    );
    for frame in 0..40 {
        let stored = reader.read(&pack, frame).unwrap().unwrap();
        assert_eq!(stored.pieces().unwrap()[0].jpeg, frame.to_le_bytes());
        assert_eq!(stored.plate.as_ref().unwrap().bytes(), plate(frame).bytes());
        read += reader.reads().iter().sum::<usize>();
    }
    assert_eq!((read, faults(&pack)), (200 + 640, Vec::new()));
}

#[test]
fn an_unreadable_tier_fails_a_commit_to_another_only_if_it_has_derived_frames() {
    for is_derived in [false, true] {
        let pack = three_states().with_tier("main", [Some(&b"old"[..])]);
        let origin = pack.tiers()[0].as_origin(0).filter(|_| is_derived);
        let other = StoredFrame { origin, ..StoredFrame::whole(b"other".to_vec()) };
        let pack = pack.with_stored_tier("other", [Some(other)]);
        let mut writer = main_writer(&pack);
        writer.append(0, b"new").unwrap();

        let damaged = pack.path().join(storage::segment_file("other", 2));
        std::fs::write(&damaged, "no segment").unwrap();
        assert_eq!(writer.finish().is_err(), is_derived);
        std::fs::remove_file(damaged).unwrap();
        assert_eq!(frames(&pack.reopen()), some([if is_derived { "old" } else { "new" }, "", ""]));
    }
}

#[test]
fn a_tier_of_patches_falls_back_only_to_one_that_is_less_to_read() {
    let patched = [Some(patch(&Layer::new(vec![0; 3000]), 0))];
    let pack =
        three_states().with_stored_tier("light", patched).with_tier("full", [Some(&[0; 2900][..])]);
    assert_eq!(pack.rank_count(0), 1);
    assert_eq!(pack.with_tier("preview", [Some(&[0; 700][..])]).rank_count(0), 2);
}

/// Rewrites the graph of `three_states` with the sections as `change` leaves them, and with valid checksums.
fn with_sections(
    change: impl FnOnce(&mut Vec<(&str, Vec<u8>)>),
) -> (tempfile::TempDir, Result<Pack>) {
    let pack = three_states();
    let old: &Container = pack.graph().container();
    let bytes = |name| old.items(&old.require::<u8>(name, None).unwrap()).to_vec();
    let mut sections =
        ["about", "edges", "outcomes", "frames"].map(|name| (name, bytes(name))).to_vec();
    change(&mut sections);
    let copy = tempfile::tempdir().unwrap();
    let path = copy.path().join(storage::GRAPH);
    std::fs::copy(pack.manifest_path(), copy.path().join(MANIFEST)).unwrap();
    let sections = Vec::from_iter(sections.iter().map(|(name, bytes)| (*name, &bytes[..])));
    write_versioned(&path, graph::MAGIC, 1, sections).unwrap();
    let opened = Pack::open(copy.path());
    (copy, opened)
}

#[test]
fn a_section_from_a_later_release_is_skipped() {
    let (_folder, pack) = with_sections(|sections| sections.insert(1, ("future", vec![1, 2, 3])));
    let pack = pack.unwrap();
    assert_eq!(pack.next(State(1), 0).unwrap(), State(2));
    assert_eq!(faults(&pack), [""; 0]);
}

#[test]
fn verify_checks_edges_and_not_only_checksums() {
    let (_folder, pack) = with_sections(|sections| sections[1].1[16] = 9);
    let faults = faults(&pack.unwrap());
    assert!(faults.iter().any(|fault| fault.ends_with("state 1: an edge leads to state 9, which does not exist")));
}

#[test]
fn a_count_past_the_limit_is_refused_on_opening() {
    let about = br#"{"states":4000000000,"controls":3,"frames":3,"sounds":0,"hash":"0"}"#;
    let (_folder, pack) = with_sections(|sections| sections[0].1 = about.to_vec());
    let error = pack.unwrap_err().to_string();
    assert!(error.ends_with("has 4000000000 states; the limits are 1 and 100000000"));
}

#[test]
fn records_have_the_sizes_that_the_format_states() {
    assert_eq!(size_of::<Header>(), 32);
    assert_eq!(size_of::<Section>(), 32);
    assert_eq!(size_of::<entry::EntryRecord>(), 24);
    assert_eq!(size_of::<entry::Extent>(), 12);
    assert_eq!(size_of::<entry::LayersRecord>(), 40);
    assert_eq!(size_of::<tier::ShardRecord>(), 16);
    assert_eq!(size_of::<TrackPosition>(), 16);
    assert_eq!(size_of::<LoopGain>(), 8);
}

#[test]
fn two_writers_cannot_build_the_same_pack() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.muto");
    let first = Staging::new(&path, false).unwrap();
    let error = Staging::new(&path, false).err().unwrap();
    assert!(error.to_string().ends_with("another command is writing this pack"));
    assert!(first.folder().is_dir());
    drop(first);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}
