//! Makes frames on a pool of worker threads, and stores them. The first few are made alone and
//! timed, to estimate the whole.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::crew::{Crew, Finished, Pace, Sink, work_together};
use super::drawn::Made;
use super::filler::Filler;
use super::group::{Group, Measurements, largest_batch};
use super::source::{FrameOrder, FrameSource};
use crate::pack::StoredFrame;
use crate::support::progress::Progress;

const ESTIMATE_TIME: Duration = Duration::from_secs(3);
/// A renderer may spend this long on what it does once, such as compiling shaders.
const FIRST_GROUP_TIME: Duration = Duration::from_secs(30);
pub(crate) const ESTIMATE_GROUPS: usize = 8;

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
    /// The number of the plan's frames that `made` completes.
    done: usize,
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

impl Estimate<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.made.is_empty()
    }

    pub(crate) fn frames(&self) -> impl Iterator<Item = &StoredFrame> {
        self.made.iter().map(|(_, stored)| stored)
    }

    fn add(&mut self, made: Result<Made>) -> Result<()> {
        for (frame, stored) in made? {
            self.made.push((frame, stored?));
            self.done += 1;
        }
        Ok(())
    }

    /// Stores and commits the estimate's frames, and then returns its failure, if it had one.
    pub(crate) fn store_in(self, filler: &mut Filler, progress: &dyn Progress) -> Result<()> {
        let count = filler.put(Finished { frames: self.made, done: self.done })?;
        filler.commit()?;
        self.failure.map_or(Ok(()), Err)?;
        Ok(progress.advance(count)?)
    }
}

impl Sink for Estimate<'_> {
    fn put(&mut self, Finished { frames, done }: Finished) -> Result<u64> {
        self.made.extend(frames);
        self.done += done;
        Ok(0)
    }

    fn commit(&mut self) -> Result<()> {
        Ok(())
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
            if estimate.failure.is_some()
                || estimate.unfinished.is_some()
                || is_estimate_over(timings.len(), started)
            {
                break;
            }
        }
        let frames = self.plan.frames.len() as f64;
        let groups = self.plan.group_ends.len() as f64;
        let mut seen = HashSet::new();
        let layers = estimate.made.iter().flat_map(|(_, stored)| stored.layers());
        let layers = layers.filter(|layer| seen.insert(Arc::as_ptr(layer)));
        let layer_bytes: usize = layers.map(|layer| layer.bytes().len()).sum();
        let own_bytes: usize = estimate.made.iter().map(|(_, stored)| stored.bytes.len()).sum();
        estimate.bytes = (layer_bytes as f64 * groups / timings.len() as f64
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
        let pace = Pace::of_pictures(self.size);
        loop {
            let batch =
                if self.plan.shares_plates { pace.batch() } else { largest_batch(self.size) };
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
            pace.adjust(batch, step_started);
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
        let unfinished = Mutex::new(estimate.unfinished.take());
        let next = AtomicUsize::new(estimate.taken);
        estimate.store_in(filler, self.progress)?;
        work_together(self.workers, filler, self.progress, |worker, crew| {
            // The estimate's group is bound to the first worker.
            let unfinished =
                unfinished.lock().ok().and_then(|mut group| group.take_if(|_| worker == 0));
            self.work(worker, unfinished, &next, crew);
            Ok(())
        })
    }

    /// `next` is the position in the plan of the next frame that a worker will take.
    fn work(
        &self,
        worker: usize,
        mut unfinished: Option<Group<'a>>,
        next: &AtomicUsize,
        crew: &Crew,
    ) {
        let send = |made: Result<Made>| {
            let made = made.unwrap_or_else(|error| vec![(0, Err(error))]);
            let has_failed = made.iter().any(|(_, stored)| stored.is_err());
            for (frame, stored) in made {
                match stored {
                    Ok(stored) => crew.send(vec![(frame, stored)], 1),
                    Err(error) => crew.fail(error),
                }
            }
            has_failed
        };
        let pace = Pace::of_pictures(self.size);
        while crew.go_on().is_ok()
            && let Some(mut group) =
                unfinished.take().or_else(|| self.take(worker, pace.batch(), next))
        {
            loop {
                let started = Instant::now();
                let Some(made) = group.step(pace.batch()) else { break };
                pace.adjust(pace.batch(), started);
                if send(made) || crew.go_on().is_err() {
                    send(Ok(group.give_up()));
                    return;
                }
            }
        }
    }

    /// Takes the next group that shares a plate, or else the next `batch` frames.
    fn take(&self, worker: usize, batch: usize, next: &AtomicUsize) -> Option<Group<'a>> {
        let end_from = |start| self.plan.group_end(start, batch);
        let start = next.fetch_update(Relaxed, Relaxed, end_from).ok()?;
        Some(self.group(worker, start..end_from(start)?))
    }

    fn group(&self, worker: usize, span: std::ops::Range<usize>) -> Group<'a> {
        let frames = &self.plan.frames[span];
        let Self { source, size, measurements, .. } = *self;
        Group::new(source, worker, frames, self.plan.shares_plates, size, measurements)
    }
}

/// True if an estimate that began at `started` should stop, now that it has timed this many groups.
pub(crate) fn is_estimate_over(groups: usize, started: Instant) -> bool {
    started.elapsed() > if groups == 1 { FIRST_GROUP_TIME } else { ESTIMATE_TIME }
}
