//! Draws figures and sprites on the processor, as the shader and the browser player do.

use image::{RgbImage, RgbaImage};

use super::bilinear::taps;
use super::depth::Depth;
use super::region::Region;

/// A flat image that faces the camera at one depth: a figure or a sprite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Billboard<'a> {
    /// The pixels, with premultiplied alpha.
    pub image: &'a RgbaImage,
    pub region: Region,
    /// The distance along the view. Nothing hides a billboard whose depth is zero.
    pub depth: f32,
    /// True if the pixels are blended when the image is scaled, as are the edges of what hides it.
    pub is_smooth: bool,
}

/// Draws billboards, the furthest first, each only where it is nearer than the plate's depth. Those of equal
/// depth are drawn in the order given. `shown` is the part of the picture that fills the canvas.
pub(crate) fn draw_billboards(
    canvas: &mut RgbImage,
    shown: Region,
    billboards: &mut [Billboard],
    depth: Option<&Depth>,
) {
    billboards.sort_by(|a, b| b.depth.total_cmp(&a.depth));
    for billboard in billboards {
        let hiding = depth.map(|depth| (depth, depth.hiding_levels(billboard.depth)));
        for Covered { pixel, in_picture, in_region } in covered(canvas, shown, billboard.region) {
            let colour = sample(billboard.image, in_region, billboard.is_smooth);
            let seen = hiding.map_or(1.0, |(depth, levels)| match billboard.is_smooth {
                true => depth.seen_share(in_picture, levels),
                false => depth.seen_share(pixel_centre(in_picture, depth.size), levels),
            });
            let left = 1.0 - seen * colour[3] / 255.0;
            for (under, over) in canvas[pixel.into()].0.iter_mut().zip(colour) {
                *under = (f32::from(*under) * left + over * seen + 0.5) as u8;
            }
        }
    }
}

/// A pixel of a canvas whose centre lies in a region.
pub(super) struct Covered {
    pub pixel: [u32; 2],
    /// The pixel's centre, in shares of the picture.
    pub in_picture: [f32; 2],
    /// The pixel's centre, in shares of the region.
    pub in_region: [f32; 2],
}

/// Lists the pixels whose centres a region covers, as a GPU chooses them.
pub(super) fn covered(
    canvas: &RgbImage,
    shown: Region,
    region: Region,
) -> impl Iterator<Item = Covered> + use<> {
    let size = [canvas.width() as f32, canvas.height() as f32];
    let pixels = region.pixels_on(canvas.dimensions().into(), shown);
    let [start, end] = pixels.map_or([[0; 2]; 2], |pixels| [pixels.start(), pixels.end()]);
    let row = move |y| (start[0]..end[0]).map(move |x| [x, y]);
    (start[1]..end[1]).flat_map(row).map(move |pixel| {
        let in_picture = shown.point_at([0, 1].map(|axis| (pixel[axis] as f32 + 0.5) / size[axis]));
        Covered { pixel, in_picture, in_region: region.shares_of(in_picture) }
    })
}

/// Returns the centre of the pixel that holds a place. Both are in shares of an image of this size.
fn pixel_centre(at: [f32; 2], size: [u32; 2]) -> [f32; 2] {
    [0, 1].map(|axis| ((at[axis] * size[axis] as f32).floor() + 0.5) / size[axis] as f32)
}

/// Samples an image at a place that is given in shares of its size.
pub(super) fn sample(image: &RgbaImage, at: [f32; 2], is_smooth: bool) -> [f32; 4] {
    let size: [u32; 2] = image.dimensions().into();
    if !is_smooth {
        let nearest =
            [0, 1].map(|axis| ((at[axis] * size[axis] as f32) as u32).min(size[axis] - 1));
        return image[nearest.into()].0.map(f32::from);
    }
    taps(size, at).into_iter().fold([0.0; 4], |sum, (texel, weight)| {
        let colour = image[texel.into()];
        std::array::from_fn(|channel| sum[channel] + weight * f32::from(colour[channel]))
    })
}
