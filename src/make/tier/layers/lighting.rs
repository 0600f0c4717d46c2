//! The part of a plate's turn that draws its lights.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use image::RgbImage;
use image::imageops::{FilterType, resize};
use rayon::prelude::*;

use super::lights::{FarLightSearch, spread_lights};
use super::plate::PlateLayers;
use super::slip::{Centre, fit_slip};
use super::turn::{Turn, bytes_of};
use crate::codec::jpeg::planes_of;
use crate::codec::layers::{Depth, Figure, Light};
use crate::pack::Layer;

/// The most lights that a slip is fitted to.
const MOST_FITTED: usize = 48;

impl Turn<'_> {
    /// Draws the lights that the plate's figures call for.
    pub(super) fn draw_needed_lights(&mut self, layers: &mut PlateLayers) -> Result<()> {
        let has_light = |at: usize| self.common.source.has_light(self.plan.frames[at]);
        let mut unlit = layers.with_figures();
        unlit.retain(|&at| layers.slots[at].light.is_none());
        if unlit.iter().any(|&at| has_light(at).is_some()) {
            unlit.retain(|&at| has_light(at) == Some(true));
            return self.draw_lights(layers, &unlit);
        }
        // The lights for the figures of later turns are drawn now if the source still has the backdrop at hand.
        let later = self.plan.wanted.len() - self.visit.reached;
        let spread =
            spread_lights(layers, if self.common.source.keeps_backdrop() { later } else { 0 });
        self.draw_lights(layers, &spread)?;
        if unlit.is_empty() {
            return Ok(());
        }
        let mut search = match &self.light_plate {
            Some(plate) => FarLightSearch::new(plate),
            None => FarLightSearch::new(&stored_plate(layers)?),
        };
        loop {
            let next = search.next(layers, &self.common.far_places)?;
            if next.is_empty() {
                return Ok(());
            }
            self.draw_lights(layers, &next)?;
        }
    }

    /// Draws the lights of these slots, and fits the slip and the depth of the plate's lights again.
    fn draw_lights(&mut self, layers: &mut PlateLayers, chosen: &[usize]) -> Result<()> {
        let Some(&first) = chosen.first() else { return Ok(()) };
        let Self { common, crew, plan, worker, .. } = *self;
        if self.light_plate.is_none() {
            let started = Instant::now();
            self.light_plate = common.light_plates().get(self.number);
            if self.light_plate.is_none() {
                let drawn = common.source.light_plate(worker, plan.frames[first])?;
                self.light_plate = Some(drawn.map_or_else(|| stored_plate(layers), Ok)?);
            }
            self.costs.light_plates.add(1, 0, started);
        }
        let started = Instant::now();
        let plate = self.light_plate.as_ref().context("the lights have no plate")?;
        let mut depth = None;
        if let Some(layer) = &layers.scenery.depth {
            depth.insert(Depth::default()).decode(layer.bytes())?;
        }
        let lights = crew.share(worker, chosen, &common.light_pace, |worker, batch| {
            let frames = Vec::from_iter(batch.iter().map(|&at| plan.frames[at]));
            let pictures = common.source.light_frames(worker, &frames)?;
            let encode = |(picture, &at): (RgbImage, &usize)| {
                encode_light(&picture, plate, depth.as_ref(), layers, at)
                    .with_context(|| format!("the light of frame {}", plan.frames[at]))
            };
            pictures.into_par_iter().zip(batch).map(encode).collect()
        })?;
        let bytes = bytes_of(&lights);
        for (&at, light) in chosen.iter().zip(lights) {
            if let Some(depth) = &depth {
                let share = Light::decode(light.bytes())?.share_of_depth(depth);
                layers.light_share = Some(share.min(layers.light_share.unwrap_or(share)));
            }
            layers.slots[at].light = Some(light);
            layers.lights.mark(at);
        }
        let aspect = common.size[0] as f32 / common.size[1] as f32;
        let centres = layers.slots.iter().filter_map(|slot| {
            let light = slot.light.as_ref()?;
            *slot.centre.get_or_init(|| Centre::of(&Light::decode(light.bytes()).ok()?, aspect))
        });
        layers.slip = fit_slip(&Vec::from_iter(centres.take(MOST_FITTED)), aspect);
        self.costs.lights.add(chosen.len(), bytes, started);
        Ok(())
    }
}

/// Encodes the light in a whole picture of a slot's drawn state.
fn encode_light(
    picture: &RgbImage,
    plate: &RgbImage,
    depth: Option<&Depth>,
    layers: &PlateLayers,
    at: usize,
) -> Result<Arc<Layer>> {
    let slot = &layers.slots[at];
    let mut figure = Figure::decode(slot.figure.as_ref().context("it has no figure")?.bytes())?;
    // The figure may have been drawn for another of the frame's states.
    figure.region = figure.placed(slot.anchors()).map_or(figure.region, |placed| placed.region);
    figure.anchors = slot.anchors();
    let (width, height) = picture.dimensions();
    let shrunk = (plate.dimensions() != (width, height))
        .then(|| resize(plate, width, height, FilterType::Triangle));
    Light::encode(picture, shrunk.as_ref().unwrap_or(plate), &figure, depth)
}

fn stored_plate(layers: &PlateLayers) -> Result<RgbImage> {
    Ok(planes_of(layers.scenery.plate.bytes())?.to_rgb())
}
