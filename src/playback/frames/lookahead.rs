//! Keeps the pictures of the shown state's successors decoded and ready.
//!
//! One thread reads ahead, one fetches frames and one decodes them. Triple buffers carry the position to
//! all three, bytes from each to the next, and pictures to the playback loop. So nobody ever blocks, and the
//! loop neither allocates a picture nor frees one.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use triple_buffer::{Input, Output, triple_buffer};

use super::absent::Absent;
use super::cache::{CachedFrame, FrameCache, Published};
use super::disk::{Disk, RealDisk, UntimedDisk};
use super::fetcher::FetchWorker;
use super::nearby;
use super::read_ahead::ReadAheadWorker;
use super::work::Work;
use crate::codec::decode::FrameDecoder;
use crate::codec::decoded::DecodedFrame;
use crate::codec::jpeg::DecodePool;
use crate::pack::{Pack, StoredFrame, StoredSound};
use crate::playback::IDLE;
use crate::playback::simulation::Position;

/// Seconds to wait before looking again for a picture that is on its way.
pub(crate) const DECODE_POLL: f64 = 0.001;

/// All successors are kept decoded, and further frames up to this total, so that one slow decode goes unseen.
/// More frames would mostly be decoded for nothing where the graph branches.
const USUAL_PICTURES: usize = 5;
/// Once the pictures take this many bytes, only the shown frame and its likeliest successor are decoded.
const MOST_BYTES: usize = 128 << 20;

/// The playback loop's handle on the three workers.
pub(crate) struct Lookahead {
    pack: Arc<Pack>,
    /// The position for each thread. None tells a thread to end.
    positions: [Input<Option<Position>>; 3],
    last_sent: Position,
    pictures: Published<DecodedFrame>,
    workers: Workers,
}

enum Workers {
    Threads(Vec<JoinHandle<()>>),
    /// The caller steps the fetch and decode workers itself, when it asks for a picture.
    OnDemand(Box<(FetchWorker<UntimedDisk>, DecodeWorker)>),
}

/// A look-ahead, and the workers that somebody has yet to step.
pub(super) struct Unstarted<D> {
    pub lookahead: Lookahead,
    pub read_ahead: ReadAheadWorker<D>,
    pub fetcher: FetchWorker<D>,
    pub decoder: DecodeWorker,
}

impl Lookahead {
    /// Starts the threads. `frames` is the pack that is `played`, or a later opening of that pack.
    pub(crate) fn start(
        played: &Arc<Pack>,
        frames: Arc<Pack>,
        sounds: Arc<[StoredSound]>,
        disk: RealDisk,
    ) -> std::io::Result<Self> {
        let Unstarted { mut lookahead, read_ahead, fetcher, decoder } =
            Self::unstarted(frames, sounds, disk.clone(), Some(disk), DecodePool::of_all_cores());
        let decoding = thread::Builder::new().name("decode".into()).spawn(|| decoder.run())?;
        let played = Arc::clone(played);
        let to_wake = decoding.thread().clone();
        let fetch = move || fetcher.run(&played, &to_wake);
        let fetching = thread::Builder::new().name("fetch".into()).spawn(fetch)?;
        let to_wake = fetching.thread().clone();
        let read = move || read_ahead.run(&to_wake);
        let reading = thread::Builder::new().name("read-ahead".into()).spawn(read)?;
        lookahead.workers = Workers::Threads(vec![decoding, fetching, reading]);
        Ok(lookahead)
    }

    /// Makes a look-ahead with no threads, so a picture is never late and always comes from the best tier.
    pub(crate) fn on_demand(pack: Arc<Pack>) -> Self {
        let Unstarted { mut lookahead, fetcher, decoder, .. } =
            Self::unstarted(pack, Arc::new([]), UntimedDisk, None, None);
        lookahead.workers = Workers::OnDemand(Box::new((fetcher, decoder)));
        lookahead
    }

    /// `ahead` is the disk as the read-ahead worker sees it. Without it, that worker need not be stepped.
    pub(super) fn unstarted<D: Disk + Clone>(
        pack: Arc<Pack>,
        sounds: Arc<[StoredSound]>,
        disk: D,
        ahead: Option<D>,
        pool: Option<DecodePool>,
    ) -> Unstarted<D> {
        let start = Position { state: pack.start(), likely_control: IDLE };
        let [(to_fetcher, for_fetcher), (to_decoder, for_decoder), (to_reader, for_reader)] =
            [(); 3].map(|()| triple_buffer(&Some(start)));
        let (fetched, files) = FrameCache::new();
        let (decoded, pictures) = FrameCache::new();
        let lookahead = Self {
            pack: Arc::clone(&pack),
            positions: [to_fetcher, to_decoder, to_reader],
            last_sent: start,
            pictures,
            workers: Workers::Threads(Vec::new()),
        };
        let is_used = ahead.is_some();
        let ahead = ahead.unwrap_or_else(|| disk.clone());
        let (read_ahead, link) =
            ReadAheadWorker::new(Arc::clone(&pack), ahead, for_reader, is_used);
        let fetcher = FetchWorker::new(Arc::clone(&pack), sounds, disk, for_fetcher, fetched, link);
        let decoder = DecodeWorker {
            pack,
            pool,
            decoder: FrameDecoder::default(),
            position: for_decoder,
            files,
            pictures: decoded,
        };
        Unstarted { lookahead, read_ahead, fetcher, decoder }
    }

    pub(crate) fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Tells the threads where play is. A new position sets every core to work.
    pub(crate) fn follow(&mut self, position: Position) {
        if std::mem::replace(&mut self.last_sent, position) != position {
            self.send(Some(position));
        }
    }

    /// Returns the picture of `frame`, the frame at `position`, or None while the picture is on its way.
    pub(crate) fn picture(
        &mut self,
        frame: u32,
        position: Position,
    ) -> Option<CachedFrame<DecodedFrame>> {
        while self.find(frame).is_none() && self.work_on_demand(position) {}
        self.find(frame).cloned()
    }

    /// Looks for the frame among the pictures that are decoded already.
    pub(crate) fn find(&mut self, frame: u32) -> Option<&CachedFrame<DecodedFrame>> {
        self.pictures.read().iter().find(|picture| picture.frame == frame)
    }

    /// Fails if a thread has panicked, so that no picture will ever come.
    pub(crate) fn check(&self) -> anyhow::Result<()> {
        let has_stopped = self.threads().iter().any(JoinHandle::is_finished);
        anyhow::ensure!(!has_stopped, "the decode thread has stopped");
        Ok(())
    }

    /// Steps the fetch and decode workers once, each of which does its most urgent work first. Returns false if
    /// neither had any, or if they have threads of their own.
    fn work_on_demand(&mut self, position: Position) -> bool {
        let Workers::OnDemand(workers) = &mut self.workers else { return false };
        self.positions.iter_mut().for_each(|input| input.write(Some(position)));
        self.last_sent = position;
        [workers.0.step(), workers.1.step()].contains(&Work::Done)
    }

    fn threads(&self) -> &[JoinHandle<()>] {
        match &self.workers {
            Workers::Threads(threads) => threads,
            Workers::OnDemand(_) => &[],
        }
    }

    fn send(&mut self, position: Option<Position>) {
        self.positions.iter_mut().for_each(|input| input.write(position));
        self.threads().iter().for_each(|thread| thread.thread().unpark());
    }
}

impl Drop for Lookahead {
    fn drop(&mut self) {
        self.send(None);
        if let Workers::Threads(threads) = &mut self.workers {
            threads.drain(..).for_each(|thread| drop(thread.join()));
        }
    }
}

/// The state of the decode thread.
pub(super) struct DecodeWorker {
    pack: Arc<Pack>,
    pool: Option<DecodePool>,
    decoder: FrameDecoder,
    position: Output<Option<Position>>,
    files: Published<StoredFrame>,
    pub pictures: FrameCache<DecodedFrame>,
}

impl DecodeWorker {
    fn run(mut self) {
        loop {
            match self.step() {
                Work::Done => {}
                Work::Idle => thread::park(),
                Work::Stopped => return,
            }
        }
    }

    /// Decodes at most one frame, so that a new position never waits for more than that.
    pub(super) fn step(&mut self) -> Work {
        let Some(position) = *self.position.read() else { return Work::Stopped };
        let files = self.files.read();
        let file = |&frame: &u32| files.iter().find(|file| file.frame == frame);
        let has_plate = |frame| {
            file(&frame).is_some_and(|file| {
                file.content.as_ref().is_ok_and(|stored| stored.plate.is_some())
            })
        };
        let mut wanted = Vec::new();
        let mut depth = 0;
        for near in nearby::frames(self.pack.graph(), position) {
            // The likeliest frame of the tick after next is decoded too, if that gets its plate ready early.
            let readies_plate = depth <= 1 && has_plate(near.frame);
            if near.depth > 1 && wanted.len() >= USUAL_PICTURES && !readies_plate {
                break;
            }
            wanted.push(near.frame);
            depth = near.depth;
        }
        self.pictures.retain(|picture| wanted.contains(&picture.frame));
        if self.pictures.bytes() >= MOST_BYTES {
            wanted.truncate(2);
        }
        let fetched =
            || wanted.iter().filter_map(file).map(|file| (file, self.pictures.find(file.frame)));
        let missing = fetched().find(|(_, picture)| picture.is_none());
        let improved = || {
            fetched()
                .find(|(file, picture)| picture.is_some_and(|picture| file.rank < picture.rank))
        };
        let Some((&CachedFrame { frame, rank, ref content }, _)) = missing.or_else(improved) else {
            return Work::Idle;
        };
        let damaged = |cause: anyhow::Error| {
            let path = self.pack.path().display();
            Arc::new(Absent::Damaged(format!("{path}: frame {frame}: {cause:#}")))
        };
        self.pictures.insert_with(frame, |picture| {
            let mut decode = |stored: Arc<StoredFrame>| {
                self.decoder.decode(&stored, self.pool.as_ref(), picture)
            };
            (rank, content.clone().and_then(|stored| decode(stored).map_err(damaged)))
        });
        Work::Done
    }
}
