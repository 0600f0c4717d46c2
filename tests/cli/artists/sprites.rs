//! Sprites and icons, which keep their alpha.

use image::codecs::ico::{IcoEncoder, IcoFrame};
use image::{ExtendedColorType, Rgba, Rgba32FImage, RgbaImage};

use super::*;
use crate::rules::lanes;

/// The first pictures of a run with this sprite in the middle, 90 pixels high.
fn shown(workspace: &Workspace, sprite: &str) -> [RgbImage; 2] {
    let path = "path = { by = 'z', keys = [[0, 0.5, 0.5, 0.5], [2, 0.5, 0.5, 0.5]] }";
    workspace.write("rules.toml", format!("[[pickups]]\nwhere.z = 3\n{path}\nsprite = '{sprite}'"));
    workspace.run("rules game.muto rules.toml --force");
    workspace.replay("none 1", "--frames out");
    [0, 1].map(|tick| workspace.image(&format!("out/{tick:06}.png")))
}

/// A 32-bit BMP with the oldest header, which has no word for alpha.
fn plain_bmp(image: &RgbaImage) -> Vec<u8> {
    let header = [54 + image.len() as u32, 0, 54, 40, image.width(), image.height(), 32 << 16 | 1];
    let mut file = b"BM".to_vec();
    file.extend(header.into_iter().chain([0; 6]).flat_map(u32::to_le_bytes));
    file.extend(image.rows().rev().flatten().flat_map(|it| [it[2], it[1], it[0], it[3]]));
    file
}

#[test]
fn a_sprite_keeps_its_alpha_in_every_format() {
    let workspace = lanes(3);
    // From the top, it is opaque, half clear and clear.
    let alpha = |y: u32| [255, 128, 0][y as usize / 10];
    let straight = RgbaImage::from_fn(30, 30, |_, y| Rgba([200, 100, 50, alpha(y)]));
    for file in ["a.png", "a.tif", "a.tga", "a.webp", "a.bmp", "a.ico"] {
        straight.save(workspace.path(file)).unwrap();
    }
    workspace.write("plain.bmp", plain_bmp(&straight));
    let linear = |_, y| Rgba([0.578, 0.127, 0.032, 1.0].map(|it| it * f32::from(alpha(y)) / 255.0));
    Rgba32FImage::from_fn(30, 30, linear).save(workspace.path("a.exr")).unwrap();
    for file in ["a.png", "a.tif", "a.tga", "a.webp", "a.bmp", "a.ico", "plain.bmp", "a.exr"] {
        let [picture, _] = shown(&workspace, file);
        let ground = picture[(9, 90)].0;
        let blend = [0, 1, 2].map(|at| [200_u8, 100, 50][at].midpoint(ground[at]));
        for (y, wanted) in [(60, [200, 100, 50]), (90, blend), (120, ground)] {
            assert!(is_near(&picture[(160, y)], wanted), "{file} at {y}: {:?}", picture[(160, y)]);
        }
    }
}

#[test]
fn trimmed_images_of_a_sprite_share_one_scale() {
    let workspace = lanes(3);
    for (name, height) in [("flip1.png", 10), ("flip2.png", 30)] {
        RgbaImage::from_pixel(30, height, Rgba([255; 4])).save(workspace.path(name)).unwrap();
    }
    for (picture, height) in shown(&workspace, "flip#.png").iter().zip([30, 90]) {
        let across = (0..320).filter(|&x| picture[(x, 90)][0] > 160).count();
        let down = (0..180).filter(|&y| picture[(160, y)][0] > 160).count();
        assert!(across.abs_diff(90) <= 2 && down.abs_diff(height) <= 2, "{across}x{down}");
    }
}

#[test]
fn an_icon_file_gives_its_largest_picture() {
    let workspace = Workspace::new();
    let small = IcoFrame::as_png(&[255; 16 * 16 * 4], 16, 16, ExtendedColorType::Rgba8).unwrap();
    let large = IcoFrame::as_png(&[90; 256 * 256 * 3], 256, 256, ExtendedColorType::Rgb8).unwrap();
    let mut file = Vec::new();
    IcoEncoder::new(&mut file).encode_images(&[large, small]).unwrap();
    workspace.write("a.ico", &file);
    let picture = imported(&workspace, "a.ico", "").0;
    assert_eq!((picture.width(), picture[(9, 9)].0), (256, [90; 3]));
    workspace.write("a.ico", &file[..60]);
    assert_has(&refusal_of(&workspace, "a.ico"), "the ICO cannot be read: it is damaged");
}
