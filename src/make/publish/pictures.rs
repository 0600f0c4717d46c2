//! A level's two tiers: the pack's best pictures, and smaller ones for a slow link.

use anyhow::{Context, Result, anyhow};
use image::RgbImage;
use image::imageops::{FilterType, resize};
use indexmap::IndexMap;
use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};
use serde::Serialize;

use super::bundles::{Series, cut, write_series};
use super::grouping::FrameGraph;
use super::site_files::SiteFiles;
use crate::make::encode::encode;
use crate::pack::{FrameReader, Pack, Piece, StoredFrame, Tier};
use crate::playback::baseline::quantisation_tables;
use crate::playback::decode::decode_jpeg;
use crate::playback::frames::placeholder;
use crate::playback::planes::Planes;
use crate::support::progress::Progress;

/// A bundle of the smaller tier holds the frames of about so many of the best.
pub(super) const MERGED: u64 = 4;
/// A smaller tier that is made here is halved until its longer side is at most this.
const SMALL_SIDE: u32 = 720;
const SMALL_QUALITY: u8 = 55;
/// A patch's errors are doubled when it is added.
const SMALL_PATCH_QUALITY: u8 = 70;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SiteTier {
    pub size: [u32; 2],
    pub frames: Series,
    pub plates: Series,
    /// Whether its plates are the best tier's, shrunk. Its patches then fit those too.
    shares_plates: bool,
}

pub(super) struct Pictures {
    pub tiers: [SiteTier; 2],
    /// For each frame of the pack.
    pub places: Vec<Place>,
    /// The name of the pack's tier that serves as the smaller one.
    pub smaller: Option<String>,
    /// Frames that play reaches, and that are not rendered yet.
    pub missing: usize,
}

/// Where a frame is in the site.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub frame: u32,
    /// In each tier.
    pub plates: [Option<u32>; 2],
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Best,
    Smaller(&'a Tier),
    /// The best, with each side divided by this.
    Shrunk(u32),
}

pub(super) fn best_tier(pack: &Pack, frame: u32) -> Option<&Tier> {
    pack.tiers().iter().find(|tier| tier.has(frame))
}

/// What the best picture of each frame takes, with the plates.
pub(super) fn best_bytes(pack: &Pack) -> u64 {
    let of_tier = |tier: &Tier| {
        let is_best = |frame: &u32| best_tier(pack, *frame).is_some_and(|t| std::ptr::eq(t, tier));
        tier.measure((0..pack.graph().about().frames).filter(is_best)).bytes
    };
    pack.tiers().iter().map(of_tier).sum()
}

/// `shown` has each state's frame.
pub(super) fn write<'a>(
    pack: &Pack,
    (shown, edges): (&[u32], impl Fn(u32) -> &'a [u32]),
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Pictures> {
    let mut graph = FrameGraph::new(shown, &edges);
    let is_missing = |frame: &u32| best_tier(pack, *frame).is_none();
    let missing = Vec::from_iter(graph.frames.iter().copied().filter(is_missing));
    // One placeholder stands for all of them.
    let published = |frame: u32| *missing.first().filter(|_| is_missing(&frame)).unwrap_or(&frame);
    if !missing.is_empty() {
        graph = FrameGraph::new(&Vec::from_iter(shown.iter().copied().map(published)), &edges);
    }
    let own_bytes = |&frame: &u32| {
        let size = best_tier(pack, frame).map(|tier| tier.measure([frame])).unwrap_or_default();
        size.patch_bytes + size.whole_bytes
    };
    let sizes = Vec::from_iter(graph.frames.iter().map(own_bytes));
    let (mut best, mut merged) = (Vec::new(), Vec::new());
    let all = Vec::from_iter(0..graph.frames.len() as u32);
    for region in graph.grow(&all, &sizes, MERGED * bundle_bytes) {
        let in_pack =
            |group: &Vec<u32>| group.iter().map(|&at| graph.frames[at as usize]).collect();
        let groups: Vec<Vec<u32>> =
            graph.grow(&region, &sizes, bundle_bytes).iter().map(in_pack).collect();
        merged.push(groups.concat());
        best.extend(groups);
    }
    let mut places = vec![Place::default(); pack.graph().about().frames as usize];
    for (number, &frame) in (0..).zip(best.iter().flatten()) {
        places[frame as usize].frame = number;
    }

    let smaller = smaller_source(pack);
    let mut write_tier = |at: usize, source: Source, groups: &[Vec<u32>]| {
        // Each plate, with a frame that has it, and its bytes.
        let mut plates = IndexMap::new();
        for &frame in &graph.frames {
            let Some(tier) = source.tier(pack, frame) else { continue };
            let Some(plate) = tier.plate_of(frame) else { continue };
            let first = (frame, tier.measure([frame]).plate_bytes);
            let entry = plates.entry(plate);
            places[frame as usize].plates[at] = Some(entry.index() as u32);
            entry.or_insert(first);
        }
        let (plates, size) = (Vec::from_iter(plates.into_values()), source.size(pack));
        let stage = format!("Packing frames of {}x{}", size[0], size[1]);
        progress.stage(&stage, Some((graph.frames.len() + plates.len()) as u64));
        let shares_plates = matches!(source, Source::Shrunk(_));
        let limit = bundle_bytes * if shares_plates { MERGED } else { 1 };
        let frames_of = |group: &[u32]| source.convert(pack, group.iter(), Source::frame);
        let plates_of = |group: &[(u32, u64)]| {
            source.convert(pack, group.iter().map(|(frame, _)| frame), Source::plate)
        };
        anyhow::Ok(SiteTier {
            size,
            frames: write_series(groups, frames_of, files, progress)?,
            plates: write_series(
                &cut(&plates, |plate| plate.1, limit),
                plates_of,
                files,
                progress,
            )?,
            shares_plates,
        })
    };
    let tiers = [write_tier(0, Source::Best, &best)?, write_tier(1, smaller, &merged)?];
    missing.iter().for_each(|&frame| places[frame as usize] = places[missing[0] as usize]);
    let smaller =
        if let Source::Smaller(tier) = smaller { Some(tier.listing.name.clone()) } else { None };
    Ok(Pictures { tiers, places, smaller, missing: missing.len() })
}

/// The pack's smallest tier that has every rendered frame, if that takes at most half of the bytes.
fn smaller_source(pack: &Pack) -> Source<'_> {
    let (frames, best) = (0..pack.graph().about().frames, best_bytes(pack));
    let rendered = frames.clone().filter(|&frame| best_tier(pack, frame).is_some()).count();
    let sizes = pack.tiers().iter().map(|tier| (tier, tier.measure(frames.clone())));
    let fitting =
        sizes.filter(|(_, size)| size.frames as usize == rendered && 2 * size.bytes < best);
    let side = pack.picture_size().into_iter().fold(1, u32::max);
    // A piece's corner is a multiple of 16, and so stays a whole pixel.
    let divisor = side.div_ceil(SMALL_SIDE).next_power_of_two().clamp(2, 16);
    let smallest = fitting.min_by_key(|(_, size)| size.bytes);
    smallest.map_or(Source::Shrunk(divisor), |(tier, _)| Source::Smaller(tier))
}

impl<'a> Source<'a> {
    fn tier(self, pack: &'a Pack, frame: u32) -> Option<&'a Tier> {
        if let Self::Smaller(tier) = self { Some(tier) } else { best_tier(pack, frame) }
    }

    fn size(self, pack: &Pack) -> [u32; 2] {
        match self {
            Self::Best => pack.picture_size(),
            Self::Smaller(tier) => tier.size(),
            Self::Shrunk(divisor) => pack.picture_size().map(|side| side.div_ceil(divisor)),
        }
    }

    fn convert<'f>(
        self,
        pack: &'a Pack,
        frames: impl Iterator<Item = &'f u32>,
        part: fn(Self, &StoredFrame) -> Result<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>> {
        let mut reader = FrameReader::default();
        let convert = |&frame: &u32| {
            let tier = self.tier(pack, frame).map_or("", |tier| &tier.listing.name);
            let converted = match reader.read_from(pack, tier, frame)? {
                Some(stored) => part(self, stored),
                None if !tier.is_empty() => Err(anyhow!("tier {tier} was dropped meanwhile")),
                None => part(self, &StoredFrame::whole(encode(&placeholder(pack).to_rgb(), 90)?)),
            };
            converted.with_context(|| format!("{}: frame {frame}", pack.path().display()))
        };
        frames.map(convert).collect()
    }

    fn plate(self, stored: &StoredFrame) -> Result<Vec<u8>> {
        self.jpeg(stored.plate.as_ref().map_or(&[], |plate| plate.jpeg()), SMALL_QUALITY)
    }

    /// The sum of a plate and a patch is linear, so each can be shrunk apart.
    fn frame(self, stored: &StoredFrame) -> Result<Vec<u8>> {
        let Some(plate) = &stored.plate else { return self.jpeg(&stored.bytes, SMALL_QUALITY) };
        let divisor = if let Self::Shrunk(divisor) = self { divisor } else { 1 };
        let convert = |Piece { corner, jpeg }| {
            Ok((corner.map(|pixels| pixels / divisor), self.jpeg(jpeg, SMALL_PATCH_QUALITY)?))
        };
        let pieces = stored.pieces().map_err(anyhow::Error::msg)?.into_iter().map(convert);
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        let pieces = pieces.iter().map(|(corner, jpeg)| Piece { corner: *corner, jpeg });
        Ok(StoredFrame::patch(plate, pieces).bytes)
    }

    fn jpeg(self, stored: &[u8], small_quality: u8) -> Result<Vec<u8>> {
        let Self::Shrunk(divisor) = self else {
            // Browsers do not read every other kind, such as the arithmetic one.
            let is_baseline = quantisation_tables(stored).is_some();
            return if is_baseline { Ok(stored.to_vec()) } else { encode(&pixels(stored)?, 95) };
        };
        let large = pixels(stored)?;
        let [width, height] = [large.width(), large.height()].map(|side| side.div_ceil(divisor));
        let small = resize(&large, width, height, FilterType::CatmullRom);
        // The standard Huffman tables are the same in each item of a bundle, so they deflate to nothing.
        let encoder = Encoder::new(&small, width as usize, height as usize, PixelFormat::Rgb);
        Ok(encoder.quality(small_quality).subsampling(Subsampling::S420).encode()?)
    }
}

fn pixels(jpeg: &[u8]) -> Result<RgbImage> {
    let mut planes = Planes::default();
    decode_jpeg(jpeg, None, &mut planes).map(|()| planes.to_rgb())
}
