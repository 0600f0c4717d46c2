//! Asks a `Renderer` for pictures and checks them, for local renders and a farm's workers alike.

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use image::{RgbImage, RgbaImage};
use rayon::prelude::*;

use super::picture::{Picture, check_fits_tier};
use super::renderer::Renderer;
use crate::codec::original::Original;
use crate::codec::rect::PixelRect;
use crate::make::game;
use crate::make::media::picture::{Change, Changes, Loaded};
use crate::make::tier::fill::{DrawnPlate, FrameSource};
use crate::pack::Pack;
use crate::support::progress::{Interrupted, Progress};
use crate::support::text::counted;

/// The most workers that a renderer may have, which is the most that `--jobs` allows.
const MOST_WORKERS: usize = 256;

/// A function that gives the variables of the state that a frame shows.
pub(super) type Values<'a> = &'a (dyn Fn(u32) -> &'a [f64] + Sync);

pub(super) struct Rendered<'a> {
    pub renderer: &'a dyn Renderer,
    pub size: [u32; 2],
    pub quality: u8,
    pub exr_layer: Option<&'a str>,
    pub values: Values<'a>,
    changes: Mutex<Changes>,
}

/// Returns the renderer's warnings, or an error if it refuses the pack or the graph is damaged.
pub(super) fn prepare(renderer: &dyn Renderer, pack: &Pack) -> Result<Vec<String>> {
    let warnings = renderer.prepare(pack).map_err(unbox)?;
    pack.check_graph()?;
    Ok(warnings)
}

impl<'a> Rendered<'a> {
    pub(super) fn new(
        renderer: &'a dyn Renderer,
        size: [u32; 2],
        quality: u8,
        exr_layer: Option<&'a str>,
        values: Values<'a>,
    ) -> Self {
        Self { renderer, size, quality, exr_layer, values, changes: Mutex::default() }
    }

    /// Tells the user what was changed in the renderer's image files.
    pub(super) fn report(&self, progress: &dyn Progress) {
        self.changes.lock().unwrap_or_else(PoisonError::into_inner).report(progress);
    }

    pub(super) fn workers(&self) -> usize {
        self.renderer.workers().clamp(1, MOST_WORKERS)
    }

    /// Draws any state whole, at the tier's size.
    pub(super) fn whole_of(&self, worker: usize, state: &[f64]) -> Result<RgbImage> {
        let mut pictures = self.renderer.render(worker, self.size, &[state]).map_err(unbox)?;
        let pixels = self.pixels(pictures.pop().context("the renderer gave no picture")?)?;
        check_fits_tier(pixels.dimensions().into(), self.size).map(|()| pixels)
    }

    /// Draws any state's figure at the tier's size, if the renderer offers figures.
    pub(super) fn figure_of(&self, worker: usize, state: &[f64]) -> Result<Option<RgbaImage>> {
        if self.renderer.anchors(worker, self.size, &[state]).map_err(unbox)?.is_none() {
            return Ok(None);
        }
        let figures = self.renderer.render_figures(worker, self.size, &[state], None);
        let figure = figures.map_err(unbox)?.pop().context("the renderer gave no figure")?;
        let pixels = figure.into_figure()?;
        check_fits_tier(pixels.dimensions().into(), self.size).map(|()| Some(pixels))
    }

    /// Draws a sample of any state. Returns `None` if it is of a plate, and the renderer draws none.
    pub(super) fn sample_of(
        &self,
        worker: usize,
        size: [u32; 2],
        state: &[f64],
        is_plate: bool,
    ) -> Result<Option<RgbImage>> {
        let picture = self.renderer.render_sample(worker, size, state, is_plate).map_err(unbox)?;
        picture.map(|picture| self.pixels(picture)).transpose()
    }

    fn pixels(&self, picture: Picture) -> Result<RgbImage> {
        picture.load(self.quality, self.exr_layer)?.original.into_rgb()
    }

    pub(super) fn states(&self, frames: &[u32]) -> Vec<&[f64]> {
        frames.iter().map(|&frame| (self.values)(frame)).collect()
    }

    /// Returns the renderer's bounds for each state, within the picture.
    pub(super) fn bounds_of(
        &self,
        worker: usize,
        states: &[&[f64]],
    ) -> Result<Vec<Option<PixelRect>>> {
        let bounds = self.renderer.bounds(worker, self.size, states);
        // An object outside the picture may still cast a shadow, so its bounds are clamped to the edge.
        let in_picture = |bounds: [u32; 4]| {
            let start = [0, 1].map(|axis| bounds[axis].min(self.size[axis] - 1));
            let end = |axis: usize| bounds[axis].saturating_add(bounds[2 + axis].max(1));
            PixelRect::between(start, [0, 1].map(|axis| end(axis).min(self.size[axis])))
        };
        let bounds = one_each(bounds.map_err(unbox)?, "rectangle", states.len())?;
        Ok(bounds.into_iter().map(|bounds| bounds.map(in_picture)).collect())
    }

    fn original(&self, frame: u32, picture: Picture, rect: Option<PixelRect>) -> Result<Original> {
        let Loaded { original, size, mut changes } = picture.load(self.quality, self.exr_layer)?;
        // A user who renders expects JPEGs to be made, so a conversion needs no notice.
        changes.retain(|change| !matches!(change, Change::Converted(_)));
        let name = || format!("the picture rendered for frame {frame}");
        self.changes.lock().unwrap_or_else(PoisonError::into_inner).note_of(name, &changes);
        if rect.is_none_or(|rect| rect.size() != size) {
            check_fits_tier(size, self.size)?;
        }
        Ok(original)
    }
}

impl FrameSource for Rendered<'_> {
    fn pictures(
        &self,
        worker: usize,
        frames: &[u32],
        rects: Option<&[PixelRect]>,
    ) -> Result<Vec<Result<Original>>> {
        let states = self.states(frames);
        let numbers = |rect: &PixelRect| [rect.left, rect.top, rect.width, rect.height];
        let pictures = match rects.map(|rects| Vec::from_iter(rects.iter().map(numbers))) {
            Some(rects) => self.renderer.render_rectangles(worker, self.size, &states, &rects),
            None => self.renderer.render(worker, self.size, &states),
        };
        let pictures = one_each(pictures.map_err(unbox)?, "picture", frames.len())?;
        let read = |(at, picture): (usize, Picture)| {
            self.original(frames[at], picture, rects.map(|rects| rects[at]))
                .with_context(|| format!("the picture rendered for frame {}", frames[at]))
        };
        Ok(pictures.into_par_iter().enumerate().map(read).collect())
    }

    fn plate(&self, worker: usize, frame: u32) -> Result<Option<Original>> {
        let plate = self.renderer.render_plate(worker, self.size, (self.values)(frame));
        let plate = plate.map_err(unbox)?.map(|picture| self.original(frame, picture, None));
        plate.transpose().with_context(|| format!("the plate rendered for frame {frame}"))
    }

    fn plate_with_depth(&self, worker: usize, frame: u32) -> Result<Option<DrawnPlate>> {
        let drawn = self.renderer.render_plate_with_depth(worker, self.size, (self.values)(frame));
        let Some((picture, depth)) = drawn.map_err(unbox)? else { return Ok(None) };
        check_fits_tier(depth.size, self.size)
            .with_context(|| format!("the depth rendered for frame {frame}"))?;
        let original = self.original(frame, picture, None);
        let original = original.with_context(|| format!("the plate rendered for frame {frame}"))?;
        Ok(Some(DrawnPlate { original, distances: Some(depth.distances) }))
    }

    fn bounds(&self, worker: usize, frames: &[u32]) -> Result<Vec<Option<PixelRect>>> {
        self.bounds_of(worker, &self.states(frames))
    }

    fn small_plate(&self, worker: usize, frame: u32, size: [u32; 2]) -> Result<Option<RgbImage>> {
        let plate = self.renderer.render_plate(worker, size, (self.values)(frame));
        let plate = plate.map_err(unbox)?.map(|picture| self.pixels(picture));
        plate.transpose().with_context(|| format!("the small plate rendered for frame {frame}"))
    }

    fn small_pictures(
        &self,
        worker: usize,
        frames: &[u32],
        size: [u32; 2],
    ) -> Result<Vec<RgbImage>> {
        let pictures = self.renderer.render(worker, size, &self.states(frames)).map_err(unbox)?;
        let read = |(picture, frame): (Picture, &u32)| {
            self.pixels(picture)
                .with_context(|| format!("the small picture rendered for frame {frame}"))
        };
        one_each(pictures, "picture", frames.len())?.into_par_iter().zip(frames).map(read).collect()
    }
}

pub(super) fn one_each<T>(given: Vec<T>, noun: &str, states: usize) -> Result<Vec<T>> {
    if given.len() != states {
        let states = counted(states, "state");
        bail!("the renderer gave {} for {states}", counted(given.len(), noun));
    }
    Ok(given)
}

/// Converts a renderer's error. `Interrupted` keeps its type, by which callers tell a stop from a failure.
pub(super) fn unbox(error: game::Error) -> anyhow::Error {
    if error.is::<Interrupted>() { Interrupted.into() } else { anyhow::Error::from_boxed(error) }
}
