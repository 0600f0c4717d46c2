//! Fuzzes our JPEG decoder, and holds it to zune-jpeg's pixels wherever both accept a file.

use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use libjpeg_turbo_rs::{Encoder, PixelFormat, Subsampling};

use super::driver::{Files, Target, files_under};
use super::mutate::{self, pick};
use crate::codec::general;
use crate::codec::jpeg::{DecodePool, decode_baseline, decode_jpeg};
use crate::codec::planes::Planes;
use crate::support::panics::guarded;

const FILE: &str = "frame.jpg";
const BASELINE: u8 = 0xC0;
const HUFFMAN_TABLES: u8 = 0xC4;
const START_OF_SCAN: u8 = 0xDA;
const QUANTISATION_TABLES: u8 = 0xDB;
const RESTART_INTERVAL: u8 = 0xDD;

#[test]
fn fuzz() {
    let mut random = Rng::with_seed(0);
    let mut pictures = Vec::from_iter((0..200).map(|_| picture(&mut random)));
    if let Some(folder) = std::env::var_os("FUZZ_JPEGS") {
        let files = files_under(Path::new(&folder)).into_values();
        pictures.extend(files.filter(|bytes| bytes.starts_with(&[0xFF, 0xD8])));
    }
    let target = Target {
        name: "jpeg",
        corpus: pictures.into_iter().map(|jpeg| Files::from([(FILE.into(), jpeg)])).collect(),
        mutate: |files, random| files.values_mut().for_each(|jpeg| mutate(jpeg, random)),
        check,
        accepted: "compared",
        cases: 3000,
    };
    target.run();
}

fn check(case: &Path) -> &'static str {
    static POOL: LazyLock<Option<DecodePool>> = LazyLock::new(|| DecodePool::of(3));
    let file = std::fs::read(case.join(FILE)).unwrap();
    let (mut ours, mut theirs) = (Planes::default(), Planes::default());
    // The player decodes into the memory of an earlier picture.
    let mut in_strips = Planes::grey(64, 64, vec![77; 64 * 64]);
    let is_ours = decode_baseline(&file, None, &mut ours);
    assert!(decode_baseline(&file, POOL.as_ref(), &mut in_strips) == is_ours, "threads disagree");
    if !is_ours {
        if decode_jpeg(&file, None, &mut ours).is_err() {
            return "refused";
        }
        convert(&ours);
        return "zune-jpeg alone";
    }
    assert!(in_strips.has_pixels_of(&ours), "strips give other pixels than one thread");
    convert(&ours);
    if guarded(|| general::decode(&file, &mut theirs)).is_err() {
        return "ours alone";
    }
    let steps = |planes: &Planes| Vec::from_iter(planes.planes.iter().map(|plane| plane.step));
    assert!(ours.has_pixels_of(&theirs), "zune-jpeg gives other pixels");
    assert!(steps(&ours) == steps(&theirs), "zune-jpeg gives another sampling");
    "compared"
}

/// Converts the planes to RGB, to check that they cover their picture. A large picture is skipped, to save
/// time.
fn convert(planes: &Planes) {
    if planes.width * planes.height <= 1 << 14 {
        planes.to_rgb();
    }
}

/// Returns a random JPEG that is flat, smooth or harsh. Most are baseline, and some are wider than a batch of
/// MCUs.
pub(super) fn picture(random: &mut Rng) -> Vec<u8> {
    use Subsampling::{S411, S420, S422, S440, S444};

    let [width, height] = match random.u8(..16) {
        0 => [random.usize(250..600), random.usize(1..18)],
        _ => [random.usize(1..40), random.usize(1..40)],
    };
    let (format, channels, sampling) = match random.u8(..4) {
        0 => (PixelFormat::Grayscale, 1, S444),
        _ => (PixelFormat::Rgb, 3, pick(&[S444, S444, S422, S440, S420, S420, S411], random)),
    };
    let (shade, noise) = (random.u8(..), pick(&[0, 3, 40, 255], random));
    let pixel = |at| shade.wrapping_add(random.u8(..=noise)).wrapping_add((at / width / 8) as u8);
    let pixels = Vec::from_iter((0..width * height * channels).map(pixel));
    let encoder = Encoder::new(&pixels, width, height, format).subsampling(sampling);
    let encoder = encoder.quality(random.u8(24..=120).min(100));
    let encoder = match random.u8(..20) {
        0 => encoder.progressive(true),
        1 => encoder.arithmetic(true),
        2..10 => encoder.restart_rows(1).optimize_huffman(random.bool()),
        _ => encoder.restart_blocks(random.u16(..5)).optimize_huffman(random.bool()),
    };
    encoder.encode().unwrap()
}

/// A marker, its parameters if it has a length, and the entropy-coded data that follows, unstuffed.
#[derive(Clone)]
struct MarkerBlock {
    marker: u8,
    body: Vec<u8>,
    coded: Vec<u8>,
}

pub(super) fn mutate(jpeg: &mut Vec<u8>, random: &mut Rng) {
    let mut blocks = split(jpeg);
    match random.u8(..16) {
        0 => return mutate::bytes(jpeg, random),
        1 => mutate::list(&mut blocks, random),
        2 => {
            // This inserts a table, a frame header or a scan from another picture.
            let other = pick(&split(&picture(random)), random);
            blocks.insert(random.usize(..=blocks.len()), other);
        }
        3..8 => {
            let coded = blocks.iter_mut().map(|block| &mut block.coded);
            let coded = random.choice(Vec::from_iter(coded.filter(|coded| !coded.is_empty())));
            coded.into_iter().for_each(|coded| mutate::bytes(coded, random));
        }
        _ => {
            let headers = blocks.iter_mut().filter(|block| !block.body.is_empty());
            let header = random.choice(Vec::from_iter(headers));
            header.into_iter().for_each(|header| mutate_header(header, random));
        }
    }
    *jpeg = join(&blocks);
}

fn mutate_header(MarkerBlock { marker, body, .. }: &mut MarkerBlock, random: &mut Rng) {
    let nibbles = 16 * random.u8(..5) + random.u8(..5);
    match (*marker, &mut body[..], random.u8(..8)) {
        (_, _, 0) => *marker = random.u8(0xC0..),
        (_, _, 1) => mutate::bytes(body, random),
        (BASELINE..=0xC2, [_, size @ .., _], 2..5) if size.len() >= 4 => {
            let side = &mut size.as_chunks_mut().0[random.usize(..2)];
            let near = u16::from_be_bytes(*side).wrapping_add_signed(random.i16(-8..=8));
            *side = pick(&[near, near, near, near, 0, 1, 8192, 8193], random).to_be_bytes();
        }
        (BASELINE..=0xC2, [_, _, _, _, _, _, components @ ..], _) => {
            if let Some([id, sampling, table]) = random.choice(components.as_chunks_mut().0) {
                match random.u8(..4) {
                    0 => *id = random.u8(..4),
                    1 => *table = random.u8(..5),
                    _ => *sampling = nibbles,
                }
            }
        }
        (QUANTISATION_TABLES, [_, table @ ..], 2..5) => table.fill(pick(&[0, 1, 16, 255], random)),
        (HUFFMAN_TABLES, [_, table @ ..], action) if table.len() > 16 => {
            let (counts, symbols) = table.split_at_mut(16);
            let [from, to] = [(); 2].map(|()| random.usize(..16));
            let [at, other] = [(); 2].map(|()| random.usize(..symbols.len().min(24)));
            match action {
                // The counts keep their sum, so the table still has a symbol for each code.
                2 if counts[from] > 0 => {
                    counts[from] -= 1;
                    counts[to] = counts[to].saturating_add(1);
                }
                3 => symbols.swap(at, other),
                // The value keeps its size, so the bits that follow stay in step.
                4 | 5 => symbols[at] = symbols[at] % 16 + 16 * pick(&[0, 1, 2, 15], random),
                _ => mutate::byte(symbols, random),
            }
        }
        (RESTART_INTERVAL, [_, low], _) => *low = random.u8(..10),
        (START_OF_SCAN, [_, components @ .., _, _, _], 2..6) => {
            let selectors = random.choice(components.as_chunks_mut().0);
            selectors.into_iter().for_each(|[_, tables]| *tables = nibbles);
        }
        (_, body, _) => mutate::byte(body, random),
    }
}

fn has_length(marker: u8) -> bool {
    !matches!(marker, 0xD0..=0xD9)
}

/// Splits a JPEG into its marker blocks, as far as the file makes sense.
fn split(mut rest: &[u8]) -> Vec<MarkerBlock> {
    let mut blocks = Vec::<MarkerBlock>::new();
    loop {
        rest = match (rest, blocks.last_mut()) {
            (&[byte @ 0xFF, 0, ref rest @ ..] | &[byte @ ..=0xFE, ref rest @ ..], Some(last)) => {
                last.coded.push(byte);
                rest
            }
            (&[0xFF, marker, ref rest @ ..], _) => {
                let (body, rest) = match rest {
                    &[high, low, ref rest @ ..] if has_length(marker) => {
                        let length = usize::from(u16::from_be_bytes([high, low])).saturating_sub(2);
                        rest.split_at(length.min(rest.len()))
                    }
                    _ => (&[][..], rest),
                };
                blocks.push(MarkerBlock { marker, body: body.to_vec(), coded: Vec::new() });
                rest
            }
            _ => return blocks,
        };
    }
}

fn join(blocks: &[MarkerBlock]) -> Vec<u8> {
    let mut jpeg = Vec::new();
    for MarkerBlock { marker, body, coded } in blocks {
        jpeg.extend([0xFF, *marker]);
        if has_length(*marker) {
            jpeg.extend(((body.len() + 2) as u16).to_be_bytes());
        }
        jpeg.extend(body);
        for &byte in coded {
            jpeg.push(byte);
            jpeg.extend((byte == 0xFF).then_some(0));
        }
    }
    jpeg
}
