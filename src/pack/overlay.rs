//! What the player draws over a state's picture, and the parts of that picture that can be tapped.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::container::{Array, Container};
use super::error::Result;
use super::{limits, tag};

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
    /// The places that can be tapped. Where two overlap, the first counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Target>,
    /// True if the targets offer every choice, so that the controls' buttons would only cover them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_buttons: bool,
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
        targets: Vec::new(),
        hides_buttons: false,
    };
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
        let is_valid = |target: &Target| {
            target.control.is_none_or(|control| control < controls)
                && target.area.iter().all(|share| (-1.0..=2.0).contains(share))
        };
        let read = || {
            let all: Vec<Overlay> =
                file.json(tag::OVERLAYS, limits::JSON_BYTES).map_err(|error| error.cause())?;
            match all.iter().flat_map(|overlay| &overlay.targets).all(is_valid) {
                true => Ok(all),
                false => Err("section overlays has a target that is out of range".to_owned()),
            }
        };
        self.all.get_or_init(read).as_deref().map_err(|cause| file.invalid(cause))
    }
}
