//! An *atlas* is a picture that holds all the cutouts of one backdrop. Each has a *slot* for its colours in the left
//! half, and one for its alpha in the same place of the right half.
//! A cutout takes the slot in which the last atlas had the one most like it, so that the atlases make a cheap video.

use image::imageops::{FilterType, resize, thumbnail};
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
/// An atlas has at most as many pixels as this many pictures, so that a device can decode and upload it in time.
const MOST_PICTURES: f32 = 4.5;
/// Any device decodes an atlas of this many pixels.
const EASY_PIXELS: f32 = 1920.0 * 1080.0;
/// Cutouts that would have to be scaled down further than this are better as stills.
const LEAST_SCALE: f32 = 0.35;
/// The scale of passing cutouts over that of the others, once they must be shrunk.
const PASSING_SCALE: f32 = 0.45;
/// The level at which cutouts have twice their size, so that a video's halved chroma does not blur a small hero's
/// colours. It is used if the atlas and its backdrop together are then still easy to decode.
const DOUBLED: f32 = f32::INFINITY;
/// The ratio of one scale that is tried to the last.
const SCALE_STEP: f32 = 0.97;

/// What is known of a cutout while its pixels are not held.
pub(super) struct Outline {
    pub placing: Placing,
    size: [u32; 2],
    pivot: [u32; 2],
    /// The green and the alpha of each cell.
    likeness: Vec<u8>,
    /// True if the cutout is of a passing pose, such as a jump's.
    is_passing: bool,
}

/// The room that all the cutouts of a slot take around their pivots, in their own pixels.
#[derive(Clone, Copy)]
struct Slot {
    before: [u32; 2],
    after: [u32; 2],
    is_passing: bool,
}

/// Where the cutouts of a GOP's atlases lie.
pub(super) struct Layout {
    pub size: [u32; 2],
    /// For each picture, where each cutout lies. An empty cutout lies nowhere.
    pub places: Vec<Vec<Option<Placed>>>,
}

/// The rectangles of a cutout's colours and of its slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Placed {
    pub rect: PixelRect,
    slot: PixelRect,
}

impl Outline {
    pub(super) fn of(cutout: &Cutout, is_passing: bool) -> Self {
        let mut likeness = Vec::new();
        if !cutout.alphas.is_empty() {
            likeness.extend(thumbnail(&cutout.colours, CELLS, CELLS).pixels().map(|cell| cell[1]));
            likeness.extend(thumbnail(&cutout.alphas, CELLS, CELLS).into_raw());
        }
        Self {
            placing: cutout.placing,
            size: cutout.size(),
            pivot: cutout.pivot(),
            likeness,
            is_passing,
        }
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

impl Slot {
    fn widened(self, outline: &Outline) -> Self {
        Self {
            before: [0, 1].map(|axis| self.before[axis].max(outline.pivot[axis])),
            after: [0, 1]
                .map(|axis| self.after[axis].max(outline.size[axis] - outline.pivot[axis])),
            is_passing: self.is_passing && outline.is_passing,
        }
    }

    /// Returns the share of their size at which the slot holds its cutouts. Passing ones are the first to be shrunk.
    fn scale(self, level: f32) -> f32 {
        match level {
            DOUBLED => 2.0,
            _ => {
                (level * if self.is_passing { PASSING_SCALE } else { 1.0 }).clamp(LEAST_SCALE, 1.0)
            }
        }
    }

    /// Returns the size in the atlas. Rounding may put a cutout's end a pixel further than the slot's.
    fn size(self, level: f32) -> [u32; 2] {
        let side = |axis: usize| scaled(self.before[axis] + self.after[axis], self.scale(level));
        [0, 1].map(|axis| (side(axis) + 2 + 2 * GUTTER).next_multiple_of(BLOCK))
    }
}

fn scaled(pixels: u32, scale: f32) -> u32 {
    (pixels as f32 * scale).round() as u32
}

impl Layout {
    /// Lays out each picture's cutouts. Returns `None` if they are too many or too large for a video.
    pub(super) fn of(pictures: &[Vec<Outline>], picture_size: [u32; 2]) -> Option<Self> {
        let mut held = vec![None; pictures.iter().map(Vec::len).max().unwrap_or(0)];
        let chosen = Vec::from_iter(pictures.iter().map(|it| choose_slots(it, &mut held)));
        let mut slots = vec![Slot { before: [0; 2], after: [0; 2], is_passing: true }; held.len()];
        for (outline, at) in pictures.iter().flatten().zip(chosen.iter().flatten()) {
            at.inspect(|&at| slots[at] = slots[at].widened(outline));
        }
        let pixels = (picture_size[0] * picture_size[1]) as f32;
        let allowed = (MOST_PICTURES * pixels).clamp(EASY_PIXELS, MOST_PIXELS as f32) as u32;
        let levels = std::iter::successors(Some(PASSING_SCALE.recip()), |it| Some(it * SCALE_STEP));
        let levels = levels.take_while(|&level| level >= LEAST_SCALE).map(|level| (level, allowed));
        let mut tries = [(DOUBLED, (EASY_PIXELS - pixels) as u32)].into_iter().chain(levels);
        let (level, (size, rects)) = tries.find_map(|(level, allowed)| {
            let packed = pack(&Vec::from_iter(slots.iter().map(|slot| slot.size(level))), allowed);
            Some((level, packed?))
        })?;
        let place = |(outline, at): (&Outline, &Option<usize>)| {
            let Slot { before, .. } = slots[(*at)?];
            let scale = slots[(*at)?].scale(level);
            let slot = rects[(*at)?];
            let [left, top] = [0, 1].map(|axis| {
                slot.start()[axis] + GUTTER + scaled(before[axis] - outline.pivot[axis], scale)
            });
            let [width, height] = outline.size.map(|side| scaled(side, scale).max(1));
            Some(Placed { rect: PixelRect { left, top, width, height }, slot })
        };
        let of_picture =
            |(outlines, slots): (&Vec<_>, &Vec<_>)| outlines.iter().zip(slots).map(place).collect();
        Some(Self { size, places: pictures.iter().zip(&chosen).map(of_picture).collect() })
    }

    /// Returns how far to the right of a cutout's colours its alpha lies.
    pub(super) fn alpha_offset(&self) -> u32 {
        self.size[0] / 2
    }

    /// Paints a cutout into its slot. Its edge is continued to the end of each block that it touches. The rest of
    /// the slot keeps the last atlas's colours, which costs no bytes.
    pub(super) fn paint(
        &self,
        atlas: &mut RgbImage,
        mut cutout: Cutout,
        Placed { rect, slot }: Placed,
    ) {
        if cutout.size() != rect.size() {
            let is_doubled = rect.width > cutout.size()[0];
            let filter = if is_doubled { FilterType::CatmullRom } else { FilterType::Triangle };
            cutout.colours = resize(&cutout.colours, rect.width, rect.height, filter);
            cutout.alphas = resize(&cutout.alphas, rect.width, rect.height, filter);
        }
        let with_gutter = PixelRect::between(
            rect.start().map(|at| at - GUTTER),
            rect.end().map(|at| at + GUTTER),
        );
        let painted = with_gutter.on_grid(BLOCK, self.size);
        for y in slot.top..slot.end()[1] {
            for x in slot.left..slot.end()[0] {
                let mut alpha = 0;
                if painted.contains([x, y]) {
                    let own = (
                        x.saturating_sub(rect.left).min(rect.width - 1),
                        y.saturating_sub(rect.top).min(rect.height - 1),
                    );
                    atlas[(x, y)] = cutout.colours[own];
                    alpha = cutout.alphas[own][0];
                }
                atlas[(x + self.alpha_offset(), y)] = Rgb([alpha; 3]);
            }
        }
    }
}

/// Puts slots of these sizes on shelves, the tallest first. Returns the size of the atlas with both its halves, and
/// each slot's rectangle, or `None` if that would be too large.
fn pack(sizes: &[[u32; 2]], most_pixels: u32) -> Option<([u32; 2], Vec<PixelRect>)> {
    let area: f32 = sizes.iter().map(|[width, height]| (width * height) as f32).sum();
    let widest = sizes.iter().map(|size| size[0]).max().unwrap_or(0);
    // Decoders are made for pictures that are wider than they are high.
    let room = ((0.9 * area).sqrt() as u32).min(MOST_SIDE / 2).max(widest);
    let mut order = Vec::from_iter(0..sizes.len());
    order.sort_by_key(|&at| std::cmp::Reverse(sizes[at][1]));
    let mut rects = Vec::from_iter(sizes.iter().copied().map(PixelRect::whole));
    let mut corner = [0; 2];
    let mut end = [LEAST_SIDE / 2, 0];
    for at in order {
        if corner[0] + sizes[at][0] > room {
            corner = [0, end[1]];
        }
        rects[at] = PixelRect { left: corner[0], top: corner[1], ..rects[at] };
        end = [0, 1].map(|axis| end[axis].max(rects[at].end()[axis]));
        corner[0] += sizes[at][0];
    }
    let size = [2 * end[0], end[1].max(LEAST_SIDE)];
    let fits = size.iter().all(|&side| side <= MOST_SIDE) && size[0] * size[1] <= most_pixels;
    fits.then_some((size, rects))
}

/// Gives each cutout that is not empty a slot. `held` has the cutout that each slot held last, and is updated.
fn choose_slots<'a>(
    outlines: &'a [Outline],
    held: &mut [Option<&'a Outline>],
) -> Vec<Option<usize>> {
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
            slots[at] = Some(slot);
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
        // All but the first cutout of each picture are passing.
        let outline = |(at, cutout)| Outline::of(cutout, at > 0);
        let outlines =
            pictures.iter().map(|cutouts| cutouts.iter().enumerate().map(outline).collect());
        Layout::of(&Vec::from_iter(outlines), [640, 360])
    }

    #[test]
    fn a_cutout_keeps_its_slot_in_whatever_order_the_frames_come() {
        let picture = |order: &[u8]| {
            order.iter().map(|&at| cutout([20, 30], f32::from(at) / 9.0, 40 * at)).collect()
        };
        let rects = layout(&[picture(&[1, 2, 3]), picture(&[4, 3, 1])]).unwrap().places;
        assert_eq!(rects[1], [rects[0][1], rects[0][2], rects[0][0]]);
    }

    #[test]
    fn every_cutout_is_whole_in_its_atlas() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut one =
                || cutout([random.u32(..40), random.u32(1..70)], random.f32(), random.u8(..));
            let pictures =
                [seed % 9, seed, 3].map(|count| Vec::from_iter((0..count).map(|_| one())));
            let layout = layout(&pictures).unwrap();
            let mut atlas = RgbImage::new(layout.size[0], layout.size[1]);
            for (cutouts, places) in pictures.iter().zip(&layout.places) {
                let placed =
                    || cutouts.iter().zip(places).filter_map(|(it, at)| Some((it, (*at)?)));
                assert_eq!(placed().count(), cutouts.iter().filter(|it| it.size()[0] > 0).count());
                placed().for_each(|(cutout, at)| layout.paint(&mut atlas, cutout.clone(), at));
                for (cutout, Placed { rect, .. }) in placed() {
                    let scale = rect.height / cutout.size()[1];
                    assert_eq!(rect.size(), cutout.size().map(|side| scale * side));
                    for (x, y) in
                        (0..rect.height).flat_map(|y| (0..rect.width).map(move |x| (x, y)))
                    {
                        let own = (x / scale, y / scale);
                        let alpha = atlas[(rect.left + x + layout.alpha_offset(), rect.top + y)][0];
                        assert_eq!(
                            atlas[(rect.left + x, rect.top + y)],
                            cutout.colours[own],
                            "seed {seed}"
                        );
                        assert_eq!(alpha, cutout.alphas[own][0], "seed {seed}");
                    }
                }
            }
        }
    }

    #[test]
    fn passing_cutouts_are_shrunk_to_make_room_and_too_many_are_refused() {
        let of = |count| layout(&[vec![cutout([300, 300], 0.0, 0); count]]);
        let Layout { size, places } = of(25).unwrap();
        let widths = Vec::from_iter(places[0].iter().flatten().map(|it| it.rect.width));
        assert_eq!(widths, [&[300][..], &[149; 24]].concat());
        assert!(size[0] * size[1] <= 1920 * 1080);
        assert!(of(100).is_none());
    }
}
