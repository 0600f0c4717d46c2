//! A decoded picture as the JPEG holds it: one plane for each component, none of them upsampled.

use image::RgbImage;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Planes {
    pub width: usize,
    pub height: usize,
    /// In a pack: Y alone, or Y, Cb and Cr.
    pub planes: Vec<Plane>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Plane {
    pub width: usize,
    pub height: usize,
    /// Bytes from one row to the next.
    pub stride: usize,
    /// How many pixels one sample covers, across and down.
    pub step: [f32; 2],
    pub samples: Vec<u8>,
}

impl Planes {
    pub(crate) fn grey(width: usize, height: usize, samples: Vec<u8>) -> Self {
        Self {
            width,
            height,
            planes: vec![Plane { width, height, stride: width, step: [1.0; 2], samples }],
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.planes.iter().map(|plane| plane.samples.len()).sum()
    }

    /// Padding does not count.
    pub(crate) fn has_pixels_of(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Plane, &Plane)| {
            a.height == b.height && (0..a.height).all(|y| a.row(y) == b.row(y))
        };
        self.planes.len() == other.planes.len()
            && self.planes.iter().zip(&other.planes).all(is_same)
    }

    /// What the shader does, for when there is no GPU.
    pub(crate) fn to_rgb(&self) -> RgbImage {
        match self.planes.len() {
            1 => self.convert(|[grey]| [grey; 3]),
            _ => self.convert(ycbcr_to_rgb),
        }
    }

    /// Upsamples the first `N` planes, and makes a colour of each pixel's components.
    pub(crate) fn convert<const N: usize>(&self, colour: impl Fn([u8; N]) -> [u8; 3]) -> RgbImage {
        let mut image = RgbImage::new(self.width as u32, self.height as u32);
        let mut rows: [Vec<u8>; N] = std::array::from_fn(|_| vec![0; self.width]);
        for (y, pixels) in image.chunks_exact_mut(self.width * 3).enumerate() {
            for (plane, row) in self.planes.iter().zip(&mut rows) {
                plane.upsample(y, row);
            }
            for (x, pixel) in pixels.chunks_exact_mut(3).enumerate() {
                pixel.copy_from_slice(&colour(std::array::from_fn(|component| rows[component][x])));
            }
        }
        image
    }
}

impl Plane {
    pub(crate) fn row(&self, y: usize) -> &[u8] {
        &self.samples[y.min(self.height - 1) * self.stride..][..self.width]
    }

    /// As libjpeg: linear interpolation where a sample covers up to two pixels each way, and
    /// repetition for any other sampling.
    fn upsample(&self, y: usize, out: &mut [u8]) {
        let [across, down] = self.step;
        let near = self.row((y as f32 / down) as usize);
        if self.step == [1.0; 2] {
            out.copy_from_slice(near);
        } else if self.step.iter().all(|&step| step == 1.0 || step == 2.0) {
            let far = if down == 2.0 { self.row(neighbour(y)) } else { near };
            let column = |x: usize| 3 * u16::from(near[x]) + u16::from(far[x]);
            for (x, sample) in out.iter_mut().enumerate() {
                let (near, far) =
                    if across == 2.0 { (x / 2, neighbour(x).min(self.width - 1)) } else { (x, x) };
                // libjpeg rounds up and down by turns, so that the picture gains no bias.
                let bias = match self.step {
                    [2.0, 2.0] => [8, 7][x % 2],
                    [2.0, _] => [4, 8][x % 2],
                    _ => [4, 8][y % 2],
                };
                *sample = ((3 * column(near) + column(far) + bias) / 16) as u8;
            }
        } else {
            for (x, sample) in out.iter_mut().enumerate() {
                *sample = near[((x as f32 / across) as usize).min(self.width - 1)];
            }
        }
    }
}

/// The second nearest sample to a pixel, in a plane of half the size.
fn neighbour(pixel: usize) -> usize {
    if pixel.is_multiple_of(2) { (pixel / 2).saturating_sub(1) } else { pixel / 2 + 1 }
}

/// Full-range BT.601, in 16-bit fixed point.
pub(crate) fn ycbcr_to_rgb([y, cb, cr]: [u8; 3]) -> [u8; 3] {
    let (cb, cr) = (i32::from(cb) - 128, i32::from(cr) - 128);
    [91_881 * cr, -22_554 * cb - 46_802 * cr, 116_130 * cb]
        .map(|offset| (i32::from(y) + ((offset + 32_768) >> 16)).clamp(0, 255) as u8)
}
