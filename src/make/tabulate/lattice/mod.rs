//! The lattice: a graph that branches on every tick, whose many states share few frames.
//! docs/lattice.md explains it.

mod arrival;
mod budget;
mod cells;
mod forecast;
mod frames;
mod growth;
mod known;
mod metric;
mod model;
mod pace;
mod record;
mod rounding;
mod schedule;
mod stakes;
mod survey;

pub(super) use budget::fit;
pub(super) use frames::{nudged_variables, share};
pub(super) use record::Record;
pub(super) use rounding::{Precision, round};
