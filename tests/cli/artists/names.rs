//! Names, sequences, encodings and letters.

use image::{Rgb, RgbImage};

use super::*;

fn grey(workspace: &Workspace, name: &str, grey: u8) {
    workspace.write(name, "");
    RgbImage::from_pixel(16, 8, Rgb([grey; 3])).save(workspace.path(name)).unwrap();
}

#[test]
fn negative_numbers_sort_as_numbers_and_a_folders_other_files_are_named() {
    let workspace = Workspace::new();
    for (folder, stem, numbers, extension) in [
        ("across", "s.", -2..3, "tga"),
        ("before", "s_", -5..0, "bmp"),
        ("bare", "s", -2..3, "png"),
        ("dash", "s-", 0..5, "png"),
    ] {
        for (number, level) in numbers.zip([40, 80, 120, 160, 200]) {
            grey(&workspace, &format!("{folder}/{stem}{number:04}.{extension}"), level);
        }
        workspace.write(&format!("{folder}/Thumbs.db"), "");
        for clip in [folder.to_owned(), format!("{folder}/{stem}####.{extension}")] {
            let (pictures, said) = told(&workspace, &format!("clip = '{clip}'"));
            assert_eq!(greys(&pictures), [40, 80, 120, 160, 200], "{clip}");
            assert!(!said.contains("warning"), "{said}");
        }
    }
    workspace.write("across/s.0002.xmp", "");
    assert_has(&told(&workspace, "clip = 'across'").1, "across: not read: \"s.0002.xmp\"");
    workspace.write("across/s.0003.psd", "");
    let said = refused(&workspace, &one_scene("clip = 'across'"));
    assert_has(&said, "s.0003.psd is named as a frame");
    let said = workspace.run("frames import game.muto --tier more across").stderr;
    assert_has(&said, "no use for 2 images: -2 to -1");
    assert_has(&said, "\"s.0003.psd\"");
}

#[test]
fn composed_and_decomposed_names_are_one() {
    for [on_disk, typed] in [["cafe\u{301}", "caf\u{e9}"], ["caf\u{e9}", "cafe\u{301}"]] {
        let workspace = Workspace::new();
        grey(&workspace, &format!("{on_disk}/{on_disk}0.png"), 120);
        assert_colour(
            &imported(&workspace, &format!("{typed}/{typed}0.png"), "").0,
            (4, 4),
            [120; 3],
        );
        for clip in [typed.to_owned(), format!("{typed}/{typed}#.png")] {
            workspace.run(&format!("frames import game.muto --tier main --redo {clip}"));
            assert_eq!(greys(&told(&workspace, &format!("clip = '{clip}'")).0), [120]);
        }
    }
}

#[test]
fn a_participant_is_one_whatever_kind_of_space_the_name_has() {
    let workspace = Workspace::new();
    workspace.write(
        "r.csv",
        "trial,x,answer,participant\n1,A,A,Zoë\u{a0}B\n2,B,B,Zoe\u{308} B\n3,A,A,Zoë\u{3000}B\n",
    );
    let report = workspace.run("compare report r.csv --json").json();
    assert_eq!(report["participants"].as_array().unwrap().len(), 1);
}

#[test]
fn a_legacy_code_page_is_read_and_named_in_one_line() {
    let workspace = Workspace::new();
    for (encoding, [a, b]) in [
        (encoding_rs::WINDOWS_1251, ["старт", "конец"]),
        (encoding_rs::SHIFT_JIS, ["開始", "表示"]),
        (encoding_rs::WINDOWS_1252, ["entrée", "forêt"]),
    ] {
        let table = format!("state,on_none,outcome\r\n{a},{b},\r\n{b},,win\r\n");
        let script = format!(
            "start = '{a}'\ncontrols = ['none']\n[scenes.'{a}']\nseconds = 0.03\nnext = '{b}'\n[scenes.'{b}']\nseconds = 0.03\noutcome = 'win'"
        );
        for (command, text) in [("import", table), ("story", script)] {
            workspace.write("source", encoding.encode(&text).0);
            let said = workspace.run(&format!("{command} source -o game.muto --force")).stderr;
            assert_eq!(
                said.matches(&format!(
                    "source: it is not Unicode, and was read as {}",
                    encoding.name()
                ))
                .count(),
                1,
                "{said}"
            );
            assert_eq!(
                workspace.replay("none 9", "").stdout.replace(":0", ""),
                format!("{a}\n{b}\n")
            );
        }
    }
}

#[test]
fn a_letter_that_no_font_has_is_refused_on_a_card_and_warned_of_in_a_title() {
    let workspace = Workspace::new();
    assert_has(
        &refused(&workspace, &one_scene("seconds = 0.1\ntext = 'a\u{10fffd}'")),
        "no font has \"\u{10fffd}\"",
    );
    grey(&workspace, "a.png", 0);
    assert_has(
        &imported(&workspace, "a.png", "--title a\u{10fffd}").1,
        "warning: no font on this machine has \"\u{10fffd}\"",
    );
    assert!(!imported(&workspace, "a.png", "--title Жéα").1.contains("warning"));
}
