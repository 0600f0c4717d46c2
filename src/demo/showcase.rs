//! With no display, the demo writes a winning run to files: a contact sheet, its sound and its controls.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::pack::{Outcome, Pack, State};
use crate::playback::IDLE;
use crate::playback::replay::{Files, replay};
use crate::playback::script::Script;
use crate::support::output::Outputs;
use crate::support::progress::Progress;

pub(crate) struct Showcase {
    pub pack: PathBuf,
    pub sheet: PathBuf,
    pub audio: PathBuf,
    pub controls: PathBuf,
}

/// The files go beside the pack.
pub(super) fn write(path: &Path, progress: &dyn Progress) -> Result<Showcase> {
    let pack = Arc::new(Pack::open(path)?);
    let [sheet, audio, controls] = ["png", "wav", "controls"].map(|end| path.with_extension(end));
    let (mut script, mut recording) = (Script::default(), Vec::new());
    winning_run(&pack)?.into_iter().for_each(|control| script.push(control, 1));
    script.write(&mut recording, &pack)?;
    let files =
        Files { sheet: Some(sheet.clone()), audio: Some(audio.clone()), ..Files::default() };
    let mut outputs = Outputs::new(true, [path]);
    replay(&pack, &script, &files, &mut outputs, &mut io::sink(), progress)?;
    outputs.file(&controls)?.fill(recording)?;
    Ok(Showcase { pack: path.to_owned(), sheet, audio, controls })
}

/// The win that sets off the most sounds, and so the most events, with the least steering.
/// It goes tick by tick, which ends because the canyon has no cycles.
fn winning_run(pack: &Pack) -> Result<Vec<usize>> {
    const SOUND: i64 = 10_000;
    // For each state that was kept, the place in this list of the one before it, and the control.
    let mut steps: Vec<(usize, usize)> = Vec::new();
    let (mut runs, mut best) = (BTreeMap::from([(State::START, (0, (0, IDLE)))]), None);
    while !runs.is_empty() {
        for (state, (score, step)) in std::mem::take(&mut runs) {
            let (here, shots) = (steps.len(), pack.graph().cues(state)?.shots.len());
            let (score, idle) = (score + SOUND * shots as i64, pack.next(state, IDLE)?);
            steps.push(step);
            match pack.outcome(state)? {
                Some(Outcome::Win) => best = best.max(Some((score, here))),
                Some(_) => {}
                None => {
                    for control in 0..pack.controls().len() {
                        let next = pack.next(state, control)?;
                        let score = score - i64::from(next != idle);
                        if runs.get(&next).is_none_or(|(other, _)| score > *other) {
                            runs.insert(next, (score, (here, control)));
                        }
                    }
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
