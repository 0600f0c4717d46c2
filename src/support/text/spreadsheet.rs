//! Keeps text from running as a formula when a CSV file is opened in a spreadsheet.

use std::borrow::Cow;

/// Puts an apostrophe before text that a spreadsheet would evaluate.
pub(crate) fn guard(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) }
}

/// Works like `guard`, and also guards text that would become a number, a date or a truth value, such as 007.
pub(crate) fn guard_name(text: &str) -> String {
    let is_truth = ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let is_month = || {
        let word: String = text.chars().take_while(|c| c.is_alphabetic()).collect();
        let months =
            "january february march april may june july august september october november december";
        word.len() >= 3
            && text.contains(|c: char| c.is_ascii_digit())
            && months.split(' ').any(|month| month.starts_with(&word.to_lowercase()))
    };
    let is_safe = text.starts_with(char::is_alphabetic) && !is_truth && !is_month();
    format!("{}{text}", if is_safe || text.is_empty() { "" } else { "'" })
}

/// The inverse of [`guard_name`].
pub(crate) fn unguard_name(cell: &str) -> &str {
    cell.strip_prefix('\'').unwrap_or(cell)
}

/// The inverse of [`guard`].
pub(crate) fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text() {
        for name in ["007", "=1+1", "-2", "1-2", "'tis", "True", "mar 3", "\t=x"] {
            assert_eq!(guard_name(name), format!("'{name}"));
            assert_eq!(unguard_name(&guard_name(name)), name);
        }
        assert_eq!(["Zoë", "P 12", "May"].map(guard_name), ["Zoë", "P 12", "May"]);
    }

    #[test]
    fn formulas_are_guarded_and_come_back() {
        for (text, cell) in [
            ("=1+1", "'=1+1"),
            ("@home", "'@home"),
            ("'=x", "''=x"),
            ("-inf", "'-inf"),
            ("-1.5", "-1.5"),
            ("'tis", "'tis"),
        ] {
            assert_eq!(guard(text), cell);
            assert_eq!(unguard(cell), text);
        }
    }
}
