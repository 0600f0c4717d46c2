//! Fits and checks the nudges of the patches of one plate.

use anyhow::Result;

use super::blur::shrunk;
use super::outline::Outline;
use crate::codec::decoded::DecodedFrame;
use crate::codec::nudge::PatchedPlate;
use crate::codec::planes::Planes;
use crate::pack::limits::NUDGED;
use crate::pack::{Nudge, Shift};
use crate::support::linear::eliminate;

/// A patch's fit takes in about this many of its nearest neighbours.
const REACH: usize = 8;
/// The ridge penalty, for distances in units of the fit's reach. It keeps a variable that hardly varies from
/// getting a steep slope.
const RIDGE: f64 = 1e-3;
/// The fewest pixels by which a neighbour must be shifted to tell a right shift from a wrong one.
const LEAST_SHIFT: f32 = 2.0;
const CHECKED_NEIGHBOURS: usize = 4;
/// The check blurs the pictures until the hero is about this many samples wide. Leaves and spray that the hero
/// lights up differ from frame to frame whatever the shift, and at full size would hide where the hero is.
const BLURS_ACROSS: usize = 12;

/// A plate is taken to hold part of the hero if painting that part out leaves less than this share of the error.
const PAINTING_OUT: f32 = 0.8;

/// The values of the nudged variables, scaled so that a unit of each matters equally.
type Place = [f64; NUDGED];
/// For each nudged variable, the pixels to the right and down that a unit of it moves the patch.
type Slopes = [[f64; 2]; NUDGED];

struct Member {
    place: Place,
    outline: Outline,
    /// The frame's patch, blurred.
    patch: Planes,
}

/// Returns a nudge for each picture of one plate. A picture whose nudge fails its check gets zeros.
pub(super) fn nudges(
    pictures: impl Iterator<Item = Result<(Place, DecodedFrame)>>,
) -> Result<Vec<Nudge>> {
    let mut members = Vec::new();
    let mut plate = None;
    for picture in pictures {
        let (place, picture) = picture?;
        members.push(Outline::of(&picture).map(|outline| {
            let size = [picture.base.width, picture.base.height];
            let (side, _) = plate.get_or_insert_with(|| {
                let side = (outline.area.isqrt() / BLURS_ACROSS).next_power_of_two().clamp(2, 16);
                (side, shrunk(size, side, [([0, 0], &*picture.base)].into_iter()))
            });
            let pieces = picture.pieces.iter().map(|piece| (piece.corner, &piece.planes));
            Member { place, outline, patch: shrunk(size, *side, pieces) }
        }));
    }
    let nudge = |member: &Option<Member>| {
        let (member, (_, plate)) = member.as_ref().zip(plate.as_ref())?;
        let mut others =
            Vec::from_iter(members.iter().flatten().filter(|other| other.place != member.place));
        others.sort_by_cached_key(|other| member.distance(other).to_bits());
        let size = plate.size().map(f64::from);
        let slopes = member
            .slopes(&others)?
            .map(|slope| [0, 1].map(|axis| (slope[axis] / size[axis]) as f32));
        member.checked(plate, Nudge { slopes, paints_out: 0 }, &others)
    };
    Ok(members.iter().map(|member| nudge(member).unwrap_or_default()).collect())
}

impl Member {
    fn gap(&self, other: &Self) -> Place {
        std::array::from_fn(|at| other.place[at] - self.place[at])
    }

    fn distance(&self, other: &Self) -> f64 {
        self.gap(other).iter().map(|gap| gap * gap).sum::<f64>().sqrt()
    }

    /// Fits the slopes of the outline's centre against place, by least squares in which near patches count
    /// most. `others` must have the nearest first.
    fn slopes(&self, others: &[&Self]) -> Option<Slopes> {
        let own = self.outline.centre;
        let reach = self.distance(others.get(REACH).or(others.last())?);
        let mut rows = vec![vec![0.0; NUDGED + 3]; NUDGED + 1];
        for other in others.iter().copied().chain([self]) {
            let centre = other.outline.centre;
            let terms = self.gap(other).map(|gap| gap / reach).into_iter();
            let terms = Vec::from_iter(terms.chain([1.0, centre[0] - own[0], centre[1] - own[1]]));
            let weight = (-(self.distance(other) / reach).powi(2)).exp();
            for (row, first) in rows.iter_mut().zip(&terms) {
                row.iter_mut()
                    .zip(&terms)
                    .for_each(|(sum, second)| *sum += weight * first * second);
            }
        }
        let ridge = RIDGE * rows[NUDGED][NUDGED];
        (0..NUDGED).for_each(|at| rows[at][at] += ridge);
        eliminate(&mut rows);
        Some(std::array::from_fn(|at| [1, 2].map(|axis| rows[at][NUDGED + axis] / reach)))
    }

    /// Returns the nudge if the patch, shifted to its neighbours' places, looks more like them than it does
    /// unshifted.
    fn checked(&self, plate: &Planes, nudge: Nudge, others: &[&Self]) -> Option<Nudge> {
        let shift = |other: &Self| nudge.shift(self.gap(other).map(|gap| gap as f32));
        let is_telling = |other: &&&Self| {
            let [across, down] =
                [0, 1].map(|axis| shift(other).by[axis] * plate.size()[axis] as f32);
            across.hypot(down) >= LEAST_SHIFT
        };
        let mut checked = Vec::from_iter(others.iter().filter(is_telling).take(CHECKED_NEIGHBOURS));
        checked.extend(others.last().filter(|_| checked.is_empty()));
        let own = PatchedPlate { plate, patch: &self.patch };
        let mut errors = [0.0; 3];
        for other in checked {
            let theirs = PatchedPlate { plate, patch: &other.patch };
            let shift = shift(other);
            for &at in self.outline.samples.iter().chain(&other.outline.samples) {
                let wanted = theirs.unshifted_colour(at);
                let [plain, painting] =
                    [false, true].map(|paints_out| own.colour(at, Shift { paints_out, ..shift }));
                for (error, colour) in
                    errors.iter_mut().zip([own.unshifted_colour(at), plain, painting])
                {
                    *error += (0..3).map(|at| (colour[at] - wanted[at]).powi(2)).sum::<f32>();
                }
            }
        }
        let [still, plain, painting] = errors;
        let paints_out = painting < PAINTING_OUT * plain;
        let error = if paints_out { painting } else { plain };
        (error < still).then_some(Nudge { paints_out: paints_out.into(), ..nudge })
    }
}
