//! A site, in a folder and in a zip.

use super::{card, listing, with_fixture};
use crate::support::*;

#[test]
fn every_frozen_pack_gives_the_same_site_each_time_in_a_folder_and_a_zip_and_is_left_as_it_was() {
    for name in ["format-1", "tabulated-1", "story-1", "patches-2", "lattice-3", "rules-4"] {
        let workspace = with_fixture(&format!("{name}.muto"));
        let before = workspace.files("game.muto");
        let report = workspace.run("publish game.muto -o site --draft --json").json();
        workspace.run("publish game.muto -o site.zip --draft");
        exits_with(0, &mut workspace.tool("python3", "-m zipfile -e site.zip unzipped"));
        let site = workspace.files("site");
        assert!(
            site == workspace.files("unzipped") && before == workspace.files("game.muto"),
            "{name}"
        );
        assert_eq!(report["files"], site.len());
        assert_eq!(report["bytes"], site.values().map(Vec::len).sum::<usize>());
        let tiers = &report["levels"][0]["tiers"];
        assert!(tiers[1]["width"].as_u64() < tiers[0]["width"].as_u64(), "{name}");
    }
}

#[test]
fn publishing_again_gives_no_name_to_new_content_and_deletes_only_its_own_files() {
    let workspace = with_fixture("rules-4.muto");
    workspace.run("publish game.muto -o site");
    let old = workspace.files("site");
    let own = ["run.txt", "data/notes.bin", "data/0123456789abcdef.png"];
    own.iter().for_each(|name| workspace.write(&format!("site/{name}"), "mine"));
    workspace.copy_in(format!("{FIXTURES}/patches-2.muto"), "other.muto");
    assert_has(&workspace.fail("publish other.muto -o site"), "--force");
    workspace.run("publish other.muto -o site --force");
    workspace.run("publish other.muto -o fresh");
    let mut new = workspace.files("site");
    assert!(own.iter().all(|name| new.remove(*name).is_some()) && new == workspace.files("fresh"));
    new.retain(|name, content| old.get(name).is_some_and(|old| old != content));
    assert!(new.keys().eq(["index.html"]));
}

#[test]
fn a_damaged_frame_is_named_and_leaves_the_earlier_site_whole() {
    let workspace = with_fixture("patches-2.muto");
    workspace.run(&format!("publish {FIXTURES}/rules-4.muto -o site"));
    let (site, shard) = (workspace.files("site"), "game.muto/tiers/main/00000001.shard");
    let mut bytes = std::fs::read(workspace.path(shard)).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    workspace.write(shard, bytes);
    assert_has(&workspace.fail("publish game.muto -o site --force"), "00000001.shard");
    workspace.fail("publish game.muto -o site.zip");
    assert!(site == workspace.files("site") && !workspace.path("site.zip").exists());
    assert_has(&workspace.fail("publish game.muto -o game.muto/site"), "pack");
}

#[test]
fn two_hundred_levels_need_few_open_files_and_are_too_many_for_itch_io() {
    let workspace = Workspace::new();
    let mut levels = Vec::new();
    for level in 0..200_u8 {
        workspace.write("a.jpg", encoder(&gradient(40 + u32::from(level), 16)).encode().unwrap());
        workspace.write_wav("a.wav", 48_000, &[tone(500.0, 0.5, 48_000, 50 + usize::from(level))]);
        workspace.write(
            "table.csv",
            format!("state,frame,on_none,outcome,track\n{level}x,a.jpg,,win,a.wav@0\n"),
        );
        workspace.run(&format!("import table.csv -o {level}.muto"));
        levels.push(format!("{level}.muto"));
    }
    workspace.write("game.toml", format!("title = 'Long'\nlevels = {levels:?}"));
    let mut publish =
        crate::damage::limited(&workspace, "ulimit -n 64", "publish game.toml -o site");
    assert_has(&exits_with(0, &mut publish).stderr, "itch.io takes at most 1000");
}

#[test]
fn a_loop_needs_the_bit_rate_of_its_first_turn() {
    let rates = ["0,", ",win"].map(|last| {
        let workspace = Workspace::new();
        workspace.write("a.jpg", encoder(&gradient(320, 180)).encode().unwrap());
        let rows = String::from_iter((0..60).map(|at| format!("{at},a.jpg,{},\n", at + 1)));
        workspace.import(&format!("state,frame,on_none,outcome\n{rows}60,a.jpg,{last}\n"));
        let report = workspace.run("publish game.muto -o site --draft --json").json();
        report["levels"][0]["tiers"][0]["megabits_per_second"].as_f64().unwrap()
    });
    assert!((rates[0] / rates[1] - 1.0).abs() < 0.05, "{rates:?}");
}

#[test]
fn a_page_that_is_not_just_as_it_was_published_is_never_replaced() {
    let workspace = with_fixture("rules-4.muto");
    workspace.run("publish game.muto -o site");
    let page = workspace.read("site/index.html");
    for own in ["<h1>My portfolio</h1>".to_owned(), page.replace("</head>", "<!-- mine --></head>")]
    {
        workspace.write("site/index.html", own);
        let before = workspace.files("site");
        assert_has(&workspace.fail("publish game.muto -o site --force"), "so it is never replaced");
        assert!(workspace.files("site") == before);
    }
    workspace.write("site/index.html", page.replace('\n', "\r\n"));
    workspace.run("publish game.muto -o site --force");
    assert_eq!(workspace.read("site/index.html"), page);
}

#[test]
fn a_released_site_is_replaced_whole_and_its_saves_keep_their_key() {
    let workspace = with_fixture("prompts-4.muto");
    workspace.copy_in(format!("{FIXTURES}/site-1"), "site");
    let old = listing(&workspace, "site");
    workspace.run("publish game.muto -o site --force");
    workspace.run("publish game.muto -o fresh");
    assert!(workspace.files("site") == workspace.files("fresh"));
    let new = listing(&workspace, "site");
    assert_eq!(new["title"], old["title"]);
    assert_eq!(new["levels"][0]["key"], old["levels"][0]["key"]);
    assert_eq!(new["levels"][0]["formerNames"][0], old["levels"][0]["name"]);
}

#[test]
fn any_title_reaches_the_player_unchanged() {
    let workspace = Workspace::new();
    let marks = [
        "\u{202b}שלום\u{202c}",
        "a\u{2068}b\u{2069}",
        "a\u{2028}b",
        "Don\u{92}t\u{7f}",
        "a\tb\nc\0d",
    ];
    for title in marks.into_iter().chain(["%game% \"&amp;</title>\\u0041"]) {
        card(
            &workspace,
            &String::from_iter(title.chars().map(|c| format!("\\u{:04x}", u32::from(c)))),
        );
        workspace.run("publish game.muto -o site --force");
        let page = workspace.read("site/index.html");
        assert_eq!(listing(&workspace, "site")["title"], title);
        assert!(!page.contains("\\u{") && page.matches("</title>").count() == 1);
    }
    card(&workspace, " ");
    workspace.run("publish game.muto -o site --force");
    assert_has(&workspace.read("site/index.html"), "<title>game</title>");
    workspace.write("game.toml", "title = ''\nlevels = ['game.muto']");
    assert_has(&workspace.fail("publish game.toml -o other"), "line 1: the title is empty");
}

#[test]
fn an_edited_page_of_a_released_site_is_never_replaced() {
    let workspace = with_fixture("prompts-4.muto");
    workspace.copy_in(format!("{FIXTURES}/site-1"), "site");
    let page = workspace.read("site/index.html");
    for (old, new) in
        [("</head>", "<!-- mine --></head>"), ("<title>Doors", "<title>Mine"), ("Reload", "Again")]
    {
        workspace.write("site/index.html", page.replace(old, new));
        let before = workspace.files("site");
        assert_has(&workspace.fail("publish game.muto -o site --force"), "so it is never replaced");
        assert!(workspace.files("site") == before);
    }
    // The pages of other games differ in their titles and hashes.
    let other = page.replace("Doors", "Pause").replace("d80be8436f4815bf", "0123456789abcdef");
    workspace.write("site/index.html", other.replace('\n', "\r\n"));
    workspace.run("publish game.muto -o site --force");
}

#[test]
fn an_edited_module_is_never_replaced_or_deleted() {
    let workspace = with_fixture("prompts-4.muto");
    workspace.copy_in(format!("{FIXTURES}/site-1"), "site");
    let released = "site/data/9a1bf4d6cc4e8540/hud.js";
    workspace.write(released, "// mine");
    workspace.run("publish game.muto -o site --force");
    assert_eq!(workspace.read(released), "// mine");

    workspace.run("publish game.muto -o new");
    let module = workspace.files("new").into_keys().find(|name| name.ends_with("app.js")).unwrap();
    workspace.write(&format!("new/{module}"), "// mine");
    let before = workspace.files("new");
    assert_has(&workspace.fail("publish game.muto -o new --force"), "app.js: is not as");
    assert!(workspace.files("new") == before);
}
