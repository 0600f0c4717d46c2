use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};

use super::*;
use crate::codec::encode::{encode, encode_compactly};
use crate::codec::general;
use crate::codec::jpeg::{DecodePool, decode_baseline, decode_jpeg};

/// Returns a random JPEG in one of the usual samplings, with anything from flat colour to harsh noise.
fn picture(
    random: &mut fastrand::Rng,
    [width, height]: [usize; 2],
    interval: Option<u16>,
) -> Vec<u8> {
    use Subsampling::{S420, S422, S440, S444};

    let (format, channels, sampling) =
        match random.choice([None, Some(S444), Some(S422), Some(S440), Some(S420)]).unwrap() {
            Some(sampling) => (PixelFormat::Rgb, 3, sampling),
            None => (PixelFormat::Grayscale, 1, S444),
        };
    let kind = random.u8(..4);
    let shade = random.u8(..250);
    let pixel = |at: usize| match kind {
        0 => random.u8(..),
        1 => 255 * random.u8(..2),
        2 => shade + random.u8(..6),
        _ => (at / width / channels / 8 * 255) as u8 ^ (at % (width * channels) / 40) as u8,
    };
    let pixels: Vec<u8> = (0..width * height * channels).map(pixel).collect();
    let encoder = Encoder::new(&pixels, width, height, format)
        .quality(random.u8(24..=120).min(100))
        .subsampling(sampling)
        .optimize_huffman(random.bool());
    match interval {
        Some(mcus) => encoder.restart_blocks(mcus),
        None => encoder.restart_rows(1),
    }
    .encode()
    .unwrap()
}

/// Decodes with the general decoder, which knows nothing of strips.
fn whole(jpeg: &[u8]) -> Planes {
    let mut planes = Planes::default();
    general::decode(jpeg, &mut planes).unwrap();
    planes
}

#[test]
fn strips_give_the_pixels_of_a_whole_decode_on_any_processor() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut planes = Planes::default();
    let pools = [2, 3, 8].map(DecodePool::of);
    for round in 0..600 {
        let size = [random.usize(1..if round % 10 == 0 { 600 } else { 70 }), random.usize(1..130)];
        let interval = random.bool().then(|| random.u16(0..8));
        let jpeg = picture(&mut random, size, interval);
        let wanted = whole(&jpeg);
        assert!(decode_baseline(&jpeg, pools[round % 3].as_ref(), &mut planes), "round {round}");
        assert!(planes.has_pixels_of(&wanted), "round {round}");
        let oldest = Decoder { simd: Level::baseline(), ..Decoder::new(&jpeg).unwrap() };
        let mut alone = Planes::default();
        assert!(oldest.decode_strips(oldest.strips(&mut alone).into_iter()));
        assert!(alone == planes, "round {round}");
    }
}

#[test]
fn an_unusual_frame_is_left_to_the_other_decoder() {
    let pixels = Vec::from_iter((0..=255).cycle().take(3 * 40 * 30));
    let encoder = || Encoder::new(&pixels, 40, 30, PixelFormat::Rgb);
    for encoder in [encoder().progressive(true), encoder().subsampling(Subsampling::S411)] {
        let jpeg = encoder.encode().unwrap();
        let mut planes = Planes::default();
        assert!(!decode_baseline(&jpeg, None, &mut planes));
        decode_jpeg(&jpeg, DecodePool::of(2).as_ref(), &mut planes).unwrap();
        assert!(planes.has_pixels_of(&whole(&jpeg)));
    }
}

#[test]
fn coefficients_beyond_any_picture_give_the_other_decoders_pixels() {
    let mut random = fastrand::Rng::with_seed(2);
    let noise = Vec::from_iter((0..64).map(|_| random.u8(..)));
    for pixels in [noise, vec![250; 64]] {
        let encoder = Encoder::new(&pixels, 8, 8, PixelFormat::Grayscale).quality(100);
        let mut jpeg = encoder.encode().unwrap();
        let mut planes = Planes::default();
        let table = memchr::memmem::find(&jpeg, &[0xFF, 0xDB]).unwrap() + 5;
        for quantiser in 0..=255 {
            jpeg[table..table + 64].fill(quantiser);
            decode_jpeg(&jpeg, None, &mut planes).unwrap();
            assert!(planes.has_pixels_of(&whole(&jpeg)), "quantiser {quantiser}");
        }
    }
}

#[test]
fn damage_never_panics_and_a_frame_that_is_cut_short_is_an_error() {
    let mut random = fastrand::Rng::with_seed(3);
    let pool = DecodePool::of(2);
    let mut planes = Planes::default();
    for round in 0..300 {
        let sound = picture(&mut random, [20, 40], Some(round % 4));
        let cut_short = &sound[..random.usize(..sound.len() - 20)];
        assert!(decode_jpeg(cut_short, pool.as_ref(), &mut planes).is_err());
        let mut hollow = sound.clone();
        hollow.drain(sound.len() - 5..sound.len() - 2);
        assert!(!decode_baseline(&hollow, None, &mut planes), "round {round}");
        for _ in 0..30 {
            let mut jpeg = sound.clone();
            let reach = if random.bool() { jpeg.len() } else { jpeg.len().min(300) };
            jpeg[random.usize(..reach)] =
                [0x00, 0xFF, 0xD3, random.u8(..), random.u8(..16)][random.usize(..5)];
            decode_baseline(&jpeg, None, &mut planes);
        }
    }
}

#[test]
fn large_frames_are_encoded_with_markers() {
    for (side, has_markers) in [(256, true), (255, false)] {
        let image = image::RgbImage::from_fn(side, side, |x, y| image::Rgb([x as u8, y as u8, 9]));
        for jpeg in [encode(&image, 90), encode_compactly(&image, 90)] {
            assert_eq!(has_strips(&jpeg.unwrap()), has_markers);
        }
    }
}
