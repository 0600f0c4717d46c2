//! Works out a frame's `AnchorMap` from the anchors of a few states.

use anyhow::Result;

use crate::pack::limits::NUDGED;
use crate::pack::{AnchorMap, Anchors, Knot, OffsetRanges};

/// A line between two knots is split if the true anchors at its middle are more pixels than this from it, or if
/// their depth differs by this share.
const MOST_PIXELS_OFF: f32 = 1.0 / 3.0;
const MOST_DEPTH_OFF: f32 = 0.005;
/// A line that is shorter than this many pixels is taken to be straight.
const STRAIGHT_PIXELS: f32 = 2.0;
/// The most times that a line is halved, which allows 16 knots on each side of the drawn state.
const MOST_HALVINGS: usize = 4;

/// A state that differs from a frame's drawn state in one nudged variable.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Probe {
    /// The variable's position in the graph's list of nudged variables.
    pub place: usize,
    pub offset: f32,
}

/// The straight line between two knots of one frame.
#[derive(Clone, Copy)]
struct Line {
    frame: usize,
    place: usize,
    ends: [Knot; 2],
}

/// Lists the ends of a frame's ranges, without those that lie at its drawn state.
pub(crate) fn probes(ranges: OffsetRanges) -> Vec<Probe> {
    let ends = (0..NUDGED).flat_map(|place| ranges[place].map(|offset| Probe { place, offset }));
    ends.filter(|probe| probe.offset.is_normal()).collect()
}

/// Makes a frame's map from the anchors of its drawn state and those of its probes.
pub(crate) fn anchor_map(
    drawn: Anchors,
    probed: impl IntoIterator<Item = (Probe, Anchors)>,
) -> AnchorMap {
    let mut map = AnchorMap { drawn, ..AnchorMap::default() };
    probed.into_iter().for_each(|(probe, anchors)| add_knot(&mut map, probe, anchors));
    map
}

/// Makes the maps of frames with these ranges, in a picture of `size`. `ask` returns the anchors of each frame and
/// probe that it is given. A frame is a position in `ranges`, and a probe of no offset is its drawn state.
pub(crate) fn ask_anchors(
    ranges: &[OffsetRanges],
    size: [u32; 2],
    ask: impl Fn(&[(usize, Probe)]) -> Result<Vec<Anchors>>,
) -> Result<Vec<AnchorMap>> {
    let drawn = (0..ranges.len()).map(|frame| (frame, Probe::default()));
    let ends = |frame: usize| probes(ranges[frame]).into_iter().map(move |probe| (frame, probe));
    let asked = Vec::from_iter(drawn.chain((0..ranges.len()).flat_map(ends)));
    let answers = ask(&asked)?;
    let mut maps =
        Vec::from_iter(answers[..ranges.len()].iter().map(|&drawn| anchor_map(drawn, [])));
    let mut lines = Vec::new();
    for ((frame, probe), anchors) in asked.into_iter().zip(answers).skip(ranges.len()) {
        add_knot(&mut maps[frame], probe, anchors);
        let start = Knot { offset: 0.0, anchors: maps[frame].drawn };
        let ends = [start, Knot { offset: probe.offset, anchors }];
        lines.push(Line { frame, place: probe.place, ends });
    }
    for _ in 0..MOST_HALVINGS {
        lines.retain(|line| line.may_bend(size));
        if lines.is_empty() {
            break;
        }
        let middles = ask(&Vec::from_iter(lines.iter().map(|line| (line.frame, line.middle()))))?;
        for (line, anchors) in std::mem::take(&mut lines).into_iter().zip(middles) {
            let on_line = line.ends[0].anchors.toward(line.ends[1].anchors, 0.5);
            let is_off = pixels_between(on_line, anchors, size) > MOST_PIXELS_OFF
                || (on_line.depth - anchors.depth).abs() > MOST_DEPTH_OFF * anchors.depth.abs();
            if is_off {
                add_knot(&mut maps[line.frame], line.middle(), anchors);
                let middle = Knot { offset: line.middle().offset, anchors };
                lines.extend(line.ends.map(|end| Line { ends: [end, middle], ..line }));
            }
        }
    }
    Ok(maps)
}

impl Probe {
    /// Returns the probe's state. `nudged` has the positions in a state of the nudged variables.
    pub(crate) fn applied_to(self, drawn: &[f64], nudged: &[usize]) -> Vec<f64> {
        let mut state = drawn.to_vec();
        if self.offset != 0.0 {
            state[nudged[self.place]] += f64::from(self.offset);
        }
        state
    }
}

impl Line {
    fn middle(&self) -> Probe {
        Probe { place: self.place, offset: self.ends[0].offset.midpoint(self.ends[1].offset) }
    }

    fn may_bend(&self, size: [u32; 2]) -> bool {
        pixels_between(self.ends[0].anchors, self.ends[1].anchors, size) >= STRAIGHT_PIXELS
    }
}

/// Adds a knot in its place in the order, unless it lies at the drawn state or at another knot.
fn add_knot(map: &mut AnchorMap, Probe { place, offset }: Probe, anchors: Anchors) {
    let knots = &mut map.knots[place];
    if let Err(at) = knots.binary_search_by(|knot| knot.offset.total_cmp(&offset))
        && offset.is_normal()
    {
        knots.insert(at, Knot { offset, anchors });
    }
}

/// Returns the greater of the distances between the two figures' anchors and between the two lights'.
fn pixels_between(a: Anchors, b: Anchors, [width, height]: [u32; 2]) -> f32 {
    let between = |a: [f32; 2], b: [f32; 2]| {
        ((a[0] - b[0]) * width as f32).hypot((a[1] - b[1]) * height as f32)
    };
    between(a.figure, b.figure).max(between(a.light, b.light))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the map of a hero who goes across a picture of 100x100 at the heights that `ground` gives in pixels.
    fn over(ground: fn(f32) -> f32) -> AnchorMap {
        let anchors = |&(_, probe): &(usize, Probe)| {
            let at = [0.5 + probe.offset / 100.0, 0.5 + ground(probe.offset) / 100.0];
            Anchors { figure: at, depth: 3.0, light: at }
        };
        let ask = |asked: &[(usize, Probe)]| Ok(asked.iter().map(anchors).collect());
        ask_anchors(&[[[-10.0, 30.0], [0.0; 2], [0.0; 2]]], [100; 2], ask).unwrap().remove(0)
    }

    #[test]
    fn knots_follow_bumpy_ground_and_are_few_on_a_slope_or_at_a_cliff() {
        let bumps = |x: f32| 4.0 * (x / 7.0).sin();
        let map = over(bumps);
        for x in (-10..=30).map(|x| x as f32) {
            let found = 100.0 * (map.at([x, 0.0, 0.0]).light[1] - 0.5);
            assert!((found - bumps(x)).abs() < 0.5, "{found} at {x}");
        }
        assert_eq!(over(|x| x / 2.0).knots.map(|knots| knots.len()), [2, 0, 0]);
        let cliff = over(|x| if x > 11.0 { 20.0 } else { 0.0 });
        assert_eq!(cliff.knots[0].len(), 2 + MOST_HALVINGS);
        assert_eq!(AnchorMap::from_bytes(&cliff.to_bytes()), Ok(cliff));
    }
}
