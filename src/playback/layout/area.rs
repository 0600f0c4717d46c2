//! A rectangle of the window, in points or in pixels.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    pub left: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

impl Area {
    pub(crate) fn whole([width, height]: [f32; 2]) -> Self {
        Self { left: 0.0, top: 0.0, width, height }
    }

    /// Returns the largest centred part of this area that has the picture's shape.
    pub(crate) fn letterbox(&self, picture: [u32; 2]) -> Self {
        let [width, height] = picture.map(|side| side as f32);
        let scale = (self.width / width).min(self.height / height);
        let [x, y] = self.centre();
        let [width, height] = [width * scale, height * scale];
        Self { left: x - width / 2.0, top: y - height / 2.0, width, height }
    }

    /// Returns a part of this area, given its left, top, width and height as shares of the whole.
    pub(crate) fn part(&self, [left, top, width, height]: [f32; 4]) -> Self {
        Self {
            left: self.left + left * self.width,
            top: self.top + top * self.height,
            width: width * self.width,
            height: height * self.height,
        }
    }

    pub(crate) fn scaled(&self, by: f32) -> Self {
        Self {
            left: self.left * by,
            top: self.top * by,
            width: self.width * by,
            height: self.height * by,
        }
    }

    pub(crate) fn bottom(&self) -> f32 {
        self.top + self.height
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let gap = |axis: usize| 2.0 * (self.centre()[axis] - other.centre()[axis]).abs();
        gap(0) < self.width + other.width && gap(1) < self.height + other.height
    }

    /// Returns the distance to the point, which is zero if the point is inside.
    pub(super) fn distance_to(&self, [x, y]: [f32; 2]) -> f32 {
        let across = (self.left - x).max(x - self.left - self.width).max(0.0);
        across.hypot((self.top - y).max(y - self.bottom()).max(0.0))
    }

    pub(crate) fn centre(&self) -> [f32; 2] {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }

    pub(crate) fn contains(&self, [x, y]: [f32; 2]) -> bool {
        (self.left..self.left + self.width).contains(&x)
            && (self.top..self.top + self.height).contains(&y)
    }
}
