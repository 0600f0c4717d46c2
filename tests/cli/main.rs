//! The binary, used as its users use it.
//!
//! A test that needs more than Python is ignored by default, and its reason names what it needs.
//! tools/suites.sh says which suite it belongs to.

mod architecture;
mod artists;
mod bench;
mod compare_report;
mod damage;
#[cfg(all(target_os = "linux", feature = "player"))]
mod engines;
mod library;
mod media;
mod outputs;
mod publish;
mod rebuild;
mod released;
mod render;
mod rules;
mod runner;
#[cfg(target_os = "linux")]
mod safety;
mod starter;
mod story;
mod support;
mod table;
mod tabulate;
#[cfg(all(target_os = "linux", feature = "player"))]
mod third_party;
#[cfg(all(target_os = "linux", feature = "player"))]
mod window;
