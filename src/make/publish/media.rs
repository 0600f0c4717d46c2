//! Writes a level's sprites, and its sounds and the game's music in chunks that are fetched just before they are heard.

use std::ops::Range;

use anyhow::Result;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{Rgba, RgbaImage};
use rayon::prelude::*;
use serde::Serialize;

use super::bundles::{Series, cut, write_series};
use super::qoa;
use super::site_files::SiteFiles;
use crate::pack::{Pack, SAMPLE_RATE, StoredSound};
use crate::support::progress::Progress;

pub(super) const CHUNK_SAMPLES: usize = 2 * SAMPLE_RATE as usize;
/// The number of samples before a chunk on which its encoder is trained.
const LEAD_IN: usize = 640;
/// The most levels by which rounding a sprite's colour, or its alpha, changes the picture.
const SPRITE_ERROR: u32 = 2;
/// The most sprites that are encoded to estimate the size of them all.
const SAMPLED_SPRITES: usize = 64;

#[derive(Serialize)]
pub(super) struct SiteSound {
    /// The number of the sound's first chunk.
    pub first: usize,
    /// The sound's length, in samples of one channel.
    pub length: usize,
    /// The amplitude that full scale stands for, so that a quiet sound and a loud one both use all the bits.
    peak: f32,
}

#[derive(Serialize)]
pub(super) struct Sounds {
    pub sounds: Vec<SiteSound>,
    pub chunks: Series,
}

/// A range of one sound's samples.
struct Chunk {
    sound: usize,
    span: Range<usize>,
}

/// Estimates the bytes that a pack's sounds and sprites take in a site.
pub(super) fn estimated_bytes(pack: &Pack) -> Result<u64> {
    let images = pack.sprite_images()?;
    let sampled = Vec::from_iter(images.iter().step_by(images.len() / SAMPLED_SPRITES + 1));
    let sizes = sampled.par_iter().map(|image| Ok(small_png(image)?.len() as u64));
    let sprites = sizes.sum::<Result<u64>>()? * images.len() as u64 / sampled.len().max(1) as u64;
    Ok(sprites + pack.sounds()?.iter().map(|sound| qoa_bytes(sound.samples().len())).sum::<u64>())
}

pub(super) fn write_sounds(
    pack: &Pack,
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Sounds> {
    write_chunks(&pack.sounds()?, &pack.graph().about().loops, bundle_bytes, files, progress)
}

/// Writes sounds. `loops` has the numbers of those that play as loops.
pub(super) fn write_chunks(
    stored: &[StoredSound],
    loops: &[u32],
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Sounds> {
    let mut sounds = Vec::new();
    let mut chunks = Vec::new();
    for (number, sound) in stored.iter().enumerate() {
        let amplitudes = sound.samples().iter().map(|sample| sample.abs());
        let peak = amplitudes.filter(|amplitude| *amplitude < 1e4).fold(1e-6, f32::max);
        let length = sound.length();
        sounds.push(SiteSound { first: chunks.len(), length, peak });
        let spans = (0..length).step_by(CHUNK_SAMPLES).map(|at| at..length.min(at + CHUNK_SAMPLES));
        chunks.extend(spans.map(|span| Chunk { sound: number, span }));
    }
    progress.stage("Packing sounds", Some(chunks.len() as u64));
    let encode = |Chunk { sound, span }: &Chunk| {
        let is_loop = loops.contains(&(*sound as u32));
        encode_chunk(&stored[*sound], span.clone(), sounds[*sound].peak, is_loop)
    };
    let size = |chunk: &Chunk| qoa_bytes(chunk.span.len() * stored[chunk.sound].channels());
    let groups = cut(&chunks, size, bundle_bytes);
    let chunks =
        write_series(&groups, |group| Ok(group.iter().map(encode).collect()), files, progress)?;
    Ok(Sounds { sounds, chunks })
}

pub(super) fn write_sprites(
    pack: &Pack,
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Series> {
    let images = pack.sprite_images()?.par_iter().map(small_png).collect::<Result<Vec<_>>>()?;
    progress.stage("Packing sprites", Some(images.len() as u64));
    let groups = cut(&images, |image| image.len() as u64, bundle_bytes);
    write_series(&groups, |group| Ok(group.to_vec()), files, progress)
}

/// Encodes a sprite in few bytes. Its alpha and each colour keep only the bits that change the picture by over
/// `SPRITE_ERROR` levels.
fn small_png(image: &RgbaImage) -> Result<Vec<u8>> {
    let rounded =
        |value: u8, step: u32| ((u32::from(value) + step / 2) / step * step).min(255) as u8;
    let mut image = image.clone();
    for Rgba([colours @ .., alpha]) in image.pixels_mut() {
        *alpha = rounded(*alpha, 2 * SPRITE_ERROR);
        let step = 1 << (2 * SPRITE_ERROR * 255 / u32::from(*alpha).max(1)).ilog2();
        *colours = colours.map(|value| if *alpha == 0 { 0 } else { rounded(value, step) });
    }
    // A glow repeats few colours once it is rounded, and is then smaller with no filter.
    let [plain, filtered] = [FilterType::NoFilter, FilterType::Adaptive].map(|filter| {
        let mut file = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Best, filter);
        image.write_with_encoder(encoder).map(|()| file)
    });
    Ok(std::cmp::min_by_key(plain?, filtered?, Vec::len))
}

fn qoa_bytes(samples: usize) -> u64 {
    samples as u64 * 2 / 5
}

fn encode_chunk(sound: &StoredSound, span: Range<usize>, peak: f32, is_loop: bool) -> Vec<u8> {
    let channels = sound.channels();
    let scaled = |span: Range<usize>| {
        let samples = sound.samples()[span.start * channels..span.end * channels].iter();
        Vec::from_iter(samples.map(|sample| (sample / peak * f32::from(i16::MAX)).round() as i16))
    };
    let before = if is_loop && span.start == 0 { sound.length() } else { span.start };
    qoa::encode(&scaled(span), &scaled(before.saturating_sub(LEAD_IN)..before), channels)
}
