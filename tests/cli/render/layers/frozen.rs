//! The frozen pack of format 6. These expectations never change.

use crate::support::*;

const VIEW: [u32; 2] = [102, 58];
/// The rows of the view that the tally is drawn in, which are no part of the format.
const TALLY_ROWS: u32 = 10;

fn frozen() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/layers-6.muto"), "game.muto");
    workspace
}

/// The run has stand-ins, jumps, a post in front of the hero and a coin behind him, all through a sliding view.
#[test]
fn the_pack_replays_to_known_pixels_before_and_after_compacting() {
    let workspace = frozen();
    let controls = std::fs::read_to_string(format!("{FIXTURES}/layers-6.controls")).unwrap();
    let known = image::open(format!("{FIXTURES}/layers-6.png")).unwrap().into_rgb8();
    for _ in 0..2 {
        assert_has(&workspace.run("verify game.muto --decode").stdout, "ok: ");
        let tier = &workspace.run("info game.muto --json").json()["tiers"][0];
        let counts = ["layered", "stand_ins", "plates", "depths", "figures", "lights", "patches"];
        assert_eq!(counts.map(|key| &tier[key]), [110, 44, 11, 1, 55, 25, 0]);
        let states = workspace.replay(&controls, "--frames out").stdout;
        assert_eq!(states.replace('\n', " "), "0 3 11 33 88 189 320 433 476 602 784 ");
        for tick in 0..known.height() / VIEW[1] {
            let picture = workspace.image(&format!("out/{tick:06}.png"));
            assert_eq!([picture.width(), picture.height()], VIEW);
            for (x, y, pixel) in picture.enumerate_pixels().filter(|(_, y, _)| *y >= TALLY_ROWS) {
                let wanted = known[(x, tick * VIEW[1] + y)].0;
                assert!(is_near(pixel, wanted), "tick {tick} has {pixel:?} at {x}, {y}");
            }
        }
        workspace.run("compact game.muto");
    }
}

#[test]
fn info_and_the_benchmarks_know_its_layers() {
    let workspace = frozen();
    let info = workspace.run("info game.muto").stdout;
    assert_has(&info, "110 of 110 frames, 128x72, 91.45 kB, 44 stand-ins");
    assert_has(&info, "1 depth (72 B), 55 figures (45.30 kB), 25 lights (10.79 kB)");
    let decode = workspace.run("bench decode game.muto --frames 5 --no-upload --json").json();
    assert!(decode["tick_ms"]["p50"].as_f64().unwrap() > 0.0);
    let play = "bench play game.muto --seconds 0.2 --evict --stall-one-in 1 --stall-ms 1 --json";
    let play = workspace.run(play).json();
    assert!(play["states"] == 6 && play["reads"]["count"].as_u64().unwrap() > 0);
    assert_eq!(play["reads"]["stalled"], play["reads"]["count"]);
}
