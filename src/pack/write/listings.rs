//! Changes a manifest's values, and keeps all else that a person has written there: comments, order and spelling.

use std::collections::{HashMap, HashSet, VecDeque};

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};
use toml_parser::lexer::TokenKind;

use super::own_files::PENDING_MANIFEST;
use crate::pack::error::{At, Error, Result};
use crate::pack::limits::FORMAT_VERSION;
use crate::pack::manifest::{Manifest, TierListing};
use crate::pack::storage::{Folder, MANIFEST, TIERS};
use crate::support::atomic::AtomicFile;

/// Replaces the manifest's list of tiers. The caller must hold the commit lock.
pub(super) fn write(folder: &Folder, tiers: &[TierListing]) -> Result<()> {
    let path = folder.path().join(MANIFEST);
    let text = edited(folder, |manifest| manifest.tiers = tiers.to_vec())?;
    Manifest::check_text(&text, &path)?;
    let pending = folder.path().join(TIERS).join(PENDING_MANIFEST);
    AtomicFile::at(&pending).at(&pending)?.fill(text.as_bytes(), &path).at(&path)
}

/// Returns the text of the folder's manifest after `change`, with the current format version.
pub(super) fn edited(folder: &Folder, change: impl FnOnce(&mut Manifest)) -> Result<String> {
    let path = folder.path().join(MANIFEST);
    let old_text = Manifest::text(folder)?;
    let mut manifest = Manifest::parse(&old_text, &path)?;
    let invalid = |cause: &dyn ToString| Error::invalid(&path, cause.to_string());
    let parse = |text: &str| text.parse::<DocumentMut>().map_err(|cause| invalid(&cause));
    let plain =
        |manifest: &Manifest| parse(&toml::to_string(manifest).map_err(|cause| invalid(&cause))?);
    let before = plain(&manifest)?;
    change(&mut manifest);
    manifest.format = FORMAT_VERSION;
    let after = plain(&manifest)?;
    let mut document = parse(&old_text)?;
    update(document.as_table_mut(), before.as_table(), after.as_table());

    // A comment whose key has gone moves to the end.
    let mut text = document.to_string();
    let kept = HashSet::<String>::from_iter(comments(&text).map(str::to_owned));
    for comment in comments(&old_text).filter(|comment| !kept.contains(*comment)) {
        text = format!("{}\n{comment}\n", text.trim_end());
    }
    Ok(text)
}

/// Applies the changes from `before` to `after` to the table that a person has `written`.
fn update(written: &mut dyn TableLike, before: &dyn TableLike, after: &dyn TableLike) {
    for (key, _) in before.iter().filter(|(key, _)| !after.contains_key(key)) {
        written.remove(key);
    }
    for (key, new) in after.iter() {
        let old = before.get(key);
        if let Some(new) = new.as_array_of_tables() {
            let item = written.entry(key).or_insert(Item::None);
            let tables = std::mem::take(item).into_array_of_tables().unwrap_or_default();
            let old = old.and_then(Item::as_array_of_tables);
            *item = Item::ArrayOfTables(update_listings(tables, old, new));
        } else if let Some((old, new)) = old.and_then(Item::as_table_like).zip(new.as_table_like())
            && let Some(written) = written.get_mut(key).and_then(Item::as_table_like_mut)
        {
            update(written, old, new);
        } else if old.is_none_or(|old| old.to_string() != new.to_string()) {
            set(written, key, new.clone());
        }
    }
}

/// Updates a list of tiers or of sounds. Each item keeps the written table that had its name.
fn update_listings(
    written: ArrayOfTables,
    before: Option<&ArrayOfTables>,
    after: &ArrayOfTables,
) -> ArrayOfTables {
    let name = |table: &Table| table.get("name").and_then(Item::as_str).map(str::to_owned);
    // The tables fill the old positions in the file, in their new order. Further tables follow the last.
    let mut places = Vec::from_iter(written.iter().map(Table::position)).into_iter();
    let mut by_name = HashMap::<_, VecDeque<_>>::new();
    for (written, old) in written.into_iter().zip(before.into_iter().flatten()) {
        by_name.entry(name(old)).or_default().push_back((written, old));
    }
    let listing = |new: &Table| {
        let mut table = match by_name.get_mut(&name(new)).and_then(|tables| tables.pop_front()) {
            Some((mut written, old)) => {
                update(&mut written, old, new);
                written
            }
            None => new.clone(),
        };
        table.set_position(places.next().flatten());
        table
    };
    after.iter().map(listing).collect()
}

/// A value that is replaced keeps the comments around it.
fn set(written: &mut dyn TableLike, key: &str, mut new: Item) {
    new.as_table_mut().into_iter().for_each(|table| table.set_position(None));
    match written.get_mut(key).and_then(Item::as_value_mut).zip(new.as_value()) {
        Some((old, new)) => {
            let comments = old.decor().clone();
            *old = new.clone();
            *old.decor_mut() = comments;
        }
        None => drop(written.insert(key, new)),
    }
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    let tokens =
        toml_parser::Source::new(text).lex().filter(|token| token.kind() == TokenKind::Comment);
    tokens.map(|token| &text[token.span().start()..token.span().end()])
}
