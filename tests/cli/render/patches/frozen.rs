//! The frozen pack and farm job of format 2. These expectations never change.

use super::{assert_alike, assert_clean, count, pictures, tier};
use crate::support::*;

fn copy_of(fixture: &str, to: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/{fixture}"), to);
    workspace.copy_in(format!("{FIXTURES}/sources-2"), ".");
    workspace
}

#[track_caller]
fn assert_shows_the_road(workspace: &Workspace) {
    workspace.run("render game.muto --tier whole --size 256x96 --no-patches -- python3 road.py");
    assert_alike(&pictures(workspace, "main"), &pictures(workspace, "whole"));
    workspace.run("tier drop game.muto --tier whole --force");
    assert_clean(workspace);
}

#[test]
fn the_pack_replays_to_known_pixels_before_and_after_compacting() {
    let workspace = copy_of("patches-2.muto", "game.muto");
    // A pack that is written to takes the current version.
    for version in [2, FORMAT] {
        assert_eq!(workspace.run("info game.muto --json").json()["format"], version);
        let main = tier(&workspace, "main");
        assert_eq!(["frames", "plates", "patches"].map(|key| count(&main, key)), [39, 8, 38]);
        workspace.replay("right 2\nleft 4\nnone 2", "--frames out");
        for (tick, lane) in [2, 3, 4, 3, 2, 1, 0, 0, 0].into_iter().enumerate() {
            let picture = workspace.image(&format!("out/{tick:06}.png"));
            let has_square =
                |lane: &u32| is_near(picture.get_pixel(14 + 20 * lane, 30), [240, 32, 32]);
            assert_eq!(Vec::from_iter((0..5).filter(has_square)), [lane], "tick {tick}");
        }
        assert_shows_the_road(&workspace);
        workspace.run("compact game.muto");
    }
}

/// Chunk 0 is merged, 1 is finished, 2 stopped in a group, and 3 is not begun.
#[cfg(target_os = "linux")]
#[test]
fn the_half_done_job_is_finished_and_merged() {
    let workspace = copy_of("half-done-2", ".");
    crate::render::farm::move_job(&workspace, "game.main.farm");
    let status = workspace.run("farm status game.main.farm --json").json();
    let counts = ["chunks", "finished_chunks", "merged_chunks", "frames"];
    assert_eq!(counts.map(|name| &status[name]), [4, 2, 1, 39]);
    for (chunk, drawn) in [0, 0, 7, 10].into_iter().enumerate() {
        let printed = workspace.run(&format!("farm work game.main.farm --chunk {chunk}"));
        assert_has(&printed.stdout, &format!("drew {drawn} frames"));
    }
    assert_eq!(workspace.run("farm merge game.main.farm --json").json()["frames"], 39);
    assert_shows_the_road(&workspace);
}
