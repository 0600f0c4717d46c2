//! Where a site's tier gets its pictures, and how each becomes an item of a bundle.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::stand_ins;
use crate::codec::baseline::quantisation_tables;
use crate::codec::encode::encode;
use crate::codec::jpeg::planes_of;
use crate::make::tier::shrink::{LayerShrinker, shrunk_jpeg};
use crate::pack::{FrameReader, Layer, LayerId, LayerKind, Pack, Piece, StoredFrame, Tier};
use crate::playback::frames::placeholder;

/// A smaller tier that is made here is halved until its longer side is at most this.
const SMALL_SIDE: u32 = 720;
pub(super) const SMALL_QUALITY: u8 = 55;
/// The quality of a shrunk patch or figure. It is higher than a frame's, because the user watches the hero, and
/// a patch's errors are doubled when it is added.
const SMALL_HERO_QUALITY: u8 = 70;

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Best,
    Smaller(&'a Tier),
    /// The best pictures, with each side divided by this number. Layers and pieces are shrunk separately.
    Shrunk(u32),
}

/// Returns what the sides of a picture are divided by, in a smaller tier that is made here.
pub(super) fn small_divisor([width, height]: [u32; 2]) -> u32 {
    // A piece's corner is a multiple of 16, and so stays a whole pixel.
    width.max(height).div_ceil(SMALL_SIDE).next_power_of_two().clamp(2, 16)
}

impl<'a> Source<'a> {
    /// Chooses the pack's smallest tier that has every rendered frame and takes less than half of the best
    /// pictures' bytes. If there is none, the best pictures are shrunk, by as much as suits the `largest`.
    pub(super) fn of_smaller(pack: &'a Pack, best_bytes: u64, largest: [u32; 2]) -> Self {
        let frames = 0..pack.graph().about().frames;
        // The graph places and hides the billboards of both tiers alike.
        let billboard_layers = |source: Self, frame| {
            [LayerKind::Depth, LayerKind::Figure]
                .map(|kind| source.layer_of(pack, frame, kind).is_some())
        };
        let matches_best = |&tier: &&'a Tier| {
            frames.clone().all(|frame| {
                tier.has(frame) == pack.best_tier(frame).is_some()
                    && billboard_layers(Self::Smaller(tier), frame)
                        == billboard_layers(Self::Best, frame)
            })
        };
        let sizes = pack
            .tiers()
            .iter()
            .filter(matches_best)
            .map(|tier| (tier, tier.measure(frames.clone()).bytes));
        let smallest =
            sizes.filter(|(_, bytes)| 2 * bytes < best_bytes).min_by_key(|(_, bytes)| *bytes);
        let divisor = small_divisor(largest);
        smallest.map_or(Self::Shrunk(divisor), |(tier, _)| Self::Smaller(tier))
    }

    pub(super) fn is_shrunk(self) -> bool {
        matches!(self, Self::Shrunk(_))
    }

    pub(super) fn tier(self, pack: &'a Pack, frame: u32) -> Option<&'a Tier> {
        if let Self::Smaller(tier) = self {
            tier.has(frame).then_some(tier)
        } else {
            pack.best_tier(frame)
        }
    }

    pub(super) fn layer_of(self, pack: &'a Pack, frame: u32, kind: LayerKind) -> Option<LayerId> {
        // The format has a player ignore a depth that has no plate.
        self.tier(pack, frame).filter(|tier| tier.plate_of(frame).is_some())?.layer_of(frame, kind)
    }

    pub(super) fn size(self, pack: &Pack) -> [u32; 2] {
        match self {
            Self::Best => pack.picture_size(),
            Self::Smaller(tier) => tier.size(),
            Self::Shrunk(divisor) => pack.picture_size().map(|side| side.div_ceil(divisor)),
        }
    }

    /// Returns the items of a bundle of whole frames and patches.
    pub(super) fn frames(self, pack: &'a Pack, bundle: &[u32]) -> Result<Vec<Vec<u8>>> {
        let thinned = if self.is_shrunk() { bundle } else { &[] };
        let mut borrowed = stand_ins::find(pack, thinned)?;
        let own = bundle.iter().filter(|frame| !borrowed.contains_key(frame));
        let mut own = self.convert(pack, own, |stored| self.frame(stored))?.into_iter();
        let item = |frame: &u32| borrowed.remove(frame).or_else(|| own.next());
        Ok(bundle.iter().filter_map(item).collect())
    }

    /// Returns the items of a bundle of one kind of layer. Each layer is given by a frame that has it.
    pub(super) fn layers(
        self,
        pack: &'a Pack,
        bundle: &[u32],
        kind: LayerKind,
    ) -> Result<Vec<Vec<u8>>> {
        let shrinker = LayerShrinker::new(self.size(pack), SMALL_HERO_QUALITY);
        self.convert(pack, bundle.iter(), |stored| {
            let layer = stored.layer(kind).context("it has changed meanwhile")?;
            let converted: Arc<Layer> = match kind {
                LayerKind::Plate => return self.jpeg(layer.bytes(), SMALL_QUALITY),
                _ if !self.is_shrunk() => Arc::clone(layer),
                LayerKind::Depth => shrinker.depth(layer)?,
                LayerKind::Figure => shrinker.figure(layer)?,
                LayerKind::Light => shrinker.light(layer)?,
            };
            Ok(converted.bytes().to_vec())
        })
    }

    /// Reads each of the frames, and makes something of it. A missing frame is read as the placeholder.
    pub(super) fn convert<'f, T>(
        self,
        pack: &'a Pack,
        frames: impl Iterator<Item = &'f u32>,
        mut make: impl FnMut(&StoredFrame) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut reader = FrameReader::default();
        let convert = |&frame: &u32| {
            let tier = self.tier(pack, frame).map_or("", |tier| &tier.listing.name);
            let converted = match reader.read_from(pack, tier, frame)? {
                Some(stored) => make(stored),
                None => make(&StoredFrame::whole(encode(&placeholder(pack).to_rgb(), 90)?)),
            };
            converted.with_context(|| format!("{}: frame {frame}", pack.path().display()))
        };
        frames.map(convert).collect()
    }

    /// Returns a frame's bytes for the site: a JPEG, or a patch without its plate.
    fn frame(self, stored: &StoredFrame) -> Result<Vec<u8>> {
        let Some(plate) = &stored.plate else { return self.jpeg(&stored.bytes, SMALL_QUALITY) };
        let divisor = if let Self::Shrunk(divisor) = self { divisor } else { 1 };
        let convert = |Piece { corner, jpeg }| {
            Ok((corner.map(|pixels| pixels / divisor), self.jpeg(jpeg, SMALL_HERO_QUALITY)?))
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
            _ => encode(&planes_of(stored)?.to_rgb(), 95),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::layers::testing::layered;
    use crate::pack::testing::TestPack;

    #[test]
    fn a_site_has_no_depth_for_a_frame_with_no_plate() {
        let whole = StoredFrame { depth: layered(50).depth, ..StoredFrame::whole(vec![0]) };
        let pack = TestPack::new(&[[0; 3], [1; 3]], &[])
            .with_stored_tier("main", [Some(whole), Some(layered(50))]);
        let has_depth = |frame| Source::Best.layer_of(&pack, frame, LayerKind::Depth).is_some();
        assert_eq!([0, 1].map(has_depth), [false, true]);
    }
}
