//! Mutates the keys and values of a TOML or JSON document.

use fastrand::Rng;
use serde_json::Value;

use super::mutate::{self, NUMBERS, pick};

/// A placeholder in the tree for text that a serialiser would not write, such as `1e999`.
const VERBATIM: &str = "@verbatim@";

/// Mutates a TOML file. A file that does not parse is left as it is.
pub(super) fn toml(file: &mut Vec<u8>, random: &mut Rng) {
    // If an earlier mutation has nested the file deeply, parsing it would overflow the fuzzer's stack.
    if file.windows(4).any(|bytes| bytes == b"}}}}") {
        return;
    }
    let Ok(mut tree) = toml::from_slice(file) else { return };
    let dotted = format!("{{{}a = ", "a.".repeat(pick(&[0, 8, 45, 78], random)));
    let verbatim = mutate_tree(&mut tree, &dotted, random);
    if let Ok(text) = toml::to_string(&tree) {
        *file = text.replace(&format!("\"{VERBATIM}\""), &verbatim).into();
    }
}

pub(super) fn json(file: &mut Vec<u8>, random: &mut Rng) {
    let Ok(mut tree) = serde_json::from_slice(file) else { return };
    let verbatim = mutate_tree(&mut tree, "{\"a\":", random);
    *file = tree.to_string().replace(&format!("\"{VERBATIM}\""), &verbatim).into();
}

/// Mutates one value, and returns the text to put for `VERBATIM`. `opening` begins a table with one key.
fn mutate_tree(tree: &mut Value, opening: &str, random: &mut Rng) -> String {
    let places = places(tree, "");
    let place = pick(&places, random);
    let (parent, key) = place.rsplit_once('/').unwrap_or_default();
    // Values under one key are of one kind, wherever they are.
    let kin = Vec::from_iter(places.iter().filter(|other| other.ends_with(key)));
    let [like, any] = [pick(&kin, random), &pick(&places, random)]
        .map(|place| tree.pointer(place).cloned().unwrap_or_default());
    let mut verbatim = pick(NUMBERS, random).to_owned();
    let Some(value) = tree.pointer_mut(&place) else { return verbatim };
    match (random.u8(..16), value) {
        (0, value) => *value = any,
        (1 | 2, value) => *value = like,
        (3, value) => {
            let (open, close) = pick(&[("[", "]"), (opening, "}")], random);
            let depth = pick(&[1, 2, 45, 78, 200, 5000], random);
            let leaf = pick(&["1", "[]", "{}", "null", "true", "\"\"", "1979-05-27"], random);
            verbatim = format!("{}{leaf}{}", open.repeat(depth), close.repeat(depth));
            // A reader may skip a key that it does not know, and yet has to parse its value.
            match value {
                Value::Object(table) => drop(table.insert("z".into(), VERBATIM.into())),
                _ => *value = VERBATIM.into(),
            }
        }
        (4, _) => {
            if let Some(Value::Object(table)) = tree.pointer_mut(parent) {
                table.remove(key);
            }
        }
        (5..10, Value::String(old)) => {
            let old = old.clone();
            let new = mutate::word(&old, random);
            rename(tree, &old, &new);
        }
        (5..8, Value::Object(_)) | (5, _) => rename(tree, key, &mutate::word(key, random)),
        (10..13, Value::String(text)) => *text = reword(text, &verbatim, random),
        (_, Value::String(text)) => *text = mutate::word(text, random),
        (_, Value::Bool(truth)) => *truth = !*truth,
        (6, Value::Array(items)) => {
            *items = Vec::from_iter(items.iter().cycle().take(257).cloned())
        }
        (_, Value::Array(items)) => mutate::list(items, random),
        (_, Value::Object(table)) => {
            let siblings =
                Vec::from_iter(places.iter().filter(|other| depth(other) == depth(&place) + 1));
            let mut table = table.clone();
            let donor = random.choice(siblings);
            table.extend(donor.and_then(|donor| {
                Some((donor.rsplit('/').next()?.to_owned(), tree.pointer(donor)?.clone()))
            }));
            *tree.pointer_mut(&place).unwrap() = table.into();
        }
        (_, number) => *number = VERBATIM.into(),
    }
    verbatim
}

/// Returns the JSON pointer of every value. Only a list's first items count, so a long one does not dominate.
fn places(value: &Value, place: &str) -> Vec<String> {
    let inner = |(key, value): (String, &Value)| places(value, &format!("{place}/{key}"));
    let children = match value {
        Value::Object(table) => {
            Vec::from_iter(table.iter().map(|(key, value)| (key.clone(), value)))
        }
        Value::Array(items) => (0..4).map(|at| at.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(inner).chain([place.to_owned()]).collect()
}

fn depth(place: &str) -> usize {
    place.matches('/').count()
}

/// Renames a key or a string throughout the tree, so that references to the name still find it.
fn rename(value: &mut Value, old: &str, new: &str) {
    match value {
        Value::String(text) if text == old => *text = new.to_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| rename(item, old, new)),
        Value::Object(table) => {
            table.values_mut().for_each(|item| rename(item, old, new));
            let renamed = table.remove(old).map(|item| (new.to_owned(), item));
            table.extend(renamed);
        }
        _ => {}
    }
}

/// Mutates text that has a grammar of its own, such as a condition, a ratio or a size.
fn reword(text: &str, number: &str, random: &mut Rng) -> String {
    let digits = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    if let Some(digits) = random.choice(Vec::from_iter(digits)) {
        return text.replacen(digits, number, 1);
    }
    let mut words = Vec::from_iter(text.split(' '));
    mutate::list(&mut words, random);
    words.join(" ")
}
