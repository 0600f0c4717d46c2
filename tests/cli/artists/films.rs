//! A film's own frame rate and subtitles, its damage, and its conversion in the cache.

use super::clips::counting;
use super::*;

/// A story with no `fps` that plays the clips in turn.
fn playing(clips: &[&str]) -> String {
    let mut script = "start = 's0'\ncontrols = ['none']\n".to_owned();
    for (at, clip) in clips.iter().enumerate() {
        let is_last = at + 1 == clips.len();
        let ending =
            if is_last { "outcome = 'win'".into() } else { format!("next = 's{}'", at + 1) };
        script += &format!("[scenes.s{at}]\nclip = '{clip}'\n{ending}\n");
    }
    script
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_story_takes_its_clips_rate_and_refuses_rates_that_share_none() {
    let workspace = Workspace::new();
    for (rate, file) in [("25", "25.mp4"), ("50", "50.mkv"), ("24000/1001", "24.mkv")] {
        ffmpeg(&workspace, &format!("{} -pix_fmt yuv420p -crf 1 {file}", counting(rate, 8)));
    }
    for (clips, rate, states) in [
        (&["25.mp4"][..], "fps = 25\n", 8),
        (&["24.mkv"], "fps = \"24000/1001\"\n", 8),
        (&["25.mp4", "50.mkv"], "fps = 50\n", 24),
    ] {
        assert_eq!(build(&workspace, &playing(clips)).json()["states"], states);
        assert_has(&workspace.read("game.muto/manifest.toml"), rate);
    }
    let mixed = playing(&["25.mp4", "24.mkv"]);
    assert_has(
        &refused(&workspace, &mixed),
        "line 7: \"25.mp4\" has 25 fps and \"24.mkv\" has 24000/1001",
    );
    assert_eq!(build(&workspace, &format!("fps = 30\n{mixed}")).json()["states"], 20);
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_film_with_damaged_pictures_or_sound_is_refused() {
    let workspace = Workspace::new();
    for (sources, cause) in [
        ("-f lavfi -i testsrc2=s=160x120:d=1:r=30 -c:v mpeg4 -g 30 -q:v 3", "it is damaged"),
        (
            "-f lavfi -i color=s=16x16:d=1:r=2 -f lavfi -i anoisesrc=d=1:seed=1 -b:a 200k",
            "its sound is damaged",
        ),
    ] {
        ffmpeg(&workspace, &format!("{sources} -movflags faststart a.mp4"));
        let mut film = std::fs::read(workspace.path("a.mp4")).unwrap();
        let middle = film.len() * 3 / 4;
        film[middle..][..900].fill(0);
        workspace.write("a.mp4", film);
        assert_has(&refused(&workspace, &playing(&["a.mp4"])), cause);
    }
    build(&workspace, &format!("{}mute = true", playing(&["a.mp4"])));
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_playlist_is_converted_again_when_a_film_in_it_changes() {
    let workspace = Workspace::new();
    workspace.write("list.ffconcat", "ffconcat version 1.0\nfile part.mkv\n");
    for (colour, grey) in [("0x505050", 80), ("0xa0a0a0", 160)] {
        ffmpeg(
            &workspace,
            &format!("-f lavfi -i color={colour}:s=32x16:r=30:d=0.1 -c:v ffv1 part.mkv"),
        );
        assert_eq!(greys(&told(&workspace, "clip = 'list.ffconcat'").0), [grey; 3]);
    }
}

#[test]
fn a_cached_clip_repeats_its_notices_and_is_made_again_after_any_damage() {
    let workspace = Workspace::new();
    for name in ["a1.png", "a2.png"] {
        gradient(16, 8).save(workspace.path(name)).unwrap();
    }
    let clips_converted = || {
        let built = build(&workspace, &playing(&["a#.png"]));
        assert_has(&built.stderr, "a1.png\" and 1 other frame: PNG, converted");
        built.json()["clips_converted"].clone()
    };
    assert_eq!([clips_converted(), clips_converted()], [1, 0]);
    let pack = workspace.files("game.muto");
    let cached = workspace.files("game.muto.story");
    assert!(cached.len() >= 4);
    for (name, mut bytes) in cached.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        workspace.write(&format!("game.muto.story/{name}"), bytes);
        assert_eq!(clips_converted(), 1, "{name}");
        assert!(workspace.files("game.muto") == pack);
    }
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_films_own_subtitle_track_shows_as_its_file_would() {
    let workspace = Workspace::new();
    workspace.write("a.srt", "1\n00:00:00,200 --> 00:00:00,400\n<i>Café</i> & tea\nfor two\n");
    let graph = |keys: &str| {
        build(&workspace, &one_scene(&format!("in = 0.1\n{keys}")));
        workspace.files("game.muto").remove("graph.bin").unwrap()
    };
    let save = |options: &str| {
        ffmpeg(&workspace, &format!("-f lavfi -i color=s=32x16:r=30:d=0.5 -i a.srt {options}"));
    };
    save("-c:s srt -disposition:s:0 0 -default_mode passthrough plain.mkv");
    let wanted = graph("clip = 'plain.mkv'\nsubtitles = 'a.srt'");
    let bare = graph("clip = 'plain.mkv'");
    assert!(bare != wanted && graph("clip = 'plain.mkv'\nsubtitles = true") == wanted);
    for (options, file) in [
        ("-c:s srt -disposition:s:0 forced -output_ts_offset 5", "a.mkv"),
        ("-c:s ass -disposition:s:0 default", "b.mkv"),
        ("-c:s webvtt -disposition:s:0 default", "a.webm"),
        ("-c:s mov_text -disposition:s:0 default", "a.mp4"),
    ] {
        save(&format!("{options} {file}"));
        assert!(graph(&format!("clip = '{file}'")) == wanted, "{file}");
    }
    assert!(graph("clip = 'a.mp4'\nsubtitles = false") == bare);
}
