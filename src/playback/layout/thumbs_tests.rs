//! Runs tests/cases/thumbs.json, which the browser player's tests run too.

use serde::Deserialize;

use super::thumbs::{Spot, Thumbs};
use crate::pack::Chords;
use crate::playback::input::{Input, Source};

#[derive(Deserialize)]
struct Cases {
    controls: Vec<String>,
    middle: f32,
    swipes: [Option<usize>; 2],
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
enum Step {
    Touch { ms: f64, finger: u64, at: [f32; 2], button: Option<usize> },
    Lift { finger: u64 },
    Tick { ms: f64, gives: String },
}

#[test]
fn the_cases_of_both_players_hold() {
    let Cases { controls, middle, swipes, cases } =
        serde_json::from_str(include_str!("../../../tests/cases/thumbs.json")).unwrap();
    for Case { name, steps } in cases {
        let mut thumbs = Thumbs::default();
        let mut input = Input::new(15).with_chords(Chords::of(&controls));
        for (number, step) in steps.into_iter().enumerate() {
            let send = &mut |event| input.apply(event);
            match step {
                Step::Touch { ms, finger, at, button } => {
                    let half = 1 + usize::from(at[0] >= middle);
                    let spot = Spot { point: at, half, button, swipes };
                    thumbs.touch(Source::Touch(finger), spot, ms / 1000.0, send);
                }
                Step::Lift { finger } => thumbs.lift(Source::Touch(finger), send),
                Step::Tick { ms, gives } => {
                    thumbs.update(ms / 1000.0, send);
                    let control = input.sample(|control| control);
                    assert_eq!(controls[control], gives, "{name}, step {number}");
                }
            }
        }
    }
}
