use fastrand::Rng;

use super::layout::arrange_overlay;
use super::measures::{Arrangement, Placed, Surroundings};
use super::panel::Content;
use crate::pack::{Overlay, ShownChoice, Status};
use crate::playback::layout::{Area, points_scale};
use crate::support::typeset::Fonts;

const LONG_PROMPT: &str = "Ask the rabbit where he has put the old key";

fn prompt(control: usize, words: &str) -> ShownChoice {
    let words = Some(words.to_owned());
    ShownChoice { control, status: Status::Open, words, area: None, window: None, repeats: false }
}

/// A window of this many pixels, as the player has it: with a pause button, and a 16:9 picture.
struct Screen {
    window: Area,
    picture: Area,
    pause: Area,
    scale: f32,
}

impl Screen {
    fn new(size: [u32; 2], prompts: usize) -> Self {
        let scale = points_scale(size, 1.0);
        let window = Area::whole(size.map(|side| side as f32));
        let points = window.scaled(scale.recip());
        let pause = Area { left: points.width - 68.0, top: 12.0, width: 56.0, height: 56.0 };
        let picture = points.above_prompts(prompts as u32, [16, 9]).scaled(scale);
        Self { window, picture, pause: pause.scaled(scale), scale }
    }

    fn arrange(&self, fonts: &Fonts, overlay: &Overlay, keys: &[&str], tick: u32) -> Arrangement {
        let around = Surroundings {
            window: self.window,
            framing: crate::playback::layout::Framing::whole(self.picture),
            tallies: self.window,
            taken: &[self.pause],
            scale: self.scale,
            least_em: super::LEAST_EM * self.scale,
            keys: &Vec::from_iter(keys.iter().map(|&key| key.to_owned())),
            has_subtitles: true,
            shows_choices: true,
            shows_notes: false,
        };
        let mut arranged = arrange_overlay(fonts, overlay, around);
        arranged.panels.extend(arranged.timers.iter().map(|timer| timer.bar(tick)));
        arranged
    }

    /// Asserts that every text is whole and on the screen, that nothing covers anything, and that a finger
    /// can hit each prompt.
    fn check(&self, fonts: &Fonts, overlay: &Overlay, arranged: &Arrangement) {
        let case = format!("{:?} {overlay:?}", self.window);
        let letters = |text: &str| text.replace(char::is_whitespace, "");
        let mut shown = Vec::new();
        for (at, Placed { panel, area }) in arranged.panels.iter().enumerate() {
            let (Content::Lines(lines) | Content::Card(lines) | Content::Prompt { lines, .. }) =
                &panel.content
            else {
                panic!("{case}")
            };
            shown.push(letters(&lines.concat()));
            assert!(
                lines.iter().all(|line| fonts.width(line, panel.em as f32) <= area.width),
                "{case}"
            );
            assert!(lines.len() as f32 * 1.25 * panel.em as f32 <= area.height, "{case}");
            assert!(area.left >= 0.0 && area.left + area.width <= self.window.width, "{case}");
            assert!(area.top >= 0.0 && area.bottom() <= self.window.height, "{case}");
            let others = arranged.panels[..at].iter().map(|other| other.area);
            assert!(!others.chain([self.pause]).any(|other| other.overlaps(area)), "{case}");
        }
        let prompts = overlay.choices.iter().flat_map(|choice| &choice.words);
        let texts = prompts.chain([&overlay.caption, &overlay.subtitle]).chain(&overlay.card);
        assert_eq!(
            shown,
            Vec::from_iter(texts.filter(|it| !it.is_empty()).map(|it| letters(it))),
            "{case}"
        );
        assert_eq!(arranged.prompts.len(), overlay.choices.len());
        for (prompt, choice) in arranged.prompts.iter().zip(&overlay.choices) {
            assert!(prompt.area.height >= 44.0 && prompt.area.width >= 44.0, "{case}");
            assert_eq!(prompt.control, choice.is_open().then_some(choice.control));
        }
    }
}

#[test]
fn six_long_prompts_are_whole_and_readable_on_a_small_phone_and_below_an_upright_picture() {
    let fonts = &Fonts::default();
    let choices = Vec::from_iter((1..=6).map(|control| prompt(control, LONG_PROMPT)));
    let subtitle = "Who is there?\nOnly me.".to_owned();
    for size in [[320, 568], [568, 320], [768, 1024], [1920, 1080]] {
        for card in [None, Some("The rabbit looks at his watch, and then at you.".to_owned())] {
            for keys in [&[][..], &["", "Space", "1", "2", "3", "←", "→"]] {
                let screen = Screen::new(size, 6);
                let overlay = Overlay {
                    choices: choices.clone(),
                    subtitle: subtitle.clone(),
                    card: card.clone(),
                    ..Overlay::default()
                };
                let arranged = screen.arrange(fonts, &overlay, keys, 0);
                screen.check(fonts, &overlay, &arranged);
                assert!(arranged.panels.iter().all(|placed| placed.panel.em >= 12), "{size:?}");
                if size[0] < size[1] && card.is_none() {
                    assert!(arranged.prompts[0].area.top >= screen.picture.bottom(), "{size:?}");
                }
            }
        }
    }
}

#[test]
fn any_texts_on_any_screen_are_whole_and_cover_nothing() {
    let fonts = &Fonts::default();
    let words = [
        "a",
        "door",
        "the",
        "lighthouse",
        "Żółć",
        "Donaudampfschifffahrtsgesellschaft",
        "go",
        "17!",
    ];
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let text = |random: &mut Rng, most: usize| {
            let picked = (0..random.usize(1..=most)).map(|_| words[random.usize(..words.len())]);
            Vec::from_iter(picked).join(" ")
        };
        let mut size = [random.u32(320..1200), random.u32(568..2000)];
        random.shuffle(&mut size);
        let mut overlay = Overlay::default();
        for control in 0..random.usize(..=6) {
            let status = [Status::Open, Status::Closed, Status::Taken][random.usize(..3)];
            overlay.choices.push(ShownChoice { status, ..prompt(control, &text(random, 6)) });
        }
        overlay.subtitle =
            Vec::from_iter((0..random.usize(..=3)).map(|_| text(random, 4))).join("\n");
        match random.u8(..3) {
            0 => overlay.card = Some(text(random, 30)),
            1 => overlay.caption = text(random, 8),
            _ => {}
        }
        let screen = Screen::new(size, overlay.choices.len());
        let keys = if random.bool() { &["", "Space", "←", "1"][..] } else { &[] };
        screen.check(fonts, &overlay, &screen.arrange(fonts, &overlay, keys, 0));
    }
}

#[test]
fn only_a_timed_choice_has_a_bar_and_it_runs_out_with_the_window() {
    let timed = ShownChoice { window: Some([10, 30]), ..prompt(1, "Jump") };
    let overlay = Overlay { choices: vec![timed, prompt(2, "Wait")], ..Overlay::default() };
    let fonts = &Fonts::default();
    let bar_width = |tick| {
        let panels = Screen::new([1280, 720], 2).arrange(fonts, &overlay, &[], tick).panels;
        let [jump, _, bar] = &panels[..] else { panic!("{} panels", panels.len()) };
        assert!(bar.panel.content == Content::Bar && jump.area.contains(bar.area.centre()));
        bar.area.width
    };
    let [full, half, last] = [10, 20, 29].map(bar_width);
    assert!((full / 2.0 - half).abs() <= 1.0 && (full / 20.0 - last).abs() <= 1.0 && last > 0.0);
}

#[test]
fn a_timed_area_with_no_prompt_has_its_bar_along_its_lower_edge() {
    let area = Some([0.25, 0.0, 0.5, 0.5]);
    let choice = ShownChoice { words: None, area, window: Some([0, 20]), ..prompt(1, "") };
    let overlay = Overlay { choices: vec![choice], ..Overlay::default() };
    let panels = Screen::new([640, 360], 0).arrange(&Fonts::default(), &overlay, &[], 10).panels;
    let [bar] = &panels[..] else { panic!("{} panels", panels.len()) };
    assert_eq!(bar.area, Area { left: 160.0, top: 176.0, width: 160.0, height: 4.0 });
}

#[test]
fn a_text_of_the_greatest_length_is_whole_on_a_small_phone() {
    let fonts = &Fonts::default();
    for size in [[320, 568], [568, 320]] {
        for text in ["the door ".repeat(222), "n".repeat(2000)] {
            let asking = Overlay { choices: vec![prompt(1, "Go on")], ..Overlay::default() };
            let screen = Screen::new(size, 1);
            for overlay in [
                Overlay { caption: text.clone(), ..asking.clone() },
                Overlay { card: Some(text.clone()), ..asking.clone() },
            ] {
                screen.check(fonts, &overlay, &screen.arrange(fonts, &overlay, &[], 0));
            }
        }
    }
}
