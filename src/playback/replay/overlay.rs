//! Makes what a screen shows of a state: the view of its frame, with its sprites, tallies, text and prompts.

use image::imageops::replace;
use image::{Rgb, RgbImage};
use tiny_skia::{PixmapPaint, Transform};

use super::shown_frame::ShownFrame;
use crate::pack::{CARD_COLOUR, Pack, Result};
use crate::playback::Playback;
use crate::playback::layout::{Area, Framing, Layout, points_scale};
use crate::playback::overlay::{self, Arrangement, Arranger, SpriteImages, Surroundings};
use crate::playback::session::Session;
use crate::playback::view::Viewer;
use crate::playback::words::Words;
use crate::support::canvas::paint_on;
use crate::support::typeset::Fonts;

/// How a run's pictures are drawn.
#[derive(Clone, Copy, Default)]
pub(crate) struct Look {
    pub hides_subtitles: bool,
    /// True to show a story's notes for its author.
    pub shows_notes: bool,
    /// The size of a screen to lay the pictures out for. Without one, each has the size of its view.
    pub screen: Option<[u32; 2]>,
}

pub(super) struct OverlayPainter {
    look: Look,
    pub viewer: Viewer,
    sprites: SpriteImages,
    fonts: Fonts,
    keys: Vec<String>,
}

impl OverlayPainter {
    pub(super) fn new(pack: &Pack, look: Look) -> Result<Self> {
        // A story whose prompts are in its frames is shown as those frames have it, with no keys.
        let keys = pack.story().map_or(Vec::new(), |_| {
            overlay::first_keys(pack.manifest(), &Default::default(), &Words::english())
        });
        Ok(Self {
            look,
            viewer: Viewer::of(pack)?,
            sprites: SpriteImages::of(pack)?,
            fonts: pack.graph().fonts()?,
            keys,
        })
    }

    /// Returns what the screen shows of the run's state, whose frame this is.
    pub(super) fn paint(
        &self,
        frame: &ShownFrame,
        playback: &Playback<Session>,
    ) -> Result<RgbImage> {
        let session = &playback.simulation;
        let pack = session.pack();
        let screen = self.look.screen.map(|size| size.map(|side| side as f32));
        let view = self.viewer.view_of(session, playback.subject(), screen)?;
        let size = self.look.screen.unwrap_or(view.pixels);
        let scale = points_scale(size, 1.0);
        let window = Area::whole(size.map(|side| side as f32));
        let mut framing = Framing { area: window, shown: view.region };
        if screen.is_some() {
            let points = window.scaled(scale.recip());
            let layout = Layout::of(pack, [points.width, points.height]);
            framing = Framing::of(pack, layout.buttons(), points, view).scaled(scale);
        }
        let Area { left, top, width, height } = framing.area;
        let pixels = [width, height].map(|side| side.round().max(1.0) as u32);
        let billboard = |sprite| self.sprites.billboard(sprite, pixels, view.region).1;
        let sprites = Vec::from_iter(session.tallies().sprites().into_iter().map(billboard));
        let mut image = frame.draw(view, pixels, &sprites, pack.manifest().pixelated);
        if screen.is_some() {
            let colour = if session.overlay()?.1.card.is_some() { CARD_COLOUR } else { [0; 3] };
            let mut whole = RgbImage::from_pixel(size[0], size[1], Rgb(colour));
            replace(&mut whole, &image, left.round() as i64, top.round() as i64);
            image = whole;
        }
        let around = Surroundings {
            window,
            framing,
            tallies: window,
            taken: &[],
            scale,
            least_em: self.look.screen.map_or(0.0, |_| overlay::LEAST_EM * scale),
            keys: &self.keys,
            has_subtitles: !self.look.hides_subtitles,
            shows_choices: true,
            shows_notes: self.look.shows_notes,
        };
        let Arrangement { panels, .. } =
            Arranger::default().arrange(&self.fonts, session, around)?;
        if panels.is_empty() {
            return Ok(image);
        }
        paint_on(&mut image, |pixmap| {
            for placed in panels {
                let Some(drawn) = placed.panel.draw(&self.fonts) else { continue };
                let [x, y] = [placed.area.left as i32, placed.area.top as i32];
                let paint = PixmapPaint::default();
                pixmap.draw_pixmap(x, y, drawn.as_ref(), &paint, Transform::identity(), None);
            }
        });
        Ok(image)
    }
}
