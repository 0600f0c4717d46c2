//! Publishing a graph by parts. tests/web plays the site, and holds it to `replay`.

use super::{has, published, write_small_player};
use crate::support::*;

const RUN: &str = "left 5\nright+jump 3\nlamp 1\nright 9\nleft+jump 30";

/// The game `gusts.py` as `game.muto`, with a coin that a run can see and a gem that none can.
fn gusts() -> Workspace {
    let workspace = Workspace::new();
    write_small_player(&workspace);
    workspace.write("gusts.py", include_str!("gusts.py"));
    for (name, length) in [("wind", 900), ("jump", 1000), ("crash", 1100), ("SECRET_high", 7777)] {
        workspace.write_wav(&format!("{name}.wav"), 48_000, &[tone(440.0, 0.2, 48_000, length)]);
    }
    workspace.run("tabulate -o game.muto --budget 400 --frame-budget 300 -- python3 gusts.py 42");
    for (name, width) in [("coin.png", 6), ("gem.png", 7)] {
        image::RgbaImage::from_pixel(width, 5, [200; 4].into()).save(workspace.path(name)).unwrap();
    }
    workspace.write(
        "rules.toml",
        "[tallies.coins]\n\
         [[pickups]]\nwhere = { lamp = 1, y = [3, 4] }\nadd = { coins = 1 }\nsprite = 'coin.png'\n\
         path = { by = 'x', keys = [[-1, 0.2, 0.5, 0.1], [1, 0.8, 0.5, 0.1]] }\n\
         [[pickups]]\nwhere = { y = 9 }\nsprite = 'gem.png'\n\
         path = { by = 'hop', keys = [[5, 0.2, 0.5, 0.1], [6, 0.8, 0.5, 0.1]] }",
    );
    workspace.run("rules game.muto rules.toml");
    workspace
}

#[test]
fn a_level_by_parts_plays_as_its_pack_does_and_holds_nothing_that_no_run_needs() {
    let workspace = gusts();
    for bytes in published(&workspace, "game.muto --draft") {
        for word in ["SECRET", "probes", "tabulation", "gusts.py"] {
            assert!(!has(&bytes, word), "{word}");
        }
        let has_sprite =
            |width: u8| has(&bytes, [b"IHDR", &[0, 0, 0, width, 0, 0, 0, 5][..]].concat());
        assert!(has_sprite(6) && !has_sprite(7));
    }
    let level = "native/levels/game.muto";
    assert_eq!(workspace.files(&format!("{level}/sounds")).len(), 3);
    workspace.write("run.txt", RUN);
    let [before, after] = ["game.muto", level].map(|pack| {
        let replay = format!("replay {pack} --controls run.txt --json --audio run.wav --force");
        (workspace.run(&replay).json(), workspace.read_wav("run.wav"))
    });
    assert_eq!(before.0["tallies"]["coins"], 1);
    assert!(peak(&before.1[0]) > 0.1 && before == after);
}
