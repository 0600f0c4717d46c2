//! Mixes any number of channels down to two.

use std::borrow::Cow;
use std::f32::consts::FRAC_1_SQRT_2 as HALF_POWER;

use symphonia::core::audio::Channels;

const LEFT: [f32; 2] = [HALF_POWER, 0.0];
const RIGHT: [f32; 2] = [0.0, HALF_POWER];
const CENTRE: [f32; 2] = [HALF_POWER; 2];

/// The left and right gains of each speaker, in WAV's order. The front pair keeps its gain, the others come
/// in 3 dB down, and the low-frequency channel is left out, as is usual for a stereo downmix.
const SPEAKERS: [[f32; 2]; 18] = [
    [1.0, 0.0],
    [0.0, 1.0],
    CENTRE,
    [0.0; 2],
    LEFT,
    RIGHT,
    LEFT,
    RIGHT,
    CENTRE,
    LEFT,
    RIGHT,
    CENTRE,
    LEFT,
    CENTRE,
    RIGHT,
    LEFT,
    CENTRE,
    RIGHT,
];

/// Mixes interleaved samples down to stereo. Mono and stereo pass through unchanged.
pub(super) fn downmix<'a>(interleaved: &'a [f32], layout: &Channels) -> Cow<'a, [f32]> {
    let count = layout.count();
    let weights: Vec<[f32; 2]> = match layout {
        _ if count <= 2 => return Cow::Borrowed(interleaved),
        Channels::Positioned(speakers) => {
            let present = (0..64).filter(|bit| speakers.bits() >> bit & 1 == 1);
            present.map(|bit| SPEAKERS.get(bit).copied().unwrap_or(CENTRE)).collect()
        }
        _ => vec![[(count as f32).sqrt().recip(); 2]; count],
    };
    let side = |samples: &[f32], side: usize| {
        samples.iter().zip(&weights).map(|(sample, weight)| sample * weight[side]).sum::<f32>()
    };
    interleaved
        .chunks_exact(count)
        .flat_map(|samples| [side(samples, 0), side(samples, 1)])
        .collect()
}
