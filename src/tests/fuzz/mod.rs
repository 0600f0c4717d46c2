//! Structure-aware mutation fuzzers for all that takes untrusted bytes. `cargo test` runs a fixed
//! number of cases of each, and tools/fuzz runs one for as long as asked.

mod container;
mod controls;
mod driver;
mod jpeg;
mod mutate;
mod pack;
mod rules;
mod story;
mod table;
mod tree;
