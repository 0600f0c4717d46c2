//! What is drawn over the picture: the first hint, on-screen buttons, the menu and marks.

use egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, Vec2, pos2, vec2,
};

use super::bake_card;
use super::live::BakeStatus;
use super::menu::{self, Action};
use crate::pack::{Outcome, Pack, State};
use crate::play::bindings::{self, Direction};
use crate::play::layout::{Area, Layout};
use crate::play::session::Phase;
use crate::text::{counted, one_line};

pub(super) const PANEL: Color32 = Color32::from_black_alpha(170);
const HELD: Color32 = Color32::from_rgba_premultiplied(40, 110, 190, 220);
const ALARM: Color32 = Color32::from_rgb(200, 40, 40);
pub(super) const DIM_TEXT: Color32 = Color32::from_gray(200);
const EDGE: Color32 = Color32::from_rgba_premultiplied(110, 110, 110, 110);

/// All that the overlay depends on. It is painted again only when this changes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Hud {
    pub size: [u32; 2],
    pub scale: f32,
    pub phase: Phase,
    /// The on-screen button that is down.
    pub held: Option<usize>,
    pub uses_pointer: bool,
    pub mark: Option<Mark>,
    /// With its latest picture.
    pub bake: Option<(BakeStatus, Option<egui::TextureId>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    NotRendered(State),
    /// With the count so far.
    Corrupt(u64),
    Live,
}

impl Hud {
    pub(super) fn paint(&self, painter: &Painter, pack: &Pack, layout: &Layout) {
        let screen = Rect::from_min_size(
            Pos2::ZERO,
            vec2(self.size[0] as f32, self.size[1] as f32) / self.scale,
        );
        let has_bar = matches!(self.phase, Phase::Paused | Phase::Ended(_));
        if has_bar {
            self.paint_bar(painter, screen);
        } else {
            self.paint_controls(painter, screen, pack, layout);
        }
        let corner = pos2(12.0, 12.0 + if has_bar { menu::BAR_HEIGHT } else { 0.0 });
        match self.mark {
            Some(Mark::NotRendered(state)) => {
                let text =
                    format!("No frame for {}", one_line(&pack.name(state).unwrap_or_default()));
                pill(painter, corner, Align2::LEFT_TOP, &text, PANEL);
            }
            Some(Mark::Corrupt(count)) => pill(
                painter,
                corner,
                Align2::LEFT_TOP,
                &counted(count.max(1), "corrupt frame"),
                ALARM,
            ),
            Some(Mark::Live) => pill(painter, corner, Align2::LEFT_TOP, "Drawn live", PANEL),
            None => {}
        }
        if let Some((status, picture)) = self.bake {
            bake_card::paint(painter, pos2(screen.right() - 12.0, corner.y), status, picture);
        }
    }

    fn paint_controls(&self, painter: &Painter, screen: Rect, pack: &Pack, layout: &Layout) {
        let keys = bindings::keys(pack.manifest());
        let key_names = |control: usize| {
            keys[control]
                .iter()
                .map(|key| bindings::short_name(key))
                .collect::<Vec<_>>()
                .join(" / ")
        };
        let waiting = self.phase == Phase::Waiting;
        match layout {
            Layout::Halves { left, right, .. } if waiting => {
                for (control, direction, share) in
                    [(*left, Direction::Left, 0.14), (*right, Direction::Right, 0.86)]
                {
                    let area = Rect::from_center_size(
                        pos2(screen.width() * share, screen.bottom() - 44.0),
                        vec2(84.0, 56.0),
                    );
                    button(painter, area, Face::Arrow(direction), &key_names(control), PANEL);
                }
            }
            Layout::Halves { .. } => {}
            Layout::Buttons(buttons) => {
                for &(control, area) in buttons {
                    let name = &pack.controls()[control];
                    let face = match (pack.manifest().labels.get(name), Direction::of(name)) {
                        (None, Some(direction)) => Face::Arrow(direction),
                        (label, _) => Face::Word(label.unwrap_or(name)),
                    };
                    button(
                        painter,
                        rect(area),
                        face,
                        &key_names(control),
                        if self.held == Some(control) { HELD } else { PANEL },
                    );
                }
            }
        }
        if waiting {
            let hint = "Press a key, click or touch to start. Esc pauses.";
            match layout {
                Layout::Halves { .. } if screen.width() >= 600.0 => pill(
                    painter,
                    screen.center_bottom() - vec2(0.0, 10.0),
                    Align2::CENTER_BOTTOM,
                    hint,
                    PANEL,
                ),
                _ => pill(
                    painter,
                    screen.center_top() + vec2(0.0, if self.mark.is_some() { 52.0 } else { 12.0 }),
                    Align2::CENTER_TOP,
                    hint,
                    PANEL,
                ),
            }
        }
        for (_, area) in menu::buttons(self.phase, screen.width(), self.uses_pointer) {
            button(painter, rect(area), Face::PauseBars, "", Color32::from_black_alpha(90));
        }
    }

    fn paint_bar(&self, painter: &Painter, screen: Rect) {
        painter.rect_filled(screen.with_max_y(menu::BAR_HEIGHT), 0, PANEL);
        let mut room = screen.width();
        for (action, area) in menu::buttons(self.phase, screen.width(), self.uses_pointer) {
            let (word, key, fill) = match action {
                Action::Pause => ("Resume", "Esc", HELD),
                Action::Restart => {
                    ("Restart", "R", if self.phase == Phase::Paused { PANEL } else { HELD })
                }
                Action::Fullscreen => ("Fullscreen", "F", PANEL),
                Action::Quit => ("Quit", "Q", PANEL),
            };
            button(painter, rect(area), Face::Word(word), key, fill);
            room = area.left;
        }
        let title = match self.phase {
            Phase::Ended(Some(Outcome::Win)) => "You win",
            Phase::Ended(Some(Outcome::Lose)) => "You lose",
            Phase::Ended(None) => "The end",
            _ => "Paused",
        };
        if room > 130.0 {
            painter.text(
                pos2(16.0, menu::BAR_HEIGHT / 2.0),
                Align2::LEFT_CENTER,
                title,
                FontId::proportional(26.0),
                Color32::WHITE,
            );
        } else {
            pill(
                painter,
                pos2(screen.right() - 12.0, menu::BAR_HEIGHT + 12.0),
                Align2::RIGHT_TOP,
                title,
                PANEL,
            );
        }
    }
}

enum Face<'a> {
    Word(&'a str),
    Arrow(Direction),
    PauseBars,
}

fn button(painter: &Painter, area: Rect, face: Face, caption: &str, fill: Color32) {
    painter.rect(area, 10, fill, Stroke::new(1.0, EDGE), StrokeKind::Inside);
    let unit = area.height().min(60.0) / 6.0;
    let centre = area.center() - vec2(0.0, if caption.is_empty() { 0.0 } else { 0.8 * unit });
    match face {
        Face::Word(word) => fitted_text(
            painter,
            centre,
            &one_line(word),
            2.1 * unit,
            area.width() - 10.0,
            Color32::WHITE,
        ),
        Face::Arrow(direction) => {
            let ahead = unit
                * match direction {
                    Direction::Left => Vec2::LEFT,
                    Direction::Right => Vec2::RIGHT,
                    Direction::Up => Vec2::UP,
                    Direction::Down => Vec2::DOWN,
                };
            let corners = vec![
                centre + ahead,
                centre - 0.8 * ahead - ahead.rot90(),
                centre - 0.8 * ahead + ahead.rot90(),
            ];
            painter.add(Shape::convex_polygon(corners, Color32::WHITE, Stroke::NONE));
        }
        Face::PauseBars => {
            for side in [-0.7, 0.7] {
                painter.rect_filled(
                    Rect::from_center_size(centre + vec2(side * unit, 0.0), vec2(0.7, 2.4) * unit),
                    1,
                    Color32::WHITE,
                );
            }
        }
    }
    fitted_text(
        painter,
        area.center() + vec2(0.0, 1.6 * unit),
        caption,
        1.4 * unit,
        area.width() - 8.0,
        DIM_TEXT,
    );
}

/// Centred, and made smaller if it would be wider than `room`.
fn fitted_text(painter: &Painter, centre: Pos2, text: &str, size: f32, room: f32, colour: Color32) {
    let size = size.max(4.0);
    let width =
        painter.layout_no_wrap(text.to_owned(), FontId::proportional(size), colour).size().x;
    let size = (size * (room / width).min(1.0)).floor().max(4.0);
    painter.text(centre, Align2::CENTER_CENTER, text, FontId::proportional(size), colour);
}

fn pill(painter: &Painter, at: Pos2, anchor: Align2, text: &str, fill: Color32) {
    let padding = vec2(12.0, 7.0);
    let text: String = text.chars().take(200).collect();
    let galley = painter.layout(
        text,
        FontId::proportional(15.0),
        Color32::WHITE,
        painter.clip_rect().width() - 48.0,
    );
    let area = anchor.anchor_size(at, galley.size() + 2.0 * padding);
    painter.rect_filled(area, 10, fill);
    painter.galley(area.min + padding, galley, Color32::WHITE);
}

fn rect(area: Area) -> Rect {
    Rect::from_min_size(pos2(area.left, area.top), vec2(area.width, area.height))
}
