//! A derived frame and a to-do list know what they came from, and are never used once that has changed.

use crate::render::tiers::{assert_clean, render, workspace};
use crate::support::*;

/// Returns the blue of each frame in a tier, or `None` where the tier itself lacks the frame.
fn blues(workspace: &Workspace, tier: &str) -> Vec<Option<u8>> {
    let lacking = workspace.run(&format!("frames export game.muto --tier {tier}")).stdout;
    let is_lacking =
        |frame: usize| lacking.lines().any(|row| row.starts_with(&format!("{frame},")));
    let pictures = crate::render::patches::pictures(workspace, tier).into_iter().enumerate();
    let blue = |picture: image::RgbImage| (picture.get_pixel(0, 0)[2] + 25) / 50 * 50;
    pictures.map(|(frame, picture)| picture.filter(|_| !is_lacking(frame)).map(blue)).collect()
}

#[test]
fn a_new_picture_withdraws_every_frame_that_was_derived_from_the_old_one() {
    let workspace = workspace(1, "");
    render(&workspace, "--tier full --size 64x36", 50);
    for derive in [
        "--from full --tier light --patches",
        "--from light --tier half --size 32x18",
        "--from half --tier tiny --size 16x9",
    ] {
        workspace.run(&format!("tier derive game.muto {derive}"));
    }
    workspace.run("compact game.muto");
    workspace.run("tier drop game.muto --tier half --force");
    // A frame that was rendered into a derived tier is nobody's copy.
    render(&workspace, "--tier tiny --frames 1 --redo", 100);
    let said = workspace
        .run("render game.muto --tier full --frames 0-1 --redo -- python3 painter.py 200")
        .stderr;
    assert_has(&said, "tier light has lost the 2 derived frames");
    assert_eq!(blues(&workspace, "light"), [None, None, Some(50)]);
    assert_eq!(blues(&workspace, "tiny"), [None, Some(100), Some(50)]);
    assert_clean(&workspace);

    workspace.run("tier derive game.muto --from full --tier light --patches");
    assert_eq!(blues(&workspace, "light"), [Some(200), Some(200), Some(50)]);
    render(&workspace, "--tier full --frames 0-1 --redo", 200);
    assert_eq!(blues(&workspace, "light"), [Some(200), Some(200), Some(50)]);
}

#[test]
fn images_a_farm_and_a_tier_that_is_made_anew_withdraw_them_too() {
    let workspace = workspace(1, "");
    render(&workspace, "--tier full --size 64x36", 50);
    workspace.run("tier derive game.muto --from full --tier light --patches");
    workspace.write("images/0.jpg", flat_jpeg([0, 0, 100]));
    workspace.run("frames import game.muto --tier full --redo images");
    assert_eq!(blues(&workspace, "light"), [None, Some(50), Some(50)]);

    workspace.run(
        "render game.muto --tier full --frames 1 --redo --farm openjd -- python3 painter.py 100",
    );
    workspace.run("farm work game.full.farm --chunk 0");
    workspace.run("farm merge game.full.farm");
    assert_eq!(blues(&workspace, "light"), [None, None, Some(50)]);

    workspace.run("tier drop game.muto --tier full --force");
    assert_eq!(blues(&workspace, "light"), [None, None, Some(50)]);
    render(&workspace, "--tier full --size 64x36", 100);
    assert_eq!(blues(&workspace, "light"), [None; 3]);
}

#[test]
fn images_from_the_list_of_another_graph_are_refused() {
    let workspace = workspace(1, "");
    let draw = |frames: std::ops::Range<u8>| {
        frames
            .for_each(|frame| workspace.write(&format!("out/{frame}.jpg"), flat_jpeg([0, 0, 100])));
    };
    let import = "frames import game.muto --tier film out";
    workspace.run("frames export game.muto --tier film");
    draw(0..3);
    let table = workspace.read("table.csv");
    workspace.import(&table.replace("win,1,0", "win,7,0"));
    assert_has(&workspace.fail(import), "has been built again since its to-do list was exported");
    workspace.fail("frames import game.muto --tier other out");
    assert_eq!(workspace.run("info game.muto --json").json()["states_without_frame"], 3);

    workspace.run("frames export game.muto --tier film");
    // A file's time may be a few milliseconds behind the clock.
    std::thread::sleep(std::time::Duration::from_millis(30));
    draw(0..2);
    assert_has(&workspace.fail(import), "2.jpg: frame 2: it is older than this graph's to-do list");
    assert_eq!(workspace.run("info game.muto --json").json()["states_without_frame"], 1);

    // A change that moves nothing in the picture leaves the list good.
    workspace.import(&table.replace("win,1,0", "lose,7,0"));
    draw(2..3);
    workspace.run(import);
}

/// Permissions do not bind the root user, so here the pack's name is too long for `NAME.lists` instead.
#[cfg(target_os = "linux")]
#[test]
fn a_list_that_cannot_be_noted_beside_the_pack_is_exported_and_still_checked() {
    let workspace = workspace(1, "");
    let name = "n".repeat(247) + ".muto";
    let rename =
        |from: &str, to: &str| std::fs::rename(workspace.path(from), workspace.path(to)).unwrap();
    let export = format!("frames export {name} --tier film");
    let import = format!("frames import {name} --tier film out");
    rename("game.muto", &name);
    assert_eq!(workspace.run(&export).stdout.lines().count(), 4);
    workspace.write("out/0.jpg", flat_jpeg([0, 0, 100]));
    workspace.run(&import);

    workspace.write("out/1.jpg", flat_jpeg([0, 0, 100]));
    rename(&name, "game.muto");
    workspace.import(&workspace.read("table.csv").replace("win,1,0", "win,7,0"));
    rename("game.muto", &name);
    assert_has(&workspace.fail(&import), "has been built again since its to-do list was exported");
    workspace.run(&export);
    assert_has(
        &workspace.fail(&import),
        "1.jpg: frame 1: it is older than this graph's to-do list",
    );
}
