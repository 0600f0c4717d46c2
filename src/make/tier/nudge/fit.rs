//! Fits the nudges of the patches of one plate, and finds how far each may reach.

use glam::Vec2;

use super::faults::{Trial, Truth, size_of_picture, unshifted_colour};
use super::outline::Outline;
use crate::codec::decoded::DecodedFrame;
use crate::pack::Nudge;
use crate::pack::limits::NUDGED;
use crate::support::linear::eliminate;

/// A patch's fit takes in about this many of its nearest neighbours.
const FITTED_NEIGHBOURS: usize = 8;
/// The ridge penalty, for distances in units of the fit's radius. It keeps a variable that hardly varies from
/// getting a steep slope.
const RIDGE: f64 = 1e-3;
/// The fewest pixels by which a neighbour must be shifted to tell a right shift from a wrong one.
const LEAST_SHIFT: f32 = 2.0;
/// The neighbours that a patch is compared with, counted from the nearest.
const CHECKED_NEIGHBOURS: [usize; 6] = [0, 1, 2, 3, 7, 15];
/// Two shifts go the same way if the cosine of the angle between them is over this.
const SAME_WAY: f32 = 0.7;
/// A nudge that could not shift its patch by this many pixels is left out.
const LEAST_REACH: f32 = 0.5;

/// The values of the nudged variables, scaled so that a unit of each matters equally.
type Place = [f64; NUDGED];
/// For each nudged variable, the pixels to the right and down that a unit of it moves the patch.
type Slopes = [[f64; 2]; NUDGED];

/// A decoded patch, and the state that it shows.
pub(super) struct Patch {
    pub place: Place,
    /// A number that is equal for patches of one pose.
    pub pose: u32,
    pub picture: DecodedFrame,
}

/// A patch in which the hero can be found.
struct Member<'a> {
    patch: &'a Patch,
    outline: Outline,
}

/// A neighbour that a patch is compared with.
struct Neighbour<'a> {
    member: &'a Member<'a>,
    /// The shift that puts the patch in the neighbour's place, in shares of the picture.
    by: Vec2,
}

struct Fit {
    nudge: Nudge,
    /// The longest shift that the patch's own neighbours allow, as a share of the picture.
    reach: f32,
    /// True if that is short of even its nearest neighbour.
    is_cut_short: bool,
}

/// Returns a nudge for each patch of one plate. A patch that cannot be shifted without harm gets zeros.
pub(super) fn nudges(patches: &[Patch]) -> Vec<Nudge> {
    let members = patches
        .iter()
        .map(|patch| Some(Member { patch, outline: Outline::of_patch(&patch.picture)? }));
    let members = Vec::from_iter(members);
    let fit = |member: &Member| {
        let is_elsewhere = |other: &&Member| other.patch.place != member.patch.place;
        let mut others = Vec::from_iter(members.iter().flatten().filter(is_elsewhere));
        others.sort_by_cached_key(|other| member.distance(other).to_bits());
        let size = size_of_picture(&member.patch.picture);
        let in_shares = |slope: [f64; 2]| [0, 1].map(|axis| slope[axis] as f32 / size[axis]);
        let nudge = Nudge { slopes: member.slopes(&others)?.map(in_shares), ..Nudge::default() };
        let neighbours = member.neighbours(nudge, &others);
        let reach = member.reach(&neighbours);
        Some(Fit { nudge, reach, is_cut_short: reach < neighbours.first()?.length() })
    };
    let fits = Vec::from_iter(members.iter().map(|member| member.as_ref().and_then(fit)));
    let most = reach_of_plate(&Vec::from_iter(fits.iter().flatten()));
    let nudge = |(fit, patch): (Option<Fit>, &Patch)| {
        let Fit { nudge, reach, .. } = fit?;
        let pixels = reach.min(most) * size_of_picture(&patch.picture).max_element();
        (pixels >= LEAST_REACH).then(|| nudge.within(reach.min(most)))
    };
    fits.into_iter().zip(patches).map(nudge).map(Option::unwrap_or_default).collect()
}

/// Returns the limit for all of a plate's patches. If most of them come to harm before their nearest neighbour, the
/// others are taken to have passed by luck, and get no more than the middle one of those.
fn reach_of_plate(fits: &[&Fit]) -> f32 {
    let mut short = Vec::from_iter(fits.iter().filter(|fit| fit.is_cut_short).map(|fit| fit.reach));
    short.sort_by(f32::total_cmp);
    if 2 * short.len() > fits.len() { short[short.len() / 2] } else { f32::MAX }
}

impl<'a> Member<'a> {
    fn gap(&self, other: &Self) -> Place {
        std::array::from_fn(|at| other.patch.place[at] - self.patch.place[at])
    }

    fn distance(&self, other: &Self) -> f64 {
        self.gap(other).iter().map(|gap| gap * gap).sum::<f64>().sqrt()
    }

    /// Fits the slopes of the outline's centre against place, by least squares in which near patches count
    /// most. `others` must have the nearest first.
    fn slopes(&self, others: &[&Self]) -> Option<Slopes> {
        let own = self.outline.centre;
        let radius = self.distance(others.get(FITTED_NEIGHBOURS).or(others.last())?);
        let mut rows = vec![vec![0.0; NUDGED + 3]; NUDGED + 1];
        for other in others.iter().copied().chain([self]) {
            let centre = other.outline.centre;
            let terms = self.gap(other).map(|gap| gap / radius).into_iter();
            let terms = Vec::from_iter(terms.chain([1.0, centre[0] - own[0], centre[1] - own[1]]));
            let weight = (-(self.distance(other) / radius).powi(2)).exp();
            for (row, first) in rows.iter_mut().zip(&terms) {
                row.iter_mut()
                    .zip(&terms)
                    .for_each(|(sum, second)| *sum += weight * first * second);
            }
        }
        let ridge = RIDGE * rows[NUDGED][NUDGED];
        (0..NUDGED).for_each(|at| rows[at][at] += ridge);
        eliminate(&mut rows);
        Some(std::array::from_fn(|at| [1, 2].map(|axis| rows[at][NUDGED + axis] / radius)))
    }

    /// Chooses the neighbours to compare with, the shortest shift first. They are of the patch's own pose, if any
    /// such is far enough away to tell anything. `others` must have the nearest first.
    fn neighbours(&self, nudge: Nudge, others: &[&'a Self]) -> Vec<Neighbour<'a>> {
        let size = size_of_picture(&self.patch.picture);
        let neighbour = |&member: &&'a Self| Neighbour {
            member,
            by: nudge.full_shift(self.gap(member).map(|gap| gap as f32)).into(),
        };
        let is_telling = |other: &Neighbour| (other.by * size).length() >= LEAST_SHIFT;
        let has_same_pose = |other: &Neighbour| other.member.patch.pose == self.patch.pose;
        let mut chosen = Vec::from_iter(others.iter().map(neighbour).filter(is_telling));
        if chosen.is_empty() {
            chosen.extend(others.last().map(neighbour));
        } else if chosen.iter().any(has_same_pose) {
            chosen.retain(has_same_pose);
        }
        let mut ranks = 0..;
        chosen.retain(|_| ranks.next().is_some_and(|rank| CHECKED_NEIGHBOURS.contains(&rank)));
        chosen.sort_by(|a, b| a.length().total_cmp(&b.length()));
        chosen
    }

    /// Returns how far the neighbours show that the patch can be shifted, as a share of the picture. One that
    /// finds faults stops it at the last that lay the same way and found none, or else part of the way.
    fn reach(&self, neighbours: &[Neighbour]) -> f32 {
        let trial = Trial::new(&self.patch.picture, &self.outline);
        let mut reach = neighbours.last().map_or(0.0, Neighbour::length);
        let mut passed: Vec<&Neighbour> = Vec::new();
        for neighbour in neighbours {
            let Member { patch, outline } = neighbour.member;
            let colour = &|at| unshifted_colour(&patch.picture, at);
            let faults = trial.faults(neighbour.by, &Truth { outline, colour });
            let allowed = faults.share_allowed();
            if allowed >= 1.0 {
                passed.push(neighbour);
                continue;
            }
            let way = neighbour.by.normalize_or_zero();
            let before =
                passed.iter().rfind(|other| other.by.normalize_or_zero().dot(way) > SAME_WAY);
            let known = before.map_or(0.0, |other| other.length());
            reach = reach.min(known.max(allowed * neighbour.length()));
        }
        reach
    }
}

impl Neighbour<'_> {
    /// Measures the shift as a reach does.
    fn length(&self) -> f32 {
        self.by.abs().max_element()
    }
}
