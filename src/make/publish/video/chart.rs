//! A video of coloured bars. Encoding it shows that ffmpeg works, and the player decodes it to learn whether the
//! browser's decoder gets colours right.

use anyhow::{Context, Result};
use image::{Rgb, RgbImage};
use serde::Serialize;

use super::h264::{Config, Encoding, Output};

/// Browsers decode a smaller video in software, even if they would decode the game's in hardware.
const SIZE: [u32; 2] = [640, 480];
/// A wrong range moves the first two, and a wrong matrix or order of channels the others.
const COLOURS: [[u8; 3]; 5] = [[20; 3], [235; 3], [210, 40, 40], [40, 200, 40], [40, 40, 210]];

#[derive(Serialize)]
pub(in crate::make::publish) struct Chart {
    config: Config,
    /// The one key frame.
    bytes: Vec<u8>,
    /// The bars' colours, from the left.
    colours: [[u8; 3]; COLOURS.len()],
}

impl Chart {
    pub(in crate::make::publish) fn encode() -> Result<Self> {
        let bar = |x: u32, _| Rgb(COLOURS[x as usize * COLOURS.len() / SIZE[0] as usize]);
        let picture = RgbImage::from_fn(SIZE[0], SIZE[1], bar);
        let outputs = vec![Output { size: SIZE, most_rate: 1e7 }];
        let encoding = Encoding { size: SIZE, outputs, fps: 30.0, rate_factor: 12 };
        let track = encoding.run([Ok(picture)].into_iter())?.pop().context("it has no track")?;
        Ok(Self { config: track.config, bytes: track.chunks.concat(), colours: COLOURS })
    }
}
