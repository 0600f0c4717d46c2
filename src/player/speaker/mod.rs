//! Feeds the mixer to the sound device, whenever there is one.

mod output;
mod stream;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use output::Output;
use stream::Stream;

use super::diagnostics;
use crate::pack::{FrameRate, SAMPLE_RATE, StoredSound};
use crate::playback::mixer::Mixer;
use crate::playback::mixer::remote::{self, Feed, Remote};
use crate::support::progress::Progress;

/// How often a device is looked for, and one in use is checked.
const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const SILENT_INTERVAL: Duration = Duration::from_millis(100);

/// One thread opens and closes every stream, so there is never a second one, and a slow device cannot
/// hold up the window. On Windows it also keeps the sound's COM apartment apart from the window's.
pub(super) struct Speaker {
    feeds: Sender<Option<Feed>>,
    /// Tells, for each feed, whether the first try to open a device succeeded.
    found: Receiver<bool>,
}

impl Speaker {
    pub(super) fn start() -> Result<Self> {
        let (feeds, incoming) = channel::unbounded();
        let (report, found) = channel::unbounded();
        std::thread::Builder::new().name("speaker".into()).spawn(move || {
            // ALSA would print some twenty lines of its own when there is no device.
            #[cfg(target_os = "linux")]
            let _messages = alsa::Output::local_error_handler();
            let mut next = incoming.recv().ok();
            while let Some(feed) = next {
                next = match feed {
                    Some(feed) => serve(feed, &incoming, &report),
                    None => incoming.recv().ok(),
                };
            }
        })?;
        Ok(Self { feeds, found })
    }

    /// Plays a new mixer of these sounds, and returns its remote control.
    pub(super) fn mix(
        &self,
        sounds: &Arc<[StoredSound]>,
        rate: FrameRate,
        gain: f32,
        progress: &dyn Progress,
    ) -> Remote {
        let (remote, feed) = remote::connect(Mixer::new(Arc::clone(sounds), rate));
        remote.set_gain(gain);
        self.play((!sounds.is_empty()).then_some(feed));
        // A device that is merely slow to open does not count as missing.
        if !sounds.is_empty() && self.found.recv_timeout(Duration::from_secs(1)) == Ok(false) {
            progress.notice(
                "there is no sound device, so the game plays without sound until there is one",
            );
        }
        remote
    }

    /// Plays `feed` in place of the current one. None closes the device.
    pub(super) fn play(&self, feed: Option<Feed>) {
        self.found.try_iter().for_each(drop);
        let _ = self.feeds.send(feed);
    }
}

/// Plays one feed on the default device. Returns the next message, or None when the thread must end.
fn serve(
    mut feed: Feed,
    incoming: &Receiver<Option<Feed>>,
    report: &Sender<bool>,
) -> Option<Option<Feed>> {
    let mut report = Some(report);
    let wait = |interval| match incoming.recv_timeout(interval) {
        Err(RecvTimeoutError::Timeout) => None,
        next => Some(next.ok()),
    };
    diagnostics::note("Opening the sound device");
    let mut noted = String::new();
    loop {
        let opened = Output::open();
        let mut mixed_until = Instant::now();
        report.take().map(|report| report.send(opened.is_ok()));
        let news = match &opened {
            Ok(output) => format!("Sound device: {}", output.description),
            Err(cause) => format!("No sound device: {cause:#}"),
        };
        if news != noted {
            diagnostics::note(&news);
            noted = news;
        }
        if let Ok(output) = opened {
            let (give_back, given_back) = channel::unbounded();
            let callbacks = Arc::clone(&output.callbacks);
            output.sink.add(Stream::new(feed, output.rate, callbacks, give_back).ok()?);
            loop {
                match wait(CHECK_INTERVAL) {
                    Some(next) => return next,
                    None if !output.is_working() => break,
                    None => {}
                }
            }
            diagnostics::note("The sound device has stopped, or is no longer the default");
            noted.clear();
            drop(output);
            (feed, mixed_until) = (given_back.recv().ok()?, Instant::now());
        }
        // The mix goes on unheard, so that loops keep their place and no old one-shot waits for the next device.
        for _ in 0..CHECK_INTERVAL.as_millis() / SILENT_INTERVAL.as_millis() {
            if let Some(next) = wait(SILENT_INTERVAL) {
                return next;
            }
            let passed =
                std::mem::replace(&mut mixed_until, Instant::now()).elapsed().min(CHECK_INTERVAL);
            feed.skip((passed.as_secs_f64() * f64::from(SAMPLE_RATE)) as usize);
        }
    }
}
