//! Reads the headers of a JPEG of the usual kind, and finds its restart intervals.

use super::huffman::Table;
use super::idct::{Block, PLACES};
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

/// A unit is the least rectangle that has whole blocks of every component.
pub(super) struct Scan<'a> {
    pub size: [usize; 2],
    pub components: Vec<Component>,
    /// The DC ones and then the AC ones.
    pub tables: [Option<Box<Table>>; 8],
    /// Across and down.
    pub units: [usize; 2],
    pub units_per_interval: usize,
    pub intervals: Vec<&'a [u8]>,
}

pub(super) struct Component {
    /// In a unit, across and down.
    pub blocks: [usize; 2],
    pub steps: Block,
    /// Its DC and AC ones.
    pub tables: [usize; 2],
}

impl<'a> Scan<'a> {
    /// None unless it is one Huffman-coded scan of grey, or of colour with chroma whole or halved,
    /// and every marker is in its place.
    pub(super) fn find(jpeg: &'a [u8]) -> Option<Self> {
        let mut rest = jpeg.strip_prefix(&[0xFF, 0xD8])?;
        let (mut frame, mut interval, mut steps, mut tables) =
            (None, 0, [None; 4], [const { None }; 8]);
        let scan = loop {
            let &[0xFF, code, high, low] = rest.split_off(..4)? else { return None };
            match (code, rest.split_off(..number(high, low).checked_sub(2)?)?) {
                (BASELINE | EXTENDED, body) if frame.is_none() => frame = Some(body),
                (QUANTISATION_TABLES, body) => read_steps(body, &mut steps)?,
                (HUFFMAN_TABLES, body) => read_tables(body, &mut tables)?,
                (RESTART_INTERVAL, &[high, low]) => interval = number(high, low),
                (START_OF_SCAN, body) => break body,
                (0xE0..=0xEF | COMMENT, _) => {}
                _ => return None,
            }
        };
        let (
            &[8, h1, h0, w1, w0, count @ (1 | 3), ref described @ ..],
            &[scanned, ref coded @ .., 0, 63, 0],
        ) = (frame?, scan)
        else {
            return None;
        };
        let (size, length) = ([number(w1, w0), number(h1, h0)], usize::from(count));
        if (scanned, described.len(), coded.len()) != (count, 3 * length, 2 * length)
            || !size.iter().all(|side| (1..=limits::FRAME_SIDE as usize).contains(side))
        {
            return None;
        }
        let component = |(at, (&[id, sampling, step_table], &[coded_id, selectors])): (
            usize,
            (&[u8; 3], &[u8; 2]),
        )| {
            // Sampling means nothing for a lone component, which is coded block by block.
            let (blocks, [dc, ac]) =
                (if count == 1 { [1; 2] } else { nibbles(sampling) }, nibbles(selectors));
            let is_usual = blocks == [1; 2] || (at == 0 && matches!(blocks, [1 | 2, 1 | 2]));
            let steps = (*steps.get(usize::from(step_table))?)?;
            (is_usual && id == coded_id && dc.max(ac) < 4).then_some(Component {
                blocks,
                steps,
                tables: [dc, 4 + ac],
            })
        };
        let pairs = described.as_chunks().0.iter().zip(coded.as_chunks().0);
        let components: Vec<_> = pairs.enumerate().map(component).collect::<Option<_>>()?;
        let units = [0, 1].map(|axis| size[axis].div_ceil(8 * components[0].blocks[axis]));
        let units_per_interval = if interval == 0 { units[0] * units[1] } else { interval };
        let intervals = split(rest, (units[0] * units[1]).div_ceil(units_per_interval))?;
        Some(Self { size, components, tables, units, units_per_interval, intervals })
    }
}

fn read_steps(mut body: &[u8], tables: &mut [Option<Block>; 4]) -> Option<()> {
    while let Some(&id) = body.split_off_first() {
        let mut steps = [0i16; 64];
        for (&place, &step) in PLACES.iter().zip(body.split_off(..64)?) {
            steps[usize::from(place)] = step.into();
        }
        *tables.get_mut(usize::from(id))? = Some(Block(steps));
    }
    Some(())
}

fn read_tables(mut body: &[u8], tables: &mut [Option<Box<Table>>; 8]) -> Option<()> {
    while let Some(&id) = body.split_off_first() {
        let [class @ (0 | 1), id @ ..4] = nibbles(id) else { return None };
        let counts: &[u8; 16] = body.split_off(..16)?.try_into().ok()?;
        let symbols = body.split_off(..counts.iter().map(|&count| usize::from(count)).sum())?;
        tables[4 * class + id] = Some(Table::new(counts, symbols, class == 0)?);
    }
    Some(())
}

fn split(scan: &[u8], count: usize) -> Option<Vec<&[u8]>> {
    let (mut intervals, mut start) = (Vec::new(), 0);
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
