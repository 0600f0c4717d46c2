//! Converts pictures to the samples that are encoded: BT.709 in limited range, with chroma halved and centred.
//! ffmpeg is not asked to, because its releases place the chroma differently.

use image::RgbImage;

/// The weights of red, green and blue, in 65,536ths: in full-range luma, and in each plane.
const FULL_LUMA: [i32; 3] = [13_933, 46_871, 4732];
const LUMA: [i32; 3] = [11_966, 40_254, 4064];
const BLUE: [i32; 3] = [-6596, -22_188, 28_784];
const RED: [i32; 3] = [28_784, -26_145, -2639];
const BLACK: i32 = 16;

/// Returns the size with even sides.
pub(super) fn padded(size: [u32; 2]) -> [u32; 2] {
    size.map(|side| side.next_multiple_of(2))
}

/// Returns a colour's luma, from 0 to 255.
pub(super) fn luma(colour: [u8; 3]) -> u8 {
    ((weighted(FULL_LUMA, colour.map(i32::from)) + (1 << 15)) >> 16) as u8
}

/// Returns the three planes, one after another. An odd side repeats its last pixel.
pub(super) fn planes(picture: &RgbImage) -> Vec<u8> {
    let [width, height] = padded(picture.dimensions().into()).map(|side| side as usize);
    let pixels: &[[u8; 3]] = picture.as_chunks().0;
    let own_width = picture.width() as usize;
    let row = |y: usize| &pixels[y.min(picture.height() as usize - 1) * own_width..][..own_width];
    let luma =
        |pixel: [u8; 3]| (BLACK + ((weighted(LUMA, pixel.map(i32::from)) + (1 << 15)) >> 16)) as u8;
    let mut samples = Vec::with_capacity(width * height * 3 / 2);
    for row in (0..height).map(row) {
        samples.extend(row.iter().map(|&pixel| luma(pixel)));
        samples.extend((own_width < width).then(|| luma(row[own_width - 1])));
    }
    let mut reds = Vec::with_capacity(width * height / 4);
    for y in (0..height).step_by(2) {
        for (upper, lower) in row(y).chunks(2).zip(row(y + 1).chunks(2)) {
            let four = [upper[0], upper[upper.len() - 1], lower[0], lower[lower.len() - 1]];
            let sum = [0, 1, 2].map(|at| four.iter().map(|pixel| i32::from(pixel[at])).sum());
            let chroma = |weights| (128 + ((weighted(weights, sum) + (1 << 17)) >> 18)) as u8;
            samples.push(chroma(BLUE));
            reds.push(chroma(RED));
        }
    }
    samples.extend(reds);
    samples
}

fn weighted(weights: [i32; 3], colour: [i32; 3]) -> i32 {
    weights[0] * colour[0] + weights[1] * colour[1] + weights[2] * colour[2]
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    #[test]
    fn colours_have_their_values_in_bt_709_and_an_odd_side_is_padded() {
        for (colour, [y, cb, cr]) in [
            ([255, 255, 255], [235, 128, 128]),
            ([0, 0, 0], [16, 128, 128]),
            ([255, 0, 0], [63, 102, 240]),
            ([0, 255, 0], [173, 42, 26]),
            ([0, 0, 255], [32, 240, 118]),
        ] {
            let expected = [[y; 8].as_slice(), &[cb; 2], &[cr; 2]].concat();
            assert_eq!(planes(&RgbImage::from_pixel(3, 1, Rgb(colour))), expected);
        }
    }
}
