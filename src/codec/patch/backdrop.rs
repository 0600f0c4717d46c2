//! A plate, with the samples that it was made from and those that a player will decode from it.

use std::sync::Arc;

use anyhow::Result;

use super::coefficients::{blocks_of, tables_of};
use super::ghost::remove_ghost;
use super::samples::Samples;
use crate::codec::decode::FrameDecoder;
use crate::codec::original::is_faithful;
use crate::codec::planes::Planes;
use crate::pack::Plate;

pub(crate) struct Backdrop {
    pub original: Samples,
    pub(super) decoded: Planes,
    pub plate: Arc<Plate>,
}

impl Backdrop {
    /// From a picture with nothing local in it.
    pub(crate) fn new(original: Samples) -> Result<Self> {
        let jpeg = original.to_jpeg()?;
        let decoded = FrameDecoder::whole(&jpeg)?;
        if original.is_faithful && !is_faithful(&decoded, &original.planes.to_rgb()) {
            return Self::new(Samples { tables: tables_of(100), is_faithful: false, ..original });
        }
        Ok(Self { original, decoded, plate: Plate::new(jpeg) })
    }

    /// Each sample is the median of the frames' that have the first one's shape. That leaves out
    /// whatever stands at one place in fewer than half of them. A player who stands there in more is taken out.
    pub(crate) fn median_of(first: &Samples, others: &[&Samples]) -> Result<Self> {
        let mut frames = vec![first];
        frames.extend(others.iter().filter(|other| other.has_shape_of(first)));
        let all = Vec::from_iter(frames.iter().map(|frame| &frame.planes));
        // The median of an even number would be no sample of any of them.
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
        remove_ghost(&mut median.planes, &all);
        Self::new(median)
    }
}

/// It sorts by exchanges that do not depend on the values, so that whole rows go at once.
pub(super) fn sort_columns<R: AsMut<[u8]>>(rows: &mut [R]) {
    for round in 0..rows.len() {
        for [lower, upper] in rows[round % 2..].as_chunks_mut().0 {
            for (lower, upper) in lower.as_mut().iter_mut().zip(upper.as_mut()) {
                (*lower, *upper) = ((*lower).min(*upper), (*lower).max(*upper));
            }
        }
    }
}
