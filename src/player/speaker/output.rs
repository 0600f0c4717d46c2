//! Opens the default sound device with cpal, and uses rodio only to convert channels. rodio's own sink would
//! hide the size of each callback, which the mixer allows for and the diagnostics report.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind, FromSample, SampleFormat, SizedSample, StreamConfig};
use rodio::mixer::{Mixer, MixerSource};

use super::stream::Callbacks;
use crate::pack::SAMPLE_RATE;
use crate::playback::mixer::remote::DEVICE_BUFFER;

/// How long a new device may take to begin asking for samples.
const STARTING: Duration = Duration::from_secs(3);

pub(super) struct Output {
    /// rodio's mixer, which converts a source to the device's number of channels.
    pub sink: Mixer,
    pub rate: NonZero<u32>,
    pub callbacks: Arc<Callbacks>,
    pub description: String,
    _stream: cpal::Stream,
    device: Option<cpal::DeviceId>,
    has_failed: Arc<AtomicBool>,
    opened: Instant,
}

/// Returns the buffer size to request. On ALSA and Core Audio this sizes one callback, and ALSA's ring holds
/// two. On WASAPI it sizes the whole ring, and a callback comes about every 10 ms regardless.
fn buffer_to_ask_for(is_windows: bool) -> u32 {
    if is_windows { 2 * DEVICE_BUFFER } else { DEVICE_BUFFER }
}

impl Output {
    /// Tries the mixer's own format, then the device's default, and then each format that the device lists.
    pub fn open() -> Result<Self> {
        let device = cpal::default_host().default_output_device().context("there is none")?;
        let usual = device.default_output_config()?;
        let buffer_size = BufferSize::Fixed(buffer_to_ask_for(cfg!(windows)));
        let open = |config| Self::open_as(&device, config, usual.sample_format());
        open(StreamConfig { channels: 2, sample_rate: SAMPLE_RATE, buffer_size })
            .or_else(|_| open(StreamConfig { buffer_size, ..usual.config() }))
            .or_else(|_| open(usual.config()))
            .or_else(|error| {
                rodio::stream::supported_output_configs(&device)?
                    .find_map(|other| {
                        Self::open_as(&device, other.config(), other.sample_format()).ok()
                    })
                    .ok_or(error)
            })
    }

    fn open_as(device: &cpal::Device, config: StreamConfig, format: SampleFormat) -> Result<Self> {
        let channels = NonZero::new(config.channels).context("it has no channel")?;
        let rate = NonZero::new(config.sample_rate).context("it has no sample rate")?;
        let build = match format {
            SampleFormat::F32 => build::<f32>,
            SampleFormat::F64 => build::<f64>,
            SampleFormat::I16 => build::<i16>,
            SampleFormat::I24 => build::<cpal::I24>,
            SampleFormat::I32 => build::<i32>,
            SampleFormat::U8 => build::<u8>,
            SampleFormat::U16 => build::<u16>,
            _ => bail!("it takes samples as {format}"),
        };
        let (sink, samples) = rodio::mixer::mixer(channels, rate);
        let callbacks = Arc::default();
        let has_failed = Arc::default();
        let stream =
            build(device, config, samples, Arc::clone(&callbacks), Arc::clone(&has_failed))?;
        stream.play()?;
        let name = device.description().map_or("unnamed".into(), |about| about.name().to_owned());
        Ok(Self {
            sink,
            rate,
            callbacks,
            description: format!("{name}, {channels} channels of {format} at {rate} Hz"),
            _stream: stream,
            device: device.id().ok(),
            has_failed,
            opened: Instant::now(),
        })
    }

    /// Checks the device. One that is unplugged may report an error, or may just stop asking for samples.
    pub fn is_working(&self) -> bool {
        let is_default =
            cpal::default_host().default_output_device().and_then(|device| device.id().ok())
                == self.device;
        let is_alive = self.callbacks.take_any() || self.opened.elapsed() < STARTING;
        is_default && is_alive && !self.has_failed.load(Relaxed)
    }
}

fn build<T: SizedSample + FromSample<f32>>(
    device: &cpal::Device,
    config: StreamConfig,
    mut samples: MixerSource,
    callbacks: Arc<Callbacks>,
    has_failed: Arc<AtomicBool>,
) -> Result<cpal::Stream, cpal::Error> {
    let fill = move |buffer: &mut [T], _: &_| {
        callbacks.note(buffer.len() / usize::from(config.channels));
        buffer.fill_with(|| samples.next().map_or(T::EQUILIBRIUM, T::from_sample));
    };
    // A lesser error, such as an underrun, is no reason to print or to reopen the device.
    let note_error = move |error: cpal::Error| {
        if matches!(error.kind(), ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated) {
            has_failed.store(true, Relaxed);
        }
    };
    device.build_output_stream(config, fill, note_error, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ring_on_windows_holds_two_callbacks_of_10_ms() {
        assert!(buffer_to_ask_for(true) >= 2 * SAMPLE_RATE / 100);
        assert_eq!(buffer_to_ask_for(false), DEVICE_BUFFER);
    }
}
