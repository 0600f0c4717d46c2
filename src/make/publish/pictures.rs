//! Writes a level's two tiers for a site: the pack's best pictures, and smaller ones for a slow link.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::alike_figures;
use super::bundles::{Series, write_series};
use super::grouping::FrameGraph;
use super::places::Place;
use super::site_files::SiteFiles;
use super::source::Source;
use crate::pack::{LayerId, LayerKind, Pack, Tier, TierSize};
use crate::support::progress::Progress;

/// A bundle of the smaller tier holds the frames or plates of about this many bundles of the best tier.
const MERGED: u64 = 8;
/// The same for the other layers, which lose fewer of their bytes when they are shrunk.
const MERGED_LAYERS: u64 = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SiteTier {
    pub size: [u32; 2],
    pub frames: Series,
    /// A series for each of `LayerKind::ALL`.
    pub layers: [Series; LayerKind::ALL.len()],
    /// True if the tier's plates are the best tier's, shrunk. Its patches and figures then fit those too.
    shares_plates: bool,
}

pub(super) struct Pictures {
    pub tiers: [SiteTier; 2],
    /// Where each frame of the pack lies in the site's tiers.
    pub places: Vec<Place>,
    /// The name of the pack's tier that serves as the smaller one.
    pub smaller: Option<String>,
}

/// The bytes that the best pictures of a level take.
pub(super) struct BestSize {
    pub bytes: u64,
    /// What the bytes of both tiers would be, if each of their files were a full bundle.
    pub in_bundles: u64,
}

impl BestSize {
    pub(super) fn of(pack: &Pack) -> Self {
        let of_tier = |tier: &Tier| {
            let is_best =
                |frame: &u32| pack.best_tier(*frame).is_some_and(|t| std::ptr::eq(t, tier));
            tier.measure((0..pack.graph().about().frames).filter(is_best))
        };
        let sizes = Vec::from_iter(pack.tiers().iter().map(of_tier));
        let sum = |part: fn(&TierSize) -> u64| sizes.iter().map(part).sum::<u64>();
        let bytes = sum(|size| size.bytes - size.anchor_bytes);
        let layers = sum(|size| size.depth_bytes + size.figure_bytes + size.light_bytes);
        // Each bundle of the smaller tier adds one file, and one of frames leaves a file of the best tier part empty.
        Self { bytes, in_bundles: bytes + 2 * (bytes - layers) / MERGED + layers / MERGED_LAYERS }
    }
}

/// Writes the bundles of both tiers.
pub(super) fn write(
    pack: &Pack,
    graph: &FrameGraph,
    bundle_bytes: u64,
    files: &mut SiteFiles,
    progress: &dyn Progress,
) -> Result<Pictures> {
    let is_missing = |frame: &u32| pack.best_tier(*frame).is_none();
    let missing = Vec::from_iter(graph.frames.iter().copied().filter(is_missing));
    // One placeholder stands for all the missing frames.
    let graph = graph.merged(|frame| Some(if is_missing(&frame) { missing[0] } else { frame }));
    let [best, merged] = group_frames(pack, &graph, bundle_bytes);
    let mut places = vec![Place::default(); pack.graph().about().frames as usize];
    for (number, &frame) in (0..).zip(best.iter().flatten()) {
        places[frame as usize].frame = Some(number);
    }

    let smaller = Source::of_smaller(pack, BestSize::of(pack).bytes);
    let mut write_tier = |at: usize, source: Source, groups: &[Vec<u32>]| {
        let group = |kind| LayerGroups::of(pack, source, kind, &graph, bundle_bytes);
        let layer_groups = LayerKind::ALL.into_iter().map(group).collect::<Result<Vec<_>>>()?;
        let all_groups = layer_groups.iter().flat_map(|layers| &layers.groups).chain(groups);
        let size = source.size(pack);
        let stage = format!("Packing frames of {}x{}", size[0], size[1]);
        progress.stage(&stage, Some(all_groups.map(|group| group.len() as u64).sum()));
        let frames = write_series(groups, |group| source.frames(pack, group), files, progress)?;
        let mut layers = <[Series; LayerKind::ALL.len()]>::default();
        for (column, LayerGroups { groups, numbers }) in layer_groups.into_iter().enumerate() {
            let items_of = |group: &[u32]| source.layers(pack, group, LayerKind::ALL[column]);
            layers[column] = write_series(&groups, items_of, files, progress)?;
            for (frame, number) in numbers {
                places[frame as usize].layers[at][column] = Some(number);
            }
        }
        anyhow::Ok(SiteTier { size, frames, layers, shares_plates: source.is_shrunk() })
    };
    let tiers = [write_tier(0, Source::Best, &best)?, write_tier(1, smaller, &merged)?];
    missing.iter().for_each(|&frame| places[frame as usize] = places[missing[0] as usize]);
    let smaller =
        if let Source::Smaller(tier) = smaller { Some(tier.listing.name.clone()) } else { None };
    Ok(Pictures { tiers, places, smaller })
}

/// Groups the whole frames and the patches into the bundles of each tier. Both tiers have them in one order.
fn group_frames(pack: &Pack, graph: &FrameGraph, bundle_bytes: u64) -> [Vec<Vec<u32>>; 2] {
    let is_layered = |frame: u32| pack.best_tier(frame).is_some_and(|tier| tier.is_layered(frame));
    let graph = graph.merged(|frame| (!is_layered(frame)).then_some(frame));
    let own_bytes = |&frame: &u32| {
        let size = pack.best_tier(frame).map(|tier| tier.measure([frame])).unwrap_or_default();
        size.patch_bytes + size.whole_bytes
    };
    let sizes = Vec::from_iter(graph.frames.iter().map(own_bytes));
    let mut best = Vec::new();
    let mut merged = Vec::new();
    for region in graph.grow(&graph.members(), &sizes, MERGED * bundle_bytes) {
        let groups = graph.grow(&region, &sizes, bundle_bytes);
        let groups = Vec::from_iter(groups.iter().map(|group| graph.in_pack(group)));
        merged.push(groups.concat());
        best.extend(groups);
    }
    [best, merged]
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
        let groups = layers.grow(&layers.members(), &sizes, merged * bundle_bytes);
        let groups = Vec::from_iter(groups.iter().map(|group| layers.in_pack(group)));
        let number_of = HashMap::<u32, u32>::from_iter(groups.iter().flatten().copied().zip(0..));
        let numbers = holders.iter().map(|(&frame, holder)| (frame, number_of[holder])).collect();
        Ok(Self { groups, numbers })
    }
}
