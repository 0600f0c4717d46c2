//! Binds keys to controls. A key is named by its W3C `code`, which stands for a physical position.

use std::collections::BTreeMap;

use crate::pack::Manifest;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Direction {
    Left,
    Right,
    Up,
    Down,
}

impl Direction {
    pub(crate) fn of(control: &str) -> Option<Self> {
        [("left", Self::Left), ("right", Self::Right), ("up", Self::Up), ("down", Self::Down)]
            .into_iter()
            .find_map(|(name, direction)| control.eq_ignore_ascii_case(name).then_some(direction))
    }

    fn keys(self) -> [&'static str; 2] {
        match self {
            Self::Left => ["ArrowLeft", "KeyA"],
            Self::Right => ["ArrowRight", "KeyD"],
            Self::Up => ["ArrowUp", "KeyW"],
            Self::Down => ["ArrowDown", "KeyS"],
        }
    }
}

const SPARE_KEYS: [&str; 11] = [
    "Space", "Digit1", "Digit2", "Digit3", "Digit4", "Digit5", "Digit6", "Digit7", "Digit8",
    "Digit9", "Digit0",
];

/// Returns the keys of each control. A key that the user has chosen replaces that control's other keys, and
/// is taken from any other control.
pub(crate) fn keys(manifest: &Manifest, users: &BTreeMap<String, String>) -> Vec<Vec<String>> {
    let mut keys = packs_keys(manifest);
    for (control, name) in manifest.controls.iter().enumerate() {
        if let Some(key) = users.get(name).map(|key| full_name(key)) {
            keys.iter_mut().for_each(|keys| keys.retain(|other| !other.eq_ignore_ascii_case(&key)));
            keys[control] = vec![key];
        }
    }
    keys
}

/// Returns the manifest's keys for each control, or else default keys that the manifest has not taken.
fn packs_keys(manifest: &Manifest) -> Vec<Vec<String>> {
    let chosen =
        |name: &String| manifest.keys.get(name).map(|keys| keys.iter().map(|key| full_name(key)));
    let taken: Vec<String> = manifest.controls.iter().filter_map(chosen).flatten().collect();
    let free = |key: &&str| !taken.iter().any(|taken| taken.eq_ignore_ascii_case(key));
    let mut spare = SPARE_KEYS.into_iter().filter(free);
    let mut keys_of = |(control, name)| match (chosen(name), Direction::of(name)) {
        (Some(keys), _) => keys.collect(),
        _ if control == super::IDLE => Vec::new(),
        (None, Some(direction)) => {
            direction.keys().into_iter().filter(free).map(str::to_owned).collect()
        }
        (None, None) => spare.next().map(str::to_owned).into_iter().collect(),
    };
    manifest.controls.iter().enumerate().map(&mut keys_of).collect()
}

/// Returns what is printed on the key of a US keyboard.
pub(crate) fn short_name(key: &str) -> &str {
    ["Key", "Digit", "Arrow"].into_iter().find_map(|prefix| key.strip_prefix(prefix)).unwrap_or(key)
}

/// Expands a short name such as "J", "1" or "Left" to the key's W3C code.
fn full_name(key: &str) -> String {
    match (key.as_bytes(), Direction::of(key)) {
        ([letter], _) if letter.is_ascii_alphabetic() => format!("Key{}", key.to_uppercase()),
        ([digit], _) if digit.is_ascii_digit() => format!("Digit{key}"),
        (_, Some(direction)) => direction.keys()[0].to_owned(),
        _ => key.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::testing::manifest;

    #[test]
    fn directions_take_arrows_and_others_take_space_then_digits() {
        let keys = packs_keys(&manifest(&["none", "jump", "left", "fire", "up"]));
        let expected: [&[&str]; 5] =
            [&[], &["Space"], &["ArrowLeft", "KeyA"], &["Digit1"], &["ArrowUp", "KeyW"]];
        assert_eq!(keys, expected);
    }

    #[test]
    fn the_manifest_overrides_and_defaults_step_aside() {
        let mut manifest = manifest(&["none", "jump", "left", "fire"]);
        manifest.keys.insert("fire".into(), vec!["space".into(), "a".into()]);
        let expected: [&[&str]; 4] = [&[], &["Digit1"], &["ArrowLeft"], &["space", "KeyA"]];
        assert_eq!(packs_keys(&manifest), expected);
        let users =
            [("jump".to_owned(), "Space".to_owned()), ("swim".to_owned(), "KeyA".to_owned())];
        let expected: [&[&str]; 4] = [&[], &["Space"], &["ArrowLeft"], &["KeyA"]];
        assert_eq!(keys(&manifest, &users.into()), expected);
    }
}
