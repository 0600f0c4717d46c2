//! Reads a rules file. A faulty value is noted and left out, so that the rest can still be checked.

use std::path::Path;

use anyhow::Result;

use super::media::Media;
use crate::pack::limits::{self, AMOUNT, SPRITE_REACH};
use crate::pack::rules::{Pickup, Ranges, SpritePath, Tally};
use crate::pack::write::NewRules;
use crate::pack::{Outcome, Pack};
use crate::support::faults::Faults;
use crate::support::progress::Progress;
use crate::support::text::quoted;
use crate::support::typed_toml::{Source, Table, Value, shown_text};

const TALLY_KEYS: &[&str] = &["label", "start", "max", "score", "at_zero"];
const PICKUP_KEYS: &[&str] = &["where", "add", "sound", "sprite", "sprite_fps", "path", "name"];

pub(super) struct Reader<'a> {
    pack: &'a Pack,
    progress: &'a dyn Progress,
    pub tallies: Vec<Tally>,
    pickups: Vec<Pickup>,
    /// How a message names each pickup.
    pub places: Vec<String>,
    media: Media<'a>,
}

impl<'a> Reader<'a> {
    /// Makes a reader that stores the rules' sounds in `folder`.
    pub(super) fn new(pack: &'a Pack, folder: &'a Path, progress: &'a dyn Progress) -> Self {
        let (tallies, pickups, places) = Default::default();
        Self { pack, progress, tallies, pickups, places, media: Media::new(pack, folder, progress) }
    }

    pub(super) fn read_rules(&mut self, path: &Path) -> Result<()> {
        self.read(&Faults::of_toml(path), &["tallies", "pickups"], true)
    }

    /// Reads the pickups that a renderer wrote. Its file is temporary, so later warnings do not name the file.
    pub(super) fn read_pickups(&mut self, path: &Path) -> Result<()> {
        self.read(&Faults::of_toml(path), &["pickups"], false)
    }

    pub(super) fn finish(self) -> NewRules {
        let mut new = self.media.finish();
        new.rules.tallies = self.tallies;
        new.rules.pickups = self.pickups;
        new
    }

    fn read(&mut self, faults: &Faults, keys: &[&'static str], is_users: bool) -> Result<()> {
        let source = Source::read(faults, &["sound", "sprite"], self.progress)?;
        let document = source.parse()?;
        let top = source.root(&document).record(&[keys]);
        let tallies = top.entries("tallies");
        let pickups = top.items("pickups");
        for (kind, extra, limit) in [
            ("tallies", tallies.get(limits::TALLIES), limits::TALLIES),
            ("pickups", pickups.get(limits::PICKUPS - self.pickups.len()), limits::PICKUPS),
        ] {
            if let Some(extra) = extra {
                extra.fault(format!("this passes the limit of {limit} {kind}"));
                faults.check()?;
            }
        }
        self.tallies.extend(tallies.into_iter().map(tally));
        self.media.look_beside(faults.path());
        for item in pickups {
            self.progress.advance(0)?;
            let known = faults.count();
            let table = item.record(&[PICKUP_KEYS]);
            // If a key is mistyped, its fault already names the key that is lacking.
            if faults.count() == known {
                self.check_keys(item, &table, faults);
            }
            let pickup = self.pickup(&table, faults)?;
            let place = match table.get("name").and_then(Value::text) {
                Some(name) => format!("pickup {}", quoted(name)),
                None => "this pickup".to_owned(),
            };
            self.places.push(if is_users { faults.at(item.line, place) } else { place });
            self.pickups.push(pickup);
        }
        faults.check()
    }

    fn check_keys(&self, item: Value, table: &Table, faults: &Faults) {
        let has = |key| table.get(key).is_some();
        if !has("where") {
            item.fault("a pickup needs a place, such as where = { x = [0.5, 1.5] }");
        } else if has("sprite") && !has("path") {
            item.fault(
                "its sprite has no path, so it would never show; add one, or remove the sprite",
            );
        } else if has("path") && !has("sprite") {
            let warning = "this pickup has a path but no sprite, so nothing shows";
            self.progress.warning(&faults.at(item.line, warning));
        }
    }

    /// Reads one pickup, and notes its faults in `faults`. An error means that the job has to stop.
    fn pickup(&mut self, table: &Table, faults: &Faults) -> Result<Pickup> {
        let add = |entry: Value| {
            let tally = self.tallies.iter().position(|tally| tally.name == entry.key);
            if tally.is_none() {
                let known = self.tallies.iter().map(|tally| tally.name.as_str());
                faults.unknown(entry.line, "tally", entry.key, known);
            }
            tally.zip(entry.whole(-AMOUNT..=AMOUNT))
        };
        let mut add = Vec::from_iter(table.entries("add").into_iter().filter_map(add));
        add.sort_unstable();
        let rate = table.get("sprite_fps").and_then(|rate| rate.number(0.1..=1000.0));
        let paths = table.items("path").into_iter().filter_map(|path| self.path(path, faults));
        Ok(Pickup {
            ranges: table.get("where").map(|value| self.ranges(value, faults)).unwrap_or_default(),
            add,
            paths: paths.collect(),
            sound: table.get("sound").map_or(Ok(None), |value| self.media.sound(value))?,
            sprite: table.get("sprite").map_or(Ok(None), |value| self.media.sprite(value, rate))?,
        })
    }

    fn variable(&self, name: &str, line: usize, faults: &Faults) -> Option<String> {
        let about = self.pack.graph().about();
        match about.variable(name) {
            Some(_) => return Some(name.to_owned()),
            None if about.variables.is_empty() => faults.add(line, format!(
                "unknown variable {}; the pack has none, so give its table a column of numbers or its story a counter",
                quoted(name)
            )),
            None => faults.unknown(line, "variable", name, about.variables.iter().map(|v| &*v.name)),
        }
        None
    }

    fn ranges(&self, value: Value, faults: &Faults) -> Ranges {
        const WANTED: &str = "a number, or a range such as [0.5, 1.5]";
        let range = |entry: Value| {
            let name = self.variable(entry.key, entry.line, faults);
            let [least, most] = match (entry.is_list(), entry.as_truth()) {
                (true, _) => entry.numbers(WANTED)?,
                (_, Some(flag)) => [f64::from(flag); 2],
                _ => [entry.numbers::<1>(WANTED)?[0]; 2],
            };
            if least > most {
                entry.fault(format!(
                    "the range of {} runs backward; write [{most}, {least}]",
                    quoted(entry.key)
                ));
            }
            // JSON has no infinity.
            Some((name?, [least, most].map(|end| end.clamp(f64::MIN, f64::MAX))))
        };
        let entries = value.table().0;
        if entries.is_empty() && value.is_table() {
            value.fault("where names no variable; write one such as where = { x = [0.5, 1.5] }");
        }
        entries.into_iter().filter_map(range).collect()
    }

    fn path(&self, item: Value, faults: &Faults) -> Option<SpritePath> {
        let known = faults.count();
        let table = item.record(&[&["by", "keys", "where"]]);
        let (Some(by), items @ [_, _, ..]) = (table.get("by"), &table.items("keys")[..]) else {
            if faults.count() == known {
                item.fault(r#"a path needs a variable and two keys or more: { by = "z", keys = [[0, 0.5, 0.4, 0.02], [9, 0.5, 0.8, 0.1]] }"#);
            }
            return None;
        };
        let by = by.text().and_then(|name| self.variable(name, by.line, faults));
        let ranges = table.get("where").map(|value| self.ranges(value, faults)).unwrap_or_default();
        let mut read = items.iter().copied().map(key).collect::<Option<Vec<_>>>()?;
        if let Some(odd) = read.iter().position(|it| it.depth.is_some() != read[0].depth.is_some())
        {
            items[odd]
                .fault("only some of the path's keys have a depth; give one to all or to none");
        }
        if read[0].place[0] > read[1].place[0] {
            read.reverse();
        }
        let keys = Vec::from_iter(read.iter().map(|key| key.place));
        let depths = Vec::from_iter(read.iter().filter_map(|key| key.depth));
        if !keys.is_sorted_by(|a, b| a[0] < b[0]) {
            item.fault("the keys' values must all rise or all fall, with no two alike");
        }
        Some(SpritePath { by: by?, keys, depths, ranges })
    }
}

/// One key of a sprite's path.
struct Key {
    /// The variable's value, and the sprite's x, y and height.
    place: [f64; 4],
    depth: Option<f64>,
}

fn key(item: Value) -> Option<Key> {
    const WANTED: &str = "lists of four numbers or five: a value, the sprite's x, y and height, and perhaps its depth";
    let key = if item.items().len() == 5 {
        let [place @ .., depth] = item.numbers::<5>(WANTED)?;
        Key { place, depth: Some(depth) }
    } else {
        Key { place: item.numbers(WANTED)?, depth: None }
    };
    if !SpritePath::is_in_reach(key.place) {
        item.fault(format!(
            "a key's x, y and height are shares of the picture, from 0 to 1; they may reach {SPRITE_REACH}, and a height is not negative"
        ));
    }
    if !key.depth.is_none_or(SpritePath::is_depth) {
        item.fault(
            "a key's depth is the sprite's distance from the camera, a finite number above 0",
        );
    }
    Some(key)
}

fn tally(entry: Value) -> Tally {
    let table = entry.record(&[TALLY_KEYS]);
    let max = table.get("max").and_then(|max| max.whole(1..=AMOUNT));
    let start = table.get("start").map(|start| start.whole(0..=max.unwrap_or(AMOUNT)));
    let at_zero = table.get("at_zero").and_then(|value| {
        if start.unwrap_or(Some(0)) == Some(0) {
            value.fault("it starts at zero, so every run would end at once; give it a start");
        }
        value.choice("outcome", &Outcome::NAMED)
    });
    let label = table.get("label").and_then(shown_text);
    let mut letters = entry.key.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    let capital = letters.next().into_iter().flat_map(char::to_uppercase);
    Tally {
        name: entry.key.to_owned(),
        label: label.unwrap_or_else(|| capital.chain(letters).collect()),
        start: start.flatten().unwrap_or(0),
        max,
        score: table.is_on("score"),
        at_zero,
    }
}
