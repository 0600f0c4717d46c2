//! Makes up the backdrop under a ghost's *core*: the part that the hero covers in every frame.
//!
//! Along a row or a column, a core is a span in which the frames agree. The plate has an edge at both of its ends,
//! and in every frame the span's colour goes on past one of them. Scenery between two moving things has no such
//! edges, and a stripe that the hero crosses does not go on in the frames where he is elsewhere.

use glam::{IVec2, IVec3};

use super::contested::{Contested, STRONG, colour, paint, strength};
use crate::codec::planes::Planes;

/// Two contested pixels of one row or column, with none between them.
struct Span {
    ends: [IVec2; 2],
    /// The step that leads from the first end to the second.
    step: IVec2,
}

/// Interpolates across each core from the backdrop at its ends. Returns true if there was one.
pub(super) fn fill_cores(plate: &mut Planes, frames: &[&Planes], contested: &Contested) -> bool {
    let mut has_filled = false;
    for step in [IVec2::X, IVec2::Y] {
        let spans = contested.pixels.iter().filter_map(|&first| Span::from(first, step, contested));
        let cores = spans.filter(|span| span.is_core(plate, frames));
        let filling = Vec::from_iter(cores.flat_map(|core| core.interpolated(plate)));
        has_filled |= !filling.is_empty();
        filling.into_iter().for_each(|(pixel, colour)| paint(plate, pixel, colour));
    }
    has_filled
}

impl Span {
    /// Returns the span that starts at a pixel, unless it is empty or touches the picture's edge.
    fn from(first: IVec2, step: IVec2, contested: &Contested) -> Option<Self> {
        let line = (1..).map(|count| first + count * step);
        let mut line = line.take_while(|&pixel| contested.is_in_picture(pixel + step));
        let last = line.find(|&pixel| contested.position(pixel).is_some())?;
        (last != first + step && contested.is_in_picture(first - step))
            .then_some(Self { ends: [first, last], step })
    }

    fn is_core(&self, plate: &Planes, frames: &[&Planes]) -> bool {
        let inward = [self.step, -self.step];
        let inside = [0, 1].map(|end| colour(plate, self.ends[end] + inward[end]));
        let unlikeness =
            |picture: &Planes, pixel, end: usize| strength(colour(picture, pixel) - inside[end]);
        let has_edge = |end: usize| unlikeness(plate, self.ends[end] - inward[end], end) > STRONG;
        let goes_on = |frame: &Planes, end: usize| {
            let [in_frame, in_plate] =
                [frame, plate].map(|each| unlikeness(each, self.ends[end], end));
            in_frame + STRONG / 2 < in_plate
        };
        (0..2).all(|end| has_edge(end) && frames.iter().any(|frame| goes_on(frame, end)))
            && frames.iter().all(|frame| (0..2).any(|end| goes_on(frame, end)))
    }

    fn interpolated(&self, plate: &Planes) -> Vec<(IVec2, IVec3)> {
        let before = self.ends[0] - self.step;
        let after = self.ends[1] + self.step;
        let length = (after - before).dot(self.step);
        let [from, to] = [before, after].map(|pixel| colour(plate, pixel));
        (1..length).map(|at| (before + at * self.step, from + (to - from) * at / length)).collect()
    }
}
