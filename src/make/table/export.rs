//! Writes a pack's state table as CSV, alone or with the files that it names.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::header;
use super::near_miss::Suspect;
use super::pictures::{PictureFile, write_pictures};
use super::settings;
use crate::pack::{Kind, Pack, State};
use crate::support::output::Outputs;
use crate::support::progress::Progress;
use crate::support::text::{MAX_LINE_BYTES, quoted, spreadsheet, trim};

/// The most states of a graph by parts that are written out, which take about 200 MB.
const MOST_JOINT_STATES: u32 = 2_000_000;

/// Which files the table names.
#[derive(Clone, Copy, PartialEq)]
enum Paths {
    /// The files that the pack was imported from.
    Original,
    /// The files that `export_folder` writes.
    Exported,
}

/// Returns a notice for each thing that affects play and that the table does not hold.
pub(crate) fn losses(pack: &Pack) -> Vec<String> {
    let manifest = pack.manifest();
    let mut notices = Vec::new();
    let set = [("[keys]", !manifest.keys.is_empty()), ("[labels]", !manifest.labels.is_empty())];
    let set = Vec::from_iter(set.into_iter().filter_map(|(key, is_set)| is_set.then_some(key)));
    if !set.is_empty() {
        let keys = set.join(" or ");
        let path = pack.manifest_path();
        notices.push(format!(
            "a table has no {keys}; after importing it, copy that from {}",
            path.display()
        ));
    }
    notices.extend(manifest.rules.then(|| {
        "a table has no tallies or pickups; after importing it, run `mutoscope rules`".to_owned()
    }));
    let jumps = pack.graph().about().variables.iter().any(|v| v.kind != Kind::Continuous);
    notices.extend((manifest.rules && jumps).then(|| {
        "a table's variables are all continuous, so a short step of a discrete one will take the pickups on its way".to_owned()
    }));
    notices.extend(pack.graph().has_overlays().then(|| {
        "a table has no cards' text, prompts, subtitles, captions, endings or places to tap; only a story does".to_owned()
    }));
    let is_unwritable = |name: &&str| trim(name) != *name || name.contains(['\r', '\0']);
    notices.extend(pack.variables().filter(is_unwritable).map(|name| {
        format!("a table cannot spell the variable {}; rename it in the game", quoted(name))
    }));
    notices
}

/// Writes the states and the settings. Beside the original files, the table imports as the same game.
pub(crate) fn export_table(pack: &Pack, out: impl Write) -> Result<()> {
    check_size(pack)?;
    write_table(pack, Paths::Original, out)
}

/// Writes `states.csv`, frames and sounds, which import as the same game with no original at hand.
pub(crate) fn export_folder(
    pack: Pack,
    folder: &Path,
    outputs: &mut Outputs,
    progress: &dyn Progress,
) -> Result<()> {
    pack.check_all_but_frames()?;
    check_size(&pack)?;
    outputs.folder(folder)?;
    let table = outputs.file(&folder.join("states.csv"))?;
    let mut written = BTreeSet::new();
    let pack = Arc::new(pack).repeat_if_tier_dropped(|pack| {
        write_pictures(pack, folder, outputs, &mut written, progress)?;
        write_sounds(pack, folder, outputs, progress).map(|()| Arc::clone(pack))
    })?;
    // The table is written last, so a new folder that has one is complete.
    table.write_with(|out| write_table(&pack, Paths::Exported, out))
}

/// Fails if the pack is stored by parts, and its table would be far larger than what it stores.
pub(crate) fn check_size(pack: &Pack) -> Result<()> {
    let states = pack.graph().about().states;
    if pack.graph().parts().is_some() && states > MOST_JOINT_STATES {
        bail!(
            "{}: it is stored by parts, and a table needs a row for each of the {states} states that they stand for, but the limit is {MOST_JOINT_STATES}; `replay` prints the states of one run, and `tabulate --algorithm lattice` makes a graph that can be exported",
            pack.path().display()
        );
    }
    Ok(())
}

fn write_sounds(
    pack: &Pack,
    folder: &Path,
    outputs: &Outputs,
    progress: &dyn Progress,
) -> Result<()> {
    let about = pack.graph().about();
    progress.stage("Writing sounds", Some(about.sounds.into()));
    let loops = loop_names(pack, Paths::Exported);
    for sound in 0..about.sounds {
        let name = match about.loops.iter().position(|&looped| looped == sound) {
            Some(at) => format!("{}.wav", loops[at]),
            None => sound_name(pack, Paths::Exported, sound),
        };
        outputs.write_in_folder(&folder.join(name), pack.sound(sound)?.bytes())?;
        progress.advance(1)?;
    }
    Ok(())
}

fn write_table(pack: &Pack, paths: Paths, out: impl Write) -> Result<()> {
    let graph = pack.graph();
    let about = pack.graph().about();
    let mut has_sound = false;
    let mut has_track = false;
    for state in pack.states() {
        let cues = graph.cues(state)?;
        has_sound |= !cues.shots.is_empty();
        has_track |= cues.track.is_some();
    }
    let mut headings = vec![header::STATE.to_owned(), header::FRAME.to_owned()];
    headings.extend(pack.controls().iter().map(|name| format!("{}{name}", header::CONTROL_PREFIX)));
    headings.push(header::OUTCOME.to_owned());
    headings.extend(has_sound.then(|| header::SOUND.to_owned()));
    let loops = loop_names(pack, paths);
    headings.extend(loops.iter().map(|name| format!("{}{name}", header::LOOP_PREFIX)));
    headings.extend(has_track.then(|| header::TRACK.to_owned()));
    for (at, name) in pack.variables().enumerate() {
        let cell = |state| Ok(number(graph.value(state, at)?));
        headings.push(heading_of(pack, name, &headings, cell)?);
    }
    for (at, name) in about.notes.iter().enumerate() {
        let cell = |state| Ok(graph.note(state, at)?.to_owned());
        headings.push(heading_of(pack, name, &headings, cell)?);
    }
    let keeps_spelling = headings.iter().any(|heading| header::clean(heading) != *heading);
    headings.extend(keeps_spelling.then(|| header::KEEP_SPELLING.to_owned()));
    headings.extend(settings::headings(pack.manifest()));

    let mut table = csv::Writer::from_writer(out);
    let mut write = |cells: &[String]| {
        // Each cell may gain a separator, an apostrophe and two quotes, and each quote is doubled.
        let length = |cell: &String| cell.len() + cell.matches('"').count() + 4;
        if cells.iter().map(length).sum::<usize>() > MAX_LINE_BYTES {
            let path = pack.path().display();
            let state = quoted(&cells[0]);
            bail!("{path}: the row {state} would pass the limit of 1 MiB for a line of a table");
        }
        let guarded = cells.iter().map(|cell| spreadsheet::guard(cell).into_owned());
        Ok(table.write_record(guarded).map_err(io_error)?)
    };
    write(&headings)?;
    for state in pack.states() {
        let mut cells = row(pack, paths, state, has_sound, has_track)?;
        cells.resize(headings.len(), String::new());
        write(&cells)?;
    }
    Ok(table.flush()?)
}

/// Returns the heading of a variable or a note. It gets the variable prefix if `import` might take it for a
/// mistyped heading.
fn heading_of(
    pack: &Pack,
    name: &str,
    earlier: &[String],
    cell: impl Fn(State) -> Result<String>,
) -> Result<String> {
    let has_column = |known: &str| earlier.iter().any(|heading| heading == known);
    if let Some(mut suspect) = Suspect::new(&header::clean(name), has_column) {
        for state in pack.states() {
            suspect.see(&cell(state)?);
        }
        let is_state =
            |cell: &str| pack.states().any(|state| pack.name(state).is_ok_and(|name| name == cell));
        let is_sound = |name: &str| {
            let mut files = pack.manifest().sounds.iter().map(|sound| Path::new(&sound.name));
            files.any(|file| file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(name)))
        };
        if suspect.meant(is_state, is_sound).is_some() {
            return Ok(format!("{}{name}", header::VARIABLE_PREFIX));
        }
    }
    Ok(header::of_variable(name))
}

fn row(
    pack: &Pack,
    paths: Paths,
    state: State,
    has_sound: bool,
    has_track: bool,
) -> Result<Vec<String>> {
    let graph = pack.graph();
    let about = pack.graph().about();
    let frame = match paths {
        Paths::Original => graph.source(state)?.to_owned(),
        Paths::Exported => PictureFile::of(pack, state)?.map(PictureFile::name).unwrap_or_default(),
    };
    let mut cells = vec![graph.name(state)?.into_owned(), frame];
    let outcome = graph.outcome(state)?;
    let targets: Vec<State> = (0..graph.control_count())
        .map(|control| graph.edge(state, control))
        .collect::<Result<_, _>>()?;
    let leads_nowhere = outcome.is_some() && targets.iter().all(|&target| target == state);
    for target in targets {
        cells.push(if leads_nowhere { String::new() } else { graph.name(target)?.into_owned() });
    }
    cells.push(outcome.map(|outcome| outcome.to_string()).unwrap_or_default());
    let cues = graph.cues(state)?;
    if has_sound {
        let names = cues.shots.iter().map(|&sound| sound_name(pack, paths, sound));
        cells.push(Vec::from_iter(names).join("|"));
    }
    for &sound in &about.loops {
        let gain = cues.gains.iter().find(|gain| gain.sound == sound);
        cells.push(gain.map(|gain| gain.gain.to_string()).unwrap_or_default());
    }
    if has_track {
        let cell = cues.track.map(|track| {
            format!("{}@{}", sound_name(pack, paths, track.sound), number(track.seconds))
        });
        cells.push(cell.unwrap_or_default());
    }
    cells.extend(graph.values(state)?.iter().map(|&value| number(value)));
    for column in 0..about.notes.len() {
        cells.push(graph.note(state, column)?.to_owned());
    }
    Ok(cells)
}

/// Returns the shortest text that reads back as the same float.
fn number(value: f64) -> String {
    match format!("{value:?}") {
        _ if value.is_nan() => String::new(),
        text => text.strip_suffix(".0").unwrap_or(&text).to_owned(),
    }
}

fn sound_name(pack: &Pack, paths: Paths, sound: u32) -> String {
    match paths {
        Paths::Original => pack.manifest().sounds[sound as usize].name.clone(),
        Paths::Exported => format!("sounds/{sound:04}.wav"),
    }
}

/// Returns each loop's name, which is also the name of its file. In an exported folder a loop keeps its name
/// only if every system allows it for a file and no other sound has it.
fn loop_names(pack: &Pack, paths: Paths) -> Vec<String> {
    let is_plain = |part: &str| {
        let stem = part.split('.').next().unwrap_or(part).to_lowercase();
        let device = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_device = ["con", "prn", "aux", "nul"].contains(&&*stem)
            || (stem.len() == 4 && ["com", "lpt"].contains(&device));
        !part.is_empty()
            && !is_device
            && !part.ends_with(['.', ' '])
            && !part.starts_with(' ')
            && part.len() <= 200
            && !part.contains(|c: char| c.is_control() || r#"\:*?"<>|"#.contains(c))
    };
    let mut seen = HashSet::new();
    let name = |&sound: &u32| {
        let name = sound_name(pack, Paths::Original, sound);
        let lower = name.to_lowercase();
        let is_numbered =
            lower.strip_prefix("sounds/").is_some_and(|rest| rest.parse::<u32>().is_ok());
        let is_fit = name.split('/').all(is_plain) && !is_numbered && seen.insert(lower);
        if is_fit || paths == Paths::Original { name } else { format!("sounds/{sound:04}") }
    };
    pack.graph().about().loops.iter().map(name).collect()
}

/// Converts a CSV error. The crate's own conversion loses the error's kind, which identifies a closed pipe.
pub(crate) fn io_error(error: csv::Error) -> std::io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => std::io::Error::other(format!("{other:?}")),
    }
}
