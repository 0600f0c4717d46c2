//! A picture as Y, Cb and Cr planes, with the quantisation that it would have as a whole frame.

use anyhow::Result;
use image::RgbImage;
use libjpeg_turbo_rs::encode::color::rgb_to_ycbcr_row;

use super::coefficients::{Table, encode_planes, tables_in, tables_of};
use crate::codec::jpeg::planes_of;
use crate::codec::original::{FAITHFUL_QUALITY, Original};
use crate::codec::planes::{Plane, Planes};
use crate::codec::rect::PixelRect;
use crate::pack::StoredFrame;

#[derive(Clone)]
pub(crate) struct Samples {
    /// The picture, with a sampling that a plate may have, and padded to whole blocks.
    pub planes: Planes,
    pub(super) tables: [Table; 3],
    /// True if the planes were decoded from a JPEG with these `tables`.
    pub(super) is_quantised: bool,
    /// True if finer tables are to be used where these lose too much.
    pub(super) is_faithful: bool,
}

impl Samples {
    /// Converts or decodes a picture, which must not be a stored patch.
    pub(crate) fn of(original: &Original) -> Result<Self> {
        match original {
            Original::Faithful(image) => {
                Ok(Self { is_faithful: true, ..Self::of_rgb(image, 1, FAITHFUL_QUALITY) })
            }
            Original::Compact(image, quality) => Ok(Self::of_rgb(image, 2, *quality)),
            Original::Stored(stored) => Self::of_stored(stored),
        }
    }

    /// Decodes a whole frame.
    pub(crate) fn of_stored(stored: &StoredFrame) -> Result<Self> {
        let planes = planes_of(&stored.bytes)?;
        let is_quantised = tables_in(&stored.bytes).is_some();
        Ok(Self { is_quantised, ..Self::of_decoded(planes, &stored.bytes) })
    }

    pub(super) fn of_decoded(mut planes: Planes, jpeg: &[u8]) -> Self {
        let Some(tables) = tables_in(jpeg) else {
            return Self::of_rgb(&planes.to_rgb(), 1, FAITHFUL_QUALITY);
        };
        let size = [planes.width, planes.height];
        planes.planes.resize_with(3, || blank_plane(size, 2));
        Self { planes, tables, is_quantised: false, is_faithful: false }
    }

    /// Converts pixels to planes in which a chroma sample covers `step` pixels each way.
    fn of_rgb(image: &RgbImage, step: usize, quality: u8) -> Self {
        let size @ [width, height] = [image.width() as usize, image.height() as usize];
        let mut planes = [1, step, step].map(|step| blank_plane(size, step));
        let padded = planes[1].stride * step;
        let mut rows = [(); 3].map(|()| vec![0; padded]);
        let mut sums = [(); 2].map(|()| vec![0_u16; planes[1].stride]);
        for y in 0..planes[1].samples.len() / planes[1].stride * step {
            let [luma, blue, red] = &mut rows;
            let pixels = &image.as_raw()[y.min(height - 1) * 3 * width..][..3 * width];
            rgb_to_ycbcr_row(pixels, luma, blue, red, width);
            for row in &mut rows {
                let last = row[width - 1];
                row[width..].fill(last);
            }
            let stride = planes[0].stride;
            if let Some(row) = planes[0].samples.get_mut(y * stride..(y + 1) * stride) {
                row.copy_from_slice(&rows[0][..stride]);
            }
            for ((plane, row), sums) in planes[1..].iter_mut().zip(&rows[1..]).zip(&mut sums) {
                let out = &mut plane.samples[y / step * plane.stride..][..plane.stride];
                match step {
                    1 => out.copy_from_slice(row),
                    _ => halve(row, y % 2 == 1, sums, out),
                }
            }
        }
        let planes = Planes { width, height, planes: planes.into() };
        Self { planes, tables: tables_of(quality), is_quantised: false, is_faithful: false }
    }

    pub(crate) fn has_shape_of(&self, other: &Self) -> bool {
        self.planes.size() == other.planes.size() && self.planes.has_sampling_of(&other.planes)
    }

    /// Returns a copy with `rect` taken from `part`, which is either just that rectangle or a whole picture.
    /// Returns `None` if the two have different chroma sampling.
    pub(crate) fn with_part(&self, part: &Self, rect: PixelRect) -> Option<Self> {
        part.planes.has_sampling_of(&self.planes).then(|| {
            let corner = rect.start().map(|pixels| pixels as usize);
            let mut planes = self.planes.clone();
            match part.planes.size() == rect.size() {
                true => planes.paste(&part.planes, corner),
                false => planes.paste(&cropped(&part.planes, rect), corner),
            }
            Self { planes, ..*part }
        })
    }

    /// Encodes the picture as a whole frame.
    pub(crate) fn to_jpeg(&self) -> Result<Vec<u8>> {
        encode_planes(&self.planes, &self.tables)
    }

    /// Returns the mean squared error of the luma of another picture of the same size.
    pub(crate) fn luma_error(&self, other: &Planes) -> f64 {
        let ours = &self.planes.planes[0];
        let theirs = &other.planes[0];
        let square = |(a, b): (&u8, &u8)| u32::from(a.abs_diff(*b)).pow(2);
        let row = |y| f64::from(ours.row(y).iter().zip(theirs.row(y)).map(square).sum::<u32>());
        (0..ours.height).map(row).sum::<f64>() / (ours.width * ours.height) as f64
    }
}

fn blank_plane(size: [usize; 2], step: usize) -> Plane {
    let [width, height] = size.map(|side| side.div_ceil(step));
    let [stride, rows] = [width, height].map(|side| side.next_multiple_of(8));
    Plane { width, height, stride, step: [step as f32; 2], samples: vec![128; stride * rows] }
}

/// Averages four pixels into each sample. It takes one call for the upper row and one for the lower.
fn halve(row: &[u8], is_second: bool, sums: &mut [u16], out: &mut [u8]) {
    let pairs = row.as_chunks().0.iter().map(|&[left, right]| u16::from(left) + u16::from(right));
    if !is_second {
        return sums.iter_mut().zip(pairs).for_each(|(sum, pair)| *sum = pair);
    }
    for (x, ((sample, sum), pair)) in out.iter_mut().zip(&*sums).zip(pairs).enumerate() {
        // The sum is rounded up and down by turns, as libjpeg does.
        *sample = ((sum + pair + 1 + x as u16 % 2) / 4) as u8;
    }
}

fn cropped(planes: &Planes, rect: PixelRect) -> Planes {
    let [width, height] = rect.size().map(|side| side as usize);
    let crop = |plane: &Plane| {
        let [left, top] = plane.sample_at(rect.start().map(|pixels| pixels as usize));
        let [width, height] = plane.sample_at([width - 1, height - 1]).map(|last| last + 1);
        let row = |y: usize| &plane.row(y)[left..][..width];
        let samples = (top..top + height).flat_map(row).copied().collect();
        Plane { width, height, stride: width, step: plane.step, samples }
    };
    Planes { width, height, planes: planes.planes.iter().map(crop).collect() }
}
