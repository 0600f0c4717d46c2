//! The fixed timestep, which decides which presents advance the run. Times are in seconds.
//!
//! The schedule is the ideal time at which each state reaches the screen, so the run's time cannot drift.
//! Only a stall moves the schedule, and the run then goes on from there with no catching up.

mod display;
#[cfg(test)]
mod tests;

use display::{Display, Refresh};

/// A state keeps its usual number of refreshes until that would put it this many refreshes off its
/// time. Anything over a half gives hysteresis, so jitter cannot make the cadence flap.
const SLIP: f64 = 0.75;

pub(crate) struct Pacer {
    tick: f64,
    may_lock: bool,
    display: Display,
    /// The time at which the next state should be presented. None before the first state of a run.
    due: Option<f64>,
    /// The number of refreshes for which the current state has been shown.
    held: f64,
    /// How long the last few states took from tick to present.
    draw_times: [f64; 9],
    drawing: Option<Drawing>,
}

#[derive(Clone, Copy)]
struct Drawing {
    began: f64,
    due: Option<f64>,
}

impl Pacer {
    /// `may_lock` is false for a software renderer: its steady drawing time would pass for a
    /// refresh, and drawing on every one would take the processor from the decoder.
    pub(crate) fn new(tick: f64, may_lock: bool) -> Self {
        let display = if may_lock { Display::UNKNOWN } else { Display::NEVER_LOCKS };
        Self { tick, may_lock, display, due: None, held: 0.0, draw_times: [0.0; 9], drawing: None }
    }

    /// Forgets the schedule, for a pause or a new run. The next tick is due at once.
    pub(crate) fn stop(&mut self) {
        *self = Self::new(self.tick, self.may_lock);
    }

    /// Returns the time to acquire the next buffer. None means now, since waiting for it then keeps the pace.
    pub(crate) fn wake_at(&self) -> Option<f64> {
        self.due
            .filter(|_| matches!(self.display, Display::Free { .. }))
            .map(|due| due - self.lead())
    }

    /// Returns the ticks to run before presenting a buffer that has just been acquired. There is more than
    /// one only if the pack's rate is above the display's.
    pub(crate) fn ticks(&mut self, now: f64) -> u32 {
        let refresh = self.display.observe(now);
        let (ticks, due) = match (self.due, refresh) {
            (None, _) => (1, None),
            (Some(due), Some(refresh)) => self.on_refresh(due, refresh),
            (Some(due), None) => {
                // While probing, the next chance may be a whole refresh away.
                let is_free = matches!(self.display, Display::Free { .. });
                let early = if is_free { 1e-4 } else { self.tick / 4.0 };
                (u32::from(now + self.lead() + early >= due), Some(due))
            }
        };
        if ticks > 0 {
            self.held = 0.0;
            self.due = self.due.map(|due| due + f64::from(ticks) * self.tick);
            self.drawing = Some(Drawing { began: now, due });
        }
        ticks
    }

    /// Call this after each present. Returns true if a new state was shown more than half a tick late.
    pub(crate) fn presented(&mut self, now: f64) -> bool {
        let Some(drawing) = self.drawing.take() else { return false };
        let Some(due) = drawing.due else {
            self.due = Some(now + self.tick);
            self.draw_times.fill(now - drawing.began);
            return false;
        };
        self.draw_times.rotate_left(1);
        self.draw_times[0] = now - drawing.began;
        let late = now - due > self.tick / 2.0;
        if late {
            self.due = self.due.map(|next| next + now - due);
        }
        late
    }

    /// Returns the share of the current tick that will have passed when a picture begun now is shown.
    pub(crate) fn share_of_tick(&self, now: f64) -> f64 {
        self.due.map_or(0.0, |due| 1.0 - (due - now - self.lead()) / self.tick).clamp(0.0, 1.0)
    }

    /// Returns the display's measured rate in hertz, if presents follow the display.
    pub(crate) fn refresh_rate(&self) -> Option<f64> {
        let Display::Locked { refresh, .. } = self.display else { return None };
        Some(refresh.period.recip())
    }

    /// Returns the ticks for this refresh, and the time of the refresh that they were meant for.
    fn on_refresh(&mut self, due: f64, refresh: Refresh) -> (u32, Option<f64>) {
        let Refresh { time, period, elapsed } = refresh;
        self.held += elapsed;
        let shown = time + self.lead();
        let usual = (self.tick / period).round().max(1.0);
        let overdue = (shown - due) / period;
        if overdue <= if self.held >= usual { -SLIP } else { SLIP - 1.0 } {
            return (0, None);
        }
        let missed = (overdue + 1.0 - SLIP).floor().min(elapsed - 1.0).max(0.0);
        let meant_for = shown - missed * period;
        // A state that could not wait for the next refresh shares this one.
        let extra = ((meant_for + (1.0 - SLIP) * period - due) / self.tick).floor();
        (1 + extra.clamp(0.0, (period / self.tick).ceil().max(1.0)) as u32, Some(meant_for))
    }

    /// Returns the median time from tick to present. Ticks run early by this time.
    fn lead(&self) -> f64 {
        let mut times = self.draw_times;
        times.sort_unstable_by(f64::total_cmp);
        times[times.len() / 2].min(self.tick)
    }
}
