//! Fetches and decodes the frames that play may need next, so that input never waits for either.

mod absent;
mod cache;
mod disk;
mod fetcher;
mod forecast;
mod lookahead;
mod nearby;
mod read_ahead;
#[cfg(test)]
mod read_ahead_tests;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod tier_chooser;
mod work;

pub(super) use absent::Absent;
pub(crate) use absent::placeholder;
pub(crate) use disk::{ReadCounts, RealDisk, Stalls};
pub(crate) use lookahead::{DECODE_POLL, Lookahead};
pub(crate) use nearby::successors;
