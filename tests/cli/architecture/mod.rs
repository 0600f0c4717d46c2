//! Holds the code to the table of parts in docs/architecture.md, and to its invariants.

mod imports;

use std::collections::BTreeMap;
use std::path::Path;

use imports::{imports, in_circles};

use crate::support::files_under;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn sources() -> BTreeMap<String, String> {
    let files = files_under(&Path::new(ROOT).join("src")).into_iter();
    files.map(|(file, bytes)| (file, String::from_utf8(bytes).unwrap())).collect()
}

fn part_of(module: &str) -> &str {
    module.split("::").next().unwrap()
}

#[test]
fn each_part_uses_only_what_the_table_allows() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    for (module, used) in imports(&sources()).iter().filter(|(module, _)| !module.is_empty()) {
        let part = part_of(module);
        let row = page.lines().find(|line| line.starts_with(&format!("| `{part}` |")));
        let row = row.unwrap_or_else(|| panic!("{part} is not in the table"));
        let listed = row.split('|').nth(3).unwrap().split(',').map(str::trim);
        let allowed = Vec::from_iter(listed.chain([part, "support"]).filter(|one| !one.is_empty()));
        for other in used {
            assert!(allowed.contains(&part_of(other)), "{module} uses {other}");
        }
    }
}

#[test]
fn each_path_on_the_page_exists() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let is_path =
        |text: &&str| text.contains('/') && !text.contains([' ', '\n']) && !text.starts_with("..");
    let paths = Vec::from_iter(page.split('`').skip(1).step_by(2).filter(is_path));
    assert!(paths.len() > 20);
    for path in paths {
        let exists = |folder| Path::new(ROOT).join(folder).join(path).exists();
        assert!(exists("src") || exists("."), "{path}");
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_eq!(in_circles(&imports(&sources())), [""; 0]);
}

#[test]
fn a_circle_is_found_through_re_exports_parents_and_paths_in_code_but_not_through_tests() {
    let circle = |b: &str| {
        let files = [
            ("lib.rs", "mod part;"),
            (
                "part/mod.rs",
                "mod a; mod b; pub(crate) use a::{self as first, A}; fn f() { b::g() }",
            ),
            ("part/a.rs", "use super::b::{B, g}; pub struct A(B);"),
            ("part/b.rs", b),
        ];
        let files = files.map(|(file, code)| (file.to_owned(), code.to_owned()));
        in_circles(&imports(&files.into())).join(" ")
    };
    assert_eq!(circle("fn g() { let a = 1; } // use super::A;"), "");
    assert_eq!(circle("#[cfg(test)] mod tests { use crate::part::A; }"), "");
    assert_eq!(circle("use crate::part::A;"), "part::a part::b");
    assert_eq!(circle("fn g() { println!(\"{}\", super::first::A::new()) }"), "part::a part::b");
    assert_eq!(circle("use super::f;"), "part part::b");
}

#[test]
fn only_the_player_and_the_scene_know_devices_and_the_pure_parts_know_no_clock() {
    const PURE: [&str; 4] =
        ["playback/", "player/screens/", "study/compare/", "demo/canyon/scene/"];
    /// These have threads of their own, or time a device.
    const TIMED: [&str; 5] = [
        "playback/frames/",
        "playback/mixer/remote.rs",
        "study/compare/compositor.rs",
        "study/compare/play.rs",
        "study/compare/setup.rs",
    ];
    for (file, code) in sources() {
        let is_in = |folders: &[&str]| folders.iter().any(|folder| file.starts_with(folder));
        let may_draw = is_in(&["player/gpu/", "demo/canyon/scene/"]);
        let may_open_devices = is_in(&["player/"]) && !is_in(&["player/gpu/", "player/screens/"]);
        for (names, is_allowed) in [
            (&["wgpu::"][..], may_draw),
            (&["winit::", "rodio::"], may_open_devices),
            (&["Instant", "SystemTime", "thread::"], !is_in(&PURE) || is_in(&TIMED)),
            (&["crate::player"], !is_in(&["demo/canyon/"]) || may_draw),
        ] {
            for name in names.iter().filter(|_| !is_allowed) {
                assert!(!code.contains(name), "{file} uses {name}");
            }
        }
    }
}
