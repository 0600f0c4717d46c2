//! Makes a plan's frames and stores them: a trial for the estimate, and then the rest.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::plan::Plan;
use crate::pack::write::TierWriter;
use crate::support::progress::Progress;

/// A kill loses the batches under way and what is not committed, so these two bound the loss.
const BATCH_TIME: Duration = Duration::from_millis(500);
pub(super) const COMMIT_INTERVAL: Duration = Duration::from_millis(1500);
/// Both bound the memory of a batch.
const MOST_FRAMES: usize = 64;
const MOST_PIXELS: usize = 32 << 20;
const TRIAL_TIME: Duration = Duration::from_secs(3);
/// A renderer may spend this long on what it does once, such as compiling shaders.
const FIRST_GROUP_TIME: Duration = Duration::from_secs(30);
const TRIAL_GROUPS: usize = 8;

/// A JPEG for each frame of a batch, or the reason why there is none. It takes the worker's number.
pub(super) type Make<'a> = &'a (dyn Fn(usize, &[u32]) -> Result<Vec<Result<Vec<u8>>>> + Sync);

pub(super) struct Job<'a> {
    pub plan: Plan,
    pub size: [u32; 2],
    pub workers: usize,
    pub make: Make<'a>,
    pub progress: &'a dyn Progress,
}

/// The first frames of the plan, and what they say of the whole.
#[derive(Default)]
pub(super) struct Trial {
    jpegs: Vec<Vec<u8>>,
    pub seconds: f64,
    pub bytes: u64,
    /// What cut it short. The frames made before that are still worth storing.
    pub failure: Option<anyhow::Error>,
}

impl Trial {
    pub(super) fn is_empty(&self) -> bool {
        self.jpegs.is_empty()
    }
}

impl Job<'_> {
    pub(super) fn trial(&self) -> Trial {
        let (mut trial, started) = (Trial::default(), Instant::now());
        let mut times = Vec::new();
        for &end in self.plan.group_ends.iter().take(TRIAL_GROUPS) {
            let group_started = Instant::now();
            let group = &self.plan.frames[trial.jpegs.len()..end];
            let made = group.chunks(self.largest_batch()).try_for_each(|batch| {
                self.progress.advance(0)?;
                (self.make)(0, batch)?
                    .into_iter()
                    .try_for_each(|jpeg| jpeg.map(|jpeg| trial.jpegs.push(jpeg)))
            });
            times.push(group_started.elapsed().as_secs_f64());
            trial.failure = made.err();
            let allowed = if times.len() == 1 { FIRST_GROUP_TIME } else { TRIAL_TIME };
            if trial.failure.is_some() || started.elapsed() > allowed {
                break;
            }
        }
        // The first includes whatever a renderer does once.
        let times = &times[usize::from(times.len() > 1)..];
        let groups_each = self.plan.group_ends.len().div_ceil(self.workers);
        trial.seconds = times.iter().sum::<f64>() / times.len() as f64 * groups_each as f64;
        let bytes: u64 = trial.jpegs.iter().map(|jpeg| jpeg.len() as u64).sum();
        trial.bytes =
            bytes.saturating_mul(self.plan.frames.len() as u64) / trial.jpegs.len().max(1) as u64;
        trial
    }

    /// Whatever stops it, the frames that were made are committed.
    pub(super) fn run(&self, trial: Trial, mut writer: TierWriter) -> Result<()> {
        let result = self.store_all(trial, &mut writer);
        let finished = writer.finish();
        result.and(Ok(finished?))
    }

    fn store_all(&self, trial: Trial, writer: &mut TierWriter) -> Result<()> {
        for (&frame, jpeg) in self.plan.frames.iter().zip(&trial.jpegs) {
            writer.append(frame, jpeg)?;
        }
        writer.commit()?;
        trial.failure.map_or(Ok(()), Err)?;
        self.progress.advance(trial.jpegs.len() as u64)?;

        let next = &AtomicUsize::new(trial.jpegs.len());
        let stop = || next.store(self.plan.frames.len(), Relaxed);
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(MOST_FRAMES);
            for worker in 0..self.workers {
                let sender = sender.clone();
                scope.spawn(move || self.work(worker, next, &sender));
            }
            drop(sender);
            let (mut committed, mut result) = (Instant::now(), Ok(()));
            loop {
                let mut stored = match receiver.recv_timeout(COMMIT_INTERVAL / 4) {
                    Ok(made) => made
                        .and_then(|(frame, jpeg)| Ok(writer.append(frame, &jpeg).map(|()| 1)?)),
                    Err(RecvTimeoutError::Timeout) => Ok(0),
                    Err(RecvTimeoutError::Disconnected) => return result,
                }
                .and_then(|count| Ok(self.progress.advance(count)?));
                if committed.elapsed() >= COMMIT_INTERVAL {
                    stored = stored.and(writer.commit().map_err(Into::into));
                    committed = Instant::now();
                }
                // The other workers finish their batches, which may have taken long already.
                result = result.and(stored.inspect_err(|_| stop()));
            }
        })
    }

    fn work(
        &self,
        worker: usize,
        next: &AtomicUsize,
        made: &mpsc::SyncSender<Result<(u32, Vec<u8>)>>,
    ) {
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
