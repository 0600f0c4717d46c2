//! Writes a level's stills in two tiers: the pack's best pictures of the frames that are in no video, and smaller
//! ones of all frames, for a slow link and for a browser that decodes no video.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::alike_figures;
use super::bundles::{Series, write_series};
use super::grouping::FrameGraph;
use super::places::{Place, VideoPlace};
use super::site_files::SiteFiles;
use super::source::Source;
use crate::pack::{LayerId, LayerKind, Pack, Tier, TierSize};
use crate::support::progress::Progress;

/// A bundle of the smaller tier holds the frames or plates of about this many bundles of the best tier.
const MERGED: u64 = 8;
/// The same for the other layers, which lose fewer of their bytes when they are shrunk.
const MERGED_LAYERS: u64 = 3;

#[derive(Serialize)]
pub(super) struct SiteTier {
    pub size: [u32; 2],
    pub frames: Series,
    /// A series for each of `LayerKind::ALL`.
    pub layers: [Series; LayerKind::ALL.len()],
}

pub(super) struct Pictures {
    pub tiers: [SiteTier; 2],
    /// Where each frame of the pack lies in the site's tiers.
    pub places: Vec<Place>,
    /// The name of the pack's tier that serves as the smaller one.
    pub smaller: Option<String>,
}

/// The bytes that the best pictures of some frames take.
pub(super) struct StillsSize {
    pub bytes: u64,
    /// The bytes of the best tier that fill as many bundles as these frames do in the smaller tier.
    pub of_smaller_bundles: u64,
}

impl StillsSize {
    pub(super) fn of(pack: &Pack, frames: impl Iterator<Item = u32> + Clone) -> Self {
        let of_tier = |tier: &Tier| {
            let is_best =
                |frame: &u32| pack.best_tier(*frame).is_some_and(|t| std::ptr::eq(t, tier));
            tier.measure(frames.clone().filter(is_best))
        };
        let sizes = Vec::from_iter(pack.tiers().iter().map(of_tier));
        let sum = |part: fn(&TierSize) -> u64| sizes.iter().map(part).sum::<u64>();
        let bytes = sum(|size| size.bytes - size.anchor_bytes);
        let layers = sum(|size| size.depth_bytes + size.figure_bytes + size.light_bytes);
        Self { bytes, of_smaller_bundles: (bytes - layers) / MERGED + layers / MERGED_LAYERS }
    }
}

/// Writes the bundles of both tiers. `largest` is the size of the level's largest pictures.
pub(super) fn write(
    pack: &Pack,
    graph: &FrameGraph,
    in_video: &HashMap<u32, VideoPlace>,
    largest: [u32; 2],
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Pictures> {
    let is_missing = |frame: &u32| pack.best_tier(*frame).is_none();
    let missing = Vec::from_iter(graph.frames.iter().copied().filter(is_missing));
    // One placeholder stands for all the missing frames.
    let all = graph.merged(|frame| Some(if is_missing(&frame) { missing[0] } else { frame }));
    let stills = all.merged(|frame| (!in_video.contains_key(&frame)).then_some(frame));
    let frames = 0..pack.graph().about().frames;
    let in_no_tier = |frame| Place { video: in_video.get(&frame).copied(), ..Place::default() };
    let mut places = Vec::from_iter(frames.clone().map(in_no_tier));
    let smaller = Source::of_smaller(pack, StillsSize::of(pack, frames).bytes, largest);
    let mut write_tier = |at: usize, source: Source, graph: &FrameGraph| {
        let groups = group_frames(pack, graph, if at == 0 { 1 } else { MERGED } * bundle_bytes);
        let group = |kind| LayerGroups::of(pack, source, kind, graph, bundle_bytes);
        let layer_groups = LayerKind::ALL.into_iter().map(group).collect::<Result<Vec<_>>>()?;
        let all_groups = layer_groups.iter().flat_map(|layers| &layers.groups).chain(&groups);
        let size = source.size(pack);
        let stage = format!("Packing frames of {}x{}", size[0], size[1]);
        progress.stage(&stage, Some(all_groups.map(|group| group.len() as u64).sum()));
        let frames = write_series(&groups, |group| source.frames(pack, group), files, progress)?;
        for (number, &frame) in (0..).zip(groups.iter().flatten()) {
            places[frame as usize].tiers[at].frame = Some(number);
        }
        let mut layers = <[Series; LayerKind::ALL.len()]>::default();
        for (column, LayerGroups { groups, numbers }) in layer_groups.into_iter().enumerate() {
            let items_of = |group: &[u32]| source.layers(pack, group, LayerKind::ALL[column]);
            layers[column] = write_series(&groups, items_of, files, progress)?;
            for (frame, number) in numbers {
                places[frame as usize].tiers[at].layers[column] = Some(number);
            }
        }
        anyhow::Ok(SiteTier { size, frames, layers })
    };
    let tiers = [write_tier(0, Source::Best, &stills)?, write_tier(1, smaller, &all)?];
    missing.iter().for_each(|&frame| places[frame as usize] = places[missing[0] as usize]);
    let smaller =
        if let Source::Smaller(tier) = smaller { Some(tier.listing.name.clone()) } else { None };
    Ok(Pictures { tiers, places, smaller })
}

/// Groups the whole frames and the patches, so that the best pictures of each group take about `bytes`.
fn group_frames(pack: &Pack, graph: &FrameGraph, bytes: u64) -> Vec<Vec<u32>> {
    let is_layered = |frame: u32| pack.best_tier(frame).is_some_and(|tier| tier.is_layered(frame));
    let graph = graph.merged(|frame| (!is_layered(frame)).then_some(frame));
    let own_bytes = |&frame: &u32| {
        let size = pack.best_tier(frame).map(|tier| tier.measure([frame])).unwrap_or_default();
        size.patch_bytes + size.whole_bytes
    };
    let sizes = Vec::from_iter(graph.frames.iter().map(own_bytes));
    graph.grow(&sizes, bytes).iter().map(|group| graph.in_pack(group)).collect()
}

/// A tier's layers of one kind, each listed once.
struct LayerGroups {
    /// The layers of each bundle. A layer is given by one of the frames that have it.
    groups: Vec<Vec<u32>>,
    /// Each frame that shows such a layer, with the layer's number in the series.
    numbers: Vec<(u32, u32)>,
}

impl LayerGroups {
    fn of(
        pack: &Pack,
        source: Source,
        kind: LayerKind,
        graph: &FrameGraph,
        bundle_bytes: u64,
    ) -> Result<Self> {
        let lenders = match kind {
            LayerKind::Figure if source.is_shrunk() => alike_figures::find(pack, &graph.frames)?,
            _ => HashMap::new(),
        };
        let mut firsts = HashMap::new();
        let mut holders = HashMap::new();
        for &frame in &graph.frames {
            let lender = lenders.get(&frame).copied().unwrap_or(frame);
            let Some(layer) = source.layer_of(pack, lender, kind) else { continue };
            holders.insert(frame, *firsts.entry(layer).or_insert(lender));
        }
        let layers = graph.merged(|frame| holders.get(&frame).copied());
        let bytes = |&frame: &u32| source.layer_of(pack, frame, kind).map_or(0, LayerId::bytes);
        let sizes = Vec::from_iter(layers.frames.iter().map(bytes));
        let merged = match kind {
            _ if !source.is_shrunk() => 1,
            LayerKind::Plate => MERGED,
            _ => MERGED_LAYERS,
        };
        let groups = layers.grow(&sizes, merged * bundle_bytes);
        let groups = Vec::from_iter(groups.iter().map(|group| layers.in_pack(group)));
        let number_of = HashMap::<u32, u32>::from_iter(groups.iter().flatten().copied().zip(0..));
        let numbers = holders.iter().map(|(&frame, holder)| (frame, number_of[holder])).collect();
        Ok(Self { groups, numbers })
    }
}
