use super::*;
use crate::playback::input::Source;
use crate::player::screens::Screen::*;
use crate::player::screens::tests::{FINGER, GAME, THUMB, place_of, screens, tap};
use crate::player::screens::{Action, Contact, Effect, Event, SETTLING, Screens};

fn make(screens: &mut Screens, moves: &[Move]) {
    moves.iter().for_each(|&chosen| tap(screens, Action::Compare(chosen)));
}

fn orders(screens: &mut Screens) -> Vec<Order> {
    let order = |effect| if let Effect::Compare(order) = effect { Some(order) } else { None };
    screens.take_effects().into_iter().filter_map(order).collect()
}

#[test]
fn a_finger_alone_sets_up_a_test_and_no_answer_is_offered_before_all_three_are_played() {
    let mut screens = screens(&[Modes]);
    screens.tell(|model| model.choices.standing.played = [false; 3]);
    make(&mut screens, &[Move::Enter(Mode::Blind), Move::Count(Field::Trials, 1), Move::Proceed]);
    make(&mut screens, &[Move::Type('P'), Move::Type('8'), Move::Erase, Move::Type('7')]);
    tap(&mut screens, Action::Back);
    make(&mut screens, &[Move::Proceed, Move::Proceed]);
    let choices = &screens.model().choices;
    assert_eq!((screens.top(), &*choices.participant, choices.design.trials), (Trial, "P7", 17));
    assert_eq!(orders(&mut screens), [Order::BeginTest]);
    for label in [Label::A, Label::B, Label::X] {
        screens.handle(Event::Act(Action::Compare(Move::Answer(Side::A))));
        screens.confirm();
        assert_eq!((screens.top(), screens.model().choices.label), (Poised, label));
        [Event::Started, Event::Ended(None)].into_iter().for_each(|event| screens.handle(event));
        screens.update(HOLD);
        screens.tell(|model| model.choices.standing.played[label as usize] = true);
        assert_eq!(orders(&mut screens), [Order::NewBout, Order::EndBout]);
    }
    assert_eq!(screens.page().items[screens.focus()].action, Action::Compare(Move::Play(Label::X)));
    make(&mut screens, &[Move::Answer(Side::B)]);
    assert_eq!(orders(&mut screens), [Order::Answer(Side::B)]);
}

#[test]
fn no_stray_press_or_drop_ends_a_test_and_an_interruption_ends_only_the_segment() {
    let mut screens = screens(&[Modes, Study, Trial, Running]);
    screens.tell(|model| model.choices.mode = Mode::Blind);
    for event in
        [Event::Act(Action::Restart), Event::Act(Action::Quit), Event::Dropped("a.muto".into())]
    {
        screens.handle(event);
        assert_eq!((screens.top(), screens.take_effects()), (Running, vec![]));
    }
    screens.handle(Event::Interrupted);
    assert_eq!((screens.top(), orders(&mut screens)), (Trial, vec![Order::EndBout]));
    tap(&mut screens, Action::Back);
    screens.update(SETTLING);
    screens.confirm();
    assert_eq!(screens.top(), Trial);
    tap(&mut screens, Action::Back);
    make(&mut screens, &[Move::Abandon]);
    assert_eq!(screens.top(), Study);
}

#[test]
fn the_switch_and_the_wipe_work_while_another_thumb_steers() {
    let mut screens = screens(&[Modes, Running]);
    let drag = |screens: &mut Screens, source: Source, chosen: Move, by: f32| {
        let [x, y] = place_of(screens, Action::Compare(chosen));
        for (contact, x) in [(Contact::Down, x), (Contact::Moved, x + by), (Contact::Up, x + by)] {
            assert_eq!(screens.pointer(source, contact, [x, y], 0.0), None);
        }
    };
    screens.pointer(FINGER, Contact::Down, GAME, 0.0);
    drag(&mut screens, THUMB, Move::Switch, 0.0);
    assert_eq!((screens.model().choices.side, orders(&mut screens)), (1, vec![Order::Switch]));
    screens.tell(|model| (model.choices.mode, model.choices.wipe) = (Mode::Baked, 0.5));
    drag(&mut screens, THUMB, Move::Wipe, 160.0);
    assert_eq!((screens.top(), screens.model().choices.wipe), (Running, 0.75));
}

#[test]
fn tweening_is_off_beside_baked_frames() {
    let is_tweened =
        |mode| Choices { mode, wants_tweening: true, ..Choices::default() }.is_tweened();
    assert_eq!([Mode::Split, Mode::Blind, Mode::Baked].map(is_tweened), [true, true, false]);
}
