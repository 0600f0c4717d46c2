//! Tests of the readers of depths and figures.

use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage};
use image::{GrayAlphaImage, GrayImage, ImageBuffer, LumaA, Rgba};
use png::{BitDepth, ColorType};

use super::*;

/// Each file in this folder holds `DISTANCES`, and is named after the library that wrote it.
const DEPTHS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/depths");
const DISTANCES: [f32; 6] = [0.5, 2.0, 3.25, 40.0, 1000.0, 6.0];

fn refusal(path: &Path) -> String {
    format!("{:#}", depth(path).err().expect("the file must be refused"))
}

#[test]
fn depth_is_read_as_each_library_writes_it_and_damage_never_panics() {
    let folder = tempfile::tempdir().unwrap();
    let misnamed = folder.path().join("depth.jpg");
    let mut random = fastrand::Rng::with_seed(1);
    let files = Vec::from_iter(std::fs::read_dir(DEPTHS).unwrap().map(|it| it.unwrap().path()));
    assert_eq!(files.len(), 11);
    for file in files {
        let bytes = std::fs::read(&file).unwrap();
        std::fs::write(&misnamed, &bytes).unwrap();
        let read = depth(&misnamed).unwrap_or_else(|error| panic!("{file:?}: {error:#}"));
        assert_eq!((read.size, &read.values[..]), ([3, 2], &DISTANCES[..]), "{file:?}");
        for _ in 0..20 {
            std::fs::write(&misnamed, &bytes[..random.usize(..bytes.len())]).unwrap();
            assert!(depth(&misnamed).map_or(true, |read| read.values == DISTANCES), "{file:?}");
        }
    }
}

#[test]
fn the_depth_of_an_exr_is_its_only_channel_or_the_one_named_as_depth() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("depth");
    let write = |depth: &str, samples: FlatSamples, others: &[&str]| {
        let other = |name: &&str| AnyChannel::new(*name, FlatSamples::F32(vec![9.0; 6]));
        let channels = others.iter().map(other).chain([AnyChannel::new(depth, samples)]);
        let image = Image::from_channels((3, 2), AnyChannels::sort(channels.collect()));
        image.write().to_file(&path).unwrap();
    };
    let floats = || FlatSamples::F32(DISTANCES.to_vec());
    for (name, others) in [
        ("metres", &[][..]),
        ("Z", &["R", "G", "B", "A"]),
        ("View.Depth.Z", &["View.Combined.R", "View.Normal.Z"]),
    ] {
        write(name, floats(), others);
        assert_eq!(depth(&path).unwrap().values, DISTANCES, "{name}");
    }
    write("near", floats(), &["far"]);
    assert!(refusal(&path).contains("none of its channels is named as depth"));
    write("Z", FlatSamples::U32(vec![1; 6]), &[]);
    assert!(refusal(&path).contains("whole numbers"));
}

#[test]
fn depth_of_eight_bits_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (name, cause) in [("a.tiff", "whole numbers"), ("a.png", "not a TIFF or an EXR")] {
        let path = folder.path().join(name);
        GrayImage::new(3, 2).save(&path).unwrap();
        assert!(refusal(&path).contains(cause), "{}", refusal(&path));
    }
}

#[test]
fn every_kind_of_png_gives_a_figure_with_straight_alpha() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figure.png");
    let read = || with_alpha(&path, &mut Vec::new()).unwrap()[(0, 0)].0;
    let deep = Rgba([200_u16, 100, 50, 64].map(|value| value * 257));
    ImageBuffer::from_pixel(1, 1, deep).save(&path).unwrap();
    assert_eq!(read(), [200, 100, 50, 64]);
    GrayAlphaImage::from_pixel(1, 1, LumaA([200, 64])).save(&path).unwrap();
    assert_eq!(read(), [200, 200, 200, 64]);
    let mut encoder = png::Encoder::new(std::fs::File::create(&path).unwrap(), 1, 1);
    encoder.set_color(ColorType::Indexed);
    encoder.set_depth(BitDepth::Eight);
    encoder.set_palette(vec![200, 100, 50]);
    encoder.set_trns(vec![64]);
    encoder.write_header().unwrap().write_image_data(&[0]).unwrap();
    assert_eq!(read(), [200, 100, 50, 64]);
}
