//! What each screen shows, and where. Lengths are in points, of which `points_scale` gives the size.

use super::flow::Screen;
use super::model::{Action, Card, Model};
use crate::playback::bindings::short_name;
use crate::playback::layout::Area;
use crate::support::text::one_line;

/// The least side of anything that can be pressed.
pub(crate) const TARGET: f32 = 56.0;
pub(crate) const MARGIN: f32 = 12.0;
pub(super) const GAP: f32 = 8.0;
pub(crate) const BELOW_HEADER: f32 = TARGET + 2.0 * MARGIN;
/// Under a card's picture.
pub(crate) const CAPTION: f32 = 60.0;

/// Pixels to the point. A target is a tenth of the shorter side or more, which is 9 mm on any
/// tablet of seven inches, whatever the system believes its scale to be. At least 640x360 points fit.
pub(crate) fn points_scale(pixels: [u32; 2], system_scale: f32) -> f32 {
    let [short, long] =
        [pixels[0].min(pixels[1]), pixels[0].max(pixels[1])].map(|side| side.max(1) as f32);
    system_scale.max(short / (10.0 * TARGET)).min(short / 360.0).min(long / 640.0)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Icon {
    Play,
    Pause,
    Retry,
    Rewind,
    Watch,
    Library,
    Settings,
    Quit,
    Left,
    Right,
    Less,
    More,
    Tick,
    Swap,
    Ghost,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Face {
    Icon(Icon),
    /// The icon is above the word.
    Button(Icon, &'static str),
    Word(&'static str),
    Letter(char),
    /// A setting and its value.
    Row(String, String),
    Card(usize, Card),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Item {
    pub action: Action,
    pub face: Face,
    pub area: Area,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Page {
    pub heading: String,
    pub note: String,
    pub items: Vec<Item>,
    /// The item that has the focus when the page opens.
    pub focus: usize,
    /// Names and values that cannot be pressed.
    pub readings: Vec<(Area, &'static str, String)>,
    /// Where the volume is shown, and how high it is from 0 to 1.
    pub meter: Option<(Area, f32)>,
}

impl Page {
    pub(super) fn actions(&self) -> impl Iterator<Item = Action> {
        self.items.iter().map(|item| item.action)
    }
}

pub(super) fn area(left: f32, top: f32, width: f32, height: f32) -> Area {
    Area { left, top, width, height }
}

pub(crate) fn seconds(seconds: f64) -> String {
    match (seconds * 100.0).round() as u64 {
        hundredths @ ..6000 => format!("{}.{:02} s", hundredths / 100, hundredths % 100),
        hundredths => {
            format!("{}:{:02}.{:02}", hundredths / 6000, hundredths / 100 % 60, hundredths % 100)
        }
    }
}

pub(super) fn page(
    screen: Screen,
    model: &Model,
    size: [f32; 2],
    sheet: usize,
    shows_pause: bool,
) -> Page {
    use Action::*;

    let mut page = Builder { page: Page::default(), size };
    let library = (Library, Icon::Library, "Library");
    let quit = (Quit, Icon::Quit, "Quit");
    let settings = (Settings, Icon::Settings, "Settings");
    match screen {
        Screen::Title => {
            let first = model.cards.iter().position(|card| card.coverage.is_some());
            page.say("Mutoscope", first.map_or("", |card| &model.cards[card].title));
            let play = first.map(|card| (Open(card), Icon::Play, "Play"));
            page.buttons(&Vec::from_iter(play.into_iter().chain([library, settings, quit])));
        }
        Screen::Library => {
            page.say("Library", "Drop a pack on the window to play it");
            page.library(&model.cards, sheet);
            page.corner(size[0] - MARGIN - TARGET, Settings, Icon::Settings);
            page.corner(MARGIN, Back, Icon::Left);
        }
        Screen::Loading => {
            page.say(&model.title, "Loading");
            page.corner(MARGIN, Back, Icon::Left);
        }
        Screen::Settings => page.settings(model),
        Screen::Keys => page.keys(model, sheet),
        Screen::KeyChoice => {
            let control = model.bindings.get(model.chosen_control).map_or("", |binding| &binding.0);
            page.say(&format!("Press a key for {control}"), "Esc leaves it as it is");
            page.corner(MARGIN, Back, Icon::Left);
        }
        Screen::Trouble => {
            page.say("This game cannot go on", &model.trouble);
            page.buttons(&[(Back, Icon::Left, "Back"), quit]);
        }
        Screen::Ready | Screen::Play | Screen::Countdown if shows_pause => {
            page.corner(size[0] - MARGIN - TARGET, Pause, Icon::Pause)
        }
        Screen::Replay => page.corner(size[0] - MARGIN - TARGET, Back, Icon::Right),
        Screen::Pause => {
            page.say("Paused", &model.title);
            page.buttons(&[
                (Resume, Icon::Play, "Resume"),
                (Restart, Icon::Retry, "Restart"),
                settings,
                library,
                quit,
            ]);
        }
        Screen::Won | Screen::Lost | Screen::Over => {
            page.result(screen, model);
            let rewind = (!model.is_scripted).then_some((Rewind, Icon::Rewind, "Rewind"));
            let retry = [(Retry, Icon::Retry, "Retry")];
            page.buttons(&Vec::from_iter(retry.into_iter().chain(rewind).chain([
                (Watch, Icon::Watch, "Replay"),
                library,
                quit,
            ])));
        }
        _ => page.comparison(screen, &model.choices),
    }
    page.page
}

pub(super) struct Builder {
    pub page: Page,
    pub size: [f32; 2],
}

impl Builder {
    pub fn say(&mut self, heading: &str, note: &str) {
        self.page.heading = one_line(heading);
        self.page.note = Vec::from_iter(note.lines().map(one_line)).join("\n");
    }

    pub fn add(&mut self, action: Action, face: Face, area: Area) {
        self.page.items.push(Item { action, face, area });
    }

    pub fn corner(&mut self, left: f32, action: Action, icon: Icon) {
        self.add(action, Face::Icon(icon), area(left, MARGIN, TARGET, TARGET));
    }

    /// In a row along the bottom, so that the picture stays in view.
    pub fn buttons(&mut self, buttons: &[(Action, Icon, &'static str)]) {
        let ([width, height], count) = (self.size, buttons.len() as f32);
        let (step, tall) =
            (((width - 2.0 * MARGIN + GAP) / count).min(128.0), (0.16 * height).clamp(64.0, 84.0));
        for (at, &(action, icon, word)) in buttons.iter().enumerate() {
            let left = (width - step * count + GAP) / 2.0 + step * at as f32;
            self.add(
                action,
                Face::Button(icon, word),
                area(left, height - tall - MARGIN, step - GAP, tall),
            );
        }
    }

    /// In a column below the header.
    pub fn row(&self, at: u8) -> Area {
        let width = (self.size[0] - 2.0 * MARGIN).min(480.0);
        let spare = if self.size[0] < self.size[1] { 0.0 } else { (self.size[1] - 400.0).max(0.0) };
        let top = BELOW_HEADER + spare / 4.0 + f32::from(at) * (TARGET + GAP);
        area((self.size[0] - width) / 2.0, top, width, TARGET)
    }

    /// Puts less and more at the right of the row, and gives the rest of it.
    pub fn stepper(&mut self, row: Area, action: impl Fn(i32) -> Action) -> Area {
        let rest = Area { width: row.width - 2.0 * (TARGET + GAP), ..row };
        for (steps, icon, place) in [(-1, Icon::Less, 0.0), (1, Icon::More, 1.0)] {
            let left = rest.left + rest.width + GAP + place * (TARGET + GAP);
            self.add(action(steps), Face::Icon(icon), Area { left, width: TARGET, ..row });
        }
        rest
    }

    fn result(&mut self, screen: Screen, model: &Model) {
        let (score, time) = (model.score, seconds(model.score.seconds));
        let note = match (screen, score.best_seconds) {
            (Screen::Won, _) if score.is_new_best => format!("{time}, your best"),
            (Screen::Won, _) if score.was_rewound => {
                format!("{time} with a rewind, which sets no best time")
            }
            (Screen::Won, Some(best)) => format!("{time}. Your best is {}", seconds(best)),
            (Screen::Won, None) => time,
            _ => format!("After {time}"),
        };
        let heading = match screen {
            Screen::Won => "You win",
            Screen::Lost => "You lose",
            _ => "The end",
        };
        self.say(heading, &note);
    }

    fn library(&mut self, cards: &[Card], sheet: usize) {
        let [width, height] = self.size;
        let columns = ((width - 2.0 * MARGIN) / 255.0).max(1.0) as usize;
        let card_width = ((width - 2.0 * MARGIN + GAP) / columns as f32 - GAP).min(300.0);
        // Pictures are cropped a little if that makes room for another row.
        let room = height - BELOW_HEADER - TARGET - MARGIN;
        let rows = (room / 190.0).floor().min(cards.len().div_ceil(columns) as f32).max(1.0);
        let card = [card_width, (card_width * 9.0 / 16.0 + CAPTION).min(room / rows - GAP - 0.1)];
        let face = |at: usize| (Action::Open(at), Face::Card(at, cards[at].clone()));
        self.grid(cards.len(), columns, card, sheet, face);
    }

    fn settings(&mut self, model: &Model) {
        self.say("Settings", "");
        let rows = [0, 1, 2, 3].map(|at| self.row(at));
        let meter = self.stepper(rows[0], Action::Volume);
        self.page.meter = Some((meter, f32::from(model.settings.volume) / 100.0));
        let quality = model.settings.tier.as_deref().unwrap_or("Best there is");
        let named = |name: &str, value: &str| Face::Row(name.to_owned(), value.to_owned());
        self.add(
            Action::Fullscreen,
            named("Fullscreen", if model.is_fullscreen { "On" } else { "Off" }),
            rows[1],
        );
        self.add(Action::Quality, named("Quality", quality), rows[2]);
        self.add(Action::Keys, named("Keys", "Change"), rows[3]);
        self.corner(MARGIN, Action::Back, Icon::Left);
    }

    fn keys(&mut self, model: &Model, sheet: usize) {
        self.say("Keys", "");
        let columns = if self.size[0] >= 600.0 { 2 } else { 1 };
        let width = ((self.size[0] - 2.0 * MARGIN + GAP) / columns as f32 - GAP).min(340.0);
        let face = |at: usize| {
            let (control, keys) = &model.bindings[at];
            let keys = Vec::from_iter(keys.iter().map(|key| short_name(key))).join(" / ");
            (
                Action::Bind(at),
                Face::Row(
                    one_line(control),
                    if keys.is_empty() { "None".to_owned() } else { keys },
                ),
            )
        };
        self.grid(model.bindings.len(), columns, [width, TARGET], sheet, face);
        self.add(
            Action::ResetKeys,
            Face::Word("Reset"),
            area(self.size[0] - MARGIN - 88.0, MARGIN, 88.0, TARGET),
        );
        self.corner(MARGIN, Action::Back, Icon::Left);
    }

    /// As many cells as fit below the header, with arrows in the bottom corners to the other sheets.
    fn grid(
        &mut self,
        count: usize,
        columns: usize,
        cell: [f32; 2],
        sheet: usize,
        face: impl Fn(usize) -> (Action, Face),
    ) {
        let ([width, height], step) = (self.size, cell.map(|side| side + GAP));
        let (columns, bottom) = (columns.min(count.max(1)), height - MARGIN - TARGET);
        let room = |bottom: f32| columns * ((bottom - BELOW_HEADER) / step[1]).max(1.0) as usize;
        let each = if count <= room(bottom + TARGET) { count.max(1) } else { room(bottom) };
        let (sheets, left) =
            (count.div_ceil(each).max(1), (width - step[0] * columns as f32 + GAP) / 2.0);
        let sheet = sheet.min(sheets - 1);
        let spare = bottom - BELOW_HEADER - count.min(each).div_ceil(columns) as f32 * step[1];
        let top = BELOW_HEADER + (0.4 * spare).max(0.0);
        for (place, at) in (sheet * each..count).take(each).enumerate() {
            let ((action, face), [column, row]) =
                (face(at), [place % columns, place / columns].map(|at| at as f32));
            self.add(
                action,
                face,
                area(left + column * step[0], top + row * step[1], cell[0], cell[1]),
            );
        }
        if sheet > 0 {
            self.add(
                Action::Turn(sheet - 1),
                Face::Icon(Icon::Left),
                area(MARGIN, bottom, TARGET, TARGET),
            );
        }
        if sheet + 1 < sheets {
            self.add(
                Action::Turn(sheet + 1),
                Face::Icon(Icon::Right),
                area(width - MARGIN - TARGET, bottom, TARGET, TARGET),
            );
        }
    }
}
