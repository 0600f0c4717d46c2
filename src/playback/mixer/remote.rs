//! Drives a mixer on the audio thread from the playback loop's thread, through a lock-free queue.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Instant;

use rtrb::{Consumer, Producer, RingBuffer};

use super::{LATENCY, Mixer, Stereo};
use crate::pack::SAMPLE_RATE;
use crate::playback::cue::{Cue, MOST_PER_STATE};
use crate::playback::devices::SoundBuffer;

/// The callback size that the player asks for: 11 ms, well under a tick. A device may use another size.
pub(crate) const DEVICE_BUFFER: u32 = 512;

#[derive(Default)]
struct Flags {
    /// The pause is a flag and not a cue, because a full queue must not be able to lose it.
    paused: AtomicBool,
    sounding: AtomicBool,
    /// The gain, as the bits of an `f32`.
    gain: AtomicU32,
    /// When the oldest cue in the queue was sent. Times are in nanoseconds, and zero means none.
    sent: AtomicU64,
    /// The longest time that a cue has waited to be mixed, since the last call of `take_delay`.
    delay: AtomicU64,
    /// The fields of a `SoundBuffer`. Zero frames means that there is no device.
    buffer: [AtomicU32; 3],
}

/// The playback loop's end of the queue.
pub(crate) struct Remote {
    queue: Producer<Cue>,
    flags: Arc<Flags>,
    origin: Instant,
}

/// The audio thread's end of the queue, which owns the mixer.
pub(crate) struct Feed {
    mixer: Mixer,
    queue: Consumer<Cue>,
    /// The gain of the last block. None until something has been mixed.
    gain: Option<f32>,
    flags: Arc<Flags>,
    origin: Instant,
}

pub(crate) fn connect(mixer: Mixer) -> (Remote, Feed) {
    let (producer, consumer) = RingBuffer::new(16 * MOST_PER_STATE);
    let flags = Arc::<Flags>::default();
    let origin = Instant::now();
    let remote = Remote { queue: producer, flags: Arc::clone(&flags), origin };
    remote.set_gain(1.0);
    (remote, Feed { mixer, queue: consumer, gain: None, flags, origin })
}

fn nanoseconds_since(origin: Instant) -> u64 {
    origin.elapsed().as_nanos() as u64 + 1
}

impl Remote {
    /// Sends all of the cues together, or none if the queue is too full, as when nothing drains it.
    pub(crate) fn send(&mut self, cues: &[Cue]) {
        let now = nanoseconds_since(self.origin);
        let _ = self.queue.push_entire_slice(cues);
        let _ = self.flags.sent.compare_exchange(0, now, Release, Relaxed);
    }

    /// Returns the longest time in seconds from a cue to its sound leaving the mixer, since the last call.
    pub(crate) fn take_delay(&self) -> Option<f64> {
        let delay = self.flags.delay.swap(0, Relaxed);
        (delay > 0).then(|| delay as f64 / 1e9 + LATENCY as f64 / f64::from(SAMPLE_RATE))
    }

    /// None while no device is taking the sound.
    pub(crate) fn buffer(&self) -> Option<SoundBuffer> {
        let [frames, most_frames, sample_rate] =
            self.flags.buffer.each_ref().map(|field| field.load(Relaxed));
        (frames > 0 && sample_rate > 0).then_some(SoundBuffer { frames, most_frames, sample_rate })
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
        let sent = self.flags.sent.swap(0, Acquire);
        self.mix(out);
        if sent > 0 {
            self.flags
                .delay
                .fetch_max(nanoseconds_since(self.origin).saturating_sub(sent), Relaxed);
        }
    }

    pub(crate) fn set_buffer(&mut self, buffer: SoundBuffer) {
        let SoundBuffer { frames, most_frames, sample_rate } = buffer;
        for (field, value) in self.flags.buffer.iter().zip([frames, most_frames, sample_rate]) {
            field.store(value, Relaxed);
        }
        let samples = u64::from(most_frames) * u64::from(SAMPLE_RATE) / u64::from(sample_rate);
        self.mixer.set_cue_jitter(samples as usize);
    }

    /// Mixes and discards samples, to keep time while there is no device.
    pub(crate) fn skip(&mut self, samples: usize) {
        self.flags.buffer[0].store(0, Relaxed);
        self.flags.sent.store(0, Relaxed);
        self.mix(&mut vec![[0.0; 2]; samples]);
    }

    fn mix(&mut self, out: &mut [Stereo]) {
        while let Ok(cue) = self.queue.pop() {
            self.mixer.apply(cue);
        }
        self.mixer.set_paused(self.flags.paused.load(Relaxed));
        self.mixer.render(out);
        // A change of volume ramps across the block, or it would click.
        let gain = f32::from_bits(self.flags.gain.load(Relaxed));
        let length = out.len() as f32;
        let from = self.gain.replace(gain).unwrap_or(gain);
        for (at, pair) in out.iter_mut().enumerate() {
            *pair = pair.map(|sample| sample * (from + (gain - from) * at as f32 / length));
        }
        self.flags.sounding.store(self.mixer.is_sounding(), Relaxed);
    }
}
