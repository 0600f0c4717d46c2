//! Paints what belongs to a state's picture, and so lies under any menu: tallies, text and prompts.

use std::cell::RefCell;
use std::collections::HashMap;

use egui::{Color32, ColorImage, Painter, Pos2, Rect, TextureHandle, TextureOptions, pos2};

use super::theme;
use crate::pack::{CARD_COLOUR, FrameRate, Pack};
use crate::playback::layout::{Area, Framing, PlacedPrompt};
use crate::playback::overlay::{self, Arranger, LEAST_EM, Panel, Placed, Surroundings};
use crate::playback::rules::Tallies;
use crate::playback::session::Session;
use crate::support::typeset::FONTS;

/// The window that a state's overlay is painted in. Its areas are in points.
pub(crate) struct OverlayPlace<'a> {
    pub window: Area,
    pub framing: Framing,
    /// The area along whose top the tallies lie.
    pub corner: Area,
    /// The buttons and hints that nothing may cover.
    pub taken: &'a [Area],
    /// The name of each control's key or gamepad button. There are none for a user of touch.
    pub keys: &'a [String],
    pub has_subtitles: bool,
    pub shows_choices: bool,
    pub shows_notes: bool,
}

/// Paints panels, and caches their textures. Its methods take areas in points.
pub(crate) struct PicturePainter {
    rate: FrameRate,
    /// Each panel's texture, with the number of the last repaint that used it.
    panels: RefCell<HashMap<Panel, (Option<TextureHandle>, u64)>>,
    arranger: RefCell<Arranger>,
    /// The prompts as they were last painted, in points.
    prompts: RefCell<Vec<PlacedPrompt>>,
}

impl PicturePainter {
    pub(crate) fn new(pack: &Pack) -> Self {
        Self {
            rate: pack.frame_rate(),
            panels: RefCell::default(),
            arranger: RefCell::default(),
            prompts: RefCell::default(),
        }
    }

    pub(crate) fn forget_device(&mut self) {
        self.panels = RefCell::default();
    }

    /// Paints tallies by themselves, along the top of `corner`.
    pub(crate) fn tallies(&self, painter: &Painter, corner: Area, tallies: &Tallies) {
        let scale = painter.pixels_per_point();
        let corner = corner.scaled(scale);
        let placed =
            overlay::place_tallies(&FONTS, tallies, self.rate, corner, corner, LEAST_EM * scale);
        self.panels(painter, placed);
    }

    /// Paints the tallies, the text and the prompts of the session's state.
    pub(crate) fn overlay(&self, painter: &Painter, session: &Session, place: OverlayPlace) {
        let scale = painter.pixels_per_point();
        let around = Surroundings {
            window: place.window.scaled(scale),
            framing: place.framing.scaled(scale),
            tallies: place.corner.scaled(scale),
            taken: &Vec::from_iter(place.taken.iter().map(|area| area.scaled(scale))),
            scale,
            least_em: LEAST_EM * scale,
            keys: place.keys,
            has_subtitles: place.has_subtitles,
            shows_choices: place.shows_choices,
            shows_notes: place.shows_notes,
        };
        // The loop reports an overlay that cannot be read.
        let mut arranged =
            self.arranger.borrow_mut().arrange(&FONTS, session, around).unwrap_or_default();
        arranged
            .prompts
            .iter_mut()
            .for_each(|prompt| prompt.area = prompt.area.scaled(scale.recip()));
        self.prompts.replace(arranged.prompts);
        self.panels(painter, arranged.panels);
    }

    /// Returns the prompts as the user sees them.
    pub(crate) fn prompts(&self) -> Vec<PlacedPrompt> {
        self.prompts.borrow().clone()
    }

    /// In a card's scene, paints the window around the picture in the card's colour.
    pub(crate) fn surround_card(painter: &Painter, session: &Session, window: Area, picture: Area) {
        if !session.overlay().is_ok_and(|(_, overlay)| overlay.card.is_some()) {
            return;
        }
        let [red, green, blue] = CARD_COLOUR;
        let whole = theme::rect(window);
        let inner = theme::rect(picture).shrink(2.0);
        for side in [
            whole.with_max_y(inner.top()),
            whole.with_min_y(inner.bottom()),
            whole.with_max_x(inner.left()),
            whole.with_min_x(inner.right()),
        ] {
            painter.rect_filled(side, 0, Color32::from_rgb(red, green, blue));
        }
    }

    fn panels(&self, painter: &Painter, panels: Vec<Placed>) {
        let pass = painter.ctx().cumulative_pass_nr();
        let mut textures = self.panels.borrow_mut();
        textures.retain(|_, (_, used)| *used + 1 >= pass);
        for Placed { panel, area } in panels {
            let (texture, used) = textures.entry(panel).or_insert_with_key(|panel| {
                let load = |drawn: tiny_skia::Pixmap| {
                    let size = [drawn.width(), drawn.height()].map(|side| side as usize);
                    let image = ColorImage::from_rgba_premultiplied(size, drawn.data());
                    painter.ctx().load_texture("overlay", image, TextureOptions::NEAREST)
                };
                (panel.draw(&FONTS).map(load), pass)
            });
            *used = pass;
            texture.iter().for_each(|texture| paint(painter, texture, area));
        }
    }
}

fn paint(painter: &Painter, texture: &TextureHandle, pixels: Area) {
    let area = theme::rect(pixels) / painter.pixels_per_point();
    let whole_texture = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
    painter.image(texture.id(), area, whole_texture, Color32::WHITE);
}
