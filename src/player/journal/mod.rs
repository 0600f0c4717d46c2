//! Writes `--log`, `--record` and the unfinished run on a thread of its own, so a slow disk cannot stall a tick.

mod files;
mod log;
mod recording;

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use crossbeam::channel::{self, RecvTimeoutError, Sender};
use rtrb::{Producer, RingBuffer};

use crate::pack::Pack;
use crate::playback::controls_file::ControlSequence;
pub(super) use files::Shown;
pub(super) use log::Log;
use recording::Recording;

/// The interval between writes, which is the most play that is lost if the program is killed.
const FLUSH_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct JournalFiles {
    pub log: Option<Log>,
    pub record: Option<PathBuf>,
    /// True if an earlier level may have left a run in `record`, which then stays until the first move.
    pub is_later: bool,
    pub unfinished: Option<PathBuf>,
}

/// What is left when a pack is closed.
pub(super) struct Closed {
    /// The log, which the next level goes on writing.
    pub log: Option<Log>,
    /// The reason that the unfinished run could not be saved. That failure stops nothing else.
    pub complaint: Option<anyhow::Error>,
}

pub(super) struct Journal {
    queue: Producer<Shown>,
    overflowed: bool,
    stop: Sender<()>,
    thread: JoinHandle<Result<Closed>>,
}

impl Journal {
    /// Starts the journal's thread. `run` holds the controls of a resumed run, and is otherwise empty.
    pub(super) fn start(
        pack: Arc<Pack>,
        files: JournalFiles,
        run: &ControlSequence,
    ) -> Result<Self> {
        let JournalFiles { mut log, record, is_later, unfinished } = files;
        log.iter_mut().for_each(|log| log.is_new_pack = true);
        let mut recording = record.map(|path| Recording::new(path, run.clone(), false));
        recording.iter_mut().filter(|_| !is_later).try_for_each(|file| file.create(&pack))?;
        let mut unfinished = unfinished.map(|path| Recording::new(path, run.clone(), true));
        let (queue, mut rows) = RingBuffer::new(1 << 16);
        let (stop, stopped) = channel::bounded(0);
        let body = move || {
            let mut complaint = None;
            loop {
                let stopping =
                    stopped.recv_timeout(FLUSH_INTERVAL) != Err(RecvTimeoutError::Timeout);
                let shown: Vec<Shown> = std::iter::from_fn(|| rows.pop().ok()).collect();
                let saved = unfinished.as_mut().map(|run| run.add(&pack, &shown, stopping));
                if let Some(Err(error)) = saved {
                    unfinished = None;
                    complaint = Some(error.context("the run could not be saved"));
                }
                if let Some(recording) = &mut recording {
                    recording.add(&pack, &shown, stopping)?;
                }
                if let Some(log) = &mut log {
                    log.add(&pack, &shown).with_context(|| log.path.display().to_string())?;
                }
                if stopping {
                    return Ok(Closed { log, complaint });
                }
            }
        };
        let thread = thread::Builder::new().name("journal".into()).spawn(body)?;
        Ok(Self { queue, overflowed: false, stop, thread })
    }

    pub(super) fn add(&mut self, shown: Shown) {
        // Rows after a gap would make a recording that replays wrongly.
        self.overflowed = self.overflowed || self.queue.push(shown).is_err();
    }

    pub(super) fn finish(self) -> Result<Closed> {
        drop(self.stop);
        let closed = self.thread.join().map_err(|_| anyhow!("the log's writer failed"))??;
        anyhow::ensure!(
            !self.overflowed,
            "the disk did not keep up, so the log and the recording end early"
        );
        Ok(closed)
    }
}
