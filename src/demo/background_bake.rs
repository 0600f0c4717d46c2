//! Bakes the demo on a background thread, which rests during each run of the game.

use std::io::Write;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use image::{RgbImage, imageops};

use super::bake;
use super::cache::Cache;
use crate::demo::canyon::scene::CanyonRenderer;
use crate::make::game::Error;
use crate::make::render::{DepthMap, Picture, PixelAnchors, Renderer};
use crate::pack::Pack;
use crate::player::{Bake, BakeStatus, diagnostics};
use crate::support::progress::{Interrupted, Progress};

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
    /// True if the bake must start again on a new graphics device.
    must_start_again: bool,
    rested: Duration,
    /// The time at which frames began to be stored, and the value of `rested` at that time.
    began: Option<(Instant, Duration)>,
    /// Counts of frames: those baked before this start, those baked since, and all that the pack needs.
    inherited: u64,
    baked: u64,
    total: u64,
    status: Option<BakeStatus>,
    failure: Option<String>,
    picture: Option<RgbImage>,
}

impl State {
    fn go_on(&self) -> Result<(), Interrupted> {
        if self.must_stop || self.must_start_again { Err(Interrupted) } else { Ok(()) }
    }
}

impl BackgroundBake {
    pub fn start(cache: &Cache) -> Result<Self> {
        // The bake has a graphics device of its own. It then shares nothing with the window, and is the
        // same job that `render` runs.
        let cache = cache.clone();
        Self::spawn(move |shared| shared.bake(cache.clone()))
    }

    /// Runs `bake` on a new thread. `bake` must release its graphics device when it returns.
    fn spawn(bake: impl Fn(&Shared) -> Result<()> + Send + 'static) -> Result<Self> {
        let shared = Arc::<Shared>::default();
        let theirs = Arc::clone(&shared);
        let body = move || theirs.run(bake);
        Ok(Self { shared, thread: Some(thread::Builder::new().name("bake".into()).spawn(body)?) })
    }
}

impl Drop for BackgroundBake {
    /// Stops the bake, and waits until it has stored the frames that it has finished.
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

    fn forget_device(&self) {
        let mut state = self.shared.state();
        state.may_work = false;
        state.must_start_again = true;
        self.shared.changed.notify_all();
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

    fn run(&self, bake: impl Fn(&Self) -> Result<()>) {
        loop {
            match self.rest().map_err(anyhow::Error::from).and_then(|()| bake(self)) {
                Ok(()) => return self.state().status = Some(BakeStatus::Finished),
                Err(error) if error.is::<Interrupted>() || self.state().go_on().is_err() => {}
                Err(error) => {
                    self.warning(&format!("the bake has stopped: {error:#}"));
                    let mut state = self.state();
                    state.status = Some(BakeStatus::Failed);
                    state.failure = Some(format!("{error:#}"));
                }
            }
            // A failed bake waits to be restarted, since it may notice a lost device before the window does.
            let mut state = self
                .changed
                .wait_while(self.state(), |state| state.go_on().is_ok())
                .unwrap_or_else(PoisonError::into_inner);
            if state.must_stop {
                return;
            }
            *state = State { may_work: state.may_work, ..State::default() };
        }
    }

    fn bake(&self, Cache { canyon, path, .. }: Cache) -> Result<()> {
        diagnostics::note("The bake is starting a graphics device of its own");
        let pack = Pack::open(&path)?;
        let mut state = self.state();
        state.inherited = bake::baked(&pack).into();
        state.total = pack.graph().about().frames.into();
        drop(state);
        let renderer = RestingRenderer { renderer: CanyonRenderer::new(canyon)?, shared: self };
        let size = loop {
            self.rest()?;
            let rested = self.state().rested;
            let size = bake::choose_size(&path, &renderer, self)?;
            // A rest in the middle of the timing would make the machine look slow, so it is repeated.
            if self.state().rested == rested {
                break size;
            }
        };
        bake::fill(&path, &renderer, size, self)
    }

    fn rest(&self) -> Result<(), Interrupted> {
        let mut state = self.state();
        let started = Instant::now();
        if !state.may_work {
            state = self
                .changed
                .wait_while(state, |state| !state.may_work && state.go_on().is_ok())
                .unwrap_or_else(PoisonError::into_inner);
            state.rested += started.elapsed();
        }
        state.go_on()
    }
}

impl Progress for Shared {
    fn stage(&self, _: &str, total: Option<u64>) {
        let mut state = self.state();
        state.began = total.map(|_| (Instant::now(), state.rested));
    }

    fn advance(&self, steps: u64) -> Result<(), Interrupted> {
        let mut state = self.state();
        // After the last frame the bake tidies its tier, and that work has to rest during a run too.
        if state.baked > 0 && state.inherited + state.baked >= state.total {
            drop(state);
            return self.rest();
        }
        state.baked += steps;
        if let Some((began, rested)) = state.began.filter(|_| steps > 0) {
            let worked = began.elapsed().saturating_sub(state.rested - rested);
            let done = state.inherited + state.baked;
            let seconds_left = (worked.as_secs_f64() * state.total.saturating_sub(done) as f64
                / state.baked as f64) as u64;
            // The first few seconds give too poor an estimate to show.
            if worked > Duration::from_secs(3) {
                state.status = Some(BakeStatus::Baking { done, total: state.total, seconds_left });
            }
        }
        state.go_on()
    }

    fn notice(&self, _: &str) {}

    fn warning(&self, message: &str) {
        diagnostics::note(&format!("Warning: {message}"));
        let _ = writeln!(std::io::stderr(), "warning: {}", crate::support::text::one_line(message));
    }
}

/// A renderer that pauses while the bake rests, and keeps a thumbnail of its latest plate.
struct RestingRenderer<'a> {
    renderer: CanyonRenderer,
    shared: &'a Shared,
}

impl Renderer for RestingRenderer<'_> {
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>, Error> {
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
        self.shared.rest()?;
        self.renderer.render(worker, size, states)
    }

    fn local_variables(&self) -> Vec<usize> {
        self.renderer.local_variables()
    }

    fn render_plate(
        &self,
        worker: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<Picture>, Error> {
        self.shared.rest()?;
        self.renderer.render_plate(worker, size, state)
    }

    fn bounds(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Option<[u32; 4]>>, Error> {
        self.renderer.bounds(worker, size, states)
    }

    fn render_plate_with_depth(
        &self,
        worker: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<(Picture, DepthMap)>, Error> {
        self.shared.rest()?;
        let drawn = self.renderer.render_plate_with_depth(worker, size, state)?;
        if let Some((plate, _)) = &drawn {
            let thumbnail = imageops::thumbnail(&*plate.pixels()?, THUMBNAIL[0], THUMBNAIL[1]);
            self.shared.state().picture = Some(thumbnail);
        }
        Ok(drawn)
    }

    fn anchors(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Option<Vec<PixelAnchors>>, Error> {
        self.renderer.anchors(worker, size, states)
    }

    fn render_figures(
        &self,
        worker: usize,
        size: [u32; 2],
        states: &[&[f64]],
        rectangles: Option<&[[u32; 4]]>,
    ) -> Result<Vec<Picture>, Error> {
        self.shared.rest()?;
        self.renderer.render_figures(worker, size, states, rectangles)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use crossbeam::channel::{self, Receiver};

    use super::*;

    /// Starts a bake that reports making and releasing its device. Its first attempt runs `first`.
    fn started(first: fn(&Shared) -> Result<()>) -> (BackgroundBake, Receiver<&'static str>) {
        let (tell, told) = channel::unbounded();
        let is_first = AtomicBool::new(true);
        let bake = BackgroundBake::spawn(move |shared| {
            tell.send("made")?;
            let result = if is_first.swap(false, Relaxed) { first(shared) } else { Ok(()) };
            tell.send("let go")?;
            result
        });
        (bake.unwrap(), told)
    }

    #[test]
    fn a_resting_or_failed_bake_lets_go_of_a_lost_device_and_goes_on_when_it_is_told_to() {
        let resting = |shared: &Shared| loop {
            shared.rest()?;
            thread::yield_now();
        };
        for first in [resting, |_: &Shared| anyhow::bail!("it was lost")] {
            let (mut bake, told) = started(first);
            let next = || told.recv_timeout(Duration::from_secs(60));
            bake.set_resting(false);
            assert_eq!(next(), Ok("made"));
            bake.set_resting(true);
            bake.forget_device();
            assert_eq!(next(), Ok("let go"));
            assert!(told.recv_timeout(Duration::from_millis(100)).is_err(), "it did not wait");
            bake.set_resting(false);
            assert_eq!([next(), next()], [Ok("made"), Ok("let go")]);
            bake.thread.take().unwrap().join().unwrap();
            assert_eq!((bake.status(), bake.failure()), (BakeStatus::Finished, None));
        }
    }
}
