//! Runs tests/cases/latch.json and chords.json, which the browser player's tests run too.

use serde::Deserialize;

use super::IDLE;
use super::input::{Input, InputEvent, Source};
use crate::pack::Chords;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    name: String,
    latch: u32,
    #[serde(default)]
    is_story: bool,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase")]
enum Step {
    Press { source: u32, control: usize },
    Release { source: u32 },
    Withdraw { source: u32 },
    ReleaseAll,
    ForgetTaps,
    Wait { ticks: u32 },
    Tick { branches: Vec<usize>, gives: usize },
    Advance { next: Vec<u32>, gives: usize },
}

fn run(file: &mut serde_json::Value, chords: &Chords) {
    let cases: Vec<Case> = serde_json::from_value(file["cases"].take()).unwrap();
    assert!(!cases.is_empty());
    for Case { name, latch, is_story, steps } in cases {
        let mut input = Input::new(latch).with_chords(chords.clone());
        input.is_story = is_story;
        for (at, step) in steps.into_iter().enumerate() {
            match step {
                Step::Press { source, control } => input.press(Source::Key(source), control),
                Step::Release { source } => input.release(Source::Key(source)),
                Step::Withdraw { source } => input.apply(InputEvent::Withdraw(Source::Key(source))),
                Step::ReleaseAll => input.apply(InputEvent::ReleaseAll),
                Step::ForgetTaps => input.apply(InputEvent::ForgetTaps),
                Step::Wait { ticks } => wait(&mut input, ticks),
                Step::Tick { branches, gives } => {
                    let control = input.sample(|control| branches.contains(&control));
                    assert_eq!(control, gives, "{name}, step {at}");
                }
                Step::Advance { next, gives } => {
                    assert_eq!(input.sample(|control| next[control]), gives, "{name}, step {at}");
                }
            }
        }
    }
}

/// Passes ticks on which no control branches.
fn wait(input: &mut Input, ticks: u32) {
    for _ in 0..ticks {
        input.sample(|_| false);
    }
}

fn runners_chords() -> Chords {
    Chords::of(&["none", "left", "right", "jump", "left+jump", "right+jump"].map(String::from))
}

#[test]
fn the_latchs_cases_hold() {
    let mut file = serde_json::from_str(include_str!("../../tests/cases/latch.json")).unwrap();
    run(&mut file, &Chords::default());
}

#[test]
fn the_chords_cases_hold() {
    let mut file: serde_json::Value =
        serde_json::from_str(include_str!("../../tests/cases/chords.json")).unwrap();
    let controls: Vec<String> = serde_json::from_value(file["controls"].take()).unwrap();
    let chords = Chords::of(&controls);
    assert_eq!(serde_json::to_value(&chords).unwrap(), file["chords"]);
    run(&mut file, &chords);
}

#[test]
fn however_jump_is_tapped_the_steering_holds_and_a_jump_that_can_be_made_is_made() {
    const LEFT: usize = 1;
    const JUMP: usize = 3;
    let chords = runners_chords();
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut input = Input::new([0, 8][seed as usize % 2]).with_chords(chords.clone());
        input.press(Source::Key(0), LEFT);
        for _ in 0..100 {
            let is_pressed = random.u8(..4) == 0;
            if is_pressed {
                input.release(Source::Key(1));
                input.press(Source::Key(1), JUMP);
            }
            if random.bool() {
                input.release(Source::Key(1));
            }
            let can_jump = random.bool();
            let control = input.sample(|control| if can_jump { control } else { control % JUMP });
            assert!(chords.holds(control, LEFT), "seed {seed}");
            assert!(chords.holds(control, JUMP) || !is_pressed, "seed {seed}");
        }
    }
}

#[test]
fn nothing_sticks_after_any_sequence_of_events() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let chords = if seed % 2 == 0 { Chords::default() } else { runners_chords() };
        let mut input = Input::new(8).with_chords(chords);
        let capacity = input.capacity();
        for _ in 0..500 {
            match random.u8(..10) {
                0..6 => input.press(Source::Touch(random.u64(..100)), random.usize(1..6)),
                6..9 => input.release(Source::Touch(random.u64(..100))),
                _ => drop(input.sample(|control| control == 2)),
            }
        }
        (0..100).for_each(|finger| input.release(Source::Touch(finger)));
        wait(&mut input, 8);
        assert_eq!(input.sample(|control| control != IDLE), IDLE, "seed {seed}");
        assert_eq!(input.capacity(), capacity, "the list must never grow");
    }
}
