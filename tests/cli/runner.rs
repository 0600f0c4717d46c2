//! What `runner` refuses before it starts Blender. `engines/blender/runner.rs` has the rest.

use crate::support::*;

const SETTINGS: &str = "blend = 'film.blend'\nhero = 'Hero'\nground = ['Terrain']\n";

fn refusal(settings: &str, options: &str) -> String {
    let workspace = Workspace::new();
    workspace.write("film.blend", "");
    workspace.write("film.toml", settings);
    let said = workspace.fail(&format!("runner film.toml -o film.muto {options}"));
    assert_eq!(workspace.files(".").len(), 2, "{said}");
    said
}

#[test]
fn every_fault_of_the_settings_is_listed_with_its_line() {
    let settings = "blend = 'flim.blend'\nhero = 'Hero'\nground = 'Terrain'\nobstacle = ['Rocks']\nwidth = -1\n\n[jump]\nheigth = 1\n[sounds]\ncoin = 'tone:x'\nwin = 'win.wav'\n";
    let said = refusal(settings, "");
    for fault in [
        r#"line 1: there is no file "flim.blend"; did you mean "film.blend"?"#,
        r#"line 4: unknown key "obstacle"; did you mean "obstacles"?"#,
        "line 5: width must be a number",
        r#"line 8: unknown key "heigth"; did you mean "height"?"#,
        "line 10: ",
        r#"line 11: there is no file "win.wav""#,
    ] {
        assert_has(&said, fault);
    }
    let said = refusal("ground = []", "");
    assert!(
        ["blend", "hero", "ground"].iter().all(|key| said.contains(&format!("{key} is needed")))
    );
}

#[test]
fn a_blender_that_is_not_there_is_named() {
    assert_has(&refusal(SETTINGS, "--blender nowhere"), "nowhere: Blender is not there");
}
