//! The mixer, which both feeds the sound device and writes WAV files. Once made, it neither allocates nor
//! locks.

mod limiter;
pub(crate) mod remote;
#[cfg(test)]
mod tests;
mod voice;

use std::sync::Arc;

pub(crate) use limiter::LOOKAHEAD as LATENCY;
use limiter::Limiter;
pub(crate) use voice::Stereo;
use voice::{Ramp, Role, Voice};

use crate::pack::{FrameRate, LoopGain, SAMPLE_RATE, StoredSound, TrackPosition, limits};
use crate::playback::cue::Cue;

const MILLISECOND: u32 = SAMPLE_RATE / 1000;
const LOOP_RAMP: u32 = 30 * MILLISECOND;
const CROSSFADE: u32 = 20 * MILLISECOND;
/// The samples by which a track may stray from its states, besides the cues' jitter, before it jumps back.
/// This is too little to be seen as bad lip sync.
const TRACK_SLACK: u32 = 60 * MILLISECOND;
/// The most one-shots that play at once. A further one fades the oldest out.
const MOST_SHOTS: usize = limits::SHOTS_PER_STATE;
/// Enough voices for every sound that may play, and as many again for sounds that are fading.
const MOST_VOICES: usize = 2 * (MOST_SHOTS + limits::LOOPS + 1);

pub(crate) struct Mixer {
    sounds: Arc<[StoredSound]>,
    tick_seconds: f64,
    voices: Vec<Voice>,
    track: Option<TrackPosition>,
    cue_jitter: usize,
    /// Samples since the run began. Loops follow this clock even while silent, so they stay in step.
    clock: usize,
    /// The gain of the whole mix, which falls to zero for a pause.
    master: Ramp,
    limiter: Limiter,
}

impl Mixer {
    pub(crate) fn new(sounds: Arc<[StoredSound]>, rate: FrameRate) -> Self {
        Self {
            sounds,
            tick_seconds: rate.tick_seconds(),
            voices: Vec::with_capacity(MOST_VOICES),
            track: None,
            cue_jitter: 0,
            clock: 0,
            master: Ramp::at(1.0),
            limiter: Limiter::new(),
        }
    }

    /// Applies a cue, which takes effect on the next sample that is mixed.
    pub(crate) fn apply(&mut self, cue: Cue) {
        match cue {
            Cue::Restart => {
                if self.master.is_silent() {
                    self.voices.clear();
                    self.limiter = Limiter::new();
                }
                self.voices.iter_mut().for_each(dismiss);
                (self.track, self.clock) = (None, 0);
            }
            Cue::Enter(track) => {
                self.playing(Role::Loop).for_each(|voice| voice.gain.aim(0.0, LOOP_RAMP));
                self.follow_track(track);
            }
            Cue::Loop(LoopGain { sound, gain }) => {
                let playing = self.playing(Role::Loop).find(|voice| voice.sound == sound);
                match playing {
                    Some(voice) => voice.gain.aim(gain, LOOP_RAMP),
                    None if gain > 0.0 => {
                        self.start(Role::Loop, sound, self.clock, fade_in(gain, LOOP_RAMP))
                    }
                    None => {}
                }
            }
            Cue::Shot(sound) => {
                if self.playing(Role::Shot).count() == MOST_SHOTS {
                    self.playing(Role::Shot).take(1).for_each(dismiss);
                }
                self.start(Role::Shot, sound, 0, Ramp::at(1.0));
            }
        }
    }

    /// A pause fades the mix out, and then holds every sound where it stands.
    pub(crate) fn set_paused(&mut self, paused: bool) {
        self.master.aim(if paused { 0.0 } else { 1.0 }, CROSSFADE / 2);
    }

    /// Sets the number of samples by which a cue may be applied late. All cues that come between two of a
    /// device's callbacks are applied together, and that is no reason for a track to jump.
    pub(crate) fn set_cue_jitter(&mut self, samples: usize) {
        self.cue_jitter = samples;
    }

    pub(crate) fn is_sounding(&self) -> bool {
        !self.voices.is_empty()
    }

    /// Fills `out` at 48 kHz. A cue is heard [`LATENCY`] samples after it is applied.
    pub(crate) fn render(&mut self, out: &mut [Stereo]) {
        out.fill([0.0; 2]);
        if self.master.is_silent() {
            return;
        }
        let sounds = &self.sounds;
        self.voices.retain_mut(|voice| {
            sounds.get(voice.sound as usize).is_some_and(|sound| voice.add_to(out, sound))
        });
        self.clock += out.len();
        for pair in out {
            let master = self.master.next();
            *pair = self.limiter.process(*pair).map(|sample| sample * master);
        }
    }

    /// Lets the track play on if the state lies about one tick after the last, and otherwise crossfades.
    fn follow_track(&mut self, track: Option<TrackPosition>) {
        let previous = std::mem::replace(&mut self.track, track);
        let position =
            track.map_or(0, |track| (track.seconds * f64::from(SAMPLE_RATE)).round() as usize);
        let follows = previous.zip(track).is_some_and(|(previous, track)| {
            let step = track.seconds - previous.seconds;
            previous.sound == track.sound
                && (step - self.tick_seconds).abs() < self.tick_seconds / 2.0
        });
        let slack = TRACK_SLACK as usize + self.cue_jitter;
        let in_step = |voice: &mut Voice| voice.position.abs_diff(position) < slack;
        if follows && self.playing(Role::Track).any(in_step) {
            return;
        }
        self.playing(Role::Track).for_each(dismiss);
        if let Some(track) = track {
            self.start(Role::Track, track.sound, position, fade_in(1.0, CROSSFADE));
        }
    }

    fn playing(&mut self, role: Role) -> impl Iterator<Item = &mut Voice> {
        self.voices.iter_mut().filter(move |voice| voice.role == role && !voice.dismissed)
    }

    fn start(&mut self, role: Role, sound: u32, position: usize, gain: Ramp) {
        if self.voices.len() == MOST_VOICES {
            self.voices
                .remove(self.voices.iter().position(|voice| voice.gain.is_fading()).unwrap_or(0));
        }
        self.voices.push(Voice { role, sound, position, gain, dismissed: false });
    }
}

fn fade_in(gain: f32, samples: u32) -> Ramp {
    let mut ramp = Ramp::at(0.0);
    ramp.aim(gain, samples);
    ramp
}

fn dismiss(voice: &mut Voice) {
    voice.dismissed = true;
    voice.gain.aim(0.0, CROSSFADE);
}
