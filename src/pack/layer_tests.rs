//! Tests of how layered frames and stand-ins are stored.

use std::sync::Arc;

use super::tests::{faults, lone_states, main_writer};
use super::write::index::MOST_SEGMENTS;
use super::write::{DetachedTier, TierWriter};
use super::*;

const ANCHOR_BYTES: u64 = 32;

/// Makes a frame of one plate and depth. Its figure and light are filled with the given values.
fn layered(figure: u8, light: u8, is_stand_in: bool) -> StoredFrame {
    let hero = HeroLayers {
        figure: Layer::new(vec![figure; 100]),
        light: Some(Layer::new(vec![light; 10])),
        is_stand_in,
    };
    StoredFrame {
        bytes: AnchorMap::default().to_bytes(),
        plate: Some(Layer::new(vec![1; 1000])),
        depth: Some(Layer::new(vec![2; 500])),
        hero: Some(hero),
        ..StoredFrame::default()
    }
}

fn own(figure: u8) -> StoredFrame {
    layered(figure, 0, false)
}

fn stand_in(figure: u8) -> StoredFrame {
    layered(figure, 0, true)
}

fn figures(pack: &Pack) -> Vec<u8> {
    let pack = Pack::open(pack.path()).unwrap();
    let mut reader = FrameReader::default();
    let figure = |frame| Some(reader.read(&pack, frame).unwrap()?.hero.as_ref()?.figure.bytes()[0]);
    (0..pack.graph().about().frames).filter_map(figure).collect()
}

fn commit(writer: &mut TierWriter, frames: impl IntoIterator<Item = StoredFrame>) {
    (0..).zip(frames).for_each(|(frame, stored)| writer.store(frame, &stored).unwrap());
    writer.commit().unwrap();
}

#[test]
fn frames_with_any_layers_read_back_from_a_tier_and_from_a_detached_one() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut any = || {
        let mut stored = layered(random.u8(..5), random.u8(..3), random.bool());
        stored.depth.take_if(|_| random.bool());
        stored.hero.as_mut().unwrap().light.take_if(|_| random.bool());
        if stored.hero.take_if(|_| random.u8(..3) == 0).is_some() {
            stored.bytes = vec![0; 4];
            stored.plate.take_if(|_| random.bool());
        }
        stored
    };
    let frames = Vec::from_iter((0..200).map(|_| any()));
    let folder = tempfile::tempdir().unwrap();
    let mut writer = TierWriter::detached(folder.path()).unwrap();
    writer.shard_limit = 2500;
    commit(&mut writer, frames.clone());
    writer.finish().unwrap();
    let detached = DetachedTier::open(folder.path()).unwrap().unwrap();
    let pack = lone_states(200);
    let mut writer = main_writer(&pack);
    writer.adopt(&detached).and_then(|()| writer.finish()).unwrap();

    let pack = pack.reopen();
    let tier = &pack.tiers()[0];
    let ids = |stored: &StoredFrame| LayerKind::ALL.map(|kind| Some(stored.layer(kind)?.id()));
    let mut reader = FrameReader::default();
    for (frame, stored) in (0..).zip(&frames) {
        for read in [reader.read(&pack, frame).unwrap().unwrap(), &detached.read(frame).unwrap()] {
            assert_eq!((&read.bytes, ids(read)), (&stored.bytes, ids(stored)));
            assert_eq!(read.is_stand_in(), stored.is_stand_in());
        }
        assert_eq!(LayerKind::ALL.map(|kind| tier.layer_of(frame, kind)), ids(stored));
        assert_eq!(tier.is_done(frame), !stored.is_stand_in());
        assert_eq!(tier.is_layered(frame), stored.hero.is_some());
    }
    assert!(
        tier.shard_use().values().all(|bytes| bytes.shown == bytes.total && bytes.total <= 2500)
    );
    assert_eq!(faults(&pack), [""; 0]);
}

#[test]
fn layers_and_anchors_are_written_once_however_often_their_frames_are() {
    let pack = lone_states(3);
    let mut writer = main_writer(&pack);
    commit(&mut writer, [own(1), stand_in(1), stand_in(1)]);
    commit(&mut writer, [own(1), own(2), stand_in(2)]);
    let pack = pack.reopen();
    let size = pack.tiers()[0].measure(0..3);
    assert_eq!(
        [size.layered, size.stand_ins, size.patches, size.figures, size.lights],
        [3, 1, 0, 2, 1]
    );
    assert_eq!(size.bytes, 1000 + 500 + 200 + 10 + 3 * ANCHOR_BYTES);
    assert_eq!(pack.tiers()[0].shard_use()[&1].total, size.bytes);

    let mut reader = FrameReader::default();
    let [first, second] = [0, 1].map(|frame| reader.read(&pack, frame).unwrap().unwrap().clone());
    assert!(Arc::ptr_eq(&first.depth.unwrap(), &second.depth.unwrap()));
}

#[test]
fn a_stand_in_replaces_a_done_frame_only_if_that_is_marked_for_redo_and_then_clears_the_mark() {
    let pack = lone_states(3);
    let mut late = main_writer(&pack);
    let mut writer = main_writer(&pack);
    writer.store(1, &own(2)).unwrap();
    commit(&mut writer, [own(1), stand_in(1), stand_in(1)]);
    assert_eq!(figures(&pack), [1, 2, 1]);
    commit(&mut late, vec![stand_in(7); 3]);
    assert_eq!(figures(&pack), [1, 2, 7]);

    writer.mark_for_redo([1]);
    for _ in 0..=MOST_SEGMENTS {
        commit(&mut writer, vec![stand_in(8); 3]);
    }
    assert_eq!((figures(&pack), pack.reopen().tiers()[0].to_redo()), (vec![1, 8, 8], vec![]));
    commit(&mut writer, [own(1), own(9)]);
    assert_eq!((figures(&pack), pack.reopen().tiers()[0].to_redo()), (vec![1, 9, 8], vec![]));
}

#[test]
fn a_derived_frame_is_withdrawn_only_if_a_rewrite_changes_its_source() {
    let pack = lone_states(3).with_stored_tier("main", [1, 2, 3].map(|figure| Some(own(figure))));
    let derived = |frame| Some(StoredFrame { origin: pack.tiers()[0].as_origin(frame), ..own(5) });
    let derived = [0, 1, 2].map(derived);
    let pack = pack.with_stored_tier("small", derived);
    commit(&mut main_writer(&pack), [own(1), layered(2, 1, false), stand_in(1)]);
    let pack = pack.reopen();
    assert_eq!([0, 1, 2].map(|frame| pack.is_done("small", frame)), [true, false, true]);
}

#[test]
fn verify_names_a_damaged_layer_once_and_refuses_malformed_anchors() {
    let short = StoredFrame { bytes: vec![0; 31], ..own(2) };
    let pack = lone_states(3).with_stored_tier("main", [own(1), stand_in(1), short].map(Some));
    let shard = pack.path().join(storage::shard_file("main", 1));
    let mut bytes = std::fs::read(&shard).unwrap();
    bytes[1500] ^= 1;
    std::fs::write(&shard, bytes).unwrap();
    let faults = faults(&pack);
    assert_eq!(faults.len(), 3, "{faults:?}");
    assert!(faults[1].ends_with("the figure of frame 0 at byte 1500 does not match its checksum"));
    assert!(faults[2].ends_with("frame 2: its anchors are malformed"));
}
