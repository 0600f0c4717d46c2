//! Fills a tier with layers. A `LayerPlan` says which frames get their own figure, a `LayerSource` draws, and a
//! `LayerPool` gives each plate its turns. docs/rendering.md describes the order.

mod costs;
mod far_light;
mod kept;
mod knots;
mod light_plates;
mod light_tree;
mod lighting;
mod lights;
mod nearest;
mod plan;
mod plate;
mod pool;
mod poses;
mod renew;
mod slip;
mod slot;
mod source;
mod stored;
mod turn;

pub(crate) use knots::{Probe, anchor_map, ask_anchors, probes};
pub(crate) use lights::{light_count, light_size};
pub(crate) use plan::{FrameFacts, LayerPlan, PlatePlan};
pub(crate) use pool::LayerPool;
pub(crate) use renew::renewed_frames;
pub(crate) use source::{LayerSource, NoPlates};
pub(crate) use stored::Stored;
