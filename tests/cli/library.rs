//! The public Rust interface, used as the examples use it.

#[path = "../../examples/gates/mod.rs"]
mod gates;
#[path = "../../examples/gates/layers.rs"]
mod layers;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gates::{BALL, FLOOR, Gates, WALL};
use mutoscope::game::Error;
use mutoscope::render::{Options, Picture, PixelAnchors, Renderer, render};
use mutoscope::{Outcome, Pack, tabulate};
use tempfile::TempDir;

const SIZE: [u32; 2] = [160, 160];

fn tabulated() -> (PathBuf, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("gates.muto");
    tabulate::tabulate(&Gates, &path, &tabulate::Options::new(3000)).unwrap();
    (path, folder)
}

fn options() -> Options {
    let mut options = Options::new("preview");
    options.size = Some(SIZE);
    options
}

fn refusal(renderer: &dyn Renderer, pack: &Path, options: &Options) -> String {
    render(renderer, pack, options).unwrap_err().to_string()
}

type Pictures = Result<Vec<Picture>, Error>;

/// Draws as `Gates` does, and after some good batches spoils each one. It asks for no workers at all.
struct Faulty {
    good_batches: AtomicUsize,
    spoil: fn(Vec<Picture>) -> Pictures,
}

impl Renderer for Faulty {
    fn prepare(&self, _: &Pack) -> Result<Vec<String>, Error> {
        Ok(vec!["a texture is missing".to_owned()])
    }

    fn workers(&self) -> usize {
        0
    }

    fn render(&self, worker: usize, size: [u32; 2], states: &[&[f64]]) -> Pictures {
        let pictures = Gates.render(worker, size, states)?;
        match self.good_batches.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)) {
            Ok(_) => Ok(pictures),
            Err(_) => (self.spoil)(pictures),
        }
    }
}

#[test]
fn a_renderer_in_rust_gives_layers_in_which_the_bridge_hides_the_ball() {
    let (path, _folder) = tabulated();
    let mut options = options();
    options.size = Some([64, 64]);
    let report = render(&layers::LayeredGates, &path, &options).unwrap();
    assert_eq!([report.frames, report.stand_ins], [report.total_frames, 0]);
    let pack = Pack::open(&path).unwrap();
    let mut hidden = 0;
    for state in pack.states().step_by(11) {
        let [x, _, z] = pack.values(state).unwrap()[..] else { panic!() };
        let jpeg = pack.jpeg(state).unwrap().unwrap();
        let pixels = zune_jpeg::JpegDecoder::new(std::io::Cursor::new(jpeg)).decode().unwrap();
        let pixel = &pixels[3 * (64 * 48 + ((32.0 + 8.0 * x) as usize).min(63))..][..3];
        let shows = |colour: [u8; 3]| pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) < 40);
        if (3.5..4.0).contains(&z) {
            assert!(shows(layers::BRIDGE), "{pixel:?} at {x},{z}");
            hidden += 1;
        } else if !(2.5..5.0).contains(&z) {
            assert!(shows(BALL), "{pixel:?} at {x},{z}");
        }
    }
    assert!(hidden > 0);
}

/// Draws as `LayeredGates` does, and logs each picture: 'b' if it needs a new backdrop, and 'f' for a figure.
#[derive(Default)]
struct KeepingBackdrop {
    held: Mutex<Option<u64>>,
    log: Mutex<String>,
}

impl KeepingBackdrop {
    fn hold(&self, state: &[f64]) {
        let wanted = self.backdrop(state);
        if std::mem::replace(&mut *self.held.lock().unwrap(), wanted) != wanted {
            self.log.lock().unwrap().push('b');
        }
    }
}

impl Renderer for KeepingBackdrop {
    fn backdrop(&self, state: &[f64]) -> Option<u64> {
        Some((1000.0 * state[2]).round() as u64)
    }

    fn render(&self, _: usize, size: [u32; 2], states: &[&[f64]]) -> Result<Vec<Picture>, Error> {
        states.iter().for_each(|state| self.hold(state));
        layers::LayeredGates.render(0, size, states)
    }

    fn render_plate(
        &self,
        _: usize,
        size: [u32; 2],
        state: &[f64],
    ) -> Result<Option<Picture>, Error> {
        self.hold(state);
        layers::LayeredGates.render_plate(0, size, state)
    }

    fn anchors(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
    ) -> Result<Option<Vec<PixelAnchors>>, Error> {
        layers::LayeredGates.anchors(0, size, states)
    }

    fn render_figures(
        &self,
        _: usize,
        size: [u32; 2],
        states: &[&[f64]],
        _: Option<&[[u32; 4]]>,
    ) -> Result<Vec<Picture>, Error> {
        self.log.lock().unwrap().push_str(&"f".repeat(states.len()));
        layers::LayeredGates.render_figures(0, size, states, None)
    }
}

#[test]
fn a_renderer_that_keeps_its_backdrop_draws_each_once_and_before_most_figures() {
    let (path, _folder) = tabulated();
    let mut options = options();
    options.size = Some([32, 32]);
    options.check_states = Some(0);
    let renderer = KeepingBackdrop::default();
    let report = serde_json::to_value(render(&renderer, &path, &options).unwrap()).unwrap();
    let log = renderer.log.into_inner().unwrap();
    assert_eq!(report["rendered_plates"], log.matches('b').count());
    assert!(2 * log.rfind('b').unwrap() < log.len(), "{log}");
}

#[test]
fn a_game_in_rust_is_tabulated_and_rendered_and_each_frame_shows_its_state() {
    let (path, _folder) = tabulated();
    let report = render(&Gates, &path, &options()).unwrap();
    assert_eq!([report.width, report.height], SIZE);
    assert_eq!([report.rendered as u32, report.frames], [report.total_frames; 2]);
    assert_eq!(render(&Gates, &path, &Options::new("preview")).unwrap().rendered, 0);

    let pack = Pack::open(&path).unwrap();
    assert!(pack.states().any(|state| pack.outcome(state).unwrap() == Some(Outcome::Win)));
    let mut walls = 0;
    for state in pack.states().step_by(7) {
        let jpeg = pack.jpeg(state).unwrap().unwrap();
        let pixels = zune_jpeg::JpegDecoder::new(std::io::Cursor::new(jpeg)).decode().unwrap();
        assert_eq!(pixels.len(), 160 * 160 * 3);
        // There are 20 pixels to the metre, and the ball is on row 120.
        let [ball_x, _, ball_z] = pack.values(state).unwrap()[..] else { panic!() };
        let assert_shows = |x: f64, z: f64, colour: [u8; 3]| {
            let (column, row) =
                (((80.0 + 20.0 * x) as usize).min(159), (120.0 - 20.0 * (z - ball_z)) as usize);
            let pixel = &pixels[3 * (160 * row + column)..][..3];
            let is_near = pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) < 40);
            assert!(is_near, "{state:?} has {pixel:?} at {column},{row}, not {colour:?}");
        };
        assert_shows(ball_x, ball_z, BALL);
        if (2.0..5.0).contains(&ball_z) {
            assert_shows(-2.0, 7.0, WALL);
            assert_shows(1.5, 7.0, FLOOR);
            walls += 1;
        }
    }
    assert!(walls > 0);
}

#[test]
fn a_faulty_renderer_gets_a_clear_error_and_a_later_render_goes_on() {
    let (path, _folder) = tabulated();
    let faults: [(fn(_) -> _, &str); 6] = [
        (|_| Err("the GPU fell over".into()), "the GPU fell over"),
        (|_| Ok(Vec::new()), "the renderer gave 0 pictures for 1 state"),
        (
            |mut pictures: Vec<_>| {
                pictures.push(Picture::from_rgb([1, 1], vec![0; 3])?);
                Ok(pictures)
            },
            "the renderer gave 2 pictures for 1 state",
        ),
        (
            |_| Ok(vec![Picture::from_rgb([2, 1], vec![0; 6])?]),
            "it is 2x1, but the tier is 160x160",
        ),
        (
            |_| Ok(vec![Picture::from_rgb([0, 0], Vec::new())?]),
            "it is 0x0, but the tier is 160x160",
        ),
        (|_| Ok(vec![Picture::from_rgb([2, 1], vec![0; 8])?]), "2x1 has 6 bytes, not 8"),
    ];
    // The estimate takes eight batches, so the two counts fail in it and in a worker's first batch.
    let mut whole = options();
    whole.patches = false;
    for (spoil, cause) in faults {
        for good_batches in [0, 8] {
            let faulty = Faulty { good_batches: good_batches.into(), spoil };
            let message = refusal(&faulty, &path, &whole);
            assert!(message.contains(cause), "{message}");
        }
    }
    let report = render(&Faulty { good_batches: 0.into(), spoil: Ok }, &path, &options()).unwrap();
    assert_eq!(report.frames, report.total_frames);
    assert_eq!(report.total_frames as usize - report.rendered, 8 * faults.len());
    assert_eq!(report.warnings, ["a texture is missing"]);
    assert!(Picture::from_rgb([u32::MAX; 2], Vec::new()).is_err());
}

#[test]
fn wrong_options_and_packs_are_refused() {
    let (path, folder) = tabulated();
    type Change = fn(&mut Options);
    let changes: [(Change, &str); 5] = [
        (|options| options.tier = "../up".into(), "a name is up to 64"),
        (|options| options.size = Some([0, 9]), "from 1 to 8192, so not 0x9"),
        (|options| options.size = Some([u32::MAX; 2]), "from 1 to 8192"),
        (|options| options.quality = 0, "from 1 to 100, not 0"),
        (|options| options.quality = 101, "from 1 to 100, not 101"),
    ];
    for (change, cause) in changes {
        let mut options = options();
        change(&mut options);
        let message = refusal(&Gates, &path, &options);
        assert!(message.contains(cause), "{message}");
    }
    assert!(refusal(&Gates, &folder.path().join("absent"), &options()).contains("absent"));

    let mut graph = std::fs::read(path.join("graph.bin")).unwrap();
    let middle = graph.len() / 2;
    graph[middle] ^= 1;
    std::fs::write(path.join("graph.bin"), graph).unwrap();
    assert!(refusal(&Gates, &path, &options()).contains("checksum"));
}
