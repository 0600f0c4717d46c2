//! Turns pictures that share a backdrop into a plate and patches. docs/patches.md explains the method.

mod backdrop;
mod coding;
mod difference;
mod ghost;
mod pieces;
mod players;
mod samples;
mod signature;
mod similar;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod whole;

pub(crate) use backdrop::Backdrop;
pub(crate) use coding::is_finer_than;
pub(crate) use difference::Difference;
pub(crate) use samples::Samples;
pub(crate) use signature::Signature;
pub(crate) use similar::group_by_backdrop;
pub(crate) use whole::whole_jpeg;
