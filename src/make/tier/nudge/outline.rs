//! Finds the hero in a patch, from the *strong* pixels: those that differ enough to be partly opaque.

use crate::codec::decoded::DecodedFrame;
use crate::codec::nudge::opacity;
use crate::codec::planes::NO_DIFFERENCE;

/// The most places of a patch at which two pictures are compared.
const MOST_SAMPLES: usize = 64;

pub(super) struct Outline {
    /// The centre of the strong pixels, weighted by their opacity.
    pub centre: [f64; 2],
    /// How many pixels are strong.
    pub area: usize,
    /// The centres of some of the strong pixels, from all over them.
    pub samples: Vec<[f32; 2]>,
}

impl Outline {
    /// Returns `None` if the patch has no strong pixel.
    pub(super) fn of(picture: &DecodedFrame) -> Option<Self> {
        let mut strong = Vec::new();
        let mut sums = [0.0; 2];
        let mut total = 0.0;
        let weights: [f32; 256] = std::array::from_fn(|halved| opacity(2.0 * halved as f32));
        for piece in &picture.pieces {
            let [luma, blue, red] = &piece.planes.planes[..] else { continue };
            let [across, down] = blue.step.map(|step| step as usize);
            for y in 0..luma.height {
                let rows = (luma.row(y), blue.row(y / down), red.row(y / down));
                for x in 0..luma.width {
                    let samples = [rows.0[x], rows.1[x >> (across - 1)], rows.2[x >> (across - 1)]];
                    let [a, b, c] = samples.map(|sample| sample.abs_diff(NO_DIFFERENCE));
                    let weight = weights[usize::from(a.max(b).max(c))];
                    if weight > 0.0 {
                        let at =
                            [piece.corner[0] + x, piece.corner[1] + y].map(|at| at as f32 + 0.5);
                        (0..2).for_each(|axis| sums[axis] += f64::from(weight * at[axis]));
                        total += f64::from(weight);
                        strong.push(at);
                    }
                }
            }
        }
        let stride = strong.len().div_ceil(MOST_SAMPLES);
        (total > 0.0).then(|| Self {
            centre: sums.map(|sum| sum / total),
            area: strong.len(),
            samples: strong.into_iter().step_by(stride).collect(),
        })
    }
}
