//! Holds a script while it is being read, with the numbers given so far to its scenes and sounds.

use std::collections::HashMap;

use crate::make::story::script::{Queue, StoryScript};
use crate::pack::limits;
use crate::support::faults::Faults;
use crate::support::typed_toml::{Table, Value, file};

pub(super) struct Reader<'a> {
    pub faults: &'a Faults,
    pub script: StoryScript,
    pub scene_names: Vec<&'a str>,
    pub scene_numbers: HashMap<&'a str, usize>,
    pub sound_numbers: HashMap<(String, bool), u32>,
    pub prompts_by_default: bool,
}

impl Reader<'_> {
    pub(super) fn scene_number(&self, value: Value) -> Option<usize> {
        let name = value.name()?;
        let number = self.scene_numbers.get(name).copied();
        if number.is_none() {
            self.faults.unknown(value.line, "scene", name, self.scene_names.iter().copied());
        }
        number
    }

    pub(super) fn queue(&mut self, value: Value) -> Queue {
        let items = value.items();
        let first = self.script.queued.len();
        if items.is_empty() {
            value.fault(format!("{} is an empty list; name a scene", value.key));
        }
        for item in items {
            self.script.queued.extend(self.scene_number(item));
        }
        first..self.script.queued.len()
    }

    pub(super) fn sound(&mut self, value: Value, is_loop: bool) -> Option<u32> {
        let file = file(value)?;
        let sounds = &mut self.script.sounds;
        let key = (file.name.clone(), is_loop);
        if !self.sound_numbers.contains_key(&key) {
            let loops = || sounds.iter().filter(|(_, is_loop)| *is_loop).count();
            if sounds.len() == limits::SOUNDS || (is_loop && loops() == limits::LOOPS) {
                let [sounds, loops] = [limits::SOUNDS, limits::LOOPS];
                value.fault(format!("a pack has at most {sounds} sounds, and {loops} loops"));
                return None;
            }
            self.sound_numbers.insert(key.clone(), sounds.len() as u32);
            sounds.push((file, is_loop));
        }
        Some(self.sound_numbers[&key])
    }

    pub(super) fn sounds(&mut self, table: &Table, key: &str) -> Vec<u32> {
        table.items(key).into_iter().filter_map(|item| self.sound(item, false)).collect()
    }
}
