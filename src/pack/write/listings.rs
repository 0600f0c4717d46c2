//! Rewrites the manifest's tiers, and keeps all else that a person has written there.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::sync_folder;
use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::{Manifest, TierListing};
use crate::pack::storage::{Folder, MANIFEST, TIERS};

const KEY: &str = "tiers";

/// Call it only under the commit lock.
pub(super) fn write(folder: &Folder, tiers: &[TierListing]) -> Result<()> {
    let path = folder.path().join(MANIFEST);
    let invalid = |cause: String| Error::invalid(&path, cause);
    let mut document: DocumentMut = Manifest::text(folder)?
        .parse()
        .map_err(|error: toml_edit::TomlError| invalid(error.to_string()))?;
    let old =
        document.remove(KEY).and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();
    let table = |tier: &TierListing| {
        let is_same = |table: &&Table| table.get("name").and_then(Item::as_str) == Some(&tier.name);
        let mut table = old.iter().find(is_same).cloned().unwrap_or_else(|| {
            let (width, height) = (i64::from(tier.width), i64::from(tier.height));
            Table::from_iter([
                ("name", value(&tier.name)),
                ("width", value(width)),
                ("height", value(height)),
            ])
        });
        table.set_position(None);
        if table.get("first_segment").and_then(Item::as_integer) != Some(tier.first_segment.into())
        {
            table["first_segment"] = value(i64::from(tier.first_segment));
        }
        table
    };
    if !tiers.is_empty() {
        document[KEY] = Item::ArrayOfTables(tiers.iter().map(table).collect::<ArrayOfTables>());
    }
    let text = document.to_string();
    Manifest::parse(&text, &path)?;

    let pending = folder.path().join(TIERS).join("manifest.pending");
    let _ = fs::remove_file(&pending);
    let mut file = File::create_new(&pending).at(&pending)?;
    file.write_all(text.as_bytes()).and_then(|()| file.sync_all()).at(&pending)?;
    drop(file);
    replace(&pending, &path).at(&path)?;
    sync_folder(folder.path());
    Ok(())
}

/// On Windows, a player or a virus scanner that has the old file open for a moment can block this.
fn replace(new: &Path, old: &Path) -> io::Result<()> {
    for _ in 0..200 {
        match fs::rename(new, old) {
            Err(error) if cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied => {
                std::thread::sleep(Duration::from_millis(10))
            }
            renamed => return renamed,
        }
    }
    fs::rename(new, old)
}
