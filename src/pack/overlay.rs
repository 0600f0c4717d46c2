//! What the player draws over a state's picture, and the parts of that picture that can be tapped.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::container::{Array, Container};
use super::error::Result;
use super::{limits, tag};

/// The colour of a card's frame, and of the screen around it.
pub(crate) const CARD_COLOUR: [u8; 3] = [0x14, 0x18, 0x21];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Overlay {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subtitle: String,
    /// Text that is always shown. The user can turn off subtitles, but not captions.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub caption: String,
    /// The name of the state's outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
    /// The words of a scene that has no clip. They may be empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub card: Option<String>,
    /// The choices that have a prompt or an area, in the script's order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<ShownChoice>,
    /// A number that stays the same while one choice, or one set of them, is put to the user. A rewind
    /// goes back to where it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<u32>,
    /// Lines for the author, which name the scene, its targets and its conditions. They are never published.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The places to tap in a story of format 4, whose prompts are in its frames. Where two overlap, the
    /// first counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Target>,
    /// True if no choice needs the controls' buttons, which are then not shown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_buttons: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShownChoice {
    pub control: usize,
    pub status: Status,
    /// The words of the choice's prompt, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub words: Option<String>,
    /// Where a tap takes the choice: left, top, width and height, as shares of the picture.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<[f32; 4]>,
    /// The scene's tick on which a timed choice opened, and the tick on which it closes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<[u32; 2]>,
    /// True if the choice stays in its scene, so that it may be tapped many times in a row.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Open,
    /// The choice is not open yet, or no longer.
    Closed,
    /// The choice is a deferred one that has been taken.
    Taken,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Target {
    /// Left, top, width and height, as shares of the picture.
    pub area: [f32; 4],
    /// The control that a tap presses. None for a choice that is shown but cannot be taken.
    pub control: Option<usize>,
    pub kind: TargetKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TargetKind {
    /// A prompt that is drawn in the frame.
    Prompt,
    /// A row of a card. It is drawn in the frame, and names its control.
    Row,
    /// A part of the scene. No other touch on the picture presses its control.
    Area,
}

impl ShownChoice {
    pub(crate) fn is_open(&self) -> bool {
        self.status == Status::Open
    }
}

impl Target {
    pub(crate) fn is_drawn(&self) -> bool {
        self.kind != TargetKind::Area
    }
}

impl Overlay {
    pub(crate) const EMPTY: &Self = &Self {
        subtitle: String::new(),
        caption: String::new(),
        ending: None,
        card: None,
        choices: Vec::new(),
        question: None,
        notes: Vec::new(),
        targets: Vec::new(),
        hides_buttons: false,
    };

    /// True if the overlay looks different on each tick, because a choice's time is running out.
    pub(crate) fn is_timed(&self) -> bool {
        self.choices.iter().any(|choice| choice.window.is_some())
    }

    /// True if a part of the picture can be tapped, so that the overlay moves with the view.
    pub(crate) fn has_areas(&self) -> bool {
        !self.targets.is_empty() || self.choices.iter().any(|choice| choice.area.is_some())
    }

    fn check(&self, controls: usize) -> Result<(), &'static str> {
        let is_near = |area: &[f32; 4]| area.iter().all(|share| (-1.0..=2.0).contains(share));
        let is_valid_target = |target: &Target| {
            target.control.is_none_or(|control| control < controls) && is_near(&target.area)
        };
        let is_valid_choice = |choice: &ShownChoice| {
            choice.control < controls
                && choice.area.as_ref().is_none_or(is_near)
                && choice.window.is_none_or(|[from, to]| from < to)
        };
        if !self.targets.iter().all(is_valid_target) {
            Err("section overlays has a target that is out of range")
        } else if !self.choices.iter().all(is_valid_choice) {
            Err("section overlays has a choice that is out of range")
        } else if self.choices.len() > limits::SHOWN_CHOICES {
            Err("section overlays has an overlay with too many choices")
        } else {
            Ok(())
        }
    }
}

/// A graph's overlays. Many states share each one, and `numbers` gives each state's.
pub(super) struct Overlays {
    pub numbers: Array<u32>,
    /// The overlays, or the reason why they cannot be read. Either is kept, so that they are parsed only once.
    all: OnceLock<Result<Vec<Overlay>, String>>,
}

impl Overlays {
    pub(super) fn find(file: &Container, states: usize) -> Result<Option<Self>> {
        let numbers = file.find(tag::OVERLAY, Some(states))?;
        Ok(numbers.map(|numbers| Self { numbers, all: OnceLock::new() }))
    }

    pub(super) fn all(&self, file: &Container, controls: usize) -> Result<&[Overlay]> {
        let read = || {
            let all: Vec<Overlay> =
                file.json(tag::OVERLAYS, limits::JSON_BYTES).map_err(|error| error.cause())?;
            all.iter().try_for_each(|overlay| overlay.check(controls))?;
            Ok(all)
        };
        self.all.get_or_init(read).as_deref().map_err(|cause| file.invalid(cause))
    }
}
