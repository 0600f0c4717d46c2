//! Rewrites the manifest's tiers, and keeps all else that a person has written there.

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::{Manifest, TierListing};
use crate::pack::storage::{Folder, MANIFEST, TIERS};
use crate::support::atomic::AtomicFile;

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

    // Not beside the manifest, where one that a crash left would keep --force from replacing the pack.
    let pending = folder.path().join(TIERS).join("manifest.pending");
    AtomicFile::at(&pending).at(&pending)?.fill(text.as_bytes(), &path).at(&path)
}
