//! How rules live in a pack while other commands change it.

use super::*;

/// Verifies the pack, and tells whether it has rules.
fn has_rules(workspace: &Workspace) -> bool {
    workspace.run("verify game.muto --decode");
    workspace.run("info game.muto --json").json()["pickups"] != 0
}

#[test]
fn rules_touch_no_state_or_frame_need_force_to_be_replaced_and_leave_no_trace_when_taken_out() {
    let workspace = lanes(10);
    workspace.write(
        "game.muto/manifest.toml",
        format!("# Mine\n{}", workspace.read("game.muto/manifest.toml")),
    );
    let bare = workspace.files("game.muto");
    workspace.write("empty.toml", "");
    assert_has(&workspace.fail("rules game.muto empty.toml"), "it has no [tallies.NAME]");
    workspace.run("rules game.muto rules.toml");
    let ruled = workspace.files("game.muto");
    assert!(bare.iter().all(|(name, bytes)| name == "manifest.toml" || ruled[name] == *bytes));
    assert!(has_rules(&workspace));
    assert_has(&workspace.fail("rules game.muto rules.toml"), "add --force");
    assert_has(&workspace.run("export game.muto").stderr, "a table has no tallies or pickups");

    workspace.run("tier derive game.muto --from main --tier small --size 32x18");
    workspace.run("tier drop game.muto --tier small --force");
    workspace.run("compact game.muto");
    workspace.write_wav("low.wav", 48_000, &[tone(500.0, 0.3, 48_000, 4800)]);
    workspace.run("sound replace game.muto ding low.wav --force");
    assert!(has_rules(&workspace));
    workspace.replay("left 9", "--audio run.wav");
    assert!(level_at(&workspace.read_wav("run.wav")[0][8000..12_800], 500.0) > 0.29);

    workspace.run("rules game.muto empty.toml --force");
    assert!(
        !has_rules(&workspace) && workspace.read("game.muto/manifest.toml").starts_with("# Mine\n")
    );
    assert!(
        workspace
            .files("game.muto")
            .keys()
            .all(|name| !name.starts_with("rules") && !name.starts_with("sounds"))
    );
}

#[test]
fn damaged_rules_are_named_by_verify_and_by_play_and_can_be_replaced() {
    let workspace = ruled();
    let sound = workspace.files("game.muto")["rules.bin"].clone();
    for at in [200, sound.len() - 20] {
        let mut damaged = sound.clone();
        damaged[at] ^= 1;
        workspace.write("game.muto/rules.bin", damaged);
        workspace.write("controls.txt", "none");
        let verified = Printed::of(&workspace.command("verify game.muto").output().unwrap());
        assert_has(&(verified.stdout + &verified.stderr), "rules.bin: section");
        assert_has(
            &workspace.fail("replay game.muto --controls controls.txt --frames out --force"),
            "rules.bin: section",
        );
        workspace.run("rules game.muto rules.toml --force");
        assert!(has_rules(&workspace));
    }
    workspace.write("game.muto/rules.bin", &sound[..10]);
    assert_has(&workspace.fail("replay game.muto --controls controls.txt"), "rules.bin");
    workspace.run("rules game.muto rules.toml --force");
    assert!(workspace.files("game.muto")["rules.bin"] == sound);
}

#[test]
fn a_sound_that_the_graph_and_the_rules_share_is_replaced_in_both() {
    let workspace = lanes(1);
    workspace.write("table.csv", "state,on_none,sound,x,z\na,a,ding.wav,0,0\n");
    workspace.run("import table.csv -o game.muto --force");
    workspace.run("rules game.muto rules.toml");
    let before = workspace.files("game.muto/sounds");
    workspace.write_wav("dong.wav", 48_000, &[tone(500.0, 0.3, 48_000, 480)]);
    workspace.run("sound replace game.muto ding.wav dong.wav --force");
    let after = workspace.files("game.muto/sounds");
    assert!(after.len() == 2 && after.iter().all(|(name, sound)| before[name] != *sound));
}

#[test]
fn tabulating_or_importing_again_keeps_the_rules() {
    let workspace = ruled();
    let rules = workspace.files("game.muto")["rules.bin"].clone();
    workspace.import(&workspace.read("table.csv"));
    assert!(workspace.files("game.muto")["rules.bin"] == rules && has_rules(&workspace));
    std::fs::remove_dir_all(workspace.path("game.muto")).unwrap();

    workspace.run("starter .");
    let tabulate = |budget: u32| {
        workspace.run(&format!("tabulate -o game.muto --force --algorithm sections --budget {budget} -- python3 game.py"))
    };
    tabulate(1500);
    workspace.write(
        "rules.toml",
        "tallies.coins = {}\npickups = [{ where.drift = 0, add.coins = 7, sound = 'ding.wav' }]",
    );
    workspace.run("rules game.muto rules.toml");
    tabulate(2000);
    assert!(
        has_rules(&workspace) && workspace.replay("none", "--json").json()["tallies"]["coins"] == 7
    );
    workspace.write("game.py", workspace.read("game.py").replace("drift", "slide"));
    assert_has(&tabulate(1500).stderr, "the game no longer has the variable \"drift\"");
    assert!(!has_rules(&workspace));
}
