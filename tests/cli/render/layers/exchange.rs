//! Layers through `frames export` and `frames import`.

use super::farm::assert_has_figures;
use super::tools::{counts, render_red, tier};
use super::{FRAMES, PLATES, hero};
use crate::support::*;

const IMPORT: &str = "frames import game.muto --tier main --layered --json";
const EVERYTHING: &str = "plate depth figure light_plate light anchors";

/// Exports the list, and counts its plates, figures and lights.
fn export(workspace: &Workspace, options: &str) -> [u64; 3] {
    workspace.run(&format!(
        "frames export game.muto --tier main --layered -o todo.csv --force {options}"
    ));
    let list = workspace.read("todo.csv");
    ["plate,", "figure,", "light,"]
        .map(|word| list.lines().filter(|row| row.starts_with(word)).count() as u64)
}

fn make(workspace: &Workspace, folder: &str, words: &str) {
    workspace.write("artist.py", include_str!("artist.py"));
    exits_with(0, &mut workspace.tool("python3", &format!("artist.py {folder} {words}")));
}

#[test]
fn layers_may_arrive_in_any_parts_until_the_list_is_empty() {
    let workspace = hero("");
    let [plates, figures, lights] = export(&workspace, "--fraction 0.2");
    assert!([plates, figures] == [PLATES, FRAMES / 5] && (PLATES..figures).contains(&lights));
    assert!(workspace.read("todo.csv").starts_with("make,number,x,hop,air,y\n"));
    make(&workspace, "out", "plate figure");
    let early = workspace.run(&format!("{IMPORT} out"));
    assert_eq!(early.json()["frames"], 0);
    assert_has(&early.stderr, "until these come: depth 0-1,");
    assert_has(&early.stderr, "until these come: anchors 0,100,");
    make(&workspace, "out", "depth anchors");
    assert_eq!(workspace.run(&format!("{IMPORT} out")).json()["rendered"], figures);
    assert_eq!(export(&workspace, "--fraction 0.2 --without light"), [0; 3]);
    assert_eq!(export(&workspace, "--fraction 0.2"), [0, 0, lights]);
    make(&workspace, "late", "light_plate light");
    workspace.run(&format!("{IMPORT} out late"));
    assert_eq!(export(&workspace, "--fraction 0.2"), [0; 3]);
    assert_has_figures(&workspace, figures);

    assert_eq!(export(&workspace, "")[..2], [0, FRAMES - figures]);
    make(&workspace, "rest", EVERYTHING);
    assert_eq!(workspace.run(&format!("{IMPORT} rest")).json()["rendered"], FRAMES - figures);
    assert_eq!(export(&workspace, ""), [0; 3]);
    assert_has_figures(&workspace, FRAMES);
    let before = workspace.files("game.muto");
    workspace.run(&format!("{IMPORT} out late"));
    workspace.run(&format!("{IMPORT} rest"));
    assert!(workspace.files("game.muto") == before);
}

#[test]
fn bad_files_and_a_stale_list_are_refused_by_name() {
    let workspace = hero("");
    let [_, figures, _] = export(&workspace, "--where y=3..4");
    make(&workspace, "out", EVERYTHING);
    let names = |part: &str| {
        Vec::from_iter(
            workspace
                .files(&format!("out/{part}"))
                .into_keys()
                .map(|name| format!("out/{part}/{name}")),
        )
    };
    let [depth, figure, light] = ["depth", "figure", "light"].map(names);
    workspace.write(&depth[1], "");
    gradient(128, 72).save(workspace.path(&figure[0])).unwrap();
    gradient(40, 40).save(workspace.path(&light[0])).unwrap();
    let message = workspace.fail(&format!("{IMPORT} out"));
    for (file, cause) in
        [(&depth[1], "is empty"), (&figure[0], "opaque everywhere"), (&light[0], "not the shape")]
    {
        assert_has(message.lines().find(|line| line.starts_with(file)).unwrap_or(&message), cause);
    }
    let [plates, stored] = counts(&tier(&workspace, "main"), ["plates", "figures"]);
    assert_eq!(plates, 1);
    assert_eq!(export(&workspace, "--where y=3..4")[..2], [1, figures - stored]);
    assert_has(&workspace.fail(&format!("{IMPORT} out/figure")), "is no folder of layers");

    workspace.run("tabulate -o game.muto --force -j 1 --algorithm lattice --budget 2000 --frame-budget 150 -- python3 hero.py");
    assert_has(&workspace.fail(&format!("{IMPORT} out")), "has been built again");
    export(&workspace, "--where y=3..4");
    assert_has(&workspace.fail(&format!("{IMPORT} out")), "anchors.csv: it is older");
    make(&workspace, "out", "anchors");
    let table = workspace.read("out/anchors.csv").replacen(",5.0,", ",far,", 1);
    workspace.write("out/anchors.csv", table);
    assert_has(&workspace.fail(&format!("{IMPORT} out")), "line 2, column 4 (depth): \"far\"");
}

#[test]
fn whole_frames_replace_the_stand_ins_of_a_layered_tier() {
    let workspace = hero("");
    render_red(&workspace, "--where y=3..3 --fraction 0.5");
    let [frames, stand_ins] = counts(&tier(&workspace, "main"), ["frames", "stand_ins"]);
    let list = workspace.run("frames export game.muto --tier main --where y=3..3").stdout;
    assert_eq!(list.lines().count() as u64, 1 + stand_ins);
    for row in list.lines().skip(1) {
        let name = format!("whole/{}.jpg", row.split(',').next().unwrap());
        workspace.write(&name, encoder(&gradient(128, 72)).encode().unwrap());
    }
    workspace.run("frames import game.muto --tier main whole");
    let keys = ["frames", "layered", "stand_ins"];
    assert_eq!(counts(&tier(&workspace, "main"), keys), [frames, frames - stand_ins, 0]);
    workspace.run("verify game.muto --decode");
}
