//! Reads results files, as `compare` wrote them or as a spreadsheet saved them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::score::{Side, TrialKind};
use crate::support::progress::Progress;
use crate::support::text::records::{HeaderMatch, Record, Records};
use crate::support::text::spreadsheet::unguard_name;
use crate::support::text::{composed, counted, quoted};

const REQUIRED: [(&str, &str); 3] =
    [("trial", "no trial column"), ("x", "no x column"), ("answer", "no answer column")];
const OPTIONAL: [&str; 10] = [
    "participant",
    "kind",
    "practice",
    "test",
    "planned",
    "a",
    "b",
    "a_hash",
    "b_hash",
    "late_frames",
];

pub(super) struct Row<'a> {
    pub participant: &'a str,
    /// The test's id, which is empty if the file has none.
    pub test: &'a str,
    pub kind: TrialKind,
    /// The names of A and B.
    pub arms: [&'a str; 2],
    pub x: Side,
    pub is_correct: bool,
    pub late_frames: Option<u64>,
    pub planned: Option<u64>,
}

/// The trials that have been read from all files, so that none is counted twice or pooled by mistake.
#[derive(Default)]
struct Seen {
    /// Each trial's X and answer, keyed by test, participant's name and trial number.
    answers: HashMap<[String; 3], [Side; 2]>,
    /// The participant, kind, practice flag and trial number of each row that names no test.
    trials: HashSet<(String, &'static str, bool, String)>,
    repeats: u64,
    pairs: BTreeSet<[String; 2]>,
}

pub(super) fn read(
    files: &[PathBuf],
    progress: &dyn Progress,
    mut take: impl FnMut(Row),
) -> Result<()> {
    let mut seen = Seen::default();
    let mut paths = HashSet::new();
    for path in files {
        if !paths.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            bail!("{}: is named twice", path.display());
        }
        read_file(path, &mut seen, progress, &mut take)
            .with_context(|| path.display().to_string())?;
    }
    if seen.repeats > 0 {
        let repeats = counted(seen.repeats, "repeat");
        progress.warning(&format!("left out {repeats} of trials that had been counted already"));
    }
    if seen.pairs.len() > 1 {
        progress.warning(&format!(
            "these trials compare {} different pairs of arms, and are pooled",
            seen.pairs.len()
        ));
    }
    Ok(())
}

fn read_file(
    path: &Path,
    seen: &mut Seen,
    progress: &dyn Progress,
    take: &mut impl FnMut(Row),
) -> Result<()> {
    let mut records =
        Records::open(path, "a line with the columns trial, x and answer", match_header)?;
    let columns = find_columns(&records.header)?;
    let file_name = path.display().to_string();
    let mut record = Record::default();
    let mut first_repeat = None;
    while records.read(&mut record)? {
        let cell = |name: &str| columns.get(name).map_or("", |&column| record.cell(column));
        let place = |name: &str| format!("line {}, column {name}", record.line);
        let [x, answer] = ["x", "answer"].map(|name| side(cell(name)).with_context(|| place(name)));
        let sides = [x?, answer?];
        let kind = kind(cell("kind")).with_context(|| place("kind"))?;
        let is_practice = truth(cell("practice")).with_context(|| place("practice"))?;
        let name_in = |heading: &str| {
            let name = unguard_name(record.guarded_cell(*columns.get(heading)?));
            (!name.is_empty()).then_some(name)
        };
        let name = name_in("participant");
        // Names that look the same are one, whatever kind of space was typed or pasted.
        let name = name.map(|name| composed(name).replace(char::is_whitespace, " "));
        let participant = name.as_deref().unwrap_or(&file_name);
        // A spreadsheet may have made 3 into 3.00.
        let test = cell("test");
        let trial = whole(cell("trial")).map_or(cell("trial").to_owned(), |n| n.to_string());
        if test.is_empty() {
            let is_new =
                seen.trials.insert((participant.to_owned(), kind.name(), is_practice, trial));
            first_repeat = first_repeat.or((!is_new).then_some(record.line));
        } else if let Some(before) =
            seen.answers.insert([test.to_owned(), name.clone().unwrap_or_default(), trial], sides)
        {
            if before != sides {
                bail!(
                    "line {}: this trial of test {} came before, with another x or answer",
                    record.line,
                    quoted(test)
                );
            }
            seen.repeats += 1;
            continue;
        }
        let kind = if is_practice { TrialKind::Practice } else { kind };
        if kind == TrialKind::Test && !cell("a_hash").is_empty() {
            let mut pair = ["a_hash", "b_hash"].map(|name| cell(name).to_owned());
            pair.sort();
            seen.pairs.insert(pair);
        }
        take(Row {
            participant,
            test,
            kind,
            arms: [name_in("a").unwrap_or("A"), name_in("b").unwrap_or("B")],
            x: sides[0],
            is_correct: sides[0] == sides[1],
            late_frames: whole(cell("late_frames")),
            planned: whole(cell("planned")),
        });
    }
    if let Some(note) = records.encoding_note() {
        progress.notice(&format!("{file_name}: {note}"));
    }
    if let Some(line) = first_repeat {
        progress.warning(&format!("{file_name}: line {line} repeats a trial number of its participant; every row is counted"));
    }
    Ok(())
}

fn match_header(line: &Record) -> HeaderMatch {
    let lacks =
        |(name, _): &&(&str, &str)| !line.cells().any(|cell| cell.eq_ignore_ascii_case(name));
    match REQUIRED.iter().filter(lacks).collect::<Vec<_>>()[..] {
        [] => HeaderMatch::Whole,
        [(_, lack)] => HeaderMatch::Part(lack),
        _ => HeaderMatch::Nothing,
    }
}

fn find_columns(header: &Record) -> Result<HashMap<&'static str, usize>> {
    let mut columns = HashMap::new();
    for (column, cell) in header.cells().enumerate() {
        let mut known = REQUIRED.iter().map(|(name, _)| *name).chain(OPTIONAL);
        if let Some(name) = known.find(|name| cell.replace(' ', "_").eq_ignore_ascii_case(name))
            && columns.insert(name, column).is_some()
        {
            bail!("line {}: there are two {name} columns", header.line);
        }
    }
    Ok(columns)
}

fn side(cell: &str) -> Result<Side> {
    match cell {
        "A" | "a" => Ok(Side::A),
        "B" | "b" => Ok(Side::B),
        "" => bail!("is empty, but must be A or B"),
        _ => bail!("{} is not A or B", quoted(cell)),
    }
}

fn kind(cell: &str) -> Result<TrialKind> {
    let named = TrialKind::ALL
        .into_iter()
        .find(|kind| cell.is_empty() || cell.eq_ignore_ascii_case(kind.name()));
    named.with_context(|| format!("{} is not test, practice, identical or coarse", quoted(cell)))
}

fn truth(cell: &str) -> Result<bool> {
    match (whole(cell), cell.to_lowercase().as_str()) {
        (Some(0), _) | (_, "" | "false" | "no") => Ok(false),
        (Some(1), _) | (_, "true" | "yes") => Ok(true),
        _ => bail!("{} is not 1 or 0", quoted(cell)),
    }
}

fn whole(cell: &str) -> Option<u64> {
    let (digits, decimals) = cell.split_once(['.', ',']).unwrap_or((cell, ""));
    let number: u32 = digits.parse().ok()?;
    (decimals.len() != 3 && decimals.bytes().all(|digit| digit == b'0')).then_some(number.into())
}
