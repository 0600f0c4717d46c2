//! Makes frames on a pool of worker threads, and stores them. The first few are made alone and
//! timed, to estimate the whole.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::{RecvError, Sender, after, bounded, select};

use super::drawn::Made;
use super::filler::{COMMIT_INTERVAL, Filler};
use super::group::{Group, MOST_FRAMES, Measurements, largest_batch};
use super::source::{FrameOrder, FrameSource};
use crate::pack::StoredFrame;
use crate::support::progress::Progress;

/// The time that a batch should take. A kill loses the batches that are under way.
const BATCH_TIME: Duration = Duration::from_millis(500);
/// How often a wait for slow frames checks whether the user has asked to stop.
const INTERRUPT_POLL: Duration = Duration::from_millis(375);
const ESTIMATE_TIME: Duration = Duration::from_secs(3);
/// A renderer may spend this long on what it does once, such as compiling shaders.
const FIRST_GROUP_TIME: Duration = Duration::from_secs(30);
const ESTIMATE_GROUPS: usize = 8;

/// A job's worker threads. They make frames from the front of `plan`, and the calling thread stores the results.
pub(crate) struct Pool<'a> {
    pub plan: FrameOrder,
    pub size: [u32; 2],
    pub workers: usize,
    pub source: &'a dyn FrameSource,
    pub measurements: &'a Mutex<Measurements>,
    pub progress: &'a dyn Progress,
}

/// The time and bytes that the whole plan will take, with the first frames, from which they were estimated.
#[derive(Default)]
pub(crate) struct Estimate<'a> {
    made: Vec<(u32, StoredFrame)>,
    /// The number of the plan's frames that the estimate has taken on.
    taken: usize,
    /// A group of those frames that was too slow to finish during the estimate.
    unfinished: Option<Group<'a>>,
    pub seconds: f64,
    pub bytes: u64,
    /// The error that cut the estimate short. The frames made before it are still worth storing.
    pub failure: Option<anyhow::Error>,
}

/// The time taken by a group's first results, which include its plate, and by the rest.
#[derive(Clone, Copy, Default)]
struct Timing {
    first: Timed,
    rest: Timed,
}

#[derive(Clone, Copy, Default)]
struct Timed {
    seconds: f64,
    frames: f64,
}

/// The position in the plan of the next frame that a worker will take.
struct Cursor {
    next: AtomicUsize,
    is_stopped: AtomicBool,
}

impl Estimate<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.made.is_empty()
    }

    fn add(&mut self, made: Result<Made>) -> Result<()> {
        made?
            .into_iter()
            .try_for_each(|(frame, stored)| stored.map(|stored| self.made.push((frame, stored))))
    }
}

impl<'a> Pool<'a> {
    pub(crate) fn estimate(&self) -> Estimate<'a> {
        let mut estimate = Estimate::default();
        let started = Instant::now();
        let mut timings = Vec::new();
        for &end in self.plan.group_ends.iter().take(ESTIMATE_GROUPS) {
            let group = self.group(0, std::mem::replace(&mut estimate.taken, end)..end);
            timings.push(self.time_group(group, &mut estimate, started));
            let allowed = if timings.len() == 1 { FIRST_GROUP_TIME } else { ESTIMATE_TIME };
            if estimate.failure.is_some()
                || estimate.unfinished.is_some()
                || started.elapsed() > allowed
            {
                break;
            }
        }
        let frames = self.plan.frames.len() as f64;
        let groups = self.plan.group_ends.len() as f64;
        let mut seen = HashSet::new();
        let plates = estimate.made.iter().filter_map(|(_, stored)| stored.plate.as_ref());
        let plates = plates.filter(|plate| seen.insert(Arc::as_ptr(plate)));
        let plate_bytes: usize = plates.map(|plate| plate.bytes().len()).sum();
        let own_bytes: usize = estimate.made.iter().map(|(_, stored)| stored.bytes.len()).sum();
        estimate.bytes = (plate_bytes as f64 * groups / timings.len() as f64
            + own_bytes as f64 * frames / estimate.made.len().max(1) as f64)
            as u64;

        // The first group's time is left out, because it includes whatever a renderer does only once.
        let timings = &timings[usize::from(timings.len() > 1)..];
        let mean =
            |of: fn(&Timing) -> f64| timings.iter().map(of).sum::<f64>() / timings.len() as f64;
        let later_frame =
            mean(|timing| timing.rest.seconds) / mean(|timing| timing.rest.frames).max(1e-9);
        let later_frames = (frames / groups - mean(|timing| timing.first.frames)).max(0.0);
        let group = mean(|timing| timing.first.seconds) + later_frames * later_frame;
        estimate.seconds = group * (groups / self.workers as f64).ceil();
        estimate
    }

    fn time_group(
        &self,
        mut group: Group<'a>,
        estimate: &mut Estimate<'a>,
        started: Instant,
    ) -> Timing {
        let mut timing = Timing::default();
        let mut since = Instant::now();
        let mut batch = if self.plan.shares_plates { 1 } else { largest_batch(self.size) };
        loop {
            let before = estimate.made.len();
            let step_started = Instant::now();
            let made = match self.progress.advance(0) {
                Ok(()) => group.step(batch),
                Err(interrupted) => Some(Err(interrupted.into())),
            };
            let Some(made) = made else { return timing };
            if let Err(failure) = estimate.add(made) {
                estimate.failure = Some(failure);
                let _ = estimate.add(Ok(group.give_up()));
                return timing;
            }
            if self.plan.shares_plates {
                batch = self.next_batch(batch, step_started.elapsed());
            }
            if let count @ 1.. = estimate.made.len() - before {
                let part =
                    if timing.first.frames == 0.0 { &mut timing.first } else { &mut timing.rest };
                part.seconds +=
                    std::mem::replace(&mut since, Instant::now()).elapsed().as_secs_f64();
                part.frames += count as f64;
            }
            if timing.rest.frames > 0.0 && started.elapsed() > FIRST_GROUP_TIME {
                estimate.unfinished = Some(group);
                return timing;
            }
        }
    }

    /// Stores the estimate's frames, and then makes and stores the rest of the plan.
    pub(crate) fn run(&self, mut estimate: Estimate<'a>, filler: &mut Filler) -> Result<()> {
        let count = estimate.made.len() as u64;
        estimate.made.into_iter().try_for_each(|(frame, stored)| filler.store(frame, &stored))?;
        filler.commit()?;
        estimate.failure.map_or(Ok(()), Err)?;
        self.progress.advance(count)?;

        let cursor = &Cursor { next: estimate.taken.into(), is_stopped: false.into() };
        std::thread::scope(|scope| {
            let (sender, receiver) = bounded(MOST_FRAMES);
            for worker in 0..self.workers {
                let sender = sender.clone();
                let unfinished = estimate.unfinished.take();
                scope.spawn(move || self.work(worker, unfinished, cursor, &sender));
            }
            drop(sender);
            let mut commit_due = after(COMMIT_INTERVAL);
            let mut result = Ok(());
            loop {
                let stored = select! {
                    recv(receiver) -> made => match made {
                        Ok(made) => made.and_then(|(frame, stored)| filler.store(frame, &stored).map(|()| 1)),
                        Err(RecvError) => return result,
                    },
                    recv(commit_due) -> _ => {
                        let committed = filler.commit();
                        // The interval starts when a commit ends, or a slow disk would only ever commit.
                        commit_due = after(COMMIT_INTERVAL);
                        committed.map(|()| 0)
                    }
                    default(INTERRUPT_POLL) => Ok(0),
                };
                let counted = stored.and_then(|count| Ok(self.progress.advance(count)?));
                // After an error the other workers still finish their batches, to save the work done.
                result =
                    result.and(counted.inspect_err(|_| cursor.is_stopped.store(true, Relaxed)));
            }
        })
    }

    fn work(
        &self,
        worker: usize,
        mut unfinished: Option<Group<'a>>,
        cursor: &Cursor,
        sender: &Sender<Result<(u32, StoredFrame)>>,
    ) {
        let send = |made: Result<Made>| {
            let made = made.unwrap_or_else(|error| vec![(0, Err(error))]);
            let has_failed = made.iter().any(|(_, stored)| stored.is_err());
            for (frame, stored) in made {
                let _ = sender.send(stored.map(|stored| (frame, stored)));
            }
            has_failed
        };
        let mut batch = 1;
        while !cursor.is_stopped.load(Relaxed)
            && let Some(mut group) = unfinished.take().or_else(|| self.take(worker, batch, cursor))
        {
            loop {
                let started = Instant::now();
                let Some(made) = group.step(batch) else { break };
                batch = self.next_batch(batch, started.elapsed());
                if send(made) || cursor.is_stopped.load(Relaxed) {
                    send(Ok(group.give_up()));
                    return;
                }
            }
        }
    }

    /// Takes the next group that shares a plate, or else the next `batch` frames.
    fn take(&self, worker: usize, batch: usize, cursor: &Cursor) -> Option<Group<'a>> {
        let end_from = |start| self.plan.group_end(start, batch);
        let start = cursor.next.fetch_update(Relaxed, Relaxed, end_from).ok()?;
        Some(self.group(worker, start..end_from(start)?))
    }

    fn group(&self, worker: usize, span: std::ops::Range<usize>) -> Group<'a> {
        let frames = &self.plan.frames[span];
        let Self { source, size, measurements, .. } = *self;
        Group::new(source, worker, frames, self.plan.shares_plates, size, measurements)
    }

    /// Returns the size of a batch that should take about `BATCH_TIME`, judging by the last one.
    fn next_batch(&self, last: usize, taken: Duration) -> usize {
        let fitting = last as f64 * BATCH_TIME.as_secs_f64() / taken.as_secs_f64();
        (fitting as usize).clamp(1, (2 * last).min(largest_batch(self.size)))
    }
}
