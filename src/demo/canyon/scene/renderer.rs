//! The canyon as a `Renderer`, which gives whole frames and every layer.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use glam::UVec2;
use image::{RgbaImage, imageops};

use super::hiding::thinned;
use super::offscreen::{Offscreen, Wanted, at_size};
use super::visible::{Backdrop, Seed};
use crate::codec::rect::PixelRect;
use crate::demo::canyon::Canyon;
use crate::demo::canyon::state::State;
use crate::make::game::change::ChangedGame;
use crate::make::game::{Error, Game};
use crate::make::render::{DepthMap, Picture, PixelAnchors, Renderer};
use crate::pack::Pack;

pub(crate) struct CanyonRenderer {
    canyon: Canyon,
    offscreen: Mutex<Offscreen>,
    changed_game: ChangedGame,
}

impl CanyonRenderer {
    pub(crate) fn new(canyon: Canyon) -> Result<Self> {
        let offscreen = Mutex::new(Offscreen::new(&canyon)?);
        Ok(Self { canyon, offscreen, changed_game: ChangedGame::Refuse })
    }

    pub(crate) fn with_changed_game(self, changed_game: ChangedGame) -> Self {
        Self { changed_game, ..self }
    }

    /// Returns a hash of the state's backdrop. This needs no graphics device, so a farm's planner can call it.
    pub(crate) fn backdrop_of(state: &[f64]) -> Option<u64> {
        let backdrop = Backdrop::of(&State::of(state).ok()?);
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(bytemuck::bytes_of(&backdrop)))
    }

    pub(super) fn offscreen(&self) -> MutexGuard<'_, Offscreen> {
        self.offscreen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Pairs a state with the part of its picture that the seed can change.
    fn around_seed(&self, size: [u32; 2], state: State) -> Wanted {
        let camera = Backdrop::of(&state).camera(self.canyon.course, size);
        Wanted { state, rect: Seed::of(&self.canyon, &camera, &state).rect(&camera).pixels(size) }
    }
}

fn read_states(states: &[&[f64]]) -> Result<Vec<State>, Error> {
    Ok(states.iter().map(|state| State::of(state)).collect::<Result<_, _>>()?)
}

fn share_backdrop(a: &State, b: &State) -> bool {
    Backdrop::of(a) == Backdrop::of(b)
}

impl Renderer for CanyonRenderer {
    fn prepare(&self, pack: &Pack) -> Result<Vec<String>, Error> {
        Ok(Vec::from_iter(self.changed_game.check(pack, &self.canyon)?))
    }

    fn backdrop(&self, state: &[f64]) -> Option<u64> {
        Self::backdrop_of(state)
    }

    fn render(&self, _: usize, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>, Error> {
        let mut offscreen = self.offscreen();
        let mut pictures = Vec::new();
        for alike in read_states(states)?.chunk_by(share_backdrop) {
            let backdrop = Backdrop::of(&alike[0]);
            let working = offscreen.working_size(size, backdrop);
            let wanted =
                Vec::from_iter(alike.iter().map(|&state| self.around_seed(working, state)));
            let drawn = offscreen.pictures(working, backdrop, &wanted)?;
            pictures
                .extend(drawn.into_iter().map(|drawn| Picture::from_pixels(at_size(drawn, size))));
        }
        Ok(pictures)
    }

    fn local_variables(&self) -> Vec<usize> {
        self.canyon.description().local_variables()
    }

    fn render_plate(
        &self,
        _: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<Picture>, Error> {
        let backdrop = Backdrop::of(&State::of(state)?);
        let mut offscreen = self.offscreen();
        let working = offscreen.working_size(size, backdrop);
        Ok(Some(Picture::from_pixels(at_size(offscreen.plate(working, backdrop)?.clone(), size))))
    }

    fn render_plate_with_depth(
        &self,
        _: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<(Picture, DepthMap)>, Error> {
        let course = self.canyon.course;
        let backdrop = Backdrop::of(&State::of(state)?);
        let mut offscreen = self.offscreen();
        let plate = Picture::from_pixels(offscreen.plate(size, backdrop)?.clone());
        let camera = backdrop.camera(course, size);
        let distances = thinned(&offscreen.distances()?, size, course, &camera, backdrop.along);
        Ok(Some((plate, DepthMap::from_distances(size, distances)?)))
    }

    fn bounds(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Vec<Option<[u32; 4]>>, Error> {
        let bounds = |state| {
            let PixelRect { left, top, width, height } = self.around_seed(size, state).rect;
            Some([left, top, width, height])
        };
        Ok(read_states(states)?.into_iter().map(bounds).collect())
    }

    fn anchors(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Option<Vec<PixelAnchors>>, Error> {
        let anchors = |state: &State| {
            let camera = Backdrop::of(state).camera(self.canyon.course, size);
            let seed = Seed::of(&self.canyon, &camera, state);
            let [figure, light] = [seed.position(), seed.ground()]
                .map(|point| (camera.place_of(point) * UVec2::from(size).as_vec2()).into());
            PixelAnchors { figure, depth: camera.depth_of(seed.position()), light }
        };
        Ok(Some(read_states(states)?.iter().map(anchors).collect()))
    }

    fn render_figures(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
        rectangles: Option<&[[u32; 4]]>,
    ) -> Result<Vec<Picture>, Error> {
        let mut offscreen = self.offscreen();
        let mut figures = Vec::new();
        for alike in read_states(states)?.chunk_by(share_backdrop) {
            let wanted = Vec::from_iter(alike.iter().map(|&state| self.around_seed(size, state)));
            let drawn = offscreen.figures(size, Backdrop::of(&alike[0]), &wanted)?;
            for (Wanted { rect, .. }, drawn) in wanted.into_iter().zip(drawn) {
                let asked = rectangles.and_then(|rectangles| rectangles.get(figures.len()));
                let [left, top, width, height] = asked.copied().unwrap_or([0, 0, size[0], size[1]]);
                let mut figure = RgbaImage::new(width, height);
                let [x, y] =
                    [i64::from(rect.left) - i64::from(left), i64::from(rect.top) - i64::from(top)];
                imageops::replace(&mut figure, &drawn, x, y);
                figures.push(Picture::from_rgba_pixels(figure));
            }
        }
        Ok(figures)
    }
}
