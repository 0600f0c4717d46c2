//! Plays packs with plates on a simulated disk whose reads stall.

use std::sync::Arc;

use image::{Rgb, RgbImage, Rgba, RgbaImage};

use super::cache::FrameCache;
use super::disk::{ReadCounts, ReadQueue, Stalls};
use super::lookahead::{DECODE_POLL, Lookahead};
use super::read_ahead::MOST_BYTES;
use super::testing::{Workers, open};
use crate::codec::encode::encode_sharply;
use crate::codec::layers::Figure;
use crate::pack::testing::{TestPack, store_in_rounds};
use crate::pack::write::TierLock;
use crate::pack::{AnchorMap, Anchors, HeroLayers, Layer, State, StoredFrame};
use crate::playback::simulation::Position;

const TICK: f64 = 1.0 / 30.0;
const FRAMES_OF_A_PLATE: u32 = 60;
const IN_ONE_ROUND: &[u32] = &[60];
const IN_FOUR_ROUNDS: &[u32] = &[1, 6, 20, 60];

/// Makes a ring of ticks, each with a plate of its own. A press leads to a frame of the next tick at random.
fn rail(ticks: u32, figures: &[u32], plate_bytes: usize) -> TestPack {
    let mut random = fastrand::Rng::with_seed(1);
    let edges = Vec::from_iter((0..ticks * FRAMES_OF_A_PLATE).map(|state| {
        let next = (state / FRAMES_OF_A_PLATE + 1) % ticks * FRAMES_OF_A_PLATE;
        [(); 3].map(|()| next + random.u32(..FRAMES_OF_A_PLATE))
    }));
    let pack = TestPack::new(&edges, &[]);
    // A decoder ignores what follows a JPEG's end, so numbers there make each layer distinct.
    let numbered = |jpeg: &[u8], number: u32, length: usize| {
        let mut bytes = [jpeg, &number.to_le_bytes()].concat();
        bytes.resize(length.max(bytes.len()), 0);
        Layer::new(bytes)
    };
    let plate = encode_sharply(&RgbImage::from_pixel(8, 8, Rgb([9, 90, 9])), 50).unwrap();
    let plates = Vec::from_iter((0..ticks).map(|tick| numbered(&plate, tick, plate_bytes)));
    let hero = RgbaImage::from_pixel(2, 2, Rgba([255; 4]));
    let figure = Figure::encode(&hero, [2; 2], [8; 2], Anchors::default(), 50).unwrap();
    let lock = TierLock::shared(&pack, "main").unwrap();
    store_in_rounds(&pack, &lock, FRAMES_OF_A_PLATE, figures, |plate, frame| {
        let figure = numbered(figure.bytes(), frame, 2000);
        StoredFrame {
            bytes: AnchorMap::default().to_bytes(),
            plate: Some(Arc::clone(&plates[plate as usize])),
            hero: Some(HeroLayers { figure, light: None, is_stand_in: false }),
            ..StoredFrame::default()
        }
    });
    pack
}

struct Run {
    lookahead: Lookahead,
    workers: Workers,
    random: fastrand::Rng,
    state: State,
    late: usize,
}

impl Run {
    /// Waits for the first picture. One read in a hundred stalls for 60 ms.
    fn start(pack: &TestPack, seed: u64) -> Self {
        let (lookahead, workers) = open(pack);
        workers.card.queue.replace(ReadQueue::new(Some(Stalls {
            one_in: 100,
            seconds: 0.06,
            seed,
        })));
        let random = fastrand::Rng::with_seed(seed);
        let mut run = Self { lookahead, workers, random, state: State::START, late: 0 };
        run.enter(State::START);
        Self { late: 0, ..run }
    }

    /// Presses at random, and returns the reads that were made meanwhile.
    fn play(&mut self, ticks: usize) -> ReadCounts {
        self.workers.card.queue.borrow_mut().counts = ReadCounts::default();
        for _ in 0..ticks {
            let next = self.lookahead.pack().next(self.state, self.random.usize(..3)).unwrap();
            self.enter(next);
        }
        self.workers.card.queue.borrow().counts
    }

    /// Waits for the state's picture, and shows it for a tick.
    fn enter(&mut self, state: State) {
        self.state = state;
        let now = self.workers.card.now.clone();
        let due = now.get();
        self.lookahead.follow(Position { state, likely_control: 0 });
        while self.lookahead.find(state.0).is_none() {
            self.workers.work_until(now.get() + DECODE_POLL);
        }
        assert!(self.lookahead.find(state.0).unwrap().content.is_ok());
        let next_due = now.get() + TICK;
        self.late += usize::from(now.get() - due > TICK / 2.0);
        self.workers.work_until(next_due);
        // A fetch that ends after the next tick is due counts as a late frame, whichever frame it is for.
        self.late += usize::from(now.get() - next_due > TICK / 2.0);
    }
}

#[test]
fn no_frame_is_late_when_one_read_in_a_hundred_stalls_even_in_a_tier_that_is_not_compacted() {
    for (figures, reads_of_a_tick) in [(IN_ONE_ROUND, 1), (IN_FOUR_ROUNDS, 4)] {
        let pack = rail(100, figures, 70_000);
        let mut stalled = 0;
        for seed in 0..3 {
            let mut run = Run::start(&pack, seed);
            stalled += run.play(30).stalled;
            let reads = run.play(150);
            assert!(reads.count <= 160 * reads_of_a_tick, "{reads:?}");
            run.enter(State::START);
            stalled += reads.stalled + run.play(30).stalled;
            assert_eq!(run.late, 0, "seed {seed}");
        }
        assert!(stalled >= 3);
    }
}

#[test]
fn a_second_of_play_is_held_and_the_next_two_plates_are_decoded() {
    let pack = rail(100, IN_ONE_ROUND, 70_000);
    let mut run = Run::start(&pack, 1);
    run.play(50);
    let ticks = run.workers.read_ahead.held.bytes() / (70_000 + 60 * 2032);
    assert!((36..=54).contains(&ticks), "{ticks} ticks are held");
    let idle = |state| pack.next(state, 0).unwrap();
    assert!(run.lookahead.find(idle(idle(run.state)).0).is_some());

    let stall = Stalls { one_in: 1, seconds: 0.9, seed: 0 };
    run.workers.card.queue.replace(ReadQueue::new(Some(stall)));
    assert!(run.play(20).stalled > 0);
    assert_eq!(run.late, 0);
}

#[test]
fn large_plates_are_held_only_up_to_the_limit() {
    let pack = rail(20, &[1], 6 << 20);
    let mut run = Run::start(&pack, 1);
    for _ in 0..10 {
        run.play(1);
        let held = run.workers.read_ahead.held.bytes();
        assert!((MOST_BYTES / 2..=MOST_BYTES).contains(&held), "{held}");
        let next = [0, 1, 2].map(|control| pack.next(run.state, control).unwrap());
        assert!(next.iter().all(|state| run.lookahead.find(state.0).is_some()));
    }
}

#[test]
fn a_layer_that_cached_frames_share_counts_once() {
    let (mut cache, _published) = FrameCache::<StoredFrame>::new();
    let plates = [1, 2].map(|shade| Layer::new(vec![shade; 1000]));
    for frame in 0..5 {
        cache.insert_with(frame, |stored| {
            stored.bytes = vec![0; 10];
            stored.plate = Some(Arc::clone(&plates[frame as usize % 2]));
            (0, Ok(()))
        });
    }
    assert_eq!(cache.bytes(), 2 * 1000 + 5 * 10);
}

#[test]
fn a_disk_too_slow_for_every_figure_reads_only_plates_ahead_until_it_is_fast_again() {
    let pack = rail(100, IN_ONE_ROUND, 1000);
    let mut run = Run::start(&pack, 1);
    let mut bytes_of_a_tick = |is_slow| {
        run.workers.card.is_slow.set(is_slow);
        run.play(100);
        run.play(40).bytes / 40
    };
    let [slow, fast] = [true, false].map(&mut bytes_of_a_tick);
    // A tick has 122 kB of figures, and a trial reads one tick in eight.
    assert!(slow < 30_000 && fast > 90_000, "{slow} and {fast}");
}
