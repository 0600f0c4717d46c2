//! What commands write, and what they refuse to write over.

use crate::support::*;

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("a.jpg", flat_jpeg([200, 30, 30]));
    workspace.write("b.jpg", encoder(&gradient(21, 33)).encode().unwrap());
    workspace.write_wav("beep.wav", 48_000, &[tone(1000.0, 0.5, 48_000, 24_000)]);
    workspace.import(
        "state,frame,on_none,on_left,outcome,sound\na,a.jpg,a,b\nb,b.jpg,c,,,beep.wav\nc,,,,lose\n",
    );
    workspace.write("controls.txt", "none 2\nleft 9\n");
    workspace
}

#[test]
fn nothing_is_overwritten_without_force() {
    let workspace = workspace();
    workspace.write("taken", "precious");
    workspace.write("full/000000.png", "precious");
    let before = workspace.files("");
    for arguments in [
        "import table.csv -o game.muto",
        "export game.muto -o taken",
        "export game.muto --folder full",
        "replay game.muto --controls controls.txt --audio taken",
        "replay game.muto --controls controls.txt --video taken",
        "replay game.muto --controls controls.txt --frames full",
    ] {
        assert_has(&workspace.fail(arguments), "add --force");
    }
    assert_has(&workspace.fail("import table.csv -o full --force"), "--force will not delete it");
    assert_has(&workspace.fail("import table.csv -o taken --force"), "--force will not replace it");
    assert_has(
        &workspace.fail("replay game.muto --controls controls.txt --audio ./controls.txt --force"),
        "two options",
    );
    assert!(workspace.files("") == before);
}

#[test]
fn a_forced_replay_leaves_no_frames_of_a_longer_one() {
    let workspace = workspace();
    assert_eq!(workspace.replay("none 2\nleft 9", "--frames out").stdout, "a\na\na\nb\nc\n");
    assert_eq!(
        workspace.image("out/000004.png").dimensions(),
        (64, 36),
        "the placeholder has the tier's size"
    );
    workspace.replay("none", "--frames out");
    assert_eq!(workspace.files("out").keys().collect::<Vec<_>>(), ["000000.png", "000001.png"]);
}

#[test]
fn a_recording_of_another_graph_is_warned_of() {
    assert_has(
        &workspace().replay("# graph 0123456789abcdef\nleft", "").stderr,
        "was recorded on another graph",
    );
}

#[test]
fn usage_errors_exit_with_two() {
    let workspace = Workspace::new();
    for arguments in ["replay game.muto", "import t.csv -o a --fps 0", "play a --size 0x9", "dance"]
    {
        exits_with(2, &mut workspace.command(arguments));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_or_no_ffmpeg_the_message_gives_a_way_on() {
    let workspace = workspace();
    assert_has(&workspace.fail("play game.muto"), "mutoscope replay");
    let mut replay = workspace.command("replay game.muto --controls controls.txt --video out.mp4");
    assert_has(&exits_with(1, replay.env("PATH", "")).stderr, "--video needs ffmpeg");
    assert!(
        workspace.files("").keys().all(|name| !name.contains("mp4") && !name.contains("partial"))
    );
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_video_has_each_state_in_its_colours_with_the_sound_in_step() {
    let workspace = workspace();
    workspace.replay("none 2\nleft 9", "--video=-run:1.mp4");
    exits_with(
        0,
        &mut workspace.tool("ffmpeg", "-v error -i ./-run:1.mp4 seen%d.png -ac 2 heard.wav"),
    );
    assert!(workspace.path("seen5.png").exists() && !workspace.path("seen6.png").exists());
    assert!(is_near(workspace.image("seen3.png").get_pixel(30, 20), [200, 30, 30]));
    assert!(
        is_near(workspace.image("seen4.png").get_pixel(2, 20), [0; 3]),
        "a taller frame is letterboxed"
    );
    let tags = "color_range,color_space,color_transfer,color_primaries";
    let probe =
        format!("-v error -select_streams v -show_entries stream={tags} -of csv ./-run:1.mp4");
    let tags = exits_with(0, &mut workspace.tool("ffprobe", &probe)).stdout;
    assert_has(&tags, "stream,tv,bt709,iec61966-2-1,bt709");
    let [left, _] = workspace.read_wav("heard.wav");
    assert!(left.iter().position(|sample| sample.abs() > 0.25).unwrap().abs_diff(4800) < 100);
}
