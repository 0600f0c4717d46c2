//! Finds Blender.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use directories::BaseDirs;

/// Folders in which Blender is installed, under a name that begins with "blender". `~` is the user's home, and `%`
/// begins the name of a variable of the environment.
const USUAL_FOLDERS: &[&str] = if cfg!(windows) {
    &[
        "%ProgramFiles/Blender Foundation",
        "%ProgramFiles(x86)/Steam/steamapps/common",
        "%LOCALAPPDATA/Microsoft/WindowsApps",
    ]
} else if cfg!(target_os = "macos") {
    &["/Applications", "~/Applications", "~/Library/Application Support/Steam/steamapps/common"]
} else {
    &["/snap/bin", "/opt", "/usr/local", "~", "~/.steam/steam/steamapps/common"]
};

/// Returns the program that is `named`, or else the one on the PATH, or else the newest in a usual place.
pub(super) fn find(named: Option<&Path>) -> Result<PathBuf> {
    let on_path = |name: &Path| {
        let folders = env::var_os("PATH").unwrap_or_default();
        let mut program = name.as_os_str().to_owned();
        program.push(EXE_SUFFIX);
        let mut paths =
            env::split_paths(&folders).flat_map(|it| [it.join(&program), it.join(name)]);
        paths.find(|path| path.is_file())
    };
    let found = match named {
        Some(path) => program_in(path).or_else(|| on_path(path)).with_context(|| {
            format!("{}: Blender is not there; give its program or its folder", path.display())
        }),
        None => on_path("blender".as_ref())
            .or_else(|| USUAL_FOLDERS.iter().find_map(|folder| newest_in(&expanded(folder)?)))
            .context("Blender was not found; install it from blender.org, or say where it is with --blender"),
    };
    Ok(std::path::absolute(found?)?)
}

fn expanded(folder: &str) -> Option<PathBuf> {
    let (first, rest) = folder.split_once('/').unwrap_or((folder, ""));
    match first.strip_prefix('%') {
        Some(variable) => Some(Path::new(&env::var_os(variable)?).join(rest)),
        None if first == "~" => Some(BaseDirs::new()?.home_dir().join(rest)),
        None => Some(folder.into()),
    }
}

/// Returns the program at a path, which may be that of its folder or of a Mac's application.
fn program_in(path: &Path) -> Option<PathBuf> {
    let inner = [
        &format!("blender{EXE_SUFFIX}"),
        "Contents/MacOS/Blender",
        "Blender.app/Contents/MacOS/Blender",
    ];
    [path.to_owned()].into_iter().chain(inner.map(|inner| path.join(inner))).find(|it| it.is_file())
}

fn newest_in(folder: &Path) -> Option<PathBuf> {
    let installed = folder.read_dir().ok()?.flatten().filter_map(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let version = name.strip_prefix("blender")?;
        // A file with more to its name is a download, or something of the user's own.
        let is_program = version == EXE_SUFFIX || entry.path().is_dir();
        let numbers = version.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse);
        Some((Vec::<u32>::from_iter(numbers), program_in(&entry.path()).filter(|_| is_program)?))
    });
    installed.max().map(|(_, program)| program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_release_is_found_by_its_numbers_and_a_download_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let program = format!("blender{EXE_SUFFIX}");
        let newest = folder.path().join("Blender 4.10").join(&program);
        for path in [
            &folder.path().join("blender-4.2.3-linux-x64").join(&program),
            &folder.path().join("Blender 3.6.app/Contents/MacOS/Blender"),
            &folder.path().join("blender-5.0.tar.xz"),
            &folder.path().join("blender-6/readme.txt"),
            &newest,
        ] {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        assert_eq!(newest_in(folder.path()), Some(newest));
        let application = find(Some(&folder.path().join("Blender 3.6.app"))).unwrap();
        assert!(application.ends_with("Contents/MacOS/Blender"));
    }
}
