//! The bake as a background job, which rests while the game is played.

use std::io::Write;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use image::{RgbImage, imageops};

use super::bake;
use super::cache::Cache;
use crate::demo::canyon::scene::CanyonRenderer;
use crate::player::{Bake, BakeStatus};

use crate::make::game::Error;
use crate::make::render::{Picture, Renderer};
use crate::pack::Pack;
use crate::support::progress::{Interrupted, Progress};

const FRAMES_BETWEEN_RESTS: usize = 12;
const THUMBNAIL: [u32; 2] = [320, 180];

pub(super) struct BackgroundBake {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    may_work: bool,
    must_stop: bool,
    rested: Duration,
    /// When frames began to be stored, with the rest that had been taken by then.
    began: Option<(Instant, Duration)>,
    /// Frames from before this start, those since, and all.
    inherited: u64,
    baked: u64,
    total: u64,
    status: Option<BakeStatus>,
    failure: Option<String>,
    picture: Option<RgbImage>,
}

impl BackgroundBake {
    pub fn start(cache: &Cache) -> Result<Self> {
        let (cache, shared) = (cache.clone(), Arc::<Shared>::default());
        let theirs = Arc::clone(&shared);
        let body = move || match theirs.bake(cache) {
            Ok(()) => theirs.state().status = Some(BakeStatus::Finished),
            Err(error) if error.is::<Interrupted>() => {}
            Err(error) => {
                theirs.warning(&format!("the bake has stopped: {error:#}"));
                let mut state = theirs.state();
                (state.status, state.failure) =
                    (Some(BakeStatus::Failed), Some(format!("{error:#}")));
            }
        };
        Ok(Self { shared, thread: Some(thread::Builder::new().name("bake".into()).spawn(body)?) })
    }
}

impl Drop for BackgroundBake {
    /// Waits for it to store what it has.
    fn drop(&mut self) {
        self.shared.state().must_stop = true;
        self.shared.changed.notify_all();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Bake for BackgroundBake {
    fn set_resting(&self, is_resting: bool) {
        if std::mem::replace(&mut self.shared.state().may_work, !is_resting) == is_resting {
            self.shared.changed.notify_all();
        }
    }

    fn status(&self) -> BakeStatus {
        self.shared.state().status.unwrap_or(BakeStatus::Preparing)
    }

    fn failure(&self) -> Option<String> {
        self.shared.state().failure.clone()
    }

    fn latest_picture(&self) -> Option<RgbImage> {
        self.shared.state().picture.take()
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn bake(&self, Cache { canyon, path, .. }: Cache) -> Result<()> {
        self.rest()?;
        let pack = Pack::open(&path)?;
        let mut state = self.state();
        (state.inherited, state.total) =
            (bake::baked(&pack).into(), pack.graph().about().frames.into());
        drop(state);
        let renderer = RestingRenderer { renderer: CanyonRenderer::new(canyon)?, shared: self };
        let size = loop {
            self.rest()?;
            let rested = self.state().rested;
            let size = bake::choose_size(&path, &renderer, self)?;
            // A run in the middle of the timing would make the machine look slow.
            if self.state().rested == rested {
                break size;
            }
        };
        bake::fill(&path, &renderer, size, self)
    }

    fn rest(&self) -> Result<(), Interrupted> {
        let (mut state, started) = (self.state(), Instant::now());
        if !state.may_work {
            state = self
                .changed
                .wait_while(state, |state| !state.may_work && !state.must_stop)
                .unwrap_or_else(PoisonError::into_inner);
            state.rested += started.elapsed();
        }
        if state.must_stop { Err(Interrupted) } else { Ok(()) }
    }
}

impl Progress for Shared {
    fn stage(&self, _: &str, total: Option<u64>) {
        let mut state = self.state();
        state.began = total.map(|_| (Instant::now(), state.rested));
    }

    fn advance(&self, steps: u64) -> Result<(), Interrupted> {
        let mut state = self.state();
        state.baked += steps;
        if let Some((began, rested)) = state.began.filter(|_| steps > 0) {
            let (worked, done) = (
                began.elapsed().saturating_sub(state.rested - rested),
                state.inherited + state.baked,
            );
            let seconds_left = (worked.as_secs_f64() * state.total.saturating_sub(done) as f64
                / state.baked as f64) as u64;
            // The first moments say little about the rest.
            if worked > Duration::from_secs(3) {
                state.status = Some(BakeStatus::Baking { done, total: state.total, seconds_left });
            }
        }
        if state.must_stop { Err(Interrupted) } else { Ok(()) }
    }

    fn notice(&self, _: &str) {}

    fn warning(&self, message: &str) {
        let _ = writeln!(std::io::stderr(), "warning: {message}");
    }
}

/// Rests when it is told to, and shows what it has made.
struct RestingRenderer<'a> {
    renderer: CanyonRenderer,
    shared: &'a Shared,
}

impl Renderer for RestingRenderer<'_> {
    fn prepare(&self, pack: &crate::pack::Pack) -> Result<Vec<String>, Error> {
        self.renderer.prepare(pack)
    }

    fn backdrop(&self, state: &[f64]) -> Option<u64> {
        self.renderer.backdrop(state)
    }

    fn render(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Picture>, Error> {
        let mut pictures = Vec::new();
        for states in states.chunks(FRAMES_BETWEEN_RESTS) {
            self.shared.rest()?;
            pictures.extend(self.renderer.render(worker, size, states)?);
        }
        if let Some(last) = pictures.last() {
            let thumbnail = imageops::thumbnail(&*last.pixels()?, THUMBNAIL[0], THUMBNAIL[1]);
            self.shared.state().picture = Some(thumbnail);
        }
        Ok(pictures)
    }
}
