//! What `replay` shows of sprites that have a depth, and of a pack with a view.

use std::ops::Range;

use image::{Rgb, RgbImage};

use super::*;
use crate::render::layers::{hero, render_command};

/// The layered game, with a red hero, and a gold bar across the picture. The bar begins behind the hero, and has
/// passed him by the fourth tick, and the post by the last.
pub fn layered_with_bar() -> Workspace {
    let workspace = hero("");
    workspace.run(&render_command("--fraction 0.2", "dusk"));
    let gold = Rgba([GOLD[0], GOLD[1], GOLD[2], 255]);
    RgbaImage::from_pixel(64, 2, gold).save(workspace.path("bar.png")).unwrap();
    let path = "{ by = 'y', keys = [[10, 0.5, 0.68, 0.06, 2], [0, 0.5, 0.68, 0.06, 6]] }";
    let rules = format!("[[pickups]]\nwhere.y = 99\nsprite = 'bar.png'\npath = {path}");
    workspace.write("rules.toml", rules);
    workspace.run("rules game.muto rules.toml");
    workspace
}

pub fn set_view(workspace: &Workspace, keys: &str) {
    let manifest = workspace.read("game.muto/manifest.toml");
    let before = manifest.split("\n[view]").next().unwrap();
    workspace.write("game.muto/manifest.toml", format!("{before}\n[view]\n{keys}"));
}

fn is_gold(pixel: &Rgb<u8>) -> bool {
    pixel[0] > 140 && pixel[1] > 130 && pixel[2] < 100
}

fn is_red(pixel: &Rgb<u8>) -> bool {
    pixel[0] > 130 && pixel[1] < 80
}

/// Returns the columns from the first to the last that has such a pixel.
fn columns(picture: &RgbImage, is_wanted: fn(&Rgb<u8>) -> bool) -> Range<u32> {
    let found = || picture.enumerate_pixels().filter(|(.., it)| is_wanted(it)).map(|(x, ..)| x);
    found().min().unwrap()..found().max().unwrap() + 1
}

#[test]
fn a_sprite_passes_the_hero_and_the_scenery_and_an_upright_screen_follows_the_hero() {
    let workspace = layered_with_bar();
    let frame = |tick: u32| workspace.image(&format!("out/{tick:06}.png"));
    workspace.replay("none 10", "--frames out");
    let [ground, hero, post] = [20, 64, 80];
    let seen = |tick| [ground, hero, post].map(|x| is_gold(&frame(tick)[(x, 49)]));
    assert_eq!([0, 4, 10].map(seen), [[true, false, false], [true, true, false], [true; 3]]);

    workspace.replay("left 10", "--frames out");
    let whole = [0, 5, 10].map(|tick| columns(&frame(tick), is_red));
    workspace.replay("left 10", "--frames out --screen 128x228");
    let upright = [0, 5, 10].map(|tick| columns(&frame(tick), is_red));
    for (whole, upright) in whole.iter().zip(&upright) {
        assert!(upright.len().abs_diff(2 * whole.len()) <= 2, "{whole:?}, {upright:?}");
        assert!(upright.start > 16 && upright.end < 112, "{upright:?}");
    }
    assert!(whole[2].start < 32, "a view that stood still would have cut him off: {whole:?}");
    let black = frame(10).pixels().filter(|pixel| pixel.0 == [0; 3]).count();
    assert_eq!(black, 128 * (228 - 144));

    set_view(&workspace, "upright = false");
    workspace.replay("left 10", "--frames out --screen 128x228");
    assert_eq!(columns(&frame(10), is_red), whole[2]);
}

#[test]
fn a_view_follows_a_named_variable_and_survives_a_rebuild_and_with_none_shows_everything() {
    let workspace = ruled();
    let fourth = |controls| {
        let printed = workspace.replay(controls, "--frames out");
        let picture = workspace.image("out/000004.png");
        (picture.width(), columns(&picture, is_gold), printed.stderr.contains("[view]"))
    };
    set_view(&workspace, "shape = '1:1'");
    assert_eq!(fourth("right 4"), (320, 192..246, true));

    set_view(&workspace, "shape = '1:1'\nacross = { xx = [-2, 2] }");
    let wanted =
        r#"manifest.toml: [view] follows "xx", which is not a variable; the pack has "x", "z""#;
    assert_has(&workspace.fail("replay game.muto --controls rules.toml"), wanted);

    set_view(&workspace, "shape = '1:1'\nacross = { x = [-2, 2] }");
    workspace.run("import table.csv -o game.muto --force");
    assert_eq!(fourth("right 4"), (180, 74..128, false));
    assert_eq!(fourth("left 4"), (180, 170..180, false));
}
