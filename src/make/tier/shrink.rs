//! Makes stored frames smaller, for a derived tier and for a site's smaller tier.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use image::RgbImage;
use image::imageops::{FilterType, resize};

use crate::codec::decoded::DecodedFrame;
use crate::codec::encode::{encode_compactly, encode_with_standard_tables};
use crate::codec::jpeg::planes_of;
use crate::codec::layers::{Depth, Figure, Light};
use crate::pack::{HeroLayers, Layer, StoredFrame};

/// A light is soft, so it gets one code for this many pixels each way.
const PIXELS_OF_A_CODE: f32 = 4.0;
/// A light keeps this many codes along the picture's longer side, or a shadow would lose its shape.
const LEAST_CODES: f32 = 160.0;
/// The bytes of shrunk layers after which those that have not been used lately are forgotten.
const REMEMBERED_BYTES: usize = 32 << 20;

/// Shrinks layers for a picture of one size. Each layer is shrunk once for all the frames and threads that ask.
pub(crate) struct LayerShrinker {
    size: [u32; 2],
    /// The JPEG quality of plates and figures.
    quality: u8,
    memory: Mutex<Memory>,
}

/// A shrunk layer. The thread that makes it holds the lock meanwhile.
type Slot = Arc<Mutex<Option<Arc<Layer>>>>;

/// The shrunk layers, by the digests of their sources.
#[derive(Default)]
struct Memory {
    recent: HashMap<blake3::Hash, Slot>,
    earlier: HashMap<blake3::Hash, Slot>,
    /// The bytes that were made since `recent` was begun.
    bytes: usize,
}

impl LayerShrinker {
    pub(crate) fn new(size: [u32; 2], quality: u8) -> Self {
        Self { size, quality, memory: Mutex::default() }
    }

    /// Shrinks a layered frame. Its anchors are shares of the picture, so they stay as they are.
    pub(crate) fn frame(&self, stored: &StoredFrame) -> Result<StoredFrame> {
        let hero = stored.hero.as_ref().context("it is not layered")?;
        let hero = HeroLayers {
            figure: self.figure(&hero.figure)?,
            light: hero.light.as_ref().map(|light| self.light(light)).transpose()?,
            is_stand_in: hero.is_stand_in,
        };
        Ok(StoredFrame {
            bytes: stored.bytes.clone(),
            plate: stored.plate.as_ref().map(|plate| self.plate(plate)).transpose()?,
            depth: stored.depth.as_ref().map(|depth| self.depth(depth)).transpose()?,
            hero: Some(hero),
            ..StoredFrame::default()
        })
    }

    pub(crate) fn plate(&self, layer: &Arc<Layer>) -> Result<Arc<Layer>> {
        let shrink = || {
            let plate = DecodedFrame::whole(planes_of(layer.bytes())?);
            Ok(Layer::new(encode_compactly(&shrunk(&plate, self.size), self.quality)?))
        };
        self.once(layer, shrink).context("its plate")
    }

    pub(crate) fn depth(&self, layer: &Arc<Layer>) -> Result<Arc<Layer>> {
        let shrink = || {
            let mut depth = Depth::default();
            depth.decode(layer.bytes())?;
            if depth.size == self.size { Ok(Arc::clone(layer)) } else { depth.shrunk(self.size) }
        };
        self.once(layer, shrink).context("its depth")
    }

    pub(crate) fn figure(&self, layer: &Arc<Layer>) -> Result<Arc<Layer>> {
        let shrink = || {
            let figure = Figure::decode(layer.bytes())?;
            if figure.image.is_empty() {
                return Ok(Arc::clone(layer));
            }
            let width = (figure.region.size[0] * self.size[0] as f32).round().max(1.0);
            figure.shrunk((width / figure.image.width() as f32).min(1.0), self.quality)
        };
        self.once(layer, shrink).context("its figure")
    }

    pub(crate) fn light(&self, layer: &Arc<Layer>) -> Result<Arc<Layer>> {
        let shrink = || {
            let light = Light::decode(layer.bytes())?;
            let longer_side = self.size[0].max(self.size[1]) as f32;
            let codes_in_a_pixel = PIXELS_OF_A_CODE.recip().max(LEAST_CODES / longer_side).min(1.0);
            let width = (light.region.size[0] * self.size[0] as f32 * codes_in_a_pixel).max(1.0);
            match light.codes.width() as f32 {
                held if held <= width.ceil() => Ok(Arc::clone(layer)),
                held => light.shrunk(width / held),
            }
        };
        self.once(layer, shrink).context("its light")
    }

    /// Returns what `shrink` has made of this layer before, or else calls it.
    fn once(
        &self,
        layer: &Layer,
        shrink: impl FnOnce() -> Result<Arc<Layer>>,
    ) -> Result<Arc<Layer>> {
        let digest = layer.digest();
        let slot = locked(&self.memory).slot(digest);
        let mut slot = locked(&slot);
        if let Some(known) = &*slot {
            return Ok(Arc::clone(known));
        }
        let made = shrink()?;
        locked(&self.memory).bytes += made.bytes().len();
        Ok(Arc::clone(slot.insert(made)))
    }
}

impl Memory {
    fn slot(&mut self, digest: blake3::Hash) -> Slot {
        if self.bytes > REMEMBERED_BYTES {
            *self = Self { earlier: std::mem::take(&mut self.recent), ..Self::default() };
        }
        let earlier = || self.earlier.remove(&digest).unwrap_or_default();
        Arc::clone(self.recent.entry(digest).or_insert_with(earlier))
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Resamples a decoded frame to a smaller size. Every smaller tier gets its pixels from here.
pub(crate) fn shrunk(picture: &DecodedFrame, [width, height]: [u32; 2]) -> RgbImage {
    resize(&picture.to_rgb(), width, height, FilterType::CatmullRom)
}

/// Divides the sides of one JPEG by `divisor`. The JPEG may be a whole frame, a plate or a piece of a patch,
/// because the sum of a plate and a patch is linear.
pub(crate) fn shrunk_jpeg(jpeg: &[u8], divisor: u32, quality: u8) -> Result<Vec<u8>> {
    let picture = DecodedFrame::whole(planes_of(jpeg)?);
    let size = picture.base.size().map(|side| side.div_ceil(divisor));
    encode_with_standard_tables(&shrunk(&picture, size), quality)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::decode::FrameDecoder;
    use crate::codec::layers::testing::{SIZE, layered};

    #[test]
    fn a_shrunk_layered_frame_looks_as_its_shrunk_picture_does_and_shares_its_layers() {
        let size = SIZE.map(|side| side / 2);
        let shrinker = LayerShrinker::new(size, 95);
        let mut frames = [layered(40), layered(100)];
        frames[1].hero.as_mut().unwrap().is_stand_in = true;
        let small = frames.each_ref().map(|frame| shrinker.frame(frame).unwrap());
        for (frame, small) in frames.iter().zip(&small) {
            let wanted = shrunk(&FrameDecoder::default().picture(frame).unwrap(), size);
            let shown = FrameDecoder::default().picture(small).unwrap();
            // That is half of the figure, and a clear pixel on each side.
            assert_eq!(shown.hero.as_ref().unwrap().figure.decoded.image.width(), 13 + 2);
            assert_eq!(shown.depth.as_ref().unwrap().decoded.size, size);
            let shown = shown.to_rgb();
            let is_off = |(a, b): &(&u8, &u8)| a.abs_diff(**b) > 48;
            assert!(shown.iter().zip(wanted.iter()).filter(is_off).count() < 100);
            assert_eq!(shown.dimensions(), wanted.dimensions());
        }
        assert_eq!(small.each_ref().map(|it| it.hero.as_ref().unwrap().is_stand_in), [false, true]);
        let [first, second] = small.each_ref().map(|small| small.plate.as_ref().unwrap());
        assert!(Arc::ptr_eq(first, second), "the plate is shrunk once");
    }
}
