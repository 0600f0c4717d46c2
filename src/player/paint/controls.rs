//! Paints where to touch for each control, and the hint that says how to start a run.

use egui::{Align2, Color32, Painter, Rect, Stroke, StrokeKind, Vec2, pos2, vec2};

use super::hud::Hud;
use super::text::pill_size;
use super::theme::{self, ACCENT, DIM_TEXT, EDGE, INK, PANEL, ROUNDING, label, pill};
use crate::pack::{Chords, Pack};
use crate::playback::bindings::{self, Direction};
use crate::playback::layout::{Area, Layout};
use crate::playback::overlay::key_name;
use crate::player::input::controls::Controls;
use crate::player::input::gamepad::Pad;
use crate::player::screens::page::{InputMode, MARGIN, TARGET};
use crate::player::screens::{Device, Screens};
use crate::support::text::one_line;

/// The sentence that says how to start, and where its panel lies.
struct Hint {
    text: String,
    area: Area,
}

/// Returns the areas of the window that buttons and the hint cover, and that text must avoid.
pub(crate) fn taken_areas(
    window: Area,
    screens: &Screens,
    controls: &Controls,
    hides_buttons: bool,
) -> Vec<Area> {
    let hint = hint(window, screens, controls, hides_buttons).map(|hint| hint.area);
    let buttons = controls.layout.buttons().iter().map(|(_, area)| *area);
    let buttons = buttons.filter(|_| screens.is_steering() && !hides_buttons);
    screens.page().items.iter().map(|item| item.area).chain(buttons).chain(hint).collect()
}

/// Shows where to touch for each control, and how to start a run that is waiting.
pub(crate) fn touch_targets(
    painter: &Painter,
    whole: Rect,
    screens: &Screens,
    controls: &Controls,
    Hud { held, hides_buttons, .. }: Hud,
) {
    let Controls { pack, layout, .. } = controls;
    let key_names = key_names(screens, controls);
    let chords = Chords::of(pack.controls());
    let is_held = |control| held.is_some_and(|held| chords.holds(held, control));
    let is_finger = screens.device() == Device::Finger;
    let mut swipes = [None; 2];
    // Rings under the two thumbs show where to touch.
    if let Layout::Halves { halves, buttons, .. } = layout {
        swipes = halves.swipes;
        let corners = halves.corners(whole.size().into());
        for (at, side) in [-1.0, 1.0].into_iter().enumerate() {
            let control = halves.sides[at];
            let keys = &key_names[control];
            if !buttons.is_empty() {
                let square = theme::rect(corners[at][0]);
                let keys = if is_finger { "" } else { keys };
                ring(painter, square, side, keys, is_held(control));
            } else if !screens.is_running() && pack.story().is_none() {
                let x = whole.center().x
                    + side * (whole.width() / 2.0 - 78.0).min(0.36 * whole.width());
                let centre = pos2(x, whole.bottom() - 0.06 * whole.height() - 56.0);
                ring(painter, Rect::from_center_size(centre, Vec2::splat(80.0)), side, keys, false);
                painter.circle_stroke(centre, 49.0, Stroke::new(1.5, ACCENT.gamma_multiply(0.5)));
            }
        }
    }
    for &(control, area) in layout.buttons().iter().filter(|_| !hides_buttons) {
        let swipe = swipes.iter().position(|swipe| *swipe == Some(control)).filter(|_| is_finger);
        let note = swipe.map_or(key_names[control].as_str(), |way| ["↑", "↓"][way]);
        button(painter, theme::rect(area), pack, control, note, is_held(control));
    }
    let window = Area::whole(whole.size().into());
    if let Some(Hint { text, area }) = hint(window, screens, controls, hides_buttons) {
        let at = pos2(whole.center().x, area.top);
        pill(painter, at, Align2::CENTER_TOP, &text, window.width - 2.0 * MARGIN, PANEL);
    }
}

/// Paints the mark of a half, in a square. `side` is -1 for the left half and 1 for the right.
fn ring(painter: &Painter, square: Rect, side: f32, keys: &str, is_held: bool) {
    let scale = square.width() / 80.0;
    let fill = if is_held { ACCENT } else { PANEL };
    let ink = if is_held { INK } else { Color32::WHITE };
    painter.circle(square.center(), 40.0 * scale, fill, Stroke::new(2.5, ACCENT));
    let at = square.center() - vec2(0.0, if keys.is_empty() { 0.0 } else { 9.0 * scale });
    theme::arrow(painter, at, vec2(12.0 * scale * side, 0.0), ink);
    let at = square.center() + vec2(0.0, 17.0 * scale);
    let ink = if is_held { INK } else { DIM_TEXT };
    label(painter, at, Align2::CENTER_CENTER, keys, [13.0 * scale, 62.0 * scale], ink);
}

/// Paints a control's button, with a `note` of its keys or its swipe.
fn button(painter: &Painter, area: Rect, pack: &Pack, control: usize, note: &str, is_held: bool) {
    let name = &pack.controls()[control];
    let fill = if is_held { ACCENT } else { PANEL };
    let ink = if is_held { INK } else { Color32::WHITE };
    painter.rect(area, ROUNDING, fill, Stroke::new(1.0, EDGE), StrokeKind::Inside);
    let unit = area.height().min(60.0) / 6.0;
    let centre = area.center() - vec2(0.0, 0.8 * unit);
    match (pack.manifest().labels.get(name), Direction::of(name)) {
        (None, Some(direction)) => {
            let ways = [Vec2::LEFT, Vec2::RIGHT, Vec2::UP, Vec2::DOWN];
            theme::arrow(painter, centre, unit * ways[direction as usize], ink);
        }
        (word, _) => {
            let text = &one_line(word.unwrap_or(name));
            let size = [2.1 * unit, area.width() - 10.0];
            label(painter, centre, Align2::CENTER_CENTER, text, size, ink);
        }
    }
    let at = area.center() + vec2(0.0, 1.6 * unit);
    label(painter, at, Align2::CENTER_CENTER, note, [1.4 * unit, area.width() - 8.0], ink);
}

/// Names each control's gamepad button if a gamepad was used last, and otherwise all its keys.
fn key_names(screens: &Screens, Controls { pack, .. }: &Controls) -> Vec<String> {
    if screens.device() == Device::Gamepad {
        return Pad::names(pack.controls());
    }
    let model = screens.model();
    let list = |keys: &Vec<String>| {
        Vec::from_iter(keys.iter().map(|key| key_name(key, &model.words))).join(" / ")
    };
    bindings::keys(pack.manifest(), &model.settings.keys).iter().map(list).collect()
}

/// Returns None unless the run is waiting for its first press.
fn hint(window: Area, screens: &Screens, controls: &Controls, hides_buttons: bool) -> Option<Hint> {
    if screens.page().input != InputMode::Waiting {
        return None;
    }
    let Controls { pack, layout, .. } = controls;
    let words = &screens.model().words;
    let for_device = |[by_touch, by_key, by_pad]: [&'static str; 3]| match screens.device() {
        Device::Finger => by_touch,
        Device::Keyboard => by_key,
        Device::Gamepad => by_pad,
    };
    // In a story, the press that starts does nothing else.
    let is_game = pack.story().is_none();
    let text = match *layout {
        Layout::Anywhere(control) if is_game => {
            let name = &pack.controls()[control];
            let label = one_line(pack.manifest().labels.get(name).unwrap_or(name));
            let key = key_names(screens, controls).swap_remove(control);
            let by_key = if key.is_empty() { "act_by_mouse" } else { "act_by_key" };
            let phrase = for_device(["act_by_touch", by_key, by_key]);
            words.say(phrase, &[("key", &key), ("control", &label)])
        }
        Layout::Halves { .. } if is_game => {
            words.get(for_device(["steer_by_touch", "steer_by_key", "steer_by_pad"])).to_owned()
        }
        _ => words.get(for_device(["start_by_touch", "start_by_key", "start_by_pad"])).to_owned(),
    };
    let [width, height] = pill_size(&text, window.width - 2.0 * MARGIN).into();
    let tops = layout.buttons().iter().filter(|_| !hides_buttons).map(|(_, area)| area.top);
    let bottom = match layout {
        // In a narrow window, the hint lies above the rings for the thumbs.
        Layout::Halves { buttons, .. } if is_game && buttons.is_empty() && window.width < 600.0 => {
            0.94 * window.height - 120.0
        }
        _ => tops.fold(window.height, f32::min) - 10.0,
    };
    let top = (bottom - height).max(TARGET + 2.0 * MARGIN);
    Some(Hint { text, area: Area { left: (window.width - width) / 2.0, top, width, height } })
}
