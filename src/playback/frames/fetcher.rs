//! The fetch thread, which copies nearby frames out of what was read ahead, or else waits for the disk.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use triple_buffer::Output;

use super::absent;
use super::cache::{FrameCache, NO_RANK};
use super::disk::Disk;
use super::nearby::{self, MOST_FRAMES, Near, successors};
use super::read_ahead::{ReadAheadLink, Source};
use super::tier_chooser::TierChooser;
use super::work::Work;
use crate::pack::{FrameReader, HeldSpans, Pack, State, StoredFrame, StoredSound};
use crate::playback::simulation::Position;

/// Once the frames take this many bytes, only the shown frame and its likeliest successor are fetched.
const MOST_BYTES: usize = 64 << 20;
/// The number of recent states whose graph and sound bytes are not prefetched again.
const REMEMBERED_STATES: usize = 200;
/// The seconds of a sound that are prefetched. The system's own read-ahead takes over from there.
const SOUND_SECONDS: f64 = 2.0;
const LOOP_SECONDS: f64 = 30.0;
/// Seconds between checks of the pack for frames that have been rendered meanwhile.
const REFRESH_INTERVAL: f64 = 1.0;

pub(super) struct FetchWorker<D> {
    pack: Arc<Pack>,
    sounds: Arc<[StoredSound]>,
    disk: D,
    position: Output<Option<Position>>,
    files: FrameCache<StoredFrame>,
    reader: FrameReader,
    read_ahead: ReadAheadLink,
    /// The rank that the read-ahead thread was last told of.
    told_rank: usize,
    tier_chooser: TierChooser,
    entered: Option<State>,
    prefetched: VecDeque<State>,
    prefetched_loops: HashSet<u32>,
}

impl<D: Disk> FetchWorker<D> {
    pub(super) fn new(
        pack: Arc<Pack>,
        sounds: Arc<[StoredSound]>,
        disk: D,
        position: Output<Option<Position>>,
        files: FrameCache<StoredFrame>,
        read_ahead: ReadAheadLink,
    ) -> Self {
        Self {
            tier_chooser: TierChooser::new(pack.frame_rate().tick_seconds()),
            pack,
            sounds,
            disk,
            position,
            files,
            reader: FrameReader::default(),
            read_ahead,
            told_rank: 0,
            entered: None,
            prefetched: VecDeque::new(),
            prefetched_loops: HashSet::new(),
        }
    }

    pub(super) fn run(mut self, played: &Pack, decoder: &Thread) {
        // A pickup may sound in any state.
        let of_rules = self.sounds.iter().skip(played.graph().about().sounds as usize);
        of_rules.for_each(|sound| sound.prefetch(0.0..SOUND_SECONDS));
        let mut looked = self.disk.now();
        loop {
            match self.step() {
                Work::Done => decoder.unpark(),
                Work::Idle if self.disk.now() - looked >= REFRESH_INTERVAL => {
                    played.look_for_loss();
                    self.refresh();
                    looked = self.disk.now();
                }
                Work::Idle => thread::park_timeout(Duration::from_secs_f64(REFRESH_INTERVAL)),
                Work::Stopped => return,
            }
        }
    }

    /// Fetches at most one frame, so that a new position never waits for more than that.
    pub(super) fn step(&mut self) -> Work {
        let Some(position) = *self.position.read() else { return Work::Stopped };
        if self.read_ahead.held.read().is_none() {
            return Work::Idle;
        }
        if self.told_rank != self.tier_chooser.rank() {
            self.tell_source();
        }
        let pack = Arc::clone(&self.pack);
        let frames = || nearby::frames(pack.graph(), position);
        // Looking further into a cold graph takes reads of its own, which urgent frames cannot wait for.
        let urgent = if self.files.bytes() < MOST_BYTES { 1 } else { 0 };
        let missing = frames()
            .take_while(|near| near.depth <= urgent)
            .find(|near| self.files.find(near.frame).is_none());
        if missing.is_none_or(|near| near.depth > 0)
            && self.entered.replace(position.state) != Some(position.state)
        {
            self.tier_chooser.entered(successors(pack.graph(), position.state).count());
        }
        if let Some(near) = missing {
            self.files.retain_newest(2 * urgent * MOST_FRAMES);
            return self.fetch_missing(near);
        }
        let mut wanted: Vec<Near> = frames().collect();
        self.files.retain(|file| wanted.iter().any(|near| near.frame == file.frame));
        if self.files.bytes() >= MOST_BYTES {
            wanted.truncate(2);
        }
        let rank = |near: &Near| self.files.find(near.frame).map(|file| file.rank);
        let missing = wanted.iter().copied().find(|near| rank(near).is_none());
        let coarser_than = |best: usize| {
            let coarser = best + 1..NO_RANK;
            wanted.iter().copied().find(|near| rank(near).is_some_and(|at| coarser.contains(&at)))
        };
        // A frame may be in fewer tiers than the rank that play has fallen back to.
        let probe = self
            .tier_chooser
            .probe(self.disk.now())
            .and_then(|above| (0..=above).rev().find_map(|rank| Some((coarser_than(rank)?, rank))));
        match (missing, probe, coarser_than(self.tier_chooser.rank())) {
            (Some(near), _, _) if near.depth <= 1 => return self.fetch_missing(near),
            _ if self.prefetch(position, missing.map_or(usize::MAX, |near| near.depth)) => {}
            (_, Some((near, rank)), _) => {
                let seconds = self.fetch(near.frame, rank);
                self.tier_chooser.probed(self.disk.now(), rank, seconds);
            }
            (Some(near), _, _) => return self.fetch_missing(near),
            (_, _, Some(near)) => {
                let seconds = self.fetch(near.frame, self.tier_chooser.rank());
                self.tier_chooser.read(seconds);
            }
            _ => return Work::Idle,
        }
        Work::Done
    }

    /// Reopens the pack if its frames have changed. Returns false if they are the same.
    pub(super) fn refresh(&mut self) -> bool {
        let Some(pack) = self.pack.refreshed() else { return false };
        (self.pack, self.reader) = (Arc::new(pack), FrameReader::default());
        self.files.retain(|file| file.content.is_ok());
        self.tell_source();
        true
    }

    fn tell_source(&mut self) {
        self.told_rank = self.tier_chooser.rank();
        self.read_ahead.source.write(Source { pack: Arc::clone(&self.pack), rank: self.told_rank });
    }

    fn fetch_missing(&mut self, Near { frame, depth, .. }: Near) -> Work {
        let rank = self.tier_chooser.choose(self.disk.now(), depth, || self.pack.rank_count(frame));
        let seconds = self.fetch(frame, rank);
        self.tier_chooser.read(seconds);
        Work::Done
    }

    /// Fetches a frame, and returns the seconds that its reads took.
    fn fetch(&mut self, frame: u32, rank: usize) -> f64 {
        let began = self.disk.now();
        let none = HeldSpans::default();
        let held = self.read_ahead.held.read().as_ref().unwrap_or(&none);
        self.files.insert_with(frame, |stored| {
            match absent::found(self.reader.fetch(&self.pack, frame, rank, held, stored)) {
                Ok(rank) => {
                    self.reader
                        .reads()
                        .iter()
                        .for_each(|&bytes| self.disk.finish_read(began, bytes));
                    (rank, Ok(()))
                }
                Err(absent) => (NO_RANK, Err(Arc::new(absent))),
            }
        });
        self.disk.now() - began
    }

    /// Prefetches the graph and sound bytes of one more state, so that neither the loop nor the mixer meets a
    /// page fault there. Returns false if every state up to `depth` has been prefetched.
    fn prefetch(&mut self, position: Position, depth: usize) -> bool {
        let pack = Arc::clone(&self.pack);
        let mut states =
            nearby::states(pack.graph(), position).take_while(|near| near.depth <= depth);
        let next = states.find(|near| !self.prefetched.contains(&near.state));
        let Some(Near { state, .. }) = next else { return false };
        self.prefetched.truncate(REMEMBERED_STATES);
        self.prefetched.push_front(state);
        let _ = (pack.graph().offset(state), self.prefetch_sounds(state));
        true
    }

    fn prefetch_sounds(&mut self, state: State) -> crate::pack::Result<()> {
        let cues = self.pack.graph().cues(state)?;
        let shots = cues.shots.iter().map(|&sound| (sound, 0.0..SOUND_SECONDS));
        let track =
            cues.track.map(|track| (track.sound, track.seconds..track.seconds + SOUND_SECONDS));
        let new_loops = cues.gains.iter().filter(|gain| self.prefetched_loops.insert(gain.sound));
        let loops = new_loops.map(|gain| (gain.sound, 0.0..LOOP_SECONDS));
        for (sound, seconds) in shots.chain(track).chain(loops) {
            if let Some(sound) = self.sounds.get(sound as usize) {
                sound.prefetch(seconds);
            }
        }
        Ok(())
    }
}
