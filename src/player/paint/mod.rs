//! Paints the screens over the picture.

mod compare;
mod game;
mod menus;
mod theme;

use std::collections::HashMap;

pub(super) use compare::plots_height;
use egui::{Align2, Color32, Painter, Pos2, Rect, TextureHandle, vec2};
pub(super) use game::{Hud, Mark};

use super::driver::Seat;
use crate::player::screens::Screens;
use crate::support::text::one_line;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Picture {
    /// Behind the menus.
    Backdrop,
    Card(usize),
    /// The frame that a bake made last.
    Baked,
}

type Pictures = HashMap<Picture, TextureHandle>;

pub(super) fn all(
    painter: &Painter,
    size: [f32; 2],
    screens: &Screens,
    seat: &Seat,
    pictures: &Pictures,
) {
    let whole = Rect::from_min_size(Pos2::ZERO, size.into());
    if !screens.is_in_game() {
        pictures
            .get(&Picture::Backdrop)
            .into_iter()
            .for_each(|picture| theme::cover(painter, whole, 0, picture));
    }
    if let Some(comparer) = seat.comparer.as_ref() {
        compare::paint(painter, whole, screens, comparer);
    }
    menus::paint(painter, whole, screens, pictures);
    if let Some(player) = seat.player.as_ref().filter(|_| screens.is_in_game()) {
        game::paint(painter, whole, screens, player, pictures);
    }
    let notice = &screens.model().notice;
    if !notice.is_empty() {
        theme::pill(
            painter,
            whole.center_bottom() - vec2(0.0, 140.0),
            Align2::CENTER_BOTTOM,
            &one_line(notice),
            size[0] - 48.0,
            theme::PANEL,
        );
    }
    if screens.darkness() > 0.0 {
        painter.rect_filled(whole, 0, Color32::BLACK.gamma_multiply(screens.darkness()));
    }
}
