//! Finds the layers of an EXR, across its parts, and chooses the one to show.

use anyhow::{Context, Result, bail};
use exr::meta::header::Header;
use indexmap::IndexMap;

use super::changes::Change;
use crate::support::text::quoted;

/// The endings that renderers give to the name of the finished picture, the most finished first.
const BEAUTY: [&str; 10] = [
    "composite.combined",
    "",
    "combined",
    "beauty",
    "rgba",
    "rgb",
    "finalimage",
    "main",
    "ci",
    "c",
];
const COLOUR_CHANNELS: [[&str; 3]; 3] =
    [["r", "g", "b"], ["red", "green", "blue"], ["x", "y", "z"]];
/// The names of a channel of depth, the surest first. One that starts with a dot may follow any prefix.
const DEPTH: [&str; 10] =
    [".depth.z", ".depth.v", ".depth.r", ".depth.y", ".depth", "z", "r", "red", "y", "v"];
const LISTED: usize = 12;

#[derive(Clone)]
pub(super) struct Layer {
    /// The part's name and the channels' prefix, joined by a dot.
    name: String,
    /// False for data, such as depth or normals.
    is_picture: bool,
    pub part: usize,
    /// The numbers of the channels that give red, green and blue.
    pub channels: [usize; 3],
    /// The number of the channel that gives alpha.
    pub alpha: Option<usize>,
}

pub(super) fn choose(
    parts: &[Header],
    wanted: Option<&str>,
    changes: &mut Vec<Change>,
) -> Result<Layer> {
    let layers = Vec::from_iter(parts.iter().enumerate().flat_map(layers_of));
    let names = layers.iter().filter(|layer| !layer.name.is_empty()).take(LISTED);
    let names = Vec::from_iter(names.map(|layer| quoted(&layer.name))).join(", ");
    let listed =
        if names.is_empty() { "it names no layer".to_owned() } else { format!("it has {names}") };
    if let Some(wanted) = wanted {
        let lower = wanted.to_lowercase();
        let found = (layers.iter().find(|layer| layer.name == wanted))
            .or_else(|| layers.iter().find(|layer| layer.is_called(&lower)));
        return found
            .cloned()
            .with_context(|| format!("it has no layer {}; {listed}", quoted(wanted)));
    }
    let pictures = || layers.iter().filter(|layer| layer.is_picture);
    let beauty = BEAUTY.iter().find_map(|name| pictures().find(|layer| layer.is_called(name)));
    let choice = "to choose one, give --layer, or layer = \"NAME\" in a story";
    let layer = beauty.or(pictures().next()).with_context(|| {
        format!("it has no channels named R, G and B, or Y; {listed}. Save one layer as RGB or, {choice}")
    })?;
    if beauty.is_none() && pictures().count() > 1 {
        bail!("no layer is named as the beauty pass; {listed}. Save one layer alone or, {choice}");
    } else if layers.len() > 1 && !layer.name.is_empty() {
        changes.push(Change::Noted(format!("its layer {} is shown", quoted(&layer.name))));
    }
    Ok(layer.clone())
}

/// Finds the depth: a file's only channel, or else one that is named as depth, or else the first colour.
pub(super) fn choose_depth(parts: &[Header]) -> Result<Layer> {
    let mut channels = Vec::new();
    for (part, header) in parts.iter().enumerate() {
        for (at, channel) in header.channels.list.iter().enumerate() {
            let name = channel.name.to_string();
            channels.push(Layer { name, is_picture: false, part, channels: [at; 3], alpha: None });
        }
    }
    let only = channels.first().filter(|_| channels.len() == 1);
    let is_named = |channel: &Layer, name: &str| match name.strip_prefix('.') {
        Some(ending) => channel.is_called(ending),
        None => channel.name.eq_ignore_ascii_case(name),
    };
    let named = DEPTH.iter().find_map(|name| channels.iter().find(|it| is_named(it, name)));
    only.or(named).cloned().with_context(|| {
        let names = channels.iter().take(LISTED).map(|channel| quoted(&channel.name));
        let names = Vec::from_iter(names).join(", ");
        format!("none of its channels is named as depth; it has {names}. Save the depth alone")
    })
}

impl Layer {
    /// True if `name`, which is in lower case, is the layer's whole name or its last dotted parts.
    fn is_called(&self, name: &str) -> bool {
        let own = self.name.to_lowercase();
        own.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }
}

fn layers_of((part, header): (usize, &Header)) -> Vec<Layer> {
    let mut by_prefix = IndexMap::<String, Vec<(String, usize)>>::new();
    for (at, channel) in header.channels.list.iter().enumerate() {
        let name = channel.name.to_string();
        let (prefix, last) = name.rsplit_once('.').unwrap_or(("", &name));
        by_prefix.entry(prefix.to_owned()).or_default().push((last.to_lowercase(), at));
    }
    let part_name = header.own_attributes.layer_name.as_ref().map(ToString::to_string);
    let layer = |(prefix, channels): (String, Vec<(String, usize)>)| {
        let find = |name: &str| Some(channels.iter().find(|channel| channel.0 == name)?.1);
        let triple = |[a, b, c]: [&str; 3]| Some([find(a)?, find(b)?, find(c)?]);
        let colour = COLOUR_CHANNELS[..2].iter().copied().find_map(triple);
        let luminance = find("y").filter(|_| find("x").or(find("ry")).is_none()).map(|at| [at; 3]);
        let data = triple(COLOUR_CHANNELS[2]).unwrap_or([channels[0].1; 3]);
        // Some renderers repeat the part's name in its channels.
        let name = match part_name.clone().filter(|part| !prefix.starts_with(part)) {
            Some(part) if prefix.is_empty() => part,
            Some(part) => format!("{part}.{prefix}"),
            None => prefix,
        };
        let picture = colour.or(luminance);
        let is_picture = picture.is_some();
        let alpha = find("a").or(find("alpha")).filter(|_| is_picture);
        Layer { name, is_picture, part, channels: picture.unwrap_or(data), alpha }
    };
    by_prefix.into_iter().map(layer).collect()
}
