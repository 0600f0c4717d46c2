//! Sound files, through `import` and `replay --audio`.

use crate::support::*;

/// Half a second of a loop, after the first tenth in which it fades in.
fn looped(workspace: &Workspace) -> [Vec<f32>; 2] {
    workspace.import("state,on_none,loop_sound\na,a,1\n");
    workspace.replay("none 30", "--audio out.wav");
    workspace.read_wav("out.wav").map(|side| side[4800..28_800].to_vec())
}

/// All that is not the tone, in decibels below it.
fn impurity(samples: &[f32], hertz: f64) -> f64 {
    let tone = level_at(samples, hertz).powi(2) / 2.0;
    let all =
        samples.iter().map(|sample| f64::from(*sample).powi(2)).sum::<f64>() / samples.len() as f64;
    10.0 * ((all - tone).max(1e-15) / tone).log10()
}

#[test]
fn a_loop_at_any_rate_keeps_its_pitch_and_has_no_seam() {
    let workspace = Workspace::new();
    for (rate, hertz) in [
        (8000, 3000.0),
        (22_050, 9000.0),
        (44_100, 18_000.0),
        (48_000, 1000.0),
        (192_000, 15_000.0),
    ] {
        workspace.write_wav("sound.wav", rate, &[tone(hertz, 0.5, rate, rate as usize / 10)]);
        let [left, right] = looped(&workspace);
        assert!((level_at(&left, hertz) - 0.5).abs() < 0.005 && left == right, "{rate} Hz");
        assert!(impurity(&left, hertz) < -80.0, "{rate} Hz: {} dB", impurity(&left, hertz));
    }
}

#[test]
fn what_lies_above_the_mixers_range_does_not_fold_back() {
    let workspace = Workspace::new();
    workspace.write_wav("sound.wav", 96_000, &[tone(30_000.0, 0.9, 96_000, 9600)]);
    assert!(peak(&looped(&workspace)[0]) < 0.0001);
}

#[test]
fn six_channels_fold_to_their_sides() {
    let workspace = Workspace::new();
    let pitches = [300.0, 400.0, 500.0, 60.0, 700.0, 800.0];
    workspace.write_wav("sound.wav", 48_000, &pitches.map(|hertz| tone(hertz, 0.2, 48_000, 4800)));
    let [left, right] = looped(&workspace)
        .map(|side| pitches.map(|hertz| (level_at(&side, hertz) * 100.0).round()));
    assert_eq!(left, [20.0, 0.0, 14.0, 0.0, 14.0, 0.0]);
    assert_eq!(right, [0.0, 20.0, 14.0, 0.0, 0.0, 14.0]);
}

#[test]
fn a_one_shot_starts_on_its_tick_and_rings_past_the_end() {
    let workspace = Workspace::new();
    let mut click = vec![0.0; 44_100];
    click[441] = 0.8;
    workspace.write_wav("click.wav", 44_100, &[click]);
    workspace.write("t.csv", "state,on_none,on_left,outcome,sound\na,a,b\nb,,,win,click.wav\n");
    workspace.run("import t.csv -o game.muto --fps 29.97");
    workspace.replay("none 999\nleft", "--audio out.wav");
    let [left, _] = workspace.read_wav("out.wav");
    let loudest = (0..left.len()).max_by(|&a, &b| left[a].total_cmp(&left[b])).unwrap();
    assert!(loudest.abs_diff(1_601_600 + 480) <= 1, "{loudest}");
    assert!(left.len().abs_diff(1_601_600 + 48_000) <= 256);
}

#[test]
fn a_silent_run_is_as_long_as_its_states() {
    let workspace = Workspace::new();
    workspace.import("state,on_none\na,a\n");
    workspace.replay("none 29", "--audio out.wav");
    assert_eq!(workspace.read_wav("out.wav")[0], vec![0.0; 48_000]);
}

#[test]
fn bad_sounds_are_all_named_with_their_cause() {
    let workspace = Workspace::new();
    workspace.write_wav("whole.wav", 8000, &[vec![0.1; 8000]]);
    workspace.write_wav("empty.wav", 8000, &[vec![]]);
    workspace.write("cut.wav", &workspace.files("")["whole.wav"][..9000]);
    workspace.write("text.wav", "hello");
    workspace.write(
        "t.csv",
        "state,on_none,sound\na,b,cut.wav\nb,c,text.wav\nc,a,empty.wav|whole.wav\n",
    );
    let messages = workspace.fail("import t.csv -o game.muto");
    assert_has(&messages, "3 faults");
    assert_has(&messages, "line 2, column 3 (sound): \"cut.wav\": it is truncated");
    assert_has(
        &messages,
        "line 3, column 3 (sound): \"text.wav\": it is not a WAV, Ogg, FLAC or MP3",
    );
    assert_has(&messages, "line 4, column 3 (sound): \"empty.wav\": it holds no sound");
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn ogg_flac_and_mp3_play_in_time_and_never_crash_the_importer() {
    let workspace = Workspace::new();
    let burst = [vec![0.0; 4410], tone(1000.0, 0.5, 44_100, 22_050)].concat();
    workspace.write_wav("source.wav", 44_100, &[burst, vec![0.0; 26_460]]);
    let mut random = fastrand::Rng::with_seed(1);
    let mut damaged = String::from("state,on_none,sound\n");
    for name in ["a.ogg", "a.flac", "a.mp3", "a.wav"] {
        exits_with(0, &mut workspace.tool("ffmpeg", &format!("-v error -i source.wav {name}")));
        workspace.import(&format!("state,on_none,outcome,sound\na,,win,{name}\n"));
        workspace.replay("", "--audio out.wav");
        let [left, right] = workspace.read_wav("out.wav");
        assert!(
            left.iter().position(|sample| sample.abs() > 0.25).unwrap().abs_diff(4804) < 10,
            "{name}"
        );
        assert!(
            (level_at(&left[9600..19_200], 1000.0) - 0.5).abs() < 0.04 && peak(&right) < 0.02,
            "{name}"
        );
        let file = std::fs::read(workspace.path(name)).unwrap();
        for case in 0..40 {
            let mut bytes = file[..random.usize(200..=file.len())].to_vec();
            bytes[random.usize(..200)] = random.u8(..);
            workspace.write(&format!("{case}{name}"), bytes);
            damaged += &format!("{case}{name},0a.ogg,{case}{name}\n");
        }
    }
    workspace.write("t.csv", damaged);
    assert!(!workspace.fail("import t.csv -o other.muto").contains("panicked"));
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn surround_vorbis_matches_ffmpegs_decode_and_joined_mp3s_are_not_cut_in_silence() {
    let workspace = Workspace::new();
    let pitches = [300.0, 400.0, 500.0, 60.0, 700.0, 800.0];
    workspace.write_wav("six.wav", 48_000, &pitches.map(|hertz| tone(hertz, 0.2, 48_000, 48_000)));
    for arguments in ["-i six.wav a.ogg", "-i a.ogg a.wav", "-i six.wav -ac 1 a.mp3"] {
        exits_with(0, &mut workspace.tool("ffmpeg", &format!("-v error {arguments}")));
    }
    let [ours, theirs] = ["a.ogg", "a.wav"].map(|name| {
        workspace.import(&format!("state,on_none,outcome,sound\na,,win,{name}\n"));
        workspace.replay("", "--audio out.wav");
        workspace.read_wav("out.wav").map(|side| side[4800..28_800].to_vec())
    });
    for (side, hertz) in [0, 1].into_iter().flat_map(|side| pitches.map(|hertz| (side, hertz))) {
        assert!(
            (level_at(&ours[side], hertz) - level_at(&theirs[side], hertz)).abs() < 0.002,
            "{hertz} Hz"
        );
    }
    workspace.write("joined.mp3", workspace.files("")["a.mp3"].repeat(2));
    workspace.write("t.csv", "state,on_none,sound\na,a,joined.mp3\n");
    assert_has(&workspace.fail("import t.csv -o other.muto"), "goes on past the 1.00 s");
}

#[test]
fn forty_channels_come_in_and_a_track_past_its_end_is_warned_of() {
    let workspace = Workspace::new();
    workspace.write_wav("sound.wav", 48_000, &vec![tone(500.0, 0.1, 48_000, 4800); 40]);
    assert!((level_at(&looped(&workspace)[0], 500.0) - 0.1 * 40f64.sqrt()).abs() < 0.01);
    assert_has(
        &workspace.import("state,on_none,track\na,a,sound.wav@50\n").stderr,
        "is 0.10 s long",
    );
}
