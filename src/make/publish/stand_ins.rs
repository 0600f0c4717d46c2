//! Thins out the patches of a site's video, and of a smaller tier that is made for it. Neighbouring patches that can
//! be nudged often show the same thing a few pixels apart, so one of them, shifted further, stands in for the others.

use std::collections::HashMap;

use anyhow::Result;

use super::places::shift_in_steps;
use crate::pack::{Graph, Kind, Outcome, Pack, State};

/// The longest shift of a stand-in, as a share of the picture's width or height.
const LONGEST_SHIFT: f32 = 0.025;
/// In a video the patches of a plate share the pixels and the bits of one atlas. These longest shifts are tried in
/// turn, until few patches are left.
const VIDEO_SHIFTS: [f32; 3] = [0.012, LONGEST_SHIFT, 0.045];
const FEW: usize = 14;
/// The most by which the two patches' nudges may disagree about the shift. A patch that is mostly spray or
/// reflection is fitted poorly, and would put the hero in a wrong place.
const MOST_DISAGREEMENT: f32 = 0.003;
/// The most frames on each side that one patch stands in for.
const REACH: usize = 2;

/// Returns the item to store for each of a bundle's frames that has a stand-in. The item is a patch with no
/// pieces, whose extension holds how many items further on the stand-in is, and its shift.
pub(super) fn find(pack: &Pack, bundle: &[u32]) -> Result<HashMap<u32, Vec<u8>>> {
    let mut items = HashMap::new();
    if pack.graph().about().nudged.is_empty() {
        return Ok(items);
    }
    let mut sorted = Vec::from_iter(bundle.iter().copied().zip(0_i32..));
    sorted.sort_unstable();
    let mut first = 0;
    while first < sorted.len() {
        let item = |at: usize, stand_in: usize| {
            let shift = shift_between(pack, sorted[at].0, sorted[stand_in].0, LONGEST_SHIFT)?;
            let numbers = shift.map(|[x, y]| [12 << 16, sorted[stand_in].1 - sorted[at].1, x, y]);
            anyhow::Ok(numbers.map(|numbers| numbers.map(i32::to_le_bytes).concat()))
        };
        // The stand-in is the furthest patch that still serves the first frame, so that it serves the most.
        let mut stand_in = first;
        while stand_in + 1 < sorted.len().min(first + REACH + 1)
            && item(first, stand_in + 1)?.is_some()
        {
            stand_in += 1;
        }
        let end = sorted.len().min(stand_in + REACH + 1);
        for at in (first..end).filter(|&at| at != stand_in) {
            match item(at, stand_in)? {
                Some(item) => drop(items.insert(sorted[at].0, item)),
                None if at > stand_in => break,
                None => {}
            }
            first = at + 1;
        }
        first = first.max(stand_in + 1);
    }
    Ok(items)
}

/// The frames of one picture of a video that have their own cutouts, and what each of its frames shows.
pub(super) struct Thinned {
    pub kept: Vec<u32>,
    /// For each frame, a place in `kept`, and the shift of that frame's patch.
    pub shown: Vec<(usize, [i32; 2])>,
}

impl Thinned {
    pub(super) fn of(pack: &Pack, frames: &[u32]) -> Result<Self> {
        let shown = (0..frames.len()).map(|at| (at, [0; 2])).collect();
        let mut thinned = Self { kept: frames.to_vec(), shown };
        for longest in VIDEO_SHIFTS {
            if thinned.kept.len() > FEW {
                thinned = Self::by(pack, frames, longest)?;
            }
        }
        Ok(thinned)
    }

    fn by(pack: &Pack, frames: &[u32], longest: f32) -> Result<Self> {
        let nearest = |frame: u32, kept: &[u32]| {
            let mut found = Vec::new();
            for (at, &other) in kept.iter().enumerate() {
                if other == frame {
                    return Ok(Some((at, [0; 2])));
                }
                found.extend(shift_between(pack, frame, other, longest)?.map(|shift| (at, shift)));
            }
            anyhow::Ok(found.into_iter().min_by_key(|(_, [x, y])| x.abs() + y.abs()))
        };
        let mut kept = Vec::new();
        for &frame in frames {
            if nearest(frame, &kept)?.is_none() {
                kept.push(frame);
            }
        }
        let shown = frames.iter().filter_map(|&frame| nearest(frame, &kept).transpose());
        Ok(Self { shown: shown.collect::<Result<_>>()?, kept })
    }
}

/// Returns the shift that puts the stand-in's patch where the frame's is, or `None` if the two look different.
fn shift_between(pack: &Pack, frame: u32, stand_in: u32, longest: f32) -> Result<Option<[i32; 2]>> {
    let graph = pack.graph();
    let nudges = [frame, stand_in].map(|frame| pack.best_tier(frame)?.nudge_of(frame));
    let [Some(own), Some(nudge)] = nudges else { return Ok(None) };
    let state = graph.drawn(frame)?;
    let origin = graph.drawn(stand_in)?;
    let offset = graph.offset_from(origin, state)?;
    let shift = nudge.shift(offset);
    let own_shift = own.shift(offset);
    let passes = pose_of(graph, state)? == pose_of(graph, origin)?
        && pack.plate_of(frame) == pack.plate_of(stand_in)
        && own.paints_out == nudge.paints_out
        && (0..offset.len()).all(|at| offset[at] == 0.0 || nudge.follows(at) == own.follows(at))
        && shift.by != [0.0; 2]
        && (0..2).all(|axis| (shift.by[axis] - own_shift.by[axis]).abs() <= MOST_DISAGREEMENT)
        // A state's own shift is added to this one, so half of the reach is left for it.
        && nudge.share_followed(offset.map(|gap| 2.0 * gap)) == 1.0
        && shift.by.iter().all(|share| share.abs() <= longest);
    Ok(passes.then(|| shift_in_steps(pack, shift.by)))
}

/// Returns the bits of a state's outcome and pose. One picture never stands in for another that differs in them.
pub(super) fn pose_of(graph: &Graph, state: State) -> Result<Vec<u64>> {
    let values = graph.values(state)?;
    let variables = graph.about().variables.iter().zip(&*values);
    let pose =
        variables.filter(|(variable, _)| variable.visible && variable.kind != Kind::Continuous);
    let outcome = Outcome::code(graph.outcome(state)?).into();
    Ok(pose.map(|(_, value)| value.to_bits()).chain([outcome]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_is_of_the_same_plate_and_is_shifted_toward_the_frames_own_hero() {
        let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/lattice-3.muto");
        let pack = Pack::open(fixture).unwrap();
        let graph = pack.graph();
        let across = |frame| graph.values(graph.drawn(frame).unwrap()).unwrap()[0];
        let frames = Vec::from_iter(0..graph.about().frames);
        let Thinned { kept, shown } = Thinned::of(&pack, &frames).unwrap();
        assert!(kept.len() < frames.len() && shown.len() == frames.len());
        for (&frame, (at, [shift, _])) in frames.iter().zip(shown) {
            assert_eq!(pack.plate_of(frame), pack.plate_of(kept[at]));
            assert_eq!(shift == 0, frame == kept[at]);
            assert_eq!(shift > 0, across(frame) > across(kept[at]));
        }
        assert_eq!(Thinned::of(&pack, &frames[..FEW]).unwrap().kept, frames[..FEW]);
    }
}
