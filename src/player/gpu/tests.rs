//! Compares the shader with the processor's decode. These tests need an adapter; a software one will do.

use image::RgbImage;
use libjpeg_turbo_rs::{PixelFormat, Subsampling, compress};
use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

use super::device::Gpu;
use super::plain_target::PlainTarget;
use super::presenter::Presenter;
use super::{PixelRect, Readback};
use crate::codec::decode::FrameDecoder;
use crate::codec::decoded::DecodedFrame;
use crate::codec::jpeg::decode_jpeg;
use crate::codec::original::Original;
use crate::codec::patch::testing::{backdrop, patch, scenery, with_square};
use crate::codec::planes::Planes;
use crate::pack::{Offset, Shift};
use crate::playback::PictureSink;

pub(super) fn draw(
    gpu: &Gpu,
    presenter: &mut Presenter,
    format: wgpu::TextureFormat,
    size: [u32; 2],
) -> RgbImage {
    let target = super::target(&gpu.device, size, format);
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let draw = |pass: &mut wgpu::RenderPass| presenter.draw(pass, PixelRect::whole(size));
    drop(PlainTarget::new(gpu, format).fill(&mut encoder, &target, draw));
    let readback = Readback::new(gpu, &mut encoder, target.texture(), PixelRect::whole(size));
    gpu.queue.submit([encoder.finish()]);
    gpu.wait().unwrap();
    let mut picture = RgbImage::new(size[0], size[1]);
    readback.paste_into(&mut picture).unwrap();
    picture
}

pub(super) fn largest_difference(a: &[u8], b: &[u8]) -> u8 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
fn the_shader_matches_two_cpu_decoders_for_every_sampling_and_target() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for format in [Rgba8Unorm, Rgba8UnormSrgb] {
        let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
        for [width, height] in [[64, 48], [37, 23], [1, 1]] {
            let noise: Vec<u8> = (0..width * height * 3).map(|_| random.u8(..)).collect();
            let colour =
                [Subsampling::S444, Subsampling::S422, Subsampling::S420, Subsampling::S440]
                    .map(|s| (PixelFormat::Rgb, 3, s));
            for (pixels, channels, sampling) in
                colour.into_iter().chain([(PixelFormat::Grayscale, 1, Subsampling::S444)])
            {
                let samples = &noise[..width * height * channels];
                let file = compress(samples, width, height, pixels, 90, sampling).unwrap();
                let mut planes = Planes::default();
                decode_jpeg(&file, None, &mut planes).unwrap();
                presenter.show(&DecodedFrame::whole(planes.clone()), Offset::default());
                let drawn = draw(&gpu, &mut presenter, format, [width as u32, height as u32]);
                let case = format!("{format:?} {width}x{height} {pixels:?} {sampling:?}");
                assert!(largest_difference(&drawn, &planes.to_rgb()) <= 2, "{case}");
                let reference = libjpeg_turbo_rs::decompress_to(&file, PixelFormat::Rgb).unwrap();
                assert!(largest_difference(&drawn, reference.as_bytes()) <= 4, "{case}");
            }
        }
    }
}

#[test]
fn the_shader_sums_plate_and_patch_as_replay_does_whatever_it_showed_before() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let (mut random, mut decoder) = (fastrand::Rng::with_seed(2), FrameDecoder::default());
    let kinds: [fn(RgbImage) -> Original; 2] =
        [Original::Faithful, |picture| Original::Compact(picture, 60)];
    let mut most_pieces = 0;
    for (format, kind, size) in [
        (Rgba8Unorm, kinds[0], [333, 301]),
        (Rgba8UnormSrgb, kinds[1], [333, 301]),
        (Rgba8Unorm, kinds[1], [384, 288]),
    ] {
        let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
        let empty = [0, 40].map(|pan| scenery(size, pan));
        let plates = empty.each_ref().map(|empty| backdrop(&kind(empty.clone())));
        for step in 0..16 {
            let at = step / 4 % 2;
            // Full colours overshoot, so the sum has to be clamped at the same point.
            let frame = kind((0..step % 4).fold(empty[at].clone(), |frame, _| {
                let square = [random.u32(..size[0]), random.u32(..size[1]), random.u32(4..50)];
                with_square(frame, square, [(); 3].map(|()| 255 * random.u8(..2)))
            }));
            let stored = if step % 5 == 0 {
                frame.into_stored().unwrap()
            } else {
                patch(&plates[at], &frame)
            };
            let decoded = decoder.picture(&stored).unwrap();
            most_pieces = most_pieces.max(decoded.pieces.len());
            presenter.show(&decoded, Offset::default());
            let drawn = draw(&gpu, &mut presenter, format, size);
            let largest = largest_difference(&drawn, &decoded.to_rgb());
            assert!(largest <= 2, "{format:?} {size:?}, step {step}: {largest}");

            // A sampler's rounding changes the opacity slightly, which shows where two very different colours
            // mix.
            let shift = Shift {
                by: [(); 2].map(|()| 0.1 * (random.f32() - 0.5)),
                paints_out: random.bool(),
            };
            let decoded = decoded.nudged(shift);
            presenter.show(&decoded, [1.0, 0.0, 0.0]);
            let drawn = draw(&gpu, &mut presenter, format, size);
            let largest = largest_difference(&drawn, &decoded.compose([1.0, 0.0, 0.0], &[]));
            assert!(largest <= 8, "{format:?} {size:?}, step {step}, shifted: {largest}");
        }
    }
    assert!(most_pieces > 1);
}

#[test]
fn a_shrunk_picture_has_its_patch() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let (mut presenter, empty) = (Presenter::new(&gpu, Rgba8Unorm), RgbImage::new(128, 128));
    let frame = Original::Faithful(with_square(empty.clone(), [32, 64, 32], [200; 3]));
    let stored = patch(&backdrop(&Original::Faithful(empty)), &frame);
    for (by, square) in [([0.0; 2], [8, 16, 8]), ([0.125, -0.0625], [12, 14, 8])] {
        let decoded = FrameDecoder::default().picture(&stored).unwrap();
        presenter.show(&decoded.nudged(Shift { by, paints_out: false }), [1.0, 0.0, 0.0]);
        let wanted = with_square(RgbImage::new(32, 32), square, [200; 3]);
        assert!(
            largest_difference(&draw(&gpu, &mut presenter, Rgba8Unorm, [32, 32]), &wanted) <= 2
        );
    }
}

#[test]
fn the_picture_is_letterboxed_in_black_at_any_size() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    presenter.show(&DecodedFrame::whole(Planes::grey(16, 9, vec![200; 16 * 9])), Offset::default());
    for (target, area) in [
        ([64, 36], [0, 0, 64, 36]),
        ([100, 18], [34, 0, 32, 18]),
        ([32, 51], [0, 16, 32, 18]),
        ([1, 5], [0, 2, 1, 1]),
    ] {
        let PixelRect { left, top, width, height } = PixelRect::whole(target).letterbox([16, 9]);
        assert_eq!([left, top, width, height], area);
        for (x, y, pixel) in draw(&gpu, &mut presenter, Rgba8Unorm, target).enumerate_pixels() {
            let inside = (left..left + width).contains(&x) && (top..top + height).contains(&y);
            assert_eq!(pixel.0, [if inside { 200 } else { 0 }; 3], "{target:?} at {x},{y}");
        }
    }
}

#[test]
fn a_shrunk_picture_keeps_its_thin_lines() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    let lines = (0..64 * 64).map(|at| if at % 4 == 0 { 240 } else { 0 }).collect();
    presenter.show(&DecodedFrame::whole(Planes::grey(64, 64, lines)), Offset::default());
    let drawn = draw(&gpu, &mut presenter, Rgba8Unorm, [16, 16]);
    assert!(largest_difference(&drawn, &[60; 16 * 16 * 3]) <= 1);
}
