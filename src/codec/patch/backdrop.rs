//! A plate, with the samples that it was made from and those that the player will decode from it.

use std::sync::Arc;

use anyhow::Result;

use super::coefficients::{blocks_of, tables_of};
use super::ghost::remove_ghosts;
use super::samples::Samples;
use crate::codec::jpeg::planes_of;
use crate::codec::original::is_faithful;
use crate::codec::planes::Planes;
use crate::pack::Layer;

/// The JPEG comment that follows the start marker of a plate which may hold a ghost.
const GHOST_COMMENT: &[u8] = b"\xff\xfe\x00\x07ghost";
const START_MARKER_LENGTH: usize = 2;

pub(crate) struct Backdrop {
    pub original: Samples,
    pub(super) decoded: Planes,
    pub plate: Arc<Layer>,
}

impl Backdrop {
    /// Makes a plate from a picture that shows nothing that local variables move.
    pub(crate) fn new(original: Samples) -> Result<Self> {
        let jpeg = original.to_jpeg()?;
        let decoded = planes_of(&jpeg)?;
        if original.is_faithful && !is_faithful(&decoded, &original.planes.to_rgb()) {
            return Self::new(Samples { tables: tables_of(100), is_faithful: false, ..original });
        }
        Ok(Self { original, decoded, plate: Layer::new(jpeg) })
    }

    /// Makes a plate whose samples are the medians of those frames that have the first one's size and sampling.
    /// A median leaves out whatever covers a place in fewer than half of them, and `remove_ghosts` then takes
    /// out what covers it in more.
    pub(crate) fn median_of(first: &Samples, others: &[&Samples]) -> Result<Self> {
        let mut frames = vec![first];
        frames.extend(others.iter().filter(|other| other.has_shape_of(first)));
        let all = Vec::from_iter(frames.iter().map(|frame| &frame.planes));
        // An odd number of frames is kept, so that the median is a sample of one of them.
        frames.truncate(frames.len() - (frames.len() + 1) % 2);
        let mut median = first.clone();
        for (component, plane) in median.planes.planes.iter_mut().enumerate() {
            let [width, height] = blocks_of(plane).map(|blocks| 8 * blocks);
            let mut rows = vec![vec![0; width]; frames.len()];
            for y in 0..height {
                for (row, frame) in rows.iter_mut().zip(&frames) {
                    let from = &frame.planes.planes[component];
                    row.copy_from_slice(&from.samples[y * from.stride..][..width]);
                }
                sort_columns(&mut rows);
                plane.samples[y * plane.stride..][..width].copy_from_slice(&rows[rows.len() / 2]);
            }
        }
        let may_hold_ghost = remove_ghosts(&mut median.planes, &all);
        let mut backdrop = Self::new(median)?;
        if may_hold_ghost {
            let (start, rest) = backdrop.plate.bytes().split_at(START_MARKER_LENGTH);
            backdrop.plate = Layer::new([start, GHOST_COMMENT, rest].concat());
        }
        Ok(backdrop)
    }
}

/// True if the plate was made from frames that did not show it to be free of ghosts.
pub(crate) fn may_hold_ghost(plate: &Layer) -> bool {
    plate.bytes().get(START_MARKER_LENGTH..).is_some_and(|rest| rest.starts_with(GHOST_COMMENT))
}

/// Sorts each column of the rows. The order of comparisons does not depend on the values, so whole rows are
/// handled at once.
pub(super) fn sort_columns<R: AsMut<[u8]>>(rows: &mut [R]) {
    for round in 0..rows.len() {
        for [lower, upper] in rows[round % 2..].as_chunks_mut().0 {
            for (lower, upper) in lower.as_mut().iter_mut().zip(upper.as_mut()) {
                (*lower, *upper) = ((*lower).min(*upper), (*lower).max(*upper));
            }
        }
    }
}
