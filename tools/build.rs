//! Gives the Windows programs their icon and manifest, and gathers what `publish` needs to know of a player.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use flate2::write::ZlibEncoder;
use flate2::{Compression, Crc};

const LICENCE_WORDS: [&str; 5] = ["licen", "copying", "notice", "ofl", "ufl"];
/// The newest version of packs that the player reads. A test holds it to `limits::FORMAT_VERSION`.
const FORMAT: u32 = 4;

fn main() -> std::io::Result<()> {
    for file in ["assets/icon.ico", "assets/windows.manifest", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={file}");
    }
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "windows") {
        let mut resources = winresource::WindowsResource::new();
        resources.set_icon("assets/icon.ico").set_manifest_file("assets/windows.manifest");
        // A type check from another system has no resource compiler, and needs none.
        if let Err(error) = resources.compile() {
            println!("cargo::warning=the program gets no icon or manifest: {error}");
        }
    }
    // LLD keeps the exception tables of the code that it drops, which are a twentieth of the player.
    if env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu"))
        && env::var("PROFILE").is_ok_and(|profile| profile == "release")
    {
        println!("cargo::rustc-link-arg-bin=mutoscope-player=-fuse-ld=bfd");
    }
    let mut marked = ZlibEncoder::new(b"[mutoscope-player licences]".to_vec(), Compression::best());
    marked.write_all(licences().as_bytes())?;
    let rest = format!(
        "[mutoscope-player folders]{}\n[mutoscope-player format]{FORMAT}\n",
        build_folders()
    );
    let marked = [marked.finish()?, rest.into()].concat();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("licences.bin"), marked)
}

/// Describes the folders of this machine that the compiler may write into a program, so that `publish` can
/// blank them out. Each is the first byte, the length and the checksum of its path.
fn build_folders() -> String {
    let folder = |name: &str| PathBuf::from(env::var_os(name).unwrap_or_default());
    let sysroot = Command::new(folder("RUSTC")).args(["--print", "sysroot"]).output();
    let sysroot = sysroot.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned());
    let folders = [
        cargo_home().join("registry"),
        cargo_home().join("git"),
        Path::new(&sysroot.unwrap_or_default()).join("lib").join("rustlib"),
        folder("OUT_DIR").ancestors().nth(2).unwrap_or(Path::new("")).to_owned(),
        folder("CARGO_MANIFEST_DIR"),
    ];
    // A path of one part, such as /src, names nobody and may be a part of other text.
    let is_private = |folder: &&PathBuf| folder.components().count() > 2;
    let describe = |folder: &PathBuf| {
        let path = folder.to_string_lossy();
        let mut checksum = Crc::new();
        checksum.update(path.as_bytes());
        format!("{}:{}:{}", path.as_bytes()[0], path.len(), checksum.sum())
    };
    Vec::from_iter(folders.iter().filter(is_private).map(describe)).join(" ")
}

fn cargo_home() -> PathBuf {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    home.or_else(|| Some(env::home_dir()?.join(".cargo"))).unwrap_or_default()
}

/// Each distinct text once, under the crates and fonts that carry it. Cargo has unpacked every crate
/// of this build by now, and may have others of the lock file, whose notices do no harm.
fn licences() -> String {
    let (registries, mut by_text) = (listed(&cargo_home().join("registry/src")), BTreeMap::new());
    for package in fs::read_to_string("Cargo.lock").unwrap_or_default().split("[[package]]") {
        let name = format!("{}-{}", value(package, "name"), value(package, "version"));
        let mut folders = registries.iter().map(|registry| registry.join(&name));
        let Some(folder) = folders.find(|folder| folder.is_dir()) else { continue };
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default();
        let own = listed(&folder).into_iter().filter(|file| {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            LICENCE_WORDS.iter().any(|word| name.starts_with(word))
        });
        let mut of_fonts = listed(&folder.join("fonts"));
        of_fonts.retain(|file| file.extension().is_some_and(|end| end == "txt"));
        let mut texts = Vec::from_iter(own.chain(of_fonts).flat_map(fs::read_to_string));
        if texts.is_empty() {
            texts.push("These crates name their licences, and carry no copy.".to_owned());
        }
        for text in texts {
            let words = String::from_iter(text.split_whitespace());
            let (names, _) = by_text.entry(words).or_insert((String::new(), text));
            *names += &format!("{name} ({})\n", value(&manifest, "license"));
        }
    }
    if by_text.is_empty() {
        println!("cargo::warning=no crate's source was found, so the player carries no licences");
    }
    let sections = by_text.into_values().map(|(names, text)| format!("{names}\n{}", text.trim()));
    Vec::from_iter(sections).join(&format!("\n\n{}\n\n", "=".repeat(78)))
}

fn listed(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.sort();
    paths
}

/// Of a key in TOML that Cargo wrote.
fn value<'a>(toml: &'a str, key: &str) -> &'a str {
    let quoted = toml.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(" = "));
    quoted.unwrap_or_default().trim_matches('"')
}
