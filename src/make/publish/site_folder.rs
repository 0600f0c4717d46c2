//! Moves a finished site into its folder. The page goes last and names all else by content, so a site
//! that is being served is the old one or the new one at each moment.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::page;
use super::site_files::{DATA, DIGITS, PAGE, SiteFiles, hash_of};
use super::work_folder::{WORK_FOLDER, WorkFolder};
use crate::support::atomic::{self, folder_of, is_temporary, rename_unsynced, sync_folder};
use crate::support::output::Outputs;

/// Checks that a site may be written into the folder, and locks it.
pub(super) fn claim(folder: &Path, outputs: &Outputs, force: bool) -> Result<WorkFolder> {
    outputs.check_folder(folder)?;
    for name in [PAGE, DATA] {
        outputs.check_place(&folder.join(name))?;
    }
    let work = WorkFolder::take(folder.join(WORK_FOLDER), folder)?;
    check_page(folder)?;
    let mut entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?.flatten();
    if !force && !work.is_unfinished() && entries.any(|entry| entry.file_name() != WORK_FOLDER) {
        bail!(
            "{}: already exists and is not empty; add --force to write into it",
            folder.display()
        );
    }
    Ok(work)
}

pub(super) fn install(files: &SiteFiles, folder: &Path) -> Result<()> {
    check_page(folder)?;
    let mut folders = BTreeSet::from([folder.to_owned(), folder.join(DATA)]);
    for name in files.sizes.keys().filter(|name| *name != PAGE) {
        let path = folder.join(name);
        fs::create_dir_all(folder_of(&path))
            .and_then(|()| rename_unsynced(&files.folder.join(name), &path))
            .with_context(|| path.display().to_string())?;
        folders.insert(folder_of(&path).to_owned());
    }
    for folder in folders {
        sync_folder(&folder).with_context(|| folder.display().to_string())?;
    }
    let page = folder.join(PAGE);
    atomic::rename(&files.folder.join(PAGE), &page).with_context(|| page.display().to_string())?;

    for path in earlier_files(files, &folder.join(DATA))? {
        fs::remove_file(&path).with_context(|| path.display().to_string())?;
    }
    let is_empty =
        |path: &PathBuf| fs::read_dir(path).is_ok_and(|mut inside| inside.next().is_none());
    let entries = fs::read_dir(folder.join(DATA))?.flatten();
    let of_scripts = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_hash));
    for path in of_scripts.map(|entry| entry.path()).filter(is_empty) {
        fs::remove_dir(&path).with_context(|| path.display().to_string())?;
    }
    Ok(())
}

/// Fails if the folder has a page that is not just as `publish` wrote it.
fn check_page(folder: &Path) -> Result<()> {
    let path = folder.join(PAGE);
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    let content = path.is_file().then(|| fs::read(&path)).transpose();
    let content = content.with_context(|| path.display().to_string())?;
    if !content.is_some_and(|content| page::is_ours(&String::from_utf8_lossy(&content))) {
        bail!(
            "{}: is not a page that `publish` wrote, or has been edited, so it is never replaced; move it, or publish into a folder of its own",
            path.display()
        );
    }
    Ok(())
}

/// The files under `data` that an earlier site wrote, and that this one lacks.
fn earlier_files(files: &SiteFiles, data: &Path) -> Result<Vec<PathBuf>> {
    let mut earlier = Vec::new();
    for entry in WalkDir::new(data).min_depth(1).max_depth(2) {
        let entry = entry?;
        let inner = entry.path().strip_prefix(data)?.to_string_lossy().replace('\\', "/");
        let (hash, rest) = inner.split_at_checked(DIGITS).unwrap_or_default();
        let is_script = rest.starts_with('/') && rest.ends_with(".js");
        let is_named_by_content =
            || fs::read(entry.path()).is_ok_and(|content| hash_of(&content) == hash);
        let is_ours = || {
            is_temporary(&entry.file_name().to_string_lossy())
                || (is_hash(hash) && (is_script || is_named_by_content()))
        };
        if entry.file_type().is_file()
            && !files.sizes.contains_key(&format!("{DATA}/{inner}"))
            && is_ours()
        {
            earlier.push(entry.into_path());
        }
    }
    Ok(earlier)
}

fn is_hash(name: &str) -> bool {
    name.len() == DIGITS && name.bytes().all(|digit| digit.is_ascii_hexdigit())
}
