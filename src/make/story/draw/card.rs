//! Draws a text scene's card, and the prompts that go over a clip. Neither depends on a flag.

use indexmap::IndexMap;

use super::drawing::{AMBER, BACKGROUND, Drawing, FAINT, FOREGROUND, GREEN, PANEL, Point, RED};
use crate::make::story::script::{Choice, Ending, StoryScript};
use crate::pack::Outcome;
use crate::support::typeset::Fonts;

/// The length of a card's shorter side, in the units of its layout.
const SHORT_SIDE: f32 = 540.0;
const MARGIN: f32 = 44.0;
/// The player's touch buttons lie below this share of the height, except for Up.
const BUTTONS_TOP: f32 = 0.82;
/// The left margin that keeps a card's rows clear of the Up button.
const UP_BUTTON: f32 = 190.0;
/// A card lists at most this many choices, unless more are lit at once.
const MOST_ROWS: usize = 8;

/// All that differs between the frames of one scene's card.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Card {
    pub scene: usize,
    pub tenths_left: u32,
    pub tenths: u32,
    pub open: Vec<usize>,
    /// The deferred choice that has been taken, if any.
    pub taken: Option<usize>,
}

/// A prompt or a card's row. Tapping it takes the first of its choices that can be taken.
pub(crate) struct Button {
    pub choices: Vec<usize>,
    /// The left, top, width and height, as shares of the picture.
    pub area: [f32; 4],
    /// True if the prompt was too long to be drawn whole.
    pub is_cut_short: bool,
}

/// Returns a rectangle of a drawing as shares of that drawing's size.
fn shares([left, top]: Point, size: Point, [width, height]: Point) -> [f32; 4] {
    let area = [left / width, top / height, size[0] / width, size[1] / height];
    area.map(|share| share.clamp(0.0, 1.0))
}

impl Card {
    /// Returns a scene's card at `tick` of `ticks`, with no choice lit.
    pub(crate) fn at(script: &StoryScript, scene: usize, tick: u32, ticks: u32) -> Self {
        let tenths = |ticks: u32| {
            (f64::from(ticks) * script.manifest.fps.tick_seconds() * 10.0 - 1e-6).ceil() as u32
        };
        // Each value of the countdown needs a frame, so a long wait is counted in whole seconds.
        let tenths_left = match tenths(ticks - tick) {
            left @ ..=100 => left,
            left => left.next_multiple_of(10),
        };
        Self { scene, tenths_left, tenths: tenths(ticks).max(1), open: Vec::new(), taken: None }
    }

    pub(crate) fn draw<'a>(
        &self,
        script: &StoryScript,
        size: [u32; 2],
        fonts: &'a Fonts,
    ) -> (Drawing<'a>, Vec<Button>) {
        let mut drawing = canvas(size, fonts);
        let [width, height] = drawing.size;
        let scene = &script.scenes[self.scene];
        let inner = width - 2.0 * MARGIN;
        drawing.panel([-1.0; 2], [width + 2.0, height + 2.0], 0.0, BACKGROUND);
        let (ending, colour) = match &scene.ending {
            Ending::Next(queue) => (format!("then {}", script.describe_queue(queue)), FAINT),
            Ending::Loop => ("repeats".to_owned(), FAINT),
            Ending::Return => ("then back, or on in its queue".to_owned(), FAINT),
            Ending::Outcome(Outcome::Win) => ("win".to_owned(), GREEN),
            Ending::Outcome(Outcome::Lose) => ("lose".to_owned(), RED),
        };
        let ending =
            if scene.branches.is_empty() { ending } else { format!("{ending}, or a branch") };
        let left = match self.tenths_left {
            left @ ..=100 => format!("{}.{} s", left / 10, left % 10),
            left => format!("{} s", left / 10),
        };
        let heading = fonts.shorten(&format!("{}  ·  {ending}", scene.name), 22.0, inner - 170.0);
        drawing.text([MARGIN, 42.0], 0.0, 22.0, colour, &heading);
        // The countdown stays clear of the player's pause button.
        drawing.text([width - MARGIN - 50.0, 42.0], 1.0, 26.0, FOREGROUND, &left);
        drawing.panel([MARGIN, 68.0], [inner, 8.0], 4.0, PANEL);
        let share = (self.tenths_left as f32 / self.tenths as f32).min(1.0);
        drawing.panel([MARGIN, 68.0], [inner * share, 8.0], 4.0, FOREGROUND);

        let (top, buttons) = self.draw_choices(&mut drawing, script);
        let text = if scene.text.is_empty() { &scene.name } else { &scene.text };
        let space = top - 100.0;
        let mut size = 54.0;
        let mut lines = fonts.wrap(text, size, inner);
        while lines.len() as f32 * size * 1.25 > space && size > 8.0 {
            size *= 0.92;
            lines = fonts.wrap(text, size, inner);
        }
        let first = 90.0 + (space - (lines.len() as f32 - 1.0) * size * 1.25).max(size) / 2.0;
        for (at, line) in lines.iter().enumerate() {
            let y = first + at as f32 * size * 1.25;
            drawing.text([width / 2.0, y], 0.5, size, FOREGROUND, line);
        }
        (drawing, buttons)
    }

    /// Draws a row for each choice, lit while it is open. Returns the first row's top, and the buttons.
    fn draw_choices(&self, drawing: &mut Drawing, script: &StoryScript) -> (f32, Vec<Button>) {
        let [width, height] = drawing.size;
        let fonts = drawing.fonts;
        let mut rows = Vec::from_iter(script.choices_in(self.scene));
        if rows.len() > MOST_ROWS {
            let is_lit = |number: &usize| self.open.contains(number) || self.taken == Some(*number);
            rows.sort_by_key(|(number, _)| !is_lit(number));
            rows.truncate(rows.partition_point(|(number, _)| is_lit(number)).max(MOST_ROWS));
        }
        let pitch = (200.0 / rows.len().max(1) as f32).min(42.0);
        let size = pitch * 0.58;
        let top = height * BUTTONS_TOP - pitch * rows.len() as f32;
        let label = |choice: &Choice| {
            fonts.shorten(script.control_label(choice.control), size, width / 4.0)
        };
        let key_width =
            rows.iter().map(|(_, choice)| fonts.width(&label(choice), size)).fold(0.0, f32::max)
                + size;
        let has_up = script.manifest.controls.iter().any(|name| name.eq_ignore_ascii_case("up"));
        let left = if has_up && width > height { UP_BUTTON } else { MARGIN };
        let mut buttons = Vec::new();
        for (at, (number, choice)) in rows.into_iter().enumerate() {
            let y = top + (at as f32 + 0.5) * pitch;
            let is_open = self.open.contains(&number);
            let (key, lettering, words) = match is_open {
                true => (AMBER, BACKGROUND, FOREGROUND),
                false if self.taken == Some(number) => (GREEN, BACKGROUND, GREEN),
                false => (PANEL, FAINT, FAINT),
            };
            drawing.panel([left, y - pitch * 0.43], [key_width, pitch * 0.86], 8.0, key);
            drawing.text([left + key_width / 2.0, y], 0.5, size, lettering, &label(choice));
            let text = match choice.prompt.as_deref().filter(|prompt| !prompt.is_empty()) {
                // The isolate marks keep a right-to-left prompt from reversing the rest of the row.
                Some(prompt) => format!("\u{2068}{prompt}\u{2069}   {}", script.describe(choice)),
                None => script.describe(choice),
            };
            // A long row takes two lines of smaller letters.
            let x = left + key_width + size * 0.6;
            let space = width - MARGIN - x;
            let size = if fonts.width(&text, size) > space { pitch * 0.42 } else { size };
            let prompt = choice.prompt.as_deref().unwrap_or_default().replace('\n', " ");
            let is_cut_short = fonts.wrap(&prompt, size, space).len() > 2;
            let mut lines = fonts.wrap(&text.replace('\n', " "), size, space);
            if lines.len() > 2 {
                let rest = lines.split_off(1).join(" ");
                lines.push(fonts.shorten(&rest, size, space));
            }
            for (at, line) in lines.iter().enumerate() {
                let down = (at as f32 - (lines.len() - 1) as f32 / 2.0) * size * 1.1;
                drawing.text([x, y + down], 0.0, size, words, line);
            }
            let corner = [left, y - pitch / 2.0];
            let area = shares(corner, [width - MARGIN - left, pitch], drawing.size);
            buttons.push(Button { choices: vec![number], area, is_cut_short });
        }
        (top, buttons)
    }
}

/// Draws the prompts of the `open` choices, side by side above the touch buttons.
pub(crate) fn prompts<'a>(
    script: &StoryScript,
    open: &[usize],
    size: [u32; 2],
    fonts: &'a Fonts,
) -> (Drawing<'a>, Vec<Button>) {
    const SIZE: f32 = 30.0;
    let mut drawing = canvas(size, fonts);
    let mut choices = IndexMap::<&str, Vec<usize>>::new();
    for &number in open {
        let choice = &script.choices[number];
        let prompt = choice.prompt.as_deref().filter(|text| !text.is_empty());
        let text = prompt.unwrap_or(script.control_label(choice.control));
        choices.entry(text).or_default().push(number);
    }
    let texts = Vec::from_iter(choices.keys().copied());
    let mut buttons = Vec::new();
    let [width, height] = drawing.size;
    let count = texts.len() as f32;
    let natural = texts.iter().map(|text| fonts.width(text, SIZE) + 2.0 * SIZE).sum::<f32>();
    let size = SIZE * ((width - MARGIN) / natural).clamp(0.5, 1.0);
    let is_crowded = natural * size / SIZE > width;
    let spans = Vec::from_iter(texts.iter().map(|text| fonts.width(text, size) + 2.0 * size));
    let mut x = (width - spans.iter().sum::<f32>()) / 2.0;
    let y = height * BUTTONS_TOP - size * 1.2;
    for ((text, span), choices) in texts.iter().zip(spans).zip(choices.into_values()) {
        let corner = [x + size * 0.3, y - size * 0.9];
        let sides = [span - size * 0.6, size * 1.8];
        drawing.panel(corner, sides, size * 0.5, [14, 16, 22, 225]);
        let is_cut_short = is_crowded && span > width / count;
        buttons.push(Button { choices, area: shares(corner, sides, drawing.size), is_cut_short });
        drawing.text([x + span / 2.0, y], 0.5, size, AMBER, text);
        x += span;
    }
    (drawing, buttons)
}

fn canvas([width, height]: [u32; 2], fonts: &Fonts) -> Drawing<'_> {
    let unit = SHORT_SIDE / width.min(height) as f32;
    Drawing::new([width as f32 * unit, height as f32 * unit], fonts)
}
