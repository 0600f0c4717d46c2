//! The activity that is open in the window. This is where the window drives the playback loop.

use anyhow::Result;

use super::Activity;
use crate::pack::Outcome;
use crate::playback::devices::Graphics;
use crate::playback::input::{InputEvent, Source};
use crate::playback::layout::Layout;
use crate::playback::layout::thumbs::{Spot, Thumbs};
use crate::playback::meter::Present;
use crate::playback::mixer::remote::Remote;
use crate::playback::{Need, Pace};
use crate::player::gpu::SwapChain;
use crate::player::input::controls::Controls;
use crate::player::paint::Hud;
use crate::player::screens::Screens;

/// A change of the overlay waits for the next tick, unless that is more than this many seconds away.
const OVERLAY_DELAY: f64 = 0.05;
/// The least and most seconds that `--exit-at-end` waits for the sound buffer and one-shots to play out.
const LINGER: std::ops::Range<f64> = 0.1..5.0;

pub(in crate::player) struct OpenActivity {
    pub activity: Box<dyn Activity>,
    pub controls: Controls,
    pub thumbs: Thumbs,
    pub sound: Remote,
    /// True if the command line named the activity, so that its failure decides the exit status.
    pub is_named: bool,
    pub exits_at_end: bool,
}

/// What the window is to do next.
pub(in crate::player) enum Due {
    Picture,
    /// The window sleeps for at most this many seconds.
    Rest(f64),
    End(Option<Outcome>),
}

impl OpenActivity {
    pub fn input(&mut self, event: InputEvent) {
        if matches!(event, InputEvent::ReleaseAll | InputEvent::ReleasePointers) {
            self.thumbs.forget_all();
        }
        self.activity.playback().simulation.input(event);
    }

    /// Takes a finger that has come down or moved in a layout with swipes, and returns what it presses.
    pub fn touch(&mut self, source: Source, spot: Spot, now: f64) -> Vec<InputEvent> {
        let mut events = Vec::new();
        self.thumbs.touch(source, spot, now, &mut |event| events.push(event));
        events
    }

    pub fn lift(&mut self, source: Source) {
        self.thumbs.lift(source, &mut |event| self.activity.playback().simulation.input(event));
    }

    pub fn resize(&mut self, points: [f32; 2]) {
        self.controls.layout = Layout::of(&self.controls.pack, points);
        self.input(InputEvent::ReleasePointers);
    }

    pub fn hud(&self) -> Hud {
        let hud = self.activity.hud();
        let has_buttons = !self.controls.layout.buttons().is_empty();
        Hud { held: hud.held.filter(|_| has_buttons), ..hud }
    }

    /// Decides what the window does next. `is_stale` is true if the overlay has to be painted again.
    pub fn due(&mut self, screens: &Screens, is_stale: bool, now: f64) -> Result<Due> {
        if !screens.takes_taps() {
            self.input(InputEvent::ForgetTaps);
        }
        let playback = self.activity.playback();
        if screens.is_running() {
            self.thumbs.update(now, &mut |event| playback.simulation.input(event));
        }
        playback.set_paused(!screens.is_running());
        let need = playback.need(now)?;
        // A restart has to reach the mixer before it is unpaused, or the old run would be heard.
        playback.play_cues(|cues| self.sound.send(cues));
        self.sound.set_paused(screens.page().pauses_sound);
        Ok(match need {
            Need::Picture => Due::Picture,
            Need::TickAt(time) => match self.activity.next_picture(now, time) - now {
                wait if wait > 0.0 && !(is_stale && wait > OVERLAY_DELAY) => Due::Rest(wait),
                _ => Due::Picture,
            },
            _ if is_stale => Due::Picture,
            Need::Nothing => Due::Rest(f64::MAX),
            Need::EndAt(end, _) if now < end => Due::Rest(end - now),
            Need::EndAt(end, outcome) => {
                let linger = if self.sound.is_sounding() { LINGER.end } else { LINGER.start };
                match self.exits_at_end && now < end + linger {
                    true => Due::Rest(LINGER.start),
                    false => Due::End(outcome),
                }
            }
        })
    }

    /// Advances the loop and draws its picture. Returns false if the picture is not decoded yet.
    pub fn draw(&mut self, swap_chain: &mut SwapChain, now: f64) -> Result<bool> {
        swap_chain.presenter.is_pixelated = self.controls.pack.manifest().pixelated;
        if !self.activity.playback().advance(now, Some(&mut swap_chain.presenter))? {
            return Ok(false);
        }
        swap_chain.forget_view_and_sprites();
        self.activity.draw(swap_chain, now)?;
        self.activity.playback().play_cues(|cues| self.sound.send(cues));
        Ok(true)
    }

    pub fn presented(&mut self, graphics: &Graphics, now: f64) -> Present {
        let playback = self.activity.playback();
        let present = playback.presented(now);
        // A timer paces a software renderer, whose steady drawing time would pass for a display's refresh.
        playback.start_clock(if graphics.software { Pace::Timer } else { Pace::Refresh });
        let delay = self.sound.take_delay();
        if let Some(meter) = &mut playback.meter {
            delay.into_iter().for_each(|delay| meter.heard(delay));
            meter.runs_on(graphics, self.sound.buffer());
        }
        self.activity.presented(present, now);
        present
    }

    pub fn forget_device(&mut self) {
        self.activity.playback().forget_display();
        self.activity.forget_device();
    }
}
