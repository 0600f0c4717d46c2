//! Turns pictures that share a backdrop into a plate and patches. docs/layers.md explains the method.

mod backdrop;
mod coefficients;
mod contested;
mod cores;
mod difference;
mod ghost;
mod grouping;
mod pieces;
mod samples;
mod signature;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod whole;

pub(crate) use backdrop::{Backdrop, may_hold_ghost};
pub(crate) use coefficients::is_finer_than;
pub(crate) use difference::Difference;
pub(crate) use grouping::group_by_backdrop;
pub(crate) use samples::Samples;
pub(crate) use signature::Signature;
pub(crate) use whole::whole_jpeg;
