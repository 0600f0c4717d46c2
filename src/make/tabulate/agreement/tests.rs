use super::*;
use crate::make::game::testing::Rationed;
use crate::make::game::{self, Description, Game, Variable};
use crate::make::tabulate::testing::{options, packed};
use crate::make::tabulate::{Algorithm, Options};
use crate::pack::FrameRate;
use crate::support::progress::Unwatched;

/// A hurdle stands at each twentieth tick, and is cleared if `jump` is down on that very tick.
struct Hurdles {
    count: u32,
    jump_clears: bool,
}

const FAIR: Hurdles = Hurdles { count: 12, jump_clears: true };

impl Game for Hurdles {
    fn description(&self) -> Description {
        let variables = ["y", "z"].map(|name| (Variable::new(name), 0.0));
        let mut description =
            Description::new(FrameRate::DEFAULT, &["none", "jump"], variables, &["y", "z"]);
        description.progress = Some(game::Progress::new("z", 1.0));
        description
    }

    fn step(&self, state: &mut [f64], control: usize) -> Result<Option<Outcome>, game::Error> {
        (state[0], state[1]) = (control as f64, state[1] + 1.0);
        let has_fallen = state[1] % 20.0 == 0.0 && (control == 1) != self.jump_clears;
        let has_won = state[1] == f64::from(20 * self.count + 5);
        Ok(has_fallen.then_some(Outcome::Lose).or(has_won.then_some(Outcome::Win)))
    }
}

/// Measures the exact graph of `graph` against `game`.
fn agreement(game: &Hurdles, graph: &Hurdles, runs: Option<&[ControlSequence]>) -> Agreement {
    let (pack, _folder) = packed(graph, &options(Algorithm::Pq, 10_000));
    let game = Simulator::new(game, &Unwatched).unwrap();
    let found = winning_runs(&game, 0).unwrap();
    let attempts = attempts(&game, runs.unwrap_or(&found), 1000, 0).unwrap();
    Agreement::of(&pack, 15, &attempts).unwrap()
}

fn sequence(spans: &[(usize, u64)]) -> ControlSequence {
    let mut sequence = ControlSequence::default();
    spans.iter().for_each(|&(control, ticks)| sequence.push(control, ticks));
    sequence
}

#[test]
fn an_exact_graph_agrees_on_wins_and_on_losses() {
    let found = agreement(&FAIR, &FAIR, None);
    assert_eq!((found.agreement, found.live_wins + found.live_losses), (Some(1.0), 1000));
    assert!(
        found.live_wins > 300 && found.live_losses > 30 && found.first_disagreements.is_empty()
    );
}

/// The press begins on the hurdle's own tick, so it fails in the 15% of attempts that move it later.
#[test]
fn a_graph_of_the_opposite_rule_never_agrees() {
    let [game, graph] = [true, false].map(|jump_clears| Hurdles { count: 1, jump_clears });
    let found = agreement(&game, &graph, Some(&[sequence(&[(0, 19), (1, 6)])]));
    assert!((115..=185).contains(&found.live_losses), "{}", found.live_losses);
    assert_eq!(
        (found.agreement, found.live_wins_that_lose, found.live_losses_that_win),
        (Some(0.0), 1000 - found.live_losses, found.live_losses)
    );
    assert_eq!(found.first_disagreements.len(), KEPT);
    for Disagreement { live, graph } in found.first_disagreements {
        assert_eq!(live.ticks() + graph.ticks(), 20 + 25);
    }
}

#[test]
fn a_tap_between_hubs_is_latched() {
    let game = Hurdles { count: 1, ..FAIR };
    let options = Options { chain: Some(10), smooth: false, ..Options::new(1000) };
    let (pack, _folder) = packed(&game, &options);
    let (heard, outcome) = play_graph(&pack, 15, &sequence(&[(0, 3), (1, 2), (0, 40)])).unwrap();
    assert_eq!((heard.control_at(10), outcome), (Some(1), Some(Outcome::Win)));
}

#[test]
fn an_attempt_makes_every_press_within_two_ticks_of_its_time() {
    let mut random = Rng::with_seed(1);
    for _ in 0..300 {
        let spans = Vec::from_iter((0..random.usize(1..30)).map(|at| (at % 3, random.u64(1..9))));
        let run = sequence(&spans);
        let attempt = mistimed(&run, &mut random);
        assert_eq!(attempt.spans().count(), spans.len());
        let mut starts = [0_u64; 2];
        for (wanted, made) in run.spans().zip(attempt.spans()) {
            assert!(wanted.0 == made.0 && starts[0].abs_diff(starts[1]) <= 2);
            starts = [starts[0] + wanted.1, starts[1] + made.1];
        }
    }
}

#[test]
fn the_search_wins_a_long_course_in_steps_that_grow_with_its_length() {
    let game = Hurdles { count: 200, ..FAIR };
    let rationed = Rationed::new(&game, 400_000);
    let runs = winning_runs(&Simulator::new(&rationed, &Unwatched).unwrap(), 0).unwrap();
    assert!(runs.len() >= 15 && runs.iter().all(|run| run.ticks() == 4005), "{}", runs.len());
}
