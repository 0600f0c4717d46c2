//! The threads' bodies on a simulated memory card, for tests to step.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::disk::{self, Disk, ReadQueue};
use super::fetcher::FetchWorker;
use super::lookahead::{DecodeWorker, Lookahead, Unstarted};
use super::read_ahead::ReadAheadWorker;
use super::work::Work;
use crate::codec::original::Original;
use crate::codec::patch::testing::{backdrop, patch, scenery, with_square};
use crate::pack::Outcome;
use crate::pack::testing::TestPack;

/// A disk on which time passes only in reads. When it is slow, each byte counts as a hundred, so test files can
/// be small.
#[derive(Clone, Default)]
pub(crate) struct MemoryCard {
    pub now: Rc<Cell<f64>>,
    pub is_slow: Rc<Cell<bool>>,
    pub(super) queue: Rc<RefCell<ReadQueue>>,
}

impl Disk for MemoryCard {
    fn now(&self) -> f64 {
        self.now.get()
    }

    fn finish_read(&self, since: f64, bytes: usize) {
        let seconds = if self.is_slow.get() { disk::card_seconds(100 * bytes) } else { 0.0005 };
        self.now.set(self.queue.borrow_mut().end_of_read(since, bytes, seconds));
    }
}

pub(crate) struct Workers {
    pub(super) read_ahead: ReadAheadWorker<MemoryCard>,
    pub(super) fetcher: FetchWorker<MemoryCard>,
    pub(super) decoder: DecodeWorker,
    pub card: MemoryCard,
    /// The time until which the read-ahead worker is busy. It reads while the others work.
    ahead: Rc<Cell<f64>>,
}

impl Workers {
    /// Steps the workers until `time`. A fetch that is under way then is finished, but not decoded.
    pub(crate) fn work_until(&mut self, time: f64) {
        while self.card.now() < time {
            let free_at = self.read_ahead_until_now();
            while self.decoder.step() == Work::Done {}
            if self.fetcher.step() == Work::Idle {
                self.card.now.set(free_at.min(time));
            }
        }
    }

    pub(crate) fn finish(&mut self) {
        while self.read_ahead.step() == Work::Done {}
        while self.fetcher.step() == Work::Done {}
        while self.decoder.step() == Work::Done {}
    }

    /// Returns the time at which the read that is under way ends, which is never if there is none.
    fn read_ahead_until_now(&mut self) -> f64 {
        while self.ahead.get() <= self.card.now() {
            self.ahead.set(self.card.now());
            if self.read_ahead.step() != Work::Done {
                return f64::INFINITY;
            }
        }
        self.ahead.get()
    }
}

pub(crate) fn open(pack: &TestPack) -> (Lookahead, Workers) {
    let card = MemoryCard::default();
    let ahead = MemoryCard { now: Rc::default(), ..card.clone() };
    let Unstarted { lookahead, read_ahead, fetcher, decoder } = Lookahead::unstarted(
        Arc::new(pack.reopen()),
        Arc::new([]),
        card.clone(),
        Some(ahead.clone()),
        None,
    );
    (lookahead, Workers { read_ahead, fetcher, decoder, card, ahead: ahead.now })
}

pub(crate) fn flat(shade: u8) -> Vec<u8> {
    crate::codec::encode::encode(&image::RgbImage::from_pixel(8, 8, image::Rgb([shade; 3])), 100)
        .unwrap()
}

/// Makes a pack in which each state's frame is flat grey, with a shade of ten times the state's number.
pub(crate) fn shaded_pack(edges: &[[u32; 3]], outcomes: &[(usize, Outcome)]) -> TestPack {
    let frames: Vec<_> = (0..edges.len()).map(|state| flat(state as u8 * 10)).collect();
    TestPack::new(edges, outcomes).with_tier("main", frames.iter().map(|jpeg| Some(&jpeg[..])))
}

/// Makes a pack that branches three ways on every tick. A tick's three frames are patches of one plate.
pub(crate) fn patched_pack(ticks: u32) -> TestPack {
    let edges = Vec::from_iter(
        (0..3 * ticks).map(|state| [0, 1, 2].map(|way| (state / 3 + 1) % ticks * 3 + way)),
    );
    let frames = (0..ticks).flat_map(|tick| {
        let (empty, white) = (scenery([48, 16], tick), [255; 3]);
        let plate = backdrop(&Original::Faithful(empty.clone()));
        [0, 16, 32].map(|left| {
            let frame = with_square(empty.clone(), [left, 0, 9], white);
            Some(patch(&plate, &Original::Faithful(frame)))
        })
    });
    TestPack::new(&edges, &[]).with_stored_tier("main", frames)
}

/// Makes a pack that branches `ways` ways on every tick, with a tier for each frame size in bytes.
pub(crate) fn branching_pack(ways: u32, sizes: &[usize]) -> TestPack {
    let edges: Vec<_> = (0..1000)
        .map(|state| [0, 1, 2].map(|way| (state * ways + 1 + way % ways) % 1000))
        .collect();
    sizes.iter().fold(TestPack::new(&edges, &[]), |pack, &size| {
        let mut jpeg = flat(9);
        jpeg.resize(size, 0);
        pack.with_tier(&format!("tier{size}"), edges.iter().map(|_| Some(&jpeg[..])))
    })
}
