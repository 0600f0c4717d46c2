//! The page of each of the player's own screens.

use super::flow::Screen;
use super::model::{Action, Card, Model};
use super::page::{
    BELOW_HEADER, Builder, CAPTION, Face, GAP, Icon, InputMode, MARGIN, Page, Style, TARGET, area,
    seconds,
};
use crate::playback::bindings::short_name;
use crate::playback::layout::Area;
use crate::support::text::one_line;

pub(super) fn page(
    screen: Screen,
    model: &Model,
    size: [f32; 2],
    sheet: usize,
    shows_pause: bool,
) -> Page {
    use Action::*;

    let mut page = Builder::new(size);
    let library = (Library, Icon::Library, model.library_name());
    let quit = (Quit, Icon::Quit, "Quit");
    let settings = (Settings, Icon::Settings, "Settings");
    match screen {
        Screen::Title => {
            let first = model.first_choice();
            let title = model.game.as_ref().map(|game| &*game.title);
            let note = first.map_or("", |(card, _)| &model.cards[card].title);
            page.say(Style::Title, title.unwrap_or("Mutoscope"), note);
            let play = first.map(|(card, goes_on)| {
                (Open(card), Icon::Play, if goes_on { "Continue" } else { "Play" })
            });
            page.buttons(&Vec::from_iter(play.into_iter().chain([library, settings, quit])));
        }
        Screen::Library => {
            let note =
                if model.game.is_some() { "" } else { "Drop a pack on the window to play it" };
            page.say(Style::Menu, model.library_name(), note);
            page.library(&model.cards, sheet);
            page.corner(size[0] - MARGIN - TARGET, Settings, Icon::Settings);
            page.corner(MARGIN, Back, Icon::Left);
        }
        Screen::Loading => {
            let stage = model.loading_stage.as_deref().unwrap_or("Loading");
            page.say(Style::Prompt, &model.title, stage);
            page.corner(MARGIN, Back, Icon::Left);
        }
        Screen::Settings => page.settings(model),
        Screen::Keys => page.keys(model, sheet),
        Screen::KeyChoice => {
            let control = model.bindings.get(model.chosen_control).map_or("", |binding| &binding.0);
            let heading = format!("Press a key for {control}");
            page.say(Style::Prompt, &heading, "Esc leaves it as it is");
            page.corner(MARGIN, Back, Icon::Left);
        }
        Screen::Trouble => {
            page.say(Style::Message, "This game cannot go on", &model.trouble);
            page.buttons(&[(Back, Icon::Left, "Back"), quit]);
        }
        Screen::Ready | Screen::Play | Screen::Countdown if shows_pause => {
            page.corner(size[0] - MARGIN - TARGET, Pause, Icon::Pause)
        }
        Screen::Replay => page.corner(size[0] - MARGIN - TARGET, Back, Icon::Right),
        Screen::Pause => {
            let (heading, note, resume) = match model.unfinished {
                Some(played) => {
                    (&*model.title, format!("You stopped after {}", seconds(played)), "Continue")
                }
                None => ("Paused", model.title.clone(), "Resume"),
            };
            page.say(Style::Paused, heading, &note);
            let restart = (Restart, Icon::Retry, "Restart");
            page.buttons(&[(Resume, Icon::Play, resume), restart, settings, library, quit]);
        }
        Screen::Won | Screen::Lost | Screen::Over => page.result(screen, model),
        _ => {}
    }
    let input = match screen {
        Screen::Ready => InputMode::Waiting,
        Screen::Countdown => InputMode::Countdown,
        Screen::Play => InputMode::Playing,
        Screen::Replay => InputMode::Watching,
        _ => InputMode::Menu,
    };
    let is_result = matches!(screen, Screen::Won | Screen::Lost | Screen::Over);
    Page {
        input,
        settles: is_result,
        is_timed: screen == Screen::Countdown,
        pauses_sound: !is_result && matches!(input, InputMode::Menu | InputMode::Countdown),
        ..page.page
    }
}

impl Builder {
    fn library(&mut self, cards: &[Card], sheet: usize) {
        let [width, height] = self.size;
        let columns = ((width - 2.0 * MARGIN) / 255.0).max(1.0) as usize;
        let card_width = ((width - 2.0 * MARGIN + GAP) / columns as f32 - GAP).min(300.0);
        // Pictures are cropped a little if another row then fits.
        let free_height = height - BELOW_HEADER - TARGET - MARGIN;
        let rows = (free_height / 190.0).floor().min(cards.len().div_ceil(columns) as f32).max(1.0);
        let card =
            [card_width, (card_width * 9.0 / 16.0 + CAPTION).min(free_height / rows - GAP - 0.1)];
        let face = |at: usize| (Action::Open(at), Face::Card(at, cards[at].clone()));
        self.grid(cards.len(), columns, card, sheet, face);
    }

    fn settings(&mut self, model: &Model) {
        self.say(Style::Menu, "Settings", "");
        let rows = [0, 1, 2, 3].map(|at| self.row(at));
        let meter = self.stepper(rows[0], Action::Volume);
        self.page.meter = Some((meter, f32::from(model.settings.volume) / 100.0));
        let quality = model.settings.tier.as_deref().unwrap_or("Best there is");
        let named = |name: &str, value: &str| Face::Row(name.to_owned(), value.to_owned());
        let switch = |name: &str, is_on: bool| named(name, if is_on { "On" } else { "Off" });
        self.add(Action::Fullscreen, switch("Fullscreen", model.is_fullscreen), rows[1]);
        self.add(Action::Quality, named("Quality", quality), rows[2]);
        // Keys and subtitles share a row, because the smallest window fits only four rows.
        let half = Area { width: (rows[3].width - GAP) / 2.0, ..rows[3] };
        self.add(Action::Keys, named("Keys", "Change"), half);
        let half = Area { left: half.left + half.width + GAP, ..half };
        self.add(Action::Subtitles, switch("Subtitles", model.settings.subtitles), half);
        self.corner(MARGIN, Action::Back, Icon::Left);
    }

    fn keys(&mut self, model: &Model, sheet: usize) {
        self.say(Style::Menu, "Keys", "");
        let columns = if self.size[0] >= 600.0 { 2 } else { 1 };
        let width = ((self.size[0] - 2.0 * MARGIN + GAP) / columns as f32 - GAP).min(340.0);
        let face = |at: usize| {
            let (control, keys) = &model.bindings[at];
            let keys = Vec::from_iter(keys.iter().map(|key| short_name(key))).join(" / ");
            let keys = if keys.is_empty() { "None".to_owned() } else { keys };
            (Action::Bind(at), Face::Row(one_line(control), keys))
        };
        self.grid(model.bindings.len(), columns, [width, TARGET], sheet, face);
        let place = area(self.size[0] - MARGIN - 88.0, MARGIN, 88.0, TARGET);
        self.add(Action::ResetKeys, Face::Word("Reset"), place);
        self.corner(MARGIN, Action::Back, Icon::Left);
    }

    /// Adds the cells that fit below the header, with arrows in the bottom corners to the other sheets.
    fn grid(
        &mut self,
        count: usize,
        columns: usize,
        cell: [f32; 2],
        sheet: usize,
        face: impl Fn(usize) -> (Action, Face),
    ) {
        let [width, height] = self.size;
        let step = cell.map(|side| side + GAP);
        let columns = columns.min(count.max(1));
        let bottom = height - MARGIN - TARGET;
        let capacity =
            |bottom: f32| columns * ((bottom - BELOW_HEADER) / step[1]).max(1.0) as usize;
        let each = if count <= capacity(bottom + TARGET) { count.max(1) } else { capacity(bottom) };
        let sheets = count.div_ceil(each).max(1);
        let left = (width - step[0] * columns as f32 + GAP) / 2.0;
        let sheet = sheet.min(sheets - 1);
        let spare = bottom - BELOW_HEADER - count.min(each).div_ceil(columns) as f32 * step[1];
        let top = BELOW_HEADER + (0.4 * spare).max(0.0);
        for (place, at) in (sheet * each..count).take(each).enumerate() {
            let (action, face) = face(at);
            let [column, row] = [place % columns, place / columns].map(|at| at as f32);
            let place = area(left + column * step[0], top + row * step[1], cell[0], cell[1]);
            self.add(action, face, place);
        }
        if sheet > 0 {
            let place = area(MARGIN, bottom, TARGET, TARGET);
            self.add(Action::Turn(sheet - 1), Face::Icon(Icon::Left), place);
        }
        if sheet + 1 < sheets {
            let place = area(width - MARGIN - TARGET, bottom, TARGET, TARGET);
            self.add(Action::Turn(sheet + 1), Face::Icon(Icon::Right), place);
        }
    }
}
