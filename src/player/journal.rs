//! Writes `--log` and `--record` on a thread of its own, so a slow disk cannot stall a tick.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use crossbeam::channel::{self, RecvTimeoutError, Sender};
use rtrb::{Producer, RingBuffer};

use crate::pack::Pack;
use crate::playback::script::{self, Script};
use crate::playback::simulation::Step;
use crate::support::text::spreadsheet::guard;

/// The most that a killed player loses.
const FLUSH_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(super) struct Shown {
    pub step: Step,
    /// In seconds. The log counts from its first row.
    pub time: f64,
    pub late: bool,
    pub corrupt: bool,
}

pub(super) struct Journal {
    queue: Producer<Shown>,
    overflowed: bool,
    stop: Sender<()>,
    thread: JoinHandle<Result<()>>,
}

impl Journal {
    pub(super) fn start(
        pack: Arc<Pack>,
        log: Option<&Path>,
        record: Option<&Path>,
    ) -> Result<Self> {
        let mut log = log.map(Log::create).transpose()?;
        let mut recording = record.map(|path| Recording::create(path, &pack)).transpose()?;
        let (queue, mut rows) = RingBuffer::new(1 << 16);
        let (stop, stopped) = channel::bounded(0);
        let body = move || {
            loop {
                let stopping =
                    stopped.recv_timeout(FLUSH_INTERVAL) != Err(RecvTimeoutError::Timeout);
                let shown: Vec<Shown> = std::iter::from_fn(|| rows.pop().ok()).collect();
                if let Some(recording) = &mut recording {
                    recording
                        .add(&pack, &shown, stopping)
                        .with_context(|| recording.path.display().to_string())?;
                }
                if let Some(log) = &mut log {
                    log.add(&pack, &shown).with_context(|| log.path.display().to_string())?;
                }
                if stopping {
                    return Ok(());
                }
            }
        };
        Ok(Self {
            queue,
            overflowed: false,
            stop,
            thread: thread::Builder::new().name("journal".into()).spawn(body)?,
        })
    }

    pub(super) fn add(&mut self, shown: Shown) {
        // Rows after a gap would make a recording that replays wrongly.
        self.overflowed = self.overflowed || self.queue.push(shown).is_err();
    }

    pub(super) fn finish(self) -> Result<()> {
        drop(self.stop);
        self.thread.join().map_err(|_| anyhow!("the log's writer failed"))??;
        anyhow::ensure!(
            !self.overflowed,
            "the disk did not keep up, so the log and the recording end early"
        );
        Ok(())
    }
}

fn create(path: &Path) -> Result<File> {
    // An old file may be a hard link, whose other names must keep their content.
    if path.symlink_metadata().is_ok_and(|old| old.is_file()) {
        let _ = std::fs::remove_file(path);
    }
    File::create(path).with_context(|| path.display().to_string())
}

struct Log {
    path: PathBuf,
    table: csv::Writer<File>,
    run: u64,
    first_time: Option<f64>,
}

impl Log {
    fn create(path: &Path) -> Result<Self> {
        let mut table = csv::Writer::from_writer(create(path)?);
        table.write_record(["tick", "state", "control", "shown_ms", "late", "corrupt", "run"])?;
        Ok(Self { path: path.to_owned(), table, run: 0, first_time: None })
    }

    fn add(&mut self, pack: &Pack, shown: &[Shown]) -> Result<()> {
        for &Shown { step, time, late, corrupt } in shown {
            self.run += u64::from(step.tick == 0);
            // If the pack has gone, the player says so, and the recording matters more than a name.
            let (state, control) =
                (pack.name(step.state).unwrap_or_default(), &pack.controls()[step.control]);
            let milliseconds =
                format!("{:.3}", (time - *self.first_time.get_or_insert(time)) * 1000.0);
            self.table.serialize((
                step.tick,
                guard(&state),
                guard(control),
                milliseconds,
                u8::from(late),
                u8::from(corrupt),
                self.run,
            ))?;
        }
        Ok(self.table.flush()?)
    }
}

/// Holds the latest run that has made a move.
struct Recording {
    path: PathBuf,
    file: BufWriter<File>,
    run: Script,
    /// The control that is being counted, with its ticks.
    open: Option<(usize, u64)>,
    /// Where the open line starts. It is written again as it grows. None for a pipe.
    open_at: Option<u64>,
}

impl Recording {
    fn create(path: &Path, pack: &Pack) -> Result<Self> {
        let mut recording = Self {
            path: path.to_owned(),
            file: BufWriter::new(create(path)?),
            run: Script::default(),
            open: None,
            open_at: None,
        };
        recording.begin(pack).with_context(|| path.display().to_string())?;
        Ok(recording)
    }

    fn begin(&mut self, pack: &Pack) -> std::io::Result<()> {
        if self.open_at.is_some() {
            self.file.rewind()?;
            self.file.get_ref().set_len(0)?;
        }
        self.open = None;
        script::write_header(&mut self.file, pack)?;
        self.mark_open_line()
    }

    fn add(&mut self, pack: &Pack, shown: &[Shown], last: bool) -> std::io::Result<()> {
        for step in shown.iter().map(|shown| shown.step).filter(|step| step.tick > 0) {
            // A restart or a rewind takes back what came after.
            if step.tick <= self.run.ticks() {
                self.run.truncate(step.tick - 1);
                self.begin(pack)?;
                self.run
                    .clone()
                    .spans()
                    .try_for_each(|(control, ticks)| self.hold(pack, control, ticks))?;
            }
            self.run.push(step.control, 1);
            self.hold(pack, step.control, 1)?;
        }
        if last || (self.open_at.is_some() && !shown.is_empty()) {
            self.write_open_line(pack)?;
        }
        self.file.flush()
    }

    fn hold(&mut self, pack: &Pack, control: usize, more: u64) -> std::io::Result<()> {
        match &mut self.open {
            Some((held, ticks)) if *held == control => *ticks += more,
            _ => {
                self.write_open_line(pack)?;
                self.mark_open_line()?;
                self.open = Some((control, more));
            }
        }
        Ok(())
    }

    fn mark_open_line(&mut self) -> std::io::Result<()> {
        self.open_at = self
            .file
            .get_ref()
            .metadata()?
            .is_file()
            .then(|| self.file.stream_position())
            .transpose()?;
        Ok(())
    }

    fn write_open_line(&mut self, pack: &Pack) -> std::io::Result<()> {
        let Some((control, ticks)) = self.open else { return Ok(()) };
        if let Some(at) = self.open_at {
            self.file.seek(std::io::SeekFrom::Start(at))?;
        }
        script::write_line(&mut self.file, &pack.controls()[control], ticks)
    }
}
