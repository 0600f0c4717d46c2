//! Rules files that are wrong, and ones that are only saved oddly.

use super::*;

#[test]
fn every_fault_is_listed_with_its_line_and_the_pack_stays_as_it_was() {
    const PATH: &str = "sprite = 'coin.png', path = { by = 'z', keys =";
    let workspace = ruled();
    let before = workspace.files("game.muto");
    let lines = [
        ("tallies.coins = { scor = true }".to_owned(), "did you mean \"score\"?"),
        (
            "tallies.life = { start = 5, max = 3 }".into(),
            "start must be a whole number from 0 to 3",
        ),
        ("tallies.air = { at_zero = 'lose' }".into(), "every run would end at once"),
        (
            "tallies.fuel = { start = 1, at_zero = 'die' }\npickups = [".into(),
            "unknown outcome \"die\"",
        ),
        ("{ add = { coins = 1 } },".into(), "a pickup needs a place"),
        ("{ where = {} },".into(), "where names no variable"),
        ("{ where.zz = 1 },".into(), "unknown variable \"zz\"; did you mean \"z\"?"),
        ("{ where.z = [-20, -21] },".into(), "runs backward; write [-21, -20]"),
        ("{ where.z = [1, nan] },".into(), "z must be a number, or a range"),
        (
            "{ where.z = 1, add.coin = 1 },".into(),
            "unknown tally \"coin\"; did you mean \"coins\"?",
        ),
        ("{ where.z = 1, add.coins = 0.5 },".into(), "coins must be a whole number"),
        ("{ where.z = 1, sound = 'dong.wav' },".into(), "did you mean \"ding.wav\"?"),
        ("{ where.z = 1, sound = 'coin.png' },".into(), "\"coin.png\": "),
        ("{ where.z = 1, sprite = 'coin.png' },".into(), "its sprite has no path"),
        (format!("{{ where.z = 1, {PATH} [[0, 0, 0, 1]] }} }},"), "two keys or more"),
        (format!("{{ where.z = 1, {PATH} [[0, 0, 0], [1, 0, 0, 1]] }} }},"), "four numbers"),
        (
            format!("{{ where.z = 1, {PATH} [[0, 0, 0, 1, 5], [1, 0, 0, 1]] }} }},"),
            "to all or to none",
        ),
        (format!("{{ where.z = 1, {PATH} [[0, 0, 0, 1, 5], [1, 0, 0, 1, 0]] }} }},"), "above 0"),
        (
            format!("{{ where.z = 1, {PATH} [[0, 320, 180, 9], [1, 0, 0, 1]] }} }},"),
            "shares of the picture",
        ),
        (
            format!("{{ where.z = 1, {PATH} [[0, 0, 0, 1], [2, 0, 0, 1], [1, 0, 0, 1]] }} }},"),
            "all rise or all fall",
        ),
        (
            format!(
                "{{ where.z = 1, {} [[0, 0, 0, 1], [1, 0, 0, 1]] }} }}]",
                PATH.replace("coin.png", "ding.wav")
            ),
            "it is not a JPEG, PNG",
        ),
    ];
    workspace
        .write("rules.toml", String::from_iter(lines.iter().map(|(line, _)| format!("{line}\n"))));
    let said = workspace.fail("rules game.muto rules.toml --force");
    let listed = Vec::from_iter(said.lines().filter(|line| line.starts_with("rules.toml: line")));
    assert_eq!(listed.len(), lines.len(), "{said}");
    for (at, ((_, cause), line)) in lines.iter().zip(listed).enumerate() {
        assert_has(line, &format!("line {}: ", at + if at < 4 { 1 } else { 2 }));
        assert_has(line, cause);
    }
    assert!(
        workspace.files("game.muto") == before && !workspace.path("game.muto.partial").exists()
    );
}

#[test]
fn a_file_from_windows_gives_the_same_pack() {
    let workspace = ruled();
    let clean = workspace.files("game.muto")["rules.bin"].clone();
    workspace.write("new/Coin.PNG", &workspace.files("")["coin.png"]);
    let text =
        format!("\u{feff}{RULES}").replace("coin.png", "new\\coin.png").replace('\n', "\r\n");
    workspace.write("rules.toml", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    workspace.run("rules game.muto rules.toml --force");
    assert!(workspace.files("game.muto")["rules.bin"] == clean);
}

#[test]
fn ten_thousand_pickups_are_stored_and_all_taken() {
    let workspace = lanes(10);
    let pickup = |at| {
        format!(
            "[[pickups]]\nwhere.z = {}\nadd.coins = 1\nsound = 'ding.wav'\n",
            f64::from(at) / 1000.0
        )
    };
    workspace.write(
        "rules.toml",
        "[tallies.coins]\n".to_owned() + &String::from_iter((0..10_000).map(pickup)),
    );
    workspace.run("rules game.muto rules.toml");
    assert_eq!(workspace.replay("none 99", "--json").json()["tallies"]["coins"], 10_000);
}

#[test]
fn more_sounds_than_one_tick_can_start_are_refused() {
    let workspace = lanes(10);
    let write_rules = |last_z: u32| {
        let pickup = |at: u32| {
            let z = if at == 16 { last_z } else { 3 };
            format!("[[pickups]]\nwhere.z = {z}\nsound = 'tone:{}'\n", 400 + at)
        };
        workspace.write("rules.toml", String::from_iter((0..17).map(pickup)));
    };
    write_rules(3);
    let refusal = workspace.fail("rules game.muto rules.toml");
    assert_has(&refusal, "line 49: this pickup passes the limit of 16 different sounds");
    write_rules(4);
    workspace.run("rules game.muto rules.toml");
}
