//! The open window, and one turn of its loop: time passes for the screens, the playback loop advances, and
//! the picture is presented.

mod clock;
pub(super) mod events;
mod play_summary;

use anyhow::{Result, anyhow};

use self::clock::TurnClock;
use self::play_summary::PlaySummary;
use super::activity::Canvas;
use super::activity::open::{Due, OpenActivity};
use super::app::App;
use super::diagnostics;
use super::options::Totals;
use super::paint;
use super::screens::Screen;
use super::window::{IDLE_POLL, OverlayVersion, Window};
use crate::playback::frames::DECODE_POLL;
use crate::support::panics::caught;

/// Seconds to wait before replacing a device that was lost in the middle of a turn.
const RECOVERY_DELAY: f64 = 0.02;
/// If a picture is this many seconds late, the run is paused and the window says what it is waiting for.
const LONG_WAIT: f64 = 2.0;

pub(super) struct Shell<'a> {
    /// The app's activity holds GPU objects, so it is declared, and thus dropped, before the view.
    app: App<'a>,
    window: Window,
    clock: TurnClock,
    /// The time since which the playback loop has had no picture for its state.
    waiting_since: Option<f64>,
    /// Counts for the log since play last started or resumed. None while play is stopped.
    summary: Option<PlaySummary>,
}

/// When the next turn is due.
enum Next {
    Now,
    After(f64),
    Quit,
}

impl<'a> Shell<'a> {
    fn new(window: Window, app: App<'a>) -> Self {
        let mut shell =
            Self { app, window, clock: TurnClock::start(), waiting_since: None, summary: None };
        if !shell.app.screens.model().steers_itself {
            shell.tell_of_software();
        }
        shell.lay_out(shell.window.system.inner_size().into());
        shell
    }

    fn finish(mut self) -> Result<Totals> {
        self.log_summary();
        self.app.finish()
    }

    /// Lays the window out again even if its size is unchanged, since a change of scale can lose a touch.
    fn rescale(&mut self) {
        self.window.forget_size();
        self.resize(self.window.system.inner_size().into());
    }

    /// Any change of shape pauses, since it moves the controls from under the user's hands. That covers
    /// turning the screen, and entering or leaving fullscreen.
    fn resize(&mut self, size: [u32; 2]) {
        if self.lay_out(size) {
            self.app.interrupt();
        }
    }

    /// Returns true if the layout has changed.
    fn lay_out(&mut self, size: [u32; 2]) -> bool {
        let points = self.window.resize(size);
        points.into_iter().for_each(|points| self.app.resize(points));
        let is_fullscreen = self.window.is_fullscreen();
        self.app.screens.tell(|model| model.is_fullscreen = is_fullscreen);
        points.is_some()
    }

    /// Advances the screens' time. Call this before each event too, or a fade that the event begins would
    /// skip ahead by the idle time before it.
    fn keep_time(&mut self) {
        let gap = self.clock.turn();
        // The first picture of a live scene compiles its shaders, which is slow but is no sleep.
        if gap.is_sleep && self.app.exit.totals.states > 1 {
            self.app.interrupt();
        }
        self.app.screens.update(gap.seconds);
    }

    fn update_app(&mut self) {
        self.app.update(&mut self.window, self.clock.now());
    }

    fn turn(&mut self) -> Result<Next> {
        self.keep_time();
        self.update_app();
        self.window.keep_awake(self.app.screens.is_running());
        if !self.app.screens.is_running() {
            self.log_summary();
        }
        if self.app.exit.is_due {
            return Ok(Next::Quit);
        } else if self.window.is_broken() && !self.replace_device()? {
            return Ok(Next::After(IDLE_POLL));
        }
        self.window.set_title(&self.app.window_title);
        // wgpu and egui may panic on a device that is lost in the middle of their work.
        match caught(|| self.draw_if_due())
            .unwrap_or_else(|panic| Err(anyhow!("the player failed: {panic}")))
        {
            Ok(next) => return Ok(next),
            Err(_) if self.window.is_broken() => return Ok(Next::After(RECOVERY_DELAY)),
            Err(error) if self.app.activity.is_some() => self.app.abandon(error),
            Err(error) => return Err(error),
        }
        Ok(Next::Now)
    }

    /// Returns false if there is no new device yet. Nothing can be drawn meanwhile, so the window's title says why.
    fn replace_device(&mut self) -> Result<bool> {
        self.app.interrupt();
        let _ = caught(|| self.app.activity.iter_mut().for_each(OpenActivity::forget_device));
        let is_replaced = self.window.rebuild(self.clock.now())?;
        if is_replaced {
            self.tell_of_software();
        } else {
            let wait = self.app.screens.model().words.get("waiting_for_graphics");
            self.window.set_title(&format!("{} ({wait})", self.app.window_title));
        }
        Ok(is_replaced)
    }

    fn draw_if_due(&mut self) -> Result<Next> {
        let is_stale = self.window.is_stale(self.overlay_version());
        let screens = &self.app.screens;
        let rest = screens.next_change().unwrap_or(IDLE_POLL);
        let due = match &mut self.app.activity {
            Some(open) => open.due(screens, is_stale, self.clock.now())?,
            None if is_stale => Due::Picture,
            None => Due::Rest(rest),
        };
        match due {
            Due::Rest(seconds) => return Ok(Next::After(seconds.min(rest))),
            Due::End(outcome) => {
                self.app.end_run(outcome);
                return Ok(Next::Now);
            }
            Due::Picture => {}
        }
        // Input that arrives during the wait for a buffer is handled first, so the tick gets the newest input.
        if !self.window.swap_chain()?.has_buffer() {
            return Ok(self.window.acquire()?.map_or(Next::Now, Next::After));
        }
        #[cfg(debug_assertions)]
        self.window.lose_device_for_test(self.app.exit.totals.states);
        let swap_chain = self.window.swap_chain()?;
        let now = self.clock.now();
        match self.app.activity.as_mut().map(|open| open.draw(swap_chain, now)).transpose()? {
            Some(false) => return self.wait_for_picture(now),
            Some(true) => {}
            None => swap_chain.clear(),
        }
        if self.waiting_since.take().is_some() && self.app.screens.model().is_waiting_for_disk {
            self.app.screens.tell(|model| model.is_waiting_for_disk = false);
        }
        self.present()?;
        self.count_present()?;
        // Each step of an animation makes the screens stale, so a menu has to rest between steps.
        let screens = &self.app.screens;
        let is_animating = !screens.is_running() && screens.next_change().is_some();
        Ok(if is_animating { Next::After(rest) } else { Next::Now })
    }

    /// Leaves the last picture up. After a long wait the run is paused, and the menus work over that picture.
    fn wait_for_picture(&mut self, now: f64) -> Result<Next> {
        if now - *self.waiting_since.get_or_insert(now) > LONG_WAIT {
            let screens = &mut self.app.screens;
            if !screens.model().is_waiting_for_disk {
                screens.tell(|model| model.is_waiting_for_disk = true);
            }
            if screens.top() == Screen::Play && !screens.model().steers_itself {
                self.app.interrupt();
            }
            if self.window.is_stale(self.overlay_version()) {
                self.present()?;
            }
        }
        Ok(Next::After(DECODE_POLL))
    }

    fn present(&mut self) -> Result<()> {
        if !self.app.screens.has_activity() {
            self.app.library.load_pictures(&mut self.window);
        }
        let screens = &self.app.screens;
        let open = self.app.activity.as_ref().filter(|_| screens.has_activity());
        self.window.present(self.overlay_version(), |painter, whole, textures| {
            let canvas = |controls| Canvas { painter, whole, screens, controls, textures };
            paint::backdrop(painter, whole, screens, textures);
            open.into_iter().for_each(|open| open.activity.paint(&canvas(&open.controls)));
            paint::page(painter, whole, screens, textures);
            open.into_iter()
                .for_each(|open| open.activity.paint_over_menu(&canvas(&open.controls)));
            paint::notice_and_fade(painter, whole, screens);
        })
    }

    fn count_present(&mut self) -> Result<()> {
        let App { activity: Some(open), screens, exit, .. } = &mut self.app else { return Ok(()) };
        let present = open.presented(self.window.swap_chain()?.graphics(), self.clock.now());
        if screens.is_running() {
            self.summary.get_or_insert_default().add(present, open.sound.buffer());
        }
        if screens.top() != Screen::Replay {
            exit.totals.states += present.states;
            exit.totals.late += present.states * u64::from(present.is_late);
            exit.totals.corrupt += present.states * u64::from(present.is_damaged);
        }
        exit.is_due |= open.activity.is_done();
        Ok(())
    }

    fn tell_of_software(&mut self) {
        if let Some(key) = self.window.software_notice() {
            let notice = self.app.screens.model().words.get(key).to_owned();
            diagnostics::note(&notice);
            self.app.screens.tell(|model| model.notify(&notice));
        }
    }

    fn log_summary(&mut self) {
        self.summary.take().into_iter().for_each(PlaySummary::note);
    }

    fn overlay_version(&self) -> OverlayVersion {
        let hud = self.app.activity.as_ref().map(OpenActivity::hud);
        OverlayVersion { screens_revision: self.app.screens.revision(), hud }
    }
}
