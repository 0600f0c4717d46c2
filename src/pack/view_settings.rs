//! The manifest's `[view]` table, which says what part of each picture is shown. `playback::view` applies it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::description::Description;
use crate::support::text::quoted;

const MOST_ZOOM: f64 = 8.0;
/// The limit on how many times longer one side of a shape is than the other.
const MOST_RATIO: f64 = 8.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = r#"a table, such as { shape = "16:9" }"#)]
pub(crate) struct ViewSettings {
    /// None for the picture's own shape.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
    #[serde(skip_serializing_if = "is_one")]
    pub zoom: Zoom,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub across: Option<Followed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub down: Option<Followed>,
    /// True if an upright screen may narrow the view.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub upright: bool,
}

/// A width and a height, which are written as `"16:9"`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "String")]
pub(crate) struct Shape([f64; 2]);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Zoom(pub f64);

/// A variable that says where the hero is along one axis of the picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "BTreeMap<String, [f64; 2]>")]
pub(crate) struct Followed {
    pub variable: String,
    /// The variable's values when the hero is at the left and the right edge, or at the top and the bottom.
    pub edges: [f64; 2],
}

impl Default for ViewSettings {
    fn default() -> Self {
        Self { shape: None, zoom: Zoom(1.0), across: None, down: None, upright: true }
    }
}

impl ViewSettings {
    /// Returns the view that has the shape of a picture of this size.
    pub(crate) fn of_shape(size: [u32; 2]) -> Self {
        Self { shape: Some(Shape(size.map(f64::from))), ..Self::default() }
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Returns the shape's width over its height.
    pub(crate) fn ratio(&self) -> Option<f64> {
        self.shape.map(|Shape([width, height])| width / height)
    }

    /// Returns the size of the largest part of a picture that has the view's shape.
    pub(crate) fn shaped(&self, picture: [u32; 2]) -> [f64; 2] {
        let [width, height] = picture.map(f64::from);
        let fitted = |ratio: f64| [width.min(height * ratio), height.min(width / ratio)];
        self.ratio().map_or([width, height], fitted)
    }

    /// Returns the names of the variables that the view follows.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &String> {
        self.across.iter().chain(&self.down).map(|followed| &followed.variable)
    }

    pub(crate) fn check(&self, graph: &Description) -> Result<(), String> {
        let Some(name) = self.variables().find(|name| graph.variable(name).is_none()) else {
            return Ok(());
        };
        let known = Vec::from_iter(graph.variables.iter().map(|variable| quoted(&variable.name)));
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Err(format!(
            "[view] follows {}, which is not a variable; the pack has {known}",
            quoted(name)
        ))
    }
}

impl TryFrom<toml::Value> for Shape {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let side = |text: &str| text.trim().parse().ok().filter(|side: &f64| *side > 0.0);
        let sides = value.as_str().and_then(|text| text.split_once(':'));
        let sides = sides.and_then(|(width, height)| Some([side(width)?, side(height)?]));
        let is_usable = |[width, height]: &[f64; 2]| {
            (MOST_RATIO.recip()..=MOST_RATIO).contains(&(width / height))
        };
        sides.filter(is_usable).map(Self).ok_or_else(|| {
            format!(
                r#"a view's shape is a width and a height, such as "16:9", from "1:{MOST_RATIO}" to "{MOST_RATIO}:1""#
            )
        })
    }
}

impl From<Shape> for String {
    fn from(Shape([width, height]): Shape) -> Self {
        format!("{width}:{height}")
    }
}

impl TryFrom<f64> for Zoom {
    type Error = String;

    fn try_from(zoom: f64) -> Result<Self, String> {
        let is_usable = (1.0..=MOST_ZOOM).contains(&zoom);
        is_usable.then_some(Self(zoom)).ok_or(format!("a view's zoom is from 1 to {MOST_ZOOM}"))
    }
}

impl TryFrom<toml::Value> for Followed {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let mut named: BTreeMap<String, Vec<f64>> = value.try_into().unwrap_or_default();
        let only = named.pop_first().filter(|_| named.is_empty());
        only.and_then(|(variable, edges)| Some(Self { variable, edges: edges.try_into().ok()? }))
            .filter(|followed| (followed.edges[1] - followed.edges[0]).is_normal())
            .ok_or("name one variable, with its two different values at the picture's edges, such as { x = [-4, 4] }")
    }
}

impl From<Followed> for BTreeMap<String, [f64; 2]> {
    fn from(followed: Followed) -> Self {
        Self::from([(followed.variable, followed.edges)])
    }
}

fn is_one(zoom: &Zoom) -> bool {
    zoom.0 == 1.0
}
