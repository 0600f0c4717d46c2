//! What the window would show for each frame, drawn on the processor.

use image::{Rgb, RgbImage};

use crate::pack::{FrameReader, Pack};
use crate::playback::picture::{self, Absent};
use crate::playback::planes::Planes;

pub(super) struct Pictures<'a> {
    pack: &'a Pack,
    reader: FrameReader,
    planes: Planes,
    /// The last frame that was asked for, with what was shown for it.
    shown: Option<(u32, RgbImage)>,
    shown_is_damaged: bool,
    /// Ticks on which a corrupt frame was due.
    pub damaged: u64,
    pub first_damage: Option<String>,
}

impl<'a> Pictures<'a> {
    pub(super) fn new(pack: &'a Pack) -> Self {
        let (reader, planes) = Default::default();
        Self {
            pack,
            reader,
            planes,
            shown: None,
            shown_is_damaged: false,
            damaged: 0,
            first_damage: None,
        }
    }

    pub(super) fn show(&mut self, frame: u32) -> &RgbImage {
        let image = match self.shown.take() {
            Some((shown, image)) if shown == frame => image,
            previous => self.draw(frame, previous.map(|(_, image)| image)),
        };
        self.damaged += u64::from(self.shown_is_damaged);
        &self.shown.insert((frame, image)).1
    }

    fn draw(&mut self, frame: u32, previous: Option<RgbImage>) -> RgbImage {
        let loaded = picture::load(self.pack, &mut self.reader, frame, &mut self.planes);
        self.shown_is_damaged = matches!(loaded, Err(Absent::Damaged(_)));
        let placeholder = || picture::placeholder(self.pack).to_rgb();
        match loaded {
            Ok(()) => self.planes.to_rgb(),
            Err(Absent::NotRendered) => placeholder(),
            Err(Absent::Damaged(cause) | Absent::Lost(cause)) => {
                self.first_damage.get_or_insert(cause);
                marked(previous.unwrap_or_else(placeholder))
            }
        }
    }
}

/// A red corner, at the top left.
fn marked(mut image: RgbImage) -> RgbImage {
    let side = image.width().min(image.height()).div_ceil(10);
    for y in 0..side {
        (0..side - y).for_each(|x| image.put_pixel(x, y, Rgb([230, 40, 40])));
    }
    image
}
