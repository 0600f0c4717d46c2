//! Decodes a sound file with whichever of three libraries reads its kind correctly, or else through ffmpeg.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use lewton::inside_ogg::OggStreamReader;
use symphonia::core::audio::{Channels, Position};
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::errors::Error;
use symphonia::core::formats::TrackType;
use symphonia::core::formats::probe::Hint;
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};

use super::decoded::Decoded;
use super::{converted, riff};
use crate::pack::At;
use crate::support::progress::Progress;

/// A WAV written to a pipe claims to be about as long as a WAV can be: at least this many samples.
const UNKNOWN_LENGTH: u64 = 250_000_000;

/// The offsets and signatures of MP4, Matroska, ASF, CAF and RF64. Symphonia would search such a file for MP3
/// frames, and might find some.
const NOT_MP3: [(usize, &[u8]); 5] =
    [(4, b"ftyp"), (0, b"\x1a\x45\xdf\xa3"), (0, b"\x30\x26\xb2\x75"), (0, b"caff"), (0, b"RF64")];

/// The speaker of each Vorbis channel, as its bit in a WAV's channel mask, for one to eight channels.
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
    let mut decoded = Decoded::new(scratch, progress)?;
    if !read(path, &mut decoded)? {
        let wav = tempfile::Builder::new().suffix(".wav").tempfile().at(scratch)?.into_temp_path();
        decoded.is_exact = converted::to_wav(path, &wav)
            .context("it is not a WAV, Ogg, FLAC or MP3 file that can be read, nor an AIFF")?;
        read(&wav, &mut decoded)?;
    }
    if decoded.length == 0 {
        bail!("it holds no sound");
    }
    Ok(decoded)
}

/// Decodes a file into `out`. Returns false if no library knows its format or its codec.
fn read(path: &Path, out: &mut Decoded) -> Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    let has =
        |(at, bytes): &(usize, &[u8])| start.get(*at..).is_some_and(|it| it.starts_with(bytes));
    if start.starts_with(b"OggS") && start.windows(7).any(|bytes| bytes == b"\x01vorbis") {
        return vorbis(path, out).map(|()| true);
    } else if NOT_MP3.iter().any(has) {
        return Ok(false);
    }
    let wav = || riff::mended(File::open(path)?);
    let Some(riff::Mended { bytes, length }) = wav()? else {
        return with_symphonia(Box::new(File::open(path)?), out);
    };
    let wide = wav()?.and_then(|wav| hound::WavReader::new(BufReader::new(wav.bytes)).ok());
    let is_known = match wide.filter(|wav| wav.spec().channels > 8) {
        Some(wav) => wide_wav(wav, out).map(|()| true)?,
        None => with_symphonia(Box::new(ReadOnlySource::new(bytes)), out)?,
    };
    out.trim_padding(length.map(u64::from))?;
    Ok(is_known)
}

/// Decodes Ogg Vorbis with lewton. Symphonia undoes channel couplings in the wrong order, which garbles surround.
fn vorbis(path: &Path, out: &mut Decoded) -> Result<()> {
    let mut reader =
        OggStreamReader::new(BufReader::new(File::open(path)?)).with_context(|| out.damage())?;
    while let Some(channels) =
        reader.read_dec_packet_generic::<Vec<Vec<f32>>>().with_context(|| out.damage())?
    {
        let mut order: Vec<usize> = (0..channels.len()).collect();
        let mut layout = Channels::Discrete(channels.len() as u16);
        if let Some(speakers) = VORBIS_SPEAKERS.iter().find(|it| it.len() == channels.len()) {
            order.sort_by_key(|&channel| speakers[channel]);
            let mask = speakers.iter().map(|bit| 1 << bit).sum();
            layout = Channels::Positioned(Position::from_bits_retain(mask));
        }
        let channels = &channels;
        let length = channels.first().map_or(0, Vec::len);
        let interleaved: Vec<f32> = (0..length)
            .flat_map(|at| order.iter().map(move |&channel| channels[channel][at]))
            .collect();
        out.push(reader.ident_hdr.audio_sample_rate, &layout, &interleaved)?;
    }
    // lewton does not trim a file whose sound is all in one page.
    out.trim_padding(reader.get_last_absgp())
}

/// Decodes a WAV of many channels with hound. Symphonia takes only as many channels as it knows speakers.
fn wide_wav(mut wav: hound::WavReader<impl Read>, out: &mut Decoded) -> Result<()> {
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

/// Decodes WAV, AIFF, FLAC or MP3 with Symphonia. Returns false for any other format.
fn with_symphonia(source: Box<dyn MediaSource>, out: &mut Decoded) -> Result<bool> {
    let source = MediaSourceStream::new(source, Default::default());
    let probe = symphonia::default::get_probe();
    let probed = probe.probe(&Hint::new(), source, Default::default(), Default::default());
    let Ok(mut format) = probed else { return Ok(false) };
    let Some(track) = format.default_track(TrackType::Audio) else { return Ok(false) };
    let track_id = track.id;
    let stated_length = track.num_frames.unwrap_or(0);
    let Some(parameters) = track.codec_params.as_ref().and_then(|parameters| parameters.audio())
    else {
        return Ok(false);
    };
    // An MP3's length may be a guess, and a cut one starts with frames that cannot be decoded.
    let is_mp3 = parameters.codec == CODEC_ID_MP3;
    let codecs = symphonia::default::get_codecs();
    let Ok(mut decoder) = codecs.make_audio_decoder(parameters, &Default::default()) else {
        return Ok(false);
    };
    out.is_exact &= !is_mp3 || track.delay.is_some_and(|delay| delay > 0);
    let mut interleaved = Vec::<f32>::new();
    let mut channels = 0;
    let mut trimmed_away = 0;
    let mut has_skipped_a_frame = false;
    loop {
        let packet = match format.next_packet() {
            Ok(Some(packet)) if packet.track_id == track_id => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => break,
            Err(error) => return Err(error).with_context(|| out.damage()),
        };
        let buffer = match decoder.decode(&packet) {
            Err(Error::DecodeError(_)) if is_mp3 => {
                has_skipped_a_frame = out.length > 0;
                continue;
            }
            // An undecodable frame is damage only if sound lies both before and after it.
            Ok(_) if has_skipped_a_frame => {
                let damage = out.damage();
                bail!("{damage}; to keep it as it is, convert it with `ffmpeg -i FILE NEW.wav`")
            }
            result => result.with_context(|| out.damage())?,
        };
        interleaved.resize(buffer.samples_interleaved(), 0.0);
        buffer.copy_to_slice_interleaved(&mut interleaved);
        out.push(buffer.spec().rate(), buffer.spec().channels(), &interleaved)?;
        channels = buffer.spec().channels().count() as u64;
        // An encoder pads with a few frames. Many more mean that a second file was joined on.
        trimmed_away += usize::from(interleaved.is_empty());
        if trimmed_away > 8 {
            let seconds = out.seconds();
            bail!("it goes on past the {seconds:.2} s that its header states; encode it again");
        }
    }
    let stated = stated_length as f64 / f64::from(out.rate.max(1));
    if !is_mp3
        && out.length > 0
        && stated_length.saturating_mul(channels) < UNKNOWN_LENGTH
        && out.seconds() + 0.05 < stated
    {
        bail!(
            "it is truncated: it holds {:.2} s of the {stated:.2} s that its header states; to keep that much, convert it with `ffmpeg -i FILE NEW.wav`",
            out.seconds()
        );
    }
    Ok(out.length > 0 || !is_mp3)
}
