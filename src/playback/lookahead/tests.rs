use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use super::*;
use crate::pack::testing::TestPack;
use crate::playback::picture::Absent;

const TICK: f64 = 1.0 / 30.0;

/// Time passes only in reads. It counts each byte as a hundred, so that small files stand for large ones.
#[derive(Clone, Default)]
struct Card {
    now: Rc<Cell<f64>>,
    is_slow: Rc<Cell<bool>>,
}

impl Drive for Card {
    fn now(&self) -> f64 {
        self.now.get()
    }

    fn finish_read(&self, since: f64, bytes: usize) {
        self.now.set(
            since + if self.is_slow.get() { drive::card_seconds(100 * bytes) } else { 0.0005 },
        );
    }
}

struct Workers {
    fetcher: Fetcher<Card>,
    decoder: Decoder,
    card: Card,
}

impl Workers {
    fn finish(&mut self) {
        while self.fetcher.step() == Step::Worked {}
        while self.decoder.step() == Step::Worked {}
    }
}

fn open(pack: &TestPack) -> (Lookahead, Workers) {
    let card = Card::default();
    let (lookahead, fetcher, decoder) =
        Lookahead::parts(Arc::new(pack.reopen()), Arc::new([]), card.clone(), Crew::of(1));
    (lookahead, Workers { fetcher, decoder, card })
}

fn flat(shade: u8) -> Vec<u8> {
    crate::playback::jpeg::encode(&image::RgbImage::from_pixel(8, 8, image::Rgb([shade; 3])), 100)
        .unwrap()
}

/// Each state's frame is flat grey, ten times its number.
fn pair(edges: &[[u32; 3]]) -> (Lookahead, Workers, TestPack) {
    let frames: Vec<_> = (0..edges.len()).map(|state| flat(state as u8 * 10)).collect();
    let pack =
        TestPack::new(edges, &[]).with_tier("main", frames.iter().map(|jpeg| Some(&jpeg[..])));
    let (lookahead, workers) = open(&pack);
    (lookahead, workers, pack)
}

fn shade(lookahead: &mut Lookahead, frame: u32) -> Option<u8> {
    Some(lookahead.picture(frame)?.content.as_ref().unwrap().planes[0].samples[0])
}

fn absence(lookahead: &mut Lookahead, frame: u32) -> Absent {
    (*lookahead.picture(frame).unwrap().content.clone().unwrap_err()).clone()
}

/// Branches `ways` ways on every tick, with a tier of each size in bytes.
fn thicket(ways: u32, sizes: &[usize]) -> TestPack {
    let edges: Vec<_> = (0..1000)
        .map(|state| [0, 1, 2].map(|way| (state * ways + 1 + way % ways) % 1000))
        .collect();
    sizes.iter().fold(TestPack::new(&edges, &[]), |pack, &size| {
        let mut jpeg = flat(9);
        jpeg.resize(size, 0);
        pack.with_tier(&format!("tier{size}"), edges.iter().map(|_| Some(&jpeg[..])))
    })
}

/// Ten seconds of random play. Gives each state's level, and how long the game was held for it.
fn play(pack: &TestPack, slow_ticks: Range<usize>, seed: u64) -> Vec<(usize, f64)> {
    let (mut lookahead, Workers { mut fetcher, mut decoder, card }) = open(pack);
    let (mut random, mut state, mut due) = (fastrand::Rng::with_seed(seed), State::START, 0.5);
    let show = |tick| {
        card.is_slow.set(slow_ticks.contains(&tick));
        // A read that is under way at the tick does not count as there.
        while card.now() < due {
            while decoder.step() == Step::Worked {}
            if fetcher.step() == Step::Idle {
                card.now.set(due);
            }
        }
        let control = random.usize(..3);
        state = pack.next(state, control).unwrap();
        lookahead.follow(state, control);
        let mut held = 0.0;
        while lookahead.picture(state.0).is_none() {
            if decoder.step() == Step::Idle {
                assert_eq!(fetcher.step(), Step::Worked);
            }
            held = card.now() - due;
        }
        due += TICK + if held > TICK / 2.0 { held } else { 0.0 };
        (lookahead.picture(state.0).unwrap().level, held)
    };
    (0..300).map(show).collect()
}

#[test]
fn on_a_slow_card_it_falls_back_before_a_frame_is_late_and_climbs_back_after() {
    for sizes in [&[4600, 400][..], &[4600, 9000, 3500, 400]] {
        let pack = thicket(3, sizes);
        for seed in 0..10 {
            let shown = play(&pack, 50 + seed as usize..170, seed);
            assert!(shown.iter().all(|(_, held)| *held < TICK / 2.0), "{shown:?}");
            let coarse =
                |ticks: Range<usize>| shown[ticks].iter().filter(|(level, _)| *level > 0).count();
            assert_eq!([coarse(0..50), coarse(240..300)], [0, 0]);
            assert!(coarse(70..170) > 90, "{shown:?}");
        }
    }
}

#[test]
fn it_climbs_back_among_frames_that_the_best_tier_lacks() {
    let edges: Vec<_> =
        (0..1000).map(|state| [1, 2, 3].map(|step| (state + step) % 1000)).collect();
    let pack = [(9000, 150), (8000, 1000), (400, 1000)].iter().fold(
        TestPack::new(&edges, &[]),
        |pack, &(size, count)| {
            let mut jpeg = flat(9);
            jpeg.resize(size, 0);
            pack.with_tier(
                &format!("tier{size}"),
                (0..1000).map(|frame| (frame < count).then_some(&jpeg[..])),
            )
        },
    );
    let levels = Vec::from_iter(play(&pack, 0..100, 1).into_iter().map(|(level, _)| level));
    assert!(levels.contains(&2) && levels[200..] == [0; 100], "{levels:?}");
}

#[test]
fn a_card_that_keeps_up_with_the_branching_keeps_the_best_tier() {
    assert!(play(&thicket(1, &[4600, 400]), 0..300, 1).iter().all(|shown| *shown == (0, 0.0)));
}

#[test]
fn with_no_smaller_tier_every_frame_still_comes_but_later() {
    let shown = play(&thicket(3, &[4600]), 50..170, 1);
    assert!(shown.iter().all(|(level, _)| *level == 0));
    let held = |ticks: Range<usize>| shown[ticks].iter().filter(|(_, held)| *held > 0.0).count();
    assert!(held(50..170) > 10 && held(0..50) + held(175..300) == 0, "{shown:?}");
}

#[test]
fn a_soft_picture_that_stays_up_is_sharpened() {
    let pack = thicket(3, &[4600, 400]);
    let (mut lookahead, mut workers) = open(&pack);
    workers.card.is_slow.set(true);
    workers.finish();
    lookahead.follow(State(500), 0);
    workers.finish();
    assert_eq!(lookahead.picture(500).unwrap().level, 1);
    workers.card.now.set(9.0);
    workers.finish();
    assert_eq!(lookahead.picture(500).unwrap().level, 0);
}

#[test]
fn the_shown_frame_comes_first_then_the_held_control_then_idle() {
    let (mut lookahead, mut workers, _pack) = pair(&[[1, 2, 3], [1; 3], [2; 3], [4; 3], [4; 3]]);
    lookahead.follow(State::START, 2);
    let mut order = Vec::new();
    while [workers.fetcher.step(), workers.decoder.step()].contains(&Step::Worked) {
        let new =
            (0..5).find(|frame| lookahead.picture(*frame).is_some() && !order.contains(frame));
        order.extend(new);
    }
    assert_eq!(order, [0, 3, 1, 2, 4]);
}

#[test]
fn whatever_is_pressed_its_frame_is_ready_and_memory_stays_flat() {
    let mut random = fastrand::Rng::with_seed(3);
    let edges: Vec<[u32; 3]> = (0..25).map(|_| [(); 3].map(|()| random.u32(..25))).collect();
    let (mut lookahead, mut workers, _pack) = pair(&edges);
    let mut state = 0;
    for _ in 0..2000 {
        workers.finish();
        state = edges[state as usize][random.usize(..3)];
        assert_eq!(shade(&mut lookahead, state), Some(state as u8 * 10));
        lookahead.follow(State(state), random.usize(..3));
    }
    let buffers = workers.decoder.pictures.buffers.len();
    assert!(buffers <= 12, "{buffers} buffers");
}

#[test]
fn a_tick_and_the_audio_callback_allocate_nothing() {
    use crate::playback::mixer::{Mixer, remote};
    use crate::playback::{cue, input::Source, pacer::Pacer, session::Session};

    let (mut lookahead, mut workers, pack) = pair(&[[1, 2, 0], [2, 0, 1], [0, 1, 2]]);
    let sounds = TestPack::with_sounds(&[vec![0.5; 9000]]);
    let (mut remote, mut feed) =
        remote::connect(Mixer::new(sounds.sounds().unwrap().into(), pack.frame_rate()));
    let (mut session, mut pacer) = (Session::new(&pack, None), Pacer::new(1.0 / 30.0, true));
    for refresh in 0..200 {
        workers.finish();
        let counted = allocation_counter::measure(|| {
            let now = f64::from(refresh) / 60.0;
            session.press(Source::Mouse, Some(refresh as usize / 7 % 3));
            for _ in 0..pacer.ticks(now) {
                let state = session.tick(&pack).unwrap().unwrap().state;
                lookahead.follow(state, session.likely_control());
                assert!(lookahead.picture(state.0).is_some());
                remote.send(
                    cue::on_entering(pack.graph().cues(state).unwrap()).chain([cue::Cue::Shot(0)]),
                );
            }
            pacer.presented(now);
            feed.render(&mut [[0.0; 2]; 800]);
        });
        assert_eq!(counted.count_total, 0, "refresh {refresh}");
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
        let flat = image::RgbImage::from_pixel(8, 8, image::Rgb([shade; 3]));
        let jpeg = crate::playback::jpeg::encode(&flat, 100).unwrap();
        (0..2).for_each(|frame| writer.append(frame, &jpeg).unwrap());
        writer.finish_as_whole().unwrap();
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
    assert_eq!([workers.fetcher.step(), workers.decoder.step()], [Step::Stopped, Step::Stopped]);
}
