//! Rectangles of pixels.

/// A rectangle of pixels, which is never empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PixelRect {
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub height: u32,
}

impl PixelRect {
    pub(crate) fn whole([width, height]: [u32; 2]) -> Self {
        Self { left: 0, top: 0, width, height }
    }

    pub(crate) fn between(start: [u32; 2], end: [u32; 2]) -> Self {
        Self { left: start[0], top: start[1], width: end[0] - start[0], height: end[1] - start[1] }
    }

    /// Returns the smallest rectangle that holds all the pixels, or `None` if there are none.
    pub(crate) fn around(pixels: impl Iterator<Item = [u32; 2]>) -> Option<Self> {
        pixels.map(|[left, top]| Self { left, top, width: 1, height: 1 }).reduce(Self::union)
    }

    pub(crate) fn start(self) -> [u32; 2] {
        [self.left, self.top]
    }

    /// Returns the corner just past the right and bottom edges.
    pub(crate) fn end(self) -> [u32; 2] {
        [self.left + self.width, self.top + self.height]
    }

    pub(crate) fn size(self) -> [u32; 2] {
        [self.width, self.height]
    }

    pub(crate) fn area(self) -> u32 {
        self.width * self.height
    }

    pub(crate) fn contains(self, pixel: [u32; 2]) -> bool {
        (0..2).all(|axis| (self.start()[axis]..self.end()[axis]).contains(&pixel[axis]))
    }

    /// Returns the smallest rectangle that holds both.
    pub(crate) fn union(self, other: Self) -> Self {
        Self::between(
            [0, 1].map(|axis| self.start()[axis].min(other.start()[axis])),
            [0, 1].map(|axis| self.end()[axis].max(other.end()[axis])),
        )
    }

    /// Grows the rectangle, which must start in the picture, until each side is on the grid or the picture's edge.
    pub(crate) fn on_grid(self, grid: u32, picture: [u32; 2]) -> Self {
        let end = |axis: usize| self.end()[axis].next_multiple_of(grid).min(picture[axis]);
        Self::between(self.start().map(|pixels| pixels / grid * grid), [0, 1].map(end))
    }
}
