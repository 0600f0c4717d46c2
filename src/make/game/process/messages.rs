//! The protocol's requests, and the parsing of replies. An error's text is printed after the words "the game".

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strsim::osa_distance;

use crate::make::game::Description;
use crate::make::render::PixelAnchors;
use crate::pack::{Outcome, Variable};
use crate::support::text::quoted;

const PROTOCOL: u64 = 1;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Request<'a> {
    Describe,
    Step {
        states: Vec<&'a [f64]>,
        controls: &'a [usize],
    },
    Prepare {
        fps: f64,
        variables: &'a [Variable],
    },
    Render {
        size: [u32; 2],
        states: &'a [&'a [f64]],
        paths: &'a [PathBuf],
        #[serde(skip_serializing_if = "Option::is_none")]
        rectangles: Option<&'a [[u32; 4]]>,
    },
    Plate {
        size: [u32; 2],
        states: &'a [&'a [f64]],
        paths: &'a [PathBuf],
        #[serde(skip_serializing_if = "Option::is_none")]
        depth_paths: Option<&'a [PathBuf]>,
    },
    Figure {
        size: [u32; 2],
        states: &'a [&'a [f64]],
        paths: &'a [PathBuf],
        #[serde(skip_serializing_if = "Option::is_none")]
        rectangles: Option<&'a [[u32; 4]]>,
    },
    Anchors {
        size: [u32; 2],
        states: &'a [&'a [f64]],
    },
    Bounds {
        size: [u32; 2],
        states: &'a [&'a [f64]],
    },
    Pickups {
        size: [u32; 2],
        states: &'a [Vec<f64>],
        tallies: &'a [&'a str],
        path: &'a Path,
    },
    /// Only the script of `runner` is asked this.
    Survey {
        settings: &'a Value,
    },
    /// A frame or a plate that is only to be compared with another.
    #[serde(untagged)]
    Sample {
        op: &'static str,
        size: [u32; 2],
        states: [&'a [f64]; 1],
        paths: &'a [PathBuf],
        is_sample: bool,
    },
}

/// The reply to a step.
#[derive(Deserialize)]
pub(super) struct Stepped {
    pub states: Vec<Vec<f64>>,
    pub outcomes: Vec<Option<Outcome>>,
}

impl Stepped {
    /// Parses a reply, and fails unless it has `count` states of `width` numbers.
    pub(super) fn read(reply: &str, count: usize, width: usize) -> Result<Self> {
        let stepped: Self = parse(reply)?;
        let [states, outcomes] = [stepped.states.len(), stepped.outcomes.len()];
        if states != count || outcomes != count {
            bail!(
                "gave the wrong length: {states} states and {outcomes} outcomes for {count} steps"
            );
        }
        if let Some(length) = stepped.states.iter().map(Vec::len).find(|&length| length != width) {
            bail!("gave a state of the wrong length: {length} numbers for {width} variables");
        }
        Ok(stepped)
    }

    pub(super) fn result(&self, at: usize) -> (&[f64], Option<Outcome>) {
        (&self.states[at], self.outcomes[at])
    }

    pub(super) fn results(&self) -> impl Iterator<Item = (&[f64], Option<Outcome>)> + Clone {
        (0..self.states.len()).map(|at| self.result(at))
    }
}

/// Parses the reply to `anchors`, and fails unless it has them for `count` states.
pub(super) fn read_anchors(reply: &str, count: usize) -> Result<Vec<PixelAnchors>> {
    #[derive(Deserialize)]
    struct Reply {
        anchors: Vec<Points>,
    }

    #[derive(Deserialize)]
    struct Points {
        figure: [f64; 3],
        light: [f64; 2],
    }

    let Reply { anchors } = parse(reply)?;
    if anchors.len() != count {
        bail!("gave {} anchors for {count} states", anchors.len());
    }
    let in_pixels = |Points { figure, light }| {
        let [x, y, depth] = figure.map(|number| number as f32);
        PixelAnchors { figure: [x, y], depth, light: light.map(|number| number as f32) }
    };
    Ok(anchors.into_iter().map(in_pixels).collect())
}

/// Parses and checks a description. Returns `None` for a program that is only a renderer, and draws any game.
pub(super) fn read_description(reply: &str) -> Result<Option<Description>> {
    #[derive(Deserialize)]
    struct Opening {
        protocol: u64,
        #[serde(default)]
        draws_any_game: bool,
    }

    match parse(reply)? {
        Opening { protocol: PROTOCOL, draws_any_game: true } => return Ok(None),
        Opening { protocol: PROTOCOL, .. } => {}
        Opening { protocol, .. } => {
            bail!("speaks protocol {protocol}, but this Mutoscope speaks {PROTOCOL}")
        }
    }
    let description: Description = parse(reply)?;
    match check_spelling(&parse(reply)?).and_then(|()| description.check()) {
        Ok(()) => Ok(Some(description)),
        Err(cause) => bail!("describes itself wrongly: {cause}"),
    }
}

/// Fails if an unknown key is one typing error away from a key that is absent. Other unknown keys are allowed.
fn check_spelling(description: &Value) -> Result<(), String> {
    const OPTIONAL: [&str; 7] =
        ["parts", "name", "version", "progress", "can_be_won", "sounds", "offers"];
    const OF_VARIABLE: [&str; 6] = ["kind", "weight", "smooth", "visible", "local", "rate_of"];
    let check = |object: &Value, known: &[&str]| {
        for key in object.as_object().into_iter().flat_map(|object| object.keys()) {
            let is_meant = |known: &&&str| {
                object.get(known).is_none() && osa_distance(&key.to_lowercase(), known) <= 1
            };
            if let Some(meant) = known.iter().find(is_meant) {
                return Err(format!("unknown key {}; did you mean \"{meant}\"?", quoted(key)));
            }
        }
        Ok(())
    };
    let items = |key: &str| description[key].as_array().into_iter().flatten();
    check(description, &OPTIONAL)?;
    check(&description["progress"], &["direction"])?;
    items("variables").try_for_each(|variable| check(variable, &OF_VARIABLE))?;
    items("parts").try_for_each(|part| check(part, &["controls"]))?;
    items("sounds").try_for_each(|sound| check(sound, &["gain"]))
}

pub(super) fn parse<'a, T: Deserialize<'a>>(reply: &'a str) -> Result<T> {
    #[derive(Deserialize)]
    struct Refusal {
        error: String,
    }

    serde_json::from_str(reply).or_else(|cause| {
        if let Ok(Refusal { error }) = serde_json::from_str(reply) {
            bail!("reported an error: {error}");
        }
        // Python prints NaN and infinity as bare words, and JavaScript prints them as null.
        let place = reply.get(cause.column().saturating_sub(2)..).unwrap_or_default();
        let is_word =
            ["NaN", "Infinity"].iter().any(|word| place.find(word).is_some_and(|at| at <= 2));
        if is_word || cause.to_string().contains("null, expected f64") {
            bail!("returned NaN or infinity, at column {} of its reply", cause.column());
        }
        bail!("gave a reply that cannot be read: {cause}")
    })
}
