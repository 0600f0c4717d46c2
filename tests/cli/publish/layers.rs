//! Publishing a pack in layers. tests/web holds the site's pixels to `replay`'s.

use serde_json::Value;

use super::{KINDS, items, listing, write_small_player};
use crate::render::layers::{hero, render_command};
use crate::support::*;

#[test]
fn stand_ins_are_refused_but_as_a_draft_and_a_whole_tier_sends_each_layer_once() {
    let workspace = hero("");
    write_small_player(&workspace);
    workspace.run(&render_command("--fraction 0.2", ""));
    for kind in KINDS {
        let refusal = workspace.fail(&format!("publish game.muto {kind} -o draft"));
        assert_has(&refusal, "another frame's figure stands in for");
        assert!(!refusal.contains("--redo"), "{refusal}");
    }
    assert_has(&workspace.run("publish game.muto -o draft --draft").stderr, "wrong pose");

    workspace.run(&render_command("", ""));
    let report = workspace.run("publish game.muto -o site --no-video --json").json();
    let index = items(&workspace, &listing(&workspace, "site")["levels"][0]["index"]);
    let index: Value = serde_json::from_slice(&index[0]).unwrap();
    let counts = [0, 1].map(|at| {
        let tier = &index["files"]["tiers"][at];
        assert_eq!(tier["frames"], serde_json::json!([]));
        let series = [0, 1, 2, 3].map(|kind| tier["layers"][kind].as_array().unwrap());
        let bundles = || series.into_iter().flatten();
        let bytes: u64 = bundles().map(|bundle| bundle["bytes"].as_u64().unwrap()).sum();
        assert_eq!(report["levels"][0]["tiers"][at]["bytes"], bytes);
        assert!(bundles().all(|bundle| bundle["tick"].is_u64()), "the plan has every layer");
        series.map(|bundles| {
            let layers = Vec::from_iter(bundles.iter().flat_map(|it| items(&workspace, it)));
            assert_eq!(std::collections::HashSet::<_>::from_iter(&layers).len(), layers.len());
            layers.len()
        })
    });
    let [[plates, depths, figures, lights], [_, _, small_figures, _]] = counts;
    assert!(plates > 1 && depths == 1 && lights > 1, "{counts:?}");
    assert!((plates..figures).contains(&small_figures), "{counts:?}");
}

#[test]
fn a_native_folder_replays_the_pictures_of_its_pack_through_a_view() {
    let workspace = hero("");
    write_small_player(&workspace);
    workspace.run(&render_command("", ""));
    let view = "\n[view]\nzoom = 1.5\nacross = { drift = [-200, 200] }\n";
    workspace.write("game.muto/manifest.toml", workspace.read("game.muto/manifest.toml") + view);
    workspace.run("publish game.muto --native --player player -o native");
    workspace.write("run.txt", "right 3\njump 1\nright 6");
    let level =
        std::fs::read_dir(workspace.path("native/levels")).unwrap().next().unwrap().unwrap();
    let published = format!("native/levels/{}", level.file_name().display());
    let [before, after] = ["game.muto", &published].map(|pack| {
        workspace.run(&format!("replay {pack} --controls run.txt --frames out --force"));
        workspace.files("out")
    });
    assert!(before.len() >= 11 && before == after);
}
