//! Packs that are cut, altered, from the future, or never finished.

use std::process::Command;

use crate::support::*;

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/format-1.muto"), "game.muto");
    workspace.write("controls.txt", "none\nleft\nright\n");
    workspace
}

/// Returns the command, to be run by a shell that runs `limits` first.
pub fn limited(workspace: &Workspace, limits: &str, arguments: &str) -> Command {
    if cfg!(not(target_os = "linux")) {
        return workspace.command(arguments);
    }
    let mut command = workspace.tool("sh", "-c");
    command.arg(format!("{limits}; exec \"$0\" {arguments}")).arg(env!("CARGO_BIN_EXE_mutoscope"));
    command.env("RAYON_NUM_THREADS", "2");
    command
}

fn damaged(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    // Headers are where a wrong number does most harm.
    let at = if random.bool() {
        random.usize(..bytes.len().min(200))
    } else {
        random.usize(..bytes.len())
    };
    match random.u8(..5) {
        0 => bytes.truncate(at),
        1 => bytes.extend([0; 8]),
        2 => bytes.iter_mut().skip(at).take(8).for_each(|byte| *byte = !*byte),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
    bytes
}

#[test]
fn no_damage_crashes_a_command_or_gets_past_verify() {
    let workspace = workspace();
    let mut random = fastrand::Rng::with_seed(1);
    for (name, whole) in workspace.files("game.muto") {
        for case in 0..if name == "graph.bin" { 120 } else { 25 } {
            workspace.write(&format!("game.muto/{name}"), damaged(&whole, &mut random));
            for arguments in [
                "verify game.muto --decode",
                "info game.muto",
                "export game.muto --folder out --force",
                "replay game.muto --controls controls.txt --frames frames --audio out.wav --force",
            ] {
                // A hang or a huge allocation ends in a signal.
                let output = limited(&workspace, "ulimit -t 10; ulimit -v 1000000", arguments)
                    .output()
                    .unwrap();
                let code = output.status.code();
                let messages = Printed::of(&output).stderr;
                assert!(
                    matches!(code, Some(0 | 1)),
                    "{name}, case {case}, {arguments}: {code:?}\n{messages}"
                );
                if !name.ends_with("toml") && !name.ends_with("shard") {
                    assert_eq!(code, Some(1), "{name}, case {case}: {arguments} passed damage");
                }
                if arguments.starts_with("verify") && name != "manifest.toml" {
                    assert_eq!(code, Some(1), "{name}, case {case}");
                    assert_has(&messages, name.rsplit('/').next().unwrap());
                }
            }
        }
        std::fs::remove_file(workspace.path(&format!("game.muto/{name}"))).unwrap();
        assert_has(&workspace.fail("verify game.muto"), name.rsplit('/').next().unwrap());
        workspace.write(&format!("game.muto/{name}"), whole);
    }
}

#[test]
fn any_altered_byte_of_the_graph_or_index_is_an_error_or_a_value_and_never_a_panic() {
    let workspace = workspace();
    for name in ["graph.bin", "tiers/main/00000001.index"] {
        let whole = workspace.files("game.muto")[name].clone();
        let mut refused = 0;
        for at in 0..whole.len() {
            let mut bytes = whole.clone();
            bytes[at] ^= 0xFF;
            workspace.write(&format!("game.muto/{name}"), bytes);
            let walk = || -> Result<(), mutoscope::Error> {
                let pack = mutoscope::Pack::open(workspace.path("game.muto"))?;
                for state in pack.states() {
                    (0..3)
                        .try_for_each(|control| pack.name(pack.next(state, control)?).map(drop))?;
                    pack.jpeg(state)?;
                    pack.values(state)?;
                }
                Ok(())
            };
            refused += usize::from(walk().is_err());
        }
        assert!(refused > whole.len() / 2, "{name}: {refused} of {}", whole.len());
        workspace.write(&format!("game.muto/{name}"), whole);
    }
}

#[test]
fn a_lost_segment_is_damage_and_not_frames_to_render() {
    let workspace = workspace();
    workspace.write("new/0.jpg", flat_jpeg([9; 3]));
    (0..3).for_each(|_| _ = workspace.run("frames import game.muto --tier film --redo new"));
    std::fs::remove_file(workspace.path("game.muto/tiers/film/00000002.index")).unwrap();
    for command in [
        "info game.muto",
        "replay game.muto --controls controls.txt",
        "publish game.muto -o site --draft",
    ] {
        assert_has(&workspace.fail(command), "a segment before it is missing");
    }
}

#[test]
fn a_newer_format_is_named_as_such() {
    let newer = FORMAT + 1;
    for name in ["manifest.toml", "graph.bin", "tiers/main/00000001.index"] {
        let workspace = workspace();
        let mut bytes = workspace.files("game.muto")[name].clone();
        match name {
            "manifest.toml" => bytes = format!("format = {newer}\ncontrols = 'other'\n").into(),
            _ => bytes[8] = newer,
        }
        workspace.write(&format!("game.muto/{name}"), bytes);
        assert_has(
            &workspace.fail("info game.muto"),
            &format!("format version {newer} is newer than this Mutoscope reads"),
        );
    }
}

#[test]
fn an_edited_manifest_is_read_as_saved_and_its_faults_are_placed() {
    let workspace = workspace();
    let manifest = workspace.read("game.muto/manifest.toml");
    let notepad = format!("\u{feff}latch = 0\n{manifest}").replace('\n', "\r\n");
    workspace.write(
        "game.muto/manifest.toml",
        notepad.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_has(&workspace.run("verify game.muto").stderr, "the key \"latch\" is unknown");
    for (from, to, cause) in [
        ("\"30000/1001\"", "0", "manifest.toml: line 4, column 7: a frame rate is"),
        ("\"none\", ", "", "lists 2 controls, but the graph has 3"),
        ("\"main\"", "\"../../etc\"", "a name is up to 64 of a-z"),
    ] {
        workspace.write("game.muto/manifest.toml", manifest.replace(from, to));
        assert_has(&workspace.fail("info game.muto"), cause);
    }
}

#[test]
fn a_corrupt_frame_fails_the_replay_and_is_marked_among_its_pictures() {
    let workspace = Workspace::new();
    workspace.write("a.jpg", flat_jpeg([0, 0, 200]));
    workspace.write("b.jpg", flat_jpeg([0, 200, 0]));
    workspace.import("state,frame,on_none\na,a.jpg,b\nb,b.jpg,a\n");
    let shard = "game.muto/tiers/main/00000001.shard";
    let bytes = std::fs::read(workspace.path(shard)).unwrap();
    workspace.write(shard, &bytes[..bytes.len() - 1]);
    workspace.write("controls.txt", "none 3");
    let message =
        workspace.fail("replay game.muto --controls controls.txt --frames out --sheet sheet.png");
    assert_has(&message, "2 corrupt frames");
    assert!(!workspace.path("sheet.png").exists());
    let [marked, clean] = ["out/000001.png", "out/000002.png"].map(|name| workspace.image(name));
    assert!(
        is_near(marked.get_pixel(30, 20), [0, 0, 200])
            && is_near(marked.get_pixel(0, 0), [230, 40, 40])
    );
    assert!(is_near(clean.get_pixel(0, 0), [0, 0, 200]));
}

#[cfg(target_os = "linux")]
mod unfinished {
    use super::*;

    fn long_table(workspace: &Workspace) {
        let rows: String = (0..300_000).map(|state| format!("s{state},s0,{state}\n")).collect();
        workspace.write("long.csv", format!("state,on_none,x\n{rows}"));
    }

    #[test]
    fn a_pack_never_reads_outside_its_folder() {
        let workspace = workspace();
        std::fs::rename(workspace.path("game.muto/tiers"), workspace.path("elsewhere")).unwrap();
        std::os::unix::fs::symlink("../elsewhere", workspace.path("game.muto/tiers")).unwrap();
        assert_has(&workspace.fail("info game.muto"), "links to a place outside the pack");
    }

    #[test]
    fn a_full_disk_leaves_the_old_pack_and_nothing_else() {
        let workspace = workspace();
        long_table(&workspace);
        let before = workspace.files("");
        let mut import = limited(
            &workspace,
            "trap '' XFSZ; ulimit -f 500",
            "import long.csv -o game.muto --force",
        );
        assert_has(&exits_with(1, &mut import).stderr, "File too large");
        assert!(workspace.files("") == before);
    }

    #[test]
    fn a_killed_import_leaves_no_pack_and_the_next_one_cleans_up() {
        let workspace = Workspace::new();
        long_table(&workspace);
        for signal in ["INT", "KILL"] {
            let mut import = workspace.command("import long.csv -o game.muto").spawn().unwrap();
            while !workspace.path("game.muto.partial/new").exists() {
                assert!(import.try_wait().unwrap().is_none());
                std::thread::yield_now();
            }
            exits_with(
                0,
                workspace.tool("sh", "-c").arg(format!("kill -{signal} {}", import.id())),
            );
            assert!(!import.wait().unwrap().success());
            assert!(!workspace.path("game.muto").exists());
            assert_eq!(workspace.path("game.muto.partial").exists(), signal == "KILL");
        }
        assert_has(&workspace.fail("info game.muto.partial/new"), "is not a pack");
        workspace.import("state,on_none\na,a\n");
        assert!(!workspace.path("game.muto.partial").exists());
    }

    #[test]
    fn a_million_rows_import_in_500_megabytes() {
        let workspace = Workspace::new();
        workspace.write("a.jpg", flat_jpeg([9; 3]));
        let row = |n: u32| {
            format!(
                "scene/state {n},a.jpg,scene/state {},scene/state {},,{n}.5,-{n}\n",
                (n + 1) % 1_000_000,
                n / 2
            )
        };
        workspace.write(
            "t.csv",
            "state,frame,on_none,on_left,on_right,x,y\n".to_owned()
                + &(0..1_000_000).map(row).collect::<String>(),
        );
        let printed = exits_with(
            0,
            &mut limited(&workspace, "ulimit -d 488000", "import t.csv -o game.muto --json"),
        );
        assert_eq!(printed.json()["states"], 1_000_000);
        assert_eq!(
            workspace.replay("none 999999\nleft", "").stdout.lines().last(),
            Some("scene/state 499999")
        );
    }
}
