//! A plate's depth. Only its order against a billboard's matters, so each pixel keeps just a *level*: the number
//! of a band of depths. The levels are stored as deflated runs, since a JPEG would ring at each outline.

use std::io::{Read, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_collect_to_vec};
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::bilinear::taps;
use super::header::take_header;
use crate::pack::{Layer, limits};

const LEVELS: usize = 256;
/// The level of the hero's own depth. Most of a scene lies beyond him.
const HERO_LEVEL: f32 = 80.0;
/// A band's width, as a share of its distance from the hero's depth.
const BAND: f32 = 0.035;
/// Bands stop narrowing at this share of the scene's median distance from the hero's depth.
const FINEST: f32 = 0.4;
/// Where the hero never comes, a run may hold pixels that are this many levels apart.
const TOLERANCE: u8 = 1;
/// The decoder writes this many pixels at once, whatever a run's length.
const STRIDE: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Depth {
    pub size: [u32; 2],
    /// Each pixel's level, row by row.
    pub levels: Vec<u8>,
    /// For each level, in rising order, the farthest depth that a pixel of it has.
    pub farthest: Vec<f32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    size: [u32; 2],
    levels: u32,
    runs: u32,
}

impl Depth {
    /// Encodes one distance for each pixel, row by row. Any that is not a positive number counts as the sky. The
    /// bands are finest at the depths where the `hero` comes. Without those, they are finest near the camera.
    pub(crate) fn encode(
        distances: &[f32],
        size: [u32; 2],
        hero: Option<RangeInclusive<f32>>,
    ) -> Result<Arc<Layer>> {
        ensure!(
            distances.len() == (size[0] * size[1]) as usize,
            "its size differs from its plate's"
        );
        let or_sky =
            |&distance: &f32| if distance > 0.0 { distance.min(f32::MAX) } else { f32::MAX };
        let distances = Vec::from_iter(distances.iter().map(or_sky));
        let nearest = || distances.iter().copied().fold(f32::MAX, f32::min);
        let hero = hero.unwrap_or_else(|| nearest()..=nearest());
        let level_of = banding(&distances, hero.start().midpoint(*hero.end()));
        let mut levels = Vec::from_iter(distances.iter().map(|&distance| level_of(distance)));
        let mut farthest = vec![0.0_f32; LEVELS];
        for (&level, &distance) in levels.iter().zip(&distances) {
            farthest[usize::from(level)] = farthest[usize::from(level)].max(distance);
        }
        lengthen_runs(&mut levels, level_of(*hero.start())..=level_of(*hero.end()));
        // Levels that no pixel has are left out, and the others are numbered afresh.
        let number =
            |level: usize| farthest[..level].iter().filter(|&&far| far > 0.0).count() as u8;
        let numbers: [u8; LEVELS] = std::array::from_fn(number);
        levels.iter_mut().for_each(|level| *level = numbers[usize::from(*level)]);
        farthest.retain(|&far| far > 0.0);
        Self { size, levels, farthest }.store()
    }

    /// Encodes the depth again at a smaller size. Each pixel takes the level at its centre.
    pub(crate) fn shrunk(&self, size: [u32; 2]) -> Result<Arc<Layer>> {
        Self { size, levels: self.levels_at(size), farthest: self.farthest.clone() }.store()
    }

    /// Returns a distance for each pixel of a picture of the given size: the farthest that its level stands for.
    pub(crate) fn distances(&self, size: [u32; 2]) -> Vec<f32> {
        let distance =
            |level: u8| self.farthest.get(usize::from(level)).map_or(f32::MAX, |far| *far);
        self.levels_at(size).into_iter().map(distance).collect()
    }

    fn levels_at(&self, size: [u32; 2]) -> Vec<u8> {
        let old = |axis: usize, at: u32| (2 * at + 1) * self.size[axis] / (2 * size[axis]);
        let row = |y| (0..size[0]).map(move |x| self.level([old(0, x), old(1, y)]));
        (0..size[1]).flat_map(row).collect()
    }

    /// Decodes a layer into this depth, reusing its memory.
    pub(crate) fn decode(&mut self, mut bytes: &[u8]) -> Result<()> {
        let Header { size, levels, runs } = take_header(&mut bytes)?;
        let has_size = size.iter().all(|side| (1..=limits::FRAME_SIDE).contains(side));
        ensure!(
            has_size && runs <= size[0] * size[1] && levels as usize <= LEVELS,
            "its header is malformed"
        );
        let farthest = bytes.split_off(..4 * levels as usize).context("it is cut short")?;
        self.farthest = pod_collect_to_vec(farthest);
        ensure!(self.farthest.is_sorted_by(|a, b| a < b), "its levels are out of order");
        let mut inflated = Vec::new();
        ZlibDecoder::new(bytes).take(2 * u64::from(runs)).read_to_end(&mut inflated)?;
        ensure!(inflated.len() == 2 * runs as usize, "it is cut short");
        let (steps, lengths) = inflated.split_at(runs as usize);
        let pixels = (size[0] * size[1]) as usize;
        let covered: usize = lengths.iter().map(|&length| usize::from(length) + 1).sum();
        ensure!(covered == pixels, "its runs do not fill it");
        self.size = size;
        self.levels.resize(pixels + STRIDE, 0);
        let mut level = 0_u8;
        let mut start = 0;
        for (&step, &length) in steps.iter().zip(lengths) {
            level = level.wrapping_add(step);
            let end = start + usize::from(length) + 1;
            // What is written past the run's end is overwritten by the next run.
            while start < end {
                self.levels[start..][..STRIDE].fill(level);
                start += STRIDE;
            }
            start = end;
        }
        self.levels.truncate(pixels);
        Ok(())
    }

    /// Returns how many levels hide a billboard at this depth. A pixel hides it if its level is below that.
    pub(crate) fn hiding_levels(&self, depth: f32) -> u32 {
        self.farthest.partition_point(|&farthest| farthest <= depth) as u32
    }

    /// Returns how much of a billboard is seen at a place in the picture: the bilinear mix of four pixels' answers.
    pub(crate) fn seen_share(&self, at: [f32; 2], hiding_levels: u32) -> f32 {
        let is_seen = |(pixel, _): &([u32; 2], f32)| u32::from(self.level(*pixel)) >= hiding_levels;
        taps(self.size, at).into_iter().filter(is_seen).map(|(_, weight)| weight).sum()
    }

    /// Returns the farthest distance in the band of the pixel that is nearest to a place in the picture.
    pub(super) fn distance_at(&self, at: [f32; 2]) -> f32 {
        let pixel = [0, 1]
            .map(|axis| ((at[axis] * self.size[axis] as f32) as u32).min(self.size[axis] - 1));
        self.farthest.get(usize::from(self.level(pixel))).copied().unwrap_or(f32::MAX)
    }

    fn level(&self, [x, y]: [u32; 2]) -> u8 {
        self.levels[(y * self.size[0] + x) as usize]
    }

    fn store(&self) -> Result<Arc<Layer>> {
        let mut steps = Vec::new();
        let mut lengths = Vec::new();
        let mut last = 0;
        for run in self.levels.chunk_by(u8::eq).flat_map(|run| run.chunks(256)) {
            steps.push(run[0].wrapping_sub(std::mem::replace(&mut last, run[0])));
            lengths.push((run.len() - 1) as u8);
        }
        let header = Header {
            size: self.size,
            levels: self.farthest.len() as u32,
            runs: steps.len() as u32,
        };
        let start = [bytes_of(&header), cast_slice(&self.farthest)].concat();
        let mut deflater = ZlibEncoder::new(start, Compression::best());
        deflater.write_all(&steps)?;
        // A flush ends the block, so that the lengths get Huffman codes of their own.
        deflater.flush()?;
        deflater.write_all(&lengths)?;
        Ok(Layer::new(deflater.finish()?))
    }
}

/// Returns the function from a distance to its level. It depends only on differences, so any unit and origin serve.
fn banding(distances: &[f32], hero: f32) -> impl Fn(f32) -> u8 + use<> {
    let sample = distances.iter().step_by(distances.len() / 4096 + 1);
    let gaps = sample.map(|distance| (distance - hero).abs());
    // Blender gives its sky a distance of 1e10, which says nothing of the scene's size.
    let mut gaps = Vec::from_iter(gaps.filter(|&gap| gap > 0.0 && gap < 1e3 * hero.abs().max(1.0)));
    gaps.sort_by(f32::total_cmp);
    let finest = FINEST * gaps.get(gaps.len() / 2).copied().unwrap_or(1.0);
    move |distance| {
        let bands = ((distance - hero) / finest).clamp(-1e6, 1e6).asinh() / BAND;
        (HERO_LEVEL + bands).floor() as u8
    }
}

/// Gives neighbouring pixels of nearly one level the highest of their levels, except at the `hero`'s levels. So
/// the hero is hidden exactly as before, and a sprite is never hidden by what lies behind it.
fn lengthen_runs(mut levels: &mut [u8], hero: RangeInclusive<u8>) {
    let side = |level: u8| (level > *hero.end(), level < *hero.start());
    while let Some(&first) = levels.first() {
        let tolerance = if hero.contains(&first) { 0 } else { TOLERANCE };
        let mut lowest = first;
        let mut highest = first;
        let fits = |&&level: &&u8| {
            let fits =
                side(level) == side(first) && highest.max(level) - lowest.min(level) <= tolerance;
            if fits {
                lowest = lowest.min(level);
                highest = highest.max(level);
            }
            fits
        };
        let length = levels.iter().take_while(fits).count();
        let (run, rest) = levels.split_at_mut(length);
        run.fill(highest);
        levels = rest;
    }
}
