//! Asks a renderer for the pickups that are marked in its scene, with their places, sprites and paths.

use anyhow::Result;

use super::read::Reader;
use crate::make::game::process::ProcessRenderer;
use crate::make::render::Renderer;
use crate::make::rules::route::{Goal, Routes};
use crate::pack::{Pack, State};
use crate::support::progress::Progress;

/// The most states that are sampled from the run along which the renderer moves its camera.
const MOST_STATES: usize = 2000;

pub(super) fn read(
    renderer: &ProcessRenderer,
    size: [u32; 2],
    pack: &Pack,
    reader: &mut Reader,
    progress: &dyn Progress,
) -> Result<()> {
    // The renderer's warnings are dropped here, since they concern frames, and `render` prints them.
    renderer.prepare(pack).map_err(anyhow::Error::from_boxed)?;
    let states = sample_run(pack, progress)?;
    progress.stage("Drawing the marked objects", None);
    let folder = tempfile::Builder::new().prefix("mutoscope-").tempdir()?;
    let path = folder.path().join("pickups.toml");
    let tallies = Vec::from_iter(reader.tallies.iter().map(|tally| tally.name.as_str()));
    let warnings = renderer.write_pickups(size, &states, &tallies, &path)?;
    warnings.iter().for_each(|warning| progress.warning(warning));
    reader.read_pickups(&path)
}

/// Returns the values of states along a winning run, or along a longest run if none wins.
fn sample_run(pack: &Pack, progress: &dyn Progress) -> Result<Vec<Vec<f64>>> {
    // The rules that are being replaced must not end the run early.
    let pack = Pack::open(pack.path())?.without_rules();
    let routes = Routes::of(&pack, Goal::Win, |_, _| true, progress)?;
    let run = routes.to_win().unwrap_or(routes.to_furthest());
    let mut states = vec![State::START];
    for control in (0..).map_while(|tick| run.control_at(tick)) {
        states.push(pack.next(states[states.len() - 1], control)?);
    }
    let count = states.len().min(MOST_STATES);
    let sampled = (0..count).map(|at| states[at * (states.len() - 1) / (count - 1).max(1)]);
    Ok(sampled.map(|state| pack.values(state)).collect::<Result<_, _>>()?)
}
