//! Writes a level's two tiers for a site: the pack's best pictures, and smaller ones for a slow link.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde::Serialize;

use super::bundles::{Series, write_series};
use super::grouping::FrameGraph;
use super::places::Place;
use super::site_files::SiteFiles;
use super::stand_ins;
use crate::codec::baseline::quantisation_tables;
use crate::codec::decode::FrameDecoder;
use crate::codec::encode::encode;
use crate::make::tier::shrink::shrunk_jpeg;
use crate::pack::{FrameReader, Pack, Piece, StoredFrame, Tier};
use crate::playback::frames::placeholder;
use crate::support::progress::Progress;

/// A bundle of the smaller tier holds the frames of about this many bundles of the best tier.
pub(super) const MERGED: u64 = 8;
/// A smaller tier that is made here is halved until its longer side is at most this.
const SMALL_SIDE: u32 = 720;
const SMALL_QUALITY: u8 = 55;
/// The quality of a shrunk patch. It is higher than a frame's, because a patch's errors are doubled when it is
/// added.
const SMALL_PATCH_QUALITY: u8 = 70;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SiteTier {
    pub size: [u32; 2],
    pub frames: Series,
    pub plates: Series,
    /// True if the tier's plates are the best tier's, shrunk. Its patches then fit the best tier's plates too.
    shares_plates: bool,
}

pub(super) struct Pictures {
    pub tiers: [SiteTier; 2],
    /// Where each frame of the pack lies in the site's tiers.
    pub places: Vec<Place>,
    /// The name of the pack's tier that serves as the smaller one.
    pub smaller: Option<String>,
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Best,
    Smaller(&'a Tier),
    /// The best pictures, with each side divided by this number. Plates and pieces are shrunk separately, so
    /// that the small patches still fit the best plates.
    Shrunk(u32),
}

/// Returns the bytes that the best pictures of all frames take, with their plates.
pub(super) fn best_bytes(pack: &Pack) -> u64 {
    let of_tier = |tier: &Tier| {
        let is_best = |frame: &u32| pack.best_tier(*frame).is_some_and(|t| std::ptr::eq(t, tier));
        tier.measure((0..pack.graph().about().frames).filter(is_best)).bytes
    };
    pack.tiers().iter().map(of_tier).sum()
}

/// Writes the bundles of both tiers. `shown` has each state's frame.
pub(super) fn write<'a>(
    pack: &Pack,
    shown: &[u32],
    edges: impl Fn(u32) -> &'a [u32],
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Pictures> {
    let mut graph = FrameGraph::new(shown, &edges);
    let is_missing = |frame: &u32| pack.best_tier(*frame).is_none();
    let missing = Vec::from_iter(graph.frames.iter().copied().filter(is_missing));
    // One placeholder stands for all the missing frames.
    let published = |frame: u32| *missing.first().filter(|_| is_missing(&frame)).unwrap_or(&frame);
    if !missing.is_empty() {
        graph = FrameGraph::new(&Vec::from_iter(shown.iter().copied().map(published)), &edges);
    }
    let own_bytes = |&frame: &u32| {
        let size = pack.best_tier(frame).map(|tier| tier.measure([frame])).unwrap_or_default();
        size.patch_bytes + size.whole_bytes
    };
    let sizes = Vec::from_iter(graph.frames.iter().map(own_bytes));
    let mut best = Vec::new();
    let mut merged = Vec::new();
    let all = Vec::from_iter(0..graph.frames.len() as u32);
    for region in graph.grow(&all, &sizes, MERGED * bundle_bytes) {
        let groups = graph.grow(&region, &sizes, bundle_bytes);
        let groups = Vec::from_iter(groups.iter().map(|group| graph.in_pack(group)));
        merged.push(groups.concat());
        best.extend(groups);
    }
    let mut places = vec![Place::default(); pack.graph().about().frames as usize];
    for (number, &frame) in (0..).zip(best.iter().flatten()) {
        places[frame as usize].frame = number;
    }

    let smaller = smaller_source(pack);
    let mut plates = Vec::new();
    let mut numbers = HashMap::new();
    let mut write_tier = |at: usize, source: Source, groups: &[Vec<u32>]| {
        let shares_plates = matches!(source, Source::Shrunk(_));
        if !shares_plates {
            (plates, numbers) = group_plates(pack, source, shown, &edges, bundle_bytes);
        }
        for &frame in &graph.frames {
            let plate = source.tier(pack, frame).and_then(|tier| tier.plate_of(frame));
            places[frame as usize].plates[at] = plate.map(|plate| numbers[&plate]);
        }
        let per_file = if shares_plates { MERGED as usize } else { 1 };
        let plates = Vec::from_iter(plates.chunks(per_file).map(<[_]>::concat));
        let size = source.size(pack);
        let stage = format!("Packing frames of {}x{}", size[0], size[1]);
        progress.stage(&stage, Some((graph.frames.len() + numbers.len()) as u64));
        let frames_of = |group: &[u32]| source.frames(pack, group);
        let plates_of = |group: &[u32]| source.convert(pack, group.iter(), Source::plate);
        anyhow::Ok(SiteTier {
            size,
            frames: write_series(groups, frames_of, files, progress)?,
            plates: write_series(&plates, plates_of, files, progress)?,
            shares_plates,
        })
    };
    let tiers = [write_tier(0, Source::Best, &best)?, write_tier(1, smaller, &merged)?];
    missing.iter().for_each(|&frame| places[frame as usize] = places[missing[0] as usize]);
    let smaller =
        if let Source::Smaller(tier) = smaller { Some(tier.listing.name.clone()) } else { None };
    Ok(Pictures { tiers, places, smaller })
}

/// Groups the plates into bundles, in which each plate is given by one of its frames. Returns the groups, and
/// each plate's number in the site.
fn group_plates<'a>(
    pack: &Pack,
    source: Source,
    shown: &[u32],
    edges: impl Fn(u32) -> &'a [u32],
    bundle_bytes: u64,
) -> (Vec<Vec<u32>>, HashMap<u64, u32>) {
    let plate_of = |frame: u32| source.tier(pack, frame)?.plate_of(frame);
    let mut firsts = HashMap::new();
    let first_with = |frame: u32| *firsts.entry(plate_of(frame)).or_insert(frame);
    let firsts = Vec::from_iter((0..pack.graph().about().frames).map(first_with));
    let shown = Vec::from_iter(shown.iter().map(|&frame| firsts[frame as usize]));
    let graph = FrameGraph::new(&shown, edges);
    let bytes =
        |&frame: &u32| source.tier(pack, frame).map_or(0, |t| t.measure([frame]).plate_bytes);
    let sizes = Vec::from_iter(graph.frames.iter().map(bytes));
    let members = Vec::from_iter((0..sizes.len() as u32).filter(|&at| sizes[at as usize] > 0));
    let groups = graph.grow(&members, &sizes, bundle_bytes);
    let groups = Vec::from_iter(groups.iter().map(|group| graph.in_pack(group)));
    let numbers = groups.iter().flatten().filter_map(|&frame| plate_of(frame)).zip(0..).collect();
    (groups, numbers)
}

/// Chooses the pack's smallest tier that has every rendered frame and takes less than half of the best
/// pictures' bytes. If there is none, the best pictures are shrunk.
fn smaller_source(pack: &Pack) -> Source<'_> {
    let frames = 0..pack.graph().about().frames;
    let best = best_bytes(pack);
    let rendered = frames.clone().filter(|&frame| pack.best_tier(frame).is_some()).count();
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
        if let Self::Smaller(tier) = self {
            tier.has(frame).then_some(tier)
        } else {
            pack.best_tier(frame)
        }
    }

    fn size(self, pack: &Pack) -> [u32; 2] {
        match self {
            Self::Best => pack.picture_size(),
            Self::Smaller(tier) => tier.size(),
            Self::Shrunk(divisor) => pack.picture_size().map(|side| side.div_ceil(divisor)),
        }
    }

    fn frames(self, pack: &'a Pack, bundle: &[u32]) -> Result<Vec<Vec<u8>>> {
        let thinned = if let Self::Shrunk(_) = self { bundle } else { &[] };
        let mut borrowed = stand_ins::find(pack, thinned)?;
        let own = bundle.iter().filter(|frame| !borrowed.contains_key(frame));
        let mut own = self.convert(pack, own, Self::frame)?.into_iter();
        let item = |frame: &u32| borrowed.remove(frame).or_else(|| own.next());
        Ok(bundle.iter().filter_map(item).collect())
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
                None => part(self, &StoredFrame::whole(encode(&placeholder(pack).to_rgb(), 90)?)),
            };
            converted.with_context(|| format!("{}: frame {frame}", pack.path().display()))
        };
        frames.map(convert).collect()
    }

    fn plate(self, stored: &StoredFrame) -> Result<Vec<u8>> {
        self.jpeg(stored.plate.as_ref().map_or(&[], |plate| plate.bytes()), SMALL_QUALITY)
    }

    /// Returns a frame's bytes for the site: a JPEG, or a patch without its plate.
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
        match self {
            Self::Shrunk(divisor) => shrunk_jpeg(stored, divisor, small_quality),
            _ if quantisation_tables(stored).is_some() => Ok(stored.to_vec()),
            // Browsers read baseline JPEG, but not every other kind, such as the arithmetic one.
            _ => encode(&FrameDecoder::whole(stored)?.to_rgb(), 95),
        }
    }
}
