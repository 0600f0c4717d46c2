//! Decodes WAV, Ogg Vorbis, FLAC and MP3 to a scratch file, so that a long sound takes no memory.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use symphonia::core::codecs::audio::AudioDecoderOptions;
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, TrackType};
use symphonia::core::io::{MediaSourceStream, MediaSourceStreamOptions};
use symphonia::core::meta::MetadataOptions;

use super::downmix::downmix;
use crate::job::Progress;
use crate::pack::{At, limits};

const RATES: std::ops::RangeInclusive<u32> = 1000..=768_000;
/// A WAV written to a pipe claims to be about as long as a WAV can be: at least this many samples.
const UNKNOWN_LENGTH: u64 = 250_000_000;

pub(super) struct Decoded {
    /// Interleaved floats.
    pub samples: File,
    pub rate: u32,
    pub channels: usize,
    /// In samples of one channel. Never zero.
    pub length: u64,
}

pub(super) fn decode(path: &Path, scratch: &Path, progress: &dyn Progress) -> Result<Decoded> {
    let source =
        MediaSourceStream::new(Box::new(File::open(path)?), MediaSourceStreamOptions::default());
    let mut format = symphonia::default::get_probe()
        .probe(&Hint::new(), source, FormatOptions::default(), MetadataOptions::default())
        .context("it is not a WAV, Ogg, FLAC or MP3 file that can be read")?;
    let track = format.default_track(TrackType::Audio).context("it holds no sound")?;
    let (track_id, stated_length) = (track.id, track.num_frames.unwrap_or(0));
    let unsupported =
        || anyhow!("its codec is not PCM, Vorbis, FLAC or MP3; convert it to one of those");
    let parameters = track
        .codec_params
        .as_ref()
        .and_then(|parameters| parameters.audio())
        .ok_or_else(unsupported)?;
    // An MP3's length may be a guess, and a cut one starts with frames that cannot be decoded.
    let is_mp3 = parameters.codec == CODEC_ID_MP3;
    let mut decoder = symphonia::default::get_codecs()
        .make_audio_decoder(parameters, &AudioDecoderOptions::default())
        .map_err(|_| unsupported())?;

    let mut decoded = Decoded {
        samples: tempfile::tempfile_in(scratch).at(scratch)?,
        rate: 0,
        channels: 0,
        length: 0,
    };
    let (mut source_channels, mut interleaved) = (0, Vec::<f32>::new());
    loop {
        let seconds = decoded.length as f64 / f64::from(decoded.rate.max(1));
        let damaged = || format!("it is damaged at {seconds:.2} s");
        let packet = match format.next_packet() {
            Ok(Some(packet)) if packet.track_id == track_id => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => break,
            Err(error) => return Err(error).with_context(damaged),
        };
        let buffer = match decoder.decode(&packet) {
            Err(Error::DecodeError(_)) if is_mp3 => continue,
            result => result.with_context(damaged)?,
        };
        let (rate, layout) = (buffer.spec().rate(), buffer.spec().channels());
        if decoded.length == 0 {
            (decoded.rate, decoded.channels, source_channels) =
                (rate, layout.count().min(2), layout.count());
        }
        if (rate, layout.count()) != (decoded.rate, source_channels) {
            bail!("its rate or its channels change at {seconds:.2} s");
        }
        if !RATES.contains(&rate) || source_channels == 0 {
            bail!(
                "it has {source_channels} channels at {rate} Hz; a rate is from {} to {}",
                RATES.start(),
                RATES.end()
            );
        }
        interleaved.resize(buffer.samples_interleaved(), 0.0);
        buffer.copy_to_slice_interleaved(&mut interleaved);
        if !interleaved.iter().all(|sample| sample.is_finite()) {
            bail!("{}: a sample is not a number", damaged());
        }
        decoded.length += (interleaved.len() / source_channels) as u64;
        if decoded.length > u64::from(limits::SOUND_SECONDS) * u64::from(rate) {
            bail!("it is longer than the limit of 3 hours");
        }
        decoded
            .samples
            .write_all(bytemuck::cast_slice(&downmix(&interleaved, layout)))
            .at(scratch)?;
        progress.advance(0)?;
    }
    if decoded.length == 0 {
        bail!("it holds no sound");
    }
    let rate = f64::from(decoded.rate);
    let (found, stated) = (decoded.length as f64 / rate, stated_length as f64 / rate);
    if !is_mp3
        && stated_length.saturating_mul(source_channels as u64) < UNKNOWN_LENGTH
        && found + 0.05 < stated
    {
        bail!("it is truncated: it holds {found:.2} s of the {stated:.2} s that its header states");
    }
    Ok(decoded)
}
