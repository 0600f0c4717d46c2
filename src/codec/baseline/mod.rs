//! Decodes baseline JPEG straight into planes. A strip is a run of whole MCU rows that begins at a
//! restart marker, so threads can decode a picture's strips at once.
//!
//! This decoder gives up on anything unusual or damaged, and `general` then decodes the file or says what is
//! wrong. Colour is upsampled later, by the shader, so a strip needs nothing of its neighbours and leaves no
//! seam.

mod header;
mod huffman;
mod idct;
#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use header::{Component, Scan};
use huffman::{BitReader, HuffmanTable};
use idct::Block;

use super::planes::{Plane, Planes};

/// Reading this many MCUs before transforming them keeps each loop tight, and its data in the cache.
const BATCH: usize = 32;

/// A batch's blocks, in their rows: up to two rows of luma, and one of each chroma. A block's flag is true if
/// it has AC coefficients.
type Rows = [[(Block, bool); 2 * BATCH]; 4];

pub(super) struct Decoder<'a> {
    scan: Scan<'a>,
    /// The fewest MCU rows that hold a whole number of restart intervals.
    mcu_rows_per_strip: usize,
    simd: Level,
}

pub(super) struct Strip<'a> {
    intervals: Range<usize>,
    planes: Vec<&'a mut [u8]>,
}

/// True if the JPEG has restart markers that let several threads share its decoding.
pub(crate) fn has_strips(jpeg: &[u8]) -> bool {
    Decoder::new(jpeg).is_some_and(|decoder| decoder.mcu_rows_per_strip < decoder.scan.mcus[1])
}

/// Returns each component's quantisation table in zigzag order, or `None` if this decoder cannot read the JPEG.
pub(crate) fn quantisation_tables(jpeg: &[u8]) -> Option<Vec<[u16; 64]>> {
    let table = |component: &Component| {
        idct::ZIGZAG.map(|position| component.quantisation.0[usize::from(position)] as u16)
    };
    Some(Scan::find(jpeg)?.components.iter().map(table).collect())
}

/// True if a picture of this size gains from strips. A smaller one is decoded before a second thread has woken.
pub(crate) fn deserves_strips([width, height]: [u32; 2]) -> bool {
    u64::from(width) * u64::from(height) >= 1 << 16
}

impl<'a> Decoder<'a> {
    /// Returns `None` unless the file is a baseline JPEG with one of the usual samplings.
    pub(super) fn new(jpeg: &'a [u8]) -> Option<Self> {
        let scan = Scan::find(jpeg)?;
        let [across, down] = scan.mcus;
        let rows = (1..down).find(|rows| (rows * across).is_multiple_of(scan.restart_interval));
        Some(Self { scan, mcu_rows_per_strip: rows.unwrap_or(down), simd: Level::new() })
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.scan.size.map(|side| side as u32)
    }

    /// Resizes `out` to the picture, and divides it into strips.
    pub(super) fn strips<'p>(&self, out: &'p mut Planes) -> Vec<Strip<'p>> {
        let Scan { size, components, mcus, restart_interval, intervals, .. } = &self.scan;
        [out.width, out.height] = *size;
        out.planes.resize_with(components.len(), Plane::default);
        let per_strip = (self.mcu_rows_per_strip * mcus[0]).div_ceil(*restart_interval);
        let strip = |first| Strip {
            intervals: first..intervals.len().min(first + per_strip),
            planes: Vec::new(),
        };
        let mut strips: Vec<_> = (0..intervals.len()).step_by(per_strip).map(strip).collect();
        for (plane, Component { sampling, .. }) in out.planes.iter_mut().zip(components) {
            let step = [0, 1].map(|axis| components[0].sampling[axis] / sampling[axis]);
            [plane.width, plane.height] = [0, 1].map(|axis| size[axis].div_ceil(step[axis]));
            plane.step = step.map(|pixels| pixels as f32);
            plane.stride = 8 * sampling[0] * mcus[0];
            let row = 8 * sampling[1] * plane.stride;
            plane.samples.resize(row * mcus[1], 0);
            let parts = plane.samples.chunks_mut(row * self.mcu_rows_per_strip);
            strips.iter_mut().zip(parts).for_each(|(strip, part)| strip.planes.push(part));
        }
        strips
    }

    /// Decodes the strips. Returns false if one of them is damaged.
    pub(super) fn decode_strips<'p>(&self, mut strips: impl Iterator<Item = Strip<'p>>) -> bool {
        let Some(mcu_blocks) = self.mcu_blocks() else { return false };
        let mut rows = [[(Block([0; 64]), false); _]; _];
        let mut unstuffed = Vec::new();
        strips
            .all(|strip| self.decode_strip(strip, &mcu_blocks, &mut rows, &mut unstuffed).is_some())
    }

    fn decode_strip(
        &self,
        mut strip: Strip,
        mcu_blocks: &[McuBlock],
        rows: &mut Rows,
        unstuffed: &mut Vec<u8>,
    ) -> Option<()> {
        let Scan { mcus: [across, down], restart_interval, intervals, .. } = &self.scan;
        let first = strip.intervals.start * restart_interval;
        for at in strip.intervals {
            huffman::unstuff(intervals[at], unstuffed);
            let mut reader = BitReader::new(unstuffed);
            let mut dc_predictors = [0; 3];
            let mut mcu = at * restart_interval - first;
            let end = (across * down).min((at + 1) * restart_interval) - first;
            while mcu < end {
                let column = mcu % across;
                let row = mcu / across;
                let count = BATCH.min(end - mcu).min(across - column);
                dispatch!(self.simd, _ => read_mcus(&mut reader, mcu_blocks, &mut dc_predictors, count, rows))?;
                self.inverse_dct(rows, column..column + count, row, &mut strip.planes)?;
                mcu += count;
            }
            reader.is_at_end().then_some(())?;
        }
        Some(())
    }

    /// Returns an MCU's blocks in the order in which they are coded, or `None` if a Huffman table is missing.
    fn mcu_blocks(&self) -> Option<Vec<McuBlock<'_>>> {
        let mut mcu_blocks = Vec::new();
        let mut row = 0;
        for (component, &Component { sampling: [across, down], tables, .. }) in
            self.scan.components.iter().enumerate()
        {
            let dc = self.scan.tables[tables[0]].as_deref()?;
            let ac = self.scan.tables[tables[1]].as_deref()?;
            mcu_blocks.extend((0..across * down).map(|at| McuBlock {
                component,
                dc,
                ac,
                row: row + at / across,
                column: at % across,
                across,
            }));
            row += down;
        }
        Some(mcu_blocks)
    }

    /// Transforms a batch of MCUs into the planes. Returns `None` if a coefficient is too large for a real
    /// picture.
    fn inverse_dct(
        &self,
        rows: &mut Rows,
        mcus: Range<usize>,
        mcu_row: usize,
        planes: &mut [&mut [u8]],
    ) -> Option<()> {
        let mut rows = rows.iter_mut();
        for (&Component { sampling: [across, down], ref quantisation, .. }, plane) in
            self.scan.components.iter().zip(planes)
        {
            let stride = across * self.scan.mcus[0];
            for (y, blocks) in (down * mcu_row..down * (mcu_row + 1)).zip(&mut rows) {
                let out = &mut plane.as_chunks_mut().0[8 * y * stride + across * mcus.start..];
                dispatch!(self.simd, simd => idct::write_blocks(simd, &mut blocks[..across * mcus.len()], quantisation, out, stride as u16)).then_some(())?;
            }
        }
        Some(())
    }
}

/// One block of an MCU: its component, its Huffman tables and its place.
struct McuBlock<'a> {
    component: usize,
    dc: &'a HuffmanTable,
    ac: &'a HuffmanTable,
    row: usize,
    column: usize,
    across: usize,
}

#[inline(always)]
fn read_mcus(
    shared: &mut BitReader,
    mcu_blocks: &[McuBlock],
    dc_predictors: &mut [i16; 3],
    count: usize,
    rows: &mut Rows,
) -> Option<()> {
    // The compiler can keep a local copy of the reader in registers.
    let mut reader = *shared;
    for mcu in 0..count {
        for &McuBlock { component, dc, ac, row, column, across } in mcu_blocks {
            let (block, has_ac) = &mut rows[row][mcu * across + column];
            *has_ac = reader.read_block(dc, ac, &mut dc_predictors[component], block)?;
        }
    }
    *shared = reader;
    Some(())
}
