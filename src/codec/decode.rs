//! The one entry point by which a stored frame becomes a picture.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::cache::LayerCache;
use super::decoded::{DecodedFrame, DecodedPiece};
use super::jpeg::{DecodePool, decode_jpeg};
use super::layers::{DecodedHero, Depth, Figure, Light};
use super::planes::Planes;
use crate::pack::{AnchorMap, HeroLayers, Layer, StoredFrame};

/// Turns stored frames into pictures, for the player and the tools. It remembers the layers in use, so that
/// each is decoded once for all the frames that share it.
#[derive(Default)]
pub(crate) struct FrameDecoder {
    plates: LayerCache<Planes>,
    depths: LayerCache<Depth>,
    figures: LayerCache<Figure>,
    lights: LayerCache<Light>,
}

impl FrameDecoder {
    /// Decodes a frame into `out`, reusing its memory. With no pool, the calling thread does all the work.
    pub(crate) fn decode(
        &mut self,
        stored: &StoredFrame,
        pool: Option<&DecodePool>,
        out: &mut DecodedFrame,
    ) -> Result<()> {
        let pieces = stored.pieces().map_err(anyhow::Error::msg)?;
        out.pieces.resize_with(pieces.len(), DecodedPiece::default);
        out.plate = stored.plate.as_ref().map(|plate| plate.id());
        out.depth = None;
        out.hero = None;
        out.nudge = stored.nudge.unwrap_or_default();
        let Some(plate) = &stored.plate else {
            if Arc::get_mut(&mut out.base).is_none() {
                out.base = Arc::default();
            }
            return decode_jpeg(&stored.bytes, pool, Arc::make_mut(&mut out.base));
        };
        self.decode_layers(plate, stored, pool, out)?;
        let mut area = 0;
        for (piece, decoded) in pieces.iter().zip(&mut out.pieces) {
            decoded.corner = piece.corner.map(|pixels| pixels as usize);
            decode_jpeg(piece.jpeg, pool, &mut decoded.planes).context("its patch")?;
            area += decoded.planes.width * decoded.planes.height;
            if !decoded.fits(&out.base) || area > out.base.width * out.base.height {
                bail!("its patch does not fit its plate");
            }
        }
        Ok(())
    }

    /// Decodes a frame into new memory, on the calling thread.
    pub(crate) fn picture(&mut self, stored: &StoredFrame) -> Result<DecodedFrame> {
        let mut decoded = DecodedFrame::default();
        self.decode(stored, None, &mut decoded).map(|()| decoded)
    }

    /// Forgets which layers have been decoded, but keeps their memory for reuse.
    pub(crate) fn forget_layers(&mut self) {
        self.plates.forget();
        self.depths.forget();
        self.forget_heroes();
    }

    /// Forgets only the figures and the lights.
    pub(crate) fn forget_heroes(&mut self) {
        self.figures.forget();
        self.lights.forget();
    }

    /// Decodes the plate on all the pool's threads, one of which first decodes the other layers.
    fn decode_layers(
        &mut self,
        plate: &Layer,
        stored: &StoredFrame,
        pool: Option<&DecodePool>,
        out: &mut DecodedFrame,
    ) -> Result<()> {
        let Self { plates, depths, figures, lights } = self;
        let DecodedFrame { base, depth, hero, .. } = out;
        let mut decode_plate = || {
            let decode = |jpeg: &[u8], planes: &mut Planes| {
                decode_jpeg(jpeg, pool, planes)?;
                ensure!(planes.can_be_plate(), "it is not YCbCr with chroma whole or halved");
                Ok(())
            };
            plates.get(plate, decode).map(|plate| *base = plate.decoded).context("its plate")
        };
        let mut decode_others = || -> Result<()> {
            let decode = |layer: &Arc<Layer>| depths.get(layer, |bytes, depth| depth.decode(bytes));
            *depth = stored.depth.as_ref().map(decode).transpose().context("its depth")?;
            let Some(HeroLayers { figure, light, .. }) = &stored.hero else { return Ok(()) };
            let anchors = AnchorMap::from_bytes(&stored.bytes).map_err(anyhow::Error::msg)?;
            let figure =
                figures.get(figure, |bytes, out| Figure::decode(bytes).map(|new| *out = new));
            let decode = |layer: &Arc<Layer>| {
                lights.get(layer, |bytes, out| Light::decode(bytes).map(|new| *out = new))
            };
            let light = light.as_ref().map(decode).transpose().context("its light")?;
            *hero = Some(DecodedHero { anchors, figure: figure.context("its figure")?, light });
            Ok(())
        };
        let has_others = stored.depth.is_some() || stored.hero.is_some();
        let Some(pool) = pool.filter(|_| has_others) else {
            return decode_plate().and_then(|()| decode_others());
        };
        let mut others = Ok(());
        let plate = pool.beside(|| others = decode_others(), decode_plate);
        plate.and(others)
    }
}
