use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use image::{Rgb, RgbImage};
use libjpeg_turbo_rs::{Encoder, PixelFormat};

/// The format version that a pack has once it has been written to.
pub const FORMAT: u8 = 7;
pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// The name that Python 3 has here. Windows seldom has `python3`, or only a stand-in that fails.
pub static PYTHON: LazyLock<&str> = LazyLock::new(|| {
    let works = |name: &&str| {
        let check = "import sys; sys.exit(sys.version_info < (3, 10))";
        Command::new(name).args(["-c", check]).output().is_ok_and(|output| output.status.success())
    };
    ["python3", "python", "py"].into_iter().find(works).expect("the tests need Python 3.10")
});

/// A temporary folder in which commands run.
pub struct Workspace(tempfile::TempDir);

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Printed {
    pub fn of(output: &Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("mutoscope тест ").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn copy_in(&self, from: impl AsRef<Path>, to: &str) {
        for (name, bytes) in files_under(from.as_ref()) {
            self.write(&format!("{to}/{name}"), bytes);
        }
    }

    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.path(folder))
    }

    /// Arguments are split at spaces. The word `python3` stands for `PYTHON`.
    pub fn tool(&self, program: &str, arguments: &str) -> Command {
        let local = |word| if word == "python3" { *PYTHON } else { word };
        let mut command = Command::new(local(program));
        command.args(arguments.split_whitespace().map(local)).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command.env("XDG_DATA_HOME", self.path("data")).env("PWD", self.0.path());
        // `publish` keeps its video in the user's cache folder. Other commands share the machine's, for shaders.
        command
            .envs(arguments.starts_with("publish").then(|| ("XDG_CACHE_HOME", self.path("cache"))));
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.tool(env!("CARGO_BIN_EXE_mutoscope"), arguments)
    }

    pub fn run(&self, arguments: &str) -> Printed {
        exits_with(0, &mut self.command(arguments))
    }

    /// The messages of a command that must fail.
    pub fn fail(&self, arguments: &str) -> String {
        exits_with(1, &mut self.command(arguments)).stderr
    }

    /// Imports a table as `game.muto`.
    pub fn import(&self, table: &str) -> Printed {
        self.write("table.csv", table);
        self.run("import table.csv -o game.muto --force")
    }

    pub fn replay(&self, controls: &str, options: &str) -> Printed {
        self.write("controls.txt", controls);
        self.run(&format!("replay game.muto --controls controls.txt --force {options}"))
    }

    pub fn image(&self, name: &str) -> RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    pub fn write_wav(&self, name: &str, rate: u32, channels: &[Vec<f32>]) {
        let spec = hound::WavSpec {
            channels: channels.len() as u16,
            sample_rate: rate,
            bits_per_sample: 24,
            sample_format: hound::SampleFormat::Int,
        };
        let mut file = hound::WavWriter::create(self.path(name), spec).unwrap();
        for at in 0..channels[0].len() {
            channels
                .iter()
                .for_each(|channel| file.write_sample((channel[at] * 8_388_607.0) as i32).unwrap());
        }
        file.finalize().unwrap();
    }

    /// The two channels of what `replay --audio` wrote.
    pub fn read_wav(&self, name: &str) -> [Vec<f32>; 2] {
        let mut file = hound::WavReader::open(self.path(name)).unwrap();
        assert_eq!((file.spec().channels, file.spec().sample_rate), (2, 48_000));
        let samples: Vec<f32> =
            file.samples::<i16>().map(|sample| f32::from(sample.unwrap()) / 32768.0).collect();
        [0, 1].map(|side| samples.iter().skip(side).step_by(2).copied().collect())
    }
}

#[track_caller]
pub fn exits_with(code: i32, command: &mut Command) -> Printed {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let printed = Printed::of(&output);
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{}", printed.stderr);
    printed
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

pub fn ffmpeg(workspace: &Workspace, arguments: &str) {
    exits_with(0, &mut workspace.tool("ffmpeg", &format!("-v error -y {arguments}")));
}

pub fn files_under(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(
                files_under(&entry.path())
                    .into_iter()
                    .map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)),
            );
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// No two corners alike, so a turn or a flip shows.
pub fn gradient(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([(x * 255 / width) as u8, (y * 255 / height) as u8, ((x + y) % 16 * 4 + 90) as u8])
    })
}

pub fn encoder(image: &RgbImage) -> Encoder<'_> {
    Encoder::new(image, image.width() as usize, image.height() as usize, PixelFormat::Rgb)
        .quality(92)
}

pub fn flat_jpeg(colour: [u8; 3]) -> Vec<u8> {
    encoder(&RgbImage::from_pixel(64, 36, Rgb(colour))).encode().unwrap()
}

pub fn is_near(found: &Rgb<u8>, wanted: [u8; 3]) -> bool {
    found.0.iter().zip(wanted).all(|(found, wanted)| found.abs_diff(wanted) <= 4)
}

/// Peak signal to noise ratio, in decibels.
pub fn psnr(a: &RgbImage, b: &RgbImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    let error: f64 = a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * a.len() as f64 / error).log10()
}

pub fn tone(hertz: f64, level: f64, rate: u32, length: usize) -> Vec<f32> {
    (0..length)
        .map(|at| (level * (TAU * hertz * at as f64 / f64::from(rate)).sin()) as f32)
        .collect()
}

/// The amplitude of one frequency in samples at 48 kHz.
pub fn level_at(samples: &[f32], hertz: f64) -> f64 {
    let sum = |wave: fn(f64) -> f64| {
        (0..)
            .zip(samples)
            .map(|(at, sample)| f64::from(*sample) * wave(TAU * hertz * f64::from(at) / 48_000.0))
            .sum::<f64>()
    };
    2.0 * sum(f64::sin).hypot(sum(f64::cos)) / samples.len() as f64
}

pub fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| peak.max(sample.abs()))
}

/// Waits for a condition and not for a time, because test machines are slow and noisy.
#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while !condition() {
        assert!(std::time::Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

/// Adds a last column with this heading and no values, as `export` writes a setting.
pub fn with_empty_column(table: &str, heading: &str) -> String {
    let cells = std::iter::once(heading).chain(std::iter::repeat(""));
    table.lines().zip(cells).map(|(row, cell)| format!("{row},{cell}\n")).collect()
}
