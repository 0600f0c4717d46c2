//! The headings of a state table's columns, as `import` reads them and `export` writes them.

use super::settings::is_setting;

pub const STATE: &str = "state";
pub const FRAME: &str = "frame";
pub const OUTCOME: &str = "outcome";
pub const SOUND: &str = "sound";
pub const TRACK: &str = "track";
pub const CONTROL_PREFIX: &str = "on_";
pub const LOOP_PREFIX: &str = "loop_";
/// The prefix for the heading of a variable whose name alone would mean another kind of column.
pub const VARIABLE_PREFIX: &str = "(variable) ";
/// An empty column with this heading keeps the capitals and spaces of the names in all others.
pub const KEEP_SPELLING: &str = "(keep spelling)";

/// Returns a heading's clean form: "On Left" becomes "on_left", and "Pos X" becomes "pos_x".
pub fn clean(cell: &str) -> String {
    let lower = cell.to_lowercase();
    if let Some(name) = lower.strip_prefix(VARIABLE_PREFIX) {
        return format!("{VARIABLE_PREFIX}{}", underscored(name));
    }
    match lower.split_once(|c: char| c == '_' || c.is_whitespace()) {
        Some((prefix @ ("on" | "loop"), name)) => format!("{prefix}_{}", name.trim_start()),
        _ if lower == KEEP_SPELLING => lower,
        _ => underscored(&lower),
    }
}

/// Works like `clean`, but keeps the spelling of a control's, a loop's or a variable's name.
pub fn spelled(cell: &str) -> String {
    let clean = clean(cell);
    let prefix = [CONTROL_PREFIX, LOOP_PREFIX].into_iter().find(|prefix| clean.starts_with(prefix));
    let name = cell.split_once(|c: char| c == '_' || c.is_whitespace()).map(|(_, name)| name);
    match prefix.zip(name) {
        _ if cell.starts_with(VARIABLE_PREFIX) => cell.to_owned(),
        Some((prefix, name)) => format!("{prefix}{}", name.trim_start()),
        None if is_reserved(&clean) => clean,
        None => cell.to_owned(),
    }
}

pub fn of_variable(name: &str) -> String {
    format!("{}{name}", if is_reserved(&clean(name)) { VARIABLE_PREFIX } else { "" })
}

fn is_reserved(clean: &str) -> bool {
    [STATE, FRAME, OUTCOME, SOUND, TRACK, KEEP_SPELLING].contains(&clean)
        || is_setting(clean)
        || [CONTROL_PREFIX, LOOP_PREFIX, VARIABLE_PREFIX]
            .iter()
            .any(|start| clean.starts_with(start))
}

fn underscored(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join("_")
}
