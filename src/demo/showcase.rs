//! With no display, the demo writes a winning run to files: a contact sheet, its sound and its controls.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::pack::{Outcome, Pack, State};
use crate::playback::IDLE;
use crate::playback::controls_file::ControlSequence;
use crate::playback::replay::{Files, replay};
use crate::playback::rules::{Rulebook, Tallies};
use crate::support::output::Outputs;
use crate::support::progress::Progress;

pub(crate) struct Showcase {
    pub pack: PathBuf,
    pub sheet: PathBuf,
    pub audio: PathBuf,
    pub controls: PathBuf,
}

/// Writes the files beside the pack at `path`.
pub(super) fn write(path: &Path, progress: &dyn Progress) -> Result<Showcase> {
    let pack = Arc::new(Pack::open(path)?);
    let [sheet, audio, controls] = ["png", "wav", "controls"].map(|end| path.with_extension(end));
    let mut run = ControlSequence::default();
    winning_run(&pack)?.into_iter().for_each(|control| run.push(control, 1));
    let mut recording = Vec::new();
    run.write(&mut recording, &pack)?;
    let files =
        Files { sheet: Some(sheet.clone()), audio: Some(audio.clone()), ..Files::default() };
    let mut outputs = Outputs::new(true, [path]);
    replay(&pack, &run, &files, &mut outputs, |_, _| Ok(()), progress)?;
    outputs.file(&controls)?.fill(recording)?;
    Ok(Showcase { pack: path.to_owned(), sheet, audio, controls })
}

/// The figures by which runs are ranked, the most important first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    score: i64,
    all_tallies: i64,
    /// The number of one-shot sounds, each of which marks an event.
    sounds: usize,
    /// The number of ticks with no steering.
    idle_ticks: usize,
}

/// Returns the controls of the best win. The search goes tick by tick, and ends as the canyon has no cycles.
fn winning_run(pack: &Pack) -> Result<Vec<usize>> {
    let graph = pack.graph();
    let book = Arc::new(Rulebook::of(pack)?);
    let mut from = book.blank_row();
    let mut to = book.blank_row();
    let start = Rc::new(Tallies::new(Arc::clone(&book), graph, State::START)?);
    // Each state that is kept adds the index of the step before it, and the control that led from there.
    let mut steps: Vec<(usize, usize)> = Vec::new();
    let mut runs = BTreeMap::from([(State::START, (Merit::default(), (0, IDLE), start))]);
    let mut best = None;
    while !runs.is_empty() {
        for (state, (mut merit, step, tallies)) in std::mem::take(&mut runs) {
            let here = steps.len();
            let idle = pack.next(state, IDLE)?;
            merit.sounds += graph.cues(state)?.shots.len();
            steps.push(step);
            if let Some(outcome) = pack.outcome(state)? {
                best = best.max((outcome == Outcome::Win).then_some((merit, here)));
                continue;
            }
            book.read(graph, state, &mut from)?;
            for control in 0..pack.controls().len() {
                let next = pack.next(state, control)?;
                let mut tallies = Rc::clone(&tallies);
                book.read(graph, next, &mut to)?;
                let takes = book.entered([&from, &to]).into_iter().any(|at| !tallies.is_taken(at));
                if takes && Rc::make_mut(&mut tallies).step([&from, &to], None).is_some() {
                    continue;
                }
                let merit = Merit {
                    score: tallies.score(),
                    all_tallies: tallies.counts().map(|(_, count)| count).sum(),
                    idle_ticks: merit.idle_ticks + usize::from(next == idle),
                    ..merit
                };
                if runs.get(&next).is_none_or(|(other, ..)| merit > *other) {
                    runs.insert(next, (merit, (here, control), tallies));
                }
            }
        }
    }
    let (_, end) = best.context("no run of the canyon wins")?;
    let back =
        std::iter::successors(Some(end), |&at| Some(steps[at].0).filter(|&before| before > 0));
    let mut controls = Vec::from_iter(back.map(|at| steps[at].1));
    controls.reverse();
    Ok(controls)
}

#[test]
fn the_graph_that_users_get_has_a_perfect_run() {
    let folder = tempfile::tempdir().unwrap();
    let mut cache = super::cache::Cache::new(false).unwrap();
    cache.path = folder.path().join("canyon.muto");
    let progress = &crate::support::progress::Unwatched;
    let pack = Arc::new(cache.open_or_tabulate(progress).unwrap());
    assert_eq!(pack.graph().about().frames, 2_000);
    let mut run = ControlSequence::default();
    winning_run(&pack).unwrap().into_iter().for_each(|control| run.push(control, 1));
    let mut outputs = Outputs::new(false, [&cache.path]);
    let mut counts = Vec::new();
    let note = |_: &[State], session: &crate::playback::session::Session| {
        counts.extend(session.tallies().counts().map(|(tally, count)| (tally.name.clone(), count)));
        Ok(())
    };
    replay(&pack, &run, &Files::default(), &mut outputs, note, progress).unwrap();
    counts.sort();
    assert_eq!(counts, [("life".to_owned(), 3), ("moths".to_owned(), 12)]);
}
