//! Reads `game.toml`, which gives a game's title, its icon, and the packs that are its levels.
//!
//! The file is read from TOML values, so that every fault is reported with its line. serde would stop at the
//! first.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::pack::Pack;
use crate::support::faults::Faults;
use crate::support::finder::Finder;
use crate::support::progress::Progress;
use crate::support::text::{composed, quoted, trim};
use crate::support::typed_toml::{Source, Value, file, shown_text};

const MOST_LEVELS: usize = 200;

#[derive(Clone)]
pub(crate) struct GameFile {
    pub title: String,
    pub icon: Option<PathBuf>,
    /// The levels, of which there is at least one.
    pub levels: Vec<Level>,
}

#[derive(Clone)]
pub(crate) struct Level {
    /// The path as the file spells it. Progress is saved by this name, so a level can be rebuilt or reordered.
    pub name: String,
    pub path: PathBuf,
    /// The level's `level_id` in an earlier version of a published game, if its name has changed since.
    pub former_id: Option<u32>,
}

/// Returns the number under which a level's runs are saved.
pub(crate) fn level_id(title: &str, name: &str) -> u32 {
    crc32fast::hash(format!("{title}\n{name}").as_bytes())
}

impl GameFile {
    pub(crate) fn level_id(&self, level: usize) -> u32 {
        let level = &self.levels[level];
        level.former_id.unwrap_or_else(|| level_id(&self.title, &level.name))
    }

    /// True if progress that was saved under that name is this level's.
    pub(crate) fn is_named(&self, level: usize, name: &str) -> bool {
        self.levels[level].name == name
            || self.levels[level].former_id == Some(level_id(&self.title, name))
    }

    /// True if the path names a game's file, for a command that takes either a pack or a game.
    pub(crate) fn is_at(path: &Path) -> bool {
        let is_toml = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
        is_toml && !path.is_dir() && !path.ends_with("manifest.toml")
    }

    /// Reads the file, and checks that every level opens.
    pub(crate) fn read(path: &Path, progress: &dyn Progress) -> Result<Self> {
        let faults = &Faults::of_toml(path);
        let mut finder = Finder::beside(path);
        let source = Source::read(faults, &["icon", "levels"], progress)?;
        if source.has_key("scenes") {
            anyhow::bail!(
                "{}: it is a story's script; `mutoscope story` makes a pack of it",
                path.display()
            );
        }
        let document = source.parse()?;
        let top = source.root(&document).record(&[&["title", "icon", "levels"], &["former_ids"]]);
        let items = top.items("levels");
        let has_known_keys = !faults.any();
        if top.get("title").is_none() && has_known_keys {
            faults.add(1, r#"there is no title; add one, such as title = "My game""#);
        }
        if !(1..=MOST_LEVELS).contains(&items.len()) && has_known_keys {
            let line = top.get("levels").map_or(1, |value| value.line);
            let example = r#"levels = ["one.muto", "two.muto"]"#;
            faults.add(line, format!("list 1 to {MOST_LEVELS} packs, such as {example}"));
        }
        let mut levels = Vec::<Level>::new();
        for &item in items.iter().take(MOST_LEVELS) {
            let Some(level) = level(item, &mut finder) else { continue };
            if levels.iter().any(|earlier| earlier.name == level.name) {
                item.fault(format!("{} is listed twice; remove one", quoted(&level.name)));
            }
            levels.push(level);
        }
        for (level, id) in levels.iter_mut().zip(top.items("former_ids")) {
            level.former_id = id.whole(0..=u32::MAX.into()).map(|id| id as u32);
        }
        let icon = top.get("icon").and_then(file).and_then(|icon| {
            finder.require(&icon.name).inspect_err(|cause| faults.add(icon.line, cause)).ok()
        });
        let title = top.get("title").and_then(|value| {
            let title = shown_text(value)?;
            if trim(&title).is_empty() {
                value.fault(r#"the title is empty; give one, such as title = "My game""#);
            }
            Some(title)
        });
        let title = title.unwrap_or_default();
        faults.check().map(|()| Self { title, icon, levels })
    }
}

fn level(item: Value, finder: &mut Finder) -> Option<Level> {
    let name = composed(file(item)?.name.trim_end_matches('/'));
    let Some(path) = finder.respell(Path::new(&name)).filter(|path| path.exists()) else {
        item.fault(finder.missing_with_hint(&name));
        return None;
    };
    Pack::open(&path).inspect_err(|cause| item.fault(cause)).ok()?;
    Some(Level { name, path, former_id: None })
}
