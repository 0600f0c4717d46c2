//! The fetch and decode threads' bodies on a simulated memory card, for tests to step.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use super::disk::{self, Disk};
use super::fetcher::{FetchWorker, Work};
use super::lookahead::{DecodeWorker, Lookahead};
use crate::codec::original::Original;
use crate::codec::patch::testing::{backdrop, patch, scenery, with_square};
use crate::pack::Outcome;
use crate::pack::testing::TestPack;

/// A disk on which time passes only in reads. Each byte counts as a hundred, so test files can be small.
#[derive(Clone, Default)]
pub(crate) struct MemoryCard {
    pub now: Rc<Cell<f64>>,
    pub is_slow: Rc<Cell<bool>>,
}

impl Disk for MemoryCard {
    fn now(&self) -> f64 {
        self.now.get()
    }

    fn finish_read(&self, since: f64, bytes: usize) {
        self.now
            .set(since + if self.is_slow.get() { disk::card_seconds(100 * bytes) } else { 0.0005 });
    }
}

pub(crate) struct Workers {
    pub(super) fetcher: FetchWorker<MemoryCard>,
    pub(super) decoder: DecodeWorker,
    pub card: MemoryCard,
}

impl Workers {
    /// Steps the workers until `time`. A read that is under way then is finished, but not decoded.
    pub(crate) fn work_until(&mut self, time: f64) {
        while self.card.now() < time {
            while self.decoder.step() == Work::Done {}
            if self.fetcher.step() == Work::Idle {
                self.card.now.set(time);
            }
        }
    }

    pub(crate) fn finish(&mut self) {
        while self.fetcher.step() == Work::Done {}
        while self.decoder.step() == Work::Done {}
    }
}

pub(crate) fn open(pack: &TestPack) -> (Lookahead, Workers) {
    let card = MemoryCard::default();
    let (lookahead, fetcher, decoder) =
        Lookahead::unstarted(Arc::new(pack.reopen()), Arc::new([]), card.clone(), None);
    (lookahead, Workers { fetcher, decoder, card })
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
