//! Which keys hold which control. Keys go by their W3C `code`, which names a physical position.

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

/// The keys of each control. The manifest's choices come first, and no default takes one of them.
pub(crate) fn keys(manifest: &Manifest) -> Vec<Vec<String>> {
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

/// What is printed on the key, on a US keyboard.
pub(crate) fn short_name(key: &str) -> &str {
    ["Key", "Digit", "Arrow"].into_iter().find_map(|prefix| key.strip_prefix(prefix)).unwrap_or(key)
}

/// Lets a manifest say "J", "1" or "Left".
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
        let keys = keys(&manifest(&["none", "jump", "left", "fire", "up"]));
        let expected: [&[&str]; 5] =
            [&[], &["Space"], &["ArrowLeft", "KeyA"], &["Digit1"], &["ArrowUp", "KeyW"]];
        assert_eq!(keys, expected);
    }

    #[test]
    fn the_manifest_overrides_and_defaults_step_aside() {
        let mut manifest = manifest(&["none", "jump", "left", "fire"]);
        manifest.keys.insert("fire".into(), vec!["space".into(), "a".into()]);
        let expected: [&[&str]; 4] = [&[], &["Digit1"], &["ArrowLeft"], &["space", "KeyA"]];
        assert_eq!(keys(&manifest), expected);
    }
}
