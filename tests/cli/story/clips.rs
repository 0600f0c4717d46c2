//! `story`, with video clips.

use crate::story::text_scenes::{build, visits};
use crate::support::*;

const HEAD: &str = "start = 'a'\ncontrols = ['none', 'left']\n";

fn shown(workspace: &Workspace, tick: usize) -> image::RgbImage {
    workspace.image(&format!("out/{tick:06}.png"))
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn colours_come_out_the_same_from_any_range_and_matrix() {
    let workspace = Workspace::new();
    for (size, matrix, range, tags) in [
        ("64x36", "bt709", "tv", "-colorspace bt709 -color_range tv"),
        ("64x36", "bt709", "pc", "-colorspace bt709 -color_range pc"),
        ("1280x720", "bt601", "tv", "-colorspace smpte170m"),
        ("64x36", "bt601", "tv", ""),
        ("1280x720", "bt709", "tv", ""),
    ] {
        let filter = format!(
            "format=rgb24,scale=out_color_matrix={matrix}:out_range={range}:flags=accurate_rnd,format=yuv420p"
        );
        ffmpeg(
            &workspace,
            &format!(
                "-f lavfi -i color=0x28c83c:s={size}:d=0.2 -vf {filter} {tags} -crf 1 clip.mp4"
            ),
        );
        build(&workspace, &format!("{HEAD}scenes.a = {{ clip = 'clip.mp4', outcome = 'win' }}"));
        workspace.replay("", "--frames out");
        let pixel = *shown(&workspace, 0).get_pixel(9, 9);
        assert!(is_near(&pixel, [40, 200, 60]), "{size} {matrix} {range} {tags}: {pixel:?}");
    }
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn picture_and_sound_stay_in_step_across_cuts_and_returns_in_any_container() {
    let workspace = Workspace::new();
    for (file, codecs) in [
        ("film.mp4", "-crf 1"),
        ("film.mkv", "-crf 1 -c:a flac"),
        ("film.ts", "-c:v libx264 -crf 1 -g 25 -c:a aac"),
    ] {
        // Frame n is grey n, and second n sounds at 400 + 100n hertz.
        let sources = "-f lavfi -i color=s=64x36:r=25:d=8,format=gray,geq=N -f lavfi -i aevalsrc=0.3*sin(2*PI*(400+100*floor(t))*t):d=9";
        ffmpeg(&workspace, &format!("{sources} -pix_fmt yuvj420p {codecs} {file}"));
        let script = format!(
            "{HEAD}fps = 10\n[scenes]\n\
             a = {{ clip = '{file}', in = 4, out = 6, next = 'card', choices = [{{ control = 'left', from = 0.9, to = 1, call = 'b' }}] }}\n\
             b = {{ clip = '{file}', out = 1 }}\ncard = {{ seconds = 1, next = 'rest' }}\nrest = {{ clip = '{file}', in = 7, outcome = 'win' }}"
        );
        assert_eq!(build(&workspace, &script).json()["clips_converted"], 3);
        let run = visits(&workspace, "left 10, none 99", "--frames out --audio out.wav");
        assert_eq!(run, "a:0-9 b:0-9 a:10-19 card:0-9 rest:0-19", "{file}");
        let [sound, _] = workspace.read_wav("out.wav");
        for (at, second) in [(0, 4), (1, 0), (2, 5), (4, 7)] {
            for tick in [0, 9] {
                let (grey, part) = (
                    shown(&workspace, at * 10 + tick).get_pixel(9, 9)[1],
                    &sound[(at * 10 + tick) * 4800 + 1440..][..1920],
                );
                assert!(
                    (f64::from(grey) - (second * 10 + tick) as f64 * 2.5).abs() <= 1.5,
                    "{file} {at} {tick}: {grey}"
                );
                assert!(level_at(part, 400.0 + 100.0 * second as f64) > 0.25, "{file} {at} {tick}");
            }
        }
        assert!(peak(&sound[3 * 48_000 + 1440..4 * 48_000]) < 0.001);

        let prompted =
            script.replace("call = 'b'", "call = 'b', prompt = true").replace("in = 7", "in = 6");
        let (before, rebuilt) =
            ([8, 9].map(|tick| shown(&workspace, tick)), build(&workspace, &prompted).json());
        assert_eq!((&rebuilt["clips_converted"], &rebuilt["clips_reused"]), (&1.into(), &2.into()));
        workspace.replay("none 9", "--frames out");
        assert!(
            shown(&workspace, 8) == before[0] && psnr(&shown(&workspace, 9), &before[1]) < 35.0
        );
    }
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn a_bad_clip_is_refused_with_its_line_and_the_old_pack_stays() {
    let workspace = Workspace::new();
    ffmpeg(
        &workspace,
        "-f lavfi -i testsrc2=d=3:s=160x90 -vf setsar=2 -movflags +faststart file:-a:b.mp4",
    );
    let script = |extra: &str| {
        format!("{HEAD}size = '200x200'\n[scenes.a]\nclip = '-a:b.mp4'\noutcome = 'win'\n{extra}")
    };
    assert_eq!(build(&workspace, &script("")).json()["tiers"][0]["height"], 56);
    let (pack, clip) =
        (workspace.files("game.muto"), std::fs::read(workspace.path("-a:b.mp4")).unwrap());
    for (extra, bytes, cause) in [
        ("out = 4", &clip[..], "lasts 3 s"),
        ("", &clip[..clip.len() / 2], "cut short"),
        ("", b"not a film", "ffmpeg cannot read it"),
    ] {
        workspace.write("-a:b.mp4", bytes);
        workspace.write("story.toml", script(extra));
        let message = workspace.fail("story story.toml -o game.muto --force");
        assert_has(&message, "line 5: \"-a:b.mp4\"");
        assert_has(&message, cause);
        assert_eq!(workspace.files("game.muto"), pack);
    }
}

#[test]
#[ignore = "needs ffmpeg; tools/test runs it"]
fn cuts_fall_on_the_right_frames_wherever_the_keyframes_and_pictures_lie() {
    let workspace = Workspace::new();
    let source = "-f lavfi -i color=s=64x36:r=25:d=9,format=gray,geq=N -f lavfi -i sine=d=9 -pix_fmt yuvj420p -c:v libx264 -crf 1";
    let held = r"-vf select=lt(n\,25)+gte(n\,200) -fps_mode vfr";
    for (file, options, expected) in [
        ("long.ts", "-g 100 -sc_threshold 0 -c:a aac", Vec::from_iter(175..188)),
        ("late.mkv", "-c:a aac", Vec::from_iter(175..188)),
        ("reordered.avi", "-c:a pcm_s16le", Vec::from_iter(175..188)),
        ("bare.h264", "", Vec::from_iter(175..188)),
        ("held.mp4", held, vec![24; 13]),
    ] {
        ffmpeg(&workspace, &format!("{source} {options} {file}"));
        let script = format!(
            "{HEAD}fps = 25\n[scenes]\na = {{ clip = '{file}', in = 7.01, out = 7.23, next = 'b' }}\n\
             b = {{ clip = '{file}', in = 7.23, out = 7.51, outcome = 'win' }}"
        );
        assert!(!build(&workspace, &script).stderr.contains("warning"), "{file}");
        let ticks = workspace.replay("none 99", "--frames out").stdout.lines().count();
        assert_eq!(
            Vec::from_iter((0..ticks).map(|tick| shown(&workspace, tick).get_pixel(9, 9)[1])),
            expected,
            "{file}"
        );
    }
    workspace.write("joined.ts", std::fs::read(workspace.path("long.ts")).unwrap().repeat(2));
    workspace.write(
        "joined.toml",
        format!("{HEAD}scenes.a = {{ clip = 'joined.ts', outcome = 'win' }}"),
    );
    assert_has(&workspace.fail("story joined.toml -o joined.muto"), "times start over");
    for name in
        workspace.files("game.muto.story").into_keys().filter(|name| name.ends_with(".flac"))
    {
        workspace.write(&format!("game.muto.story/{name}"), "damaged");
    }
    assert_eq!(build(&workspace, &workspace.read("story.toml")).json()["clips_converted"], 2);
}
