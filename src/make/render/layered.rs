//! Asks a `Renderer` for layers and checks them, for local renders and a farm's workers alike.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use anyhow::{Context, Result, bail, ensure};
use image::RgbImage;
use image::imageops::{FilterType, resize};
use rayon::prelude::*;

use super::drawn_figure::Drawn;
use super::picture::Picture;
use super::rendered::{Rendered, one_each, unbox};
use super::renderer::Renderer;
use super::task::Task;
use super::transparency::Transparency;
use crate::codec::layers::Figure;
use crate::codec::rect::PixelRect;
use crate::make::tier::fill::{DrawnPlate, FrameSource};
use crate::make::tier::layers::{LayerSource, Probe, ask_anchors, light_size};
use crate::pack::{AnchorMap, Anchors, Layer, OffsetRanges, Pack};

/// The least number of pixels by which a figure's rectangle is wider than its bounds, on each side.
const LEAST_MARGIN: u32 = 4;
/// The limit on an anchor, in sizes of the picture. It keeps the differences between anchors finite.
const FURTHEST_ANCHOR: f32 = 1e9;

pub(super) struct RenderedLayers<'a> {
    rendered: &'a Rendered<'a>,
    /// The positions in a state of the nudged variables, and each frame's ranges of them.
    nudged: &'a [usize],
    ranges: Vec<OffsetRanges>,
    keeps_backdrop: bool,
    in_one_round: bool,
    transparency: Transparency,
    /// The pixels to add to a renderer's bounds. It grows when a figure is found to reach further.
    margin: AtomicU32,
}

/// A state to draw a frame's figure for.
#[derive(Clone, Copy)]
struct Subject {
    frame: u32,
    probe: Probe,
    anchors: Anchors,
}

/// Returns the renderer as a source of layers, or `None` if it offers no figures or the task wants none.
pub(super) fn source<'a>(
    rendered: &'a Rendered<'a>,
    task: &'a Task,
) -> Result<Option<RenderedLayers<'a>>> {
    let Rendered { renderer, size, .. } = *rendered;
    let graph = task.pack.graph();
    let start = graph.values(task.pack.start())?;
    if !task.options.patches || !offers_figures(renderer, task.pack, size)? {
        return Ok(None);
    }
    Ok(Some(RenderedLayers {
        rendered,
        nudged: &graph.about().nudged,
        ranges: graph.offset_ranges()?,
        keeps_backdrop: renderer.backdrop(&start).is_some(),
        in_one_round: task.options.in_one_round,
        transparency: Transparency::default(),
        margin: LEAST_MARGIN.into(),
    }))
}

/// Finds out whether a renderer offers figures, by asking for the anchors of the pack's start.
pub(super) fn offers_figures(renderer: &dyn Renderer, pack: &Pack, size: [u32; 2]) -> Result<bool> {
    let start = pack.graph().values(pack.start())?;
    Ok(renderer.anchors(0, size, &[&start]).map_err(unbox)?.is_some())
}

impl LayerSource for RenderedLayers<'_> {
    fn anchors(&self, worker: usize, frames: &[u32]) -> Result<Vec<AnchorMap>> {
        let Rendered { renderer, size, .. } = *self.rendered;
        let ranges = Vec::from_iter(frames.iter().map(|&frame| self.ranges[frame as usize]));
        ask_anchors(&ranges, size, |asked| {
            let states =
                Vec::from_iter(asked.iter().map(|&(at, probe)| self.state(frames[at], probe)));
            let given = renderer.anchors(worker, size, &slices(&states)).map_err(unbox)?;
            let given = one_each(given.unwrap_or_default(), "anchor", asked.len())?;
            let checked = given.into_iter().zip(asked).map(|(given, &(at, _))| {
                let anchors = given.in_shares(size);
                let points = anchors.figure.iter().chain(&anchors.light);
                ensure!(
                    anchors.is_finite() && points.into_iter().all(|at| at.abs() < FURTHEST_ANCHOR),
                    "the anchors given for frame {} are too large, or are not numbers",
                    frames[at]
                );
                Ok(anchors)
            });
            checked.collect()
        })
    }

    fn plate(&self, worker: usize, frame: u32) -> Result<Option<DrawnPlate>> {
        if let Some(plate) = self.rendered.plate_with_depth(worker, frame)? {
            return Ok(Some(plate));
        }
        Ok(self
            .rendered
            .plate(worker, frame)?
            .map(|original| DrawnPlate { original, distances: None }))
    }

    fn figures(
        &self,
        worker: usize,
        frames: &[u32],
        maps: &[&AnchorMap],
    ) -> Result<Vec<Arc<Layer>>> {
        let Rendered { size, quality, .. } = *self.rendered;
        let subject = |(&frame, map): (&u32, &&AnchorMap)| Subject {
            frame,
            probe: Probe::default(),
            anchors: map.drawn,
        };
        let mut subjects = Vec::from_iter(frames.iter().zip(maps).map(subject));
        let mut drawn = self.draw_uncut(worker, &subjects)?;
        let mut moved = Vec::new();
        for (at, subject) in subjects.iter_mut().enumerate() {
            if let Some(inside) = further_inside(*subject, maps[at], drawn[at].covered, size) {
                *subject = inside;
                moved.push(at);
            }
        }
        let again =
            self.draw_uncut(worker, &Vec::from_iter(moved.iter().map(|&at| subjects[at])))?;
        moved.into_iter().zip(again).for_each(|(at, again)| drawn[at] = again);
        let encode = |(drawn, subject): (Drawn, Subject)| {
            Figure::encode(&drawn.image, drawn.rect.start(), size, subject.anchors, quality)
                .with_context(|| figure_name(subject.frame))
        };
        drawn.into_par_iter().zip(subjects).map(encode).collect()
    }

    fn light_plate(&self, worker: usize, frame: u32) -> Result<Option<RgbImage>> {
        let plate = self.rendered.small_plate(worker, frame, light_size(self.rendered.size))?;
        let plate = plate.map(|plate| self.at_light_size(plate)).transpose();
        plate.with_context(|| format!("the small plate rendered for frame {frame}"))
    }

    fn light_frames(&self, worker: usize, frames: &[u32]) -> Result<Vec<RgbImage>> {
        let pictures =
            self.rendered.small_pictures(worker, frames, light_size(self.rendered.size))?;
        let sized = |(picture, frame): (RgbImage, &u32)| {
            self.at_light_size(picture)
                .with_context(|| format!("the small picture rendered for frame {frame}"))
        };
        pictures.into_par_iter().zip(frames).map(sized).collect()
    }

    fn keeps_backdrop(&self) -> bool {
        self.keeps_backdrop
    }

    fn wants_one_round(&self) -> bool {
        self.in_one_round
    }
}

impl RenderedLayers<'_> {
    fn state(&self, frame: u32, probe: Probe) -> Vec<f64> {
        probe.applied_to((self.rendered.values)(frame), self.nudged)
    }

    /// Draws figures within their bounds and a margin. Any that reaches its rectangle's side is drawn again whole.
    fn draw_uncut(&self, worker: usize, subjects: &[Subject]) -> Result<Vec<Drawn>> {
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        let size = self.rendered.size;
        let states =
            Vec::from_iter(subjects.iter().map(|subject| self.state(subject.frame, subject.probe)));
        let bounds = self.rendered.bounds_of(worker, &slices(&states))?;
        let margin = self.margin.load(Relaxed);
        let rects = bounds.iter().map(|bounds| bounds.map(|bounds| widened(bounds, margin, size)));
        let mut drawn = self.draw(worker, subjects, &Vec::from_iter(rects))?;
        let cut = Vec::from_iter((0..subjects.len()).filter(|&at| drawn[at].may_be_cut(size)));
        if cut.is_empty() {
            return Ok(drawn);
        }
        let again = Vec::from_iter(cut.iter().map(|&at| subjects[at]));
        for (at, whole) in
            cut.into_iter().zip(self.draw(worker, &again, &vec![None; again.len()])?)
        {
            if let Some((bounds, covered)) = bounds[at].zip(whole.covered) {
                let past = |axis: usize| {
                    let before = bounds.start()[axis].saturating_sub(covered.start()[axis]);
                    before.max(covered.end()[axis].saturating_sub(bounds.end()[axis]))
                };
                self.margin.fetch_max(past(0).max(past(1)) + LEAST_MARGIN, Relaxed);
            }
            drawn[at] = whole;
        }
        Ok(drawn)
    }

    /// Draws each figure within its rectangle, or whole if it has none.
    fn draw(
        &self,
        worker: usize,
        subjects: &[Subject],
        rects: &[Option<PixelRect>],
    ) -> Result<Vec<Drawn>> {
        let Rendered { renderer, size, .. } = *self.rendered;
        let states =
            Vec::from_iter(subjects.iter().map(|subject| self.state(subject.frame, subject.probe)));
        let has_rects = rects.iter().any(Option::is_some);
        let rects = Vec::from_iter(rects.iter().map(|rect| rect.unwrap_or(PixelRect::whole(size))));
        let numbers =
            Vec::from_iter(rects.iter().map(|rect| [rect.left, rect.top, rect.width, rect.height]));
        let pictures =
            renderer.render_figures(worker, size, &slices(&states), has_rects.then_some(&numbers));
        let pictures = one_each(pictures.map_err(unbox)?, "figure", subjects.len())?;
        let read = |(at, picture): (usize, Picture)| {
            Drawn::of(picture, rects[at], size).with_context(|| figure_name(subjects[at].frame))
        };
        let drawn = pictures.into_par_iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        let other = |frame: u32| match (self.rendered.values)(frame) {
            [] => Ok(None),
            state => self.rendered.figure_of(worker, state),
        };
        for (drawn, subject) in drawn.iter().zip(subjects) {
            if drawn.rect.size() == size {
                let checked =
                    self.transparency.check(&drawn.image, 0..self.ranges.len() as u32, other);
                checked.with_context(|| figure_name(subject.frame))?;
            }
        }
        Ok(drawn)
    }

    /// Checks a picture that was asked for at the lights' size. One of the tier's size is shrunk.
    fn at_light_size(&self, picture: RgbImage) -> Result<RgbImage> {
        let asked @ [width, height] = light_size(self.rendered.size);
        match <[u32; 2]>::from(picture.dimensions()) {
            given if given == asked => Ok(picture),
            given if given == self.rendered.size => {
                Ok(resize(&picture, width, height, FilterType::Triangle))
            }
            [across, down] => bail!("it is {across}x{down}, but {width}x{height} was asked for"),
        }
    }
}

/// Returns the state of the frame that is furthest inside the picture, if the picture's edge cuts the hero where he
/// was drawn. Moving that figure inward would show the cut.
fn further_inside(
    subject: Subject,
    map: &AnchorMap,
    covered: Option<PixelRect>,
    size: [u32; 2],
) -> Option<Subject> {
    let inward = [0, 1].map(|axis| {
        let at = subject.anchors.figure[axis];
        let is_before = covered.map_or(at < 0.0, |covered| covered.start()[axis] == 0);
        let is_after = covered.map_or(at > 1.0, |covered| covered.end()[axis] == size[axis]);
        (f32::from(is_before) - f32::from(is_after)) * size[axis] as f32
    });
    let pixels_inward = |other: &Subject| -> f32 {
        (0..2)
            .map(|axis| inward[axis] * (other.anchors.figure[axis] - subject.anchors.figure[axis]))
            .sum()
    };
    let knots = map.knots.iter().enumerate().flat_map(|(place, knots)| {
        knots.iter().map(move |knot| Subject {
            probe: Probe { place, offset: knot.offset },
            anchors: knot.anchors,
            ..subject
        })
    });
    knots
        .max_by(|a, b| pixels_inward(a).total_cmp(&pixels_inward(b)))
        .filter(|best| pixels_inward(best) > 0.5)
}

fn widened(bounds: PixelRect, margin: u32, size: [u32; 2]) -> PixelRect {
    let end = [0, 1].map(|axis| size[axis].min(bounds.end()[axis] + margin));
    PixelRect::between(bounds.start().map(|pixels| pixels.saturating_sub(margin)), end)
}

fn slices(states: &[Vec<f64>]) -> Vec<&[f64]> {
    states.iter().map(Vec::as_slice).collect()
}

fn figure_name(frame: u32) -> String {
    format!("the figure rendered for frame {frame}")
}
