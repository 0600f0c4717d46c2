//! Paints what belongs to a state's picture, and so lies under any menu: sprites, tallies and text.

use std::cell::RefCell;
use std::collections::HashMap;

use egui::{Color32, ColorImage, Painter, Pos2, Rect, TextureHandle, TextureOptions, pos2};

use super::theme;
use crate::pack::{FrameRate, Overlay, Pack, Result};
use crate::playback::layout::Area;
use crate::playback::overlay::{self, Panel, PanelBounds, SpriteImages};
use crate::playback::rules::{PlacedSprite, Tallies};

/// The smallest size of letters, in points.
const LEAST_EM: f32 = 16.0;

/// Paints sprites and panels, and caches their textures. Its methods take areas in points.
pub(crate) struct PicturePainter {
    images: SpriteImages,
    rate: FrameRate,
    sprites: RefCell<HashMap<[usize; 2], TextureHandle>>,
    /// Each panel's texture, with the number of the last repaint that used it.
    panels: RefCell<HashMap<Panel, (Option<TextureHandle>, u64)>>,
}

impl PicturePainter {
    pub(crate) fn new(pack: &Pack) -> Result<Self> {
        let (sprites, panels) = Default::default();
        Ok(Self { images: SpriteImages::of(pack)?, rate: pack.frame_rate(), sprites, panels })
    }

    pub(crate) fn forget_device(&mut self) {
        (self.sprites, self.panels) = Default::default();
    }

    pub(crate) fn sprites(&self, painter: &Painter, picture: Area, sprites: Vec<PlacedSprite>) {
        let scale = painter.pixels_per_point();
        let mut textures = self.sprites.borrow_mut();
        let painter = painter.with_clip_rect(theme::rect(picture));
        for sprite in sprites {
            let sprite = self.images.placed(sprite, picture.scaled(scale));
            let options =
                if sprite.is_smooth { TextureOptions::LINEAR } else { TextureOptions::NEAREST };
            let image = sprite.image;
            let size = image.dimensions().into();
            let texture =
                textures.entry(sprite.key).or_insert_with(|| load(&painter, size, image, options));
            paint(&painter, texture, sprite.area);
        }
    }

    /// Paints the tallies along the top of `corner`, and the caption and subtitle clear of `buttons`.
    pub(crate) fn panels(
        &self,
        painter: &Painter,
        [picture, corner]: [Area; 2],
        tallies: &Tallies,
        overlay: &Overlay,
        has_subtitles: bool,
        buttons: &[Area],
    ) {
        let scale = painter.pixels_per_point();
        let pass = painter.ctx().cumulative_pass_nr();
        let bounds = PanelBounds {
            picture: picture.scaled(scale),
            tallies: corner.scaled(scale),
            least_em: LEAST_EM * scale,
            buttons: &Vec::from_iter(buttons.iter().map(|button| button.scaled(scale))),
        };
        let mut textures = self.panels.borrow_mut();
        textures.retain(|_, (_, used)| *used + 1 >= pass);
        for (panel, area) in overlay::panels(tallies, self.rate, overlay, has_subtitles, bounds) {
            let (texture, used) = textures.entry(panel).or_insert_with_key(|panel| {
                let load = |drawn: tiny_skia::Pixmap| {
                    let size = [drawn.width(), drawn.height()];
                    load(painter, size, drawn.data(), TextureOptions::NEAREST)
                };
                (panel.draw().map(load), pass)
            });
            *used = pass;
            texture.iter().for_each(|texture| paint(painter, texture, area));
        }
    }
}

fn load(
    painter: &Painter,
    size: [u32; 2],
    pixels: &[u8],
    options: TextureOptions,
) -> TextureHandle {
    let image = ColorImage::from_rgba_premultiplied(size.map(|side| side as usize), pixels);
    painter.ctx().load_texture("overlay", image, options)
}

fn paint(painter: &Painter, texture: &TextureHandle, pixels: Area) {
    let area = theme::rect(pixels) / painter.pixels_per_point();
    let whole_texture = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));
    painter.image(texture.id(), area, whole_texture, Color32::WHITE);
}
