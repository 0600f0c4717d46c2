//! Puts a finished native folder in the place of the old one, in one step. The user's own files in the
//! old folder get a second name in the new one first, so they are in their place at each moment.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::layout::{GAME, ICON, LEVELS, published_files};
use crate::make::publish::game::Request;
use crate::make::publish::work_folder::{WORK_FOLDER, WorkFolder};
use crate::support::atomic::{self, folder_of, link_or_copy, sync_folder};
use crate::support::output::Outputs;
use crate::support::paths::resolve;
use crate::support::progress::Progress;

pub(super) struct Destination<'a> {
    /// The folder as the user named it, for messages.
    shown: &'a Path,
    path: PathBuf,
    pub work: WorkFolder,
}

impl<'a> Destination<'a> {
    /// Checks that the folder may be written, and locks it. `program` is the player's new name.
    pub(super) fn claim(
        request: &Request<'a>,
        inputs: Vec<PathBuf>,
        program: &str,
    ) -> Result<Self> {
        let shown = request.output;
        let outputs = Outputs::new(request.force, &inputs);
        outputs.check_folder(shown)?;
        [GAME, ICON, program].iter().try_for_each(|name| outputs.check_place(&shown.join(name)))?;
        let path = resolve(shown);
        if resolve(Path::new(".")).starts_with(&path) {
            bail!(
                "{}: is replaced as a whole, which cannot be done from inside it; run this from another folder, or name a new one",
                shown.display()
            );
        } else if path.exists() && !path.is_dir() {
            bail!("{}: is a file, but a folder is to be written there", shown.display());
        }
        let work = WorkFolder::take(WorkFolder::beside(&path), shown)?;
        let old = work.old_output();
        if old.exists() && !path.exists() {
            atomic::rename(&old, &path).with_context(|| old.display().to_string())?;
        }
        work.clear()?;

        let destination = Self { shown, path, work };
        let own = published_files(&destination.path);
        if let Some(input) = inputs.iter().find(|input| own.contains(&resolve(input))) {
            bail!(
                "{}: publishing there would replace an input, {}; name another folder",
                shown.display(),
                input.display()
            );
        }
        let is_taken =
            fs::read_dir(&destination.path).is_ok_and(|mut entries| entries.next().is_some());
        if is_taken && !request.force && !destination.work.is_unfinished() {
            bail!(
                "{}: already exists and is not empty; add --force to write into it",
                shown.display()
            );
        }
        Ok(destination)
    }

    pub(super) fn install(self, progress: &dyn Progress) -> Result<()> {
        let new = self.work.new_output();
        let exists = self.path.exists();
        let others = if exists { self.link_users_files(&new)? } else { Vec::new() };
        for entry in WalkDir::new(&new).into_iter().filter_entry(|entry| entry.file_type().is_dir())
        {
            let folder = entry?.into_path();
            sync_folder(&folder).with_context(|| folder.display().to_string())?;
        }
        let Self { shown, path, work } = self;
        work.commit(|work| {
            let moved = match exists {
                true => atomic::replace_folder(&new, &path, &work.old_output()),
                false => atomic::rename_unsynced(&new, &path),
            };
            moved.and_then(|()| sync_folder(folder_of(&path))).with_context(|| {
                format!("{}: could not be replaced; close the game and any window that shows the folder, or name a new folder inside it", shown.display())
            })
        })?;
        for other in others {
            progress.warning(&format!(
                "{} is no part of this game, and has been left",
                other.display()
            ));
        }
        Ok(())
    }

    /// Returns the outermost of the user's files and folders, by the names that messages give them.
    fn link_users_files(&self, new: &Path) -> Result<Vec<PathBuf>> {
        let own = published_files(&self.path);
        let mut others = Vec::new();
        for entry in WalkDir::new(&self.path).sort_by_file_name() {
            let entry = entry?;
            let inner = entry.path().strip_prefix(&self.path)?;
            let shown = self.shown.join(inner);
            let to = new.join(inner);
            let is_folder = entry.file_type().is_dir();
            if inner == Path::new(WORK_FOLDER) {
                bail!(
                    "{}: a site is being published there, or was not finished",
                    self.shown.display()
                );
            } else if is_folder && atomic::is_mount_point(entry.path()) {
                // The old folder is deleted in the end, which must not reach into another disk.
                bail!(
                    "{}: is a disk of its own, which cannot be moved; publish into a new folder",
                    shown.display()
                );
            } else if own.contains(entry.path()) {
                continue;
            } else if to.symlink_metadata().is_ok()
                && (!is_folder || inner.parent() == Some(Path::new(LEVELS)))
            {
                bail!(
                    "{}: is not as `publish` wrote it, so it is never replaced; move it, or publish into another folder",
                    shown.display()
                );
            }
            let is_outermost = entry.depth() == 1 || own.contains(folder_of(entry.path()));
            others.extend((is_outermost && !to.exists()).then(|| shown.clone()));
            copy_entry(entry.path(), &to, is_folder)
                .with_context(|| shown.display().to_string())?;
        }
        Ok(others)
    }
}

fn copy_entry(from: &Path, to: &Path, is_folder: bool) -> io::Result<()> {
    if is_folder {
        fs::create_dir_all(to)?;
        return fs::set_permissions(to, from.metadata()?.permissions());
    }
    fs::create_dir_all(folder_of(to))?;
    link_or_copy(from, to)
}
