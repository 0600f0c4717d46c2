//! Reads a script. What is at fault is noted and left out, so that the rest can still be checked.

mod choices;
mod header;
mod repair;
mod scenes;
mod source;

use std::collections::HashMap;

use anyhow::Result;

use super::script::{File, Queue, Script};
use crate::make::faults::Faults;
use crate::pack::limits;
use crate::support::text::quoted;
use source::{Source, Table, Value};

/// For any time in a script.
const SECONDS: std::ops::RangeInclusive<f64> = 0.0..=86_400.0;
const TOP_KEYS: &[&str] = &[
    "start",
    "controls",
    "scenes",
    "groups",
    "flags",
    "counters",
    "fps",
    "size",
    "title",
    "credits",
    "font",
    "prompts",
    "call_depth",
    "keys",
    "labels",
];

struct Reader<'a> {
    faults: &'a Faults,
    script: Script,
    scene_names: Vec<&'a str>,
    scene_numbers: HashMap<&'a str, usize>,
    sound_numbers: HashMap<(String, bool), u32>,
    prompts_by_default: bool,
}

/// Fails only if nothing more can be checked. The caller checks `faults`.
pub(super) fn read(faults: &Faults) -> Result<Script> {
    let source = Source::read(faults)?;
    let document = source.parse()?;
    let top = source.root(&document).record(&[TOP_KEYS]);
    let (script, scenes) = (header::read(&top, faults), top.entries("scenes"));
    if scenes.is_empty() {
        faults.add(1, "there are no scenes; begin one with a line such as [scenes.hall]");
    }
    if scenes.is_empty() || script.manifest.controls.is_empty() {
        faults.check()?;
    }
    let mut reader = Reader {
        faults,
        script,
        scene_names: scenes.iter().map(|scene| scene.key).collect(),
        scene_numbers: scenes.iter().enumerate().map(|(at, scene)| (scene.key, at)).collect(),
        sound_numbers: HashMap::new(),
        prompts_by_default: top.is_on("prompts"),
    };
    match top.get("start") {
        Some(start) => reader.script.start = reader.scene_number(start).unwrap_or(0),
        None => faults
            .add(1, format!("there is no start; add start = {} at the top", quoted(scenes[0].key))),
    }
    for scene in scenes {
        let scene = reader.scene(scene);
        reader.script.scenes.push(scene);
    }
    reader.groups(&top.entries("groups"));
    Ok(reader.script)
}

fn file(value: Value) -> Option<File> {
    Some(File {
        name: crate::support::text::trim(value.text()?).replace('\\', "/"),
        line: value.line,
    })
}

/// Notes a fault unless at most one of the keys is there. Gives the first.
fn one_of<'a>(table: &Table<'a>, keys: &[&str]) -> Option<Value<'a>> {
    let is_given = |entry: &&Value| keys.contains(&entry.key) && entry.as_truth() != Some(false);
    let mut given = table.0.iter().filter(is_given).copied();
    let first = given.next()?;
    given.for_each(|other| {
        other.fault(format!("{} and {} cannot both be given; remove one", first.key, other.key))
    });
    Some(first)
}

impl Reader<'_> {
    fn scene_number(&self, value: Value) -> Option<usize> {
        let name = value.name()?;
        let number = self.scene_numbers.get(name).copied();
        if number.is_none() {
            self.faults.unknown(value.line, "scene", name, self.scene_names.iter().copied());
        }
        number
    }

    fn queue(&mut self, value: Value) -> Queue {
        let (items, first) = (value.items(), self.script.queued.len());
        if items.is_empty() {
            value.fault(format!("{} is an empty list; name a scene", value.key));
        }
        for item in items {
            self.script.queued.extend(self.scene_number(item));
        }
        first..self.script.queued.len()
    }

    fn sound(&mut self, value: Value, is_loop: bool) -> Option<u32> {
        let (file, sounds) = (file(value)?, &mut self.script.sounds);
        let key = (file.name.clone(), is_loop);
        if !self.sound_numbers.contains_key(&key) {
            let loops = || sounds.iter().filter(|(_, is_loop)| *is_loop).count();
            if sounds.len() == limits::SOUNDS || (is_loop && loops() == limits::LOOPS) {
                value.fault(format!(
                    "a pack has at most {} sounds, and {} loops",
                    limits::SOUNDS,
                    limits::LOOPS
                ));
                return None;
            }
            self.sound_numbers.insert(key.clone(), sounds.len() as u32);
            sounds.push((file, is_loop));
        }
        Some(self.sound_numbers[&key])
    }

    fn sounds(&mut self, table: &Table, key: &str) -> Vec<u32> {
        table.items(key).into_iter().filter_map(|item| self.sound(item, false)).collect()
    }
}
