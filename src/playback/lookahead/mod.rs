//! Holds the shown state's successors ready, so that input never waits for a read or a decode.
//!
//! One thread fetches frames and another decodes them. Triple buffers carry the position to both,
//! bytes from one to the other, and pictures to the presenter. So nobody ever blocks, and the
//! presenter neither allocates a picture nor frees one.

mod decoder;
mod drive;
mod fetcher;
mod governor;
mod nearby;
mod stock;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use decoder::Decoder;
pub(crate) use drive::Disk;
use drive::Drive;
use fetcher::Fetcher;
use nearby::Position;
pub(crate) use nearby::branches;
use stock::{Item, Shelf, Stock};
use triple_buffer::{Input, Output, triple_buffer};

use super::crew::Crew;
use super::planes::Planes;
use crate::pack::{Pack, State, StoredSound};
use crate::playback::IDLE;

/// How soon to look again for a picture that is on its way, in seconds.
pub(crate) const DECODE_POLL: f64 = 0.001;

pub(crate) type Picture = Item<Planes>;

/// What came of a thread's doing its one most urgent thing.
#[derive(Debug, PartialEq)]
enum Step {
    Worked,
    Idle,
    Stopped,
}

/// The presenter's end.
pub(crate) struct Lookahead {
    /// None tells a thread to end.
    positions: [Input<Option<Position>>; 2],
    last_sent: Position,
    pictures: Output<Shelf<Planes>>,
    threads: Vec<JoinHandle<()>>,
}

impl Lookahead {
    /// `frames` is the pack that is played, or a later opening of it.
    pub(crate) fn start(
        played: Arc<Pack>,
        frames: Arc<Pack>,
        sounds: Arc<[StoredSound]>,
        disk: Disk,
    ) -> std::io::Result<Self> {
        let (mut lookahead, fetcher, decoder) =
            Self::parts(frames, sounds, disk, Crew::of_all_cores());
        let decoding = thread::Builder::new().name("decode".into()).spawn(|| decoder.run())?;
        let to_wake = decoding.thread().clone();
        lookahead.threads.push(decoding);
        let fetch = move || fetcher.run(&played, &to_wake);
        lookahead.threads.push(thread::Builder::new().name("fetch".into()).spawn(fetch)?);
        Ok(lookahead)
    }

    fn parts<D: Drive>(
        pack: Arc<Pack>,
        sounds: Arc<[StoredSound]>,
        drive: D,
        crew: Crew,
    ) -> (Self, Fetcher<D>, Decoder) {
        let start = Position { state: pack.start(), likely_control: IDLE };
        let [(to_fetcher, for_fetcher), (to_decoder, for_decoder)] =
            [(); 2].map(|()| triple_buffer(&Some(start)));
        let ((fetched, files), (decoded, pictures)) = (Stock::new(), Stock::new());
        (
            Self {
                positions: [to_fetcher, to_decoder],
                last_sent: start,
                pictures,
                threads: Vec::new(),
            },
            Fetcher::new(Arc::clone(&pack), sounds, drive, for_fetcher, fetched),
            Decoder { pack, crew, position: for_decoder, files, pictures: decoded },
        )
    }

    /// Says which state is shown, and which control will probably come next. It sets every core
    /// to work, so take the state's own picture first if it is there.
    pub(crate) fn follow(&mut self, state: State, likely_control: usize) {
        let position = Position { state, likely_control };
        if std::mem::replace(&mut self.last_sent, position) != position {
            self.send(Some(position));
        }
    }

    /// None while the frame is still on its way.
    pub(crate) fn picture(&mut self, frame: u32) -> Option<&Picture> {
        self.pictures.read().find(frame)
    }

    /// Fails if a thread has panicked, so that no picture will ever come.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        anyhow::ensure!(
            !self.threads.iter().any(JoinHandle::is_finished),
            "the decode thread has stopped"
        );
        Ok(())
    }

    fn send(&mut self, position: Option<Position>) {
        self.positions.iter_mut().for_each(|input| input.write(position));
        self.threads.iter().for_each(|thread| thread.thread().unpark());
    }
}

impl Drop for Lookahead {
    fn drop(&mut self) {
        self.send(None);
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
