//! `compare report`.

use crate::support::*;

fn answers(correct: usize, trials: usize) -> String {
    let row = |at: usize| {
        format!(
            "{},{},{}\n",
            at + 1,
            ["A", "B"][at % 2],
            ["A", "B"][(at + usize::from(at >= correct)) % 2]
        )
    };
    format!("trial,x,answer\n{}", String::from_iter((0..trials).map(row)))
}

#[test]
fn known_values_come_out_and_a_null_result_states_its_upper_bound() {
    let workspace = Workspace::new();
    for (name, correct, trials, p) in
        [("ann.csv", 12, 16, 0.0384), ("bo.csv", 26, 40, 0.0403), ("cy.csv", 8, 16, 0.5982)]
    {
        workspace.write(name, answers(correct, trials));
        let report = workspace.run(&format!("compare report {name} --json")).json();
        for score in [&report, &report["participants"][0]] {
            assert_eq!((&score["correct"], &score["trials"]), (&correct.into(), &trials.into()));
            assert!((score["p_value"].as_f64().unwrap() - p).abs() < 5e-5, "{score}");
        }
    }
    let text = workspace.run("compare report cy.csv --plot plot.svg").stdout;
    assert_has(&text, "upper bound on the true rate is 76%");
    assert!(!text.contains("indistinguishable"));
    assert_has(&workspace.read("plot.svg"), "8 of 16");
    let all = workspace.run("compare report ann.csv bo.csv --json").json();
    assert_eq!((&all["correct"], &all["trials"]), (&38.into(), &56.into()));
    workspace.write("cy", workspace.read("cy.csv"));
    assert_has(&workspace.fail("compare report cy --plot cy --force"), "named by two options");
}

#[test]
fn a_file_that_a_spreadsheet_saved_reads_the_same() {
    let (workspace, clean) = (Workspace::new(), answers(12, 16));
    let report = |bytes: Vec<u8>| {
        workspace.write("r.csv", bytes);
        workspace.run("compare report r.csv --json").json()
    };
    let expected = report(clean.clone().into());
    let utf16 = format!("\u{feff}{}", clean.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(report(utf16), expected);
    for text in [
        format!("\u{feff}{},,\r\n", clean.replace('\n', "\r\n")),
        format!("sep=;\n{}", clean.replace(',', ";")),
        clean.replace(',', "\", \"").lines().map(|line| format!("\"{line}\"\r")).collect(),
        clean.to_lowercase().replace("trial,x,answer", "Trial,X,Answer"),
    ] {
        assert_eq!(report(text.clone().into()), expected, "{text}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_place_and_cause() {
    let workspace = Workspace::new();
    for (text, parts) in [
        ("trial,x,answer\n1,A,A\n2,A,C\n", ["r.csv: line 3, column answer", "\"C\""]),
        ("trial,x\n1,A\n", ["r.csv", "answer"]),
        ("", ["r.csv", "has no header"]),
    ] {
        workspace.write("r.csv", text);
        let message = workspace.fail("compare report r.csv");
        parts.iter().for_each(|part| assert_has(&message, part));
    }
}

/// These expectations never change. The answers are a script's, not a person's.
#[test]
fn the_frozen_results_are_read_whole() {
    let workspace = Workspace::new();
    workspace.copy_in(format!("{FIXTURES}/results-1"), ".");
    let report = workspace.run("compare report results.csv --json").json();
    let one = &report["participants"][0];
    assert_eq!(
        (&one["participant"], &one["trials"], &one["practice_trials"]),
        (&"=script".into(), &2.into(), &1.into())
    );
    assert_eq!((&one["identical"]["trials"], &one["coarse"]["trials"]), (&1.into(), &1.into()));
    assert_eq!((&one["correct"], &one["coarse"]["correct"]), (&0.into(), &1.into()));
    let late = serde_json::json!({ "arm": "s.muto", "trials": 2, "late_frames": 0 });
    assert_eq!(report["late_frames"][0]["arms"][1], late);
}

#[test]
fn participants_who_share_a_test_are_all_counted_and_a_significant_bound_excludes_chance() {
    let workspace = Workspace::new();
    let rows = (0..16)
        .map(|at| format!("p{},pre,{},A,{}\n", at / 8, at % 8, if at < 12 { "A" } else { "B" }));
    workspace
        .write("t.csv", format!("participant,test,trial,x,answer\n{}", String::from_iter(rows)));
    assert_has(&workspace.run("compare report t.csv").stdout, "at least 51%");
    for name in ["a.csv", "b.csv"] {
        workspace.write(name, "participant,trial,x,answer\nAnn,1,A,A\n");
    }
    assert_has(&workspace.run("compare report a.csv b.csv").stderr, "b.csv: line 2 repeats");
}

#[test]
fn late_frames_are_shown_by_arm_and_warned_of_when_they_differ() {
    let workspace = Workspace::new();
    // Bo has the arms the other way round, and a slower device. Only scored trials count.
    let write = |extra_in_pack: usize| {
        let mut text = "participant,trial,x,answer,kind,a,b,late_frames\n".to_owned();
        for (name, arms, usual, pack) in [("Ann", "Live,pack", 0, 1), ("Bo", "pack,Live", 90, 0)] {
            for trial in 0..8 {
                let late = usual + trial / 2 + extra_in_pack * usize::from(trial % 2 == pack);
                text += &format!("{name},{trial},{},A,test,{arms},{late}\n", ["A", "B"][trial % 2]);
            }
            text += &format!("{name},8,A,A,practice,{arms},500\n{name},9,A,A,test,{arms},\n");
        }
        workspace.write("r.csv", text);
    };
    for (extra_in_pack, differ) in [(0, false), (5, true)] {
        write(extra_in_pack);
        let printed = workspace.run("compare report r.csv --json");
        let expected = serde_json::json!([{ "differ": differ, "arms": [
            { "arm": "Live", "trials": 8, "late_frames": 372 },
            { "arm": "pack", "trials": 8, "late_frames": 372 + 8 * extra_in_pack },
        ] }]);
        assert_eq!(printed.json()["late_frames"], expected);
        assert_eq!(printed.stderr.contains("warning: late frames differ"), differ);
    }
    assert_has(
        &workspace.run("compare report r.csv").stdout,
        r#"46.5 when X was "Live" (8 trials), and 51.5 when X was "pack" (8 trials). That is more"#,
    );
    workspace.write("r.csv", answers(12, 16));
    assert!(!workspace.run("compare report r.csv").stdout.contains("Late frames"));
}
