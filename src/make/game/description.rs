//! What a game says about itself (its controls, variables and sounds), and the checks on that.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Deserialize;

use super::{Synthesis, move_idle_first};
use crate::pack::{Chords, FrameRate, Kind, Outcome, check_control_name, limits};
use crate::support::text::quoted;

/// The limit on timers, each of which has a bit in a `u64`.
const MOST_TIMERS: usize = 64;
/// Two variables are taken to have different units if their weights differ by at least this factor.
const OTHER_UNIT: f64 = 50.0;

/// A game's controls, variables, start and sounds. docs/protocol.md explains each field.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Description {
    /// The game's name. It is stored in the pack, so that a pack of another game can be refused.
    pub name: Option<String>,
    /// The game's version, which is stored in the pack too. Change it whenever the game's dynamics change.
    pub version: Option<String>,
    /// The number of ticks in a second.
    #[serde(deserialize_with = "crate::pack::deserialize_frame_rate")]
    pub fps: FrameRate,
    /// The names of the controls. The idle control is the one named "none", or else the first.
    pub controls: Vec<String>,
    /// The variables, one for each number of a state, in the same order.
    pub variables: Vec<Variable>,
    /// The state in which every run begins.
    pub start: Vec<f64>,
    /// The names of the variables that say where the hero is.
    pub position: Vec<String>,
    /// The variable along which every run moves, if there is one.
    pub progress: Option<Progress>,
    /// False if no run can win. The tabulator then does not search for a budget that reaches a win.
    #[serde(default = "yes")]
    pub can_be_won: bool,
    /// The game's sounds, each with what makes it play.
    #[serde(default)]
    pub sounds: Vec<Sound>,
    /// The parts that step side by side, such as steering and jumping. A game that has any is tabulated by parts.
    #[serde(default)]
    pub parts: Vec<Part>,
}

/// Variables that depend only on each other, on their own controls and on the *rail*. The rail is the variables
/// that are in no part, which no control may change.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The names of the part's variables.
    pub variables: Vec<String>,
    /// The names of the controls that act on the part. A chord acts through its members, so it is not listed.
    #[serde(default)]
    pub controls: Vec<String>,
}

/// One number of a state.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Variable {
    /// The variable's name, which is also its column's heading in `mutoscope export`.
    pub name: String,
    /// The kind of the variable. The default is continuous.
    #[serde(default)]
    pub kind: Kind,
    /// How much a difference of 1 in the variable counts when states are compared.
    #[serde(default = "one")]
    pub weight: f64,
    /// True if the variable may be adjusted to hide the joins between merged states.
    #[serde(default)]
    pub smooth: bool,
    /// True if the variable affects the picture.
    #[serde(default = "yes")]
    pub visible: bool,
    /// True if the variable affects only a part of the picture, as the hero's place across the screen does.
    /// Frames that agree in all other visible variables are then stored as patches of one plate.
    #[serde(default)]
    pub local: bool,
    /// The name of the variable whose velocity this one is.
    pub rate_of: Option<String>,
}

/// The variable and the direction along which every run moves.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// The variable's name.
    pub variable: String,
    /// The direction: 1 if the variable grows as a run goes on, and -1 if it falls.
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
    /// The source of the samples, for a built-in game that computes them. `file` is then only a name.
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
    /// Creates a variable that is continuous and visible, has a weight of 1, and is neither smoothed nor local.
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

impl Part {
    /// Creates a part from the names of its variables and of its controls.
    pub fn new(variables: &[&str], controls: &[&str]) -> Self {
        Self { variables: owned(variables), controls: owned(controls) }
    }
}

impl Progress {
    /// Creates the progress of a variable that grows if `direction` is 1, and falls if it is -1.
    pub fn new(variable: &str, direction: f64) -> Self {
        Self { variable: variable.to_owned(), direction }
    }
}

impl Sound {
    /// Creates a sound that plays once each time the named timer starts.
    pub fn on_event(file: impl Into<PathBuf>, timer: &str) -> Self {
        Self { event: Some(timer.to_owned()), ..Self::silent(file) }
    }

    /// Creates a sound that plays once when a run ends with `outcome`.
    pub fn on_outcome(file: impl Into<PathBuf>, outcome: Outcome) -> Self {
        Self { outcome: Some(outcome), ..Self::silent(file) }
    }

    /// Creates a loop whose gain follows one variable, or the length of the vector of several. `gain` holds
    /// points of value and gain, in rising order of value, which are joined by straight lines.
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
    /// Creates a description from the variables, each with its value at the start. The optional fields are empty.
    pub fn new(
        fps: FrameRate,
        controls: &[&str],
        variables: impl IntoIterator<Item = (Variable, f64)>,
        position: &[&str],
    ) -> Self {
        let (variables, start) = variables.into_iter().unzip();
        Self {
            name: None,
            version: None,
            fps,
            controls: owned(controls),
            variables,
            start,
            position: owned(position),
            progress: None,
            can_be_won: true,
            sounds: Vec::new(),
            parts: Vec::new(),
        }
    }

    /// Returns the index in a state of the named variable.
    pub(crate) fn find(&self, name: &str) -> Result<usize, String> {
        self.variables.iter().position(|variable| variable.name == name).ok_or_else(|| {
            let names: Vec<&str> =
                self.variables.iter().map(|variable| variable.name.as_str()).collect();
            format!("{} is not a variable; the game has {}", quoted(name), names.join(", "))
        })
    }

    /// Returns the indices of the named variables, which `check` has shown to exist.
    pub(crate) fn places(&self, names: &[String]) -> Vec<usize> {
        names.iter().filter_map(|name| self.find(name).ok()).collect()
    }

    /// Returns the factor that makes a variable comparable with the others: its weight, or 1 if that is zero.
    pub(crate) fn unit(&self, at: usize) -> f64 {
        Some(self.variables[at].weight).filter(|&weight| weight > 0.0).unwrap_or(1.0)
    }

    /// Returns the index of each position variable, with the factor that converts it to the first one's unit.
    pub(crate) fn position_axes(&self) -> Vec<(usize, f64)> {
        let places = self.places(&self.position);
        places.iter().map(|&at| (at, self.unit(at) / self.unit(places[0]))).collect()
    }

    /// Works like `position_axes`, for measuring distances. A weight also expresses the author's taste, which
    /// must not sway a measure, so only a weight that is far from the first counts as another unit.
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
            ("parts", self.parts.len(), 0..=limits::PARTS),
        ] {
            if !allowed.contains(&count) {
                let (least, most) = allowed.into_inner();
                return Err(format!("it has {count} {what}; the limits are {least} and {most}"));
            }
        }
        let count = self.variables.len();
        if self.start.len() != count || !self.start.iter().all(|value| value.is_finite()) {
            return Err(format!(
                "start must hold a finite number for each of the {count} variables"
            ));
        }
        self.controls.iter().try_for_each(|name| check_control_name(name))?;
        check_distinct("control", self.controls.iter())?;
        check_distinct("variable", self.variables.iter().map(|variable| &variable.name))?;
        for Variable { name, weight, rate_of, .. } in &self.variables {
            if !(0.0..=1e30).contains(weight) {
                let name = quoted(name);
                return Err(format!("the weight of {name} must be from 0 to 1e30, not {weight}"));
            }
            self.check_names(rate_of.as_slice()).map_err(|cause| format!("rate_of: {cause}"))?;
        }
        self.check_names(&self.position).map_err(|cause| format!("position: {cause}"))?;
        if let Some(Progress { variable, direction }) = &self.progress {
            self.find(variable).map_err(|cause| format!("progress: {cause}"))?;
            if direction.abs() != 1.0 {
                return Err(format!("progress: the direction must be 1 or -1, not {direction}"));
            }
        }
        self.check_parts().map_err(|cause| format!("parts: {cause}"))?;
        self.sounds.iter().try_for_each(|sound| {
            let file = sound.file.display();
            self.check_sound(sound).map_err(|cause| format!("sound {file}: {cause}"))
        })
    }

    fn check_names(&self, names: &[String]) -> Result<(), String> {
        names.iter().try_for_each(|name| self.find(name).map(drop))
    }

    fn check_parts(&self) -> Result<(), String> {
        let mut controls = self.controls.clone();
        move_idle_first(&mut controls, String::as_str);
        let chords = Chords::of(&controls);
        let mut seen = HashSet::new();
        for part in &self.parts {
            if part.variables.is_empty() {
                return Err("a part has no variables".to_owned());
            }
            self.check_names(&part.variables)?;
            if let Some(name) = part.variables.iter().find(|&name| !seen.insert(name)) {
                return Err(format!(
                    "{} is listed twice, but can be in only one part",
                    quoted(name)
                ));
            }
            let is_plain = |name: &String| chords.plain().any(|at| controls[at] == *name);
            if let Some(name) = part.controls.iter().find(|name| !is_plain(name)) {
                let plain = Vec::from_iter(chords.plain().map(|at| controls[at].as_str()));
                return Err(format!(
                    "{} is not a control that a part can list; leaving out chords and the idle control, the game has {}",
                    quoted(name),
                    plain.join(", ")
                ));
            }
        }
        Ok(())
    }

    fn check_sound(&self, sound: &Sound) -> Result<(), String> {
        match (&sound.event, sound.outcome, &sound.follows) {
            (Some(timer), None, None) if self.variables[self.find(timer)?].kind != Kind::Timer => {
                Err(format!("{} is not a timer", quoted(timer)))
            }
            (Some(_), None, None) | (None, Some(_), None) => Ok(()),
            (None, None, Some(variables)) => {
                self.check_names(variables)?;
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
