//! A level's sounds, in segments that are fetched as they are about to be heard, and its sprites.

use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use super::bundles::{Series, cut, write_series};
use super::qoa;
use super::site_files::SiteFiles;
use crate::pack::{Pack, SAMPLE_RATE, StoredSound};
use crate::support::canvas::png;
use crate::support::progress::Progress;

pub(super) const SEGMENT_SAMPLES: usize = 2 * SAMPLE_RATE as usize;
const LEAD_IN: usize = 640;

#[derive(Serialize)]
pub(super) struct SiteSound {
    /// The number of its first segment.
    pub first: usize,
    /// In samples of one channel.
    pub length: usize,
    /// What full scale stands for, so that a quiet sound and a loud one both use all the bits.
    peak: f32,
}

/// About what a pack's sounds and sprites take in a site.
pub(super) fn estimated_bytes(pack: &Pack) -> Result<u64> {
    let sprites = pack.sprite_images()?.iter().map(|image| image.len() as u64 / 2).sum::<u64>();
    Ok(sprites + pack.sounds()?.iter().map(|sound| qoa_bytes(sound.samples().len())).sum::<u64>())
}

pub(super) fn write_sounds(
    pack: &Pack,
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<(Vec<SiteSound>, Series)> {
    let (stored, mut sounds, mut segments) = (pack.sounds()?, Vec::new(), Vec::new());
    for (number, sound) in stored.iter().enumerate() {
        let levels = sound.samples().iter().map(|sample| sample.abs());
        let peak = levels.filter(|level| *level < 1e4).fold(1e-6, f32::max);
        sounds.push(SiteSound { first: segments.len(), length: sound.length(), peak });
        let starts = (0..sound.length()).step_by(SEGMENT_SAMPLES);
        segments.extend(starts.map(|at| (number, at..sound.length().min(at + SEGMENT_SAMPLES))));
    }
    progress.stage("Packing sounds", Some(segments.len() as u64));
    let encode = |(number, span): &(usize, Range<usize>)| {
        let is_loop = pack.graph().about().loops.contains(&(*number as u32));
        segment(&stored[*number], span.clone(), sounds[*number].peak, is_loop)
    };
    let size =
        |(number, span): &(usize, Range<_>)| qoa_bytes(span.len() * stored[*number].channels());
    let groups = cut(&segments, size, bundle_bytes);
    let series =
        write_series(&groups, |group| Ok(group.iter().map(encode).collect()), files, progress)?;
    Ok((sounds, series))
}

pub(super) fn write_sprites(
    pack: &Pack,
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Series> {
    let images = pack.sprite_images()?.iter().map(png).collect::<Result<Vec<_>, _>>()?;
    progress.stage("Packing sprites", Some(images.len() as u64));
    let groups = cut(&images, |image| image.len() as u64, bundle_bytes);
    write_series(&groups, |group| Ok(group.to_vec()), files, progress)
}

fn qoa_bytes(samples: usize) -> u64 {
    samples as u64 * 2 / 5
}

fn segment(sound: &StoredSound, span: Range<usize>, peak: f32, is_loop: bool) -> Vec<u8> {
    let channels = sound.channels();
    let scaled = |span: Range<usize>| {
        let samples = sound.samples()[span.start * channels..span.end * channels].iter();
        Vec::from_iter(samples.map(|sample| (sample / peak * f32::from(i16::MAX)).round() as i16))
    };
    let before = if is_loop && span.start == 0 { sound.length() } else { span.start };
    qoa::encode(&scaled(span), &scaled(before.saturating_sub(LEAD_IN)..before), channels)
}
