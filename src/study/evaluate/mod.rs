//! `evaluate`: measures how closely packs follow the game that they were tabulated from.

mod divergence;
mod dynamics;
mod evaluation;
mod measures;
mod metric;
mod plots;
mod projection;
mod shown;
#[cfg(test)]
mod tests;
mod traces;

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::make::game::change::ChangedGame;
use crate::make::game::{Description, Game};
use crate::make::tabulate::agreement::{self, Agreement, Attempt};
use crate::make::tabulate::simulator::Simulator;
use crate::pack::{Outcome, Pack};
use crate::playback::controls_file::ControlSequence;
use crate::support::progress::Progress;
use divergence::Divergence;
use dynamics::{Dynamics, Path};
use evaluation::Evaluation;
use measures::Measures;
use metric::{Metric, USUAL_VISIBLE};
use projection::Projection;
use traces::Trace;

/// The most ticks in a recorded trace, which is held in memory. It is over half an hour at 30 ticks a second.
const LONGEST_RECORDING: u64 = 60_000;

pub(crate) struct Options {
    /// How many traces to generate if none is recorded.
    pub generated: usize,
    /// The controls files to use as traces.
    pub recorded: Vec<PathBuf>,
    /// How many attempts to measure agreement by.
    pub attempts: usize,
    pub seed: u64,
    /// The least difference in position that a user sees. None chooses one that suits the game's unit.
    pub visible: Option<f64>,
    pub changed_game: ChangedGame,
}

pub(crate) fn evaluate(
    game: &dyn Game,
    packs: &[Pack],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Evaluation> {
    let simulator = Simulator::new(game, progress)?;
    for pack in packs {
        options.changed_game.check(pack, game)?.inspect(|change| progress.warning(change));
    }
    let game = &simulator.description;
    let dynamics = Dynamics::Live(&simulator);

    progress.stage("Measuring", Some(packs.len() as u64 + 1));
    let live_paths = match &options.recorded[..] {
        [] => {
            let mut paths =
                traces::generate(dynamics, game.controls.len(), options.generated, options.seed)?;
            traces::cut_if_endless(&mut paths, progress);
            paths
        }
        files => traces::play(
            dynamics,
            &files.iter().map(|file| read_recording(file, game)).collect::<Result<Vec<_>>>()?,
        )?,
    };
    let metric = Metric::new(game, options.visible, &live_paths);
    if options.visible.is_none() && metric.visible != USUAL_VISIBLE {
        progress.notice(&format!(
            "to suit the unit of {}, lag is measured with --visible {:.0e}",
            game.position[0], metric.visible
        ));
    }
    let traces: Vec<Trace> = live_paths
        .iter()
        .map(|path| Trace::new(path.clone(), &metric, game.progress.is_some()))
        .collect();
    let mut all = vec![Measures::take("live".to_owned(), dynamics, &live_paths, &traces, &metric)?];
    let attempts = attempts(&simulator, &live_paths, options)?;
    let mut paths = vec![live_paths];
    let mut divergences = Vec::new();
    for pack in packs {
        progress.advance(1)?;
        let graph = Dynamics::Graph(pack);
        let reconstructions = traces::reconstruct(graph, &traces, &metric)?;
        let agreement = Agreement::of(pack, pack.manifest().latch_ticks(), &attempts)?;
        divergences.push(Divergence::of_each(dynamics, pack, &agreement, &metric)?);
        let name = pack.path().display().to_string();
        let measures = Measures::take(name, graph, &reconstructions, &traces, &metric)?;
        all.push(Measures { agreement, ..measures });
        paths.push(reconstructions);
    }
    // A game that moves in straight lines has only rounding error for jerk.
    let live_jerk = all[0].jerk.filter(|&jerk| jerk > metric.jerk_of_rounding(&paths[0]));
    for measures in &mut all {
        [measures.jerk_ratio, measures.state_jerk_ratio] =
            [measures.jerk, measures.state_jerk].map(|jerk| Some(jerk? / live_jerk?));
        if measures.assumes_nudge {
            progress.notice(&format!(
                "{} lacks pictures, so its jerk takes the local variables as nudged",
                measures.name
            ));
        }
    }
    Ok(Evaluation {
        traces: traces.len(),
        live: all.remove(0),
        packs: all,
        paths,
        divergences,
        view: Projection::new(game),
    })
}

/// Makes attempts at the recorded traces that win or, if there are none, at wins that random play finds.
fn attempts(game: &Simulator, traces: &[Path], options: &Options) -> Result<Vec<Attempt>> {
    let has_won = |path: &&Path| path.end().outcome == Some(Outcome::Win);
    let recorded = traces.iter().take(options.recorded.len()).filter(has_won);
    let mut runs = Vec::from_iter(recorded.map(|path| path.controls.iter().copied().collect()));
    if runs.is_empty() && options.attempts > 0 && game.description.can_be_won {
        runs = agreement::winning_runs(game, options.seed)?;
        if runs.is_empty() {
            game.progress.notice(
                "random play found no win, so agreement is not measured; give a winning run with --controls",
            );
        }
    }
    agreement::attempts(game, &runs, options.attempts, options.seed)
}

fn read_recording(file: &std::path::Path, game: &Description) -> Result<ControlSequence> {
    let sequence = ControlSequence::read(file, &game.controls)?;
    if !(1..=LONGEST_RECORDING).contains(&sequence.ticks()) {
        bail!(
            "{}: a trace has from 1 to {LONGEST_RECORDING} ticks, and this has {}",
            file.display(),
            sequence.ticks()
        );
    }
    Ok(sequence)
}
