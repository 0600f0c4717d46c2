//! Checks on third-party files. MUTOSCOPE_DATA names the folder that holds `bunny` and `jpeg`.

use std::path::PathBuf;

use image::{DynamicImage, RgbImage, imageops, metadata::Orientation};

use crate::desktop::*;
use crate::support::*;

fn data(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MUTOSCOPE_DATA").expect("MUTOSCOPE_DATA is not set"))
        .join(folder)
}

fn djpeg(workspace: &Workspace, file: &str) -> RgbImage {
    let output = workspace.tool("djpeg", &format!("-pnm {file}")).output().unwrap().stdout;
    let mut lines = output.splitn(4, |&byte| byte == b'\n');
    let [kind, size, _, pixels] = [(); 4].map(|()| lines.next().unwrap());
    let size: Vec<u32> =
        str::from_utf8(size).unwrap().split(' ').map(|side| side.parse().unwrap()).collect();
    let rgb = if kind == b"P5" {
        pixels.iter().flat_map(|&grey| [grey; 3]).collect()
    } else {
        pixels.to_vec()
    };
    RgbImage::from_raw(size[0], size[1], rgb).unwrap()
}

#[test]
#[ignore = "needs third-party files and djpeg; .ci/run runs it"]
fn every_test_suite_jpeg_replays_upright_and_close_to_libjpeg_turbo() {
    let workspace = Workspace::new();
    workspace.copy_in(data("jpeg"), "jpeg");
    let names: Vec<String> =
        workspace.files("jpeg").into_keys().filter(|name| name.contains(".jp")).collect();
    assert!(names.len() >= 24);
    for name in names {
        workspace.write("t.csv", format!("state,frame,on_none\na,jpeg/{name},a\n"));
        if let Some((_, cause)) = [("monkey12", "12-bit"), ("_dnl", "DNL")]
            .into_iter()
            .find(|(part, _)| name.contains(part))
        {
            let message = workspace.fail("import t.csv -o game.muto --force");
            assert_has(&message, &name);
            assert_has(&message, cause);
            continue;
        }
        let converted =
            workspace.run("import t.csv -o game.muto --force").stderr.contains("converted");
        workspace.replay("", "--frames out");
        let mut expected = DynamicImage::from(djpeg(&workspace, &format!("jpeg/{name}")));
        expected.apply_orientation(match name.as_str() {
            "Landscape_6.jpg" => Orientation::Rotate90,
            "sideways_bench.jpg" => Orientation::Rotate90FlipH,
            _ => Orientation::NoTransforms,
        });
        let decibels = psnr(&workspace.image("out/000000.png"), &expected.into_rgb8());
        println!("{name}: {decibels:.1} dB");
        assert!(decibels >= if converted { 35.0 } else { f64::INFINITY }, "{name}");
    }
}

#[test]
#[ignore = "needs third-party files, Xvfb and PulseAudio; .ci/run runs it"]
fn the_film_plays_in_a_window_steered_by_keys_with_its_sound() {
    let workspace = Workspace::new();
    workspace.copy_in(data("bunny"), ".");
    std::fs::create_dir(workspace.path("frames")).unwrap();
    exits_with(
        0,
        &mut workspace.tool(
            "ffmpeg",
            "-v error -i bigbuckbunny.mp4 -q:v 2 frames/%04d.jpg -vn film.wav -vn -ac 2 stereo.wav",
        ),
    );
    workspace.run("import states.csv -o game.muto --fps 25");
    workspace.run("verify game.muto --decode");
    assert_eq!(
        workspace.run("export game.muto").stdout,
        workspace.read("states.csv").replace('\r', "")
    );

    workspace.replay("none 200", "--audio out.wav");
    let [mixed, reference] =
        ["out.wav", "stereo.wav"].map(|name| workspace.read_wav(name)[0][4800..240_000].to_vec());
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
    assert!(
        dot(&mixed, &reference) / (dot(&mixed, &mixed) * dot(&reference, &reference)).sqrt() > 0.99
    );

    let desktop = Desktop::new(&workspace);
    let speaker = Loudspeaker::new(&workspace);
    let game = desktop.play("").focused();
    for (keys, control) in
        [("keydown Right", "right"), ("keyup Right keydown Left", "left"), ("keyup Left", "none")]
    {
        desktop.xdotool(keys);
        game.wait_for_control(control);
    }
    wait_for("the last frame", || game.log().last().unwrap().state == "f132");
    let between_the_menus =
        |image: &RgbImage| imageops::crop_imm(image, 0, 146, 640, 112).to_image();
    let expected = imageops::thumbnail(&djpeg(&workspace, "frames/0132.jpg"), 640, 360);
    wait_for("the last picture", || {
        psnr(&between_the_menus(&game.screenshot()), &between_the_menus(&expected)) > 40.0
    });
    desktop.xdotool("key q");
    let (log, _) = game.finish();
    println!(
        "{} of {} states were late",
        log.iter().filter(|row| row.late == 1).count(),
        log.len()
    );
    assert!(peak(&speaker.heard()) > peak(&mixed) / 2.0);
}
