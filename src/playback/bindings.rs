//! Binds keys to controls. A key is named by its W3C `code`, which stands for a physical position.

use std::collections::BTreeMap;

use crate::pack::{Chords, Manifest, Pack};
use crate::support::text::quoted;

/// The keys that a control may have. The players keep the others, such as Escape, or never see them.
#[rustfmt::skip]
pub(crate) const BINDABLE: &[&str] = &[
    "KeyA", "KeyB", "KeyC", "KeyD", "KeyE", "KeyF", "KeyG", "KeyH", "KeyI", "KeyJ", "KeyK", "KeyL",
    "KeyM", "KeyN", "KeyO", "KeyP", "KeyQ", "KeyR", "KeyS", "KeyT", "KeyU", "KeyV", "KeyW", "KeyX",
    "KeyY", "KeyZ", "Digit0", "Digit1", "Digit2", "Digit3", "Digit4", "Digit5", "Digit6", "Digit7",
    "Digit8", "Digit9", "Numpad0", "Numpad1", "Numpad2", "Numpad3", "Numpad4", "Numpad5", "Numpad6",
    "Numpad7", "Numpad8", "Numpad9", "NumpadAdd", "NumpadSubtract", "NumpadMultiply",
    "NumpadDivide", "NumpadDecimal", "NumpadEnter", "ArrowLeft", "ArrowRight", "ArrowUp",
    "ArrowDown", "Space", "Enter", "Tab", "Backspace", "Insert", "Delete", "Home", "End", "PageUp",
    "PageDown", "ShiftLeft", "ShiftRight", "ControlLeft", "ControlRight", "Backquote", "Minus",
    "Equal", "BracketLeft", "BracketRight", "Backslash", "Semicolon", "Quote", "Comma", "Period",
    "Slash",
];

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

/// Fails if the pack's `[keys]` names a key that cannot steer, or gives one key to two controls.
pub(crate) fn check_pack(pack: &Pack) -> anyhow::Result<()> {
    let path = pack.manifest_path();
    check(pack.manifest()).map_err(|cause| anyhow::anyhow!("{}: {cause}", path.display()))
}

/// Does what `check_pack` does for a manifest, and gives the cause with no path.
pub(crate) fn check(manifest: &Manifest) -> Result<(), String> {
    let mut owners = vec![None; BINDABLE.len()];
    for (control, keys) in manifest.controls.iter().zip(packs_keys(manifest)) {
        for key in keys {
            let shown = quoted(&key);
            let Some(at) = BINDABLE.iter().position(|code| code.eq_ignore_ascii_case(&key)) else {
                return Err(format!(
                    "[keys]: {shown} is not a key that can steer; write KeyJ, Digit1, ArrowUp or Space, for example"
                ));
            };
            if let Some(other) = owners[at].replace(control).filter(|&other| other != control) {
                let both = format!("{} and {}", quoted(other), quoted(control));
                return Err(format!("[keys]: {shown} is given to two controls, {both}"));
            }
        }
    }
    Ok(())
}

/// Returns the manifest's keys for each control, or else default keys that the manifest has not taken.
/// A chord has no default key.
fn packs_keys(manifest: &Manifest) -> Vec<Vec<String>> {
    let chosen =
        |name: &String| manifest.keys.get(name).map(|keys| keys.iter().map(|key| full_name(key)));
    let taken: Vec<String> = manifest.controls.iter().filter_map(chosen).flatten().collect();
    let free = |key: &&str| !taken.iter().any(|taken| taken.eq_ignore_ascii_case(key));
    let mut spare = SPARE_KEYS.into_iter().filter(free);
    let chords = Chords::of(&manifest.controls);
    let mut keys_of = |(control, name)| match (chosen(name), Direction::of(name)) {
        (Some(keys), _) => keys.collect(),
        _ if control == super::IDLE || chords.is_chord(control) => Vec::new(),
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

    #[derive(serde::Deserialize)]
    struct Cases {
        bindable: Vec<String>,
        cases: Vec<Case>,
    }

    #[derive(serde::Deserialize)]
    struct Case {
        name: String,
        controls: Vec<String>,
        keys: BTreeMap<String, Vec<String>>,
        bound: Option<Vec<Vec<String>>>,
        fault: Option<String>,
    }

    #[test]
    fn the_cases_that_the_browser_shares_hold() {
        let cases: Cases =
            serde_json::from_str(include_str!("../../tests/cases/keys.json")).unwrap();
        assert_eq!(cases.bindable, BINDABLE);
        for Case { name, controls, keys, bound, fault } in cases.cases {
            let manifest = Manifest { controls, keys, ..manifest(&[]) };
            match check(&manifest) {
                Ok(()) => assert_eq!(Some(packs_keys(&manifest)), bound, "{name}"),
                Err(cause) => {
                    assert!(fault.is_some_and(|part| cause.contains(&part)), "{name}: {cause}")
                }
            }
        }
    }

    #[test]
    fn a_users_key_replaces_the_controls_own_and_is_taken_from_any_other() {
        let mut manifest = manifest(&["none", "jump", "left", "fire"]);
        manifest.keys.insert("fire".into(), vec!["space".into(), "a".into()]);
        let users =
            [("jump".to_owned(), "Space".to_owned()), ("swim".to_owned(), "KeyA".to_owned())];
        let expected: [&[&str]; 4] = [&[], &["Space"], &["ArrowLeft"], &["KeyA"]];
        assert_eq!(keys(&manifest, &users.into()), expected);
    }
}
