use std::ops::Range;

use super::absent::Absent;
use super::lookahead::Lookahead;
use super::testing::{branching_pack, flat, open, shaded_pack};
use super::work::Work;
use crate::pack::State;
use crate::pack::testing::TestPack;
use crate::playback::simulation::Position;

const TICK: f64 = 1.0 / 30.0;

fn at(state: State, likely_control: usize) -> Position {
    Position { state, likely_control }
}

fn shade(lookahead: &mut Lookahead, frame: u32) -> Option<u8> {
    Some(lookahead.find(frame)?.content.as_ref().unwrap().base.planes[0].samples[0])
}

fn absence(lookahead: &mut Lookahead, frame: u32) -> Absent {
    (*lookahead.find(frame).unwrap().content.clone().unwrap_err()).clone()
}

/// Plays at random for ten seconds. Returns each state's rank, and how long play waited for its picture.
fn play(pack: &TestPack, slow_ticks: Range<usize>, seed: u64) -> Vec<(usize, f64)> {
    let (mut lookahead, mut workers) = open(pack);
    let card = workers.card.clone();
    let (mut random, mut state, mut due) = (fastrand::Rng::with_seed(seed), State::START, 0.5);
    let show = |tick| {
        card.is_slow.set(slow_ticks.contains(&tick));
        workers.work_until(due);
        let control = random.usize(..3);
        state = pack.next(state, control).unwrap();
        lookahead.follow(at(state, control));
        let mut held = 0.0;
        while lookahead.find(state.0).is_none() {
            if workers.decoder.step() == Work::Idle {
                assert_eq!(workers.fetcher.step(), Work::Done);
            }
            held = card.now.get() - due;
        }
        due += TICK + if held > TICK / 2.0 { held } else { 0.0 };
        (lookahead.find(state.0).unwrap().rank, held)
    };
    (0..300).map(show).collect()
}

#[test]
fn on_a_slow_card_it_falls_back_before_a_frame_is_late_and_climbs_back_after() {
    for sizes in [&[4600, 400][..], &[4600, 9000, 3500, 400]] {
        let pack = branching_pack(3, sizes);
        for seed in 0..10 {
            let shown = play(&pack, 50 + seed as usize..170, seed);
            assert!(shown.iter().all(|(_, held)| *held < TICK / 2.0), "{shown:?}");
            let coarse =
                |ticks: Range<usize>| shown[ticks].iter().filter(|(rank, _)| *rank > 0).count();
            assert_eq!([coarse(0..50), coarse(240..300)], [0, 0]);
            assert!(coarse(70..170) > 90, "{shown:?}");
        }
    }
}

#[test]
fn it_climbs_back_among_frames_that_the_best_tier_lacks() {
    let edges: Vec<_> =
        (0..1000).map(|state| [1, 2, 3].map(|step| (state + step) % 1000)).collect();
    let mut pack = TestPack::new(&edges, &[]);
    for (size, count) in [(9000, 150), (8000, 1000), (400, 1000)] {
        let mut jpeg = flat(9);
        jpeg.resize(size, 0);
        let frames = (0..1000).map(|frame| (frame < count).then_some(&jpeg[..]));
        pack = pack.with_tier(&format!("tier{size}"), frames);
    }
    let ranks = Vec::from_iter(play(&pack, 0..100, 1).into_iter().map(|(rank, _)| rank));
    assert!(ranks.contains(&2) && ranks[200..] == [0; 100], "{ranks:?}");
}

#[test]
fn a_card_that_keeps_up_with_the_branching_keeps_the_best_tier() {
    let shown = play(&branching_pack(1, &[4600, 400]), 0..300, 1);
    assert!(shown.iter().all(|shown| *shown == (0, 0.0)));
}

#[test]
fn with_no_smaller_tier_every_frame_still_comes_but_later() {
    let shown = play(&branching_pack(3, &[4600]), 50..170, 1);
    assert!(shown.iter().all(|(rank, _)| *rank == 0));
    let held = |ticks: Range<usize>| shown[ticks].iter().filter(|(_, held)| *held > 0.0).count();
    assert!(held(50..170) > 10 && held(0..50) + held(175..300) == 0, "{shown:?}");
}

#[test]
fn a_soft_picture_that_stays_up_is_sharpened() {
    let pack = branching_pack(3, &[4600, 400]);
    let (mut lookahead, mut workers) = open(&pack);
    workers.card.is_slow.set(true);
    workers.finish();
    lookahead.follow(at(State(500), 0));
    workers.finish();
    assert_eq!(lookahead.find(500).unwrap().rank, 1);
    workers.card.now.set(9.0);
    workers.finish();
    assert_eq!(lookahead.find(500).unwrap().rank, 0);
}

#[test]
fn the_shown_frame_comes_first_then_the_held_control_then_idle() {
    let pack = shaded_pack(&[[1, 2, 3], [1; 3], [2; 3], [4; 3], [4; 3]], &[]);
    let (mut lookahead, mut workers) = open(&pack);
    lookahead.follow(at(State::START, 2));
    let mut order = Vec::new();
    while [workers.fetcher.step(), workers.decoder.step()].contains(&Work::Done) {
        let new = (0..5).find(|frame| lookahead.find(*frame).is_some() && !order.contains(frame));
        order.extend(new);
    }
    assert_eq!(order, [0, 3, 1, 2, 4]);
}

#[test]
fn whatever_is_pressed_its_frame_is_ready_and_memory_stays_flat() {
    let mut random = fastrand::Rng::with_seed(3);
    let edges: Vec<[u32; 3]> = (0..25).map(|_| [(); 3].map(|()| random.u32(..25))).collect();
    let pack = shaded_pack(&edges, &[]);
    let (mut lookahead, mut workers) = open(&pack);
    let mut state = 0;
    for _ in 0..2000 {
        workers.finish();
        state = edges[state as usize][random.usize(..3)];
        assert_eq!(shade(&mut lookahead, state), Some(state as u8 * 10));
        lookahead.follow(at(State(state), random.usize(..3)));
    }
    let buffers = workers.decoder.pictures.buffers.len();
    assert!(buffers <= 12, "{buffers} buffers");
}

#[test]
fn on_demand_every_picture_comes_at_once_whatever_the_caches_have_kept() {
    // In a ring of about the cache's size, a frame is wanted again just as it is to be evicted.
    let mut random = fastrand::Rng::with_seed(5);
    for (length, wanders) in (28..40).flat_map(|length| [(length, false), (length, true)]) {
        let ring = (0..length).map(|state| [(state + 1) % length, length, random.u32(..length)]);
        let edges: Vec<_> = ring.chain([[0; 3]]).collect();
        let frames: Vec<_> = (0..=length).map(|state| flat(state as u8)).collect();
        let pack =
            TestPack::new(&edges, &[]).with_tier("main", frames.iter().map(|jpeg| Some(&jpeg[..])));
        let (mut lookahead, mut state) = (Lookahead::on_demand(pack.reopen().into()), State::START);
        for _ in 0..100 {
            assert!(lookahead.picture(state.0, at(state, 0)).is_some(), "a ring of {length}");
            assert_eq!(shade(&mut lookahead, state.0), Some(state.0 as u8));
            state = pack.next(state, if wanders { random.usize(..3) } else { 0 }).unwrap();
        }
    }
}

#[test]
fn frames_are_found_as_they_are_rendered_and_after_compaction() {
    use crate::pack::write::{TierLock, TierWriter};

    let pack = TestPack::new(&[[0; 3], [1; 3]], &[]);
    let (mut lookahead, mut workers) = open(&pack);
    workers.finish();
    assert_eq!(absence(&mut lookahead, 0), Absent::NotRendered);
    let write = |shade: u8| {
        let lock = TierLock::sole(&pack, "main").unwrap();
        let mut writer = TierWriter::extending(&pack.reopen(), &lock, [8, 8]).unwrap();
        let jpeg = flat(shade);
        (0..2).for_each(|frame| writer.append(frame, &jpeg).unwrap());
        writer.finish_compaction(pack.reopen(), |_| false).unwrap();
    };
    write(40);
    assert!(workers.fetcher.refresh());
    write(80);
    workers.finish();
    assert_eq!(shade(&mut lookahead, 0), Some(80));
}

#[test]
fn missing_and_damaged_frames_are_answers_too() {
    let pack =
        TestPack::new(&[[1; 3], [1; 3]], &[]).with_tier("main", [None, Some(&b"no JPEG"[..])]);
    let (mut lookahead, mut workers) = open(&pack);
    workers.finish();
    assert_eq!(absence(&mut lookahead, 0), Absent::NotRendered);
    assert!(matches!(absence(&mut lookahead, 1), Absent::Damaged(_)));
    drop(lookahead);
    assert_eq!([workers.fetcher.step(), workers.decoder.step()], [Work::Stopped, Work::Stopped]);
}

#[test]
fn a_plate_is_decoded_once_for_all_its_patches_and_its_memory_is_reused() {
    let pack = super::testing::patched_pack(60);
    let (mut lookahead, mut workers) = open(&pack);
    let mut memory = std::collections::HashSet::new();
    for tick in 0..59 {
        lookahead.follow(at(State(3 * tick + tick % 3), 0));
        workers.finish();
        let next =
            [3, 4, 5].map(|way| lookahead.find(3 * tick + way).unwrap().content.clone().unwrap());
        assert!(next.iter().all(|frame| frame.pieces.len() == 1));
        assert!(next.iter().all(|frame| std::sync::Arc::ptr_eq(&frame.base, &next[0].base)));
        memory.insert(std::sync::Arc::as_ptr(&next[0].base));
    }
    assert!(memory.len() <= 12, "{} plates", memory.len());
}

/// The test above tells plates apart by address, and an allocator may reuse a freed plate's address.
#[test]
fn steady_play_neither_frees_a_decoded_plate_nor_makes_a_new_one() {
    let pack = super::testing::patched_pack(60);
    let (mut lookahead, mut workers) = open(&pack);
    let change_in_bytes = |tick: u32| {
        lookahead.follow(at(State(3 * tick + tick % 3), 0));
        while workers.read_ahead.step() == Work::Done {}
        while workers.fetcher.step() == Work::Done {}
        allocation_counter::measure(|| while workers.decoder.step() == Work::Done {}).bytes_current
    };
    let changes = Vec::from_iter((0..59).map(change_in_bytes));
    assert_eq!(changes[30..], [0; 29], "{changes:?}");
}
