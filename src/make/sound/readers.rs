//! Decodes a sound file with whichever of three libraries reads its kind correctly.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use lewton::inside_ogg::OggStreamReader;
use symphonia::core::audio::{Channels, Position};
use symphonia::core::codecs::audio::AudioDecoderOptions;
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, TrackType};
use symphonia::core::io::{MediaSourceStream, MediaSourceStreamOptions};
use symphonia::core::meta::MetadataOptions;

use super::decoded::Decoded;
use crate::support::progress::Progress;

/// A WAV written to a pipe claims to be about as long as a WAV can be: at least this many samples.
const UNKNOWN_LENGTH: u64 = 250_000_000;

/// For one to eight channels, the speaker of each, by its bit in a WAV's channel mask.
const VORBIS_SPEAKERS: [&[u8]; 8] = [
    &[2],
    &[0, 1],
    &[0, 2, 1],
    &[0, 1, 4, 5],
    &[0, 2, 1, 4, 5],
    &[0, 2, 1, 4, 5, 3],
    &[0, 2, 1, 9, 10, 8, 3],
    &[0, 2, 1, 9, 10, 4, 5, 3],
];

pub(super) fn decode<'a>(
    path: &Path,
    scratch: &'a Path,
    progress: &'a dyn Progress,
) -> Result<Decoded<'a>> {
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    let mut decoded = Decoded::new(scratch, progress)?;
    if start.starts_with(b"OggS") && start.windows(7).any(|bytes| bytes == b"\x01vorbis") {
        vorbis(path, &mut decoded)?;
    } else if let Some(wav) =
        hound::WavReader::open(path).ok().filter(|wav| wav.spec().channels > 8)
    {
        wide_wav(wav, &mut decoded)?;
    } else {
        other(path, &mut decoded)?;
    }
    if decoded.length == 0 {
        bail!("it holds no sound");
    }
    Ok(decoded)
}

/// Symphonia undoes Vorbis's channel couplings in the wrong order, which garbles surround sound.
fn vorbis(path: &Path, out: &mut Decoded) -> Result<()> {
    let mut reader =
        OggStreamReader::new(BufReader::new(File::open(path)?)).with_context(|| out.damage())?;
    while let Some(channels) =
        reader.read_dec_packet_generic::<Vec<Vec<f32>>>().with_context(|| out.damage())?
    {
        let mut order: Vec<usize> = (0..channels.len()).collect();
        let mut layout = Channels::Discrete(channels.len() as u16);
        if let Some(speakers) =
            VORBIS_SPEAKERS.iter().find(|speakers| speakers.len() == channels.len())
        {
            order.sort_by_key(|&channel| speakers[channel]);
            layout = Channels::Positioned(Position::from_bits_retain(
                speakers.iter().map(|bit| 1 << bit).sum(),
            ));
        }
        let (channels, length) = (&channels, channels.first().map_or(0, Vec::len));
        let interleaved: Vec<f32> = (0..length)
            .flat_map(|at| order.iter().map(move |&channel| channels[channel][at]))
            .collect();
        out.push(reader.ident_hdr.audio_sample_rate, &layout, &interleaved)?;
    }
    Ok(())
}

/// Symphonia takes only as many channels as it knows speakers.
fn wide_wav(mut wav: hound::WavReader<BufReader<File>>, out: &mut Decoded) -> Result<()> {
    let spec = wav.spec();
    let scale = 0.5f32.powi(i32::from(spec.bits_per_sample) - 1);
    let mut samples: Box<dyn Iterator<Item = hound::Result<f32>>> = match spec.sample_format {
        hound::SampleFormat::Float => Box::new(wav.samples()),
        hound::SampleFormat::Int => {
            Box::new(wav.samples::<i32>().map(|sample| Ok(sample? as f32 * scale)))
        }
    };
    loop {
        let chunk: hound::Result<Vec<f32>> =
            samples.by_ref().take(256 * usize::from(spec.channels)).collect();
        match chunk.with_context(|| out.damage())? {
            chunk if chunk.is_empty() => return Ok(()),
            chunk => out.push(spec.sample_rate, &Channels::Discrete(spec.channels), &chunk)?,
        }
    }
}

/// WAV, FLAC and MP3.
fn other(path: &Path, out: &mut Decoded) -> Result<()> {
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
    let (mut interleaved, mut channels, mut trimmed_away) = (Vec::<f32>::new(), 0, 0);
    loop {
        let packet = match format.next_packet() {
            Ok(Some(packet)) if packet.track_id == track_id => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => break,
            Err(error) => return Err(error).with_context(|| out.damage()),
        };
        let buffer = match decoder.decode(&packet) {
            Err(Error::DecodeError(_)) if is_mp3 => continue,
            result => result.with_context(|| out.damage())?,
        };
        interleaved.resize(buffer.samples_interleaved(), 0.0);
        buffer.copy_to_slice_interleaved(&mut interleaved);
        out.push(buffer.spec().rate(), buffer.spec().channels(), &interleaved)?;
        channels = buffer.spec().channels().count() as u64;
        // An encoder pads with a few frames. Many more are a second file, joined on.
        trimmed_away += usize::from(interleaved.is_empty());
        if trimmed_away > 8 {
            bail!(
                "it goes on past the {:.2} s that its header states; encode it again",
                out.seconds()
            );
        }
    }
    let stated = stated_length as f64 / f64::from(out.rate.max(1));
    if !is_mp3
        && out.length > 0
        && stated_length.saturating_mul(channels) < UNKNOWN_LENGTH
        && out.seconds() + 0.05 < stated
    {
        bail!(
            "it is truncated: it holds {:.2} s of the {stated:.2} s that its header states",
            out.seconds()
        );
    }
    Ok(())
}
