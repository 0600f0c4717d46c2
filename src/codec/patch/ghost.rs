//! Takes ghosts out of a median plate. A median keeps a *ghost* of whatever covers one place in most frames, such
//! as a hero who has hardly moved yet, or his reflection. A nudge would tear that ghost.

use std::collections::HashSet;

use glam::{IVec2, IVec3};

use super::contested::{Contested, Region, STEPS, STRONG, colour, paint, strength};
use super::cores::fill_cores;
use crate::codec::planes::Planes;

/// Each frame takes away only the part of a ghost that it does not cover, so the frames take turns this often.
const MOST_ROUNDS: usize = 3;
/// A plate may hold a ghost if over one part in this many of the outlines of what moves is the plate's own.
const OUTLINE_FOR_ONE_PART_OF_GHOST: usize = 6;
/// The faintest glow or shadow that is taken out along with a ghost.
const FAINT: i32 = 2;

/// How many pixels of each colour the frames show on the things that move.
struct Palette(Vec<usize>);

/// Changes the median only where the frames give evidence of a ghost. Returns true if a ghost may be left.
pub(super) fn remove_ghosts(median: &mut Planes, frames: &[&Planes]) -> bool {
    let Some(contested) = Contested::of(frames) else { return false };
    let survey = |median: &Planes| {
        Vec::from_iter(frames.iter().map(|frame| contested.regions(median, frame)))
    };
    let mut regions = survey(median);
    let palette = Palette::of(frames, &regions);
    // A frame's regions are out of date if the median has changed since its last turn.
    let mut last_change = None;
    let is_stale = |last_change: Option<usize>, turn| {
        last_change.is_some_and(|last| turn <= last + frames.len())
    };
    let mut turn = 0;
    while (turn < frames.len() || is_stale(last_change, turn)) && turn < MOST_ROUNDS * frames.len()
    {
        let at = turn % frames.len();
        if last_change.is_some() {
            regions[at] = contested.regions(median, frames[at]);
        }
        for region in &regions[at] {
            if palette.shows_ghost(region, median, frames[at]) {
                take_from(frames[at], region, &contested, median);
                last_change = Some(turn);
            }
        }
        turn += 1;
    }
    if fill_cores(median, frames, &contested) || is_stale(last_change, turn) {
        regions = survey(median);
    }
    let in_plate: usize = regions.iter().flatten().map(|region| region.edge_in_plate).sum();
    let in_frames: usize = regions.iter().flatten().map(|region| region.edge_in_frame).sum();
    in_plate * OUTLINE_FOR_ONE_PART_OF_GHOST > in_plate + in_frames
}

impl Palette {
    fn of(frames: &[&Planes], regions: &[Vec<Region>]) -> Self {
        let mut counts = vec![0; 1 << 12];
        for (frame, regions) in frames.iter().zip(regions) {
            for region in regions.iter().filter(|each| each.edge_in_frame > each.edge_in_plate) {
                region.pixels.iter().for_each(|&pixel| counts[slot(colour(frame, pixel))] += 1);
            }
        }
        Self(counts)
    }

    /// True if the plate has both the outline and the colours of a thing that moves. The outline alone could be
    /// that of a stone which a hero in the ground's colour hides.
    fn shows_ghost(&self, region: &Region, plate: &Planes, frame: &Planes) -> bool {
        let likeness = |picture: &Planes| -> usize {
            region.pixels.iter().map(|&pixel| self.0[slot(colour(picture, pixel))]).sum()
        };
        region.edge_in_plate > region.edge_in_frame && likeness(plate) >= likeness(frame)
    }
}

fn slot(colour: IVec3) -> usize {
    (colour / 16).dot(IVec3::new(256, 16, 1)) as usize
}

/// Copies a region from a frame into the plate, with the soft edge and the glow that fade away around it.
fn take_from(frame: &Planes, region: &Region, contested: &Contested, plate: &mut Planes) {
    let change = |pixel: IVec2| colour(frame, pixel) - colour(plate, pixel);
    let direction = region.pixels.iter().map(|&pixel| change(pixel).as_vec3()).sum();
    let mut taken: HashSet<IVec2> = region.pixels.iter().copied().collect();
    let mut waiting = region.pixels.clone();
    while let Some(pixel) = waiting.pop() {
        for next in STEPS.map(|step| pixel + step) {
            if contested.is_in_picture(next)
                && (FAINT..=STRONG).contains(&strength(change(next)))
                && change(next).as_vec3().dot(direction) > 0.0
                && taken.insert(next)
            {
                waiting.push(next);
            }
        }
    }
    taken.into_iter().for_each(|pixel| paint(plate, pixel, colour(frame, pixel)));
}
