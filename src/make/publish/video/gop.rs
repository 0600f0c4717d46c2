//! Encodes one GOP for every rung: a video of its backdrops, a video of its atlases, and its depths and lights.
//! docs/site.md describes the item that holds them.

use anyhow::{Result, ensure};
use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::atlas::{Layout, Outline};
use super::contents::{Contents, cutouts};
use super::cutout::Placing;
use super::depths::{Query, Sprites};
use super::fidelity::{Fidelity, Slot};
use super::h264::{self, Config, Track};
use super::ladder::Rungs;
use crate::codec::decode::FrameDecoder;
use crate::codec::rect::PixelRect;
use crate::make::publish::bundles::joined;
use crate::make::publish::columns::records;
use crate::make::publish::places::VideoPlace;
use crate::make::publish::source::Source;
use crate::make::publish::stand_ins::Thinned;
use crate::pack::{Graph, Kind, LayerKind, Pack, StoredFrame};
use crate::support::progress::Progress;

/// Raise this number when the encoding changes, so that nothing is taken from the cache.
const ENCODING_VERSION: u32 = 7;
/// The number of steps into which a slot's row divides a pixel of the picture.
const SLOT_STEPS: f32 = 16.0;
/// The number of a depth's lowest bits that are left out, so that the table of slots packs well.
const DROPPED_BITS: u32 = 10;
/// The most frames of the middle picture that are compared with the pack's.
const MEASURED_FRAMES: usize = 3;

/// The frames of one GOP, in memory.
pub(super) struct GopSource {
    rungs: Rungs,
    /// For each picture, its frames that have no stand-in.
    pictures: Vec<Vec<StoredFrame>>,
    /// For every frame, picture by picture, the number of the one that is shown for it among those, and its shift.
    shown: Vec<(usize, [i32; 2])>,
    /// For each picture, where its sprites are.
    sprites: Vec<Vec<Query>>,
    /// For each picture, whether each of its frames is of a passing pose.
    are_passing: Vec<Vec<bool>>,
}

/// All that the site's other files need to know of an encoded GOP.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Summary {
    /// The place of each frame, picture by picture.
    pub places: Vec<VideoPlace>,
    /// This is empty if the GOP cannot be video.
    pub rungs: Vec<RungSummary>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct RungSummary {
    pub configs: Vec<Config>,
    pub fidelity: Fidelity,
}

/// The first part of a GOP's item. assets/web/gop.js has the same type.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Header<'a> {
    /// The size that the pictures have in the pack.
    size: [u32; 2],
    pictures: usize,
    slots: usize,
    /// The configuration of the backdrops' track, and of the atlases' if there is one.
    tracks: &'a [Config],
    /// The size of an atlas in the pixels that the slots are given in.
    atlas_size: [u32; 2],
    alpha_offset: u32,
}

/// A row of the table of slots. assets/web/gop.js has the same names.
#[derive(Clone, Copy, Default, bytemuck::NoUninit)]
#[repr(C)]
struct SlotColumns {
    rect: [u32; 4],
    /// A figure's corner is counted from its anchor.
    corner: [i32; 2],
    size: [i32; 2],
    /// The upper bits of a figure's depth, or -1 for a patch.
    depth: i32,
}

/// A plate does not have its tier's size, so its GOP stays as stills.
#[derive(Debug, thiserror::Error)]
#[error("it does not have its tier's size")]
struct OddSize;

impl GopSource {
    pub(super) fn read(
        pack: &Pack,
        pictures: &[Vec<u32>],
        rungs: Rungs,
        sprites: &Sprites,
    ) -> Result<Self> {
        let read =
            |frames: &Vec<u32>| Source::Best.convert(pack, frames.iter(), |it| Ok(it.clone()));
        let mut shown = Vec::new();
        let mut kept = Vec::<Vec<u32>>::new();
        for frames in pictures {
            let thinned = Thinned::of(pack, frames)?;
            let first: usize = kept.iter().map(Vec::len).sum();
            shown.extend(thinned.shown.into_iter().map(|(at, shift)| (first + at, shift)));
            kept.push(thinned.kept);
        }
        let pictures = kept;
        Ok(Self {
            rungs,
            shown,
            are_passing: pictures
                .iter()
                .map(|frames| are_passing(pack.graph(), frames))
                .collect::<Result<_>>()?,
            sprites: pictures.iter().map(|frames| sprites.queries(pack, frames[0])).collect(),
            pictures: pictures.iter().map(read).collect::<Result<_>>()?,
        })
    }

    /// Returns a hash of all that the encoding depends on.
    pub(super) fn key(&self) -> blake3::Hash {
        let Self { rungs, shown, sprites, are_passing, .. } = self;
        let version = env!("CARGO_PKG_VERSION");
        let settings = (ENCODING_VERSION, version, rungs, shown, sprites);
        let mut key = blake3::Hasher::new();
        key.update(format!("{settings:?} {are_passing:?}").as_bytes());
        for frames in &self.pictures {
            key.update(&frames.len().to_le_bytes());
            for frame in frames {
                key.update(blake3::hash(&frame.bytes).as_bytes());
                for layer in LayerKind::ALL.map(|kind| frame.layer(kind)) {
                    key.update(&layer.map_or([0; 32], |layer| layer.digest().into()));
                }
            }
        }
        key.finalize()
    }

    /// Returns the summary as JSON, and then the item of each rung, joined as in a bundle.
    pub(super) fn encode(&self, progress: &dyn Progress) -> Result<Vec<u8>> {
        let (summary, items) = match self.encode_rungs(progress) {
            Err(error) if error.is::<OddSize>() => Default::default(),
            encoded => encoded?,
        };
        Ok(joined(&[vec![serde_json::to_vec(&summary)?], items].concat()))
    }

    fn encode_rungs(&self, progress: &dyn Progress) -> Result<(Summary, Vec<Vec<u8>>)> {
        let size = self.rungs.picture;
        let contents = Contents::of(&self.pictures, &self.are_passing);
        let outlines = contents.outlines()?;
        let Some(layout) = Layout::of(&outlines, size) else { return Ok(Default::default()) };
        let mut tracks = vec![self.encode_backdrops(progress)?];
        if layout.places.iter().flatten().any(Option::is_some) {
            tracks.push(self.encode_atlases(&contents, &layout, progress)?);
        }
        let fidelities = self.measure(&contents, &layout, &outlines, &tracks)?;
        let rows = outlines.iter().flatten().zip(layout.places.iter().flatten());
        let slots = Vec::from_iter(
            rows.map(|(outline, at)| SlotColumns::of(outline, at.map(|it| it.rect), size)),
        );
        let layers = contents.layers_of_rungs(&self.sprites, size, &self.rungs.scales)?;
        let places =
            self.shown.iter().map(|&(at, shift)| VideoPlace { shift, ..contents.places[at] });
        let mut summary = Summary { places: places.collect(), rungs: Vec::new() };
        let mut items = Vec::new();
        for (rung, (layers, fidelity)) in layers.into_iter().zip(fidelities).enumerate() {
            let configs = Vec::from_iter(tracks.iter().map(|sizes| sizes[rung].config.clone()));
            let header = Header {
                size,
                pictures: self.pictures.len(),
                slots: slots.len(),
                tracks: &configs,
                atlas_size: layout.size,
                alpha_offset: layout.alpha_offset(),
            };
            let mut parts = vec![serde_json::to_vec(&header)?, records(&slots)];
            parts.extend(
                tracks.iter_mut().flat_map(|sizes| std::mem::take(&mut sizes[rung].chunks)),
            );
            parts.extend(layers);
            items.push(joined(&parts));
            summary.rungs.push(RungSummary { configs, fidelity });
        }
        Ok((summary, items))
    }

    fn encode_backdrops(&self, progress: &dyn Progress) -> Result<Vec<Track>> {
        let mut decoder = FrameDecoder::default();
        self.rungs.backdrops().run(self.pictures.iter().map(|frames| {
            progress.advance(0)?;
            let backdrop = decoder.picture(&frames[0])?.base;
            ensure!(backdrop.size() == self.rungs.picture, OddSize);
            Ok(backdrop.to_rgb())
        }))
    }

    fn encode_atlases(
        &self,
        contents: &Contents,
        layout: &Layout,
        progress: &dyn Progress,
    ) -> Result<Vec<Track>> {
        let size = layout.size;
        // A stand-in gets the bits of the patches that it serves for.
        let served = self.shown.len() as f64 / contents.places.len() as f64;
        let encoding = self.rungs.atlases(size, served * contents.mean_cutout_bytes());
        let mut atlas = RgbImage::new(size[0], size[1]);
        encoding.run(contents.cutouts.iter().zip(&layout.places).map(|(frames, places)| {
            progress.advance(0)?;
            let mut places = places.iter();
            cutouts(frames, |cutout| {
                places.next().copied().flatten().map(|at| layout.paint(&mut atlas, cutout, at))
            })?;
            Ok(atlas.clone())
        }))
    }

    /// Compares some frames of the middle picture with the pack's, on each rung.
    fn measure(
        &self,
        contents: &Contents,
        layout: &Layout,
        outlines: &[Vec<Outline>],
        tracks: &[Vec<Track>],
    ) -> Result<Vec<Fidelity>> {
        let middle = self.pictures.len() / 2;
        let backdrops = h264::decode(&tracks[0], middle, self.rungs.picture)?;
        let atlases = tracks.get(1).map(|it| h264::decode(it, middle, layout.size)).transpose()?;
        let first_slot = layout.places[..middle].iter().map(Vec::len).sum::<usize>();
        let places = contents.places.iter().filter(|place| place.picture as usize == middle);
        let frames = self.pictures[middle].iter().zip(places);
        let mut decoder = FrameDecoder::default();
        let mut sums = vec![Fidelity::default(); backdrops.len()];
        for (stored, place) in frames.step_by(self.pictures[middle].len().div_ceil(MEASURED_FRAMES))
        {
            let frame = decoder.picture(stored)?;
            let truth = frame.to_rgb();
            for (rung, sum) in sums.iter_mut().enumerate() {
                let slot = place.slot.map(|slot| slot as usize - first_slot).and_then(|at| {
                    Some(Slot {
                        atlas: &atlases.as_ref()?[rung],
                        rect: layout.places[middle][at]?.rect,
                        alpha_offset: layout.alpha_offset(),
                        placing: outlines[middle][at].placing,
                    })
                });
                *sum = sum.plus(Fidelity::of(&frame, &truth, &backdrops[rung], slot));
            }
        }
        Ok(sums)
    }
}

/// Tells for each frame whether it is of a passing pose, which is one in which a timer of the hero's runs.
fn are_passing(graph: &Graph, frames: &[u32]) -> Result<Vec<bool>> {
    let is_passing = |&frame: &u32| {
        let values = graph.values(graph.drawn(frame)?)?;
        let mut variables = graph.about().variables.iter().zip(&*values);
        anyhow::Ok(variables.any(|(it, &value)| it.kind == Kind::Timer && it.local && value != 0.0))
    };
    frames.iter().map(|frame| Ok(graph.has_drawn_states() && is_passing(frame)?)).collect()
}

impl SlotColumns {
    fn of(outline: &Outline, rect: Option<PixelRect>, picture: [u32; 2]) -> Self {
        let Placing { region, anchor, depth } = outline.placing;
        let origin = if depth.is_some() { anchor } else { [0.0; 2] };
        let in_steps =
            |axis: usize, share: f32| (share * picture[axis] as f32 * SLOT_STEPS).round() as i32;
        Self {
            rect: rect.map_or([0; 4], |rect| [rect.left, rect.top, rect.width, rect.height]),
            corner: [0, 1].map(|axis| in_steps(axis, region.corner[axis] - origin[axis])),
            size: [0, 1].map(|axis| in_steps(axis, region.size[axis])),
            depth: depth.map_or(-1, |depth| (depth.to_bits() >> DROPPED_BITS) as i32),
        }
    }
}
