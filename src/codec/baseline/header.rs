//! Reads the marker blocks of a baseline JPEG, and splits its scan at the restart markers.

use super::huffman::HuffmanTable;
use super::idct::{Block, ZIGZAG};
use crate::pack::limits;

const BASELINE: u8 = 0xC0;
const EXTENDED: u8 = 0xC1;
const HUFFMAN_TABLES: u8 = 0xC4;
const FIRST_RESTART: u8 = 0xD0;
const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;
const QUANTISATION_TABLES: u8 = 0xDB;
const RESTART_INTERVAL: u8 = 0xDD;
const COMMENT: u8 = 0xFE;

/// A JPEG's only scan. An MCU, or minimum coded unit, is the smallest rectangle that has whole blocks of every
/// component.
pub(super) struct Scan<'a> {
    pub size: [usize; 2],
    pub components: Vec<Component>,
    /// Four Huffman tables for DC, and then four for AC.
    pub tables: [Option<Box<HuffmanTable>>; 8],
    /// The number of MCUs across and down.
    pub mcus: [usize; 2],
    /// The number of MCUs from one restart marker to the next.
    pub restart_interval: usize,
    /// The entropy-coded data of each restart interval.
    pub intervals: Vec<&'a [u8]>,
}

pub(super) struct Component {
    /// The number of the component's blocks in an MCU, across and down.
    pub sampling: [usize; 2],
    pub quantisation: Block,
    /// The positions of the component's DC and AC Huffman tables in `Scan::tables`.
    pub tables: [usize; 2],
}

impl<'a> Scan<'a> {
    /// Returns `None` unless the JPEG is one Huffman-coded scan of grey, or of colour with chroma whole or
    /// halved, and every marker is in its place.
    pub(super) fn find(jpeg: &'a [u8]) -> Option<Self> {
        let mut rest = jpeg.strip_prefix(&[0xFF, 0xD8])?;
        let mut frame = None;
        let mut interval = 0;
        let mut quantisation = [None; 4];
        let mut tables = [const { None }; 8];
        let scan = loop {
            let &[0xFF, code, high, low] = rest.split_off(..4)? else { return None };
            match (code, rest.split_off(..number(high, low).checked_sub(2)?)?) {
                (BASELINE | EXTENDED, body) if frame.is_none() => frame = Some(body),
                (QUANTISATION_TABLES, body) => read_quantisation_tables(body, &mut quantisation)?,
                (HUFFMAN_TABLES, body) => read_huffman_tables(body, &mut tables)?,
                (RESTART_INTERVAL, &[high, low]) => interval = number(high, low),
                (START_OF_SCAN, body) => break body,
                (0xE0..=0xEF | COMMENT, _) => {}
                _ => return None,
            }
        };
        let (
            &[8, h1, h0, w1, w0, count @ (1 | 3), ref frame_components @ ..],
            &[scanned, ref scan_components @ .., 0, 63, 0],
        ) = (frame?, scan)
        else {
            return None;
        };
        let size = [number(w1, w0), number(h1, h0)];
        let length = usize::from(count);
        if (scanned, frame_components.len(), scan_components.len())
            != (count, 3 * length, 2 * length)
            || !size.iter().all(|side| (1..=limits::FRAME_SIDE as usize).contains(side))
        {
            return None;
        }
        let mut components = Vec::with_capacity(length);
        let pairs =
            frame_components.as_chunks::<3>().0.iter().zip(scan_components.as_chunks::<2>().0);
        for (&[id, factors, quantisation_id], &[coded_id, selectors]) in pairs {
            // Sampling means nothing for a lone component, which is coded block by block.
            let sampling = if count == 1 { [1; 2] } else { nibbles(factors) };
            let [dc, ac] = nibbles(selectors);
            let is_luma = components.is_empty();
            let is_usual = sampling == [1; 2] || (is_luma && matches!(sampling, [1 | 2, 1 | 2]));
            let quantisation = (*quantisation.get(usize::from(quantisation_id))?)?;
            if !is_usual || id != coded_id || dc.max(ac) >= 4 {
                return None;
            }
            components.push(Component { sampling, quantisation, tables: [dc, 4 + ac] });
        }
        let mcus = [0, 1].map(|axis| size[axis].div_ceil(8 * components[0].sampling[axis]));
        let restart_interval = if interval == 0 { mcus[0] * mcus[1] } else { interval };
        let intervals = split_at_restarts(rest, (mcus[0] * mcus[1]).div_ceil(restart_interval))?;
        Some(Self { size, components, tables, mcus, restart_interval, intervals })
    }
}

fn read_quantisation_tables(mut body: &[u8], tables: &mut [Option<Block>; 4]) -> Option<()> {
    while let Some(&id) = body.split_off_first() {
        let mut quantisation = [0i16; 64];
        for (&position, &quantiser) in ZIGZAG.iter().zip(body.split_off(..64)?) {
            quantisation[usize::from(position)] = quantiser.into();
        }
        *tables.get_mut(usize::from(id))? = Some(Block(quantisation));
    }
    Some(())
}

fn read_huffman_tables(mut body: &[u8], tables: &mut [Option<Box<HuffmanTable>>; 8]) -> Option<()> {
    while let Some(&id) = body.split_off_first() {
        let [class @ (0 | 1), id @ ..4] = nibbles(id) else { return None };
        let counts: &[u8; 16] = body.split_off(..16)?.try_into().ok()?;
        let symbols = body.split_off(..counts.iter().map(|&count| usize::from(count)).sum())?;
        tables[4 * class + id] = Some(HuffmanTable::new(counts, symbols, class == 0)?);
    }
    Some(())
}

fn split_at_restarts(scan: &[u8], count: usize) -> Option<Vec<&[u8]>> {
    let mut intervals = Vec::new();
    let mut start = 0;
    for at in memchr::memchr_iter(0xFF, scan).filter(|at| scan.get(at + 1) != Some(&0)) {
        let is_last = intervals.len() + 1 == count;
        let marker =
            if is_last { END_OF_IMAGE } else { FIRST_RESTART + (intervals.len() % 8) as u8 };
        if scan.get(at + 1) != Some(&marker) {
            return None;
        }
        intervals.push(&scan[start..at]);
        start = at + 2;
        if is_last {
            return Some(intervals);
        }
    }
    None
}

fn number(high: u8, low: u8) -> usize {
    u16::from_be_bytes([high, low]).into()
}

fn nibbles(byte: u8) -> [usize; 2] {
    [byte >> 4, byte & 15].map(usize::from)
}
