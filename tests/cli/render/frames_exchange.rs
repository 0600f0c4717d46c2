//! `frames export` and `frames import`.

use crate::render::tiers::{assert_clean, workspace};
use crate::support::*;

fn to_do(workspace: &Workspace) -> Vec<u32> {
    let table = workspace.run("frames export game.muto --tier film").stdout;
    let mut frames: Vec<u32> =
        table.lines().skip(1).map(|row| row.split(',').next().unwrap().parse().unwrap()).collect();
    frames.sort();
    frames
}

#[test]
fn bad_and_missing_images_are_listed_and_stay_to_do() {
    let workspace = workspace(4, "");
    let table = workspace.run("frames export game.muto --tier film --frames 2-3").stdout;
    assert_eq!(table, "frame,n,side\n2,1,0\n3,1,1\n");
    let name = |frame: u8| format!("out/024_shot_v0002.{frame:04}.jpg");
    let good = |frame: u8| flat_jpeg([frame * 25, 0, 0]);
    [8, 0, 2, 6, 1].into_iter().for_each(|frame| workspace.write(&name(frame), good(frame)));
    workspace.write(&name(3), "");
    workspace.write(&name(4), &good(4)[..good(4).len() - 20]);
    workspace.write(&name(5), encoder(&gradient(32, 18)).encode().unwrap());
    workspace.write("out/._024_shot_v0002.0001.jpg", "litter");
    workspace.write(&name(99), good(0));
    let message = workspace.fail("frames import game.muto --tier film out/024_shot_v0002.####.jpg");
    for part in [
        "missing for 1 frame: 7",
        "0003.jpg: frame 3: the file is empty",
        "0004.jpg: frame 4: ",
        "0005.jpg: frame 5: it is 32x18, but the tier is 64x36",
        "no use for 1 image: 99",
    ] {
        assert_has(&message, part);
    }
    assert_eq!(to_do(&workspace), [3, 4, 5, 7]);

    [3, 4, 5, 7].into_iter().for_each(|frame| workspace.write(&name(frame), good(frame)));
    assert_eq!(
        workspace.run("frames import game.muto --tier film --json out").json()["rendered"],
        4
    );
    assert!(to_do(&workspace).is_empty());
    workspace.replay("left 8", "--frames shown");
    for frame in 0..9 {
        let shown = workspace.image(&format!("shown/{frame:06}.png"));
        assert!(is_near(shown.get_pixel(9, 9), [frame * 25, 0, 0]), "{frame}");
    }
    assert_clean(&workspace);
}

#[test]
fn padding_may_grow_but_one_number_has_one_file() {
    let workspace = workspace(5001, "");
    for name in ["0001", "9999", "10000"] {
        workspace.write(&format!("out/{name}.jpg"), flat_jpeg([0; 3]));
    }
    workspace.write("out/1.jpg", flat_jpeg([0; 3]));
    let import = "frames import game.muto --tier film out/%04d.jpg";
    assert_has(&workspace.fail(import), "out/0001.jpg and out/1.jpg are both frame 1");
    assert_eq!(to_do(&workspace).len(), 10_003);
    std::fs::remove_file(workspace.path("out/1.jpg")).unwrap();
    assert_has(&workspace.run(import).stderr, "10000 frames: 0,2-9998,10001-10002");
    assert_has(
        &workspace.fail("frames import game.muto --tier film out/a#.jpg"),
        "no numbered image",
    );
}
