//! Plates and patches, from every source of frames and through every command.

mod derive;
mod frozen;
mod nudges;
mod render;

use image::RgbImage;
use serde_json::Value;

use crate::support::*;

pub const ROAD: &str = include_str!("../../../fixtures/sources-2/road.py");

/// Makes the road draw its whole scene when it is asked for 64x24, where it would otherwise draw only a corner. Such
/// pictures are left out of its log.
fn scaling(road: &str) -> String {
    let small = "    if size == [64, 24]:
        for state, path in zip(request['states'], request['paths']):
            rows = draw(state, [256, 96], is_empty)[::4]
            with open(path, 'wb') as file:
                file.write(png([b''.join(row[at : at + 3] for at in range(0, 768, 12)) for row in rows]))
        return {'ok': True}
";
    road.replace("    rectangles = request", &format!("{small}    rectangles = request"))
}

/// The game `road.py` as `game.muto`: a square steers among five lanes, over scenery that scrolls.
pub fn road() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("road.py", scaling(ROAD));
    workspace.run("tabulate -o game.muto --budget 500 --chain 1 --no-smooth -- python3 road.py");
    workspace
}

fn tier(workspace: &Workspace, name: &str) -> Value {
    let info = workspace.run("info game.muto --json").json();
    info["tiers"].as_array().unwrap().iter().find(|tier| tier["name"] == name).unwrap().clone()
}

fn count(tier: &Value, key: &str) -> u64 {
    tier[key].as_u64().unwrap()
}

/// Each state's picture in a tier, by `Pack::jpeg`.
pub fn pictures(workspace: &Workspace, tier: &str) -> Vec<Option<RgbImage>> {
    workspace.run(&format!("tier prefer game.muto --tier {tier}"));
    let pack = mutoscope::Pack::open(workspace.path("game.muto")).unwrap();
    let decode = |jpeg: Vec<u8>| {
        let image =
            libjpeg_turbo_rs::decompress_to(&jpeg, libjpeg_turbo_rs::PixelFormat::Rgb).unwrap();
        RgbImage::from_raw(image.width as u32, image.height as u32, image.as_bytes().to_vec())
            .unwrap()
    };
    pack.states().map(|state| pack.jpeg(state).unwrap().map(decode)).collect()
}

/// No 8x8 block may be far off, since a missing shadow would hardly show in a whole picture's PSNR.
#[track_caller]
pub fn assert_alike(found: &[Option<RgbImage>], wanted: &[Option<RgbImage>]) {
    assert_eq!(found.len(), wanted.len());
    for (state, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        let (found, wanted) = (found.as_ref().unwrap(), wanted.as_ref().unwrap());
        assert!(psnr(found, wanted) > 38.0, "state {state}: {} dB", psnr(found, wanted));
        let (across, down) = (found.width() / 8, found.height() / 8);
        let [found, wanted] =
            [found, wanted].map(|image| image::imageops::thumbnail(image, across, down));
        assert!(found.iter().zip(wanted.iter()).all(|(a, b)| a.abs_diff(*b) <= 4), "state {state}");
    }
}

fn assert_clean(workspace: &Workspace) {
    let said = workspace.run("verify game.muto --decode").stderr;
    assert!(!said.contains("warning"), "{said}");
}
