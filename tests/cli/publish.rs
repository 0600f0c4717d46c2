//! What `publish` writes. tests/web plays it in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use crate::support::*;

fn with_fixture(name: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/{name}"), "game.muto");
    workspace
}

#[test]
fn every_frozen_pack_gives_the_same_site_each_time_in_a_folder_and_a_zip_and_is_left_as_it_was() {
    for name in ["format-1", "tabulated-1", "story-1", "patches-2", "lattice-3", "rules-4"] {
        let workspace = with_fixture(&format!("{name}.muto"));
        let before = workspace.files("game.muto");
        let report = workspace.run("publish game.muto -o site --json").json();
        workspace.run("publish game.muto -o site.zip");
        exits_with(0, &mut workspace.tool("python3", "-m zipfile -e site.zip unzipped"));
        let site = workspace.files("site");
        assert!(
            site == workspace.files("unzipped") && before == workspace.files("game.muto"),
            "{name}"
        );
        assert_eq!(report["files"], site.len());
        assert_eq!(report["bytes"], site.values().map(Vec::len).sum::<usize>());
        let tiers = &report["levels"][0]["tiers"];
        assert!(tiers[1]["width"].as_u64() < tiers[0]["width"].as_u64(), "{name}");
    }
}

#[test]
fn publishing_again_gives_no_name_to_new_content_and_deletes_only_its_own_files() {
    let workspace = with_fixture("rules-4.muto");
    workspace.run("publish game.muto -o site");
    let old = workspace.files("site");
    let own = ["run.txt", "data/notes.bin", "data/0123456789abcdef.png"];
    own.iter().for_each(|name| workspace.write(&format!("site/{name}"), "mine"));
    workspace.copy_in(format!("{FIXTURES}/patches-2.muto"), "other.muto");
    assert_has(&workspace.fail("publish other.muto -o site"), "--force");
    workspace.run("publish other.muto -o site --force");
    workspace.run("publish other.muto -o fresh");
    let mut new = workspace.files("site");
    assert!(own.iter().all(|name| new.remove(*name).is_some()) && new == workspace.files("fresh"));
    new.retain(|name, content| old.get(name).is_some_and(|old| old != content));
    assert!(new.keys().eq(["index.html"]));
}

#[test]
fn a_damaged_frame_is_named_and_leaves_the_earlier_site_whole() {
    let workspace = with_fixture("patches-2.muto");
    workspace.run(&format!("publish {FIXTURES}/rules-4.muto -o site"));
    let (site, shard) = (workspace.files("site"), "game.muto/tiers/main/00000001.shard");
    let mut bytes = std::fs::read(workspace.path(shard)).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    workspace.write(shard, bytes);
    assert_has(&workspace.fail("publish game.muto -o site --force"), "00000001.shard");
    workspace.fail("publish game.muto -o site.zip");
    assert!(site == workspace.files("site") && !workspace.path("site.zip").exists());
    assert_has(&workspace.fail("publish game.muto -o game.muto/site"), "pack");
}

#[test]
fn a_pack_with_no_frames_and_a_game_with_too_many_files_are_published_with_a_warning() {
    let workspace = Workspace::new();
    workspace.import("state,on_none,outcome\na,b,\nb,,win\n");
    assert_has(&workspace.run("publish game.muto -o bare").stderr, "a placeholder stands for");
    let mut levels = Vec::new();
    for level in 0..200_u8 {
        workspace.write("a.jpg", encoder(&gradient(40 + u32::from(level), 16)).encode().unwrap());
        workspace.write_wav("a.wav", 48_000, &[tone(500.0, 0.5, 48_000, 50 + usize::from(level))]);
        workspace.write(
            "table.csv",
            format!("state,frame,on_none,track\n{level}x,a.jpg,{level}x,a.wav@0\n"),
        );
        workspace.run(&format!("import table.csv -o {level}.muto"));
        levels.push(format!("{level}.muto"));
    }
    workspace.write("game.toml", format!("title = 'Long'\nlevels = {levels:?}"));
    assert_has(&workspace.run("publish game.toml -o site").stderr, "itch.io takes at most 1000");
}

#[test]
fn a_loop_needs_the_bit_rate_of_its_first_turn() {
    let rates = ["0,", ",win"].map(|last| {
        let workspace = Workspace::new();
        workspace.write("a.jpg", encoder(&gradient(320, 180)).encode().unwrap());
        let rows = String::from_iter((0..60).map(|at| format!("{at},a.jpg,{},\n", at + 1)));
        workspace.import(&format!("state,frame,on_none,outcome\n{rows}60,a.jpg,{last}\n"));
        let report = workspace.run("publish game.muto -o site --json").json();
        report["levels"][0]["tiers"][0]["megabits_per_second"].as_f64().unwrap()
    });
    assert!((rates[0] / rates[1] - 1.0).abs() < 0.05, "{rates:?}");
}

#[test]
fn the_preview_serves_the_site_on_loopback_and_nothing_beside_it() {
    let workspace = with_fixture("rules-4.muto");
    let mut command = workspace.command("publish game.muto -o site --serve");
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let address =
        lines.find_map(|line| Some(line.split_once("http://")?.1.split('/').next()?.to_owned()));
    let get = |path: &str| {
        let (mut stream, mut answer) =
            (std::net::TcpStream::connect(address.as_ref()?).ok()?, String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").ok()?;
        stream.read_to_string(&mut answer).ok().map(|_| answer)
    };
    let answers = ["/?controls=a", "/../game.muto/manifest.toml"].map(get);
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(address.unwrap().starts_with("127.0.0.1:"));
    assert!(answers[0].as_ref().unwrap().ends_with(&workspace.read("site/index.html")));
    assert_has(answers[1].as_ref().unwrap(), " 404 ");
}

#[cfg(feature = "player")]
fn native_game() -> Workspace {
    let workspace = with_fixture("rules-4.muto");
    workspace.copy_in(format!("{FIXTURES}/tabulated-1.muto"), "more/Game.muto");
    workspace.write("game.toml", "title = 'Down: 2'\nlevels = ['game.muto', 'more/Game.muto']");
    workspace.run("publish game.toml --native -o out");
    workspace
}

#[cfg(feature = "player")]
#[test]
fn a_native_folder_has_whole_packs_the_licences_and_a_player_without_the_tools() {
    let workspace = native_game();
    workspace.write("out/levels/old.muto/manifest.toml", "");
    let warned = workspace.run("publish game.toml --native -o out --force").stderr;
    assert_eq!(warned.matches("is no part of this game").count(), 1, "{warned}");
    for level in ["game.muto", "more Game.muto"] {
        exits_with(0, workspace.command("verify --decode").arg(format!("out/levels/{level}")));
    }
    assert_has(&workspace.read("out/licences/third-party.txt"), "wgpu-");
    let name = format!("out/Down 2{}", std::env::consts::EXE_SUFFIX);
    let [player, whole] = [workspace.path(&name), env!("CARGO_BIN_EXE_mutoscope").into()];
    let [player, whole] = [player, whole].map(|program| std::fs::read(program).unwrap());
    // Messages of `make`, `study` and `demo`.
    for text in ["Finding backdrops", "Input to ready", "canyon-short"] {
        let has = |program: &[u8]| memchr::memmem::find(program, text.as_bytes()).is_some();
        assert!(has(&whole) && !has(&player), "{text}");
    }
    let mut wrong = workspace.command("publish game.toml --native -o other --player");
    let printed = exits_with(1, wrong.arg(env!("CARGO_BIN_EXE_mutoscope")));
    assert_has(&printed.stderr, "is not a build of mutoscope-player");
    assert_has(
        &workspace.fail("publish game.toml --native -o . --force"),
        "would replace an input",
    );
}

#[cfg(all(target_os = "linux", feature = "player"))]
#[test]
#[ignore = "needs Xvfb; tools/test runs it"]
fn a_native_game_plays_from_any_folder_under_its_own_name() {
    let workspace = native_game();
    std::fs::remove_dir_all(workspace.path("game.muto")).unwrap();
    let desktop = crate::desktop::Desktop::new(&workspace);
    let _game = desktop.published(workspace.path("out/Down 2").to_str().unwrap(), "Down:.2");
    wait_for("a run to be saved", || {
        desktop.xdotool("key Return");
        workspace.path("data/mutoscope/unfinished").exists()
    });
}
