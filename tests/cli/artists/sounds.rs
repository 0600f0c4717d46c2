use super::*;

/// The samples that a pack stores for a loop, and what `import` said.
fn stored(workspace: &Workspace) -> (Vec<f32>, String) {
    let said = workspace.import("state,on_none,loop_hum\na,a,1\n").stderr;
    let wav = hound::WavReader::open(workspace.path("game.muto/sounds/0000.wav")).unwrap();
    (wav.into_samples().map(Result::unwrap).collect(), said)
}

#[test]
fn a_wav_with_wrong_sizes_is_read_whole() {
    let workspace = Workspace::new();
    workspace.write_wav("hum.wav", 48_000, &[tone(1000.0, 0.5, 48_000, 9600)]);
    let (good, wanted) = (workspace.files("")["hum.wav"].clone(), stored(&workspace).0);
    let data = good.windows(4).position(|name| name == b"data").unwrap() + 4;
    let (whole, samples) = (good.len() as u32 - 8, (good.len() - data - 4) as u32);
    for sizes in [
        [whole - 8, samples],
        [0, 0],
        [whole, 0],
        [36, samples],
        [whole + 8, samples],
        [whole, 3 * samples],
        [whole + 44, samples + 44],
        [u32::MAX; 2],
        [0x7fff_ffff; 2],
    ] {
        let mut file = good.clone();
        for (at, size) in [4, data].into_iter().zip(sizes) {
            file[at..at + 4].copy_from_slice(&size.to_le_bytes());
        }
        workspace.write("hum.wav", file);
        assert!(stored(&workspace).0 == wanted, "{sizes:?}");
    }
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn every_format_gives_its_exact_samples_or_a_loop_is_refused() {
    for (rate, length) in [(48_000, 12_037), (44_100, 22_050), (48_000, 150_011)] {
        for options in [
            "hum.ogg",
            "hum.flac",
            "hum.mp3",
            "hum.m4a",
            "-c:a alac hum.m4a",
            "hum.aiff",
            "-c:a pcm_s16le hum.aif",
            "hum.opus",
            "-c:a libopus hum.ogg",
            "-rf64 always hum.wav",
        ] {
            let workspace = Workspace::new();
            workspace.write_wav("source.wav", rate, &[tone(440.0, 0.5, rate, length)]);
            ffmpeg(&workspace, &format!("-i source.wav -af pan=mono|c0=c0 {options}"));
            let ((found, said), wanted) =
                (stored(&workspace), tone(440.0, 0.5, 48_000, length * 48_000 / rate as usize));
            assert!(
                found.len() == wanted.len() && !said.contains("warning"),
                "{options}, {length}: {} {said}",
                found.len()
            );
            let error = found.iter().zip(&wanted).map(|(a, b)| (a - b).powi(2)).sum::<f32>()
                / found.len() as f32;
            assert!(error.sqrt() < 0.03, "{options}, {length}: {}", error.sqrt());
        }
    }
    let workspace = Workspace::new();
    for (options, file) in [("-write_xing 0", "hum.mp3"), ("-f adts", "hum.ogg")] {
        ffmpeg(&workspace, &format!("-f lavfi -i sine=d=0.5 {options} {file}"));
        workspace.write("t.csv", "state,on_none,loop_hum\na,a,1\n");
        assert_has(&workspace.fail("import t.csv -o loop.muto"), "it would have a gap as a loop");
        workspace.import(&format!("state,on_none,sound\na,a,{file}\n"));
        std::fs::remove_file(workspace.path(file)).unwrap();
    }
}

#[test]
fn a_sound_is_replaced_by_name_and_nothing_else_changes() {
    let workspace = Workspace::new();
    for (name, hertz, length) in
        [("hum.wav", 300.0, 4410), ("fx/Bell.wav", 500.0, 44_100), ("new.wav", 900.0, 4410)]
    {
        workspace.write(name, "");
        workspace.write_wav(name, 44_100, &[tone(hertz, 0.2, 44_100, length)]);
    }
    workspace.write("a.jpg", flat_jpeg([9; 3]));
    workspace.import("state,frame,on_none,track,loop_hum\na,a.jpg,b,fx/Bell.wav@0.5,1\nb,,b,,1\n");
    workspace.write(
        "game.muto/manifest.toml",
        format!("# Mine\n{}", workspace.read("game.muto/manifest.toml")),
    );
    let before = workspace.files("game.muto");
    for (arguments, cause) in [
        ("hum new.wav", "add --force"),
        ("hun new.wav --force", "no sound \"hun\"; did you mean \"hum\"?"),
        ("hum a.jpg --force", "a.jpg: it is not a WAV"),
        ("hum none.wav --force", "none.wav"),
    ] {
        assert_has(&workspace.fail(&format!("sound replace game.muto {arguments}")), cause);
        assert!(workspace.files("game.muto") == before);
    }
    workspace.run("sound replace game.muto hum new.wav --force");
    workspace.run("verify game.muto --decode");
    let after = workspace.files("game.muto");
    assert!(after.keys().eq(before.keys()) && after["manifest.toml"].starts_with(b"# Mine"));
    assert_eq!(
        Vec::from_iter(after.keys().filter(|&name| after[name] != before[name])),
        ["manifest.toml", "sounds/0000.wav"]
    );
    workspace.replay("none 30", "--audio out.wav");
    assert!((level_at(&workspace.read_wav("out.wav")[0][9600..38_400], 900.0) - 0.2).abs() < 0.002);
    assert_has(
        &workspace.run("sound replace game.muto bell new.wav --force").stderr,
        "plays this track up to 0.50 s",
    );
    assert!(!workspace.path("game.muto.partial").exists());
}
