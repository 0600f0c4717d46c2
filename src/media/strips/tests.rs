use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};

use super::*;

fn noise(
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
    let pixels: Vec<u8> = (0..width * height * channels).map(|_| random.u8(..)).collect();
    let encoder = Encoder::new(&pixels, width, height, format)
        .quality(random.u8(20..=100))
        .subsampling(sampling);
    match interval {
        Some(blocks) => encoder.restart_blocks(blocks),
        None => encoder.restart_rows(1),
    }
    .encode()
    .unwrap()
}

fn whole(jpeg: &[u8]) -> Result<Planes> {
    let mut planes = Planes::default();
    jpeg::decode_frame(jpeg, &mut planes).map(|()| planes)
}

#[test]
fn strips_give_the_pixels_of_a_whole_decode() {
    let (mut random, mut planes) = (fastrand::Rng::with_seed(1), Planes::default());
    let crews = [2, 3, 8].map(Crew::of);
    for round in 0..300 {
        let size = [random.usize(1..90), random.usize(130..330)];
        let interval = (round % 2 == 0).then(|| random.u16(1..8));
        let jpeg = noise(&mut random, size, interval);
        crews[round % 3].decode_strips(&jpeg, &mut planes).unwrap();
        assert!(planes.has_pixels_of(&whole(&jpeg).unwrap()), "{size:?}, interval {interval:?}");
    }
}

#[test]
fn a_frame_without_markers_is_decoded_whole() {
    let (jpeg, mut planes) =
        (noise(&mut fastrand::Rng::with_seed(2), [70, 90], Some(0)), Planes::default());
    assert!(!can_be_cut(&jpeg));
    Crew::of(2).decode(&jpeg, &mut planes).unwrap();
    assert!(planes.has_pixels_of(&whole(&jpeg).unwrap()));
}

#[test]
fn damage_never_panics_and_a_frame_that_is_cut_short_is_an_error() {
    let (mut random, crew, mut planes) =
        (fastrand::Rng::with_seed(3), Crew::of(2), Planes::default());
    for _ in 0..600 {
        let mut jpeg = noise(&mut random, [20, 70], None);
        assert!(crew.decode(&jpeg[..random.usize(..jpeg.len() - 20)], &mut planes).is_err());
        let at = random.usize(..jpeg.len());
        jpeg[at] = [0x00, 0xFF, 0xD3, random.u8(..)][random.usize(..4)];
        // With no guard around it.
        Cuts::find(&jpeg);
        let decoded = crew.decode(&jpeg, &mut planes);
        assert!(decoded.is_ok() || whole(&jpeg).is_err(), "byte {at}");
    }
}

#[test]
fn large_frames_are_encoded_with_markers() {
    for (side, has_markers) in [(256, true), (255, false)] {
        let image = image::RgbImage::from_fn(side, side, |x, y| image::Rgb([x as u8, y as u8, 9]));
        for jpeg in [jpeg::encode(&image, 90), jpeg::encode_compactly(&image, 90)] {
            assert_eq!(can_be_cut(&jpeg.unwrap()), has_markers);
        }
    }
}
