//! The images of a pack's sprites, ready to be drawn at any size.

use image::RgbaImage;
use image::imageops::{FilterType, resize};

use crate::pack::{Pack, Result};
use crate::playback::layout::Area;
use crate::playback::rules::PlacedSprite;
use crate::support::canvas::premultiplied;

pub(crate) struct SpriteImages {
    /// The mipmaps of each image, with premultiplied alpha.
    images: Vec<Vec<RgbaImage>>,
    is_pixelated: bool,
}

pub(crate) struct SpriteToDraw<'a> {
    /// The indices of the image and of its mipmap.
    pub key: [usize; 2],
    pub image: &'a RgbaImage,
    pub area: Area,
    /// True if the pixels are blended when the image is scaled.
    pub is_smooth: bool,
}

impl SpriteImages {
    pub(crate) fn of(pack: &Pack) -> Result<Self> {
        let halved = |image: &RgbaImage| {
            let [width, height] = [image.width(), image.height()].map(|side| side.div_ceil(2));
            (image.height() > 1).then(|| resize(image, width, height, FilterType::Triangle))
        };
        let mipmaps = |image| std::iter::successors(Some(premultiplied(image)), halved).collect();
        let images = pack.sprite_images()?.into_iter().map(mipmaps).collect();
        Ok(Self { images, is_pixelated: pack.manifest().pixelated })
    }

    /// Places a sprite on `picture`, which is in pixels, with the smallest mipmap that need not be enlarged.
    pub(crate) fn placed(&self, sprite: PlacedSprite, picture: Area) -> SpriteToDraw<'_> {
        let (mipmaps, [x, y, share]) = (&self.images[sprite.image], sprite.place);
        let height = share * picture.height;
        let width = height * mipmaps[0].width() as f32 / mipmaps[0].height() as f32;
        let mipmap = mipmaps.iter().rposition(|image| image.height() as f32 >= height).unwrap_or(0);
        let (left, top) = (picture.left + x * picture.width, picture.top + y * picture.height);
        SpriteToDraw {
            key: [sprite.image, mipmap],
            image: &mipmaps[mipmap],
            area: Area { left: left - width / 2.0, top: top - height / 2.0, width, height },
            is_smooth: !self.is_pixelated || mipmap > 0,
        }
    }
}
