//! Runs a job's worker threads, while the calling thread stores what they make.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::{RecvError, Sender, after, bounded, select};

use super::filler::{COMMIT_INTERVAL, Filler};
use super::group::{MOST_FRAMES, largest_batch};
use crate::pack::StoredFrame;
use crate::support::progress::{Interrupted, Progress};

/// The time that a batch should take. A kill loses the batches that are under way.
const BATCH_TIME: Duration = Duration::from_millis(500);
/// How often a wait for slow frames checks whether the user has asked to stop.
const INTERRUPT_POLL: Duration = Duration::from_millis(375);

/// Frames that are stored together, with no commit between them.
#[derive(Default)]
pub(crate) struct Finished {
    pub frames: Vec<(u32, StoredFrame)>,
    /// The number of the job's planned frames that these complete.
    pub done: usize,
}

/// Takes the frames that the workers finish.
pub(crate) trait Sink {
    /// Takes the frames, and returns the number of steps by which the job has advanced.
    fn put(&mut self, finished: Finished) -> Result<u64>;

    fn commit(&mut self) -> Result<()>;
}

/// The sink of a job that stores nothing, and only counts its steps.
pub(crate) struct Counter;

/// A worker's link to the thread that stores, and to the other workers.
pub(crate) struct Crew<'a> {
    outbox: Sender<Result<Finished>>,
    is_stopped: &'a AtomicBool,
    /// The workers that have run out of work of their own.
    idle: &'a Mutex<Vec<usize>>,
}

/// Sizes batches to take about `BATCH_TIME`, judging by the last one.
pub(crate) struct Pace {
    batch: AtomicUsize,
    largest: usize,
}

/// Runs `work` on a thread for each worker, and returns the first error once all have ended.
pub(crate) fn work_together(
    workers: usize,
    sink: &mut dyn Sink,
    progress: &dyn Progress,
    work: impl Fn(usize, &Crew) -> Result<()> + Sync,
) -> Result<()> {
    let is_stopped = &AtomicBool::new(false);
    let idle = &Mutex::default();
    let work = &work;
    std::thread::scope(|scope| {
        let (outbox, receiver) = bounded(MOST_FRAMES);
        for worker in 0..workers {
            let crew = Crew { outbox: outbox.clone(), is_stopped, idle };
            scope.spawn(move || match work(worker, &crew) {
                Ok(()) => crew.idle().push(worker),
                Err(error) => crew.fail(error),
            });
        }
        drop(outbox);
        let mut commit_due = after(COMMIT_INTERVAL);
        let mut result = Ok(());
        loop {
            let stored = select! {
                recv(receiver) -> finished => match finished {
                    Ok(finished) => finished.and_then(|finished| sink.put(finished)),
                    Err(RecvError) => return result,
                },
                recv(commit_due) -> _ => {
                    let committed = sink.commit();
                    // The interval starts when a commit ends, or a slow disk would only ever commit.
                    commit_due = after(COMMIT_INTERVAL);
                    committed.map(|()| 0)
                }
                default(INTERRUPT_POLL) => Ok(0),
            };
            let counted = stored.and_then(|count| Ok(progress.advance(count)?));
            // After an error the other workers still finish their batches, to save the work done.
            result = result.and(counted.inspect_err(|_| is_stopped.store(true, Relaxed)));
        }
    })
}

impl Sink for Filler<'_> {
    fn put(&mut self, Finished { frames, done }: Finished) -> Result<u64> {
        frames.iter().try_for_each(|(frame, stored)| self.store(*frame, stored))?;
        Ok(done as u64)
    }

    fn commit(&mut self) -> Result<()> {
        Filler::commit(self)
    }
}

impl Sink for Counter {
    fn put(&mut self, finished: Finished) -> Result<u64> {
        Ok(finished.done as u64)
    }

    fn commit(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Crew<'_> {
    /// Has frames stored, which complete `done` of the job's planned frames.
    pub(crate) fn send(&self, frames: Vec<(u32, StoredFrame)>, done: usize) {
        let _ = self.outbox.send(Ok(Finished { frames, done }));
    }

    /// Ends the job with this error, unless another has ended it already.
    pub(super) fn fail(&self, error: anyhow::Error) {
        let _ = self.outbox.send(Err(error));
    }

    /// Fails once the job has been stopped, by the user or by an error.
    pub(crate) fn go_on(&self) -> Result<(), Interrupted> {
        if self.is_stopped.load(Relaxed) { Err(Interrupted) } else { Ok(()) }
    }

    /// Has `worker` make the items in batches, helped by any worker that is or becomes idle. `make` is given a
    /// worker and a batch. Returns all that it made, in the order of the items.
    pub(crate) fn share<I: Sync, T: Send>(
        &self,
        worker: usize,
        items: &[I],
        pace: &Pace,
        make: impl Fn(usize, &[I]) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let made = Mutex::new(Vec::new());
        let failure = Mutex::new(None);
        let make_batch = |worker: usize| {
            let count = pace.batch();
            let start = next.fetch_add(count, Relaxed);
            let Some(batch) = items.get(start..).and_then(|rest| rest.chunks(count).next()) else {
                return false;
            };
            let started = Instant::now();
            match self.go_on().map_err(anyhow::Error::from).and_then(|()| make(worker, batch)) {
                Ok(batch) => lock(&made).push((start, batch)),
                Err(error) => {
                    lock(&failure).get_or_insert(error);
                    next.fetch_add(items.len(), Relaxed);
                }
            }
            pace.adjust(batch.len(), started);
            true
        };
        std::thread::scope(|scope| {
            loop {
                let batches_left =
                    items.len().saturating_sub(next.load(Relaxed)).div_ceil(pace.batch());
                for helper in (1..batches_left).map_while(|_| self.idle().pop()) {
                    let make_batch = &make_batch;
                    scope.spawn(move || {
                        while make_batch(helper) {}
                        self.idle().push(helper);
                    });
                }
                if !make_batch(worker) {
                    break;
                }
            }
        });
        if let Some(error) = lock(&failure).take() {
            return Err(error);
        }
        let mut made = std::mem::take(&mut *lock(&made));
        made.sort_by_key(|(start, _)| *start);
        Ok(made.into_iter().flat_map(|(_, batch)| batch).collect())
    }

    fn idle(&self) -> MutexGuard<'_, Vec<usize>> {
        lock(self.idle)
    }
}

impl Pace {
    /// Makes a pace for pictures of this size, which starts with one.
    pub(crate) fn of_pictures(size: [u32; 2]) -> Self {
        Self { batch: 1.into(), largest: largest_batch(size) }
    }

    /// Makes a pace for work that is usually quick, which starts with its largest batch.
    pub(crate) fn starting_at(largest: usize) -> Self {
        Self { batch: largest.into(), largest }
    }

    pub(super) fn batch(&self) -> usize {
        self.batch.load(Relaxed)
    }

    /// Takes note that a batch of `count` items has been made since `started`.
    pub(super) fn adjust(&self, count: usize, started: Instant) {
        let fitting = count as f64 * BATCH_TIME.as_secs_f64() / started.elapsed().as_secs_f64();
        self.batch
            .store((fitting as usize).clamp(1, (2 * self.batch()).min(self.largest)), Relaxed);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
