//! Building a table or a story again keeps the work that was done on its pack. `tabulated` tests the same for a
//! game.

use crate::support::*;

const TABLE: &str = "state,frame,on_none,on_jump,outcome,sound,x\n\
    a,red.jpg,b,b,,beep.wav,0\nb,green.jpg,c,c,,,1\nc,blue.jpg,,,win,,2\n";
const STORY: &str = "start = 'a'\ncontrols = ['none', 'jump']\n[counters]\nx = { start = 0, max = 2 }\n\
    [scenes.a]\nclip = 'red.jpg'\nseconds = 0.03\nenter_sound = 'beep.wav'\nnext = 'b'\n\
    [scenes.b]\nclip = 'green.jpg'\nseconds = 0.03\nadd = { x = 1 }\nnext = 'c'\n\
    [scenes.c]\nclip = 'blue.jpg'\nseconds = 0.03\noutcome = 'win'\n";
const BUILDS: [(&str, &str); 2] = [
    ("import table.csv -o game.muto", "table.csv"),
    ("story story.toml -o game.muto", "story.toml"),
];
const RED: [u8; 3] = [200, 0, 0];
const WHITE: [u8; 3] = [240; 3];
const FILM: [[u8; 3]; 3] = [[60; 3], [120; 3], [180; 3]];

fn sources() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("table.csv", TABLE);
    workspace.write("story.toml", STORY);
    for (name, colour) in
        [("red", RED), ("green", [0, 200, 0]), ("blue", [0, 0, 200]), ("white", WHITE)]
    {
        workspace.write(&format!("{name}.jpg"), flat_jpeg(colour));
    }
    FILM.iter()
        .enumerate()
        .for_each(|(at, colour)| workspace.write(&format!("film/{at}.jpg"), flat_jpeg(*colour)));
    workspace.write_wav("beep.wav", 48_000, &[tone(600.0, 0.5, 48_000, 4800)]);
    workspace.write_wav("boop.wav", 48_000, &[tone(3000.0, 0.5, 48_000, 4800)]);
    workspace.write(
        "rules.toml",
        "tallies.coins = {}\npickups = [{ where.x = 1, add.coins = 1, sound = 'tone:200' }]",
    );
    workspace
}

fn edit(workspace: &Workspace, file: &str, from: &str, to: &str) {
    assert_has(&workspace.read(file), from);
    workspace.write(file, workspace.read(file).replace(from, to));
}

#[track_caller]
fn assert_shows(workspace: &Workspace, colours: [[u8; 3]; 3]) {
    workspace.replay("none 2", "--frames shown");
    for (tick, colour) in colours.into_iter().enumerate() {
        let found = *workspace.image(&format!("shown/{tick:06}.png")).get_pixel(60, 33);
        assert!(is_near(&found, colour), "tick {tick}: {found:?}");
    }
}

#[test]
fn the_same_source_gives_the_pack_back_with_all_that_was_done_to_it() {
    for (build, _) in BUILDS {
        let workspace = sources();
        workspace.run(build);
        workspace.run("rules game.muto rules.toml");
        workspace.run("sound replace game.muto beep boop.wav --force");
        workspace.run("frames import game.muto --tier film film");
        workspace.run("tier derive game.muto --from film --tier small --size 32x18");
        let manifest = "game.muto/manifest.toml";
        edit(
            &workspace,
            manifest,
            "fps = 30",
            "# Order 4471\ntitle = 'Mine'\ncredits = 'Ann'\nfps = 29.97 # NTSC\nclient = 7",
        );
        edit(&workspace, manifest, "name = \"film\"", "# The final look\nname = \"film\"");
        workspace.write(manifest, workspace.read(manifest) + "\n[keys]\njump = ['KeyJ']\n");
        let heard = |workspace: &Workspace| {
            let result = workspace.replay("none 2", "--json --audio out.wav").json();
            (result, workspace.read_wav("out.wav"))
        };
        let before = (workspace.read(manifest), heard(&workspace));
        assert!(
            level_at(&before.1.1[0][..4800], 3000.0) > 0.3 && before.1.0["tallies"]["coins"] == 1
        );
        for consent in ["--keep-frames", "--force"] {
            let said = workspace.run(&format!("{build} {consent}")).stderr;
            assert!(!said.contains("warning"), "{said}");
            assert_eq!(workspace.read(manifest), before.0);
            assert!(heard(&workspace) == before.1);
            assert_shows(&workspace, FILM);
            workspace.run("verify game.muto --decode");
        }
    }
}

#[test]
fn a_frame_whose_source_has_changed_is_never_kept_and_a_lost_tier_needs_force() {
    for (build, source) in BUILDS {
        let workspace = sources();
        workspace.run(build);
        workspace.run("frames import game.muto --tier film film");
        edit(&workspace, source, "green.jpg", "white.jpg");
        let said = workspace.run(&format!("{build} --keep-frames")).stderr;
        assert_has(&said, "tier film keeps 2 frames, with 1 left to render, and loses 1");
        assert_shows(&workspace, [FILM[0], WHITE, FILM[2]]);

        workspace.write("red.jpg", flat_jpeg([100, 0, 0]));
        workspace.write("blue.jpg", flat_jpeg([0, 0, 100]));
        let before = workspace.files("game.muto");
        assert_has(
            &workspace.fail(&format!("{build} --keep-frames")),
            "add --force to discard tier film (2 frames",
        );
        assert!(workspace.files("game.muto") == before);
        assert_has(
            &workspace.run(&format!("{build} --force")).stderr,
            "this will discard tier film",
        );
        assert_shows(&workspace, [[100, 0, 0], WHITE, [0, 0, 100]]);
    }
}

#[test]
fn frames_that_were_rendered_into_the_sources_own_tier_are_kept_too() {
    let workspace = sources();
    workspace.import(&TABLE.replace("blue.jpg", ""));
    workspace.run("frames import game.muto --tier main --frames 1-2 --redo film");
    // A new row and a new column move the frames' numbers, and change no picture.
    let moved = "state,frame,on_none,on_jump,outcome,x,y\n\
        a,red.jpg,b,d,,0,5\nd,,,,lose,2,5\nb,green.jpg,c,c,,1,5\nc,,,,win,2,5\n";
    workspace.import(moved);
    assert_shows(&workspace, [RED, FILM[1], FILM[2]]);
    assert_eq!(workspace.run("info game.muto --json").json()["states_without_frame"], 1);
    workspace.run("verify game.muto --decode");
}

#[test]
fn a_value_follows_its_script_unless_only_the_manifest_has_changed_it() {
    let workspace = sources();
    let build = |top: &str| {
        workspace.write("story.toml", format!("{top}\n{STORY}"));
        let printed = workspace.run("story story.toml -o game.muto --force --json");
        (printed.json()["title"].clone(), printed.json()["credits"].clone(), printed.stderr)
    };
    build("title = 'One'\ncredits = 'Ann'");
    edit(&workspace, "game.muto/manifest.toml", "\"One\"", "'Mine' # by hand");
    let (title, credits, _) = build("title = 'One'");
    assert_eq!((title, credits), ("Mine".into(), serde_json::Value::Null));
    let (title, _, said) = build("title = 'Two'");
    assert_eq!(title, "Two");
    assert_has(&said, "another title, which replaces the manifest's");
    assert_has(&workspace.read("game.muto/manifest.toml"), "# by hand");
}

#[test]
fn rules_that_cannot_be_kept_need_force() {
    let workspace = sources();
    workspace.import(TABLE);
    workspace.run("rules game.muto rules.toml");
    edit(&workspace, "table.csv", "sound,x", "sound,y");
    assert_has(
        &workspace.fail("import table.csv -o game.muto --keep-frames"),
        "no longer has the variable \"x\"",
    );
    assert_has(
        &workspace.run("import table.csv -o game.muto --force").stderr,
        "discards its rules (tally \"coins\", 1 pickup)",
    );
}

#[test]
fn the_refusal_to_replace_a_pack_advises_keep_frames_first() {
    let workspace = sources();
    workspace.import(TABLE);
    for (build, _) in BUILDS {
        assert_has(&workspace.fail(build), "already exists; add --keep-frames");
    }
}

#[test]
fn damage_that_loses_work_needs_force_and_is_named_either_way() {
    let redo = "frames import game.muto --tier main --redo film";
    let derive = "tier derive game.muto --from main --tier small --size 32x18";
    // A file with no new contents is deleted.
    for (commands, file, contents, cause) in [
        (&[derive][..], "tiers/small/00000001.shard", Some("cut"), "shard: is cut short"),
        (&[redo, redo], "tiers/main/00000002.index", None, "a segment before it is missing"),
        (&[redo], "built.bin", Some("cut"), "built.bin: is cut short"),
    ] {
        let workspace = sources();
        workspace.import(TABLE);
        commands.iter().for_each(|command| drop(workspace.run(command)));
        let file = format!("game.muto/{file}");
        match contents {
            Some(contents) => workspace.write(&file, contents),
            None => std::fs::remove_file(workspace.path(&file)).unwrap(),
        }
        let before = workspace.files("game.muto");
        assert_has(&workspace.fail("import table.csv -o game.muto --keep-frames"), cause);
        assert!(workspace.files("game.muto") == before);
        assert_has(&workspace.run("import table.csv -o game.muto --force").stderr, cause);
        workspace.run("verify game.muto --decode");
    }
}

#[test]
fn a_renamed_control_or_a_replaced_sound_that_is_lost_is_named() {
    let workspace = sources();
    workspace.import(TABLE);
    edit(&workspace, "game.muto/manifest.toml", "\"jump\"", "\"leap\"");
    let said = workspace.import("state,on_none,sound\na,a,beep.wav\n").stderr;
    assert_has(&said, "other controls, which replace those that the manifest named");

    workspace.run("sound replace game.muto beep boop.wav --force");
    workspace.write("game.muto/graph.bin", "cut");
    assert_has(&workspace.import(TABLE).stderr, "the replacement of the sound \"beep.wav\"");
}

#[test]
fn a_copy_of_a_tier_is_never_deleted() {
    let workspace = sources();
    workspace.import(TABLE);
    workspace.copy_in(workspace.path("game.muto/tiers/main"), "game.muto/tiers/backup");
    for _ in ["with its index", "without"] {
        let before = workspace.files("game.muto/tiers/backup");
        for (build, _) in BUILDS {
            assert_has(
                &workspace.fail(&format!("{build} --force")),
                "the manifest does not list this folder",
            );
        }
        workspace.run("compact game.muto");
        workspace.run("rules game.muto rules.toml --force");
        assert!(workspace.files("game.muto/tiers/backup") == before);
        let _ = std::fs::remove_file(workspace.path("game.muto/tiers/backup/00000001.index"));
    }
}

#[test]
fn a_released_pack_keeps_its_work_although_it_has_no_record_of_its_build() {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/edited-1.muto"), "game.muto");
    workspace.copy_in(format!("{FIXTURES}/sources-1"), ".");
    workspace.copy_in(format!("{FIXTURES}/sources-5"), ".");
    let state = || {
        (workspace.read("game.muto/manifest.toml"), workspace.run("info game.muto --json").json())
    };
    let (manifest, mut info) = state();
    workspace.run("import table.csv -o game.muto --keep-frames");
    // The rebuild writes down the id that the pack had from its content.
    let id_line = format!("id = {}\n", info["id"]);
    let state = || {
        let (manifest, info) = state();
        assert_has(&manifest, &id_line);
        (manifest.replace(&id_line, ""), info)
    };
    info["format"] = FORMAT.into();
    assert_eq!(state(), (manifest.replace("format = 1", &format!("format = {FORMAT}")), info));
}
