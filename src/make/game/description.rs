//! What a game says about itself (its controls, variables and sounds), and the checks on that.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Deserialize;

use super::Synthesis;
use crate::pack::{FrameRate, Kind, Outcome, check_control_name, limits};
use crate::support::text::quoted;

/// Each timer has a bit in a `u64`.
const MOST_TIMERS: usize = 64;
/// The ratio of two weights from which their variables are taken to have different units.
const OTHER_UNIT: f64 = 50.0;

/// What a game tells of itself. docs/protocol.md explains each field.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// Stored in the pack, with the version, so that a pack of another game can be refused.
    pub name: Option<String>,
    /// Change it whenever the rules change.
    pub version: Option<String>,
    /// Ticks per second.
    #[serde(deserialize_with = "crate::pack::deserialize_frame_rate")]
    pub fps: FrameRate,
    /// The idle one is the one named "none", or else the first.
    pub controls: Vec<String>,
    /// One for each number of a state.
    pub variables: Vec<Variable>,
    /// The state in which every run begins.
    pub start: Vec<f64>,
    /// The variables that say where the player is.
    pub position: Vec<String>,
    /// The variable along which every run moves, if there is one.
    pub progress: Option<Progress>,
    /// False spares the tabulator its search for a budget that reaches a win.
    #[serde(default = "yes")]
    pub can_be_won: bool,
    /// What is heard, and when.
    #[serde(default)]
    pub sounds: Vec<Sound>,
}

/// One number of a state.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Variable {
    /// Its column in `export`.
    pub name: String,
    /// Continuous unless given.
    #[serde(default)]
    pub kind: Kind,
    /// How much a difference of one counts when states are compared.
    #[serde(default = "one")]
    pub weight: f64,
    /// Whether it may be adjusted to hide the joins between merged states.
    #[serde(default)]
    pub smooth: bool,
    /// Whether it changes the picture.
    #[serde(default = "yes")]
    pub visible: bool,
    /// Whether it changes only a part of the picture, as the player's place across the screen does.
    /// Frames that agree in all other visible variables are then stored as patches of one plate.
    #[serde(default)]
    pub local: bool,
    /// The variable whose velocity this is.
    pub rate_of: Option<String>,
}

/// The direction of a level.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// The variable's name.
    pub variable: String,
    /// 1 if it grows along the level, and -1 if it falls.
    #[serde(default = "one")]
    pub direction: f64,
}

/// A sound file, and what makes it play.
#[derive(Clone, Debug, Deserialize)]
pub struct Sound {
    pub(crate) file: PathBuf,
    pub(crate) event: Option<String>,
    pub(crate) outcome: Option<Outcome>,
    #[serde(rename = "loop")]
    pub(crate) follows: Option<Vec<String>>,
    #[serde(default)]
    pub(crate) gain: Vec<[f64; 2]>,
    /// For a built-in game that computes the samples. `file` is then only a name.
    #[serde(skip)]
    pub(crate) synthesis: Option<Synthesis>,
}

fn one() -> f64 {
    1.0
}

fn yes() -> bool {
    true
}

impl Variable {
    /// Continuous and visible, with a weight of 1, and neither smoothed nor local.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            kind: Kind::Continuous,
            weight: 1.0,
            smooth: false,
            visible: true,
            local: false,
            rate_of: None,
        }
    }
}

impl Progress {
    /// `direction` is 1 or -1.
    pub fn new(variable: &str, direction: f64) -> Self {
        Self { variable: variable.to_owned(), direction }
    }
}

impl Sound {
    /// Plays once when the timer starts.
    pub fn on_event(file: impl Into<PathBuf>, timer: &str) -> Self {
        Self { event: Some(timer.to_owned()), ..Self::silent(file) }
    }

    /// Plays once when a run ends this way.
    pub fn on_outcome(file: impl Into<PathBuf>, outcome: Outcome) -> Self {
        Self { outcome: Some(outcome), ..Self::silent(file) }
    }

    /// Loops, with a gain that follows one variable, or the length of the vector of several.
    /// `gain` holds points of value and gain, in rising order of value, joined by straight lines.
    pub fn looped(file: impl Into<PathBuf>, variables: &[&str], gain: &[[f64; 2]]) -> Self {
        Self { follows: Some(owned(variables)), gain: gain.to_vec(), ..Self::silent(file) }
    }

    fn silent(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            event: None,
            outcome: None,
            follows: None,
            gain: Vec::new(),
            synthesis: None,
        }
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

impl Description {
    /// Takes each variable with its value at the start. The optional fields begin empty.
    pub fn new(
        fps: FrameRate,
        controls: &[&str],
        variables: impl IntoIterator<Item = (Variable, f64)>,
        position: &[&str],
    ) -> Self {
        let (variables, start) = variables.into_iter().unzip();
        let (controls, position) = (owned(controls), owned(position));
        Self {
            name: None,
            version: None,
            fps,
            controls,
            variables,
            start,
            position,
            progress: None,
            can_be_won: true,
            sounds: Vec::new(),
        }
    }

    /// The variable's place in a state.
    pub(crate) fn find(&self, name: &str) -> Result<usize, String> {
        self.variables.iter().position(|variable| variable.name == name).ok_or_else(|| {
            let names: Vec<&str> =
                self.variables.iter().map(|variable| variable.name.as_str()).collect();
            format!("{} is not a variable; the game has {}", quoted(name), names.join(", "))
        })
    }

    /// The places of named variables. `check` has seen that they exist.
    pub(crate) fn places(&self, names: &[String]) -> Vec<usize> {
        names.iter().filter_map(|name| self.find(name).ok()).collect()
    }

    /// What one of the variable's units is worth beside the others'. A weight of zero does not say.
    pub(crate) fn unit(&self, at: usize) -> f64 {
        Some(self.variables[at].weight).filter(|&weight| weight > 0.0).unwrap_or(1.0)
    }

    /// The places of the position's variables, each with the factor that gives it the first one's unit.
    pub(crate) fn position_axes(&self) -> Vec<(usize, f64)> {
        let places = self.places(&self.position);
        places.iter().map(|&at| (at, self.unit(at) / self.unit(places[0]))).collect()
    }

    /// As `position_axes`, for measuring distances. A weight is also a matter of taste, which must
    /// not sway a measure, so only one that is far from the first is taken for another unit.
    pub(crate) fn measured_axes(&self) -> Vec<(usize, f64)> {
        let factor = |factor: f64| if factor.max(1.0 / factor) < OTHER_UNIT { 1.0 } else { factor };
        self.position_axes().into_iter().map(|(at, weight)| (at, factor(weight))).collect()
    }

    pub(crate) fn local_variables(&self) -> Vec<usize> {
        (0..self.variables.len()).filter(|&at| self.variables[at].local).collect()
    }

    pub(crate) fn of_kind(&self, kind: Kind) -> Vec<usize> {
        (0..self.variables.len()).filter(|&at| self.variables[at].kind == kind).collect()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        for (what, count, allowed) in [
            ("controls", self.controls.len(), 1..=limits::CONTROLS),
            ("variables", self.variables.len(), 1..=limits::VARIABLES),
            ("timers", self.of_kind(Kind::Timer).len(), 0..=MOST_TIMERS),
            ("variables in position", self.position.len(), 1..=limits::VARIABLES),
            ("sounds", self.sounds.len(), 0..=limits::LOOPS),
        ] {
            if !allowed.contains(&count) {
                return Err(format!(
                    "it has {count} {what}; the limits are {} and {}",
                    allowed.start(),
                    allowed.end()
                ));
            }
        }
        if self.start.len() != self.variables.len()
            || !self.start.iter().all(|value| value.is_finite())
        {
            return Err(format!(
                "start must hold a finite number for each of the {} variables",
                self.variables.len()
            ));
        }
        self.controls.iter().try_for_each(|name| check_control_name(name))?;
        check_distinct("control", self.controls.iter())?;
        check_distinct("variable", self.variables.iter().map(|variable| &variable.name))?;
        for Variable { name, weight, rate_of, .. } in &self.variables {
            if !(0.0..=1e30).contains(weight) {
                return Err(format!(
                    "the weight of {} must be from 0 to 1e30, not {weight}",
                    quoted(name)
                ));
            }
            rate_of
                .iter()
                .try_for_each(|name| self.find(name).map(drop))
                .map_err(|cause| format!("rate_of: {cause}"))?;
        }
        self.position
            .iter()
            .try_for_each(|name| self.find(name).map(drop))
            .map_err(|cause| format!("position: {cause}"))?;
        if let Some(Progress { variable, direction }) = &self.progress {
            self.find(variable).map_err(|cause| format!("progress: {cause}"))?;
            if direction.abs() != 1.0 {
                return Err(format!("progress: the direction must be 1 or -1, not {direction}"));
            }
        }
        let check_sound = |sound: &Sound| {
            self.check_sound(sound)
                .map_err(|cause| format!("sound {}: {cause}", sound.file.display()))
        };
        self.sounds.iter().try_for_each(check_sound)
    }

    fn check_sound(&self, sound: &Sound) -> Result<(), String> {
        match (&sound.event, sound.outcome, &sound.follows) {
            (Some(timer), None, None) if self.variables[self.find(timer)?].kind != Kind::Timer => {
                Err(format!("{} is not a timer", quoted(timer)))
            }
            (Some(_), None, None) | (None, Some(_), None) => Ok(()),
            (None, None, Some(variables)) => {
                variables.iter().try_for_each(|name| self.find(name).map(drop))?;
                let in_range = |&[value, gain]: &[f64; 2]| {
                    value.is_finite() && (0.0..=limits::GAIN.into()).contains(&gain)
                };
                if sound.gain.iter().all(in_range) && sound.gain.is_sorted_by(|a, b| a[0] < b[0]) {
                    return Ok(());
                }
                Err(format!(
                    "gain must list [value, gain] by rising value, with gains from 0 to {}",
                    limits::GAIN
                ))
            }
            _ => Err("it needs exactly one of event, outcome and loop".to_owned()),
        }
    }
}

fn check_distinct<'a>(
    what: &str,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<(), String> {
    let mut seen = HashSet::new();
    match names.find(|name| name.is_empty() || !seen.insert(name.to_lowercase())) {
        Some(name) => Err(format!("the {what} name {} is empty or is used twice", quoted(name))),
        None => Ok(()),
    }
}
