//! Paints a state's sprites, tallies and text on its picture.

use image::RgbImage;
use tiny_skia::{
    FilterQuality, Paint, Pattern, Pixmap, PixmapPaint, PixmapRef, Rect, SpreadMode, Transform,
};

use crate::pack::Result;
use crate::playback::layout::Area;
use crate::playback::overlay::{self, PanelBounds, SpriteImages};
use crate::playback::rules::PlacedSprite;
use crate::playback::session::Session;
use crate::support::canvas::paint_on;

pub(super) fn paint(
    image: &mut RgbImage,
    session: &Session,
    images: &SpriteImages,
    has_subtitles: bool,
) -> Result<()> {
    let picture = Area::whole([image.width(), image.height()].map(|side| side as f32));
    let bounds = PanelBounds { picture, tallies: picture, least_em: 0.0, buttons: &[] };
    let rate = session.pack().frame_rate();
    let panels =
        overlay::panels(session.tallies(), rate, session.overlay()?.1, has_subtitles, bounds);
    let sprites = session.tallies().sprites(None);
    if panels.is_empty() && sprites.is_empty() {
        return Ok(());
    }
    paint_on(image, |pixmap| {
        for sprite in sprites {
            paint_sprite(pixmap, images, sprite, picture);
        }
        for (drawn, area) in panels.iter().filter_map(|(panel, area)| Some((panel.draw()?, area))) {
            let [x, y] = [area.left as i32, area.top as i32];
            let paint = PixmapPaint::default();
            pixmap.draw_pixmap(x, y, drawn.as_ref(), &paint, Transform::identity(), None);
        }
    });
    Ok(())
}

fn paint_sprite(
    pixmap: &mut Pixmap,
    images: &SpriteImages,
    sprite: PlacedSprite,
    picture: Area,
) -> Option<()> {
    let sprite = images.placed(sprite, picture);
    let area = sprite.area;
    let (width, height) = sprite.image.dimensions();
    let scale = [area.width / width as f32, area.height / height as f32];
    let shader = Pattern::new(
        PixmapRef::from_bytes(sprite.image, width, height)?,
        SpreadMode::Pad,
        if sprite.is_smooth { FilterQuality::Bilinear } else { FilterQuality::Nearest },
        1.0,
        Transform::from_row(scale[0], 0.0, 0.0, scale[1], area.left, area.top),
    );
    // A sprite fills the pixels whose centres it covers, as on a GPU.
    let across = [area.left, area.left + area.width].map(|x| x.clamp(0.0, picture.width).round());
    let down = [area.top, area.bottom()].map(|y| y.clamp(0.0, picture.height).round());
    let covered = Rect::from_ltrb(across[0], down[0], across[1], down[1])?;
    let paint = Paint { shader, anti_alias: false, ..Paint::default() };
    (covered.width() * covered.height() > 0.0)
        .then(|| pixmap.fill_rect(covered, &paint, Transform::identity(), None))
}
