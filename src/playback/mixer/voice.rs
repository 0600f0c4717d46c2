//! A voice: one sound that is playing, with its position and gain.

use crate::pack::StoredSound;

/// One sample of each channel.
pub(crate) type Stereo = [f32; 2];

/// A gain that moves to its target in a straight line, because a step would click.
#[derive(Clone, Copy)]
pub(super) struct Ramp {
    value: f32,
    target: f32,
    step: f32,
}

impl Ramp {
    pub(super) fn at(value: f32) -> Self {
        Self { value, target: value, step: 0.0 }
    }

    pub(super) fn aim(&mut self, target: f32, samples: u32) {
        if target != self.target {
            self.target = target;
            self.step = (target - self.value).abs() / samples as f32;
        }
    }

    pub(super) fn next(&mut self) -> f32 {
        let value = self.value;
        let moved = value + (self.target - value).clamp(-self.step, self.step);
        // A step too small for a float to take would never arrive.
        self.value = if moved == value { self.target } else { moved };
        value
    }

    pub(super) fn is_fading(&self) -> bool {
        self.target == 0.0
    }

    pub(super) fn is_silent(&self) -> bool {
        self.is_fading() && self.value == 0.0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Shot,
    Loop,
    Track,
}

pub(super) struct Voice {
    pub role: Role,
    pub sound: u32,
    /// The position in the sound, in samples of one channel.
    pub position: usize,
    pub gain: Ramp,
    /// True once the voice is fading out for good, so that no later cue may take it up again.
    pub dismissed: bool,
}

impl Voice {
    /// Adds the voice to `mix`. Returns false once it has finished.
    pub(super) fn add_to(&mut self, mix: &mut [Stereo], sound: &StoredSound) -> bool {
        let samples = sound.samples();
        let channels = sound.channels();
        let length = sound.length();
        for [left, right] in mix {
            if self.position >= length {
                if self.role != Role::Loop || length == 0 {
                    return false;
                }
                self.position %= length;
            }
            let gain = self.gain.next();
            let first = self.position * channels;
            *left += gain * samples[first];
            *right += gain * samples[first + channels - 1];
            self.position += 1;
        }
        !self.gain.is_silent()
    }
}
