//! Appends each answered trial to the results file, with its recordings. docs/compare.md gives the format.

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::abx::Side;
use super::comparison::Comparison;
use super::design::{Design, Label, Presentation, Trial};
use crate::playback::controls_file::write_header;
use crate::support::text::spreadsheet::{guard, guard_name};

const HEADER: &str = "trial,x,answer,participant,kind,seconds,outcome,plays,late_frames,refresh_hz,\
    a,b,a_hash,b_hash,test,seed,planned,segment_seconds,tweened,picture,recording";

/// One participant's test.
pub(crate) struct Test {
    pub participant: String,
    /// An id that sets this test apart from any other, in the file and in the paths of recordings.
    pub id: String,
    pub seed: u32,
    pub design: Design,
    pub is_tweened: bool,
}

pub(super) struct Answered<'a> {
    pub comparison: &'a Comparison,
    pub test: &'a Test,
    pub trial: Trial,
    pub answer: Side,
    pub presentations: &'a [Presentation],
    pub conditions: Conditions,
}

/// The facts about a trial that only the window knows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conditions {
    pub seconds: f64,
    pub refresh_rate: Option<f64>,
    /// The size at which both arms were drawn.
    pub picture: [u32; 2],
}

/// Fails unless trials can be added to the file. The file need not exist yet.
pub(crate) fn check(path: &Path) -> Result<()> {
    let look = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        if let Some(folder) = folder.filter(|folder| !folder.is_dir()) {
            bail!("the folder {} does not exist", folder.display());
        } else if !path.exists() {
            return Ok(tempfile::tempfile_in(folder.unwrap_or(Path::new("."))).map(drop)?);
        } else if !path.is_file() {
            bail!("is not a plain file");
        }
        check_header(&open(path)?)
    };
    look().with_context(|| path.display().to_string())
}

/// Returns the first of results.csv, results-2.csv and so on that is new or that trials can be added to.
pub(crate) fn usable_in(folder: &Path) -> PathBuf {
    let later = (2..1000).map(|number| folder.join(format!("results-{number}.csv")));
    let first = folder.join("results.csv");
    let mut all = [first.clone()].into_iter().chain(later);
    all.find(|path| !path.exists() || check(path).is_ok()).unwrap_or(first)
}

fn check_header(file: &File) -> Result<()> {
    let mut first = Vec::new();
    BufReader::new(file).take(4096).read_until(b'\n', &mut first)?;
    if !first.is_empty() && crate::support::text::trim(&String::from_utf8_lossy(&first)) != HEADER {
        bail!(
            "has other columns or separators than `compare` writes, so nothing is added to it; \
            name a new file with --results, and give both to `compare report`"
        );
    }
    Ok(())
}

/// Appends a trial's row and syncs it. The file is not held open, so it can be viewed during a test.
pub(super) fn append(path: &Path, answered: &Answered) -> Result<()> {
    let write = || {
        let recording = record(path, answered)?;
        let mut file = open(path)?;
        // Two machines may share the file. A failure to lock is ignored, as not every file system has locks.
        let _ = file.lock();
        check_header(&file)?;
        let length = file.seek(SeekFrom::End(0))?;
        let mut last = *b"\n";
        if length > 0 {
            file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last))?;
        }
        // With no byte-order mark, Excel garbles names that are not ASCII.
        let lead = match (length, &last) {
            (0, _) => format!("\u{feff}{HEADER}\n"),
            (_, b"\n") => String::new(),
            _ => "\n".to_owned(),
        };
        let mut text = csv::Writer::from_writer(lead.into_bytes());
        text.write_record(row(answered, &recording))?;
        let written = file.write_all(&text.into_inner()?).and_then(|()| file.sync_all());
        // A full disk must not leave half a row in front of the second try.
        anyhow::Ok(written.inspect_err(|_| drop(file.set_len(length)))?)
    };
    write().with_context(|| format!("{}: the answer could not be saved", path.display()))
}

/// Opens the file without append mode, in which Windows refuses to truncate. Truncating through a second
/// handle would not work either, since a Windows lock keeps out even its owner's other handles.
fn open(path: &Path) -> std::io::Result<File> {
    OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)
}

fn row(answered: &Answered, recording: &str) -> Vec<String> {
    let Answered { comparison, test, trial, answer, presentations, conditions } = answered;
    let Conditions { seconds, refresh_rate, picture } = conditions;
    let [a, b] = trial.arms.map(|arm| &comparison.arms[arm]);
    let outcome = last_whole_x(presentations).and_then(|at| presentations[at].outcome);
    vec![
        trial.number.to_string(),
        format!("{:?}", trial.x),
        format!("{answer:?}"),
        guard_name(&test.participant),
        trial.kind.name().to_owned(),
        format!("{seconds:.2}"),
        outcome.map_or("none".to_owned(), |outcome| outcome.to_string()),
        presentations.iter().map(|presentation| format!("{:?}", presentation.label)).collect(),
        presentations.iter().map(|presentation| presentation.late_frames).sum::<u64>().to_string(),
        refresh_rate.map(|rate| format!("{rate:.2}")).unwrap_or_default(),
        guard_name(&a.name),
        guard_name(&b.name),
        a.identity(&comparison.description),
        b.identity(&comparison.description),
        test.id.clone(),
        test.seed.to_string(),
        test.design.trials.to_string(),
        test.design.seconds.to_string(),
        u8::from(test.is_tweened).to_string(),
        format!("{}x{}", picture[0], picture[1]),
        guard(recording).into_owned(),
    ]
}

fn last_whole_x(presentations: &[Presentation]) -> Option<usize> {
    presentations
        .iter()
        .rposition(|presentation| presentation.label == Label::X && presentation.is_whole)
}

/// Writes a controls file for each presentation. Returns the last whole X's path, relative to the results.
fn record(results: &Path, answered: &Answered) -> Result<String> {
    let Answered { comparison, test, trial, presentations, .. } = answered;
    let stem = results.file_stem().unwrap_or_default().to_string_lossy();
    let folder = format!("{stem}-recordings/{}", test.id);
    let name = |at: usize| {
        let label = presentations[at].label;
        format!("{folder}/{:03}-{}-{label:?}.controls", trial.number, at + 1)
    };
    let beside = |name: &str| -> PathBuf { results.with_file_name(name) };
    fs::create_dir_all(beside(&folder))?;
    for (at, presentation) in presentations.iter().enumerate() {
        let mut text = Vec::new();
        if let Some(pack) = &comparison.arms[trial.arm(presentation.label)].graph {
            write_header(&mut text, pack)?;
        }
        presentation.controls.write_spans(&mut text, &comparison.description.controls)?;
        let mut file = File::create(beside(&name(at)))?;
        file.write_all(&text).and_then(|()| file.sync_all())?;
    }
    Ok(last_whole_x(presentations).map(name).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_default_file_that_a_spreadsheet_has_changed_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        for (header, usable) in
            [(HEADER.to_owned(), "results.csv"), (HEADER.replace(',', ";"), "results-2.csv")]
        {
            fs::write(folder.path().join("results.csv"), header).unwrap();
            assert_eq!(usable_in(folder.path()), folder.path().join(usable));
        }
    }
}
