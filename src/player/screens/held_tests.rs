//! Tests that input which is held over from play does nothing in a menu.

use super::Screen::*;
use super::held::REBOUND;
use super::tests::{FINGER, PICTURE, screens};
use super::*;
use crate::pack::Outcome;

const KEY: Button = Button::Key(Source::Key(1));
const FACE: Button = Button::Pad(Source::Pad(9));
const RIGHT: Button = Button::Direction(Source::Pad(1));
const UP: Button = Button::Direction(Source::Pad(2));
const LOSS: Event = Event::Ended(Some(Outcome::Lose));

#[test]
fn nothing_that_is_held_over_acts_on_any_screen_that_follows_play() {
    for (above, event) in [
        (&[Play][..], LOSS),
        (&[Play], Event::Ended(Some(Outcome::Win))),
        (&[Play], Event::Ended(None)),
        (&[Play], Event::Act(Action::Pause)),
        (&[Play], Event::Act(Action::Restart)),
        (&[Play], Event::Interrupted),
        (&[Play], Event::Trouble("gone".into())),
        (&[Play, Countdown], Event::Act(Action::Pause)),
        (&[Play, Lost, Replay], LOSS),
    ] {
        check_held_over(|| screens(above), &event);
    }
}

/// Holds each kind of input while `event` ends play.
pub(crate) fn check_held_over(playing: impl Fn() -> Screens, event: &Event) {
    let end = |screens: &mut Screens| {
        screens.handle(event.clone());
        // The first update may bring another screen, which has to settle too.
        (0..2).for_each(|_| screens.update(1.0));
    };
    for button in [KEY, FACE, RIGHT] {
        let mut screens = playing();
        assert_eq!(screens.stroke(button, Stroke::Down), Some(Press::Fresh));
        end(&mut screens);
        for stroke in [Stroke::Repeat, Stroke::Down, Stroke::Repeat, Stroke::Up] {
            assert_eq!(screens.stroke(button, stroke), None, "{event:?}: {button:?} {stroke:?}");
        }
        screens.update(REBOUND);
        assert_eq!(screens.stroke(button, Stroke::Down), Some(Press::Fresh), "{event:?}");
    }
    for pointer in [FINGER, Source::Mouse] {
        // A finger starts on the picture, and on each of the buttons that are shown during play.
        let buttons = Vec::from_iter(playing().page.items.iter().map(|item| item.area.centre()));
        let mut after = playing();
        end(&mut after);
        for from in buttons.into_iter().chain([PICTURE]) {
            for to in after.page.items.iter().map(|item| item.area.centre()) {
                let mut screens = playing();
                screens.pointer(pointer, Contact::Down, from, 0.0);
                end(&mut screens);
                screens.take_effects();
                let before = (screens.page.clone(), screens.focus, screens.seen_changes);
                screens.pointer(pointer, Contact::Moved, to, 2.0);
                screens.pointer(pointer, Contact::Up, to, 2.0);
                screens.update(1.0);
                assert_eq!(screens.take_effects(), []);
                assert_eq!((screens.page, screens.focus, screens.seen_changes), before);
            }
        }
    }
}

#[test]
fn a_key_that_is_pressed_in_a_menu_repeats_until_a_run_comes_between() {
    let mut screens = screens(&[Play, Pause]);
    assert_eq!(screens.stroke(KEY, Stroke::Down), Some(Press::Fresh));
    screens.handle(Event::Act(Action::Settings));
    assert_eq!(screens.stroke(KEY, Stroke::Repeat), Some(Press::Repeat));
    for action in [Action::Back, Action::Pause, Action::Pause] {
        screens.handle(Event::Act(action));
    }
    assert_eq!((screens.top(), screens.stroke(KEY, Stroke::Repeat)), (Pause, None));
}

#[test]
fn a_key_that_is_pressed_just_too_late_for_the_run_does_not_repeat() {
    let mut screens = screens(&[Play]);
    screens.handle(LOSS);
    screens.update(SETTLING / 2.0);
    screens.stroke(KEY, Stroke::Down);
    screens.update(SETTLING);
    assert_eq!(screens.stroke(KEY, Stroke::Repeat), None);
}

#[test]
fn a_key_is_still_held_over_when_the_focus_comes_back_unless_it_was_let_go_meanwhile() {
    let other = Button::Key(Source::Key(2));
    for (found, wanted) in [(KEY, None), (other, Some(Press::Fresh))] {
        let mut screens = screens(&[Play]);
        screens.stroke(KEY, Stroke::Down);
        screens.lose_focus();
        screens.handle(Event::Interrupted);
        assert_eq!(screens.stroke(found, Stroke::FoundDown), None);
        assert_eq!(screens.stroke(KEY, Stroke::Down), wanted);
        assert_eq!(screens.stroke(other, Stroke::Down), Some(Press::Fresh));
    }
}

#[test]
fn a_stick_has_to_rest_at_its_centre_before_it_works_a_menu() {
    let mut screens = screens(&[Play]);
    screens.stroke(RIGHT, Stroke::Down);
    screens.handle(LOSS);
    screens.update(SETTLING);
    // The stick rolls along the rim, and then is released and rebounds.
    for (button, stroke, pause) in [
        (UP, Stroke::Down, 1.0),
        (RIGHT, Stroke::Up, 1.0),
        (UP, Stroke::Up, REBOUND / 2.0),
        (RIGHT, Stroke::Down, 0.0),
        (RIGHT, Stroke::Up, REBOUND),
    ] {
        assert_eq!(screens.stroke(button, stroke), None, "{button:?} {stroke:?}");
        screens.update(pause);
    }
    assert_eq!([RIGHT, UP].map(|way| screens.stroke(way, Stroke::Down)), [Some(Press::Fresh); 2]);
}

#[test]
fn a_release_that_never_comes_costs_no_press_in_play_or_after_unplugging() {
    let mut screens = screens(&[Play]);
    for button in [KEY, KEY, RIGHT, UP] {
        assert_eq!(screens.stroke(button, Stroke::Down), Some(Press::Fresh));
    }
    screens.unplug_gamepad();
    screens.handle(Event::Interrupted);
    assert_eq!(screens.stroke(RIGHT, Stroke::Down), Some(Press::Fresh));
}
