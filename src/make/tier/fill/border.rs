//! Chooses a *border*: the part of a frame that a renderer need draw. The renderer gives the bounds of the things
//! that local variables move, but their light, shadow and reflections may lie anywhere. So each frame is first drawn
//! whole at a small size, and its border takes in all that differs there from a small plate.

use std::collections::HashMap;

use anyhow::Result;
use image::RgbImage;

use super::source::FrameSource;
use crate::codec::colour::distance;
use crate::codec::rect::PixelRect;
use crate::pack::PIECE_GRID;

/// A frame's sides are this many times those of its small render.
const SMALLER: u32 = 4;
/// The small pictures are compared in squares of this many pixels a side.
const CELL: u32 = PIECE_GRID / SMALLER;
/// A square has changed if its mean has moved by this much, or one pixel by `CHANGED_PIXEL`. Stray samples of light
/// cause smaller changes.
const CHANGED_MEAN: i32 = 4;
const CHANGED_PIXEL: u8 = 32;
/// The unchanged rim around a change, in pixels, for the first try and for a second. Light that bounces off the hero
/// fades slowly, and is still seen a little way past where the small render shows it.
const RIMS: [u32; 2] = [32, 64];
/// A border with more than this share of the picture would save too little.
const LARGEST_SHARE: f64 = 0.6;
/// A group stops asking for small renders once this many have given no border, and none has given one.
const MOST_WASTED: usize = 8;

/// The borders of one group's frames.
pub(super) struct Borders<'a> {
    source: &'a dyn FrameSource,
    worker: usize,
    size: [u32; 2],
    small_plate: RgbImage,
    /// The renderer's bounds of each frame that has yet to be drawn small.
    bounds: HashMap<u32, PixelRect>,
    /// What has changed in each frame that has been drawn small. It is `None` if the frame must be drawn whole.
    changes: HashMap<u32, Option<Change>>,
}

#[derive(Clone, Copy)]
struct Change {
    extent: PixelRect,
    /// How many borders have cut the change off.
    failed_tries: usize,
}

impl<'a> Borders<'a> {
    /// Returns `None` if the source gives no bounds, or draws at its own size whatever is asked.
    pub(super) fn new(
        source: &'a dyn FrameSource,
        worker: usize,
        frames: &[u32],
        size: [u32; 2],
    ) -> Result<Option<Self>> {
        let bounds = source.bounds(worker, frames)?.into_iter().zip(frames);
        let bounds =
            HashMap::from_iter(bounds.filter_map(|(bounds, &frame)| Some((frame, bounds?))));
        if bounds.is_empty() {
            return Ok(None);
        }
        let small_plate = source.small_plate(worker, frames[0], small(size))?;
        let small_plate = small_plate.filter(|plate| plate.dimensions() == small(size).into());
        let changes = HashMap::new();
        Ok(small_plate.map(|small_plate| Self {
            source,
            worker,
            size,
            small_plate,
            bounds,
            changes,
        }))
    }

    /// Returns each frame's border, or `None` for one that should be drawn whole.
    pub(super) fn of(&mut self, frames: &[u32]) -> Result<Vec<Option<PixelRect>>> {
        let is_wasted = self.changes.len() >= MOST_WASTED
            && self.changes.keys().all(|&frame| self.border(frame).is_none());
        let is_new = |frame: &u32| !is_wasted && self.bounds.contains_key(frame);
        let new = Vec::from_iter(frames.iter().copied().filter(is_new));
        if !new.is_empty() {
            let pictures = self.source.small_pictures(self.worker, &new, small(self.size))?;
            for (frame, picture) in new.into_iter().zip(pictures) {
                let extent =
                    self.bounds.remove(&frame).and_then(|bounds| self.extent(&picture, bounds));
                self.changes.insert(frame, extent.map(|extent| Change { extent, failed_tries: 0 }));
            }
        }
        Ok(frames.iter().map(|&frame| self.border(frame)).collect())
    }

    /// Widens the frame's border if what has `changed` at full size reaches a side of it, and so may go on past it.
    /// Returns true if the frame must then be drawn again.
    pub(super) fn widen_if_cut_off(&mut self, frame: u32, changed: PixelRect) -> bool {
        let Some(border) = self.border(frame) else { return false };
        let is_cut_off = (0..2).any(|axis| {
            let start = border.start()[axis];
            let end = border.end()[axis];
            (start > 0 && changed.start()[axis] <= start)
                || (end < self.size[axis] && changed.end()[axis] >= end)
        });
        if let Some(Some(change)) = self.changes.get_mut(&frame) {
            change.failed_tries += usize::from(is_cut_off);
        }
        is_cut_off
    }

    fn border(&self, frame: u32) -> Option<PixelRect> {
        let Change { extent, failed_tries } = (*self.changes.get(&frame)?)?;
        let rim = *RIMS.get(failed_tries)?;
        let start = extent.start().map(|pixels| pixels.saturating_sub(rim));
        let end = extent.end().map(|pixels| pixels + rim);
        let border = PixelRect::between(start, end).on_grid(PIECE_GRID, self.size);
        let most = LARGEST_SHARE * f64::from(PixelRect::whole(self.size).area());
        (f64::from(border.area()) <= most).then_some(border)
    }

    /// Returns the part of the frame that holds its bounds and all that its small render changes. Returns `None`
    /// unless that render shows something within the bounds, since the renderer may have cropped and not scaled.
    fn extent(&self, picture: &RgbImage, bounds: PixelRect) -> Option<PixelRect> {
        if picture.dimensions() != self.small_plate.dimensions() {
            return None;
        }
        let small = small(self.size);
        let [across, down] = small.map(|side| (0..side).step_by(CELL as usize));
        let cells = down.flat_map(|top| across.clone().map(move |left| [left, top]));
        let cells = cells
            .map(|[left, top]| PixelRect { left, top, width: 1, height: 1 }.on_grid(CELL, small));
        let enlarged = |cell: PixelRect| {
            let [start, end] = [cell.start(), cell.end()]
                .map(|corner| [0, 1].map(|axis| corner[axis] * self.size[axis] / small[axis]));
            PixelRect::between(start, end)
        };
        let changed =
            Vec::from_iter(cells.filter(|&cell| self.has_changed(picture, cell)).map(enlarged));
        let meets_bounds = |cell: &PixelRect| {
            (0..2).all(|axis| {
                cell.start()[axis] < bounds.end()[axis] && bounds.start()[axis] < cell.end()[axis]
            })
        };
        changed.iter().any(meets_bounds).then(|| changed.into_iter().fold(bounds, PixelRect::union))
    }

    fn has_changed(&self, picture: &RgbImage, cell: PixelRect) -> bool {
        let mut sums = [0; 3];
        for at in 0..cell.area() {
            let pixel = (cell.left + at % cell.width, cell.top + at / cell.width);
            let [shown, empty] = [picture, &self.small_plate].map(|each| each[pixel].0);
            if distance(shown, empty) >= CHANGED_PIXEL {
                return true;
            }
            (0..3).for_each(|at| sums[at] += i32::from(shown[at]) - i32::from(empty[at]));
        }
        sums.iter().any(|sum| sum.abs() >= CHANGED_MEAN * cell.area() as i32)
    }
}

fn small(size: [u32; 2]) -> [u32; 2] {
    size.map(|side| side.div_ceil(SMALLER))
}
