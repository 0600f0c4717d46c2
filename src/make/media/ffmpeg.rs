//! Runs ffmpeg and ffprobe, and reads their output, their error messages and their pictures.

use std::io::BufRead;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use image::{DynamicImage, ImageBuffer};

use crate::pack::limits;
use crate::support::text::one_line;

pub(crate) const MISSING: &str = "reading it needs ffmpeg and ffprobe on the PATH; install them";

/// What ffprobe or ffmpeg wrote to stdout, and the last line that it wrote to stderr.
pub(crate) struct Printed {
    pub output: Vec<u8>,
    pub complaint: String,
}

/// Runs ffmpeg on a file. `inputs` and `outputs` are the options before and after the file.
pub(crate) fn convert(inputs: &[&str], path: &Path, outputs: &[&str]) -> Result<Printed> {
    run(with_input("ffmpeg", inputs, path)?.args(outputs))
}

pub(crate) fn probe(path: &Path, options: &[&str]) -> Result<Printed> {
    run(&mut with_input("ffprobe", options, path)?)
}

pub(crate) fn with_input(program: &str, options: &[&str], path: &Path) -> Result<Command> {
    let mut command = Command::new(program);
    // ffmpeg would read a relative path with a dash or a colon as an option or a protocol.
    command.args(["-v", "error"]).args(options).arg("-i").arg(std::path::absolute(path)?);
    command.stdin(Stdio::null());
    Ok(command)
}

pub(crate) fn run(command: &mut Command) -> Result<Printed> {
    let output = command.output().context(MISSING)?;
    let complaint = last_line(&output.stderr);
    if !output.status.success() {
        bail!("ffmpeg cannot read it: {complaint}");
    }
    Ok(Printed { output: output.stdout, complaint })
}

pub(crate) fn last_line(messages: &[u8]) -> String {
    let text = String::from_utf8_lossy(messages);
    let last = text.lines().map(str::trim).rfind(|line| !line.starts_with("Last message repeated"));
    one_line(last.unwrap_or_default())
}

/// Reads one `rgba` or `rgba64be` picture from the `pam` encoder. Returns `None` at the end of the stream.
pub(crate) fn read_picture(pictures: &mut impl BufRead) -> Result<Option<DynamicImage>> {
    let mut header = String::new();
    while !header.ends_with("ENDHDR\n") {
        if pictures.read_line(&mut header)? == 0 {
            return Ok(None);
        }
    }
    let field = |name: &str| header.lines().find_map(|line| line.strip_prefix(name)?.parse().ok());
    let side = |name: &str| field(name).filter(|side: &u32| *side <= limits::FRAME_SIDE);
    let (width, height) = (side("WIDTH ").zip(side("HEIGHT ")))
        .with_context(|| format!("it is past the limit of {} pixels a side", limits::FRAME_SIDE))?;
    let is_deep = field("MAXVAL ") != Some(255);
    let mut bytes = vec![0; width as usize * height as usize * if is_deep { 8 } else { 4 }];
    if pictures.read_exact(&mut bytes).is_err() {
        return Ok(None);
    } else if !is_deep {
        return Ok(ImageBuffer::from_raw(width, height, bytes).map(DynamicImage::ImageRgba8));
    }
    let samples = bytes.as_chunks().0.iter().map(|&sample| u16::from_be_bytes(sample));
    Ok(ImageBuffer::from_raw(width, height, samples.collect()).map(DynamicImage::ImageRgba16))
}
