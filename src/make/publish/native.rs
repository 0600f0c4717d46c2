//! Publishes a game as a folder with the native player under its own name and icon.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use editpe::Image;
use flate2::read::ZlibDecoder;
use image::DynamicImage;
use memchr::memmem;
use serde::Serialize;
use walkdir::WalkDir;

use super::game::PublishedGame;
use crate::pack::Pack;
use crate::pack::write::{HeldPack, Staging};
use crate::support::canvas::png;
use crate::support::output::Outputs;
use crate::support::progress::Progress;

const PLAYER: &str = "mutoscope-player";
const GAME: &str = "game.toml";
const ICON: &str = "icon.png";
const LONGEST_NAME: usize = 60;

#[derive(Serialize)]
pub(crate) struct Report {
    pub program: PathBuf,
    pub program_bytes: u64,
    pub bytes: u64,
}

/// With no `player`, it takes the one that was built with this program.
pub(crate) fn publish(
    game: &PublishedGame,
    player: Option<&Path>,
    (folder, force): (&Path, bool),
    progress: &dyn Progress,
) -> Result<Report> {
    let player = player.map_or_else(own_player, |path| Ok(path.to_owned()))?;
    let shown = || player.display().to_string();
    let mut program = fs::read(&player).with_context(shown)?;
    let notices = check_player(&program, game).with_context(shown)?;
    let mut name = file_name(&game.title);
    if program.starts_with(b"MZ") {
        program = with_icon(&program, game).with_context(shown)?;
        name += ".exe";
    } else if ["levels", "licences", GAME, ICON].contains(&&*name.to_lowercase()) {
        name += " game";
    }
    let outputs = Outputs::new(force, game.inputs.iter().chain([&player]));
    [GAME, ICON, &name].iter().try_for_each(|name| outputs.check_place(&folder.join(name)))?;
    outputs.folder(folder)?;
    let write = |name: &str, bytes: &[u8]| outputs.write_in_folder(&folder.join(name), bytes);
    write("licences/player-MIT.txt", include_bytes!("../../../LICENSE-MIT"))?;
    write("licences/player-Apache.txt", include_bytes!("../../../LICENSE-APACHE"))?;
    write("licences/third-party.txt", notices.as_bytes())?;
    let credit = |(_, pack): &(_, HeldPack)| {
        Some(format!("{}: {}\n", pack.title(), pack.manifest().credits.as_ref()?))
    };
    let credits = String::from_iter(game.levels.iter().filter_map(credit));
    (!credits.is_empty()).then(|| write("licences/credits.txt", credits.as_bytes())).transpose()?;

    let (mut levels, mut taken) = (Vec::new(), HashSet::new());
    fs::create_dir_all(folder.join("levels")).with_context(|| folder.display().to_string())?;
    for (name, pack) in &game.levels {
        let mut name = file_name(name);
        while !taken.insert(name.to_lowercase()) {
            name.insert(0, '_');
        }
        levels.push(format!("levels/{name}"));
        copy_pack(pack, &folder.join("levels").join(name), force, progress)?;
    }
    let own =
        [GAME, ICON, &name, "levels", "licences"].into_iter().chain(levels.iter().map(|l| &**l));
    warn_of_others(folder, &Vec::from_iter(own.map(|name| folder.join(name))), progress);
    let title = game.title.as_str();
    write(ICON, &png(&game.icon)?)?;
    write(GAME, toml::toml! { title = title icon = ICON levels = levels }.to_string().as_bytes())?;
    write(&name, &program)?;
    #[cfg(unix)]
    fs::set_permissions(folder.join(&name), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .with_context(|| folder.join(&name).display().to_string())?;

    let sizes = WalkDir::new(folder).into_iter().flatten().filter_map(|file| file.metadata().ok());
    let bytes = sizes.filter(fs::Metadata::is_file).map(|file| file.len()).sum();
    Ok(Report { program: folder.join(name), program_bytes: program.len() as u64, bytes })
}

/// They may be an earlier program or level, or the user's own, so they stay.
fn warn_of_others(folder: &Path, own: &[PathBuf], progress: &dyn Progress) {
    let entries =
        [folder, &folder.join("levels")].map(fs::read_dir).into_iter().flatten().flatten();
    let is_other = |path: &PathBuf| !own.contains(path);
    for path in entries.flatten().map(|entry| entry.path()).filter(is_other) {
        progress.warning(&format!("{} is no part of this game, and has been left", path.display()));
    }
}

fn own_player() -> Result<PathBuf> {
    let name = format!("{PLAYER}{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::current_exe()?.canonicalize()?.with_file_name(name);
    if !path.is_file() {
        bail!(
            "{} is missing; `cargo build --release` makes it, or name a player with --player",
            path.display()
        );
    }
    Ok(path)
}

/// Returns the licences of what is built into it. tools/build.rs puts them between two marks, compressed.
fn check_player(program: &[u8], game: &PublishedGame) -> Result<String> {
    // Joined here, so that this program does not pass for a player.
    let after = |mark: &str| {
        let mark = format!("[{} {mark}]", std::hint::black_box(PLAYER));
        memmem::find(program, mark.as_bytes()).map(|at| (at, at + mark.len()))
    };
    let notices = after("licences").zip(after("format"));
    let found = notices.and_then(|((_, start), (end, version))| {
        let version = program[version..].split(|&byte| byte == b'\n').next()?;
        let notices = std::io::read_to_string(ZlibDecoder::new(program.get(start..end)?)).ok()?;
        Some((notices, str::from_utf8(version).ok()?.parse::<u32>().ok()?))
    });
    let Some((notices, version)) = found else {
        bail!("it is not a build of {PLAYER}; a release has one for each system");
    };
    match game.levels.iter().find(|(_, pack)| pack.manifest().format > version) {
        Some((name, _)) => bail!("it is too old to play {name}; take one of this release"),
        None => Ok(notices),
    }
}

fn with_icon(program: &[u8], game: &PublishedGame) -> Result<Vec<u8>> {
    let mut image = Image::parse(program)?;
    let mut resources = image.resource_directory().cloned().unwrap_or_default();
    resources.remove_main_icon()?;
    resources.set_main_icon(DynamicImage::from(game.icon.clone()))?;
    if let Some(mut about) = resources.get_version_info()? {
        for table in &mut about.strings {
            for key in ["FileDescription", "ProductName"] {
                table.strings.insert(key.to_owned(), game.title.clone());
            }
        }
        resources.set_version_info(&about)?;
    }
    image.set_resource_directory(resources)?;
    Ok(image.data().to_vec())
}

/// One that Windows, macOS and Linux all allow.
fn file_name(text: &str) -> String {
    let allowed = |c: char| if c.is_alphanumeric() || " -_.,'!&()+".contains(c) { c } else { ' ' };
    let spaced = String::from_iter(text.chars().map(allowed).take(LONGEST_NAME));
    let name = Vec::from_iter(spaced.split_whitespace()).join(" ");
    let name = name.trim_matches([' ', '.', '-']);
    let stem = name.split('.').next().unwrap_or_default().to_lowercase();
    match stem.trim_end_matches(|c: char| c.is_ascii_digit()) {
        _ if name.is_empty() => "Game".to_owned(),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt" => format!("_{name}"),
        _ => name.to_owned(),
    }
}

fn copy_pack(pack: &Pack, to: &Path, force: bool, progress: &dyn Progress) -> Result<()> {
    let (staging, files) = (Staging::new(to, force)?, pack.files());
    staging.check_inputs([pack.manifest_path()])?;
    progress.stage(&format!("Copying {}", pack.title()), Some(files.len() as u64));
    for file in files {
        let (from, to) = (pack.path().join(&file), staging.folder().join(&file));
        let copied =
            to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(&from, &to));
        copied.with_context(|| format!("copying {}", from.display()))?;
        progress.advance(1)?;
    }
    // Its folder may have another name, which must not become its title.
    let mut manifest = pack.manifest().clone();
    manifest.title = Some(pack.title().to_owned());
    Ok(staging.publish(&manifest)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_player_states_the_format_that_it_reads() {
        let marked = include_bytes!(concat!(env!("OUT_DIR"), "/licences.bin"));
        assert!(marked.ends_with(format!("]{}\n", crate::pack::limits::FORMAT_VERSION).as_bytes()));
    }

    #[test]
    fn any_title_gives_a_plain_name() {
        for (title, name) in [
            ("Rolling Home", "Rolling Home"),
            ("Кто: там?", "Кто там"),
            ("../../a\\b", "a b"),
            ("-rf *", "rf"),
            ("NUL.muto", "_NUL.muto"),
            ("🎮", "Game"),
        ] {
            assert_eq!(file_name(title), name);
        }
    }
}
