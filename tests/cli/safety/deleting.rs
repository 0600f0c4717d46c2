//! Only what we wrote is deleted, and only once its replacement is safe. No output lands on an input.

use std::os::unix::fs::symlink;

use super::{contents, strace, workspace};
use crate::render::tiers::{drawn, misbehave};
use crate::support::*;

/// Runs a command that may write no file larger than this many blocks of 512 bytes.
fn cramped(workspace: &Workspace, blocks: u32, arguments: &str) -> std::process::Command {
    let mut command = workspace.tool("sh", "-c");
    command.arg(format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {arguments}"));
    command.arg(env!("CARGO_BIN_EXE_mutoscope"));
    command
}

#[test]
fn force_refuses_a_folder_with_anything_that_we_did_not_write() {
    for file in [
        "game.muto/notes.txt",
        "game.muto/sounds/voice.flac",
        "game.muto/sounds/0001.wav",
        "game.muto/sounds/takes/0000.wav",
        "game.muto/tiers/renders/0001.exr",
        "game.muto/tiers/main/notes.index",
        "game.muto/.tmp_notes",
        "game.muto/.nfs-mounts.txt",
        "game.muto/._todo.txt",
        "game.muto.partial/lock",
        "game.muto.partial/new/mine.txt",
        "game.muto.partial/old/sounds/mine.wav",
    ] {
        let workspace = workspace(10);
        file.contains("partial").then(|| workspace.write("game.muto.partial/lock", ""));
        workspace.write(file, "precious");
        let before = workspace.files("");
        for command in ["import new.csv", "story story.toml", "tabulate --budget 600 --game slope"]
        {
            let message = workspace.fail(&format!("{command} -o game.muto --force"));
            assert_has(&message, file.trim_end_matches("/0000.wav"));
        }
        assert!(workspace.files("") == before, "{file}");
    }
    let workspace = workspace(10);
    workspace.copy_in(workspace.path("game.muto"), "other.muto.partial/old");
    assert_has(
        &workspace.fail("import new.csv -o other.muto"),
        "other.muto.partial/old: is in the",
    );
    for file in ["album/manifest.toml", "album/graph.bin", "album/sounds/0000.wav"] {
        workspace.write(file, "name = 'mine'");
        assert_has(&workspace.fail("import new.csv -o album --force"), "will not delete it");
    }
}

#[test]
fn force_still_replaces_a_damaged_pack_or_a_link_to_one() {
    let workspace = workspace(11);
    for file in ["manifest.toml", "graph.bin", "sounds/.DS_Store", "tiers/main/._00000001.shard"] {
        workspace.write(&format!("game.muto/{file}"), "junk");
        workspace.run("import old.csv -o game.muto --force");
    }
    let before = workspace.files("game.muto");
    symlink("game.muto", workspace.path("link.muto")).unwrap();
    workspace.run("import new.csv -o link.muto --force");
    assert!(
        workspace.files("game.muto") == before && !workspace.path("link.muto.partial").exists()
    );
}

#[test]
fn every_other_command_leaves_a_users_files_in_the_folders_that_it_clears() {
    let workspace = workspace(12);
    let plan =
        "render game.muto --tier big --size 80x45 --farm openjd --job job -- python3 painter.py";
    workspace.run(&format!("{plan} 1"));
    workspace.run("replay game.muto --controls controls.txt --frames out");
    let picture = image::RgbaImage::new(4, 4);
    picture.save(workspace.path("out/000006.png")).unwrap();
    let files = [
        "game.muto/tiers/main/notes.index",
        "game.muto/tiers/main/best.shard",
        "job/slurm/notes.txt",
        "job/work/notes.txt",
        "job/work/0.mine/notes.txt",
        "tale.muto.story/stuck/1-notes.txt",
        "tale.muto.story/clips/0123456789abcdef0123456789abcdef/notes.txt",
    ];
    files.iter().for_each(|file| workspace.write(file, "precious"));
    workspace.run(&format!("{plan} 2"));
    workspace.run("farm work job --chunk 0");
    workspace.run("farm merge job");
    workspace.run("compact game.muto");
    workspace.write("job/done/0/notes.txt", "precious");
    workspace.run("tier drop game.muto --tier big --force");
    assert_has(&workspace.fail("farm merge job"), "1 chunk still to be rendered");
    assert_eq!(workspace.files("job/work").len(), 3);
    workspace.run("tier drop game.muto --tier main --force");
    workspace.run("story story.toml -o tale.muto");
    assert_has(&workspace.replay("none", "--frames out").stderr, "000006.png is not from a replay");
    assert!(files.iter().all(|file| workspace.read(file) == "precious"));
    assert_eq!(
        Vec::from_iter(workspace.files("out").into_keys()),
        ["000000.png", "000001.png", "000006.png"]
    );
}

#[test]
fn a_redo_that_is_cut_short_keeps_every_picture_and_a_plain_render_finishes_it() {
    let workspace = crate::render::tiers::workspace(10, "");
    let render = |options: &str| {
        format!("render game.muto --tier main --size 16x9 -j 1 {options} -- python3 painter.py")
    };
    workspace.run(&format!("{} 10", render("")));
    let old = contents(&workspace).unwrap().pictures;
    let derive = "tier derive game.muto --from main --tier copy --size 16x9";
    workspace.run(derive);
    let copied = contents(&workspace);
    assert_has(
        &exits_with(1, &mut cramped(&workspace, 1, &format!("{derive} --quality 5 --redo"))).stderr,
        "as it was",
    );
    assert!(contents(&workspace) == copied);
    workspace.run("tier drop game.muto --tier copy --force");

    misbehave(&workspace, "len(open('drawn').readlines()) >= 8 and os._exit(1)");
    assert_has(&workspace.fail(&format!("{} 200", render("--redo"))), "again without --redo");
    workspace.run("compact game.muto");
    let mixed = contents(&workspace).unwrap().pictures;
    assert!(mixed.iter().all(Option::is_some));
    assert_eq!(mixed.iter().zip(&old).filter(|(now, old)| now == old).count(), 13);
    assert_has(&workspace.run("info game.muto").stdout, "13 still to redo");
    assert_eq!(
        workspace.run(&format!("{derive} --json")).json()["frames"],
        8,
        "only new pictures are copied"
    );
    workspace.run("tier drop game.muto --tier copy --force");
    assert_eq!(workspace.run("frames export game.muto --tier main").stdout.lines().count(), 1 + 13);

    misbehave(&workspace, "");
    workspace.run(&format!("{} 200", render("")));
    assert_eq!(drawn(&workspace).len(), 13);
    assert!(contents(&workspace).unwrap().pictures.iter().zip(&old).all(|(now, old)| now != old));
}

#[test]
fn a_tier_is_dropped_even_if_not_one_byte_can_be_written() {
    let workspace = workspace(13);
    workspace.run("tier derive game.muto --from main --tier small --size 32x18");
    let drop = "tier drop game.muto --tier main --force";
    cramped(&workspace, 0, drop).output().unwrap();
    assert!(workspace.files("game.muto/tiers/main").keys().all(|file| !file.ends_with(".shard")));
    assert_eq!(contents(&workspace).unwrap().tiers, ["small"]);

    workspace.run("tier derive game.muto --from small --tier main --size 16x9");
    assert_eq!(workspace.run("info game.muto --json").json()["tiers"][1]["width"], 16);
    crate::render::tiers::assert_clean(&workspace);
}

#[test]
fn a_tier_that_never_reached_the_manifest_can_be_dropped() {
    let workspace = workspace(18);
    let before = workspace.files("game.muto");
    workspace.copy_in(workspace.path("game.muto/tiers/main"), "game.muto/tiers/lost");
    assert_has(&workspace.fail("tier drop game.muto --tier lost"), "add --force");
    workspace.run("tier drop game.muto --tier lost --force");
    assert!(
        workspace
            .files("game.muto")
            .iter()
            .all(|(name, bytes)| bytes.is_empty() || before[name] == *bytes)
    );
}

#[test]
#[ignore = "needs strace; tools/test runs it"]
fn a_tier_is_dropped_even_if_no_lock_file_can_be_made() {
    let workspace = workspace(19);
    let options =
        "-P game.muto/tiers/lock -P game.muto/tiers/main/lock -e inject=openat:error=ENOSPC";
    exits_with(
        0,
        &mut strace::traced(&workspace, options, "tier drop game.muto --tier main --force"),
    );
    assert!(strace::was_injected(&workspace) && workspace.files("game.muto/tiers").is_empty());
}

#[test]
fn no_output_lies_inside_a_pack_by_any_spelling_or_link() {
    let workspace = workspace(14);
    workspace.run("import new.csv -o other.muto");
    workspace.write("results.csv", "trial,x,answer\n1,A,A\n");
    symlink("game.muto/sounds", workspace.path("alias")).unwrap();
    symlink("game.muto/graph.bin", workspace.path("link.svg")).unwrap();
    symlink("alias/../absent", workspace.path("dangling.svg")).unwrap();
    let before = workspace.files("game.muto");
    for command in [
        "export game.muto --force -o",
        "export game.muto --force --folder",
        "solve game.muto --force -o",
        "frames export game.muto --tier a --force -o",
        "replay game.muto --controls controls.txt --force --frames",
        "replay game.muto --controls controls.txt --force --sheet",
        "replay game.muto --controls controls.txt --force --audio",
        "replay game.muto --controls controls.txt --force --video",
        #[cfg(feature = "player")]
        "play game.muto --force --log",
        #[cfg(feature = "player")]
        "play game.muto --force --record",
        #[cfg(feature = "player")]
        "compare --results",
        "bench decode game.muto --force --csv",
        "bench decode game.muto --force --plot",
        "compare report results.csv --force --plot",
        "evaluate game.muto --game slope --force --plots",
        "story story.toml --force --map",
        "story story.toml --force -o",
        "import new.csv --force -o",
        "tabulate --budget 600 --game slope --force -o",
        "starter --force",
        "render game.muto --tier a --farm openjd --job",
    ] {
        for output in [
            "game.muto/a.svg",
            "other.muto/tiers/a.svg",
            "new/../alias/../a.svg",
            "link.svg",
            "dangling.svg",
        ] {
            let renderer = if command.starts_with("render") { "-- true" } else { "" };
            assert_has(
                &workspace.fail(&format!("{command} {output} {renderer}")),
                "inside the pack",
            );
        }
    }
    std::fs::hard_link(workspace.path("game.muto/graph.bin"), workspace.path("hard")).unwrap();
    assert_has(
        &workspace.fail("solve game.muto -o hard --force"),
        "is a link to game.muto/graph.bin",
    );
    assert_has(&workspace.fail("export game.muto --folder game.muto/a/../../b"), "inside the pack");
    assert_has(&workspace.fail("export game.muto --folder game.muto --force"), "inside the pack");
    std::fs::create_dir(workspace.path("out")).unwrap();
    symlink("../alias", workspace.path("out/sounds")).unwrap();
    assert_has(&workspace.fail("export game.muto --folder out --force"), "inside the pack");
    std::fs::hard_link(workspace.path("hard"), workspace.path("out/000000.png")).unwrap();
    workspace.run("replay game.muto --controls controls.txt --frames out --force");
    assert!(workspace.files("game.muto") == before);
}

#[test]
fn no_output_replaces_an_input() {
    let workspace = workspace(15);
    workspace.write("results.svg", "trial,x,answer\n1,A,A\n");
    workspace.write("out/000001.png", "none 9");
    workspace
        .write("own.csv", "state,on_none,outcome,sound\na,,win,new/../game.muto/sounds/0000.wav\n");
    workspace.write(
        "own.toml",
        workspace.read("story.toml").replace("beep.wav", "game.muto/sounds/0000.wav"),
    );
    std::fs::create_dir(workspace.path("clip")).unwrap();
    gradient(64, 36).save(workspace.path("clip/1.png")).unwrap();
    workspace.write("film.toml", workspace.read("story.toml").replace("new/#.jpg", "clip/#.png"));
    std::fs::hard_link(workspace.path("controls.txt"), workspace.path("hard")).unwrap();
    let before = workspace.files("");
    for (command, cause) in [
        ("replay game.muto --controls controls.txt --audio hard", "replace an input"),
        ("replay game.muto --controls controls.txt --audio a --sheet new/../a", "two options"),
        ("compare report results.svg --plot ./results.svg", "replace an input"),
        ("import own.csv -o game.muto", "is an input"),
        ("story own.toml -o game.muto", "is an input"),
        ("story film.toml -o game.muto --map clip/1.png", "the map would replace"),
        ("story film.toml -o fresh.muto --map fresh.muto/map.png", "two options"),
    ] {
        assert_has(&workspace.fail(&format!("{command} --force")), cause);
    }
    assert!(workspace.files("") == before);
    workspace.fail("replay game.muto --controls out/000001.png --frames out --force");
    assert_eq!(workspace.read("out/000001.png"), "none 9");
}

#[test]
fn no_writer_stores_what_the_reader_would_refuse() {
    let workspace = workspace(16);
    let before = workspace.files("game.muto");
    let story = workspace.read("story.toml");
    let (lines, one_line) = (format!("{}\n", "t".repeat(999)), format!("{}\\\n", "t".repeat(999)));
    for (credits, cause) in [(lines.repeat(4300), "4 MiB"), (one_line.repeat(1100), "1 MiB")] {
        workspace.write("big.toml", format!("credits = \"\"\"{credits}\"\"\"\n{story}"));
        assert_has(&workspace.fail("story big.toml -o game.muto --force"), cause);
    }
    // The graph's description has the names of the variables.
    workspace.write("game.py", workspace.read("game.py").replace("'side'", "'s' * 5_000_000"));
    assert_has(
        &workspace.fail("tabulate -o game.muto --force --budget 9 -j 1 -- python3 game.py"),
        "4 MiB",
    );
    assert!(
        workspace.files("game.muto") == before && !workspace.path("game.muto.partial").exists()
    );

    // One more tier would take this manifest past its limit.
    let manifest = workspace.read("game.muto/manifest.toml");
    let mut full = format!("{manifest}{}", format!("#{lines}").repeat(4100));
    full += &"#".repeat((4 << 20) - full.len() - 10);
    workspace.write("game.muto/manifest.toml", &full);
    assert_has(
        &workspace.fail("tier derive game.muto --from main --tier small --size 32x18"),
        "4 MiB",
    );
    workspace.run("verify game.muto");
}

#[test]
fn toml_that_is_nested_too_deeply_is_refused_by_every_reader() {
    let workspace = workspace(17);
    let deep =
        format!("z = {}1{}\n", format!("{{{}a = ", "a.".repeat(45)).repeat(45), "}".repeat(45));
    workspace.write("deep.toml", format!("{deep}{}", workspace.read("story.toml")));
    workspace.write("game.muto/manifest.toml", deep + &workspace.read("game.muto/manifest.toml"));
    for command in ["verify game.muto", "info game.muto", "story deep.toml -o a.muto"] {
        assert_has(&workspace.fail(command), "line 1, column 136: this is nested past the limit");
    }
}
