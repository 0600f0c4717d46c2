//! Decodes the usual kind of JPEG straight into planes, in strips that threads can share.
//!
//! It gives up on anything unusual or damaged, and `jpeg` then decodes that or says what is wrong.
//! Colour is upsampled later, by the shader, so a strip needs nothing of its neighbours and leaves no seam.

mod header;
mod huffman;
mod idct;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use header::{Component, Scan};
use huffman::{Reader, Table};
use idct::Block;

use super::planes::{Plane, Planes};

/// Reading this many units before transforming them keeps each loop tight, and its data in the cache.
const BATCH: usize = 32;

/// A batch's blocks, in their rows: up to two of luma, and one of each chroma. Each says if it has detail.
type Rows = [[(Block, bool); 2 * BATCH]; 4];

pub(super) struct Decoder<'a> {
    scan: Scan<'a>,
    /// Of units. They are the fewest that begin and end with a restart interval.
    rows_per_strip: usize,
    level: Level,
}

pub(super) struct Strip<'a> {
    intervals: Range<usize>,
    planes: Vec<&'a mut [u8]>,
}

/// Gives whether it could.
pub(super) fn decode(jpeg: &[u8], out: &mut Planes) -> bool {
    Decoder::new(jpeg).is_some_and(|decoder| decoder.decode_all(decoder.strips(out).into_iter()))
}

/// Whether several threads could share it.
pub(crate) fn has_strips(jpeg: &[u8]) -> bool {
    Decoder::new(jpeg).is_some_and(|decoder| decoder.rows_per_strip < decoder.scan.units[1])
}

/// A smaller picture is decoded before a second thread has woken.
pub(crate) fn deserves_strips([width, height]: [u32; 2]) -> bool {
    u64::from(width) * u64::from(height) >= 1 << 16
}

impl<'a> Decoder<'a> {
    pub(super) fn new(jpeg: &'a [u8]) -> Option<Self> {
        let scan = Scan::find(jpeg)?;
        let [across, down] = scan.units;
        let rows = (1..down).find(|rows| (rows * across).is_multiple_of(scan.units_per_interval));
        Some(Self { scan, rows_per_strip: rows.unwrap_or(down), level: Level::new() })
    }

    /// Gives `out` the picture's shape, and divides it.
    pub(super) fn strips<'p>(&self, out: &'p mut Planes) -> Vec<Strip<'p>> {
        let Scan { size, components, units, units_per_interval, intervals, .. } = &self.scan;
        [out.width, out.height] = *size;
        out.planes.resize_with(components.len(), Plane::default);
        let per_strip = (self.rows_per_strip * units[0]).div_ceil(*units_per_interval);
        let strip = |first| Strip {
            intervals: first..intervals.len().min(first + per_strip),
            planes: Vec::new(),
        };
        let mut strips: Vec<_> = (0..intervals.len()).step_by(per_strip).map(strip).collect();
        for (plane, Component { blocks, .. }) in out.planes.iter_mut().zip(components) {
            let step = [0, 1].map(|axis| components[0].blocks[axis] / blocks[axis]);
            [plane.width, plane.height] = [0, 1].map(|axis| size[axis].div_ceil(step[axis]));
            (plane.step, plane.stride) =
                (step.map(|pixels| pixels as f32), 8 * blocks[0] * units[0]);
            let row = 8 * blocks[1] * plane.stride;
            plane.samples.resize(row * units[1], 0);
            let parts = plane.samples.chunks_mut(row * self.rows_per_strip);
            strips.iter_mut().zip(parts).for_each(|(strip, part)| strip.planes.push(part));
        }
        strips
    }

    /// False if one of them has a fault.
    pub(super) fn decode_all<'p>(&self, mut strips: impl Iterator<Item = Strip<'p>>) -> bool {
        let Some(order) = self.order() else { return false };
        let (mut rows, mut unstuffed) = ([[(Block([0; 64]), false); _]; _], Vec::new());
        strips.all(|strip| self.decode(strip, &order, &mut rows, &mut unstuffed).is_some())
    }

    fn decode(
        &self,
        mut strip: Strip,
        order: &[Turn],
        rows: &mut Rows,
        unstuffed: &mut Vec<u8>,
    ) -> Option<()> {
        let Scan { units: [across, down], units_per_interval, intervals, .. } = &self.scan;
        let first = strip.intervals.start * units_per_interval;
        for at in strip.intervals {
            huffman::unstuff(intervals[at], unstuffed);
            let (mut reader, mut means) = (Reader::new(unstuffed), [0; 3]);
            let (mut unit, end) = (
                at * units_per_interval - first,
                (across * down).min((at + 1) * units_per_interval) - first,
            );
            while unit < end {
                let (column, row) = (unit % across, unit / across);
                let count = BATCH.min(end - unit).min(across - column);
                dispatch!(self.level, _ => read(&mut reader, order, &mut means, count, rows))?;
                self.draw(rows, column..column + count, row, &mut strip.planes);
                unit += count;
            }
            reader.is_at_end().then_some(())?;
        }
        Some(())
    }

    /// None if a table is missing.
    fn order(&self) -> Option<Vec<Turn<'_>>> {
        let (mut order, mut row) = (Vec::new(), 0);
        for (component, &Component { blocks: [across, down], tables, .. }) in
            self.scan.components.iter().enumerate()
        {
            let (dc, ac) =
                (self.scan.tables[tables[0]].as_deref()?, self.scan.tables[tables[1]].as_deref()?);
            order.extend((0..across * down).map(|at| Turn {
                component,
                dc,
                ac,
                row: row + at / across,
                column: at % across,
                across,
            }));
            row += down;
        }
        Some(order)
    }

    fn draw(
        &self,
        rows: &mut Rows,
        units: Range<usize>,
        unit_row: usize,
        planes: &mut [&mut [u8]],
    ) {
        let mut rows = rows.iter_mut();
        for (&Component { blocks: [across, down], ref steps, .. }, plane) in
            self.scan.components.iter().zip(planes)
        {
            let stride = across * self.scan.units[0];
            for (y, blocks) in (down * unit_row..down * (unit_row + 1)).zip(&mut rows) {
                let out = &mut plane.as_chunks_mut().0[8 * y * stride + across * units.start..];
                dispatch!(self.level, simd => idct::draw(simd, &mut blocks[..across * units.len()], steps, out, stride as u16));
            }
        }
    }
}

/// A block of a unit, in the order in which they are coded.
struct Turn<'a> {
    component: usize,
    dc: &'a Table,
    ac: &'a Table,
    row: usize,
    column: usize,
    across: usize,
}

#[inline(always)]
fn read(
    shared: &mut Reader,
    order: &[Turn],
    means: &mut [i16; 3],
    units: usize,
    rows: &mut Rows,
) -> Option<()> {
    // A copy stays in registers.
    let mut reader = *shared;
    for unit in 0..units {
        for &Turn { component, dc, ac, row, column, across } in order {
            let (block, has_detail) = &mut rows[row][unit * across + column];
            *has_detail = reader.block(dc, ac, &mut means[component], block)?;
        }
    }
    *shared = reader;
    Some(())
}
