//! The read-ahead thread, which holds the bytes of the plates of the coming second, with all their frames. So the
//! fetch thread finds a frame in memory, and a read that stalls makes no frame late.
//!
//! The thread works in *sweeps*. A sweep goes through a forecast tick by tick, reads what is not held yet, and at
//! its end drops what it has not met. A new sweep begins a few times a second, from where play is then.

use std::sync::Arc;
use std::thread::{self, Thread};

use triple_buffer::{Input, Output, triple_buffer};

use super::disk::Disk;
use super::forecast::{Forecast, TickSpans};
use super::work::Work;
use crate::pack::{FrameReader, HeldSpans, Pack, Span, State, Tier};
use crate::playback::simulation::Position;

/// The seconds of play that are held at the least, and the seconds of play between two sweeps.
const LEAD_SECONDS: f64 = 1.0;
const SWEEP_SECONDS: f64 = 0.25;
/// The seconds of play that are read before the first picture. As much of the start is always held, for a restart.
const FIRST_SECONDS: f64 = 0.2;
/// A sweep ends early once it holds this much.
pub(super) const MOST_BYTES: usize = 64 << 20;
const MOST_SPANS: usize = 4096;
/// Neighbours are joined up to this length, which bounds the time that an urgent read may have to wait.
const LONGEST_READ: usize = 1 << 20;
/// The shares of a tick that reading all of a tick's frames takes, above which only backdrops are read ahead and
/// below which all is read again. Play shows one frame of the many, so a slow disk does better to read on demand.
const GIVE_UP_ABOVE: f64 = 0.75;
const RESUME_BELOW: f64 = 0.5;
/// While only backdrops are read ahead, each sweep reads up to this much more, to learn if the disk is faster.
const TRIAL_BYTES: usize = 256 << 10;
/// The ticks in a row that must pass either share, so that a stall changes nothing.
const TICKS_TO_SWITCH: u32 = 8;

/// What the fetch thread reads its frames from.
#[derive(Clone)]
pub(super) struct Source {
    pub pack: Arc<Pack>,
    pub rank: usize,
}

/// The fetch thread's ends of the two triple buffers between the threads.
pub(super) struct ReadAheadLink {
    pub source: Input<Source>,
    /// None until enough is held for play to begin.
    pub held: Output<Option<HeldSpans>>,
}

pub(super) struct ReadAheadWorker<D> {
    disk: D,
    position: Output<Option<Position>>,
    source: Output<Source>,
    published: Input<Option<HeldSpans>>,
    reader: FrameReader,
    pub held: HeldSpans,
    has_news: bool,
    /// The state at which play was last seen, and the ticks that it has made since the last sweep began.
    state: Option<State>,
    ticks_played: usize,
    /// The forecasts that the sweep has yet to go through, the next one last.
    forecasts: Vec<Forecast>,
    /// The number of ticks that all sweeps have gone through, now and when this sweep began.
    ticks_swept: u64,
    sweep_began: u64,
    /// The ticks that are still to be read before the first picture.
    ticks_to_prime: usize,
    reading: TickReads,
    reads_only_backdrops: bool,
    is_trial_due: bool,
    /// The ticks in a row that spoke for changing `reads_only_backdrops`.
    ticks_for_switch: u32,
}

/// The reads of one tick of the forecast.
#[derive(Default)]
struct TickReads {
    /// The spans that are still to be read, the next one last.
    spans: Vec<Span>,
    seconds: f64,
    /// The bytes of all the tick's frames, over those that are being read. None if the reads tell too little.
    scale: Option<f64>,
}

impl<D: Disk> ReadAheadWorker<D> {
    /// If the worker `is_used`, the fetch thread waits for its first reads. Otherwise it need never be stepped.
    pub(super) fn new(
        pack: Arc<Pack>,
        disk: D,
        position: Output<Option<Position>>,
        is_used: bool,
    ) -> (Self, ReadAheadLink) {
        let must_prime = is_used && has_plates(&pack);
        // A sweep goes through the start's ticks before those of play.
        let ticks_to_prime = if must_prime { 2 * ticks_in(&pack, FIRST_SECONDS) } else { 0 };
        let (published, held) = triple_buffer(&(!must_prime).then(HeldSpans::default));
        let (to_worker, source) = triple_buffer(&Source { pack, rank: 0 });
        let worker = Self {
            disk,
            position,
            source,
            published,
            reader: FrameReader::default(),
            held: HeldSpans::default(),
            has_news: must_prime,
            state: None,
            ticks_played: 0,
            forecasts: Vec::new(),
            ticks_swept: 0,
            sweep_began: 0,
            ticks_to_prime,
            reading: TickReads::default(),
            reads_only_backdrops: false,
            is_trial_due: false,
            ticks_for_switch: 0,
        };
        (worker, ReadAheadLink { source: to_worker, held })
    }

    pub(super) fn run(mut self, fetcher: &Thread) {
        let mut is_awaited = true;
        loop {
            let is_primed = self.ticks_to_prime == 0;
            let work = self.step();
            if is_primed && std::mem::take(&mut is_awaited) {
                fetcher.unpark();
            }
            match work {
                Work::Done => {}
                Work::Idle => thread::park(),
                Work::Stopped => return,
            }
        }
    }

    /// Publishes what the last step read, and then makes one read or goes through one tick of the forecast.
    pub(super) fn step(&mut self) -> Work {
        if self.ticks_to_prime == 0 && std::mem::take(&mut self.has_news) {
            self.published.write(Some(self.held.clone()));
            // The list that came back is stale, and would keep its bytes in memory.
            *self.published.input_buffer_mut() = None;
        }
        let Some(position) = *self.position.read() else { return Work::Stopped };
        let Source { pack, rank } = self.follow(position.state);
        if let Some(span) = self.reading.spans.pop() {
            self.read(&pack, span);
        } else if let Some(forecast) = self.forecasts.last_mut() {
            match forecast.next(&pack, rank) {
                Some(spans) => self.plan_reads(spans),
                None if self.forecasts.len() > 1 => drop(self.forecasts.pop()),
                None => self.end_sweep(),
            }
        } else if self.ticks_to_prime > 0 {
            self.end_sweep();
        } else {
            return Work::Idle;
        }
        Work::Done
    }

    /// Begins a new sweep if play has gone far enough or has jumped, or if the source has changed.
    fn follow(&mut self, state: State) -> Source {
        let old_pack = Arc::clone(&self.source.output_buffer().pack);
        let has_new_source = self.source.update();
        let source = self.source.output_buffer().clone();
        let pack = &source.pack;
        if !Arc::ptr_eq(&old_pack, pack) {
            self.reader = FrameReader::default();
            self.held = HeldSpans::default();
            // A span names its tier by position, and the new pack may have fewer tiers.
            self.reading = TickReads::default();
        }
        let last = self.state.replace(state);
        self.ticks_played += usize::from(last != Some(state));
        let leads_here = |last| {
            let mut next =
                (0..pack.graph().control_count()).flat_map(|control| pack.next(last, control));
            last == state || next.any(|next| next == state)
        };
        let is_due = self.ticks_played >= ticks_in(pack, SWEEP_SECONDS);
        if has_plates(pack) && (has_new_source || is_due || !last.is_some_and(leads_here)) {
            // A disk may be too slow to finish even one tick between two sweeps.
            if !self.reading.spans.is_empty() && self.reading.seconds > 0.0 {
                self.judge_disk(pack);
            }
            let of_play = Forecast::new(state, ticks_in(pack, LEAD_SECONDS + SWEEP_SECONDS) + 1);
            self.forecasts =
                vec![of_play, Forecast::new(pack.start(), ticks_in(pack, FIRST_SECONDS))];
            self.reading = TickReads::default();
            self.sweep_began = self.ticks_swept + 1;
            self.ticks_played = 0;
            self.is_trial_due = true;
        }
        source
    }

    fn plan_reads(&mut self, TickSpans { mut backdrops, mut heroes }: TickSpans) {
        self.ticks_swept += 1;
        self.ticks_to_prime = self.ticks_to_prime.saturating_sub(1);
        for spans in [&mut backdrops, &mut heroes] {
            spans.retain(|span| !self.held.want(span, self.ticks_swept));
        }
        let bytes = |spans: &[Span]| spans.iter().map(Span::length).sum::<usize>() as f64;
        let mut spans = Span::joined([&backdrops[..], &heroes].concat(), LONGEST_READ);
        let all = bytes(&spans);
        let mut scale = Some(1.0);
        if self.reads_only_backdrops {
            let trial = Span::joined(heroes, TRIAL_BYTES).into_iter().max_by_key(Span::length);
            let trial = trial.filter(|_| std::mem::take(&mut self.is_trial_due));
            spans = Span::joined(backdrops, LONGEST_READ);
            spans.extend(trial);
            scale = trial.map(|_| all / bytes(&spans));
        }
        spans.reverse();
        self.reading = TickReads { spans, seconds: 0.0, scale };
    }

    fn read(&mut self, pack: &Pack, span: Span) {
        while self.held.bytes() + span.length() > MOST_BYTES || self.held.count() == MOST_SPANS {
            if !self.held.drop_oldest(self.sweep_began) {
                return self.end_sweep();
            }
        }
        let began = self.disk.now();
        if let Some(bytes) = self.reader.read_span(pack, &span) {
            self.disk.finish_read(began, bytes.len());
            self.held.insert(span, bytes, self.ticks_swept);
            self.has_news = true;
        }
        self.reading.seconds += self.disk.now() - began;
        if self.reading.spans.is_empty() {
            self.judge_disk(pack);
        }
    }

    /// Decides from the reads of one tick whether the disk is fast enough to read all of a tick's frames.
    fn judge_disk(&mut self, pack: &Pack) {
        let Some(scale) = self.reading.scale else { return };
        let load = self.reading.seconds * scale / pack.frame_rate().tick_seconds();
        let speaks_for_switch =
            if self.reads_only_backdrops { load < RESUME_BELOW } else { load > GIVE_UP_ABOVE };
        self.ticks_for_switch = if speaks_for_switch { self.ticks_for_switch + 1 } else { 0 };
        if self.ticks_for_switch == TICKS_TO_SWITCH {
            self.reads_only_backdrops = !self.reads_only_backdrops;
            self.ticks_for_switch = 0;
        }
    }

    fn end_sweep(&mut self) {
        self.forecasts.clear();
        self.reading = TickReads::default();
        self.held.keep_wanted(self.sweep_began);
        self.ticks_to_prime = 0;
        self.has_news = true;
    }
}

fn has_plates(pack: &Pack) -> bool {
    pack.tiers().iter().any(Tier::has_plates)
}

fn ticks_in(pack: &Pack, seconds: f64) -> usize {
    (seconds * pack.frame_rate().per_second()).ceil() as usize
}
