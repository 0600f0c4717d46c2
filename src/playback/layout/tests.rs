use super::*;
use crate::pack::TargetKind::{self, Prompt, Row};
use crate::pack::{ShownChoice, Status};

fn names(controls: &[&str]) -> Vec<String> {
    controls.iter().map(|&name| name.to_owned()).collect()
}

#[test]
fn left_and_right_alone_split_the_screen() {
    let layout = Layout::new(&names(&["none", "right", "left"]), Choices::None, [640.0, 360.0]);
    assert_eq!(layout.control_at([319.0, 5.0]), Some(2));
    assert_eq!(layout.control_at([320.0, 355.0]), Some(1));
}

#[test]
fn a_game_that_steers_keeps_its_halves_and_has_its_other_controls_under_both_thumbs() {
    for size in [[640.0, 360.0], [360.0, 640.0], [746.0, 560.0], [560.0, 900.0]] {
        for count in 1..=8 {
            let mut controls = names(&["none", "left", "right", "left+act0"]);
            controls.extend((0..count).map(|word| format!("act{word}")));
            let layout = Layout::new(&controls, Choices::None, size);
            let [width, height] = size;
            for y in [10.0, height / 2.0 - 1.0, height - 30.0] {
                assert_eq!(
                    [30.0, width - 30.0].map(|x| layout.control_at([x, y])),
                    [Some(1), Some(2)]
                );
            }
            let (left, right) = layout.buttons().split_at(count);
            for (buttons, edge) in [(left, 0.0), (right, width)] {
                assert!(buttons.iter().map(|(control, _)| *control).eq(4..4 + count));
                for (control, area) in buttons {
                    assert_eq!(layout.control_at(area.centre()), Some(*control));
                    assert!(area.width >= if count <= 3 { 72.0 } else { 44.0 }, "{area:?}");
                    assert!(area.distance_to([edge, height]) < 200.0, "{area:?}");
                }
            }
        }
    }
}

#[test]
fn swipes_press_the_first_two_other_controls_and_four_directions_keep_their_buttons() {
    for (others, swipes) in [
        (&["left+jump", "jump"][..], Some([Some(4), None])),
        (&["jump", "duck", "fire"], Some([Some(3), Some(4)])),
        (&["down", "jump"], Some([Some(4), Some(3)])),
        (&["fire", "up"], Some([Some(4), Some(3)])),
        (&["left+right"], Some([None, None])),
        (&["up", "down"], None),
    ] {
        let controls = names(&[&["none", "left", "right"], others].concat());
        assert_eq!(Halves::new(&controls, Choices::None).map(|it| it.swipes), swipes, "{others:?}");
    }
}

#[test]
fn a_chord_has_no_button() {
    let controls = names(&["none", "jump+fire", "jump", "fire"]);
    let layout = Layout::new(&controls, Choices::None, [640.0, 360.0]);
    assert_eq!(Vec::from_iter(layout.buttons().iter().map(|(control, _)| *control)), [3, 2]);
}

#[test]
fn a_target_takes_a_tap_from_the_halves_and_an_area_is_its_controls_only_place() {
    let target = |left, control, kind| Target { area: [left, 0.5, 0.1, 0.1], control, kind };
    let targets = vec![
        target(0.1, Some(2), Prompt),
        target(0.21, None, Row),
        target(0.8, Some(1), TargetKind::Area),
    ];
    let mut overlay = Overlay { targets, ..Overlay::default() };
    let layout = Layout::new(&names(&["none", "left", "right"]), Choices::None, [1000.0, 1000.0]);
    let picture = Framing::whole(Area::whole([1000.0; 2]).letterbox([200, 100]));
    for (point, touch) in [
        ([150.0, 520.0], Touch::Tap(Some(2))),
        ([204.0, 555.0], Touch::Tap(Some(2))),
        ([206.0, 520.0], Touch::Tap(None)),
        ([850.0, 520.0], Touch::Tap(Some(1))),
        ([850.0, 555.0], Touch::Hold(Some(2))),
        ([150.0, 580.0], Touch::Hold(None)),
    ] {
        assert_eq!(layout.touch_at(point, &overlay, picture, &[]), touch, "{point:?}");
    }
    overlay.targets.pop();
    assert_eq!(layout.touch_at([150.0, 580.0], &overlay, picture, &[]), Touch::Hold(Some(1)));
}

#[test]
fn a_hidden_button_takes_no_touch() {
    let window = [640.0, 360.0];
    let layout = Layout::new(&names(&["none", "knock", "leave"]), Choices::None, window);
    let targets = vec![Target { area: [0.0, 0.8, 0.8, 0.1], control: Some(2), kind: Row }];
    for (hides_buttons, touches) in [
        (false, [Touch::Hold(Some(1)), Touch::Hold(Some(2))]),
        (true, [Touch::Tap(Some(2)), Touch::Hold(None)]),
    ] {
        let overlay = Overlay { targets: targets.clone(), hides_buttons, ..Overlay::default() };
        let touch =
            |x| layout.touch_at([x, 300.0], &overlay, Framing::whole(Area::whole(window)), &[]);
        assert_eq!([450.0, 600.0].map(touch), touches);
    }
}

#[test]
fn a_lone_control_is_everywhere_and_any_other_has_a_button_of_its_own() {
    for size in [[640.0, 360.0], [360.0, 640.0], [1440.0, 960.0], [200.0, 150.0]] {
        for directions in [&[][..], &["left"], &["left", "right"], &["up", "down", "right", "left"]]
        {
            for words in [1, 2, 7, 250] {
                let mut controls = names(&[&["none"], directions].concat());
                controls.extend((0..words).map(|word| format!("act{word}")));
                // A game that steers keeps its halves, but a story does not.
                let is_story = directions == ["left", "right"];
                let choices = if is_story { Choices::Painted } else { Choices::None };
                let layout = Layout::new(&controls, choices, size);
                if controls.len() == 2 {
                    assert_eq!(layout.control_at([size[0] / 2.0, 10.0]), Some(1));
                    continue;
                }
                let Layout::Buttons(buttons) = &layout else { panic!("{controls:?}") };
                assert_eq!(buttons.len(), controls.len() - 1);
                for &(control, Area { left, top, width, height }) in buttons {
                    assert!(left >= 0.0 && left + width <= size[0] && top + height <= size[1]);
                    for corner in [[left, top], [left + width * 0.99, top + height * 0.99]] {
                        assert_eq!(layout.control_at(corner), Some(control));
                    }
                }
                assert_eq!(layout.control_at([size[0] / 2.0, 10.0]), None);
            }
        }
    }
}

#[test]
fn where_there_are_prompts_only_they_and_the_areas_choose() {
    let window = [640.0, 360.0];
    let area = Some([0.0, 0.0, 0.25, 1.0]);
    let choice = ShownChoice {
        control: 1,
        status: Status::Open,
        words: None,
        area,
        window: None,
        repeats: false,
    };
    let overlay = Overlay { choices: vec![choice], hides_buttons: true, ..Overlay::default() };
    let prompt = |left, control| PlacedPrompt {
        area: Area { left, top: 200.0, width: 200.0, height: 50.0 },
        control,
    };
    let prompts = [prompt(100.0, None), prompt(400.0, Some(1))];
    for controls in [&["none", "left", "right"][..], &["none", "grab"]] {
        let layout = Layout::new(&names(controls), Choices::Prompts, window);
        for (point, touch) in [
            ([450.0, 220.0], Touch::Tap(Some(1))),
            ([450.0, 255.0], Touch::Hold(None)),
            ([120.0, 220.0], Touch::Tap(None)),
            ([20.0, 340.0], Touch::Tap(Some(1))),
            ([600.0, 340.0], Touch::Hold(None)),
        ] {
            assert_eq!(
                layout.touch_at(point, &overlay, Framing::whole(Area::whole(window)), &prompts),
                touch,
                "{point:?}"
            );
        }
    }
}
