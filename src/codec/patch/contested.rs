//! Finds where frames of one backdrop disagree, and in which of two pictures a thing stands there.
//!
//! A thing has an outline. So if a frame and a plate differ in a region, the picture that has an edge around that
//! region holds the thing, and the other shows the backdrop.

use glam::{IVec2, IVec3};

use crate::codec::planes::{Plane, Planes};

/// If two pictures differ by more than this in a sample, something hides the backdrop there in one of them.
pub(super) const STRONG: i32 = 25;
/// If the frames differ in more than one pixel in this many, then more is moving than a few small things.
const SMALL: usize = 4;
/// A region is only a spark or a lit leaf if it has fewer pixels than this, or if the frame's largest region is over
/// `MOST_TIMES_SMALLER` times as large.
const LEAST_REGION: usize = 6;
const MOST_TIMES_SMALLER: usize = 64;

/// The pixels in which some frames differ strongly.
pub(super) struct Contested {
    pub size: IVec2,
    pub pixels: Vec<IVec2>,
    /// For each pixel of the picture, one more than its position in `pixels`, or else zero.
    numbers: Vec<u32>,
}

/// Connected pixels in which a frame differs strongly from the plate, all in about the same way.
#[derive(Default)]
pub(super) struct Region {
    pub pixels: Vec<IVec2>,
    /// The length of the region's outline along which only the plate has an edge.
    pub edge_in_plate: usize,
    /// The length along which only the frame has one.
    pub edge_in_frame: usize,
}

impl Contested {
    /// Returns `None` if the frames differ all over.
    pub(super) fn of(frames: &[&Planes]) -> Option<Self> {
        let Planes { width, height, .. } = *frames[0];
        let size = IVec2::new(width as i32, height as i32);
        let mut contested = Self { size, pixels: Vec::new(), numbers: vec![0; width * height] };
        for (component, plane) in frames[0].planes.iter().enumerate() {
            let [across, down] = plane.step.map(|step| step as usize);
            for y in 0..plane.height {
                let mut least = plane.row(y).to_vec();
                let mut most = least.clone();
                for row in frames.iter().map(|frame| frame.planes[component].row(y)) {
                    least.iter_mut().zip(row).for_each(|(least, value)| *least = *value.min(least));
                    most.iter_mut().zip(row).for_each(|(most, value)| *most = *value.max(most));
                }
                for x in (0..plane.width).filter(|&x| i32::from(most[x] - least[x]) > STRONG) {
                    for part in 0..across * down {
                        let pixel = [x * across + part % across, y * down + part / across];
                        contested.add(IVec2::from(pixel.map(|at| at as i32)));
                    }
                }
                if contested.pixels.len() > width * height / SMALL {
                    return None;
                }
            }
        }
        Some(contested)
    }

    fn add(&mut self, pixel: IVec2) {
        if self.is_in_picture(pixel) && self.position(pixel).is_none() {
            self.pixels.push(pixel);
            self.numbers[(pixel.y * self.size.x + pixel.x) as usize] = self.pixels.len() as u32;
        }
    }

    pub(super) fn is_in_picture(&self, pixel: IVec2) -> bool {
        pixel.min_element() >= 0 && pixel.cmplt(self.size).all()
    }

    /// Returns the pixel's position in `pixels`, if it is contested.
    pub(super) fn position(&self, pixel: IVec2) -> Option<usize> {
        let at = self.is_in_picture(pixel).then(|| (pixel.y * self.size.x + pixel.x) as usize)?;
        (self.numbers[at] as usize).checked_sub(1)
    }

    pub(super) fn regions(&self, plate: &Planes, frame: &Planes) -> Vec<Region> {
        let change = |&pixel: &IVec2| colour(frame, pixel) - colour(plate, pixel);
        let changes = Vec::from_iter(self.pixels.iter().map(change));
        let mut is_taken = vec![false; changes.len()];
        let mut regions = Vec::<Region>::new();
        for first in 0..changes.len() {
            if is_taken[first] || strength(changes[first]) <= STRONG {
                continue;
            }
            is_taken[first] = true;
            let mut region = Region::default();
            let mut waiting = vec![first];
            while let Some(at) = waiting.pop() {
                let pixel = self.pixels[at];
                region.pixels.push(pixel);
                let is_alike = |&next: &usize| {
                    strength(changes[next]) > STRONG && changes[next].dot(changes[at]) > 0
                };
                for step in STEPS {
                    // The outline is judged from a pixel further in and out, since it covers some pixels in part.
                    let outside = pixel + 2 * step;
                    match self.position(pixel + step).filter(is_alike) {
                        Some(next) if !std::mem::replace(&mut is_taken[next], true) => {
                            waiting.push(next);
                        }
                        None if self.is_in_picture(outside) => {
                            let inside = self.position(pixel - step).filter(is_alike);
                            let inside = inside.map_or(pixel, |at| self.pixels[at]);
                            let [in_plate, in_frame] = [plate, frame].map(|picture| {
                                strength(colour(picture, inside) - colour(plate, outside))
                            });
                            region.edge_in_plate += usize::from(in_plate > in_frame + STRONG / 2);
                            region.edge_in_frame += usize::from(in_frame > in_plate + STRONG / 2);
                        }
                        _ => {}
                    }
                }
            }
            regions.extend((region.pixels.len() >= LEAST_REGION).then_some(region));
        }
        let largest = regions.iter().map(|region| region.pixels.len()).max().unwrap_or(0);
        regions.retain(|region| region.pixels.len() * MOST_TIMES_SMALLER >= largest);
        regions
    }
}

/// The steps from a pixel to its four neighbours.
pub(super) const STEPS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// Returns a pixel's Y, Cb and Cr.
pub(super) fn colour(picture: &Planes, pixel: IVec2) -> IVec3 {
    let value = |plane: &Plane| i32::from(plane.samples[sample_of(plane, pixel)]);
    IVec3::from([0, 1, 2].map(|component| value(&picture.planes[component])))
}

pub(super) fn paint(picture: &mut Planes, pixel: IVec2, colour: IVec3) {
    for (plane, value) in picture.planes.iter_mut().zip(colour.to_array()) {
        let at = sample_of(plane, pixel);
        plane.samples[at] = value as u8;
    }
}

/// Returns the largest component of a difference between two colours.
pub(super) fn strength(difference: IVec3) -> i32 {
    difference.abs().max_element()
}

/// Returns where a plane, which is of full or half size, holds a pixel.
fn sample_of(plane: &Plane, pixel: IVec2) -> usize {
    let [x, y] = [0, 1].map(|axis| pixel[axis] as usize >> u8::from(plane.step[axis] > 1.0));
    y * plane.stride + x
}
