//! Paints the screens over the picture.

mod game;
mod menus;
mod theme;

use std::collections::HashMap;

use egui::{Align2, Color32, Painter, Pos2, Rect, TextureHandle, vec2};
pub(super) use game::{Hud, Mark};

use super::player::Player;
use crate::screens::Screens;
use crate::text::one_line;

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
    player: Option<&Player>,
    pictures: &Pictures,
) {
    let whole = Rect::from_min_size(Pos2::ZERO, size.into());
    if !screens.is_in_game() {
        pictures
            .get(&Picture::Backdrop)
            .into_iter()
            .for_each(|picture| theme::cover(painter, whole, 0, picture));
    }
    menus::paint(painter, whole, screens, pictures);
    if let Some(player) = player.filter(|_| screens.is_in_game()) {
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
