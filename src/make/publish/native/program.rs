//! Makes a game's program from a build of `mutoscope-player`, for any system.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use editpe::Image;
use flate2::read::ZlibDecoder;
use image::DynamicImage;
use memchr::{memchr_iter, memmem};

use crate::make::publish::game::PublishedGame;
use crate::pack::Manifest;

pub(super) const PLAYER: &str = "mutoscope-player";
/// A larger file in a published folder is not read to see whether it is a player.
const LARGEST_PLAYER_BYTES: u64 = 1 << 30;
const MACH_O_MAGIC: [u8; 4] = [0xcf, 0xfa, 0xed, 0xfe];

/// A player's bytes, and the facts that tools/build.rs has put in them, each after a mark.
pub(super) struct Player {
    pub path: PathBuf,
    bytes: Vec<u8>,
    /// The licences of the crates and fonts that are built into the player.
    pub licences: String,
    /// The newest version of the pack format that the player reads.
    format: u32,
    folders: Vec<BuildFolder>,
}

/// A folder of the machine that built a player, whose path is in the player's panic messages. The folder is
/// described by a checksum so that the player does not name it once more. Such paths are blanked out on
/// publishing, because stable Cargo cannot trim them and `cargo install` reads no configuration of ours.
struct BuildFolder {
    first_byte: u8,
    length: usize,
    checksum: u32,
}

impl Player {
    /// Reads a player. `path` defaults to the one that was built with this program.
    pub(super) fn read(path: Option<&Path>) -> Result<Self> {
        let path = path.map_or_else(own_player, |path| Ok(path.to_owned()))?;
        let shown = path.display();
        let bytes = fs::read(&path).with_context(|| shown.to_string())?;
        let format = line_after_mark(&bytes, "format").map(str::parse);
        let (Some(licences), Some(Ok(format))) = (licences_in(&bytes), format) else {
            bail!("{shown}: it is not a build of {PLAYER}; a release has one for each system");
        };
        let folders = line_after_mark(&bytes, "folders")
            .and_then(|line| line.split_whitespace().map(BuildFolder::parse).collect());
        let Some(folders) = folders else {
            bail!("{shown}: it is too old to publish with; take the player of this release");
        };
        Ok(Self { path, bytes, licences, format, folders })
    }

    pub(super) fn is_for_windows(&self) -> bool {
        self.bytes.starts_with(b"MZ")
    }

    /// Writes the game's program, and returns its size.
    pub(super) fn write_as(mut self, to: &Path, game: &PublishedGame) -> Result<u64> {
        let shown = self.path.display().to_string();
        for level in &game.levels {
            if Manifest::of_pack(level)?.format > self.format {
                bail!("{shown}: it is too old to play this game; take the player of this release");
            }
        }
        let blanked: usize =
            self.folders.iter().map(|folder| folder.blank_out(&mut self.bytes)).sum();
        if self.is_for_windows() {
            self.bytes = with_icon(&self.bytes, game).with_context(|| shown.clone())?;
        }
        let write = || {
            let mut file = File::create_new(to)?;
            file.write_all(&self.bytes)?;
            #[cfg(unix)]
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            file.sync_all()
        };
        write().with_context(|| to.display().to_string())?;
        if blanked > 0 && self.bytes.starts_with(&MACH_O_MAGIC) {
            sign_again(to).with_context(|| {
                format!("{shown}: it names its builder's folders, and macOS needs `codesign` once those are taken out; publish on a Mac, or take a release's player")
            })?;
        }
        Ok(self.bytes.len() as u64)
    }
}

impl BuildFolder {
    fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(':');
        Some(Self {
            first_byte: numbers.next()?.parse().ok()?,
            length: numbers.next()?.parse().ok().filter(|length| (1..=4096).contains(length))?,
            checksum: numbers.next()?.parse().ok()?,
        })
    }

    /// Writes underscores over the folder's path wherever the program has it, and counts those places.
    fn blank_out(&self, program: &mut [u8]) -> usize {
        let is_folder = |&start: &usize| {
            let Some([path @ .., after]) = program.get(start..=start + self.length) else {
                return false;
            };
            b"/\\\0".contains(after)
                && str::from_utf8(path).is_ok()
                && crc32fast::hash(path) == self.checksum
        };
        let starts = Vec::from_iter(memchr_iter(self.first_byte, program).filter(is_folder));
        starts.iter().for_each(|&start| program[start..][..self.length].fill(b'_'));
        starts.len()
    }
}

/// Returns the third-party licences inside a file, if that is a build of the player under any name.
pub(super) fn licences_of_player(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= LARGEST_PLAYER_BYTES)?;
    let bytes = fs::read(path).ok()?;
    // An archive that holds a player has its marks too.
    let magics = [&b"MZ"[..], b"\x7fELF", &MACH_O_MAGIC];
    magics.iter().any(|magic| bytes.starts_with(magic)).then(|| licences_in(&bytes))?
}

fn licences_in(program: &[u8]) -> Option<String> {
    std::io::read_to_string(ZlibDecoder::new(after_mark(program, "licences")?)).ok()
}

fn after_mark<'a>(program: &'a [u8], name: &str) -> Option<&'a [u8]> {
    // The mark is joined here, so that this program does not pass for a player.
    let mark = format!("[{} {name}]", std::hint::black_box(PLAYER));
    Some(&program[memmem::find(program, mark.as_bytes())? + mark.len()..])
}

fn line_after_mark<'a>(program: &'a [u8], name: &str) -> Option<&'a str> {
    str::from_utf8(after_mark(program, name)?.split(|&byte| byte == b'\n').next()?).ok()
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

/// macOS refuses a program that no longer matches the signature that its linker gave it.
fn sign_again(program: &Path) -> Result<()> {
    let output = Command::new("codesign").args(["--force", "--sign", "-"]).arg(program).output()?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(())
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
