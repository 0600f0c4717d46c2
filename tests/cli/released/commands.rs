//! The released commands and flags, read from `-h`. Descriptions are free to change.
//!
//! The release hides no command, flag or alias, and has them all without the `player` feature too.

use std::collections::BTreeSet;

use super::assert_keeps;
use crate::support::*;

/// Each command, argument or flag on a help page, with its description on the same line.
fn entries(help: &str) -> Vec<(&str, String)> {
    let (mut heading, mut entries) = ("", Vec::<(&str, String)>::new());
    for line in help.lines().skip_while(|line| !line.starts_with("Usage:")) {
        match line.len() - line.trim_start().len() {
            0 => heading = line,
            _ if heading.starts_with("Usage:") => {}
            1..=6 => entries.push((heading, line.trim().to_owned())),
            _ => entries.last_mut().unwrap().1 += &format!("  {}", line.trim()),
        }
    }
    entries
}

/// The words of a note such as `[possible values: a, b]`.
fn note<'a>(description: &'a str, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let rest = description.split_once(&format!("[{name}: ")).map_or("", |(_, rest)| rest);
    rest.split(']').next().unwrap().split_whitespace().map(|word| word.trim_end_matches(','))
}

fn collect(workspace: &Workspace, command: &str, lines: &mut BTreeSet<String>) {
    let help = workspace.run(&format!("{command} -h")).stdout;
    let mut position = 0;
    for (heading, entry) in entries(&help) {
        let (name, description) = entry.split_once("  ").unwrap_or((&entry, ""));
        if heading == "Commands:" {
            lines.insert(format!("mutoscope{command} {name}"));
            if name != "help" {
                collect(workspace, &format!("{command} {name}"), lines);
            }
            continue;
        }
        let (short, name) = name.split_once(", ").map_or((None, name), |(a, b)| (Some(a), b));
        let mut facts = Vec::from_iter(short.map(|short| format!("short {short}")));
        if !name.starts_with('-') {
            position += 1;
            facts.push(format!("position {position}"));
        }
        let aliases = note(description, "alias").chain(note(description, "aliases"));
        facts.extend(aliases.map(|alias| format!("alias {alias}")));
        facts.extend(note(description, "possible values").map(|value| format!("value {value}")));
        // Many defaults are given in a sentence, so only their numbers are compared.
        let numbers =
            note(description, "default").filter(|word| word.starts_with(char::is_numeric));
        facts.extend(numbers.map(|number| format!("default {number}")));
        lines.insert(format!("mutoscope{command} {name}"));
        lines.extend(facts.iter().map(|fact| format!("mutoscope{command} {name}: {fact}")));
    }
}

#[test]
fn every_command_flag_value_and_default_is_still_there() {
    let mut lines = BTreeSet::new();
    collect(&Workspace::new(), "", &mut lines);
    assert_keeps("commands.txt", &lines);
}

#[test]
fn the_exit_status_tells_a_failure_from_a_usage_error() {
    let workspace = Workspace::new();
    for (status, arguments) in [(1, "info absent.muto"), (2, "info"), (2, "absent")] {
        let printed = exits_with(status, &mut workspace.command(arguments));
        assert!(printed.stdout.is_empty() && printed.stderr.starts_with("error: "), "{arguments}");
    }
}
