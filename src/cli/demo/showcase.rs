//! What the demo leaves where there is no display: a winning run, as pictures and sound.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use crate::cli::{Terminal, print};
use crate::pack::{Outcome, Pack, State};
use crate::playback::IDLE;
use crate::playback::replay::{Outputs, replay};
use crate::playback::script::Script;
use crate::support::output::PendingFile;

pub(super) fn write(path: &Path, terminal: &Terminal) -> Result<()> {
    let pack = Pack::open(path)?;
    let controls = winning_run(&pack)?;
    let paths = ["png", "wav", "controls"].map(|extension| path.with_extension(extension));
    let [sheet, audio, recording] = paths.each_ref().map(|path| PendingFile::new(path, true));
    let (sheet, audio, recording) = (sheet?, audio?, recording?);
    let mut script = Script::default();
    controls.into_iter().for_each(|control| script.push(control, 1));
    script.write(&mut File::create(recording.path())?, &pack)?;
    let outputs =
        Outputs { frames: None, sheet: Some(sheet.path()), audio: Some(audio.path()), video: None };
    replay(&pack, &script, &outputs, &mut io::sink(), terminal)?;
    [sheet, audio, recording].into_iter().try_for_each(PendingFile::finish)?;
    terminal.clear();
    let [sheet, audio, recording] = paths.each_ref().map(|path| path.display());
    print(&format!("The baked pack:          {}", path.display()))?;
    print(&format!(
        "A winning run's sheet:   {sheet}\nIts sound:               {audio}\nIts controls:            {recording}"
    ))
}

/// The win that sets off the most sounds, and so the most events, with the least steering.
/// It goes tick by tick, which ends because the canyon has no cycles.
fn winning_run(pack: &Pack) -> Result<Vec<usize>> {
    const SOUND: i64 = 10_000;
    let mut runs = BTreeMap::from([(State::START, (0, Vec::new()))]);
    let mut best: Option<(i64, Vec<usize>)> = None;
    while !runs.is_empty() {
        for (state, (score, controls)) in std::mem::take(&mut runs) {
            match pack.outcome(state)? {
                Some(Outcome::Win) => best = best.max(Some((score, controls))),
                Some(_) => {}
                None => {
                    for control in 0..pack.controls().len() {
                        let next = pack.next(state, control)?;
                        let steers = control != IDLE && next != pack.next(state, IDLE)?;
                        let score = score + SOUND * pack.graph().cues(next)?.shots.len() as i64
                            - i64::from(steers);
                        if runs.get(&next).is_none_or(|(other, _)| score > *other) {
                            runs.insert(next, (score, [&controls[..], &[control]].concat()));
                        }
                    }
                }
            }
        }
    }
    best.map(|(_, controls)| controls).context("no run of the canyon wins")
}
