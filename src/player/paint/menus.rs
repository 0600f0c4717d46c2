//! Paints the screens: the backdrop, a page's heading and items, a notice and the fade.

use egui::{Align2, Color32, CornerRadius, Painter, Rect, Stroke, StrokeKind, pos2, vec2};

use super::hud::{Texture, Textures};
use super::theme::{self, ACCENT, DIM_TEXT, EDGE, GOLD, INK, PANEL, ROUNDING, label};
use crate::player::profile::Best;
use crate::player::screens::page::{self, CAPTION, Face, Item, MARGIN, Style, TARGET};
use crate::player::screens::{Card, LevelState, Screens};
use crate::support::text::one_line;

pub(crate) fn backdrop(painter: &Painter, whole: Rect, screens: &Screens, textures: &Textures) {
    if let Some(picture) = textures.get(&Texture::Backdrop).filter(|_| !screens.has_activity()) {
        theme::cover(painter, whole, 0, picture);
    }
}

pub(crate) fn notice_and_fade(painter: &Painter, whole: Rect, screens: &Screens) {
    let notice = &screens.model().notice;
    if !notice.is_empty() {
        let at = whole.center_bottom() - vec2(0.0, 140.0);
        let max_width = whole.width() - 48.0;
        theme::pill(painter, at, Align2::CENTER_BOTTOM, &one_line(notice), max_width, PANEL);
    }
    if screens.darkness() > 0.0 {
        painter.rect_filled(whole, 0, Color32::BLACK.gamma_multiply(screens.darkness()));
    }
}

pub(crate) fn page(painter: &Painter, whole: Rect, screens: &Screens, textures: &Textures) {
    heading(painter, whole, screens, textures);
    let page = screens.page();
    if let Some((area, share)) = page.meter {
        let area = theme::rect(area);
        painter.rect(area, ROUNDING, PANEL, Stroke::new(1.0, EDGE), StrokeKind::Inside);
        let at = area.left_center() + vec2(18.0, 0.0);
        label(painter, at, Align2::LEFT_CENTER, "Volume", [19.0, 80.0], Color32::WHITE);
        let bar =
            area.shrink2(vec2(18.0, area.height() / 2.0 - 3.0)).with_min_x(area.left() + 104.0);
        theme::bar(painter, bar, share);
    }
    for (area, name, value) in &page.readings {
        let area = theme::rect(*area);
        painter.rect(area, ROUNDING, PANEL, Stroke::new(1.0, EDGE), StrokeKind::Inside);
        row(painter, area, [name, value], [Color32::WHITE, ACCENT]);
    }
    for (at, item) in page.items.iter().enumerate() {
        // The focus is hidden during a run, since keys then steer.
        let has_focus = at == screens.focus() && !screens.is_steering() && !screens.is_running();
        self::item(painter, item, has_focus || screens.is_pressed(at), textures);
    }
}

fn heading(painter: &Painter, whole: Rect, screens: &Screens, textures: &Textures) {
    let page = screens.page();
    let max_width = whole.width() - 2.0 * MARGIN;
    let line = |height: f32, text: &str, size: f32, max_width: f32, colour| {
        let at = pos2(whole.center().x, height);
        label(painter, at, Align2::CENTER_CENTER, text, [size, max_width], colour)
    };
    let shade_edges = |top: f32| {
        theme::gradient(painter, whole.with_max_y(top * whole.height()), [0.85, 0.0]);
        theme::gradient(painter, whole.with_min_y(0.72 * whole.height()), [0.0, 0.6]);
    };
    match page.style {
        Style::Title => {
            shade_edges(0.62);
            let size = (0.17 * whole.size().min_elem()).min(max_width / 5.6);
            line(0.2 * whole.height(), &page.heading, size, max_width, Color32::WHITE);
            if let Some(icon) = textures.get(&Texture::Icon) {
                let centre = pos2(whole.center().x, 0.2 * whole.height() + 1.65 * size);
                let shape = icon.resolution_vec2() / icon.resolution_vec2().max_elem();
                let area = Rect::from_center_size(centre, 1.4 * size * shape);
                // The icon gets a border, since it may be cut from the very picture that it lies on.
                painter.rect_filled(area.expand(0.07 * size), 0.3 * size, PANEL);
                theme::cover(painter, area, 0.23 * size, icon);
            }
            if let Some(play) = page.items.first().filter(|_| !page.note.is_empty()) {
                let at = pos2(whole.center().x, play.area.top - 10.0);
                theme::pill(painter, at, Align2::CENTER_BOTTOM, &page.note, max_width, PANEL);
            }
        }
        Style::Victory | Style::Defeat => result(painter, whole, page),
        Style::Paused => {
            shade_edges(0.4);
            let size = 0.11 * whole.size().min_elem();
            let middle = 0.03 * whole.height() + 0.55 * size;
            line(middle, &page.heading, size, max_width, Color32::WHITE);
            line(middle + 0.85 * size, &page.note, 0.2 * size + 9.0, max_width, Color32::WHITE);
        }
        Style::Menu => {
            theme::gradient(painter, whole, [0.82, 0.6]);
            let middle = MARGIN + TARGET / 2.0 - 2.0;
            line(middle, &page.heading, 32.0, max_width - 200.0, Color32::WHITE);
            let middle = whole.bottom() - MARGIN - TARGET / 2.0;
            line(middle, &page.note, 15.0, max_width - 2.0 * TARGET - 16.0, DIM_TEXT);
        }
        Style::Prompt => {
            theme::gradient(painter, whole, [0.85, 0.75]);
            line(whole.center().y - 20.0, &page.heading, 38.0, max_width, Color32::WHITE);
            line(whole.center().y + 24.0, &page.note, 19.0, max_width, ACCENT);
        }
        Style::Message => {
            theme::gradient(painter, whole, [0.9, 0.8]);
            line(0.14 * whole.height(), &page.heading, 34.0, max_width, GOLD);
            let at = pos2(whole.center().x, 0.14 * whole.height() + 34.0);
            theme::pill(painter, at, Align2::CENTER_TOP, &page.note, max_width.min(700.0), PANEL);
        }
        Style::Bare => {}
    }
}

/// Paints a run's result on a panel within the top quarter, so that the rest of the picture stays clear.
fn result(painter: &Painter, whole: Rect, page: &page::Page) {
    let unit = whole.size().min_elem() / 360.0;
    let max_width = whole.width() - 2.0 * MARGIN - 36.0;
    let colour = if page.style == Style::Victory { GOLD } else { Color32::WHITE };
    let notes = page.note.lines().map(|note| (note, 12.0 + 2.0 * unit, Color32::WHITE));
    let lines = Vec::from_iter([(&*page.heading, 28.0 * unit, colour)].into_iter().chain(notes));
    let widest = lines.iter().map(|(text, size, _)| theme::width(text, *size)).fold(0.0, f32::max);
    let height = lines.iter().map(|(_, size, _)| 1.22 * size).sum::<f32>();
    let mut at = whole.center_top() + vec2(0.0, 7.0 * unit);
    let panel =
        Align2::CENTER_TOP.anchor_size(at, vec2(widest.min(max_width) + 36.0, height + 12.0));
    painter.rect(panel, ROUNDING, PANEL, Stroke::new(1.0, EDGE), StrokeKind::Inside);
    for (text, size, colour) in lines {
        label(painter, at + vec2(0.0, 5.0), Align2::CENTER_TOP, text, [size, max_width], colour);
        at.y += 1.22 * size;
    }
}

fn item(painter: &Painter, item: &Item, is_lit: bool, textures: &Textures) {
    let area = theme::rect(item.area);
    let is_filled = is_lit && !matches!(item.face, Face::Card(..));
    let (fill, ink, value) =
        if is_filled { (ACCENT, INK, INK) } else { (PANEL, Color32::WHITE, ACCENT) };
    let is_faint = item.face == Face::Icon(page::Icon::Pause) && !is_lit;
    let fill = if is_faint { fill.gamma_multiply(0.5) } else { fill };
    painter.rect(area, ROUNDING, fill, Stroke::new(1.0, EDGE), StrokeKind::Inside);
    let centred = |at, text: &str, size: f32, padding: f32| {
        label(painter, at, Align2::CENTER_CENTER, text, [size, area.width() - padding], ink)
    };
    match &item.face {
        Face::Icon(icon) => theme::icon(painter, *icon, area.center(), 11.0, ink),
        Face::Button(icon, word) => {
            let at = area.center() - vec2(0.0, 0.16 * area.height());
            theme::icon(painter, *icon, at, 0.15 * area.height(), ink);
            centred(area.center() + vec2(0.0, 0.24 * area.height()), word, 17.0, 10.0);
        }
        Face::Word(word) => centred(area.center(), word, 18.0, 10.0),
        Face::Letter(' ') => centred(area.center(), "space", 22.0, 14.0),
        Face::Letter(letter) => centred(area.center(), &letter.to_string(), 22.0, 14.0),
        Face::Row(name, setting) => row(painter, area, [name, setting], [ink, value]),
        Face::Card(at, card) => {
            self::card(painter, area, card, textures.get(&Texture::Card(*at)));
            if is_lit {
                painter.rect_stroke(area, ROUNDING, Stroke::new(3.0, ACCENT), StrokeKind::Inside);
            }
        }
    }
}

/// Paints a name and a value, which share the width in proportion to their lengths.
fn row(painter: &Painter, area: Rect, [name, value]: [&str; 2], colours: [Color32; 2]) {
    let inside = area.shrink2(vec2(18.0, 0.0));
    let lengths = [name, value].map(|text| text.chars().count() as f32 + 1.0);
    let share = (lengths[0] / (lengths[0] + lengths[1])).clamp(0.15, 0.75);
    let max_width = |share: f32| [19.0, share * inside.width() - 4.0];
    label(painter, inside.left_center(), Align2::LEFT_CENTER, name, max_width(share), colours[0]);
    let size = max_width(1.0 - share);
    label(painter, inside.right_center(), Align2::RIGHT_CENTER, value, size, colours[1]);
}

fn card(painter: &Painter, area: Rect, card: &Card, picture: Option<&egui::TextureHandle>) {
    let (top, caption) = area.split_top_bottom_at_y(area.bottom() - CAPTION);
    let rounding = CornerRadius { nw: ROUNDING, ne: ROUNDING, sw: 0, se: 0 };
    match picture {
        Some(picture) => theme::cover(painter, top, rounding, picture),
        None => theme::icon(painter, page::Icon::Watch, top.center(), 20.0, EDGE),
    }
    if card.level == Some(LevelState::Locked) {
        painter.rect_filled(top, rounding, INK.gamma_multiply(0.85));
        theme::icon(painter, page::Icon::Lock, top.center(), 20.0, DIM_TEXT);
    }
    let caption = caption.shrink2(vec2(14.0, 9.0));
    let size = [19.0, caption.width()];
    let text = &one_line(&card.title);
    label(painter, caption.left_top(), Align2::LEFT_TOP, text, size, Color32::WHITE);
    let score = |best: Best| best.score.map_or(String::new(), |score| format!(", score {score}"));
    let (note, colour) = match (card.blurb, card.coverage, card.level, card.best) {
        (Some(blurb), ..) => (blurb.to_owned(), DIM_TEXT),
        (_, None, ..) => ("Cannot be opened".to_owned(), GOLD),
        (.., Some(LevelState::Locked), _) => ("Locked".to_owned(), DIM_TEXT),
        (.., Some(best)) => (format!("Best {}{}", page::seconds(best.seconds), score(best)), GOLD),
        (.., Some(LevelState::Won), _) => ("Won".to_owned(), GOLD),
        _ => ("Not won yet".to_owned(), DIM_TEXT),
    };
    let aside = match card.coverage.filter(|_| card.blurb.is_none() && card.level.is_none()) {
        _ if card.is_unfinished => Some(("Continue".to_owned(), ACCENT)),
        share => share.map(|share| (format!("{}% rendered", (share * 100.0).floor()), DIM_TEXT)),
    };
    let share = if aside.is_some() { 0.6 } else { 1.0 };
    let size = [14.0, share * caption.width()];
    label(painter, caption.left_bottom(), Align2::LEFT_BOTTOM, &note, size, colour);
    if let Some((aside, colour)) = aside {
        let size = [14.0, 0.38 * caption.width()];
        label(painter, caption.right_bottom(), Align2::RIGHT_BOTTOM, &aside, size, colour);
    }
}
