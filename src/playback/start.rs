//! Finds where a run of `play` or `replay` begins, and reads the controls file that steers it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail};

use super::controls_file::ControlSequence;
use crate::pack::{Pack, State};
use crate::support::progress::Progress;
use crate::support::text::{nearest, quoted};

/// Reads the controls file, and sets the pack's start to `from`, or else to where the recording began.
pub(crate) fn prepare(
    pack: Pack,
    from: Option<&str>,
    controls: Option<&Path>,
    progress: &dyn Progress,
) -> Result<(Pack, Option<ControlSequence>)> {
    let sequence = controls.map(|path| read_controls(path, &pack, progress)).transpose()?;
    let start = match from {
        Some(from) => find(&pack, from)?,
        None => sequence.as_ref().and_then(|sequence| sequence.start).map_or(State::START, State),
    };
    Ok((pack.starting_at(start), sequence))
}

fn read_controls(path: &Path, pack: &Pack, progress: &dyn Progress) -> Result<ControlSequence> {
    let sequence = ControlSequence::read(path, pack.controls())?;
    let about = pack.graph().about();
    let path = path.display();
    if let Some(recorded) = sequence.graph.as_ref().filter(|recorded| *recorded != about.id()) {
        progress.warning(&format!(
            "{path} was recorded on another graph ({recorded}, not {}), so the run may differ",
            about.id()
        ));
    }
    match sequence.start.filter(|&start| start >= about.states) {
        Some(start) => bail!("{path}: it starts at state number {start}, which this pack lacks"),
        None => Ok(sequence),
    }
}

/// Finds the state with this id, or else the first state of the scene with this name. A story numbers its
/// states so that a scene's first is the nearest way into it.
fn find(pack: &Pack, wanted: &str) -> Result<State> {
    let mut entrance = None;
    let mut scenes = BTreeSet::new();
    // In a graph without names, a state's id is its number.
    let count = pack.graph().about().states;
    let numbers = match wanted.parse::<u32>() {
        _ if pack.graph().has_names() => 0..count,
        Ok(number) if number < count => number..number + 1,
        _ => 0..0,
    };
    for state in numbers.map(State) {
        let name = pack.name(state)?;
        match name.split_once(':') {
            _ if name == wanted => return Ok(state),
            Some((scene, _)) if scene == wanted => entrance = entrance.or(Some(state)),
            Some((scene, _)) if !scenes.contains(scene) => drop(scenes.insert(scene.to_owned())),
            _ => {}
        }
    }
    entrance.ok_or_else(|| {
        let near = nearest(wanted, scenes.iter().map(String::as_str));
        let hint = near.map_or("`mutoscope export` lists them".to_owned(), |near| {
            format!("did you mean {}?", quoted(near))
        });
        anyhow!("{} has no scene or state {}; {hint}", pack.path().display(), quoted(wanted))
    })
}
