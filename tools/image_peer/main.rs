//! `image_peer FILE COUNT` decodes a JPEG to RGB so many times, and prints each time in milliseconds.

use std::error::Error;
use std::io::Cursor;
use std::time::Instant;

use image::ImageDecoder;
use image::codecs::jpeg::JpegDecoder;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let jpeg = std::fs::read(arguments.next().ok_or("no file")?)?;
    let count: usize = arguments.next().ok_or("no count")?.to_string_lossy().parse()?;
    let mut pixels = Vec::new();
    for _ in 0..count {
        let start = Instant::now();
        let decoder = JpegDecoder::new(Cursor::new(&jpeg))?;
        pixels.resize(decoder.total_bytes() as usize, 0);
        decoder.read_image(&mut pixels)?;
        println!("{}", start.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(())
}
