//! Makes frames on a pool of worker threads, and stores them. The first few are made alone and
//! timed, to estimate the whole.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::{RecvError, Sender, after, bounded, select};

use super::plan::FrameOrder;
use crate::pack::write::TierWriter;
use crate::support::progress::Progress;

/// A kill loses the batches under way and what is not committed, so these two bound the loss.
const BATCH_TIME: Duration = Duration::from_millis(500);
pub(super) const COMMIT_INTERVAL: Duration = Duration::from_millis(1500);
/// How often a wait for slow frames looks whether the user has asked to stop.
const INTERRUPT_POLL: Duration = Duration::from_millis(375);
/// Both bound the memory of a batch.
const MOST_FRAMES: usize = 64;
const MOST_PIXELS: usize = 32 << 20;
const ESTIMATE_TIME: Duration = Duration::from_secs(3);
/// A renderer may spend this long on what it does once, such as compiling shaders.
const FIRST_GROUP_TIME: Duration = Duration::from_secs(30);
const ESTIMATE_GROUPS: usize = 8;

/// A JPEG for each frame of a batch, or the reason why there is none. It takes the worker's number.
pub(super) type Make<'a> = &'a (dyn Fn(usize, &[u32]) -> Result<Vec<Result<Vec<u8>>>> + Sync);

/// The workers take batches from the front of `plan`, and the calling thread stores what they make.
pub(super) struct RenderPool<'a> {
    pub plan: FrameOrder,
    pub size: [u32; 2],
    pub workers: usize,
    pub make: Make<'a>,
    pub progress: &'a dyn Progress,
}

/// The time and bytes that the whole plan will take, with the first frames that they were judged by.
#[derive(Default)]
pub(super) struct Estimate {
    jpegs: Vec<Vec<u8>>,
    pub seconds: f64,
    pub bytes: u64,
    /// What cut it short. The frames made before that are still worth storing.
    pub failure: Option<anyhow::Error>,
}

impl Estimate {
    pub(super) fn is_empty(&self) -> bool {
        self.jpegs.is_empty()
    }
}

impl RenderPool<'_> {
    pub(super) fn estimate(&self) -> Estimate {
        let (mut estimate, started) = (Estimate::default(), Instant::now());
        let mut times = Vec::new();
        for &end in self.plan.group_ends.iter().take(ESTIMATE_GROUPS) {
            let group_started = Instant::now();
            let group = &self.plan.frames[estimate.jpegs.len()..end];
            let made = group.chunks(self.largest_batch()).try_for_each(|batch| {
                self.progress.advance(0)?;
                (self.make)(0, batch)?
                    .into_iter()
                    .try_for_each(|jpeg| jpeg.map(|jpeg| estimate.jpegs.push(jpeg)))
            });
            times.push(group_started.elapsed().as_secs_f64());
            estimate.failure = made.err();
            let allowed = if times.len() == 1 { FIRST_GROUP_TIME } else { ESTIMATE_TIME };
            if estimate.failure.is_some() || started.elapsed() > allowed {
                break;
            }
        }
        // The first includes whatever a renderer does once.
        let times = &times[usize::from(times.len() > 1)..];
        let groups_each = self.plan.group_ends.len().div_ceil(self.workers);
        estimate.seconds = times.iter().sum::<f64>() / times.len() as f64 * groups_each as f64;
        let bytes: u64 = estimate.jpegs.iter().map(|jpeg| jpeg.len() as u64).sum();
        estimate.bytes = bytes.saturating_mul(self.plan.frames.len() as u64)
            / estimate.jpegs.len().max(1) as u64;
        estimate
    }

    /// Whatever stops it, the frames that were made are committed.
    pub(super) fn run(&self, estimate: Estimate, mut writer: TierWriter) -> Result<()> {
        let result = self.store_all(estimate, &mut writer);
        let finished = writer.finish();
        result.and(Ok(finished?))
    }

    fn store_all(&self, estimate: Estimate, writer: &mut TierWriter) -> Result<()> {
        for (&frame, jpeg) in self.plan.frames.iter().zip(&estimate.jpegs) {
            writer.append(frame, jpeg)?;
        }
        writer.commit()?;
        estimate.failure.map_or(Ok(()), Err)?;
        self.progress.advance(estimate.jpegs.len() as u64)?;

        let next = &AtomicUsize::new(estimate.jpegs.len());
        let stop = || next.store(self.plan.frames.len(), Relaxed);
        std::thread::scope(|scope| {
            let (sender, receiver) = bounded(MOST_FRAMES);
            for worker in 0..self.workers {
                let sender = sender.clone();
                scope.spawn(move || self.work(worker, next, &sender));
            }
            drop(sender);
            let (mut commit_due, mut result) = (after(COMMIT_INTERVAL), Ok(()));
            loop {
                let stored = select! {
                    recv(receiver) -> made => match made {
                        Ok(made) => made.and_then(|(frame, jpeg)| Ok(writer.append(frame, &jpeg).map(|()| 1)?)),
                        Err(RecvError) => return result,
                    },
                    recv(commit_due) -> _ => {
                        let committed = writer.commit();
                        // Counted from the end of a commit, so that a slow disk still gets frames.
                        commit_due = after(COMMIT_INTERVAL);
                        committed.map(|()| 0).map_err(Into::into)
                    }
                    default(INTERRUPT_POLL) => Ok(0),
                };
                let counted = stored.and_then(|count| Ok(self.progress.advance(count)?));
                // The other workers finish their batches, which may have taken long already.
                result = result.and(counted.inspect_err(|_| stop()));
            }
        })
    }

    /// Each batch is sized by the last one, to take about `BATCH_TIME`.
    fn work(&self, worker: usize, next: &AtomicUsize, made: &Sender<Result<(u32, Vec<u8>)>>) {
        let mut count = 1;
        loop {
            let rest = self.plan.frames.get(next.fetch_add(count, Relaxed)..).unwrap_or_default();
            let (batch, started) = (&rest[..count.min(rest.len())], Instant::now());
            if batch.is_empty() {
                return;
            }
            let jpegs = (self.make)(worker, batch).unwrap_or_else(|error| vec![Err(error)]);
            let (has_failed, taken) = (jpegs.iter().any(Result::is_err), started.elapsed());
            for (&frame, jpeg) in batch.iter().zip(jpegs) {
                let _ = made.send(jpeg.map(|jpeg| (frame, jpeg)));
            }
            if has_failed {
                return;
            }
            let fitting = count as f64 * BATCH_TIME.as_secs_f64() / taken.as_secs_f64();
            count = (fitting as usize).clamp(1, (2 * count).min(self.largest_batch()));
        }
    }

    fn largest_batch(&self) -> usize {
        (MOST_PIXELS / (self.size[0] * self.size[1]) as usize).clamp(1, MOST_FRAMES)
    }
}
