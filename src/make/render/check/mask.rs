//! A set of a picture's pixels, which can be shrunk and grown.

use image::RgbImage;

use crate::codec::colour::{FAR, distance};

#[derive(Clone)]
pub(super) struct Mask {
    pub width: usize,
    /// For each pixel, row by row, whether it is in the set.
    pub pixels: Vec<bool>,
}

impl Mask {
    /// Returns the pixels in which two pictures of one size are far apart.
    pub(super) fn far_apart(one: &RgbImage, other: &RgbImage) -> Self {
        let pixels = one.pixels().zip(other.pixels()).map(|(a, b)| distance(a.0, b.0) > FAR);
        Self { width: one.width() as usize, pixels: pixels.collect() }
    }

    /// Keeps the pixels that have none outside the set within `depth` along both axes. The picture's own edge takes
    /// nothing away.
    pub(super) fn eroded(mut self, depth: u32) -> Self {
        let depth = depth as usize;
        let height = self.pixels.len() / self.width;
        let mut gaps = Vec::new();
        let mut erode = |first: usize, stride: usize, length: usize, pixels: &mut [bool]| {
            // Each item of `gaps` counts the pixels before its position that are outside the set.
            gaps.clear();
            gaps.push(0);
            (0..length)
                .for_each(|at| gaps.push(gaps[at] + usize::from(!pixels[first + at * stride])));
            for at in 0..length {
                pixels[first + at * stride] =
                    gaps[at.saturating_sub(depth)] == gaps[length.min(at + depth + 1)];
            }
        };
        (0..height).for_each(|y| erode(y * self.width, 1, self.width, &mut self.pixels));
        (0..self.width).for_each(|x| erode(x, self.width, height, &mut self.pixels));
        self
    }

    pub(super) fn dilated(self, depth: u32) -> Self {
        self.inverted().eroded(depth).inverted()
    }

    /// Lists the pixels of the set, each by its column and row.
    pub(super) fn members(&self) -> impl Iterator<Item = [u32; 2]> {
        let members = (0..self.pixels.len()).filter(|&at| self.pixels[at]);
        members.map(|at| [(at % self.width) as u32, (at / self.width) as u32])
    }

    fn inverted(mut self) -> Self {
        self.pixels.iter_mut().for_each(|pixel| *pixel = !*pixel);
        self
    }
}
