//! Thins out the figures of a smaller tier that is made for a site. Any figure can be placed for any frame, so
//! one stands in for the others of its plate and pose that look nearly the same.

use std::collections::HashMap;

use anyhow::{Context, Result};
use image::RgbaImage;
use image::imageops::{FilterType, resize};
use rayon::prelude::*;

use super::source::Source;
use super::stand_ins::pose_of;
use crate::codec::layers::{Figure, Region};
use crate::pack::{AnchorMap, Anchors, Pack, StoredFrame};

/// Figures are compared at this many cells a side.
const CELLS: u32 = 12;
/// Two figures are alike if at most one cell in this many differs by over `FAR_OFF` in a colour or in alpha.
const CELLS_FOR_ONE_OFF: usize = 20;
const FAR_OFF: u8 = 24;
/// How far a stand-in's edges may lie from those of the frame's own figure, as a share of that figure's size.
const EDGE_TOLERANCE: f32 = 0.5 / CELLS as f32;
/// A figure is compared with this many of those that were kept last. Frames with close numbers are close.
const CANDIDATES: usize = 32;

/// A frame's figure, shrunk to `CELLS` a side.
struct Likeness {
    figure: Figure,
    /// The anchors of the state that the frame is drawn for.
    drawn: Anchors,
}

/// Maps each of the frames that can do without its own figure to the frame whose figure it shows.
pub(super) fn find(pack: &Pack, frames: &[u32]) -> Result<HashMap<u32, u32>> {
    let graph = pack.graph();
    // A published graph with no nudged variables has dropped the variables of a pose too.
    if graph.about().nudged.is_empty() {
        return Ok(HashMap::new());
    }
    let mut groups = HashMap::<_, Vec<u32>>::new();
    for &frame in frames {
        if pack.best_tier(frame).is_some_and(|tier| tier.is_layered(frame)) {
            let state = graph.drawn(frame)?;
            groups.entry((pack.plate_of(frame), pose_of(graph, state)?)).or_default().push(frame);
        }
    }
    let of_group = |mut group: Vec<u32>| {
        group.sort_unstable();
        let likenesses = Source::Best.convert(pack, group.iter(), Likeness::of)?;
        let lenders = lenders(&likenesses).into_iter().map(|at| group[at]);
        Ok(Vec::from_iter(group.iter().copied().zip(lenders).filter(|(own, lender)| own != lender)))
    };
    let groups = Vec::from_iter(groups.into_values());
    let pairs = groups.into_par_iter().map(of_group).collect::<Result<Vec<_>>>()?;
    Ok(pairs.into_iter().flatten().collect())
}

/// Returns for each figure the position of the one that is shown in its place, which may be itself.
fn lenders(likenesses: &[Likeness]) -> Vec<usize> {
    let mut kept: Vec<usize> = Vec::new();
    let lender_of = |(at, own): (usize, &Likeness)| {
        let mut candidates = kept.iter().copied().rev().take(CANDIDATES);
        candidates.find(|&other| likenesses[other].can_stand_in_for(own)).unwrap_or_else(|| {
            kept.push(at);
            at
        })
    };
    likenesses.iter().enumerate().map(lender_of).collect()
}

impl Likeness {
    fn of(stored: &StoredFrame) -> Result<Self> {
        let hero = stored.hero.as_ref().context("it has changed meanwhile")?;
        let mut figure = Figure::decode(hero.figure.bytes())?;
        if !figure.image.is_empty() {
            figure.image = resize(&figure.image, CELLS, CELLS, FilterType::Triangle);
        }
        let drawn = AnchorMap::from_bytes(&stored.bytes).map_err(anyhow::Error::msg)?.drawn;
        Ok(Self { figure, drawn })
    }

    fn can_stand_in_for(&self, other: &Self) -> bool {
        match [self, other].map(|likeness| likeness.figure.placed(other.drawn)) {
            [Some(stand_in), Some(own)] => {
                covers_alike(stand_in.region, own.region) && look_alike(stand_in.image, own.image)
            }
            _ => false,
        }
    }
}

fn covers_alike(region: Region, own: Region) -> bool {
    (0..2).all(|axis| {
        let start = region.corner[axis] - own.corner[axis];
        let end = start + region.size[axis] - own.size[axis];
        start.abs().max(end.abs()) <= EDGE_TOLERANCE * own.size[axis]
    })
}

fn look_alike(one: &RgbaImage, other: &RgbaImage) -> bool {
    let cells = one.pixels().zip(other.pixels());
    let off = cells.filter(|(a, b)| (0..4).any(|at| a[at].abs_diff(b[at]) > FAR_OFF)).count();
    off * CELLS_FOR_ONE_OFF <= (CELLS * CELLS) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::layers::testing::layered;

    #[test]
    fn a_figure_stands_in_wherever_the_hero_is_but_not_for_another_colour_or_size() {
        let mut likenesses = [30, 60, 90, 120, 140].map(|x| Likeness::of(&layered(x)).unwrap());
        likenesses[2].figure.image.pixels_mut().take(24).for_each(|cell| cell[1] = 200);
        likenesses[3].figure.region.size[1] *= 1.2;
        assert_eq!(lenders(&likenesses), [0, 0, 2, 3, 0]);
    }
}
