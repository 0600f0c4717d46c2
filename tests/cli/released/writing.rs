//! A released pack that a command writes to takes the current format version, and keeps all that it had.

use super::workspace_with;
use crate::support::FORMAT;

#[test]
fn each_way_of_writing_raises_the_version_and_keeps_the_graph_and_its_pictures() {
    for command in [
        "frames import game.muto --tier main --redo new",
        "frames import game.muto --tier film new",
        "tier prefer game.muto --tier main",
        "compact game.muto",
        "rules game.muto rules.toml",
    ] {
        let workspace = workspace_with("format-1.muto");
        std::fs::create_dir(workspace.path("new")).unwrap();
        image::RgbImage::new(16, 9).save(workspace.path("new/0.png")).unwrap();
        workspace.write("rules.toml", "tallies.coins = {}");
        let info = || workspace.run("info game.muto --json").json();
        // Only the first frame may be replaced.
        let pictures = || {
            let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
            let first = pack.jpeg(pack.start()).unwrap();
            let all = pack.states().map(|state| pack.jpeg(state).unwrap());
            Vec::from_iter(all.filter(|picture| *picture != first))
        };
        let old_info = info();
        let old_pictures = pictures();
        assert!(old_info["format"] == 1 && !old_pictures.is_empty());
        workspace.run(command);
        workspace.run("verify game.muto --decode");
        assert_eq!(info()["format"], FORMAT, "{command}");
        assert_eq!(info()["graph_hash"], old_info["graph_hash"]);
        assert!(pictures() == old_pictures, "{command}");
    }
}
