//! Every kind of image file, through `import` and `replay --frames`.

use std::io::Cursor;

use image::{
    DynamicImage, ImageEncoder, ImageFormat, Rgb, RgbImage, Rgba, Rgba32FImage, RgbaImage,
};
use libjpeg_turbo_rs::{ColorSpace, Encoder, PixelFormat, Subsampling};

use crate::support::*;

/// The picture that the file replays as, the stored JPEG, and what `import` said.
fn through_a_pack(file: &[u8]) -> (RgbImage, Vec<u8>, String) {
    let workspace = Workspace::new();
    workspace.write("frame", file);
    let messages = workspace.import("state,frame,on_none\na,frame,a\n").stderr;
    workspace.replay("", "--frames out");
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    (workspace.image("out/000000.png"), pack.jpeg(pack.start()).unwrap().unwrap(), messages)
}

fn decoded(jpeg: &[u8]) -> RgbImage {
    let image = libjpeg_turbo_rs::decompress_to(jpeg, PixelFormat::Rgb).unwrap();
    RgbImage::from_raw(image.width as u32, image.height as u32, image.into_vec()).unwrap()
}

fn saved(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn is_baseline(jpeg: &[u8]) -> bool {
    let info = libjpeg_turbo_rs::probe(jpeg).unwrap();
    !info.progressive && !info.arithmetic && !info.lossless
}

fn exif(orientation: u8) -> Vec<u8> {
    [b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0", &[orientation][..], &[0; 6]].concat()
}

#[test]
fn ordinary_jpegs_keep_their_exact_pixels_as_baseline() {
    let image = gradient(53, 35);
    let mut files =
        vec![encoder(&image).grayscale_from_color(true).progressive(true).encode().unwrap()];
    for sampling in [Subsampling::S444, Subsampling::S422, Subsampling::S420, Subsampling::S440] {
        let plain = || encoder(&image).subsampling(sampling);
        files.extend(
            [plain(), plain().progressive(true), plain().arithmetic(true), plain().restart_rows(1)]
                .map(|e| e.encode().unwrap()),
        );
    }
    for (case, file) in files.iter().enumerate() {
        let (replayed, stored, messages) = through_a_pack(file);
        assert!(replayed == decoded(file) && decoded(&stored) == replayed, "case {case}");
        assert!(is_baseline(&stored) && !messages.contains("converted"), "case {case}");
    }
}

#[test]
fn motion_jpeg_with_no_huffman_tables_keeps_its_pixels() {
    let file = encoder(&gradient(40, 24)).encode().unwrap();
    let find = |marker: u8| file.windows(2).position(|pair| pair == [0xFF, marker]).unwrap();
    let bare = [&file[..find(0xC4)], &file[find(0xDA)..]].concat();
    assert!(through_a_pack(&bare).0 == decoded(&file));
}

#[test]
fn other_jpegs_are_converted_with_a_notice() {
    let image = gradient(53, 35);
    let inks: Vec<u8> =
        image.pixels().flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 255]).collect();
    let cmyk = Encoder::new(&inks, 53, 35, PixelFormat::Cmyk)
        .quality(98)
        .subsampling(Subsampling::S444)
        .encode()
        .unwrap();
    let rgb = encoder(&image)
        .quality(98)
        .colorspace(ColorSpace::Rgb)
        .subsampling(Subsampling::S444)
        .encode()
        .unwrap();
    let odd = encoder(&image).subsampling(Subsampling::S411).encode().unwrap();
    let lossless = encoder(&image).lossless(true).encode().unwrap();
    for (file, expected, reason) in [
        (&cmyk, &image, "CMYK JPEG"),
        (&rgb, &image, "RGB JPEG"),
        (&odd, &decoded(&odd), "unusual chroma sampling"),
        (&lossless, &image, "lossless JPEG"),
    ] {
        let (replayed, stored, messages) = through_a_pack(file);
        assert!(psnr(&replayed, expected) > 38.0 && is_baseline(&stored), "{reason}");
        assert_has(&messages, &format!("{reason}, converted"));
    }
}

#[test]
fn every_exif_orientation_comes_out_upright() {
    let image = gradient(48, 32);
    for orientation in 1..=8 {
        let file = encoder(&image).exif_data(&exif(orientation)).encode().unwrap();
        let expected = libjpeg_turbo_rs::decompress_to(&file, PixelFormat::Rgb)
            .unwrap()
            .apply_orientation_value(orientation);
        let expected =
            RgbImage::from_raw(expected.width as u32, expected.height as u32, expected.into_vec())
                .unwrap();
        let (replayed, _, messages) = through_a_pack(&file);
        assert!(psnr(&replayed, &expected) > 39.0, "orientation {orientation}");
        assert_eq!(messages.contains("Exif"), orientation > 1);
    }
}

#[test]
fn png_tiff_and_webp_come_in_at_high_quality_even_as_noise() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise = RgbImage::from_fn(32, 32, |_, _| Rgb([(); 3].map(|()| random.u8(..))));
    for image in [gradient(53, 35), noise] {
        let deep = DynamicImage::from(image.clone()).into_rgb16();
        let files = [ImageFormat::Png, ImageFormat::Tiff, ImageFormat::WebP]
            .map(|format| saved(image.clone(), format));
        for file in files.iter().chain([&saved(deep, ImageFormat::Png)]) {
            assert!(psnr(&through_a_pack(file).0, &image) >= 40.0);
        }
    }
}

#[test]
fn alpha_goes_over_black_and_exr_is_linear() {
    let png = saved(RgbaImage::from_pixel(8, 8, Rgba([255, 100, 0, 128])), ImageFormat::Png);
    assert!(is_near(through_a_pack(&png).0.get_pixel(4, 4), [128, 50, 0]));
    let exr =
        saved(Rgba32FImage::from_pixel(8, 8, Rgba([0.18, 0.5, 7.0, 0.5])), ImageFormat::OpenExr);
    assert!(is_near(through_a_pack(&exr).0.get_pixel(4, 4), [118, 188, 255]));
}

#[test]
fn a_foreign_colour_profile_gets_one_notice_for_all_its_frames() {
    let workspace = Workspace::new();
    let [srgb, p3] = [moxcms::ColorProfile::new_srgb(), moxcms::ColorProfile::new_display_p3()]
        .map(|p| p.encode().unwrap());
    workspace.write("a.jpg", encoder(&gradient(8, 8)).icc_profile(&srgb).encode().unwrap());
    workspace.write("b.jpg", encoder(&gradient(9, 8)).icc_profile(&p3).encode().unwrap());
    let mut png = Vec::new();
    let mut writer = image::codecs::png::PngEncoder::new(&mut png);
    writer.set_icc_profile(p3).unwrap();
    gradient(8, 8).write_with_encoder(writer).unwrap();
    workspace.write("c.png", png);
    let messages =
        workspace.import("state,frame,on_none\na,a.jpg,b\nb,b.jpg,c\nc,c.png,a\n").stderr;
    assert_eq!(messages.matches("not sRGB").count(), 1);
    assert_has(&messages, "note: \"b.jpg\" and 1 other frame: the colours were not sRGB");
}

#[test]
fn equal_frames_are_stored_once_and_in_the_order_of_play() {
    let workspace = Workspace::new();
    let image = gradient(16, 16);
    workspace.write("a.jpg", encoder(&image).comment("Monday").encode().unwrap());
    workspace.write("twin.jpg", encoder(&image).comment("Tuesday").encode().unwrap());
    workspace.write("side.jpg", flat_jpeg([0, 0, 200]));
    workspace.write("next.jpg", flat_jpeg([0, 200, 0]));
    workspace.import("state,frame,on_none,on_left\na,a.jpg,next,side\nside,side.jpg,a\ntwin,twin.jpg,a\nnext,next.jpg,twin\n");
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    let jpegs: Vec<Vec<u8>> =
        pack.states().map(|state| pack.jpeg(state).unwrap().unwrap()).collect();
    assert_eq!(
        workspace.files("game.muto")["tiers/main/00000001.shard"],
        [&jpegs[0][..], &jpegs[3], &jpegs[1]].concat()
    );
}

#[test]
fn bad_images_are_all_named_with_their_cause() {
    let workspace = Workspace::new();
    let image = gradient(200, 120);
    let (baseline, progressive) =
        (encoder(&image).encode().unwrap(), encoder(&image).progressive(true).encode().unwrap());
    let cut = |file: &[u8], end: &[u8]| [&file[..file.len() * 2 / 3], end].concat();
    let files = [
        (cut(&baseline, b""), "truncated"),
        (cut(&baseline, b"\xFF\xD9"), "truncated"),
        (cut(&progressive, b""), "truncated"),
        (cut(&progressive, b"\xFF\xD9"), "truncated"),
        (cut(&saved(image, ImageFormat::Png), b""), "the PNG cannot be read"),
        (Vec::new(), "the file is empty"),
        (b"hello".to_vec(), "not a JPEG, PNG, TIFF, WebP or EXR"),
        (saved(RgbImage::new(8193, 1), ImageFormat::Png), "8193x1 is past the limit"),
        (encoder(&RgbImage::new(1, 9000)).encode().unwrap(), "1x9000 is past the limit"),
    ];
    let mut table = String::from("state,frame,on_none\n");
    for (at, (bytes, _)) in files.iter().enumerate() {
        workspace.write(&format!("{at}.img"), bytes);
        table += &format!("s{at},{at}.img,s0\n");
    }
    workspace.write("t.csv", table);
    let messages = workspace.fail("import t.csv -o game.muto");
    assert_eq!(messages.lines().count(), 1 + files.len(), "{messages}");
    for (at, (line, (_, cause))) in messages.lines().skip(1).zip(files).enumerate() {
        assert_has(line, &format!("t.csv: line {}, column 2 (frame): \"{at}.img\": ", at + 2));
        assert_has(line, cause);
    }
    assert!(!workspace.path("game.muto").exists());
}

#[test]
fn damaged_images_never_crash_the_importer() {
    let workspace = Workspace::new();
    let image = gradient(24, 16);
    let mut files = [
        ImageFormat::Png,
        ImageFormat::Tiff,
        ImageFormat::WebP,
        ImageFormat::Gif,
        ImageFormat::Bmp,
        ImageFormat::Tga,
    ]
    .map(|format| saved(image.clone(), format))
    .to_vec();
    files.push(saved(DynamicImage::from(image.clone()).into_rgb32f(), ImageFormat::OpenExr));
    let jpeg = || encoder(&image);
    files.extend(
        [
            jpeg(),
            jpeg().progressive(true),
            jpeg().arithmetic(true),
            jpeg().subsampling(Subsampling::S411),
        ]
        .map(|e| e.encode().unwrap()),
    );
    let mut random = fastrand::Rng::with_seed(1);
    let mut table = String::from("state,frame,on_none\n");
    for case in 0..1600 {
        let mut bytes = files[case % files.len()].clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        workspace.write(&format!("{case}.img"), bytes);
        table += &format!("s{case},{case}.img,s0\n");
    }
    workspace.write("t.csv", table);
    let messages = workspace.fail("import t.csv -o game.muto");
    assert!(!messages.contains("panicked"), "{messages}");
    assert_has(&messages, "faults, so no pack was written");
}

#[test]
fn a_jpeg_cut_anywhere_is_refused_even_with_an_end_marker_added() {
    let workspace = Workspace::new();
    let image = gradient(120, 80);
    let jpeg = || encoder(&image);
    let mut table = String::from("state,frame,on_none\n");
    let mut count = 0;
    for file in
        [jpeg(), jpeg().restart_rows(1), jpeg().progressive(true)].map(|e| e.encode().unwrap())
    {
        for length in (2..file.len() - 8).step_by(7) {
            workspace.write(&format!("{count}.jpg"), [&file[..length], b"\xFF\xD9"].concat());
            table += &format!("s{count},{count}.jpg,s0\n");
            count += 1;
        }
    }
    workspace.write("t.csv", table);
    let messages = workspace.fail("import t.csv -o game.muto");
    assert_has(
        messages.lines().find(|line| line.starts_with("error")).unwrap(),
        &format!("has {count} faults"),
    );
}

#[test]
fn premultiplied_and_big_tiffs_grey_exr_and_linear_png() {
    use tiff::encoder::{TiffEncoder, colortype};

    let mut big = Cursor::new(Vec::new());
    let mut writer = TiffEncoder::new_big(&mut big).unwrap();
    let mut image = writer.new_image::<colortype::RGBA8>(8, 8).unwrap();
    image.encoder().write_tag(tiff::tags::Tag::ExtraSamples, &[1u16][..]).unwrap();
    image.write_data(&[100, 50, 0, 128].repeat(64)).unwrap();
    assert!(is_near(through_a_pack(big.get_ref()).0.get_pixel(4, 4), [100, 50, 0]));

    use exr::prelude::{Image, SpecificChannels, WritableImage};
    let mut grey = Cursor::new(Vec::new());
    let luminance = SpecificChannels::build().with_channel("Y").with_pixel_fn(|_| (0.18f32,));
    Image::from_channels((8, 8), luminance).write().to_buffered(&mut grey).unwrap();
    assert!(is_near(through_a_pack(grey.get_ref()).0.get_pixel(4, 4), [118; 3]));

    let png = saved(gradient(8, 8), ImageFormat::Png);
    for (gamma, is_foreign) in [(45_455u32, false), (100_000, true)] {
        let chunk = [*b"gAMA", gamma.to_be_bytes()].concat();
        let file = [
            &png[..33],
            &4u32.to_be_bytes(),
            &chunk,
            &crc32fast::hash(&chunk).to_be_bytes(),
            &png[33..],
        ]
        .concat();
        assert_eq!(through_a_pack(&file).2.contains("not sRGB"), is_foreign);
    }
}
