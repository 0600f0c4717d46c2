//! What `publish` writes. tests/web plays it in a browser, and `safety` kills it.

mod contents;
mod front;
mod identity;
mod layers;
#[cfg(feature = "player")]
mod native;
mod parts;
mod serve;
mod site;
#[cfg(target_os = "linux")]
mod video;

use std::io::Read;

use crate::support::*;

/// Both kinds of output, as the options that ask for each.
const KINDS: [&str; 2] = ["", "--native --player player"];

/// Writes `player`, a file that has a player's marks and none of its megabytes of code.
pub fn write_small_player(workspace: &Workspace) {
    let marks = include_bytes!(concat!(env!("OUT_DIR"), "/licences.bin"));
    workspace.write("player", [b"\x7fELF", &marks[..]].concat());
}

fn with_fixture(name: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/{name}"), "game.muto");
    write_small_player(&workspace);
    workspace
}

/// A story of one card, as `game.muto`. The title is in TOML's spelling.
fn card(workspace: &Workspace, title: &str) {
    let scene = "[scenes.a]\ntext = 'a'\nseconds = 0.1\noutcome = 'win'";
    let top = "start = 'a'\ncontrols = ['none']\nsize = '64x36'";
    workspace.write("card.toml", format!("title = \"{title}\"\n{top}\n{scene}"));
    workspace.run("story card.toml -o game.muto --force");
}

/// The listing in the page of the site in that folder.
fn listing(workspace: &Workspace, site: &str) -> serde_json::Value {
    let page = workspace.read(&format!("{site}/index.html"));
    let escaped = page.split_once("data-game=\"").unwrap().1.split_once('"').unwrap().0;
    serde_json::from_str(&htmlize::unescape(escaped)).unwrap()
}

/// Returns the items of a bundle of the site.
fn items(workspace: &Workspace, bundle: &serde_json::Value) -> Vec<Vec<u8>> {
    let file = std::fs::read(workspace.path(&format!("site/{}", bundle["name"].as_str().unwrap())));
    let mut bytes = Vec::new();
    flate2::read::ZlibDecoder::new(&file.unwrap()[..]).read_to_end(&mut bytes).unwrap();
    split(&bytes)
}

/// Returns the items in the content of a bundle or of a GOP.
fn split(bytes: &[u8]) -> Vec<Vec<u8>> {
    let number = |at: usize| u32::from_le_bytes(bytes[4 * at..][..4].try_into().unwrap()) as usize;
    let mut rest = &bytes[4 + 4 * number(0)..];
    (1..=number(0)).map(|at| rest.split_off(..number(at)).unwrap().to_vec()).collect()
}

/// Publishes both kinds. For each, it gives the names of the files and their bytes, with bundles inflated.
fn published(workspace: &Workspace, game: &str) -> [Vec<u8>; 2] {
    KINDS.map(|kind| {
        let folder = if kind.is_empty() { "site" } else { "native" };
        workspace.run(&format!("publish {game} {kind} -o {folder} --force"));
        let mut all = Vec::new();
        for (name, bytes) in workspace.files(folder) {
            all.extend(name.bytes());
            if name.starts_with("data/") && name.ends_with(".bin") {
                flate2::read::ZlibDecoder::new(&bytes[..]).read_to_end(&mut all).unwrap();
            } else {
                all.extend(bytes);
            }
        }
        all
    })
}

fn has(bytes: &[u8], part: impl AsRef<[u8]>) -> bool {
    memchr::memmem::find(bytes, part.as_ref()).is_some()
}
