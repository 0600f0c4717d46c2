//! Imports and exports state tables. A table is read in two passes, so that a row may name a later one and
//! memory stays small.

mod columns;
pub(crate) mod export;
mod files;
mod first_pass;
mod frames;
pub(super) mod header;
pub(crate) mod import;
mod names;
mod near_miss;
pub(super) mod numbers;
mod pictures;
mod rows;
mod settings;
