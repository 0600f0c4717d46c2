//! Reads scenes, and the groups that hold them.

use std::collections::HashMap;

use super::header;
use super::reader::Reader;
use crate::make::story::script::{Clip, Ending, Group, SECONDS, Scene, Scope, SubtitleSource};
use crate::pack::{LoopGain, Outcome, limits};
use crate::support::text::quoted;
use crate::support::typed_toml::{Table, Value, file, one_of, shown_text};

const SCOPE_KEYS: &[&str] = &["choices", "enter_sound", "exit_sound", "loops"];
const ENDING_KEYS: &[&str] = &["next", "outcome", "loop", "return"];
const CLIP_KEYS: &[&str] = &["in", "out", "mute", "clip_fps", "matrix", "layer", "premultiplied"];
const OTHER_KEYS: &[&str] = &[
    "text",
    "clip",
    "seconds",
    "track",
    "set",
    "add",
    "branches",
    "forget_calls",
    "subtitles",
    "ending",
];
const MATRICES: [&str; 3] = ["bt601", "bt709", "bt2020"];
const DEEPEST_GROUP: usize = 16;
const LONGEST_NAME: usize = 200;
const MOST_ENTRIES: usize = 256;

impl Reader<'_> {
    pub(super) fn scene(&mut self, entry: Value) -> Scene {
        let name = entry.key;
        let faults = self.faults.count();
        if !(1..=LONGEST_NAME).contains(&name.len())
            || name.contains(|c: char| c == ':' || c.is_control())
        {
            entry.fault(format!("{} cannot name a scene; use up to {LONGEST_NAME} bytes, with no colon or line break", quoted(name)));
        }
        let table = entry.record(&[OTHER_KEYS, ENDING_KEYS, SCOPE_KEYS, CLIP_KEYS]);
        // If a key was mistyped, its fault has already named the key that is missing.
        if self.faults.count() == faults && table.get("seconds").or(table.get("clip")).is_none() {
            let name = quoted(name);
            entry.fault(format!("scene {name} has no length; add seconds = 2, or a clip"));
        }
        Scene {
            name: name.to_owned(),
            line: entry.line,
            text: table.get("text").and_then(shown_text).unwrap_or_default(),
            subtitles: table.get("subtitles").and_then(subtitles).unwrap_or_default(),
            ending_name: ending_name(&table),
            clip: self.clip(&table),
            seconds: table.get("seconds").and_then(|it| it.number(0.001..=*SECONDS.end())),
            track: table.get("track").and_then(|track| self.sound(track, false)),
            effects: self.effects(&table),
            forgets_calls: table.is_on("forget_calls"),
            branches: limited(&table, "branches").filter_map(|item| self.branch(item)).collect(),
            ending: one_of(&table, ENDING_KEYS)
                .and_then(|ending| self.ending(ending))
                .unwrap_or_default(),
            groups: Vec::new(),
            scope: self.scope(&table),
        }
    }

    fn clip(&self, table: &Table) -> Option<Clip> {
        let Some(clip) = table.get("clip") else {
            for entry in table.0.iter().filter(|entry| CLIP_KEYS.contains(&entry.key)) {
                let key = entry.key;
                entry.fault(format!("{key} is for a clip; add clip = \"FILE\", or remove it"));
            }
            return None;
        };
        let seconds = |key| table.get(key)?.number(SECONDS);
        let matrix = |value: Value| value.choice("matrix", &MATRICES.map(|name| (name, name)));
        Some(Clip {
            file: file(clip)?,
            from: seconds("in").unwrap_or(0.0),
            to: seconds("out"),
            is_mute: table.is_on("mute") || table.get("track").is_some(),
            rate: table.get("clip_fps").and_then(header::frame_rate),
            matrix: table.get("matrix").and_then(matrix),
            layer: table.get("layer").and_then(Value::text).map(str::to_owned),
            is_premultiplied: table.get("premultiplied").and_then(Value::truth),
        })
    }

    fn ending(&mut self, value: Value) -> Option<Ending> {
        Some(match value.key {
            "next" => Ending::Next(self.queue(value)),
            "loop" => value.truth().map(|_| Ending::Loop)?,
            "return" => value.truth().map(|_| Ending::Return)?,
            _ => Ending::Outcome(value.choice("outcome", &Outcome::NAMED)?),
        })
    }

    fn scope(&mut self, table: &Table) -> Scope {
        Scope {
            choices: self.choices(limited(table, "choices")),
            enter_sounds: self.sounds(table, "enter_sound"),
            exit_sounds: self.sounds(table, "exit_sound"),
            loops: limited(table, "loops").filter_map(|item| self.looped(item)).collect(),
        }
    }

    fn looped(&mut self, item: Value) -> Option<LoopGain> {
        if !item.is_table() {
            return Some(LoopGain { sound: self.sound(item, true)?, gain: 1.0 });
        }
        let table = item.record(&[&["file", "gain"]]);
        let gain =
            table.get("gain").map_or(Some(1.0), |gain| gain.number(0.0..=limits::GAIN.into()));
        let Some(file) = table.get("file") else {
            item.fault(r#"write a loop as "wind.wav", or { file = "wind.wav", gain = 0.5 }"#);
            return None;
        };
        Some(LoopGain { sound: self.sound(file, true)?, gain: gain? as f32 })
    }

    pub(super) fn groups(&mut self, entries: &[Value]) {
        let numbers: HashMap<&str, usize> =
            entries.iter().enumerate().map(|(at, entry)| (entry.key, at)).collect();
        let mut of_scene = vec![None; self.script.scenes.len()];
        let mut of_group = vec![None; entries.len()];
        for (group, entry) in entries.iter().enumerate() {
            let table = entry.record(&[&["scenes", "groups"], SCOPE_KEYS]);
            let join = |member: Value, parent: &mut Option<usize>| {
                if let Some(other) = parent.replace(group).filter(|&other| other != group) {
                    let name = quoted(member.name().unwrap_or_default());
                    let other = quoted(entries[other].key);
                    member.fault(format!("{name} is in group {other} already; to nest groups, give the outer one groups = [\"INNER\"]"));
                }
            };
            for member in table.items("scenes") {
                let Some(scene) = self.scene_number(member) else { continue };
                join(member, &mut of_scene[scene]);
            }
            for member in table.items("groups") {
                let Some(name) = member.name() else { continue };
                let known = entries.iter().map(|entry| entry.key);
                match numbers.get(name) {
                    Some(&inner) => join(member, &mut of_group[inner]),
                    None => self.faults.unknown(member.line, "group", name, known),
                }
            }
            let scope = self.scope(&table);
            self.script.groups.push(Group { name: entry.key.to_owned(), scope });
        }
        let outward = |first| std::iter::successors(first, |&group: &usize| of_group[group]);
        for (group, entry) in entries.iter().enumerate() {
            if outward(Some(group)).nth(DEEPEST_GROUP).is_some() {
                entry.fault(format!("group {} lies inside itself, or more than {DEEPEST_GROUP} deep; take it out of a group", quoted(entry.key)));
            }
        }
        for (scene, first) in self.script.scenes.iter_mut().zip(of_scene) {
            scene.groups.extend(outward(first).take(DEEPEST_GROUP));
            scene.groups.reverse();
        }
    }
}

fn subtitles(value: Value) -> Option<SubtitleSource> {
    match value.as_truth() {
        Some(true) => Some(SubtitleSource::AnyTrack(value.line)),
        Some(false) => Some(SubtitleSource::Off),
        None => file(value).map(SubtitleSource::File),
    }
}

fn ending_name(table: &Table) -> Option<String> {
    let value = table.get("ending")?;
    if table.get("outcome").is_none() {
        value.fault(r#"ending names an outcome; add outcome = "win" or "lose" to this scene"#);
    }
    shown_text(value).filter(|name| !name.is_empty())
}

fn limited<'a>(table: &Table<'a>, key: &str) -> impl Iterator<Item = Value<'a>> + use<'a> {
    let items = table.items(key);
    if let Some(extra) = items.get(MOST_ENTRIES) {
        extra.fault(format!("this passes the limit of {MOST_ENTRIES} {key}; split the scene"));
    }
    items.into_iter().take(MOST_ENTRIES)
}
