use image::codecs::gif::GifEncoder;
use image::{Delay, Frame, Rgba, RgbaImage};

use super::*;

/// Picture n is the grey 10 n + 10.
pub(super) fn counting(rate: &str, pictures: u32) -> String {
    format!(
        "-f lavfi -i color=s=32x16:r={rate},trim=end_frame={pictures},format=rgb24,geq=r=10*N+10:g=10*N+10:b=10*N+10"
    )
}

fn distinct(pictures: &[RgbImage]) -> Vec<u8> {
    let mut greys = greys(pictures);
    greys.dedup();
    greys
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn every_picture_appears_and_the_first_and_last_do_at_any_rate() {
    let workspace = Workspace::new();
    let all = Vec::from_iter((10..=120).step_by(10));
    for (file, codec) in [("a.mp4", "-crf 1"), ("a.webm", "-lossless 1"), ("a.avi", "-c:v ffv1")] {
        for (rate, ticks) in [("1", 360), ("24", 15), ("30000/1001", 12), ("60", 6), ("120", 3)] {
            ffmpeg(&workspace, &format!("{} -pix_fmt yuv420p {codec} {file}", counting(rate, 12)));
            let (pictures, said) = told(&workspace, &format!("clip = '{file}'"));
            let seen = distinct(&pictures);
            assert_eq!(
                (pictures.len(), seen[0], seen[seen.len() - 1]),
                (ticks, 10, 120),
                "{file} at {rate}"
            );
            assert_eq!(
                [seen == all, !said.contains("come too fast")],
                [ticks >= 12; 2],
                "{file} at {rate}"
            );
        }
    }
    for order in ["-bf 0", "-bf 2"] {
        ffmpeg(&workspace, &format!("{} -c:v mpeg2video -q:v 1 {order} a.mpg", counting("30", 12)));
        assert_eq!(greys(&told(&workspace, "clip = 'a.mpg'").0), all, "{order}");
    }
    // In bursts of three, as a screen capture has them.
    let bursts =
        "-vf settb=1/1000,setpts=300*floor(N/3)+8*N -fps_mode passthrough -enc_time_base 1:1000";
    for (file, codec) in [("b.mp4", "-crf 1 -bf 0"), ("b.mkv", "-c:v ffv1")] {
        ffmpeg(
            &workspace,
            &format!("{} {bursts} -pix_fmt yuv420p {codec} {file}", counting("30", 12)),
        );
        assert_eq!(distinct(&told(&workspace, &format!("clip = '{file}'")).0), all, "{file}");
    }
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_clip_lasts_as_long_as_its_sound_with_its_last_picture_held() {
    let workspace = Workspace::new();
    ffmpeg(
        &workspace,
        &format!(
            "{} -f lavfi -i sine=1000:r=48000:d=2 -lossless 1 -pix_fmt yuv420p a.webm",
            counting("30", 19)
        ),
    );
    let pictures = told(&workspace, "clip = 'a.webm'").0;
    assert_eq!(
        (pictures.len(), &greys(&pictures)[17..]),
        (60, &[&[180][..], &[190; 42]].concat()[..])
    );
    assert!(level_at(&workspace.read_wav("out.wav")[0][86_400..91_200], 1000.0) > 0.1);
    assert_eq!(greys(&told(&workspace, "clip = 'a.webm'\nin = 1.9\nout = 2").0), [190; 3]);
}

#[test]
fn an_animated_image_is_a_clip_and_is_refused_as_one_frame() {
    let workspace = Workspace::new();
    let frame = |(grey, milliseconds)| {
        let image = RgbaImage::from_pixel(16, 8, Rgba([grey, grey, grey, 255]));
        Frame::from_parts(image, 0, 0, Delay::from_numer_denom_ms(milliseconds, 1))
    };
    let file = std::fs::File::create(workspace.path("a.gif")).unwrap();
    GifEncoder::new(file).encode_frames([(40, 70), (80, 0), (120, 130)].map(frame)).unwrap();
    assert_eq!(
        greys(&told(&workspace, "clip = 'a.gif'").0),
        [40, 40, 80, 80, 80, 120, 120, 120, 120]
    );
    assert_has(&refusal_of(&workspace, "a.gif"), "it is animated");
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn animated_png_and_webp_are_clips_and_dpx_is_an_image() {
    let workspace = Workspace::new();
    for (options, clip) in [
        ("-f apng a.png", "a.png"),
        ("-c:v libwebp_anim -lossless 1 a.webp", "a.webp"),
        ("-pix_fmt gbrp10le a%d.dpx", "a#.dpx"),
        ("-pix_fmt rgb48be b%d.dpx", "b#.dpx"),
        ("a%d.tga", "a#.tga"),
    ] {
        ffmpeg(&workspace, &format!("{} {options}", counting("10", 3)));
        let rate = if clip.contains('#') { "clip_fps = 10" } else { "" };
        let pictures = told(&workspace, &format!("clip = '{clip}'\n{rate}")).0;
        assert_eq!(greys(&pictures), [[10; 3], [20; 3], [30; 3]].concat(), "{clip}");
    }
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn alpha_goes_over_black_premultiplied_or_not() {
    let workspace = Workspace::new();
    let save = |thirds: [[u8; 4]; 3], codec: &str| {
        let image = RgbaImage::from_fn(96, 32, |x, _| Rgba(thirds[x as usize / 32]));
        image.save(workspace.path("a.png")).unwrap();
        ffmpeg(&workspace, &format!("-i a.png {codec}"));
    };
    let check = |scene: &str| {
        let (pictures, said) = told(&workspace, scene);
        for (x, wanted) in [(16, [200, 100, 50]), (48, [64; 3]), (80, [0; 3])] {
            assert_colour(&pictures[0], (x, 16), wanted);
        }
        assert!(!said.contains("warning"), "{said}");
    };
    let prores = "-c:v prores_ks -profile:v 4444 -pix_fmt yuva444p10le a.mov";
    for codec in [
        prores,
        "-c:v qtrle b.mov",
        "-lossless 1 -pix_fmt yuva420p a.webm",
        "-c:v libvpx -crf 4 -b:v 1M -auto-alt-ref 0 -pix_fmt yuva420p b.webm",
    ] {
        save([[200, 100, 50, 255], [255, 255, 255, 64], [0, 255, 0, 0]], codec);
        check(&format!("clip = '{}'", codec.rsplit(' ').next().unwrap()));
    }
    save([[200, 100, 50, 255], [64; 4], [0; 4]], prores);
    check("clip = 'a.mov'");
    let overruled = told(&workspace, "clip = 'a.mov'\npremultiplied = false").0;
    assert_colour(&overruled[0], (48, 16), [16; 3]);
    // A dark veil looks the same in both kinds.
    save([[40, 40, 40, 128]; 3], prores);
    assert_has(&refused(&workspace, &one_scene("clip = 'a.mov'")), "premultiplied = true or false");
    let stated = told(&workspace, "clip = 'a.mov'\npremultiplied = true").0;
    assert_colour(&stated[0], (48, 16), [40; 3]);
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_clip_that_turns_or_grows_is_fitted_into_its_largest_shape() {
    let workspace = Workspace::new();
    for (extension, codec) in [("webm", "libvpx"), ("ts", "libx264")] {
        for (size, side) in [("48x24", 8), ("96x48", 16), ("48x96", 16)] {
            let source =
                format!("color=gray:s={size}:r=30:d=0.2,drawbox=8:8:{side}:{side}:white:fill");
            ffmpeg(&workspace, &format!("-f lavfi -i {source} -c:v {codec} {size}.{extension}"));
        }
        workspace.write(
            "list",
            ["48x24", "96x48", "48x96"].map(|size| format!("file {size}.{extension}\n")).concat(),
        );
        ffmpeg(&workspace, &format!("-f concat -i list -c copy a.{extension}"));
        let pictures = told(&workspace, &format!("clip = 'a.{extension}'")).0;
        assert_eq!(pictures.len(), 18);
        for (picture, side) in pictures.iter().zip([[16; 6], [16; 6], [8; 6]].concat()) {
            let white = || picture.enumerate_pixels().filter(|(.., pixel)| pixel[1] > 192);
            let width =
                white().map(|at| at.0).max().unwrap() + 1 - white().map(|at| at.0).min().unwrap();
            assert_eq!(
                (picture.dimensions(), width, white().count() as u32 / width),
                ((96, 48), side, side)
            );
        }
    }
}
