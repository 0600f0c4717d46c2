//! Drives a mixer on the audio thread from the game's, through a lock-free queue.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use rtrb::{Consumer, Producer, RingBuffer};

use super::{Mixer, Stereo};
use crate::play::cue::{Cue, MOST_PER_STATE};

#[derive(Default)]
struct Flags {
    /// Not a cue, because a full queue must not be able to lose it.
    paused: AtomicBool,
    sounding: AtomicBool,
    /// The bits of an `f32`.
    gain: AtomicU32,
}

/// The game's end.
pub(crate) struct Remote {
    queue: Producer<Cue>,
    batch: Vec<Cue>,
    flags: Arc<Flags>,
}

/// The audio thread's end.
pub(crate) struct Feed {
    mixer: Mixer,
    queue: Consumer<Cue>,
    /// None until something has been mixed.
    gain: Option<f32>,
    flags: Arc<Flags>,
}

pub(crate) fn connect(mixer: Mixer) -> (Remote, Feed) {
    let (producer, consumer) = RingBuffer::new(16 * MOST_PER_STATE);
    let flags = Arc::<Flags>::default();
    let remote = Remote {
        queue: producer,
        batch: Vec::with_capacity(MOST_PER_STATE),
        flags: Arc::clone(&flags),
    };
    remote.set_gain(1.0);
    (remote, Feed { mixer, queue: consumer, gain: None, flags })
}

impl Remote {
    /// The mixer gets all of the cues at once. If no device is draining the queue, it gets none.
    pub(crate) fn send(&mut self, cues: impl IntoIterator<Item = Cue>) {
        self.batch.clear();
        self.batch.extend(cues);
        let _ = self.queue.push_entire_slice(&self.batch);
    }

    pub(crate) fn set_paused(&self, paused: bool) {
        self.flags.paused.store(paused, Relaxed);
    }

    pub(crate) fn set_gain(&self, gain: f32) {
        self.flags.gain.store(gain.to_bits(), Relaxed);
    }

    pub(crate) fn is_sounding(&self) -> bool {
        self.flags.sounding.load(Relaxed)
    }
}

impl Feed {
    pub(crate) fn render(&mut self, out: &mut [Stereo]) {
        while let Ok(cue) = self.queue.pop() {
            self.mixer.apply(cue);
        }
        self.mixer.set_paused(self.flags.paused.load(Relaxed));
        self.mixer.render(out);
        // A change of volume glides across the block, or it would click.
        let (gain, length) = (f32::from_bits(self.flags.gain.load(Relaxed)), out.len() as f32);
        let from = self.gain.replace(gain).unwrap_or(gain);
        for (at, pair) in out.iter_mut().enumerate() {
            *pair = pair.map(|sample| sample * (from + (gain - from) * at as f32 / length));
        }
        self.flags.sounding.store(self.mixer.is_sounding(), Relaxed);
    }
}
