//! Turns the windows of choices from seconds into ticks, and checks them against each other and
//! against their scenes.

use std::ops::Range;

use super::script::{Choice, Scene, StoryScript};
use crate::pack::FrameRate;
use crate::support::faults::Faults;
use crate::support::text::quoted;

/// Gives the story its frame rate, and each choice its ticks.
pub(super) fn settle(script: &mut StoryScript, fps: FrameRate, faults: &Faults) {
    script.manifest.fps = fps;
    // The 1e-6 keeps 0.1 s at 30 ticks a second from rounding up to 4 ticks.
    let tick = |seconds: f64| (seconds * fps.per_second() - 1e-6).ceil() as u32;
    for choice in &mut script.choices {
        let from = choice.from;
        choice.window = tick(from)..choice.to.map_or(u32::MAX, tick);
        if let Some(to) = choice.to.filter(|_| choice.window.is_empty()) {
            faults.add(choice.line, format!("the window from {from} to {to} s holds no frame; make `to` later than `from`, by a frame or more"));
        }
    }
    let of_scenes = script.scenes.iter().map(|scene| &scene.scope);
    for scope in of_scenes.chain(script.groups.iter().map(|group| &group.scope)) {
        let choices = &script.choices[scope.choices.clone()];
        for (at, choice) in choices.iter().enumerate() {
            check_overlap(script, &choices[..at], choice, faults);
        }
    }
}

fn check_overlap(script: &StoryScript, earlier: &[Choice], choice: &Choice, faults: &Faults) {
    let overlaps = |other: &&Choice| {
        other.control == choice.control
            && other.window.start.max(choice.window.start) < other.window.end.min(choice.window.end)
            && other.condition.can_hold_with(&choice.condition)
    };
    if let Some(other) = earlier.iter().find(overlaps) {
        let control = quoted(&script.manifest.controls[choice.control]);
        let line = other.line;
        let since = other.from.max(choice.from);
        faults.add(choice.line, format!(
            "this choice for {control} overlaps the one on line {line}, from {since} s; end one window where the other begins, or give them `if` conditions that exclude each other"
        ));
    }
}

/// Checks that each window fits its scene, or a group's longest scene. `ticks` has the lengths that are known.
pub(super) fn check_lengths(script: &StoryScript, ticks: &[Option<u32>], faults: &Faults) {
    let tick = script.manifest.fps.tick_seconds();
    let check = |choices: &Range<usize>, ticks: u32, owner: &str| {
        let length = f64::from(ticks) * tick;
        for choice in script.choices[choices.clone()].iter().filter(|it| !it.window.is_empty()) {
            // A clip is rarely a round number of seconds long, so `to` may be a frame late.
            if choice.window.start >= ticks || choice.to.is_some_and(|to| to > length + tick) {
                let from = choice.from;
                let to = choice.to.map_or(String::new(), |to| format!(" to {to}"));
                let length = (length * 1000.0).round() / 1000.0;
                faults.add(choice.line, format!(
                    "the window from {from}{to} s lies outside {owner}, which lasts {length} s; move it, lengthen the scene, or leave out `to` to run to the end"
                ));
            }
        }
    };
    let mut longest: Vec<Option<(u32, &Scene)>> = vec![None; script.groups.len()];
    for (scene, &ticks) in script.scenes.iter().zip(ticks) {
        // A scene of unknown length has had its fault already, so every window passes.
        let ticks = ticks.unwrap_or(u32::MAX);
        check(&scene.scope.choices, ticks, &format!("scene {}", quoted(&scene.name)));
        for &group in &scene.groups {
            longest[group] =
                longest[group].filter(|(most, _)| *most >= ticks).or(Some((ticks, scene)));
        }
    }
    for (group, longest) in script.groups.iter().zip(longest) {
        let Some((ticks, scene)) = longest else { continue };
        let owner = format!("the group's longest scene, {}", quoted(&scene.name));
        check(&group.scope.choices, ticks, &owner);
    }
}
