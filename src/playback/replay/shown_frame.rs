//! Draws the view of a frame on the processor, as the window's presenter does on the GPU.

use image::buffer::ConvertBuffer;
use image::imageops::{FilterType, resize};
use image::{RgbImage, RgbaImage};

use crate::codec::decoded::DecodedFrame;
use crate::codec::layers::{Billboard, Region, draw_billboards};
use crate::pack::Offset;
use crate::playback::PictureSink;
use crate::playback::view::View;

/// The frame that the loop gave last.
#[derive(Default)]
pub(crate) struct ShownFrame {
    frame: DecodedFrame,
    offset: Offset,
}

/// The processor converts the same planes that the window uploads, with libjpeg's rounding. So `replay`
/// exercises the player's decoder, and gives exactly the pixels of `djpeg`.
impl PictureSink for ShownFrame {
    fn show(&mut self, frame: &DecodedFrame, offset: Offset) {
        *self = Self { frame: frame.clone(), offset };
    }
}

impl ShownFrame {
    /// Returns the view at this size, with the figure and the sprites.
    pub(crate) fn draw(
        &self,
        view: View,
        size: [u32; 2],
        sprites: &[Billboard],
        is_pixelated: bool,
    ) -> RgbImage {
        let is_crisp = is_pixelated && size[0] > view.pixels[0];
        let light = self.frame.hero.as_ref().and_then(|hero| hero.light_at(self.offset));
        let mut canvas = match light.filter(|_| !is_crisp) {
            // The light is applied after the scaling, so that it is resampled only once.
            Some(light) => {
                let mut canvas = scaled(&self.frame.base.to_rgb(), view, size, false);
                light.shine_on(&mut canvas, view.region, self.frame.plate_depth());
                canvas
            }
            None => scaled(&self.frame.backdrop(self.offset), view, size, is_crisp),
        };
        self.frame.draw_over(&mut canvas, view.region, self.offset, sprites, is_crisp);
        canvas
    }
}

/// Returns the view of a picture, at this size.
fn scaled(picture: &RgbImage, view: View, size: [u32; 2], is_crisp: bool) -> RgbImage {
    let filter = if is_crisp { FilterType::Nearest } else { FilterType::Triangle };
    if view.is_whole() {
        return resize(picture, size[0], size[1], filter);
    }
    // A view slides by parts of a pixel, so it is sampled and not cropped. Below half size, the samples would skip
    // pixels unless the picture were shrunk first.
    let image: RgbaImage = if view.pixels[0] > 2 * size[0] {
        let [width, height] =
            [0, 1].map(|axis| (size[axis] as f32 / view.region.size[axis]).ceil() as u32);
        resize(picture, width, height, filter).convert()
    } else {
        picture.convert()
    };
    let whole =
        Billboard { image: &image, region: Region::WHOLE, depth: 0.0, is_smooth: !is_crisp };
    let mut canvas = RgbImage::new(size[0], size[1]);
    draw_billboards(&mut canvas, view.region, &mut [whole], None);
    canvas
}
