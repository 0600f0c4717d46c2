//! What a site and a native folder may hold, and when a game is refused as unfinished.

use libjpeg_turbo_rs::{PixelFormat, decompress_to};

use super::{KINDS, has, published, with_fixture, write_small_player};
use crate::support::*;

const RED: [u8; 3] = [200, 0, 0];
const GREEN: [u8; 3] = [0, 200, 0];
const BLUE: [u8; 3] = [0, 0, 200];

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    write_small_player(&workspace);
    for (name, colour) in [("red", RED), ("green", GREEN), ("blue", BLUE)] {
        workspace.write(&format!("{name}.jpg"), flat_jpeg(colour));
        (0..2).for_each(|frame| workspace.write(&format!("{name}/{frame}.jpg"), flat_jpeg(colour)));
    }
    workspace
}

/// True if any JPEG among the bytes has that colour in its corner.
fn shows(bytes: &[u8], colour: [u8; 3]) -> bool {
    let starts = memchr::memmem::find_iter(bytes, b"\xff\xd8\xff");
    let mut pictures = starts.filter_map(|at| decompress_to(&bytes[at..], PixelFormat::Rgb).ok());
    pictures.any(|picture| {
        picture.as_bytes().iter().zip(colour).all(|(found, wanted)| found.abs_diff(wanted) < 20)
    })
}

#[test]
fn nothing_of_a_cut_scene_is_published() {
    let workspace = workspace();
    workspace.write_wav("cut.wav", 48_000, &[tone(440.0, 0.5, 48_000, 4800)]);
    image::RgbaImage::from_pixel(7, 5, [9; 4].into()).save(workspace.path("gem.png")).unwrap();
    workspace.write(
        "story.toml",
        "start = 'a'\ncontrols = ['none']\n[counters]\nSECRET_clue = { start = 0, max = 1 }\nseen = { start = 0, max = 1 }\n\
         [scenes.SECRET_reveal]\nclip = 'green.jpg'\nseconds = 0.1\ntrack = 'cut.wav'\ntext = 'SECRET butler'\n\
         set = { seen = 1 }\noutcome = 'lose'\nending = 'SECRET ending'\n\
         [scenes.a]\nclip = 'blue.jpg'\nseconds = 0.1\ntext = 'A kept caption'\noutcome = 'win'\n",
    );
    workspace.run("story story.toml -o game.muto");
    workspace.write(
        "rules.toml",
        "tallies.gems = {}\n[[pickups]]\nwhere.seen = 1\nadd.gems = 1\nsound = 'cut.wav'\nsprite = 'gem.png'\n\
         path = { by = 'seen', keys = [[0.5, 0.5, 0.5, 0.1], [1, 0.5, 0.5, 0.1]] }",
    );
    workspace.run("rules game.muto rules.toml");
    let sprite = b"IHDR\0\0\0\x07\0\0\0\x05";
    let source = Vec::from_iter(workspace.files("game.muto").into_values()).concat();
    assert!(has(&source, sprite) && has(&source, "WAVEfmt") && shows(&source, GREEN));
    for bytes in published(&workspace, "game.muto") {
        assert!(shows(&bytes, BLUE) && has(&bytes, "A kept caption"));
        assert!(!shows(&bytes, GREEN) && !has(&bytes, sprite));
        for part in ["SECRET_reveal", "SECRET butler", "SECRET ending", "WAVEfmt", "qoaf\0"] {
            assert!(!has(&bytes, part), "{part}");
        }
    }
}

#[test]
fn no_path_note_comment_or_unused_variable_is_published_and_play_is_the_same() {
    let workspace = workspace();
    workspace.write("PRIVATE/a.jpg", flat_jpeg(BLUE));
    let music = [tone(500.0, 0.5, 48_000, 48_000), tone(3000.0, 0.5, 48_000, 48_000)].concat();
    workspace.write_wav("PRIVATE/music.wav", 48_000, &[music]);
    workspace.write(
        "table.csv",
        "state,frame,on_none,outcome,track,PRIVATE_note,PRIVATE_cost\n\
         a,PRIVATE/a.jpg,b,,PRIVATE/music.wav@0,PRIVATE text,1\n\
         PRIVATE_cut,green.jpg,b,,PRIVATE/music.wav@1.5,,2\n\
         b,red.jpg,,win,PRIVATE/music.wav@0.5,,3\n",
    );
    workspace.run("import table.csv -o PRIVATE/one.muto --fps 2");
    let manifest = workspace.read("PRIVATE/one.muto/manifest.toml");
    workspace.write(
        "PRIVATE/one.muto/manifest.toml",
        format!("# PRIVATE\nclient = 'PRIVATE'\n{manifest}"),
    );
    workspace.copy_in(format!("{FIXTURES}/lattice-3.muto"), "two.muto");
    let levels = [workspace.path("PRIVATE/one.muto").display().to_string(), "two.muto".to_owned()];
    workspace.write("game.toml", format!("title = 'G'\nlevels = {levels:?}"));
    for bytes in published(&workspace, "game.toml") {
        for part in ["PRIVATE", "private_", "\"probes\"", "bell.wav"] {
            assert!(!has(&bytes, part), "{part}");
        }
    }
    assert_has(&workspace.read("native/game.toml"), "former_ids = [");

    workspace.write("run.txt", "none 9");
    let replay = |pack: &str| {
        let states = workspace
            .run(&format!("replay {pack} --controls run.txt --audio out.wav --force"))
            .stdout;
        (states, workspace.read_wav("out.wav"))
    };
    assert!(replay("PRIVATE/one.muto") == replay("native/levels/one.muto"));
    let track =
        hound::WavReader::open(workspace.path("native/levels/one.muto/sounds/0000.wav")).unwrap();
    let track = Vec::from_iter(track.into_samples::<f32>().map(Result::unwrap));
    assert!(peak(&track[..48_000]) > 0.4 && peak(&track[72_000..]) == 0.0);
}

#[test]
fn only_the_picture_that_play_shows_is_published_with_its_smaller_copy() {
    let workspace = workspace();
    workspace.import("state,on_none,outcome\na,b,\nb,,win\n");
    for frame in 0..2 {
        let small = image::RgbImage::from_pixel(16, 9, GREEN.into());
        workspace.write(&format!("green/{frame}.jpg"), encoder(&small).encode().unwrap());
    }
    workspace.run("frames import game.muto --tier preview green");
    workspace.run("frames import game.muto --tier full red");
    workspace.run("tier derive game.muto --from full --tier old --size 32x18");
    workspace.run("frames import game.muto --tier full blue --redo");
    workspace.run("tier derive game.muto --from full --tier small --size 16x9");
    for bytes in published(&workspace, "game.muto") {
        assert_eq!([RED, GREEN, BLUE].map(|colour| shows(&bytes, colour)), [false, false, true]);
    }
    let info = workspace.run("info native/levels/game.muto --json").json();
    assert_eq!(
        Vec::from_iter(info["tiers"].as_array().unwrap().iter().map(|tier| &tier["name"])),
        ["full", "small"]
    );
}

#[test]
fn every_frozen_pack_plays_the_same_once_it_is_published() {
    for name in [
        "format-1",
        "tabulated-1",
        "story-1",
        "patches-2",
        "lattice-3",
        "rules-4",
        "prompts-4",
        "choices-5",
    ] {
        let workspace = with_fixture(&format!("{name}.muto"));
        workspace.run(&format!("publish game.muto {} -o out --draft", KINDS[1]));
        workspace.run("solve game.muto -o run.txt");
        let [source, copy] = ["game.muto", "out/levels/game.muto"].map(|pack| {
            let options = "--frames shown --audio shown/sound.wav --json --force";
            let printed = workspace.run(&format!("replay {pack} --controls run.txt {options}"));
            (printed.stdout, printed.stderr.contains("warning"), workspace.files("shown"))
        });
        assert!(source == copy, "{name}");
    }
}

#[test]
fn random_graphs_with_unreachable_states_play_the_same_once_they_are_published() {
    let (workspace, mut random) = (workspace(), fastrand::Rng::with_seed(5));
    for (at, name) in ["a", "b", "c"].into_iter().enumerate() {
        workspace.write_wav(
            &format!("{name}.wav"),
            48_000,
            &[tone(300.0 * (at + 1) as f64, 0.3, 48_000, 9600)],
        );
    }
    let mut unreachable = 0;
    for _ in 0..8 {
        let mut table = "state,frame,on_none,on_left,outcome,sound,loop_c,x\n".to_owned();
        for state in 0..12 {
            let frame = random.choice(["red", "green", "blue"]).unwrap();
            let outcome =
                if state > 0 { random.choice(["", "", "", "", "win"]).unwrap() } else { "" };
            let sound = random.choice(["", "", "", "a.wav", "b.wav"]).unwrap();
            let [none, left, gain] = [12, 12, 2].map(|count| random.u8(..count));
            table +=
                &format!("{state},{frame}.jpg,{none},{left},{outcome},{sound},{gain},{state}\n");
        }
        workspace.import(&table);
        unreachable +=
            workspace.run("verify game.muto --json").json()["unreachable_states"].as_u64().unwrap();
        workspace.run(&format!("publish game.muto {} -o out --draft --force", KINDS[1]));
        workspace.write(
            "run.txt",
            String::from_iter((0..20).map(|_| random.choice(["none\n", "left\n"]).unwrap())),
        );
        let [source, copy] = ["game.muto", "out/levels/game.muto"].map(|pack| {
            let options = "--frames shown --audio shown/sound.wav --force";
            (
                workspace.run(&format!("replay {pack} --controls run.txt {options}")).stdout,
                workspace.files("shown"),
            )
        });
        assert!(source == copy, "{table}");
    }
    assert!(unreachable > 8);
}

#[test]
fn a_step_that_only_cut_states_show_to_be_no_teleport_still_takes_its_coin() {
    let workspace = workspace();
    let rows = "a,b,,0\nb,c,,1\nc,d,,2\nd,,win,9\nx,y,,0\ny,z,,9\nz,,lose,18\n";
    workspace.import(&format!("state,on_none,outcome,x\n{rows}"));
    workspace.write("rules.toml", "tallies.coins = {}\npickups = [{ where.x = 5, add.coins = 1 }]");
    workspace.run("rules game.muto rules.toml");
    workspace.run(&format!("publish game.muto {} -o out --draft", KINDS[1]));
    workspace.write("run.txt", "none 3");
    for pack in ["game.muto", "out/levels/game.muto"] {
        let result = workspace.run(&format!("replay {pack} --controls run.txt --json")).json();
        assert_eq!(result["tallies"]["coins"], 1, "{pack}");
    }
}

#[test]
fn an_unfinished_game_is_refused_unless_it_is_a_draft() {
    let workspace = workspace();
    let check = |cause: &str| {
        for kind in KINDS {
            let message = workspace.fail(&format!("publish game.muto {kind} -o new/out"));
            assert_has(&message, cause);
            assert_has(&message, "--draft");
            assert!(!workspace.path("new").exists());
            assert_has(
                &workspace.run(&format!("publish game.muto {kind} -o new/out --draft")).stderr,
                cause,
            );
            std::fs::remove_dir_all(workspace.path("new")).unwrap();
        }
        std::fs::remove_dir_all(workspace.path("game.muto")).unwrap();
    };
    workspace.import("state,frame,on_none,outcome\na,red.jpg,b,\nb,,,win\n");
    check("a placeholder stands for 1 frame that play can reach (1)");
    workspace
        .import("state,frame,on_none,outcome\na,red.jpg,b,\nb,red.jpg,,lose\nc,red.jpg,,win\n");
    check("it cannot be won");

    let sound = "state,frame,on_none,outcome,x\na,red.jpg,b,,0\nb,green.jpg,,win,1\ncut,,,lose,2\n";
    workspace.import(sound);
    workspace.run("publish game.muto -o whole");
    workspace.write("rules.toml", "tallies.life = { start = 1, at_zero = 'lose' }\npickups = [{ where.x = 1, add.life = -1 }]");
    workspace.run("rules game.muto rules.toml");
    check("no run reaches a win under its rules");

    workspace.import(sound);
    workspace.run("tier derive game.muto --from main --tier soft --size 64x36");
    workspace.write("blue/1.jpg", "");
    workspace.fail("frames import game.muto --tier main --redo blue");
    check("a --redo of tier main is half done, with 1 frame to go");
}
