//! The expected colours are worked out from the standards' own matrices and curves.

use image::{ImageEncoder, Rgb, RgbImage};
use moxcms::ColorProfile;

use super::*;

/// sRGB's (220, 40, 40), in Display P3 and in Adobe RGB.
const RED: [u8; 3] = [220, 40, 40];
const RED_IN_P3: [u8; 3] = [202, 60, 51];
const RED_IN_ADOBE: [u8; 3] = [189, 44, 44];

fn png_with(colour: [u16; 3], chunks: &[(&[u8; 4], Vec<u8>)]) -> Vec<u8> {
    let mut plain = std::io::Cursor::new(Vec::new());
    let image = image::ImageBuffer::from_pixel(8, 8, Rgb(colour));
    image.write_to(&mut plain, image::ImageFormat::Png).unwrap();
    let chunk = |(name, body): &(&[u8; 4], Vec<u8>)| {
        let named = [&name[..], body].concat();
        [&(body.len() as u32).to_be_bytes(), &named[..], &crc32fast::hash(&named).to_be_bytes()]
            .concat()
    };
    let (head, rest) = plain.get_ref().split_at(33);
    [head, &Vec::from_iter(chunks.iter().flat_map(chunk)), rest].concat()
}

#[test]
fn an_icc_profile_is_applied_in_each_format_and_a_damaged_one_is_warned_of() {
    let workspace = Workspace::new();
    for (profile, stored) in
        [(ColorProfile::new_display_p3(), RED_IN_P3), (ColorProfile::new_adobe_rgb(), RED_IN_ADOBE)]
    {
        let (profile, image) = (profile.encode().unwrap(), RgbImage::from_pixel(8, 8, Rgb(stored)));
        workspace
            .write("a.jpg", encoder(&image).quality(98).icc_profile(&profile).encode().unwrap());
        macro_rules! save {
            ($name:literal, $new:path) => {
                let mut writer = $new(std::fs::File::create(workspace.path($name)).unwrap());
                writer.set_icc_profile(profile.clone()).unwrap();
                image.write_with_encoder(writer).unwrap();
            };
        }
        save!("a.png", image::codecs::png::PngEncoder::new);
        save!("a.tif", image::codecs::tiff::TiffEncoder::new);
        save!("a.webp", image::codecs::webp::WebPEncoder::new_lossless);
        for file in ["a.jpg", "a.png", "a.tif", "a.webp"] {
            let (picture, said) = imported(&workspace, file, "");
            assert!(
                is_near(&picture[(4, 4)], RED) && !said.contains("warning"),
                "{file}: {:?} {said}",
                picture[(4, 4)]
            );
        }
    }
    workspace.write("b.jpg", encoder(&gradient(8, 8)).icc_profile(b"no profile").encode().unwrap());
    assert_has(
        &imported(&workspace, "b.jpg", "").1,
        "warning: \"b.jpg\": its colour profile cannot be applied",
    );
}

#[test]
fn a_pngs_own_chunks_are_honoured_and_hdr_is_tone_mapped() {
    let workspace = Workspace::new();
    let shown = |colour: [u16; 3], chunks: &[(&[u8; 4], Vec<u8>)]| {
        workspace.write("a.png", png_with(colour, chunks));
        imported(&workspace, "a.png", "")
    };
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    let p3 = RED_IN_P3.map(|value| 257 * u16::from(value));
    let primaries = words(&[31_270, 32_900, 68_000, 32_000, 26_500, 69_000, 15_000, 6000]);
    assert_colour(&shown(p3, &[(b"cICP", vec![12, 13, 0, 1])]).0, (4, 4), RED);
    assert_colour(&shown(p3, &[(b"cHRM", primaries), (b"gAMA", words(&[45_455]))]).0, (4, 4), RED);
    assert_colour(&shown([11_796; 3], &[(b"gAMA", words(&[100_000]))]).0, (4, 4), [118; 3]);
    assert_has(
        &shown(p3, &[(b"cICP", vec![10, 17, 0, 1])]).1,
        "warning: \"a.png\": its cICP chunk",
    );

    // BT.2408's levels for an 18% grey card, which is 26 nits, for paper white, and then brighter ones.
    for (transfer, levels) in [(16, [0.38, 0.58, 0.66, 0.75]), (18, [0.38, 0.75, 0.87, 1.0])] {
        let greys = levels.map(|level| {
            let (picture, said) =
                shown([(level * 65_535.0) as u16; 3], &[(b"cICP", vec![9, transfer, 0, 1])]);
            assert_has(&said, "note: \"a.png\": HDR, tone-mapped");
            picture[(4, 4)][1]
        });
        assert!(
            greys[0].abs_diff(100) <= 3 && greys[1] > 215 && greys.is_sorted_by(|a, b| a < b),
            "{greys:?}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_videos_tags_are_honoured() {
    let workspace = Workspace::new();
    // The second is sRGB's (150, 40, 40) with white at 203 nits, which lies below the knee of the tone curve.
    for (stored, tags, wanted) in [
        (RED_IN_P3.map(|value| 257 * u16::from(value)), "smpte432:color_trc=iec61966-2-1", RED),
        ([27_546, 18_684, 16_471], "bt2020:color_trc=smpte2084", [150, 40, 40]),
    ] {
        workspace.write("a.png", png_with(stored, &[]));
        let filter = format!(
            "scale=64:36:out_color_matrix=bt2020:flags=accurate_rnd,format=yuv444p10le,setparams=colorspace=bt2020nc:color_primaries={tags}"
        );
        ffmpeg(&workspace, &format!("-i a.png -vf {filter} -c:v ffv1 a.mkv"));
        let (pictures, said) = told(&workspace, "clip = 'a.mkv'");
        assert_colour(&pictures[0], (9, 9), wanted);
        assert_eq!(said.contains("HDR, tone-mapped"), tags.contains("2084"));
    }
}
