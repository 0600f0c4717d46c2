//! Rewrites the manifest's tiers, version, sounds and rules, and keeps all else that a person has written there.

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::own_files::PENDING_MANIFEST;
use crate::pack::error::{At, Error, Result};
use crate::pack::manifest::{Manifest, SoundListing, TierListing};
use crate::pack::storage::{Folder, MANIFEST, TIERS};
use crate::support::atomic::AtomicFile;

const KEY: &str = "tiers";

/// Call it only under the commit lock.
pub(super) fn write(folder: &Folder, tiers: &[TierListing], format: u32) -> Result<()> {
    let path = folder.path().join(MANIFEST);
    let mut document = read(folder)?;
    let old =
        document.remove(KEY).and_then(|item| item.into_array_of_tables().ok()).unwrap_or_default();
    let table = |tier: &TierListing| {
        let is_same = |table: &&Table| table.get("name").and_then(Item::as_str) == Some(&tier.name);
        let mut table = old
            .iter()
            .find(is_same)
            .cloned()
            .unwrap_or_else(|| Table::from_iter([("name", value(&tier.name))]));
        table.set_position(None);
        let numbers = [tier.width, tier.height, tier.first_segment].map(i64::from);
        for (key, number) in ["width", "height", "first_segment"].into_iter().zip(numbers) {
            if table.get(key).and_then(Item::as_integer) != Some(number) {
                table[key] = value(number);
            }
        }
        table
    };
    if !tiers.is_empty() {
        document[KEY] = Item::ArrayOfTables(tiers.iter().map(table).collect::<ArrayOfTables>());
    }
    set_format(&mut document, format);
    let text = document.to_string();
    Manifest::check_text(&text, &path)?;

    let pending = folder.path().join(TIERS).join(PENDING_MANIFEST);
    AtomicFile::at(&pending).at(&pending)?.fill(text.as_bytes(), &path).at(&path)
}

/// The manifest's text, with those sounds' checksums.
pub(super) fn with_sounds(folder: &Folder, sounds: &[(u32, SoundListing)]) -> Result<String> {
    let mut document = read(folder)?;
    for (number, sound) in sounds {
        let listed = document.get_mut("sounds").and_then(|all| all.get_mut(*number as usize));
        listed.into_iter().for_each(|listed| listed["crc32"] = value(i64::from(sound.crc32)));
    }
    Ok(document.to_string())
}

/// The manifest's text, with the rules' `sounds` after the graph's `kept` ones. None takes the rules out.
pub(super) fn with_rules(
    folder: &Folder,
    kept: usize,
    sounds: Option<&[SoundListing]>,
    format: u32,
) -> Result<String> {
    let mut document = read(folder)?;
    set_format(&mut document, format);
    match sounds {
        Some(_) => document["rules"] = value(true),
        None => drop(document.remove("rules")),
    }
    let old = document.remove("sounds").and_then(|item| item.into_array_of_tables().ok());
    let table = |sound: &SoundListing| {
        Table::from_iter([("name", value(&sound.name)), ("crc32", value(i64::from(sound.crc32)))])
    };
    let new = sounds.into_iter().flatten().map(table);
    let all = ArrayOfTables::from_iter(old.into_iter().flatten().take(kept).chain(new));
    if !all.is_empty() {
        document["sounds"] = Item::ArrayOfTables(all);
    }
    Ok(document.to_string())
}

fn set_format(document: &mut DocumentMut, format: u32) {
    if let Some(stated) = document["format"].as_value_mut()
        && stated.as_integer() != Some(format.into())
    {
        let comments = stated.decor().clone();
        *stated = i64::from(format).into();
        *stated.decor_mut() = comments;
    }
}

fn read(folder: &Folder) -> Result<DocumentMut> {
    let invalid = |error: toml_edit::TomlError| {
        Error::invalid(&folder.path().join(MANIFEST), error.to_string())
    };
    Manifest::text(folder)?.parse().map_err(invalid)
}
