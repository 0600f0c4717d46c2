//! Finds winning runs of a game, by random play that takes back its losses.

use anyhow::Result;
use fastrand::Rng;

use crate::make::tabulate::simulator::Simulator;
use crate::pack::Outcome;
use crate::playback::controls_file::ControlSequence;

const PLAYERS: usize = 20;
/// The ticks for which a random player holds a control.
pub(crate) const HOLDS: std::ops::RangeInclusive<usize> = 4..=24;
/// A loss takes back up to this many ticks, times the losses since the player last got further.
const TAKEN_BACK: usize = 10;
/// A player gives up after so many losses that got no further.
const MOST_LOSSES: usize = 60;
/// The ticks of a run, in a game with no progress variable and in one with.
const LONGEST: [usize; 2] = [3600, 50_000];

#[derive(Clone)]
struct Run {
    controls: Vec<usize>,
    /// End to end, from the start on.
    states: Vec<f64>,
}

struct Player {
    run: Run,
    /// The lost run that got furthest, and how far. Each try branches off it.
    furthest: Option<(f64, Run)>,
    losses: usize,
    control: usize,
    ticks_to_hold: usize,
}

/// There are none if no player wins.
pub(crate) fn winning_runs(game: &Simulator, seed: u64) -> Result<Vec<ControlSequence>> {
    let (description, mut random) = (&game.description, Rng::with_seed(seed));
    let (width, mut wins) = (description.start.len(), Vec::new());
    let progress = description.progress.as_ref().and_then(|progress| {
        Some((description.find(&progress.variable).ok()?, progress.direction))
    });
    let start = Run { controls: Vec::new(), states: description.start.clone() };
    let player =
        |_| Player { run: start.clone(), furthest: None, losses: 0, control: 0, ticks_to_hold: 0 };
    let mut players = Vec::from_iter((0..PLAYERS).map(player));
    while !players.is_empty() {
        let ends =
            players.iter().map(|player| &player.run.states[player.run.controls.len() * width..]);
        let mut states = Vec::from_iter(ends.flatten().copied());
        let steer = |player: &mut Player| player.steer(description.controls.len(), &mut random);
        let outcomes = game.step(&mut states, &Vec::from_iter(players.iter_mut().map(steer)))?;
        let steps = states.chunks(width).zip(outcomes);
        for (mut player, (state, outcome)) in std::mem::take(&mut players).into_iter().zip(steps) {
            player.run.controls.push(player.control);
            player.run.states.extend(state);
            let ticks = player.run.controls.len();
            let goes_on = match outcome {
                None => ticks < LONGEST[usize::from(progress.is_some())],
                Some(Outcome::Win) => {
                    wins.push(player.run.controls.iter().copied().collect());
                    false
                }
                Some(Outcome::Lose) => {
                    let reached =
                        progress.map_or(ticks as f64, |(at, direction)| state[at] * direction);
                    player.take_back(reached, width, &mut random);
                    player.losses <= MOST_LOSSES
                }
            };
            players.extend(goes_on.then_some(player));
        }
    }
    Ok(wins)
}

impl Player {
    fn steer(&mut self, controls: usize, random: &mut Rng) -> usize {
        if self.ticks_to_hold == 0 {
            (self.control, self.ticks_to_hold) = (random.usize(..controls), random.usize(HOLDS));
        }
        self.ticks_to_hold -= 1;
        self.control
    }

    fn take_back(&mut self, reached: f64, width: usize, random: &mut Rng) {
        match &self.furthest {
            Some((best, run)) if *best >= reached => self.run.clone_from(run),
            _ => (self.furthest, self.losses) = (Some((reached, self.run.clone())), 0),
        }
        (self.losses, self.ticks_to_hold) = (self.losses + 1, 0);
        let kept =
            self.run.controls.len().saturating_sub(random.usize(1..=TAKEN_BACK * self.losses));
        self.run.controls.truncate(kept);
        self.run.states.truncate((kept + 1) * width);
    }
}
