//! The card that shows how a bake is getting on.

use std::time::Duration;

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, TextureId, pos2, vec2};
use indicatif::HumanDuration;

use super::hud::{DIM_TEXT, PANEL};
use super::live::BakeStatus;

const WIDTH: f32 = 176.0;
const MARGIN: f32 = 8.0;
const BAR: Color32 = Color32::from_rgb(110, 230, 200);

pub(super) fn paint(
    painter: &Painter,
    top_right: Pos2,
    status: BakeStatus,
    picture: Option<TextureId>,
) {
    let (heading, detail, share) = match status {
        BakeStatus::Preparing => {
            ("Baking the frames".to_owned(), "You can play meanwhile".to_owned(), 0.0)
        }
        BakeStatus::Baking { done, total, seconds_left } => {
            let left = HumanDuration(Duration::from_secs(seconds_left.max(1)));
            (
                format!("Baked {done} of {total}"),
                format!("About {left} left"),
                done as f32 / total as f32,
            )
        }
        BakeStatus::Finished => return,
        BakeStatus::Failed => {
            ("The bake has stopped".to_owned(), "The terminal says why".to_owned(), 0.0)
        }
    };
    let picture_height = if picture.is_some() { WIDTH * 9.0 / 16.0 + MARGIN } else { 0.0 };
    let card = Align2::RIGHT_TOP
        .anchor_size(top_right, vec2(WIDTH, picture_height + 44.0) + vec2(2.0, 2.0) * MARGIN);
    painter.rect_filled(card, 10, PANEL);
    let inside = card.shrink(MARGIN);
    if let Some(picture) = picture {
        let whole = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
        painter.image(
            picture,
            inside.with_max_y(inside.top() + picture_height - MARGIN),
            whole,
            Color32::WHITE,
        );
    }
    let top = inside.min + vec2(0.0, picture_height);
    painter.text(top, Align2::LEFT_TOP, heading, FontId::proportional(14.0), Color32::WHITE);
    for (share, colour) in [(1.0, Color32::from_gray(70)), (share, BAR)] {
        painter.rect_filled(
            Rect::from_min_size(top + vec2(0.0, 21.0), vec2(share * WIDTH, 4.0)),
            2,
            colour,
        );
    }
    painter.text(
        top + vec2(0.0, 30.0),
        Align2::LEFT_TOP,
        detail,
        FontId::proportional(12.0),
        DIM_TEXT,
    );
}
