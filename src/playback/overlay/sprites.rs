//! The images of a pack's sprites, ready to be drawn at any size.

use image::RgbaImage;
use image::imageops::{FilterType, resize};

use crate::codec::layers::{Billboard, Region};
use crate::pack::{Pack, Result};
use crate::playback::rules::PlacedSprite;
use crate::support::canvas::premultiplied;

pub(crate) struct SpriteImages {
    /// The mipmaps of each image, with premultiplied alpha.
    images: Vec<Vec<RgbaImage>>,
    is_pixelated: bool,
    /// The size of the pack's pictures, in whose shares sprites are placed.
    #[cfg(feature = "player")]
    pub picture_size: [u32; 2],
}

impl SpriteImages {
    pub(crate) fn of(pack: &Pack) -> Result<Self> {
        let halved = |image: &RgbaImage| {
            let [width, height] = [image.width(), image.height()].map(|side| side.div_ceil(2));
            (image.height() > 1).then(|| resize(image, width, height, FilterType::Triangle))
        };
        let mipmaps = |image| std::iter::successors(Some(premultiplied(image)), halved).collect();
        let images = pack.sprite_images()?.into_iter().map(mipmaps).collect();
        Ok(Self {
            images,
            is_pixelated: pack.manifest().pixelated,
            #[cfg(feature = "player")]
            picture_size: pack.picture_size(),
        })
    }

    /// Makes a sprite's billboard for a canvas that the part `shown` of the picture fills. It has the smallest mipmap
    /// that need not be enlarged. The indices of the image and of that mipmap come with it.
    pub(crate) fn billboard(
        &self,
        sprite: PlacedSprite,
        canvas: [u32; 2],
        shown: Region,
    ) -> ([usize; 2], Billboard<'_>) {
        let mipmaps = &self.images[sprite.image];
        let [x, y, share] = sprite.place;
        let picture = [0, 1].map(|axis| canvas[axis] as f32 / shown.size[axis]);
        let height = share * picture[1];
        let width = height * mipmaps[0].width() as f32 / mipmaps[0].height() as f32;
        let mipmap = mipmaps.iter().rposition(|image| image.height() as f32 >= height).unwrap_or(0);
        let size = [width / picture[0], share];
        let billboard = Billboard {
            image: &mipmaps[mipmap],
            region: Region { corner: [x - size[0] / 2.0, y - size[1] / 2.0], size },
            depth: sprite.depth,
            is_smooth: !self.is_pixelated || mipmap > 0,
        };
        ([sprite.image, mipmap], billboard)
    }
}
