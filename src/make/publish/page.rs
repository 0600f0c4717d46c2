//! A site's page, and the browser player that it loads.

use anyhow::Result;
use image::DynamicImage;
use serde_json::json;

use super::game::PublishedGame;
use super::site_files::{SiteFiles, hash_of, name_of};
use crate::codec::encode::encode_compactly;
use crate::support::canvas::{png, shrunk};
use crate::support::text::inert_json;

macro_rules! web_files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../assets/web/", $name)))),*] };
}

const TEMPLATE: &str = include_str!("../../../assets/web/index.html");
const STYLE: &str = include_str!("../../../assets/web/style.css");
const SCRIPTS: &[(&str, &str)] = &web_files![
    "app.js",
    "boot.js",
    "controls-file.js",
    "decoder.js",
    "devices.js",
    "dom.js",
    "downloads.js",
    "graph.js",
    "hud.js",
    "input.js",
    "level.js",
    "menu.js",
    "mixer.js",
    "pages.js",
    "planner.js",
    "playback.js",
    "presenter.js",
    "qoa.js",
    "records.js",
    "saves.js",
    "session.js",
    "wake-lock.js",
    "worker.js"
];
/// With the page, the style, the icon and the cover.
pub(super) const FILES: usize = SCRIPTS.len() + 4;
const COVER_SIDE: u32 = 1280;
/// The page ends with this and the hash of all before it, by which an edit shows.
const SEAL: &str = "<!-- mutoscope publish ";

/// Writes all that the page links to, and returns the page.
pub(super) fn write_assets(
    game: &PublishedGame,
    levels: &[serde_json::Value],
    files: &mut SiteFiles,
) -> Result<String> {
    // The scripts import each other by name, so it is their folder that is named by content.
    let (player, mut preloads) = (name_of(&serde_json::to_vec(SCRIPTS)?), Vec::new());
    for (name, script) in SCRIPTS {
        files.add_as(&format!("{player}/{name}"), script.as_bytes())?;
        preloads.push(format!(r#"<link rel="modulepreload" href="{player}/{name}" />"#));
    }
    let index = levels[0]["index"]["name"].as_str().unwrap_or_default();
    preloads.push(format!(r#"<link rel="preload" href="{index}" as="fetch" crossorigin />"#));
    let cover = shrunk(DynamicImage::from(game.cover.clone()).into_rgba8(), COVER_SIDE);
    let cover = encode_compactly(&DynamicImage::from(cover).into_rgb8(), 80)?;
    let listing = json!({ "title": game.title, "levels": levels }).to_string();
    let values = [
        ("title", in_html(&game.title)),
        ("game", in_html(&inert_json(&listing))),
        ("style", files.add(STYLE.as_bytes(), "css")?),
        ("icon", files.add(&png(&game.icon)?, "png")?),
        ("cover", files.add(&cover, "jpg")?),
        ("preloads", preloads.join("\n    ")),
        ("player", player),
    ];
    // In one pass, so that a title which looks like a field stays as it is.
    let filled = TEMPLATE.split('%').map(|part| {
        values.iter().find(|(field, _)| *field == part).map_or(part, |(_, value)| value)
    });
    let page = String::from_iter(filled).replace('\r', "");
    Ok(format!("{page}{SEAL}{} -->\n", hash_of(page.as_bytes())))
}

/// True if `publish` wrote the page, and nobody has changed more than its line ends.
pub(super) fn is_ours(page: &str) -> bool {
    let page = page.replace('\r', "");
    match page.rsplit_once(SEAL) {
        Some((content, seal)) => seal.trim_end() == format!("{} -->", hash_of(content.as_bytes())),
        // A site that was published before pages had a seal is known by its player.
        None => page.contains("/boot.js\"></script>") && page.contains("<body data-game=\"{&quot;"),
    }
}

/// Escapes text for an element or a quoted attribute. Marks of direction stay, since they are part of the words.
fn in_html(text: &str) -> String {
    let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    escaped.replace('"', "&quot;").replace(char::is_control, " ")
}
