//! Where each state of a layered frame has the hero.

use bytemuck::{Pod, Zeroable, bytes_of, cast, cast_slice, pod_read_unaligned};

use super::limits::NUDGED;
use super::nudge::Offset;

/// The points by which the hero's layers are placed. Each is in shares of the picture's width and height, from
/// its top left, and may lie outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Anchors {
    /// The point that the figure moves with.
    pub figure: [f32; 2],
    /// The figure's distance along the view.
    pub depth: f32,
    /// The point that the light moves with, which is on the ground under the hero.
    pub light: [f32; 2],
}

/// The anchors of a state that differs from its frame's drawn state in one nudged variable alone.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Knot {
    pub offset: f32,
    pub anchors: Anchors,
}

/// Gives the anchors of every state that shows one frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct AnchorMap {
    /// The anchors of the state that the frame is drawn for.
    pub drawn: Anchors,
    /// For each nudged variable, up to 255 knots in rising order of offset, of which none is at zero.
    pub knots: [Vec<Knot>; NUDGED],
    /// How far the light moves for each unit of the hero's lift, as a shadow does under a low sun.
    pub slip: [f32; 2],
    /// The light's depth, in 255ths of the hero's. Nothing hides a light at zero.
    pub light_share: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    drawn: Anchors,
    slip: [f32; 2],
    /// The number of knots of each nudged variable.
    counts: [u8; NUDGED],
    light_share: u8,
}

impl Anchors {
    /// Returns how far above the light's anchor the figure's is, as a share of the picture's height.
    pub(crate) fn lift(&self) -> f32 {
        self.light[1] - self.figure[1]
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.numbers().iter().all(|number| number.is_finite())
    }

    pub(crate) fn numbers(self) -> [f32; 5] {
        cast(self)
    }

    /// Returns the anchors at a share of the straight way to `other`. The share may be below 0 or above 1.
    pub(crate) fn toward(self, other: Self, share: f32) -> Self {
        self.plus(share, other, self)
    }

    /// Adds a multiple of the difference between two other anchors.
    fn plus(self, times: f32, to: Self, from: Self) -> Self {
        let [own, to, from] = [self, to, from].map(Self::numbers);
        cast::<[f32; 5], _>(std::array::from_fn(|at| own[at] + times * (to[at] - from[at])))
    }
}

impl AnchorMap {
    /// Returns the anchors of the state at this offset. Each variable moves them along straight lines between
    /// its knots, and on along the last line beyond them. The variables' moves add up.
    pub(crate) fn at(&self, offset: Offset) -> Anchors {
        let moved = self.knots.iter().zip(offset).map(|(knots, offset)| self.along(knots, offset));
        moved.fold(self.drawn, |sum, moved| sum.plus(1.0, moved, self.drawn))
    }

    /// Lists the hero's depth in the drawn state and at each knot.
    pub(crate) fn depths(&self) -> impl Iterator<Item = f32> + Clone {
        self.knots.iter().flatten().map(|knot| knot.anchors.depth).chain([self.drawn.depth])
    }

    /// Returns the light's depth. Scenery that is nearer than this is not lit.
    pub(crate) fn light_depth(&self) -> f32 {
        self.depths().fold(f32::MAX, f32::min) * (f32::from(self.light_share) / 255.0)
    }

    fn along(&self, knots: &[Knot], offset: f32) -> Anchors {
        let zero = knots.partition_point(|knot| knot.offset < 0.0);
        let knot = |at: usize| match at.cmp(&zero) {
            std::cmp::Ordering::Less => knots[at],
            std::cmp::Ordering::Equal => Knot { offset: 0.0, anchors: self.drawn },
            std::cmp::Ordering::Greater => knots[at - 1],
        };
        if knots.is_empty() {
            return self.drawn;
        }
        let end = (1..knots.len()).find(|&at| offset <= knot(at).offset).unwrap_or(knots.len());
        let [from, to] = [end - 1, end].map(knot);
        from.anchors.toward(to.anchors, (offset - from.offset) / (to.offset - from.offset))
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let counts = self.knots.each_ref().map(|knots| knots.len() as u8);
        let header =
            Header { drawn: self.drawn, slip: self.slip, counts, light_share: self.light_share };
        [bytes_of(&header), cast_slice(&self.knots.concat())].concat()
    }

    pub(crate) fn from_bytes(mut bytes: &[u8]) -> Result<Self, &'static str> {
        const MALFORMED: &str = "its anchors are malformed";
        let header = bytes.split_off(..size_of::<Header>()).ok_or(MALFORMED)?;
        let Header { drawn, slip, counts, light_share } = pod_read_unaligned(header);
        let mut map = Self { drawn, slip, light_share, ..Self::default() };
        for (knots, count) in map.knots.iter_mut().zip(counts) {
            let stored = bytes.split_off(..usize::from(count) * size_of::<Knot>());
            *knots = bytemuck::pod_collect_to_vec(stored.ok_or(MALFORMED)?);
        }
        (bytes.is_empty() && map.is_sound()).then_some(map).ok_or(MALFORMED)
    }

    fn is_sound(&self) -> bool {
        let is_sound = |knot: &Knot| knot.offset.is_normal() && knot.anchors.is_finite();
        let are_sound = |knots: &Vec<Knot>| {
            knots.iter().all(is_sound) && knots.is_sorted_by(|a, b| a.offset < b.offset)
        };
        self.drawn.is_finite()
            && self.slip.iter().all(|number| number.is_finite())
            && self.knots.iter().all(are_sound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: f32, y: f32) -> Anchors {
        Anchors { figure: [x, y], depth: 4.0, light: [x, 0.75] }
    }

    fn bent_map() -> AnchorMap {
        let knot = |offset, anchors| Knot { offset, anchors };
        let across =
            vec![knot(-1.0, at(0.25, 0.5)), knot(1.0, at(0.625, 0.5)), knot(2.0, at(1.0, 0.5))];
        let up = vec![knot(1.0, at(0.5, 0.25))];
        AnchorMap {
            drawn: at(0.5, 0.5),
            knots: [across, up, Vec::new()],
            slip: [0.5, 0.0],
            light_share: 204,
        }
    }

    #[test]
    fn anchors_follow_the_knots_and_the_variables_add_up() {
        let map = bent_map();
        assert_eq!(map.at([0.0; 3]), at(0.5, 0.5));
        assert_eq!(map.at([-0.5, 0.0, 9.0]), at(0.375, 0.5));
        assert_eq!(map.at([1.5, 0.5, 0.0]), at(0.8125, 0.375));
        assert_eq!(map.at([-2.0, -1.0, 0.0]), at(0.0, 0.75), "the last lines go on");
    }

    #[test]
    fn a_map_reads_back_and_one_of_any_other_length_is_refused() {
        let bytes = bent_map().to_bytes();
        assert_eq!(AnchorMap::from_bytes(&bytes), Ok(bent_map()));
        assert!((0..bytes.len()).all(|end| AnchorMap::from_bytes(&bytes[..end]).is_err()));
        assert!(AnchorMap::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
        let mut unsorted = bent_map();
        unsorted.knots[0].reverse();
        assert!(AnchorMap::from_bytes(&unsorted.to_bytes()).is_err());
    }
}
