//! Encodes sound as QOA, the Quite OK Audio format, at 3.2 bits a sample. It adds no delay and no
//! padding, so a loop keeps its exact length, and assets/web/qoa.js decodes it in a few lines. Browsers pad and
//! trim Opus and AAC each in their own way, and Rust has no encoder for those that does without C.

use crate::pack::SAMPLE_RATE;

const SLICE: usize = 20;
const FRAME: usize = 256 * SLICE;
const SCALES: [i64; 16] =
    [1, 7, 21, 45, 84, 138, 211, 304, 421, 562, 731, 928, 1157, 1419, 1715, 2048];
/// The sizes of a residual, in quarters of a scale. A code is twice a place in this list, plus one if the
/// residual is negative.
const MAGNITUDES: [i64; 4] = [3, 10, 18, 28];

/// A least-mean-squares filter over one channel's last four samples.
#[derive(Clone, Copy)]
struct Predictor {
    history: [i64; 4],
    weights: [i64; 4],
}

/// An encoded slice, with its cost in squared error and the predictor as it is afterwards.
struct Slice {
    cost: i64,
    bits: u64,
    predictor: Predictor,
}

/// Encodes interleaved samples. The predictors are first trained on `lead_in`, which is what is
/// heard just before them, so that there is no click where two files meet.
pub(super) fn encode(samples: &[i16], lead_in: &[i16], channels: usize) -> Vec<u8> {
    let first = Predictor { history: [0; 4], weights: [0, 0, -(1 << 13), 1 << 14] };
    let mut predictors = vec![first; channels];
    add_slices(lead_in, &mut predictors, &mut Vec::new());
    let mut file = [*b"qoaf", ((samples.len() / channels) as u32).to_be_bytes()].concat();
    for frame in samples.chunks(FRAME * channels) {
        let length = frame.len() / channels;
        let bytes = 8 + channels * (16 + 8 * length.div_ceil(SLICE));
        file.extend(((channels as u32) << 24 | SAMPLE_RATE).to_be_bytes());
        file.extend([length, bytes].into_iter().flat_map(|count| (count as u16).to_be_bytes()));
        for Predictor { history, weights } in &mut predictors {
            for number in history.iter_mut().chain(weights) {
                *number = clamped(*number);
                file.extend((*number as i16).to_be_bytes());
            }
        }
        add_slices(frame, &mut predictors, &mut file);
    }
    file
}

fn add_slices(samples: &[i16], predictors: &mut [Predictor], file: &mut Vec<u8>) {
    let channels = predictors.len();
    for slices in samples.chunks(SLICE * channels) {
        for (channel, predictor) in predictors.iter_mut().enumerate() {
            let own = slices[channel..].iter().step_by(channels).map(|&sample| i64::from(sample));
            let mut best = Slice { cost: i64::MAX, bits: 0, predictor: *predictor };
            for scale in 0..SCALES.len() {
                best = predictor.tried(own.clone(), scale, best.cost).unwrap_or(best);
            }
            *predictor = best.predictor;
            file.extend((best.bits << (3 * (SLICE - own.len()))).to_be_bytes());
        }
    }
}

impl Predictor {
    /// Encodes a slice at one scale. Returns `None` as soon as the cost reaches `bound`.
    fn tried(
        mut self,
        samples: impl Iterator<Item = i64>,
        scale: usize,
        bound: i64,
    ) -> Option<Slice> {
        let steps = MAGNITUDES.map(|quarters| (SCALES[scale] * quarters + 2) / 4);
        let mut cost = 0;
        let mut bits = scale as u64;
        for sample in samples {
            let predicted = dot(self.weights, self.history) >> 13;
            let residual = sample - predicted;
            let size = steps.array_windows().filter(|[a, b]| 2 * residual.abs() > a + b).count();
            let step = if residual < 0 { -steps[size] } else { steps[size] };
            let decoded = clamped(predicted + step);
            // Large weights make the filter ring, so they add to the cost.
            let penalty = ((dot(self.weights, self.weights) >> 18) - 0x8ff).max(0);
            cost += (sample - decoded).pow(2) + penalty.pow(2);
            if cost >= bound {
                return None;
            }
            for (weight, past) in self.weights.iter_mut().zip(self.history) {
                *weight += if past < 0 { -(step >> 4) } else { step >> 4 };
            }
            self.history = [self.history[1], self.history[2], self.history[3], decoded];
            bits = bits << 3 | (2 * size as u64 + u64::from(residual < 0));
        }
        Some(Slice { cost, bits, predictor: self })
    }
}

fn dot(one: [i64; 4], other: [i64; 4]) -> i64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

fn clamped(number: i64) -> i64 {
    number.clamp(i16::MIN.into(), i16::MAX.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_decoder_reads_any_length_back_with_no_click_at_its_start() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (channels, length) = (random.usize(1..=2), random.usize(1..3 * FRAME));
            let turns = [(); 2].map(|()| 0.01 + 0.2 * random.f64());
            let sample = |at: usize| 3e4 * (turns[at % channels] * (at / channels) as f64).cos();
            let all = Vec::from_iter((0..(640 + length) * channels).map(|at| sample(at) as i16));
            let (lead_in, samples) = all.split_at(640 * channels);
            let decoded = qoaudio::decode_all(&encode(samples, lead_in, channels)[..]).unwrap();
            assert_eq!(decoded.samples.len(), samples.len(), "seed {seed}");
            // The bound is a hundredth of full scale.
            let worst = samples.iter().zip(decoded.samples).map(|(a, b)| a.abs_diff(b)).max();
            assert!(worst < Some(328), "seed {seed}: {worst:?}");
        }
    }
}
