//! An *atlas* is a picture that holds all the cutouts of one backdrop, each in a *slot* with its alpha beside it.
//! A cutout takes the slot in which the last atlas had the one most like it, so that the atlases make a cheap video.

use image::imageops::thumbnail;
use image::{Rgb, RgbImage};

use super::cutout::{Cutout, Placing};
use super::ladder::{LEAST_SIDE, MOST_PIXELS, MOST_SIDE};
use crate::codec::rect::PixelRect;

/// The side of H.264's macroblock. A slot is a whole number of them.
const BLOCK: u32 = 16;
/// The pixels that lie at least between a cutout and its slot's edge, so that no neighbour bleeds in when scaled.
const GUTTER: u32 = 4;
/// Cutouts are compared at this many cells a side.
const CELLS: u32 = 8;
/// The difference in each cell that counts as much as a move by the picture's width.
const MOVE_COST: f32 = 200.0;
/// An atlas that has more pixels than this many pictures is scaled down, so that a device can decode it in time.
const MOST_PICTURES: u32 = 3;
/// Any device decodes an atlas of this many pixels.
const EASY_PIXELS: u32 = 1920 * 1080;
/// Cutouts that would have to be scaled down further than this are better as stills.
const LEAST_SCALE: f32 = 0.5;

/// What is known of a cutout while its pixels are not held.
pub(super) struct Outline {
    pub placing: Placing,
    size: [u32; 2],
    pivot: [u32; 2],
    /// The green and the alpha of each cell.
    likeness: Vec<u8>,
}

/// Where the cutouts of a GOP's atlases lie.
pub(super) struct Layout {
    pub size: [u32; 2],
    /// The share of its sides that the atlas has on the first rung.
    pub scale: f32,
    /// The size of half a slot. The colours are in the left half, and the alpha in the right.
    pub half: [u32; 2],
    /// For each picture, the rectangle of each cutout's colours. An empty cutout has none.
    pub rects: Vec<Vec<Option<PixelRect>>>,
}

impl Outline {
    pub(super) fn of(cutout: &Cutout) -> Self {
        let mut likeness = Vec::new();
        if !cutout.alphas.is_empty() {
            likeness.extend(thumbnail(&cutout.colours, CELLS, CELLS).pixels().map(|cell| cell[1]));
            likeness.extend(thumbnail(&cutout.alphas, CELLS, CELLS).into_raw());
        }
        Self { placing: cutout.placing, size: cutout.size(), pivot: cutout.pivot(), likeness }
    }

    fn is_empty(&self) -> bool {
        self.likeness.is_empty()
    }

    fn distance(&self, other: &Self) -> f32 {
        let cells = self.likeness.iter().zip(&other.likeness);
        let looks = cells.map(|(a, b)| u32::from(a.abs_diff(*b))).sum::<u32>();
        let sizes = [0, 1].map(|axis| self.size[axis].abs_diff(other.size[axis]));
        let moved = [0, 1].map(|axis| self.placing.anchor[axis] - other.placing.anchor[axis]);
        looks as f32 / self.likeness.len() as f32
            + (sizes[0] + sizes[1]) as f32 / 4.0
            + MOVE_COST * moved[0].hypot(moved[1])
    }
}

impl Layout {
    /// Lays out each picture's cutouts. Returns `None` if they are too many or too large for a video.
    pub(super) fn of(pictures: &[Vec<Outline>], picture_size: [u32; 2]) -> Option<Self> {
        let all = || pictures.iter().flatten();
        let most = |extent: &dyn Fn(&Outline) -> u32| all().map(extent).max().unwrap_or(0) + GUTTER;
        let before = [0, 1].map(|axis| most(&|it| it.pivot[axis]));
        let after = [0, 1].map(|axis| most(&|it| it.size[axis] - it.pivot[axis]));
        let half = [0, 1].map(|axis| (before[axis] + after[axis]).next_multiple_of(BLOCK));
        let count = pictures.iter().map(Vec::len).max().unwrap_or(0).max(1) as f32;
        // Decoders are made for pictures that are wider than they are high.
        let wanted = (count * half[1] as f32 / half[0] as f32 * 0.8).sqrt();
        let rows = (count / wanted.ceil().min(count)).ceil();
        let columns = (count / rows).ceil();
        let sides = [2.0 * columns * half[0] as f32, rows * half[1] as f32];
        let allowed =
            (MOST_PICTURES * picture_size[0] * picture_size[1]).clamp(EASY_PIXELS, MOST_PIXELS);
        let by_area = (0.98 * allowed as f32 / (sides[0] * sides[1])).sqrt();
        let scale = by_area.min(MOST_SIDE as f32 / sides[0].max(sides[1])).min(1.0);
        if scale < LEAST_SCALE {
            return None;
        }
        let rect = |outline: &Outline, slot: u32| {
            let corner = [slot % columns as u32 * 2 * half[0], slot / columns as u32 * half[1]];
            let [left, top] = [0, 1].map(|axis| corner[axis] + before[axis] - outline.pivot[axis]);
            PixelRect { left, top, width: outline.size[0], height: outline.size[1] }
        };
        let mut held = vec![None; count as usize];
        let rects = pictures.iter().map(|outlines| {
            let slots = outlines.iter().zip(choose_slots(outlines, &mut held));
            slots.map(|(outline, slot)| Some(rect(outline, slot?))).collect()
        });
        let size = sides.map(|side| (side as u32).max(LEAST_SIDE));
        Some(Self { size, scale, half, rects: rects.collect() })
    }

    /// Paints a cutout into its rectangle. Its edge is continued to the end of each block that it touches. The rest
    /// of the slot keeps the last atlas's colours, which costs no bytes.
    pub(super) fn paint(&self, atlas: &mut RgbImage, cutout: &Cutout, rect: PixelRect) {
        let corner = [0, 1].map(|axis| rect.start()[axis] / self.half[axis] * self.half[axis]);
        let with_gutter = PixelRect::between(
            rect.start().map(|at| at - GUTTER),
            rect.end().map(|at| at + GUTTER),
        );
        let painted = with_gutter.on_grid(BLOCK, self.size);
        for y in corner[1]..corner[1] + self.half[1] {
            for x in corner[0]..corner[0] + self.half[0] {
                let mut alpha = 0;
                if painted.contains([x, y]) {
                    let own = (
                        x.saturating_sub(rect.left).min(rect.width - 1),
                        y.saturating_sub(rect.top).min(rect.height - 1),
                    );
                    atlas[(x, y)] = cutout.colours[own];
                    alpha = cutout.alphas[own][0];
                }
                atlas[(x + self.half[0], y)] = Rgb([alpha; 3]);
            }
        }
    }
}

/// Gives each cutout that is not empty a slot. `held` has the cutout that each slot held last, and is updated.
fn choose_slots<'a>(outlines: &'a [Outline], held: &mut [Option<&'a Outline>]) -> Vec<Option<u32>> {
    let mut pairs = Vec::new();
    for (at, outline) in outlines.iter().enumerate().filter(|(_, outline)| !outline.is_empty()) {
        let distance =
            |last: &Option<&Outline>| last.map_or(f32::MAX, |last| outline.distance(last));
        pairs.extend(held.iter().enumerate().map(|(slot, last)| (distance(last), at, slot)));
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut slots = vec![None; outlines.len()];
    let mut is_taken = vec![false; held.len()];
    for (_, at, slot) in pairs {
        if slots[at].is_none() && !is_taken[slot] {
            slots[at] = Some(slot as u32);
            is_taken[slot] = true;
            held[slot] = Some(&outlines[at]);
        }
    }
    slots
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, Luma};

    use super::*;
    use crate::codec::layers::Region;

    fn cutout([width, height]: [u32; 2], x: f32, shade: u8) -> Cutout {
        let region = Region { corner: [x, 0.4], size: [0.1, 0.2] };
        Cutout {
            colours: RgbImage::from_pixel(width, height, Rgb([shade; 3])),
            alphas: GrayImage::from_pixel(width, height, Luma([255 - shade])),
            placing: Placing { region, anchor: [x + 0.03, 0.5], depth: Some(1.0) },
        }
    }

    fn layout(pictures: &[Vec<Cutout>]) -> Option<Layout> {
        let outlines = pictures.iter().map(|cutouts| cutouts.iter().map(Outline::of).collect());
        Layout::of(&Vec::from_iter(outlines), [640, 360])
    }

    #[test]
    fn a_cutout_keeps_its_slot_in_whatever_order_the_frames_come() {
        let picture = |order: &[u8]| {
            order.iter().map(|&at| cutout([20, 30], f32::from(at) / 9.0, 40 * at)).collect()
        };
        let rects = layout(&[picture(&[1, 2, 3]), picture(&[4, 3, 1])]).unwrap().rects;
        assert_eq!(rects[1], [rects[0][1], rects[0][2], rects[0][0]]);
    }

    #[test]
    fn every_cutout_is_whole_in_its_atlas_and_too_many_are_refused() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut one =
                || cutout([random.u32(..40), random.u32(1..70)], random.f32(), random.u8(..));
            let pictures =
                [seed % 9, seed, 3].map(|count| Vec::from_iter((0..count).map(|_| one())));
            let layout = layout(&pictures).unwrap();
            let mut atlas = RgbImage::new(layout.size[0], layout.size[1]);
            for (cutouts, rects) in pictures.iter().zip(&layout.rects) {
                let placed =
                    || cutouts.iter().zip(rects).filter_map(|(it, rect)| Some((it, (*rect)?)));
                assert_eq!(placed().count(), cutouts.iter().filter(|it| it.size()[0] > 0).count());
                placed().for_each(|(cutout, rect)| layout.paint(&mut atlas, cutout, rect));
                for (cutout, rect) in placed() {
                    for (x, y, colour) in cutout.colours.enumerate_pixels() {
                        let alpha = atlas[(rect.left + x + layout.half[0], rect.top + y)][0];
                        assert_eq!(atlas[(rect.left + x, rect.top + y)], *colour, "seed {seed}");
                        assert_eq!(alpha, cutout.alphas[(x, y)][0], "seed {seed}");
                    }
                }
            }
        }
        assert!(layout(&[Vec::from_iter((0..50).map(|_| cutout([400, 300], 0.0, 0)))]).is_none());
    }
}
