//! The latency meter of `bench play` and F3. It follows each state from its tick to the screen.
//! Times are in seconds.

mod reading;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use crossbeam::channel::Sender;
pub(crate) use reading::Reading;
use reading::SmallerTier;

use super::clock::Clock;
use super::process;
use super::spread::Times;
use crate::playback::devices::{Graphics, SoundBuffer};
use crate::playback::meter::{Lookup, Meter, Present};

/// The refresh rate that is assumed when presents do not follow a display.
const ASSUMED_HERTZ: f64 = 60.0;

pub(crate) struct LatencyMeter {
    clock: Rc<dyn Clock>,
    /// The channel that gets the final reading.
    report_to: Option<Sender<Reading>>,
    /// The figures that are counted as play goes on. `reading` works out the others.
    counted: Reading,
    tick: f64,
    began: f64,
    cpu_at_start: Option<f64>,
    pending: Option<Pending>,
    last_shown: Option<f64>,
    /// The numbers of pictures that were asked for, and of those that were not ready in time.
    asked: u64,
    missed: u64,
    to_ready: Times,
    to_present: Times,
    to_sound: Times,
    /// The refresh rate as last measured. It is kept because a new run takes a while to measure it again.
    hertz: Option<f64>,
    /// The peak of private memory in each minute of game time.
    private_bytes: Vec<u64>,
    next_look_at_memory: f64,
}

/// A tick whose state is not on the screen yet.
struct Pending {
    sampled: f64,
    has_waited: bool,
    found: Lookup,
}

impl LatencyMeter {
    /// Returns a meter for the F3 overlay, which shows its figures and sends no final reading.
    pub(crate) fn for_f3(tick: f64) -> Box<dyn Meter> {
        Box::new(Self::new(tick, Rc::new(std::time::Instant::now()), None))
    }

    pub(super) fn new(tick: f64, clock: Rc<dyn Clock>, report_to: Option<Sender<Reading>>) -> Self {
        Self {
            tick,
            began: clock.now(),
            clock,
            report_to,
            counted: Reading::default(),
            cpu_at_start: process::cpu_seconds(),
            pending: None,
            last_shown: None,
            asked: 0,
            missed: 0,
            to_ready: Times::new(),
            to_present: Times::new(),
            to_sound: Times::new(),
            hertz: None,
            private_bytes: Vec::new(),
            next_look_at_memory: 0.0,
        }
    }

    fn reading(&self) -> Reading {
        let now = self.clock.now();
        let megabytes = |bytes: u64| bytes as f64 / 1e6;
        let cpu = process::cpu_seconds().zip(self.cpu_at_start).filter(|_| self.counted.states > 0);
        let peak_bytes = self.private_bytes.iter().copied().chain(process::private_bytes()).max();
        Reading {
            game_seconds: self.game_seconds(),
            real_seconds: now - self.began,
            hit_rate: (self.asked > 0).then(|| 1.0 - self.missed as f64 / self.asked as f64),
            input_to_ready_ms: self.to_ready.spread(),
            input_to_present_ms: self.to_present.spread(),
            cue_to_sound_ms: self.to_sound.spread(),
            refresh_hz: self.hertz.unwrap_or(ASSUMED_HERTZ),
            refresh_measured: self.hertz.is_some(),
            cpu_cores: cpu.map(|(after, before)| (after - before) / (now - self.began)),
            private_mb: peak_bytes.map(megabytes),
            private_mb_by_minute: self.private_bytes.iter().copied().map(megabytes).collect(),
            ..self.counted.clone()
        }
    }

    fn game_seconds(&self) -> f64 {
        self.counted.states as f64 * self.tick
    }

    fn look_at_memory(&mut self, minute: usize) {
        if let Some(bytes) = process::private_bytes() {
            self.private_bytes.resize(minute + 1, 0);
            self.private_bytes[minute] = self.private_bytes[minute].max(bytes);
        }
    }
}

impl Meter for LatencyMeter {
    fn sampled(&mut self) {
        let now = self.clock.now();
        self.pending = Some(Pending { sampled: now, has_waited: false, found: Lookup::NotYet });
    }

    fn looked(&mut self, found: Lookup) {
        let now = self.clock.now();
        if found != Lookup::NotYet {
            self.counted.first_frame.get_or_insert(now);
        }
        let Some(pending) = self.pending.as_mut().filter(|pending| pending.found == Lookup::NotYet)
        else {
            return;
        };
        pending.has_waited |= found == Lookup::NotYet;
        pending.found = found;
        if let Lookup::Rank(_) = found {
            self.to_ready.add(now - pending.sampled);
            self.asked += 1;
            if pending.has_waited {
                self.missed += 1;
                self.counted.held_seconds += now - pending.sampled;
            }
        }
    }

    fn presented(&mut self, Present { states, is_late, hertz, .. }: Present) {
        let Some(Pending { sampled, found, .. }) = self.pending.take() else { return };
        let time = self.clock.now();
        self.hertz = hertz.or(self.hertz);
        match found {
            Lookup::Rank(_) => self.to_present.add(time - sampled),
            _ => self.counted.without_picture += states,
        }
        if let Some(before) = self.last_shown.replace(time) {
            let refreshes = ((time - before) * self.hertz.unwrap_or(ASSUMED_HERTZ)).round();
            *self.counted.refreshes_per_state.entry(refreshes as u64).or_default() += 1;
        }
        if states > 1 {
            *self.counted.refreshes_per_state.entry(0).or_default() += states - 1;
        }
        let second = self.game_seconds();
        if matches!(found, Lookup::Rank(1..)) {
            let smaller = self.counted.smaller_tier.get_or_insert(SmallerTier {
                states: 0,
                first_second: second,
                last_second: second,
            });
            smaller.states += states;
            smaller.last_second = second;
        }
        if second >= self.next_look_at_memory {
            self.next_look_at_memory = second + 1.0;
            self.look_at_memory((second / 60.0) as usize);
        }
        self.counted.states += states;
        self.counted.late += u64::from(is_late);
    }

    fn heard(&mut self, delay: f64) {
        self.to_sound.add(delay);
    }

    fn runs_on(&mut self, graphics: &Graphics, sound: Option<SoundBuffer>) {
        if self.counted.graphics.as_ref() != Some(graphics) {
            self.counted.graphics = Some(graphics.clone());
        }
        self.counted.sound_buffer = sound;
    }

    fn stopped(&mut self) {
        self.pending = None;
        self.last_shown = None;
    }

    fn rows(&self) -> Vec<(&'static str, String)> {
        self.reading().rows()
    }

    fn finish(self: Box<Self>) {
        self.report_to.iter().for_each(|sender| drop(sender.send(self.reading())));
    }
}
