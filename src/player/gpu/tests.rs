//! The shader against the processor's decode. These need an adapter; a software one will do.

use image::RgbImage;
use libjpeg_turbo_rs::{PixelFormat, Subsampling};
use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

use super::device::{Gpu, black_pass};
use super::presenter::Presenter;
use super::rect::letterbox;
use super::{PixelRect, Readback};
use crate::playback::PictureSink;
use crate::playback::decode::decode_frame;
use crate::playback::planes::Planes;

fn draw(
    gpu: &Gpu,
    presenter: &Presenter,
    format: wgpu::TextureFormat,
    [width, height]: [u32; 2],
) -> RgbImage {
    let target = super::target(&gpu.device, [width, height], format);
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    presenter.draw(&mut black_pass(&mut encoder, &target), PixelRect::whole([width, height]));
    let readback =
        Readback::new(gpu, &mut encoder, target.texture(), PixelRect::whole([width, height]));
    gpu.queue.submit([encoder.finish()]);
    gpu.wait().unwrap();
    let mut picture = RgbImage::new(width, height);
    readback.paste_into(&mut picture).unwrap();
    picture
}

fn largest_difference(a: &[u8], b: &[u8]) -> u8 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
fn the_shader_matches_two_cpu_decoders_for_every_sampling_and_target() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for format in [Rgba8Unorm, Rgba8UnormSrgb] {
        let mut presenter = Presenter::new(&gpu, format);
        for [width, height] in [[64, 48], [37, 23], [1, 1]] {
            let noise: Vec<u8> = (0..width * height * 3).map(|_| random.u8(..)).collect();
            let colour =
                [Subsampling::S444, Subsampling::S422, Subsampling::S420, Subsampling::S440]
                    .map(|s| (PixelFormat::Rgb, 3, s));
            for (pixels, channels, sampling) in
                colour.into_iter().chain([(PixelFormat::Grayscale, 1, Subsampling::S444)])
            {
                let file = libjpeg_turbo_rs::compress(
                    &noise[..width * height * channels],
                    width,
                    height,
                    pixels,
                    90,
                    sampling,
                )
                .unwrap();
                let mut planes = Planes::default();
                decode_frame(&file, None, &mut planes).unwrap();
                presenter.show(&planes);
                let drawn = draw(&gpu, &presenter, format, [width as u32, height as u32]);
                let case = format!("{format:?} {width}x{height} {pixels:?} {sampling:?}");
                assert!(largest_difference(&drawn, &planes.to_rgb()) <= 2, "{case}");
                let reference = libjpeg_turbo_rs::decompress_to(&file, PixelFormat::Rgb).unwrap();
                assert!(largest_difference(&drawn, reference.as_bytes()) <= 4, "{case}");
            }
        }
    }
}

#[test]
fn the_picture_is_letterboxed_in_black_at_any_size() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    presenter.show(&Planes::grey(16, 9, vec![200; 16 * 9]));
    for (target, area) in [
        ([64, 36], [0, 0, 64, 36]),
        ([100, 18], [34, 0, 32, 18]),
        ([32, 51], [0, 16, 32, 18]),
        ([1, 5], [0, 2, 1, 1]),
    ] {
        assert_eq!(letterbox([16, 9], target), area);
        for (x, y, pixel) in draw(&gpu, &presenter, Rgba8Unorm, target).enumerate_pixels() {
            let inside = (area[0]..area[0] + area[2]).contains(&x)
                && (area[1]..area[1] + area[3]).contains(&y);
            assert_eq!(pixel.0, [if inside { 200 } else { 0 }; 3], "{target:?} at {x},{y}");
        }
    }
}

#[test]
fn a_shrunk_picture_keeps_its_thin_lines() {
    let gpu = Gpu::offscreen(Ok).unwrap();
    let mut presenter = Presenter::new(&gpu, Rgba8Unorm);
    let lines = (0..64 * 64).map(|at| if at % 4 == 0 { 240 } else { 0 }).collect();
    presenter.show(&Planes::grey(64, 64, lines));
    assert!(
        largest_difference(&draw(&gpu, &presenter, Rgba8Unorm, [16, 16]), &[60; 16 * 16 * 3]) <= 1
    );
}
