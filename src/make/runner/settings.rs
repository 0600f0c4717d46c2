//! Reads the file that says how a shot becomes a game. Whatever it leaves out is chosen by the survey.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::make::media::sound::tone;
use crate::support::faults::Faults;
use crate::support::finder::Finder;
use crate::support::progress::Progress;
use crate::support::text::trim;
use crate::support::typed_toml::{Source, Table, Value, file, shown_text};

const ROLES: &[&str] = &["blend", "hero", "ground", "obstacles", "coins", "hazards"];
const TABLES: &[&str] = &["steering", "jump", "duck", "sounds"];
const OTHERS: &[&str] = &["width", "lives", "pan", "figures", "title", "goal", "music"];
const SOUNDS: &[&str] = &["jump", "duck", "coin", "hurt", "crash", "win"];
const USUAL_LIVES: i64 = 3;
/// With `pan = true`, the pictures are wider than the screen by this share.
const USUAL_PAN: f64 = 0.3;
/// The range of a length or a speed, in the scene's units.
const SIZES: std::ops::RangeInclusive<f64> = 0.0001..=1_000_000.0;

/// The fields that are serialised go to the survey.
#[derive(Serialize)]
pub(super) struct Settings {
    /// Its name is the file's absolute path.
    pub blend: Named,
    hero: Named,
    ground: Vec<Named>,
    obstacles: Vec<Named>,
    coins: Vec<Named>,
    hazards: Vec<Named>,
    width: Option<f64>,
    steering: Steering,
    jump: Option<Move>,
    duck: Option<Move>,
    #[serde(skip)]
    pub lives: i64,
    /// The share by which the pictures are wider than the screen.
    pub pan: f64,
    /// The figures of each tick.
    #[serde(skip)]
    pub figures: Option<i64>,
    #[serde(skip)]
    pub title: Option<String>,
    #[serde(skip)]
    pub goal: Option<String>,
    /// Each sound that is given, by its key: an absolute path, or a tone.
    #[serde(skip)]
    pub sounds: Vec<(String, String)>,
}

/// A name in the .blend file, and the line that gives it.
#[derive(Default, Serialize)]
pub(super) struct Named {
    pub name: String,
    pub line: usize,
}

#[derive(Serialize)]
struct Steering {
    speed: Option<f64>,
    response: Option<f64>,
    lean: Option<f64>,
}

#[derive(Serialize)]
struct Move {
    height: Option<f64>,
    seconds: Option<f64>,
    action: Option<Named>,
}

impl Settings {
    /// Reads the file that `faults` is for, and fails with all that is wrong in it.
    pub(super) fn read(faults: &Faults, progress: &dyn Progress) -> Result<Self> {
        let source = Source::read(faults, &[&["blend", "music"], SOUNDS].concat(), progress)?;
        let document = source.parse()?;
        let top = source.root(&document).record(&[ROLES, TABLES, OTHERS]);
        let is_mistyped = faults.any();
        let table = |key, keys: &[&'static str]| top.get(key).map(|value| value.record(&[keys]));
        let number = |table: &Table, key, range| table.get(key)?.number(range);
        let names = |key| Vec::from_iter(top.items(key).into_iter().filter_map(named));
        let read_move = |key| {
            // A move needs no settings, so `jump = true` will do.
            let table = match top.get(key)?.as_truth() {
                Some(is_wanted) => is_wanted.then(Table::default)?,
                None => table(key, &["height", "seconds", "action"])?,
            };
            Some(Move {
                height: number(&table, "height", SIZES),
                seconds: number(&table, "seconds", 0.1..=3.0),
                action: table.get("action").and_then(named),
            })
        };
        let mut finder = Finder::beside(faults.path());
        let steering = table("steering", &["speed", "response", "lean"]).unwrap_or_default();
        let sounds =
            table("sounds", SOUNDS).unwrap_or_default().0.into_iter().chain(top.get("music"));
        let sounds =
            sounds.filter_map(|value| Some((value.key.to_owned(), sound(value, &mut finder)?)));
        let settings = Self {
            sounds: sounds.collect(),
            blend: top.get("blend").and_then(|value| found(value, &mut finder)).unwrap_or_default(),
            hero: top.get("hero").and_then(named).unwrap_or_default(),
            ground: names("ground"),
            obstacles: names("obstacles"),
            coins: names("coins"),
            hazards: names("hazards"),
            width: number(&top, "width", SIZES),
            steering: Steering {
                speed: number(&steering, "speed", SIZES),
                response: number(&steering, "response", 0.01..=1.0),
                lean: number(&steering, "lean", 0.0..=60.0),
            },
            jump: read_move("jump"),
            duck: read_move("duck"),
            lives: top.get("lives").and_then(|value| value.whole(1..=99)).unwrap_or(USUAL_LIVES),
            pan: top.get("pan").and_then(pan).unwrap_or(0.0),
            figures: top.get("figures").and_then(|value| value.whole(1..=1000)),
            title: top.get("title").and_then(shown_text).filter(|title| !trim(title).is_empty()),
            goal: top.get("goal").and_then(shown_text),
        };
        for (key, what, example) in [
            ("blend", "the shot", r#""film.blend""#),
            ("hero", "the object that runs", r#""Hero""#),
            ("ground", "what he runs on", r#"["Terrain"]"#),
        ] {
            // If a key is mistyped, its fault already names the key that is lacking.
            if top.items(key).is_empty() && !is_mistyped {
                let line = top.get(key).map_or(1, |value| value.line);
                faults
                    .add(line, format!("{key} is needed, to name {what}; write {key} = {example}"));
            }
        }
        faults.check().map(|()| settings)
    }

    pub(super) fn sound(&self, key: &str) -> Option<&str> {
        self.sounds.iter().find(|(own, _)| own == key).map(|(_, sound)| sound.as_str())
    }

    /// Returns the title, or else the name of the .blend file.
    pub(super) fn title(&self) -> String {
        let stem =
            || PathBuf::from(&self.blend.name).file_stem().map(|it| it.display().to_string());
        self.title.clone().or_else(stem).unwrap_or_default()
    }
}

fn named(value: Value) -> Option<Named> {
    Some(Named { name: value.name()?.to_owned(), line: value.line })
}

fn pan(value: Value) -> Option<f64> {
    value.as_truth().map(|is_on| USUAL_PAN * f64::from(is_on)).or_else(|| value.number(0.0..=2.0))
}

/// Finds the file that a value names.
fn found(value: Value, finder: &mut Finder) -> Option<Named> {
    let name = file(value)?.name;
    let path = finder.require(&name).and_then(|path| Ok(std::path::absolute(path)?));
    let path = path.map_err(|cause| value.fault(cause)).ok()?;
    Some(Named { name: path.display().to_string(), line: value.line })
}

/// Only the sounds of pickups may be tones.
fn sound(value: Value, finder: &mut Finder) -> Option<String> {
    let text = value.text()?;
    match tone::hertz(text).filter(|_| ["coin", "hurt"].contains(&value.key)) {
        Some(hertz) => hertz.map(|_| text.to_owned()).map_err(|cause| value.fault(cause)).ok(),
        None => found(value, finder).map(|file| file.name),
    }
}
