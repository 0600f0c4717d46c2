//! Explains why a game's program did not run, where the system's own message does not.

use std::ffi::OsStr;
use std::path::Path;

/// The exit status on Windows for a command that is not there. The Microsoft Store's stand-in for Python
/// exits with it too.
const NOT_FOUND_ON_WINDOWS: i32 = 9009;
const PYTHONS: [&str; 3] = ["python3", "python", "py"];

/// Returns a hint for a program that the system could not find.
pub(super) fn when_missing(program: &OsStr) -> Option<String> {
    let [first, second] = other_pythons(program)?;
    let name = program.display();
    Some(format!(
        "there is no `{name}` here; write `{first}` or `{second}` in its place, or install Python 3"
    ))
}

/// Returns a hint for a program that quit with `status`.
pub(super) fn when_quit(program: &OsStr, status: i32) -> Option<String> {
    let name = program.display();
    match other_pythons(program) {
        // Seen from Unix, as in WSL, a status keeps only its low byte.
        Some([first, second])
            if status == NOT_FOUND_ON_WINDOWS || status == NOT_FOUND_ON_WINDOWS & 255 =>
        {
            Some(format!(
                "`{name}` is only the Microsoft Store's stand-in for Python; write `{first}` or `{second}` in its place, or install Python 3"
            ))
        }
        None if status == NOT_FOUND_ON_WINDOWS => Some(format!(
            "`{name}` ran a command that Windows cannot find; if that is `python3`, write `python` or `py` in its place"
        )),
        _ => None,
    }
}

/// Returns Python's other two command names, if the program is Python.
fn other_pythons(program: &OsStr) -> Option<[&'static str; 2]> {
    let name = Path::new(program).file_name()?.to_str()?.to_lowercase();
    let name = name.trim_end_matches(".exe");
    Vec::from_iter(PYTHONS.into_iter().filter(|&python| python != name)).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stores_stand_in_is_told_from_a_crash() {
        let hint = |program: &str, status| when_quit(program.as_ref(), status);
        for (program, wanted) in [
            ("python3", "Store's stand-in for Python; write `python` or `py`"),
            ("Python.EXE", "write `python3` or `py`"),
            ("game.bat", "Windows cannot find"),
        ] {
            assert!(hint(program, 9009).unwrap().contains(wanted), "{program}");
        }
        assert_eq!([hint("python3", 1), hint("godot", 49)], [None, None]);
    }
}
