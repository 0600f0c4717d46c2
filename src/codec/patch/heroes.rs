//! Finds the player in frames of one backdrop, without knowing the backdrop.
//!
//! What differs between two frames lies round the midpoint of their heroes. The midpoints of all
//! pairs give each centre, by least squares.

use glam::Vec2;

use crate::codec::planes::Planes;

/// Samples that differ by more than this have something in front of one of them.
pub(super) const STRONG: u8 = 25;
/// If frames differ in more than one sample of so many, it is no small player that moves.
const SMALL: usize = 4;
/// A player reaches about so many times its RMS radius.
const REACH: f32 = 1.5;

pub(super) struct Heroes {
    /// For each frame that looks unlike the earlier ones: its number, and the player's centre in pixels.
    pub centres: Vec<(usize, Vec2)>,
    /// In pixels from a centre.
    pub reach: f32,
}

/// A sample in which some frames differ strongly.
struct Contested {
    place: Vec2,
    area: f32,
    /// For each frame.
    values: Vec<u8>,
}

impl Heroes {
    /// None with fewer than three different frames, or if they differ all over.
    pub(super) fn find(frames: &[&Planes]) -> Option<Self> {
        let contested = contested(frames)?;
        // Until the end, each has the sum of its midpoints.
        let (mut centres, mut radius) = (Vec::<(usize, Vec2)>::new(), f32::MAX);
        for frame in 0..frames.len() {
            let pairs = centres.iter().map(|&(other, _)| difference(&contested, frame, other));
            let Some(pairs) = pairs.collect::<Option<Vec<_>>>() else { continue };
            for ((_, sum), &(midpoint, spread)) in centres.iter_mut().zip(&pairs) {
                (*sum, radius) = (*sum + midpoint, radius.min(spread));
            }
            centres.push((frame, pairs.iter().map(|pair| pair.0).sum()));
        }
        let count = centres.len() as f32;
        let total = centres.iter().map(|(_, sum)| sum).sum::<Vec2>() / (count - 1.0);
        centres.iter_mut().for_each(|(_, sum)| *sum = (2.0 * *sum - total) / (count - 2.0));
        (centres.len() >= 3).then_some(Self { centres, reach: REACH * radius })
    }
}

/// The centre and the RMS radius of what differs between two frames, if anything does.
fn difference(contested: &[Contested], one: usize, other: usize) -> Option<(Vec2, f32)> {
    let differing =
        || contested.iter().filter(|each| each.values[one].abs_diff(each.values[other]) > STRONG);
    let area = Some(differing().map(|each| each.area).sum::<f32>()).filter(|&area| area > 0.0)?;
    let centre = differing().map(|each| each.place * each.area).sum::<Vec2>() / area;
    let moment = differing().map(|each| each.place.distance_squared(centre) * each.area);
    Some((centre, (moment.sum::<f32>() / area).sqrt()))
}

/// None if there are too many.
fn contested(frames: &[&Planes]) -> Option<Vec<Contested>> {
    let mut contested = Vec::new();
    for (component, plane) in frames[0].planes.iter().enumerate() {
        let step = Vec2::from(plane.step);
        for y in 0..plane.height {
            let rows = Vec::from_iter(frames.iter().map(|frame| frame.planes[component].row(y)));
            let (mut least, mut most) = (rows[0].to_vec(), rows[0].to_vec());
            for row in &rows {
                least.iter_mut().zip(*row).for_each(|(least, value)| *least = *value.min(least));
                most.iter_mut().zip(*row).for_each(|(most, value)| *most = *value.max(most));
            }
            let sample = |x: usize| Contested {
                place: (Vec2::new(x as f32, y as f32) + 0.5) * step,
                area: step.element_product(),
                values: rows.iter().map(|row| row[x]).collect(),
            };
            contested.extend((0..plane.width).filter(|&x| most[x] - least[x] > STRONG).map(sample));
            if contested.len() > frames[0].bytes() / SMALL {
                return None;
            }
        }
    }
    Some(contested)
}
