//! Lists the cutouts, depths and lights of a GOP, each once, and says which of them each frame shows.

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::atlas::Outline;
use super::cutout::Cutout;
use super::depths::{self, Query};
use super::ladder;
use crate::codec::decode::FrameDecoder;
use crate::codec::layers::Depth;
use crate::make::publish::places::VideoPlace;
use crate::make::tier::shrink::LayerShrinker;
use crate::pack::{LayerKind, StoredFrame};

pub(super) struct Contents<'a> {
    /// The place of each frame, picture by picture. The GOP's number is left at zero.
    pub places: Vec<VideoPlace>,
    /// For each picture, a frame that has each of its cutouts.
    pub cutouts: Vec<Vec<&'a StoredFrame>>,
    /// For each cutout, picture by picture, whether all its frames are of passing poses.
    are_passing: Vec<bool>,
    layers: Vec<SharedLayer<'a>>,
}

/// A depth or a light.
struct SharedLayer<'a> {
    kind: LayerKind,
    /// The frames that show it, each with the number of its picture.
    frames: Vec<(usize, &'a StoredFrame)>,
}

impl<'a> Contents<'a> {
    pub(super) fn of(pictures: &'a [Vec<StoredFrame>], of_frames: &[Vec<bool>]) -> Self {
        let mut places = Vec::new();
        let mut all_cutouts = Vec::new();
        let mut layers = IndexMap::new();
        let mut are_passing = Vec::new();
        let mut slots = 0;
        for (picture, frames) in pictures.iter().enumerate() {
            let mut cutouts = IndexMap::new();
            for (frame, &is_passing) in frames.iter().zip(&of_frames[picture]) {
                let figure = frame.layer(LayerKind::Figure).map(|figure| figure.digest());
                let slot = frame.plate.as_ref().map(|_| {
                    let entry = cutouts.entry(figure.unwrap_or_else(|| blake3::hash(&frame.bytes)));
                    let slot = slots + entry.index();
                    entry.or_insert(frame);
                    are_passing.resize(are_passing.len().max(slot + 1), is_passing);
                    are_passing[slot] &= is_passing;
                    slot as u32
                });
                // The format has a player ignore a depth that has no plate.
                let [depth, light] = [LayerKind::Depth, LayerKind::Light].map(|kind| {
                    let entry = layers.entry(slot.and(frame.layer(kind))?.digest());
                    let number = entry.index() as u32;
                    let layer = entry.or_insert(SharedLayer { kind, frames: Vec::new() });
                    layer.frames.push((picture, frame));
                    Some(number)
                });
                places.push(VideoPlace {
                    gop: 0,
                    picture: picture as u32,
                    slot,
                    depth,
                    light,
                    shift: [0; 2],
                });
            }
            slots += cutouts.len();
            all_cutouts.push(cutouts.into_values().collect());
        }
        Self { places, cutouts: all_cutouts, are_passing, layers: layers.into_values().collect() }
    }

    /// Returns the outlines of each picture's cutouts.
    pub(super) fn outlines(&self) -> Result<Vec<Vec<Outline>>> {
        let mut are_passing = self.are_passing.iter().copied();
        let mut outline = |cutout| Outline::of(&cutout, are_passing.next().unwrap_or(false));
        self.cutouts.iter().map(|frames| cutouts(frames, &mut outline)).collect()
    }

    /// Returns the bytes that the cutouts of one picture take in the pack.
    pub(super) fn mean_cutout_bytes(&self) -> f64 {
        let bytes = |frame: &&StoredFrame| {
            frame.layer(LayerKind::Figure).map_or(frame.bytes.len(), |figure| figure.bytes().len())
        };
        self.cutouts.iter().flatten().map(bytes).sum::<usize>() as f64 / self.cutouts.len() as f64
    }

    /// Returns the depths and lights as each rung stores them. `sprites` has each picture's.
    pub(super) fn layers_of_rungs(
        &self,
        sprites: &[Vec<Query>],
        size: [u32; 2],
        scales: &[f32],
    ) -> Result<Vec<Vec<Vec<u8>>>> {
        // A shrinker's quality is that of plates and figures, of which it gets none here.
        let shrinker = |&scale: &f32| LayerShrinker::new(ladder::scaled(size, scale), 100);
        let shrinkers = Vec::from_iter(scales.iter().map(shrinker));
        let mut rungs = vec![Vec::new(); scales.len()];
        for shared in &self.layers {
            let layer = shared.frames[0].1.layer(shared.kind).context("it has no such layer")?;
            let depth = (shared.kind == LayerKind::Depth).then(|| shared.pruned(sprites));
            let depth = depth.transpose()?;
            for ((layers, shrinker), scale) in rungs.iter_mut().zip(&shrinkers).zip(scales) {
                let shrunk = match &depth {
                    Some(depth) => {
                        depth.shrunk(depth.size.map(|it| (it as f32 * scale).ceil() as u32))
                    }
                    None => shrinker.light(layer),
                };
                layers.push(shrunk?.bytes().to_vec());
            }
        }
        Ok(rungs)
    }
}

impl SharedLayer<'_> {
    /// Returns a depth with only what its frames ask of it.
    fn pruned(&self, sprites: &[Vec<Query>]) -> Result<Depth> {
        let mut decoder = FrameDecoder::default();
        let mut depth = Depth::default();
        let mut queries = Vec::new();
        for frames in self.frames.chunk_by(|a, b| a.0 == b.0) {
            queries.extend_from_slice(&sprites[frames[0].0]);
        }
        for (at, (_, stored)) in self.frames.iter().enumerate() {
            let frame = decoder.picture(stored)?;
            queries.extend(frame.hero.iter().flat_map(depths::hero_queries));
            if at == 0 {
                depth = frame.plate_depth().context("it has no depth")?.clone();
            }
        }
        depths::prune(&mut depth, &queries);
        Ok(depth)
    }
}

/// Makes something of the cutout of each of a picture's frames, and holds only one at a time.
pub(super) fn cutouts<T>(
    frames: &[&StoredFrame],
    mut make: impl FnMut(Cutout) -> T,
) -> Result<Vec<T>> {
    let mut decoder = FrameDecoder::default();
    let mut plate = None;
    let made = frames.iter().map(|stored| {
        if let Some(figure) = stored.layer(LayerKind::Figure) {
            return Cutout::of_figure(figure).map(&mut make);
        }
        let frame = decoder.picture(stored)?;
        Ok(make(Cutout::of_patch(&frame, plate.get_or_insert_with(|| frame.base.to_rgb()))))
    });
    made.collect()
}
