//! A story's subtitles, captions and endings. `levels` has its tappable choices, in the window.

use image::{Rgb, RgbImage};
use serde_json::json;

use crate::support::*;

const HEADER: &str = "start = 'hall'\ncontrols = ['none', 'left']\nfps = 10\n";

/// Twenty plain images, as `clip/#.png`.
fn workspace() -> Workspace {
    let workspace = Workspace::new();
    let png = workspace.path("clip/0.png");
    workspace.write("clip/0.png", "");
    RgbImage::from_pixel(320, 180, Rgb([30, 60, 200])).save(&png).unwrap();
    (1..20).for_each(|at| workspace.write(&format!("clip/{at}.png"), std::fs::read(&png).unwrap()));
    workspace
}

fn build(workspace: &Workspace, scenes: &str) -> String {
    workspace.write("story.toml", format!("{HEADER}{scenes}"));
    workspace.run("story story.toml -o game.muto --force").stderr
}

/// The ticks with white letters in the top third of the picture, and those with some in the bottom third.
fn lettered(workspace: &Workspace, options: &str) -> [Vec<usize>; 2] {
    let ticks =
        workspace.replay("none 99", &format!("--frames out {options}")).stdout.lines().count();
    [0, 2].map(|third| {
        let has_letters = |tick: &usize| {
            let picture = workspace.image(&format!("out/{tick:06}.png"));
            picture.enumerate_pixels().any(|(_, y, pixel)| y / 60 == third && pixel[0] > 150)
        };
        (0..ticks).filter(has_letters).collect()
    })
}

#[test]
fn subtitles_go_by_the_clips_own_time_and_like_a_caption_are_in_no_frame() {
    let workspace = workspace();
    let scene = "[scenes.hall]\nclip = 'clip/#.png'\nin = 0.5\nout = 1.5\noutcome = 'win'\n";
    build(&workspace, scene);
    let frames = workspace.files("game.muto/tiers");
    workspace.write("a.srt", b"1\r\n00:00:00,000 --> 00:00:00,700\r\nCaf\xe9\r\n\r\n2\r\n00:00:01,200 --> 00:00:09,000\r\n<i>Two</i>\r\n");
    workspace.write(
        "a.vtt",
        "\u{feff}WEBVTT\n\n00:00.000 --> 00:00.700\nCafé\n\n00:01.200 --> 00:09.000\nTwo",
    );
    let mut graphs = Vec::new();
    for file in ["a.srt", "a.vtt"] {
        assert!(
            !build(&workspace, &format!("{scene}subtitles = '{file}'\ntext = 'The hall'"))
                .contains("warning")
        );
        assert_eq!(lettered(&workspace, ""), [(0..10).collect(), vec![0, 1, 7, 8, 9]]);
        assert_eq!(lettered(&workspace, "--no-subtitles"), [(0..10).collect(), vec![]]);
        assert!(workspace.files("game.muto/tiers") == frames);
        graphs.push(workspace.files("game.muto")["graph.bin"].clone());
    }
    assert!(
        graphs[0] == graphs[1] && workspace.run("info game.muto --json").json()["format"] == FORMAT
    );
    workspace.write("a.srt", "1\n01:00:00,000 --> 01:00:01,000\nLate");
    assert_has(
        &build(&workspace, &format!("{scene}subtitles = 'a.srt'")),
        "line 9: \"a.srt\" has no cue from 0.50 to 1.40 s",
    );
}

#[test]
fn an_ending_is_named_at_its_outcome_and_only_those_that_can_be_reached_count() {
    let workspace = workspace();
    let end = |name: &str, outcome: &str| {
        format!("[scenes.{name}]\nseconds = 0.2\noutcome = '{outcome}'\nending = 'The {name}'\n")
    };
    let hall = "[scenes.hall]\nseconds = 0.2\nnext = 'pit'\nchoices = [{ control = 'left', goto = 'door' }]\n";
    build(
        &workspace,
        &[hall, &end("pit", "lose"), &end("door", "win"), &end("attic", "win")].concat(),
    );
    assert_eq!(
        workspace.run("info game.muto --json").json()["endings"],
        json!(["The door", "The pit"])
    );
    for (controls, outcome, ending) in [
        ("none 9", json!("lose"), json!("The pit")),
        ("left 9", json!("win"), json!("The door")),
        ("left", json!(null), json!(null)),
    ] {
        let run = workspace.replay(controls, "--json").json();
        assert_eq!(
            [&run["outcome"], &run["ending"], &run["tallies"]],
            [&outcome, &ending, &json!({})]
        );
    }
}

#[test]
fn their_faults_are_listed_with_their_lines() {
    let workspace = workspace();
    workspace.write("a.srt", "1\n00:00:00,000 --> soon\nText");
    let scenes = "[scenes.hall]\nseconds = 1\nloop = true\nsubtitles = 'a.srt'\nending = 'Never'\nchoices = [\n\
        { control = 'left', goto = 'hall', area = [0.5, 0.5, 0.6, 0.1] },\n{ control = 'left', goto = 'hall', area = [1, 2] }]\n\
        [scenes.pit]\nseconds = 1\nloop = true\nsubtitles = 'b.srt'";
    workspace.write("story.toml", format!("{HEADER}{scenes}"));
    let said = workspace.fail("story story.toml -o game.muto");
    for fault in [
        "line 7: \"a.srt\": line 2: ",
        "line 8: ending names an outcome",
        "line 10: this area",
        "line 11: area must be four numbers",
        "line 15: there is no file \"b.srt\"",
    ] {
        assert_has(&said, fault);
    }
}
