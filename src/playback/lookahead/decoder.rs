//! The decode thread, which turns fetched frames into pictures.

use std::sync::Arc;

use triple_buffer::Output;

use super::Step;
use super::nearby::Position;
use super::stock::{Item, Shelf, Stock};
use crate::pack::Pack;
use crate::playback::crew::Crew;
use crate::playback::picture::Absent;
use crate::playback::planes::Planes;

/// All successors are held, and frames beyond them up to this many in all, so that a slow decode
/// passes unseen. More would mostly be decoded for nothing where the graph branches.
const USUAL_PICTURES: usize = 5;
/// Past this, only the shown frame and its likeliest successor are decoded.
const MOST_BYTES: usize = 128 << 20;

pub(super) struct Decoder {
    pub pack: Arc<Pack>,
    pub crew: Crew,
    pub position: Output<Option<Position>>,
    pub files: Output<Shelf<Vec<u8>>>,
    pub pictures: Stock<Planes>,
}

impl Decoder {
    pub(super) fn run(mut self) {
        loop {
            match self.step() {
                Step::Worked => {}
                Step::Idle => std::thread::park(),
                Step::Stopped => return,
            }
        }
    }

    /// Decodes at most one frame, so that a new position is never further away than that.
    pub(super) fn step(&mut self) -> Step {
        let Some(position) = *self.position.read() else { return Step::Stopped };
        let nearest = position.frames(self.pack.graph()).enumerate();
        let mut wanted: Vec<u32> = nearest
            .take_while(|(at, near)| near.depth <= 1 || *at < USUAL_PICTURES)
            .map(|(_, near)| near.frame)
            .collect();
        self.pictures.shelf.keep(|picture| wanted.contains(&picture.frame));
        let (files, pictures) = (self.files.read(), &self.pictures.shelf);
        if pictures.bytes(Planes::bytes) >= MOST_BYTES {
            wanted.truncate(2);
        }
        let fetched =
            || wanted.iter().filter_map(|&frame| Some((files.find(frame)?, pictures.find(frame))));
        let missing = fetched().find(|(_, picture)| picture.is_none());
        let improved = || {
            fetched()
                .find(|(file, picture)| picture.is_some_and(|picture| file.level < picture.level))
        };
        let Some((&Item { frame, level, ref content }, _)) = missing.or_else(improved) else {
            return Step::Idle;
        };
        self.pictures.make(frame, |planes| {
            let decoded = content.clone().and_then(|jpeg| {
                let decoded = self.crew.decode(&jpeg, planes);
                decoded.map_err(|cause| Arc::new(Absent::undecodable(&self.pack, frame, &cause)))
            });
            (level, decoded)
        });
        Step::Worked
    }
}
