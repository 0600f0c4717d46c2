//! Files as artists really hand them in: the pack holds what a good viewer shows, or the file is refused.
//! tools/check-engines runs those that need ffmpeg with its newest release too.

#[cfg(target_os = "linux")]
mod clips;
mod colour;
mod exr_files;
#[cfg(target_os = "linux")]
mod films;
mod names;
mod sounds;
mod sprites;

use image::RgbImage;

use crate::story::text_scenes::build;
use crate::support::*;

/// The picture of an image file, and what `import` said.
fn imported(workspace: &Workspace, file: &str, options: &str) -> (RgbImage, String) {
    workspace.write("t.csv", format!("state,frame,on_none\na,{file},a\n"));
    let said = workspace.run(&format!("import t.csv -o game.muto --force {options}")).stderr;
    workspace.replay("", "--frames out");
    (workspace.image("out/000000.png"), said)
}

/// What `import` says as it refuses an image file.
fn refusal_of(workspace: &Workspace, file: &str) -> String {
    workspace.write("t.csv", format!("state,frame,on_none\na,{file},a\n"));
    workspace.fail("import t.csv -o game.muto --force")
}

/// A story at 30 ticks a second, of one scene with these keys.
fn one_scene(scene: &str) -> String {
    format!("start = 'a'\nfps = 30\ncontrols = ['none']\n[scenes.a]\noutcome = 'win'\n{scene}")
}

/// What `story` says as it refuses a script.
fn refused(workspace: &Workspace, script: &str) -> String {
    workspace.write("story.toml", script);
    workspace.fail("story story.toml -o game.muto --force")
}

/// The pictures of a story that has one scene with these keys, and what `story` said.
fn told(workspace: &Workspace, scene: &str) -> (Vec<RgbImage>, String) {
    let said = build(workspace, &one_scene(scene)).stderr;
    let ticks = workspace.replay("none 999", "--frames out --audio out.wav").stdout.lines().count();
    ((0..ticks).map(|tick| workspace.image(&format!("out/{tick:06}.png"))).collect(), said)
}

/// The grey of each picture, to the nearest ten.
fn greys(pictures: &[RgbImage]) -> Vec<u8> {
    pictures.iter().map(|picture| (picture[(4, 4)][1].saturating_add(5)) / 10 * 10).collect()
}

#[track_caller]
fn assert_colour(picture: &RgbImage, at: (u32, u32), wanted: [u8; 3]) {
    assert!(is_near(&picture[at], wanted), "{:?} for {wanted:?}", picture[at]);
}
