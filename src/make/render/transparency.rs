//! Tells a hero who fills the whole picture from figures that were rendered with a background by mistake.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, bail};
use image::RgbaImage;

/// The most figures that are searched for a transparent pixel.
const MOST_SEARCHED: usize = 8;

/// Remembers whether a source of figures has given a transparent pixel.
#[derive(Default)]
pub(super) struct Transparency(AtomicBool);

impl Transparency {
    /// Fails if a figure of the whole picture is opaque everywhere, and so is a sample of the source's `others`.
    /// `read` gives the figure for one of those, if it has one.
    pub(super) fn check<T>(
        &self,
        figure: &RgbaImage,
        others: impl ExactSizeIterator<Item = T>,
        read: impl Fn(T) -> Result<Option<RgbaImage>>,
    ) -> Result<()> {
        let stride = others.len().div_ceil(MOST_SEARCHED).max(1);
        let mut others = others.step_by(stride);
        let mut is_found = self.0.load(Relaxed) || !is_opaque(figure);
        while !is_found {
            let Some(other) = others.next() else {
                bail!(
                    "it is opaque everywhere, as others are, but a figure must be transparent around the hero"
                );
            };
            is_found = read(other)?.is_some_and(|other| !is_opaque(&other));
        }
        self.0.store(true, Relaxed);
        Ok(())
    }
}

pub(super) fn is_opaque(figure: &RgbaImage) -> bool {
    figure.pixels().all(|pixel| pixel[3] == u8::MAX)
}
