//! A site's page, and the browser player that it loads.

use anyhow::Result;

use super::front::no_larger_than;
use super::game::PublishedGame;
use super::listing::Listing;
use super::player;
use super::site_files::{DATA, DIGITS, SiteFiles, hash_of, name_of_modules};
use crate::codec::encode::encode_compactly;
use crate::playback::game_file::GameFile;
use crate::support::canvas::{png, shrunk};
use crate::support::text::inert_json;

const TEMPLATE: &str = include_str!("../../../assets/web/index.html");
/// The name and the text of each part of the one style sheet, in order of name.
const STYLES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/styles.rs"));
/// The number of files that every site has: the scripts, the page, the style, two icons and the cover.
pub(super) const FILES: usize = player::SCRIPTS.len() + 5;
const COVER_SIDE: u32 = 1280;
/// A tab's icon is fetched while the game loads, so it is smaller than a home screen's.
const TAB_ICON_SIDE: u32 = 48;
/// A page ends with a comment of these words and the hash of all that comes before, so that an edit shows.
const SEAL: &str = "<!-- mutoscope publish ";
/// The CRC-32 of a page from the release that had no seal, once `without_fields` has blanked it.
const UNSEALED_PAGE: u32 = 0xb2d0_c404;

/// Returns the bytes of the player's scripts and its style sheet.
pub(super) fn player_bytes() -> Result<u64> {
    let scripts = player::scripts()?.iter().map(|(_, text)| text.len()).sum::<usize>();
    Ok((scripts + STYLES.iter().map(|(_, text)| text.len()).sum::<usize>()) as u64)
}

/// The names of the files that the page links to, apart from the levels'.
pub(super) struct Assets {
    /// The folder of the player's scripts.
    player: String,
    cover: String,
    style: String,
    icon: String,
    tab_icon: String,
}

pub(super) fn write_assets(game: &PublishedGame, files: &mut SiteFiles) -> Result<Assets> {
    let scripts = player::scripts()?;
    let player = name_of_modules(&scripts)?;
    for (name, text) in &scripts {
        files.add_as(&format!("{player}/{name}"), text.as_bytes())?;
    }
    let cover = no_larger_than(game.cover.clone(), COVER_SIDE);
    let style = String::from_iter(STYLES.iter().map(|(_, text)| *text));
    Ok(Assets {
        player,
        cover: files.add(&encode_compactly(&cover, 80)?, "jpg")?,
        style: files.add(style.as_bytes(), "css")?,
        icon: files.add(&png(&game.icon)?, "png")?,
        tab_icon: files.add(&png(&shrunk(game.icon.clone(), TAB_ICON_SIDE))?, "png")?,
    })
}

/// Returns the page's HTML.
pub(super) fn html(
    file: &GameFile,
    game: &PublishedGame,
    listing: &Listing,
    Assets { player, cover, style, icon, tab_icon }: Assets,
) -> Result<String> {
    let preload = |name| format!(r#"<link rel="modulepreload" href="{player}/{name}" />"#);
    let preloaded = player::SCRIPTS.into_iter().filter(|&name| name != player::BOOT);
    let mut preloads = Vec::from_iter(preloaded.map(preload));
    let index = &listing.levels[0].index.name;
    preloads.push(format!(r#"<link rel="preload" href="{index}" as="fetch" crossorigin />"#));
    let values = [
        ("title", in_html(&game.title)),
        ("language", in_html(&file.language)),
        ("game", in_html(&inert_json(&serde_json::to_string(listing)?))),
        ("unstarted", in_html(file.words.get("unstarted"))),
        ("style", style),
        ("icon", icon),
        ("tab_icon", tab_icon),
        ("sharing", sharing_tags(file, &cover)),
        ("cover", cover),
        ("preloads", preloads.join("\n    ")),
        ("player", player),
    ];
    // The fields are filled in one pass, so that a title which looks like a field stays as it is.
    let filled = TEMPLATE.split('%').map(|part| {
        values.iter().find(|(field, _)| *field == part).map_or(part, |(_, value)| value)
    });
    let page = String::from_iter(filled).replace('\r', "");
    Ok(format!("{page}{SEAL}{} -->\n", hash_of(page.as_bytes())))
}

/// Returns the tags from which a shared link's preview is made. Most sites show the picture only if its
/// address is whole, which it is if the game's file gives the site's.
fn sharing_tags(file: &GameFile, cover: &str) -> String {
    let tag = |property: &str, content: &str| {
        format!(r#"<meta property="og:{property}" content="{}" />"#, in_html(content))
    };
    let address = file.address.as_deref();
    let image = format!("{}{cover}", address.unwrap_or_default());
    let mut tags = vec![tag("type", "website"), tag("title", &file.title), tag("image", &image)];
    tags.extend(address.map(|address| tag("url", address)));
    tags.push(r#"<meta name="twitter:card" content="summary_large_image" />"#.to_owned());
    tags.join("\n    ")
}

/// True if `publish` wrote the page and nobody has edited it. The page must have no carriage returns.
pub(super) fn is_ours(page: &str) -> bool {
    match page.rsplit_once(SEAL) {
        Some((content, seal)) => seal.trim_end() == format!("{} -->", hash_of(content.as_bytes())),
        None => without_fields(page)
            .is_some_and(|rest| crc32fast::hash(rest.as_bytes()) == UNSEALED_PAGE),
    }
}

/// Takes out of an unsealed page all that differs between games: the title, the listing and the hashes.
/// Returns `None` if the title is not the one in the listing.
fn without_fields(page: &str) -> Option<String> {
    let between = |start: &str, end: &str| Some(page.split_once(start)?.1.split_once(end)?.0);
    let title = between("<title>", "</title>")?;
    let listing = between("data-game=\"", "\"")?;
    // JSON escapes quotes, tabs and control characters, so a title with one of those cannot be compared.
    let is_plain = !title.contains(['\\', '\t']) && !title.contains("&quot;");
    if is_plain && !listing.ends_with(&format!(":&quot;{title}&quot;}}")) {
        return None;
    }
    let mut rest = page.replacen(listing, "", 1);
    for before in
        ["og:title\" content=\"", "<title>", "\"img\" aria-label=\"", "\"heading\" dir=\"auto\">"]
    {
        rest = rest.replacen(&format!("{before}{title}"), before, 1);
    }
    let folder = format!("{DATA}/");
    let parts = rest.split(&folder).enumerate();
    parts.map(|(at, part)| part.get(if at == 0 { 0 } else { DIGITS }..)).collect()
}

/// Escapes text for an element or a quoted attribute. Marks of direction stay, as they are part of the words.
fn in_html(text: &str) -> String {
    htmlize::escape_attribute(text).replace(char::is_control, " ")
}
