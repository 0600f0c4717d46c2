use super::flow::CompareScreen::*;
use super::flow::HOLD;
use super::model::CompareAction::{Abandon, Answer, Count, Enter, Play, Proceed};
use super::model::Field;
use super::*;
use crate::playback::input::Source;
use crate::player::screens::held_tests::check_held_over;
use crate::player::screens::machine::{Change, Transition};
use crate::player::screens::tests::{self as player, FINGER, PICTURE, THUMB, place_of, tap};
use crate::player::screens::{Contact, SETTLING, Screen, Screens};
use crate::study::compare::abx::{AnswerCounts, Side, TrialKind};
use crate::study::compare::design::Label;
use crate::study::compare::run::Mode;

const SHOWN: [CompareScreen; 11] = [
    Modes,
    Waiting,
    Running,
    Finished,
    PresentationEnded,
    TestSetup,
    Naming,
    Briefing,
    TrialMenu,
    Leaving,
    Verdict,
];

/// Returns the player's screens, hosting the first menu with the screens of `above` on top.
fn screens(above: &[CompareScreen]) -> Screens {
    let choices = Choices {
        arms: vec!["live".into(), "graph".into()],
        baked: vec![1],
        has_coarse: true,
        mode: if above.contains(&Briefing) { Mode::Blind } else { Mode::Switch },
        progress: TestProgress { played: [true; 3], ..TestProgress::default() },
        ..Choices::default()
    };
    let mut own = CompareScreens::new(choices, true);
    for &screen in above {
        own.machine.go(Transition::Now(Change::Push(screen)), &mut own.model);
    }
    own.take_effects();
    let mut screens = player::screens(&[Screen::Library, Screen::Hosted]);
    screens.host(Some(Box::new(own)));
    screens
}

fn own(screens: &Screens) -> &CompareScreens {
    screens.hosted().unwrap()
}

fn top(screens: &Screens) -> CompareScreen {
    own(screens).machine.top()
}

fn choose(screens: &mut Screens, change: impl FnOnce(&mut Choices)) {
    screens.tell_hosted(|own: &mut CompareScreens| change(&mut own.model.choices));
}

fn action(screens: &mut Screens, action: CompareAction) -> Action {
    screens.tell_hosted(|own: &mut CompareScreens| pages::offer(&mut own.offered, action)).unwrap()
}

fn make(screens: &mut Screens, actions: &[CompareAction]) {
    for &chosen in actions {
        let action = action(screens, chosen);
        tap(screens, action);
    }
}

fn effects(screens: &mut Screens) -> Vec<CompareEffect> {
    screens.tell_hosted(CompareScreens::take_effects).unwrap()
}

#[test]
fn nothing_that_is_held_over_acts_after_a_run_or_a_blind_presentation() {
    for above in [&[Running][..], &[TestSetup, Briefing, TrialMenu, Running]] {
        for event in [Event::Ended(None), Event::Act(Action::Pause), Event::Interrupted] {
            check_held_over(|| screens(above), &event);
        }
    }
}

#[test]
fn on_every_screen_and_size_each_target_is_large_apart_and_in_reach_of_the_arrows() {
    player::check_targets(&SHOWN, |screen| screens(&[screen]));
    player::check_layout_at_no_size(&SHOWN, |screen| screens(&[screen]));
}

#[test]
fn no_run_of_events_leaves_a_screen_with_no_way_out_or_a_comparison_half_open() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut seen = Vec::new();
    for above in [&[][..], &[TestSetup, Briefing]].repeat(70) {
        let mut screens = screens(above);
        let score = random.bool().then(|| AnswerCounts::default().score(TrialKind::Test));
        for _ in 0..200 {
            let is_answered = random.u8(..20) == 0;
            screens.tell_hosted(|own: &mut CompareScreens| {
                own.show_test(own.choices().progress, score, is_answered)
            });
            player::take_random_step(&mut screens, &mut random);
            seen.extend((screens.top() == Screen::Hosted).then(|| top(&screens)));
        }
    }
    assert_eq!(SHOWN.iter().find(|screen| !seen.contains(screen)), None);
}

#[test]
fn back_from_the_first_menu_closes_the_comparison() {
    let mut screens = screens(&[]);
    tap(&mut screens, Action::Back);
    assert_eq!((screens.top(), screens.has_activity()), (Screen::Library, false));
}

#[test]
fn a_finger_alone_sets_up_a_test_and_no_answer_is_offered_before_all_three_are_played() {
    let mut screens = screens(&[]);
    choose(&mut screens, |choices| choices.progress.played = [false; 3]);
    make(&mut screens, &[Enter(Mode::Blind), Count(Field::Trials, 1), Proceed]);
    for action in [Action::Type('P'), Action::Type('8'), Action::Erase, Action::Type('7')] {
        tap(&mut screens, action);
    }
    tap(&mut screens, Action::Back);
    make(&mut screens, &[Proceed, Proceed]);
    let choices = own(&screens).choices();
    assert_eq!(
        (top(&screens), &*choices.participant, choices.design.trials),
        (TrialMenu, "P7", 17)
    );
    assert_eq!(effects(&mut screens), [CompareEffect::BeginTest]);
    for label in [Label::A, Label::B, Label::X] {
        let answer = action(&mut screens, Answer(Side::A));
        screens.handle(Event::Act(answer));
        screens.confirm();
        assert_eq!((top(&screens), own(&screens).choices().label), (Waiting, label));
        [Event::Started, Event::Ended(None)].into_iter().for_each(|event| screens.handle(event));
        screens.update(HOLD);
        choose(&mut screens, |choices| choices.progress.played[label as usize] = true);
        assert_eq!(effects(&mut screens), [CompareEffect::NewRun, CompareEffect::EndRun]);
    }
    let play_x = action(&mut screens, Play(Label::X));
    assert_eq!(screens.page().items[screens.focus()].action, play_x);
    make(&mut screens, &[Answer(Side::B)]);
    assert_eq!(effects(&mut screens), [CompareEffect::Answer(Side::B)]);
}

#[test]
fn no_stray_press_or_drop_ends_a_test_and_an_interruption_ends_only_the_presentation() {
    let mut screens = screens(&[TestSetup, TrialMenu, Running]);
    choose(&mut screens, |choices| choices.mode = Mode::Blind);
    for event in
        [Event::Act(Action::Restart), Event::Act(Action::Quit), Event::Dropped("a.muto".into())]
    {
        screens.handle(event);
        assert_eq!((top(&screens), screens.take_effects()), (Running, vec![]));
        assert_eq!(effects(&mut screens), []);
    }
    screens.handle(Event::Interrupted);
    assert_eq!((top(&screens), effects(&mut screens)), (TrialMenu, vec![CompareEffect::EndRun]));
    tap(&mut screens, Action::Back);
    screens.update(SETTLING);
    screens.confirm();
    assert_eq!(top(&screens), TrialMenu);
    tap(&mut screens, Action::Back);
    make(&mut screens, &[Abandon]);
    assert_eq!(top(&screens), TestSetup);
}

#[test]
fn the_switch_and_the_wipe_work_while_another_thumb_steers() {
    let mut screens = screens(&[Running]);
    let drag = |screens: &mut Screens, source: Source, chosen: Action, by: f32| {
        let [x, y] = place_of(screens, chosen);
        for (contact, x) in [(Contact::Down, x), (Contact::Moved, x + by), (Contact::Up, x + by)] {
            assert_eq!(screens.pointer(source, contact, [x, y], 0.0), None);
        }
    };
    screens.pointer(FINGER, Contact::Down, PICTURE, 0.0);
    drag(&mut screens, THUMB, Action::Switch, 0.0);
    assert_eq!(
        (own(&screens).choices().side, effects(&mut screens)),
        (1, vec![CompareEffect::Switch])
    );
    choose(&mut screens, |choices| (choices.mode, choices.wipe) = (Mode::Baked, 0.5));
    drag(&mut screens, THUMB, Action::Drag, 160.0);
    assert_eq!((top(&screens), own(&screens).choices().wipe), (Running, 0.75));
}

#[test]
fn tweening_is_off_beside_baked_frames() {
    let is_tweened =
        |mode| Choices { mode, wants_tweening: true, ..Choices::default() }.is_tweened();
    assert_eq!([Mode::Split, Mode::Blind, Mode::Baked].map(is_tweened), [true, true, false]);
}
