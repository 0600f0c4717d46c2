//! Has Blender survey the shot, by `tools/adapters/mutoscope_runner/survey.py`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::settings::Settings;
use crate::make::game::process::{self, Launch};
use crate::support::faults::Faults;
use crate::support::progress::Progress;
use crate::support::text::one_line;

#[derive(Deserialize)]
pub(super) struct Survey {
    pub game: Game,
    pub rig: Rig,
    pub hazards: Vec<Pickup>,
    /// For each tick, the names of the obstacles that the hero could touch.
    pub obstacles: Vec<Vec<String>>,
    /// The scene's frame on the first tick.
    pub first_frame: i64,
    /// The size of the film's pictures.
    pub size: [u32; 2],
    /// The number of the hero's poses on each tick.
    pub poses: usize,
    pub smallest_obstacle: f64,
    warnings: Vec<String>,
}

/// What `runner_game.py` reads, and explains.
#[derive(Serialize, Deserialize)]
pub(super) struct Game {
    pub frames: u32,
    pub seconds: u32,
    pub width: f64,
    pub body: Body,
    pub blocked: Vec<Vec<Vec<[f32; 2]>>>,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Body {
    pub bottom: f32,
    pub top: f32,
    ducked_top: Option<f32>,
}

/// What the hero is moved by, when he is drawn.
#[derive(Serialize, Deserialize)]
pub(super) struct Rig {
    /// For each tick, where the film has the hero's feet, and which way he goes as seen from above.
    pub places: Vec<[f32; 3]>,
    pub headings: Vec<[f32; 2]>,
    pub coins: Vec<Coin>,
    #[serde(flatten)]
    pub rest: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Pickup {
    pub name: String,
    #[serde(rename = "where")]
    pub ranges: BTreeMap<String, [f64; 2]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Coin {
    #[serde(flatten)]
    pub pickup: Pickup,
    pub place: [f32; 2],
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    Progress { done: u64, total: u64 },
    Faults(Vec<Fault>),
    Survey(Box<Survey>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Fault {
    /// A `name` that is none of the `known` ones of the kind `unknown`.
    Unknown {
        line: usize,
        unknown: String,
        name: String,
        known: Vec<String>,
    },
    Other {
        line: usize,
        cause: String,
    },
}

impl Survey {
    /// Fails with the lines of the settings that the shot does not bear out.
    pub(super) fn take(
        launch: &Launch,
        settings: &Settings,
        faults: &Faults,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.stage("Opening the shot", None);
        let mut reported = None;
        process::survey(launch, &serde_json::to_value(settings)?, |reply| match reply {
            Reply::Progress { done, total } => {
                if reported.is_none() {
                    progress.stage("Surveying the shot", Some(total));
                }
                progress.advance(done.saturating_sub(reported.replace(done).unwrap_or(0)))?;
                Ok(None)
            }
            Reply::Faults(found) => {
                for fault in found {
                    match fault {
                        Fault::Other { line, cause } => faults.add(line, one_line(&cause)),
                        Fault::Unknown { line, unknown, name, known } => {
                            let known = Vec::from_iter(known.iter().map(|name| one_line(name)));
                            faults.unknown(line, &unknown, &name, known.iter().map(String::as_str));
                        }
                    }
                }
                faults.check().map(|()| None)
            }
            Reply::Survey(survey) => {
                survey.warnings.iter().for_each(|warning| progress.warning(&one_line(warning)));
                Ok(Some(*survey))
            }
        })
    }

    pub(super) fn ticks(&self) -> usize {
        self.rig.places.len()
    }

    pub(super) fn frame_of(&self, tick: usize) -> i64 {
        self.first_frame + tick as i64
    }
}
