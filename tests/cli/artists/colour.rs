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
fn an_icc_profile_is_applied_in_each_format_and_a_damaged_one_is_refused() {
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
    assert_has(&refusal_of(&workspace, "b.jpg"), "its colour profile cannot be applied");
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
    workspace.write("a.png", png_with(p3, &[(b"cICP", vec![10, 17, 0, 1])]));
    assert_has(&refusal_of(&workspace, "a.png"), "its cICP chunk cannot be applied");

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
    ffmpeg(&workspace, "-i a.png -vf format=yuv444p,setparams=color_trc=log100 -c:v ffv1 a.mkv");
    assert_has(&refused(&workspace, &one_scene("clip = 'a.mkv'")), "export it as BT.709");

    RgbImage::from_pixel(16, 16, Rgb(RED_IN_ADOBE)).save(workspace.path("a.png")).unwrap();
    ffmpeg(&workspace, "-i a.png -c:v qtrle a.mov");
    workspace
        .write("a.mov", with_profile(&workspace.files("")["a.mov"], ColorProfile::new_adobe_rgb()));
    assert_colour(&told(&workspace, "clip = 'a.mov'").0[0], (9, 9), RED);
}

/// Adds a `colr` box to a QuickTime Animation movie whose header comes last, as ffmpeg writes it.
#[cfg(target_os = "linux")]
fn with_profile(movie: &[u8], profile: ColorProfile) -> Vec<u8> {
    let profile = profile.encode().unwrap();
    let added = [&(12 + profile.len() as u32).to_be_bytes()[..], b"colrprof", &profile].concat();
    let mut grown = movie.to_vec();
    let mut start = 0;
    let mut end = 0;
    for name in [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"rle "] {
        start += movie[start..].windows(4).position(|bytes| bytes == name).unwrap() - 4;
        let size = u32::from_be_bytes(*movie[start..].first_chunk().unwrap());
        grown[start..][..4].copy_from_slice(&(size + added.len() as u32).to_be_bytes());
        end = start + size as usize;
    }
    [&grown[..end], &added, &grown[end..]].concat()
}

/// A press on which each ink takes an equal share of the paper's lightness, and gives no hue.
fn grey_press() -> Vec<u8> {
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    let lab = |inks: u16| [0xff00 / 4 * (4 - inks.count_ones() as u16), 0x8000, 0x8000];
    let corners = Vec::from_iter((0..16).flat_map(lab).flat_map(u16::to_be_bytes));
    let identity = words(&[1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 16]);
    let ramps = |count| [0, 0, 255, 255].repeat(count);
    let table = [
        &b"mft2\0\0\0\0\x04\x03\x02\0"[..],
        &identity,
        &[0, 2, 0, 2],
        &ramps(4),
        &corners,
        &ramps(3),
    ]
    .concat();
    let length = table.len() as u32;
    let date = b"\x07\xe4\0\x01\0\x01\0\0\0\0\0\0";
    let white = words(&[63_190, 65_536, 54_061]);
    let mut header = [
        &words(&[144 + length, 0, 0x0210_0000])[..],
        b"prtrCMYKLab ",
        date,
        b"acsp",
        &[0; 28],
        &white,
    ]
    .concat();
    header.resize(128, 0);
    [&header[..], &words(&[1]), b"A2B0", &words(&[144, length]), &table].concat()
}

#[test]
fn a_cmyk_tiff_is_converted_by_its_profile() {
    use tiff::encoder::{TiffEncoder, colortype::CMYK8};
    let workspace = Workspace::new();
    let mut file =
        TiffEncoder::new(std::fs::File::create(workspace.path("a.tif")).unwrap()).unwrap();
    let mut image = file.new_image::<CMYK8>(16, 8).unwrap();
    image.encoder().write_tag(tiff::tags::Tag::IccProfile, &grey_press()[..]).unwrap();
    image.encoder().write_tag(tiff::tags::Tag::Orientation, 6_u16).unwrap();
    image.write_data(&[255, 255, 0, 0].repeat(16 * 8)).unwrap();
    let (picture, said) = imported(&workspace, "a.tif", "");
    // Two inks leave a lightness of 50, where the plain formula would give pure blue.
    assert_colour(&picture, (4, 4), [119; 3]);
    assert!(picture.dimensions() == (8, 16) && !said.contains("warning"), "{said}");
}
