//! Finds the stretches of a level: the backdrops that play shows in one order, whatever is pressed. A *backdrop*
//! is a plate or a whole frame. Each stretch is cut into GOPs, or groups of pictures, which begin with a key frame.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::ladder::LEAST_SIDE;
use crate::make::publish::grouping::FrameGraph;
use crate::pack::Pack;

/// A step of up to this many pictures along a stretch, in either direction, needs no key frame. The player
/// decodes through it.
const LONGEST_STEP: usize = 5;
/// Fewer pictures than this between two entries gain too little from video.
const FEWEST_PICTURES: usize = 6;
/// The bounds on the number of pictures in a GOP, which is otherwise a second's.
const GOP_PICTURES: [f64; 2] = [12.0, 60.0];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Backdrop {
    /// Frames with equal numbers share the plate.
    Plate(u64),
    Whole,
    /// A whole frame whose size is not the pack's, as that of a story's clip may be.
    Sized([u32; 2]),
    /// The frame must stay a still.
    Unfit,
}

#[derive(Debug, PartialEq)]
pub(super) struct Gop {
    /// For each picture, the frames that show it.
    pub pictures: Vec<Vec<u32>>,
    /// The pictures' size, if it is not the pack's.
    pub size: Option<[u32; 2]>,
    /// The number of the GOP that play is likeliest to enter after this one.
    pub next: Option<usize>,
    /// Each GOP that this one leads to, with the first picture from which it does.
    pub exits: BTreeMap<usize, usize>,
}

/// The graph of which backdrops follow each other.
struct Backdrops {
    graph: FrameGraph,
    kinds: Vec<Backdrop>,
}

struct Stretches {
    /// The backdrops of each stretch, in order.
    members: Vec<Vec<u32>>,
    /// For each backdrop, the number of its stretch and its position there.
    places: Vec<Option<(usize, usize)>>,
}

/// Returns the GOPs of a pack whose pictures have this size.
pub(super) fn of_pack(
    pack: &Pack,
    size: [u32; 2],
    graph: &FrameGraph,
    backdrop_of: impl Fn(u32) -> Backdrop,
) -> Vec<Gop> {
    // Video would blur the edges of pixels that are meant to be seen.
    if pack.manifest().pixelated || size.iter().any(|&side| side < LEAST_SIDE) {
        return Vec::new();
    }
    let length = pack.frame_rate().per_second().round().clamp(GOP_PICTURES[0], GOP_PICTURES[1]);
    find(graph, backdrop_of, length as usize)
}

/// Returns the GOPs, each stretch's in order. A GOP has about `length` pictures, unless play can enter sooner.
fn find(graph: &FrameGraph, backdrop_of: impl Fn(u32) -> Backdrop, length: usize) -> Vec<Gop> {
    let mut first_of_plate = HashMap::new();
    let mut firsts = HashMap::new();
    let mut sharers = HashMap::<u32, Vec<u32>>::new();
    for &frame in &graph.frames {
        let first = match backdrop_of(frame) {
            Backdrop::Plate(plate) => *first_of_plate.entry(plate).or_insert(frame),
            _ => frame,
        };
        firsts.insert(frame, first);
        sharers.entry(first).or_default().push(frame);
    }
    let graph = graph.merged(|frame| firsts.get(&frame).copied());
    let mut backdrops =
        Backdrops { kinds: graph.frames.iter().copied().map(backdrop_of).collect(), graph };
    let stretches = Stretches::new(backdrops.stretches(), backdrops.kinds.len());
    backdrops.graph.remove_edges(|graph, from, to| stretches.is_resumption(graph, from, to));
    let runs = stretches.between_entries(&backdrops.graph).into_iter();
    let runs = runs.flat_map(|run| run.chunk_by(|&a, &b| backdrops.size(a) == backdrops.size(b)));
    let long = runs.filter(|run| run.len() >= FEWEST_PICTURES);
    let groups = Vec::from_iter(long.flat_map(|run| cut(run, length)));
    let mut gop_of = vec![None; backdrops.kinds.len()];
    for (number, group) in groups.iter().enumerate() {
        group.iter().for_each(|&member| gop_of[member as usize] = Some(number));
    }
    let gop = |(number, group): (usize, &&[u32])| {
        let likely = std::iter::successors(group.last().copied(), |&at| backdrops.likeliest(at));
        let next =
            likely.take(length).filter_map(|at| gop_of[at as usize]).find(|&to| to != number);
        let mut exits = BTreeMap::new();
        for (picture, &member) in group.iter().enumerate().rev() {
            let others = backdrops.successors(member).filter_map(|to| gop_of[to as usize]);
            exits.extend(others.filter(|&to| to != number).map(|to| (to, picture)));
        }
        let frames_of = |first| {
            let mut frames = sharers.remove(&first).unwrap_or_default();
            frames.sort_unstable();
            frames
        };
        Gop {
            pictures: backdrops.graph.in_pack(group).into_iter().map(frames_of).collect(),
            size: backdrops.size(group[0]),
            next,
            exits,
        }
    };
    groups.iter().enumerate().map(gop).collect()
}

/// Cuts a run into GOPs. All but the last have one length, so that a change of the run's end leaves them as they are.
fn cut(run: &[u32], length: usize) -> impl Iterator<Item = &[u32]> {
    let full = run.len().saturating_sub(FEWEST_PICTURES.max(length / 3)) / length * length;
    run[..full].chunks(length).chain([&run[full..]])
}

impl Backdrops {
    fn successors(&self, member: u32) -> impl Iterator<Item = u32> {
        self.graph.successors[member as usize].iter().map(|&(to, _)| to)
    }

    fn size(&self, member: u32) -> Option<[u32; 2]> {
        if let Backdrop::Sized(size) = self.kinds[member as usize] { Some(size) } else { None }
    }

    fn likeliest(&self, member: u32) -> Option<u32> {
        let successors = self.graph.successors[member as usize].iter();
        successors.max_by_key(|&&(to, weight)| (weight, Reverse(to))).map(|&(to, _)| to)
    }

    /// Puts each backdrop that can be video into one stretch.
    fn stretches(&self) -> Vec<Vec<u32>> {
        let mut is_free = Vec::from_iter(self.kinds.iter().map(|&kind| kind != Backdrop::Unfit));
        let mut stretches = Vec::new();
        for first in self.graph.members() {
            let mut stretch = Vec::new();
            let mut added = Vec::from_iter(is_free[first as usize].then_some(first));
            while let Some(&last) = added.last() {
                added.iter().for_each(|&member| is_free[member as usize] = false);
                stretch.append(&mut added);
                added = self.continuation(last, &is_free);
            }
            stretches.push(stretch);
        }
        stretches
    }

    /// Returns the free backdrops that come next in a stretch: the likeliest successor, and then any that show
    /// other frames of the same tick.
    fn continuation(&self, last: u32, is_free: &[bool]) -> Vec<u32> {
        let successors = self.graph.successors[last as usize].iter().copied();
        let mut free = Vec::from_iter(successors.filter(|&(to, _)| is_free[to as usize]));
        free.sort_unstable_by_key(|&(to, weight)| (Reverse(weight), to));
        let free = Vec::from_iter(free.into_iter().map(|(to, _)| to).take(LONGEST_STEP));
        // Where the hero's speed varies, a step may pass over a backdrop, which must still come first.
        let passes_over = |to: u32| {
            free.iter()
                .any(|&other| self.graph.leads_to(other, to) && !self.graph.leads_to(to, other))
        };
        let Some(next) = free.iter().copied().min_by_key(|&to| passes_over(to)) else {
            return Vec::new();
        };
        let has_plate = |member: u32| matches!(self.kinds[member as usize], Backdrop::Plate(_));
        let is_beside = |&other: &u32| {
            other != next
                && (has_plate(next) || has_plate(other))
                && self
                    .successors(other)
                    .any(|to| is_free[to as usize] && self.graph.leads_to(next, to))
        };
        [next].into_iter().chain(free.iter().copied().filter(is_beside)).collect()
    }
}

impl Stretches {
    fn new(members: Vec<Vec<u32>>, backdrops: usize) -> Self {
        let mut places = vec![None; backdrops];
        for (number, stretch) in members.iter().enumerate() {
            for (position, &member) in stretch.iter().enumerate() {
                places[member as usize] = Some((number, position));
            }
        }
        Self { members, places }
    }

    /// Returns the backdrops that lie within a step of one, which is among them.
    fn around(&self, member: u32) -> &[u32] {
        let Some((number, position)) = self.places[member as usize] else { return &[] };
        let stretch = &self.members[number];
        &stretch
            [position.saturating_sub(LONGEST_STEP)..stretch.len().min(position + LONGEST_STEP + 1)]
    }

    /// True if an edge goes back to wherever a stretch was interrupted, as the end of a story's call does. It needs
    /// no key frame, since a run has only one such place to go back to, which the player decodes beforehand.
    fn is_resumption(&self, graph: &FrameGraph, from: u32, to: u32) -> bool {
        let around = self.around(to);
        let reached = around.iter().filter(|&&near| graph.leads_to(from, near));
        !around.contains(&from) && reached.count() > LONGEST_STEP
    }

    /// Cuts the stretches before each backdrop that play can enter from elsewhere.
    fn between_entries(&self, graph: &FrameGraph) -> Vec<&[u32]> {
        let goes_on = |_: &u32, &to: &u32| {
            graph.predecessors[to as usize].iter().all(|(from, _)| self.around(to).contains(from))
        };
        self.members.iter().flat_map(|stretch| stretch.chunk_by(goes_on)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Finds the GOPs of a graph in which each state has a frame of its own.
    fn gops(edges: &[Vec<u32>], backdrop_of: impl Fn(u32) -> Backdrop) -> Vec<Gop> {
        let shown = Vec::from_iter(0..edges.len() as u32);
        find(&FrameGraph::new(&shown, |state| &edges[state as usize]), backdrop_of, 30)
    }

    /// Returns the first frame, the number of pictures and the next GOP of each GOP.
    fn outline(gops: &[Gop]) -> Vec<(u32, usize, Option<usize>)> {
        gops.iter().map(|gop| (gop.pictures[0][0], gop.pictures.len(), gop.next)).collect()
    }

    fn film(states: u32, edges: impl Fn(u32) -> Vec<u32>) -> Vec<(u32, usize, Option<usize>)> {
        let edges_of = |at| Vec::from_iter(edges(at).into_iter().map(|to| to.min(states - 1)));
        outline(&gops(&Vec::from_iter((0..states).map(edges_of)), |_| Backdrop::Whole))
    }

    #[test]
    fn a_film_is_one_stretch_even_if_it_can_be_wound_back_and_forth_or_its_speed_varies() {
        let expected = [(0, 30, Some(1)), (30, 30, Some(2)), (60, 35, None)];
        assert_eq!(film(95, |at| vec![at + 1]), expected);
        assert_eq!(film(95, |at| vec![at + 1, at.saturating_sub(1), at + 3]), expected);
        assert_eq!(film(95, |at| vec![at + 2, at + 1]), expected);
    }

    #[test]
    fn each_place_at_which_a_choice_enters_has_a_key_frame() {
        // The first scene loops, and can be left at any time for a second scene, or for the middle of that.
        let edges = |at| if at < 20 { vec![(at + 1) % 20, 20, 32] } else { vec![at + 1; 3] };
        assert_eq!(film(50, edges), [(0, 20, None), (20, 12, Some(2)), (32, 18, None)]);
        let edges = Vec::from_iter(
            (0..40).map(|at| vec![(at + 1) % 20 + at / 20 * 20, if at == 7 { 20 } else { at }]),
        );
        assert_eq!(gops(&edges, |_| Backdrop::Whole)[0].exits, BTreeMap::from([(1, 7)]));
    }

    #[test]
    fn a_gop_has_one_size() {
        let edges = Vec::from_iter((0..40).map(|at| vec![(at + 1).min(39)]));
        let gops =
            gops(&edges, |at| if at < 9 { Backdrop::Whole } else { Backdrop::Sized([99; 2]) });
        assert_eq!(outline(&gops), [(0, 9, Some(1)), (9, 31, None)]);
        assert_eq!([gops[0].size, gops[1].size], [None, Some([99; 2])]);
    }

    #[test]
    fn a_scene_that_a_call_can_interrupt_anywhere_is_still_one_stretch() {
        // A call of 10 states can begin in each of the scene's 60. All calls show the frames from 60 on.
        let shown = Vec::from_iter((0..660).map(|at| if at < 60 { at } else { 60 + at % 10 }));
        let edges = Vec::from_iter((0..660).map(|at| match at {
            59 => vec![],
            ..60 => vec![at + 1, 60 + 10 * at],
            _ if at % 10 == 9 => vec![(at - 60) / 10 + 1],
            _ => vec![at + 1],
        }));
        let graph = FrameGraph::new(&shown, |state| &edges[state as usize]);
        let gops = find(&graph, |_| Backdrop::Whole, 30);
        assert_eq!(outline(&gops), [(0, 30, Some(1)), (30, 30, None), (60, 10, None)]);
        assert_eq!(gops[2].exits, BTreeMap::new());
    }

    #[test]
    fn the_frames_of_a_plate_are_one_picture_and_two_plates_of_a_tick_lie_side_by_side() {
        let lanes = |at: u32| Vec::from_iter((0..4).map(|lane| (at / 4 + 1).min(14) * 4 + lane));
        let edges = Vec::from_iter((0..60).map(lanes));
        let one = gops(&edges, |frame| Backdrop::Plate((frame / 4).into()));
        assert_eq!(outline(&one), [(0, 15, None)]);
        assert_eq!(one[0].pictures[3], [12, 13, 14, 15]);
        let two = gops(&edges, |frame| Backdrop::Plate((frame / 2).into()));
        assert_eq!(outline(&two), [(0, 29, None)]);
        assert_eq!(gops(&edges, |_| Backdrop::Whole), []);
    }

    #[test]
    fn no_frame_is_in_two_gops_and_play_enters_one_at_its_start_or_by_a_short_step() {
        let mut found = 0;
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut edges = |at: u32| {
                let cut = if random.u8(..12) == 0 { random.u32(..200) } else { at };
                vec![(at + 1) % 200, cut]
            };
            let edges = Vec::from_iter((0..200).map(&mut edges));
            let is_unfit = |frame| frame == seed as u32;
            let gops =
                gops(&edges, |at| if is_unfit(at) { Backdrop::Unfit } else { Backdrop::Whole });
            let mut is_inner = HashMap::new();
            for (picture, frames) in gops.iter().flat_map(|gop| gop.pictures.iter().enumerate()) {
                assert!(!is_unfit(frames[0]) && is_inner.insert(frames[0], picture > 0).is_none());
            }
            for (from, &to) in (0_u32..).zip(&edges).map(|(from, edges)| (from, &edges[1])) {
                let step = from.abs_diff(to).min(200 - from.abs_diff(to)) as usize;
                assert!(step <= LONGEST_STEP || is_inner.get(&to) != Some(&true), "seed {seed}");
            }
            found += is_inner.len();
        }
        assert!(found > 200 * 100, "{found}");
    }
}
