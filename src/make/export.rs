//! Writes a pack's state table as CSV, alone or with the files that it names.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::table::header;
use crate::pack::{FrameReader, Pack, State};
use crate::support::atomic::AtomicFile;
use crate::support::progress::Progress;
use crate::support::text::{quoted, spreadsheet};

/// Which files the table names.
#[derive(Clone, Copy, PartialEq)]
enum Paths {
    /// Those that the pack was imported from.
    Original,
    /// Those that `export_folder` writes.
    Exported,
}

pub(crate) fn export_table(pack: &Pack, out: impl Write) -> Result<()> {
    write_table(pack, Paths::Original, out)
}

/// Writes `states.csv`, frames and sounds, which import as the same game with no original at hand.
pub(crate) fn export_folder(pack: &Pack, folder: &Path, progress: &dyn Progress) -> Result<()> {
    let write = |name: &str, bytes: &[u8]| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| path.display().to_string())
    };
    let about = pack.graph().about();
    let name = |sound| match about.loops.contains(&sound) {
        true => loop_file(pack, sound),
        false => Ok(sound_name(pack, Paths::Exported, sound)),
    };
    let sound_files: Vec<String> = (0..about.sounds).map(name).collect::<Result<_>>()?;
    pack.check_index_and_sounds()?;
    progress.stage("Writing frames and sounds", Some(u64::from(about.frames + about.sounds)));
    let mut reader = FrameReader::default();
    for frame in 0..about.frames {
        if let Some(jpeg) = reader.read(pack, frame)? {
            write(&frame_file(frame), jpeg)?;
        }
        progress.advance(1)?;
    }
    for (sound, name) in (0..).zip(sound_files) {
        write(&name, pack.sound(sound)?.bytes())?;
        progress.advance(1)?;
    }
    // The table comes last, so a folder that has one is whole.
    let table = folder.join("states.csv");
    let write = || -> Result<()> {
        let file = AtomicFile::at(&folder.join("states.csv.partial"))?;
        write_table(pack, Paths::Exported, fs::File::create(file.path())?)?;
        Ok(file.persist(&table)?)
    };
    write().with_context(|| table.display().to_string())
}

fn write_table(pack: &Pack, paths: Paths, out: impl Write) -> Result<()> {
    let (graph, about) = (pack.graph(), pack.graph().about());
    let (mut has_sound, mut has_track) = (false, false);
    for state in pack.states() {
        let cues = graph.cues(state)?;
        has_sound |= !cues.shots.is_empty();
        has_track |= cues.track.is_some();
    }
    let mut headings = vec![header::STATE.to_owned(), header::FRAME.to_owned()];
    headings.extend(pack.controls().iter().map(|name| format!("{}{name}", header::CONTROL_PREFIX)));
    headings.push(header::OUTCOME.to_owned());
    headings.extend(has_sound.then(|| header::SOUND.to_owned()));
    headings.extend(about.loops.iter().map(|&sound| {
        format!("{}{}", header::LOOP_PREFIX, sound_name(pack, Paths::Original, sound))
    }));
    headings.extend(has_track.then(|| header::TRACK.to_owned()));
    headings.extend(pack.variables().map(str::to_owned).chain(about.notes.iter().cloned()));

    let mut table = csv::Writer::from_writer(out);
    let mut write = |cells: &[String]| -> std::io::Result<()> {
        let guarded = cells.iter().map(|cell| spreadsheet::guard(cell).into_owned());
        table.write_record(guarded).map_err(io_error)
    };
    write(&headings)?;
    for state in pack.states() {
        write(&row(pack, paths, state, has_sound, has_track)?)?;
    }
    Ok(table.flush()?)
}

fn row(
    pack: &Pack,
    paths: Paths,
    state: State,
    has_sound: bool,
    has_track: bool,
) -> Result<Vec<String>> {
    let (graph, about) = (pack.graph(), pack.graph().about());
    let frame = match paths {
        Paths::Original => graph.source(state)?.to_owned(),
        Paths::Exported if pack.has_picture(state)? => frame_file(graph.frame(state)?),
        Paths::Exported => String::new(),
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
        cells.push(
            cues.shots
                .iter()
                .map(|&sound| sound_name(pack, paths, sound))
                .collect::<Vec<_>>()
                .join("|"),
        );
    }
    for &sound in &about.loops {
        cells.push(
            cues.gains
                .iter()
                .find(|gain| gain.sound == sound)
                .map(|gain| gain.gain.to_string())
                .unwrap_or_default(),
        );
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

/// The shortest text that reads back as the same float.
fn number(value: f64) -> String {
    match format!("{value:?}") {
        _ if value.is_nan() => String::new(),
        text => text.strip_suffix(".0").unwrap_or(&text).to_owned(),
    }
}

fn frame_file(frame: u32) -> String {
    format!("frames/{frame:06}.jpg")
}

fn sound_name(pack: &Pack, paths: Paths, sound: u32) -> String {
    match paths {
        Paths::Original => pack.manifest().sounds[sound as usize].name.clone(),
        Paths::Exported => format!("sounds/{sound:04}.wav"),
    }
}

/// A loop's file takes its name from the pack, which must not lead out of the folder.
fn loop_file(pack: &Pack, sound: u32) -> Result<String> {
    let name = format!("{}.wav", sound_name(pack, Paths::Original, sound));
    if !Path::new(&name).components().all(|part| matches!(part, std::path::Component::Normal(_))) {
        bail!(
            "{}: the loop {} would lie outside the folder; rename it there",
            pack.manifest_path().display(),
            quoted(&name)
        );
    }
    Ok(name)
}

/// Unlike the crate's own conversion it keeps the kind, by which a closed pipe is known.
pub(super) fn io_error(error: csv::Error) -> std::io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => std::io::Error::other(format!("{other:?}")),
    }
}
