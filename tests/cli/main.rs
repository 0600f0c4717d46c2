//! The binary, used as its users use it.
//!
//! `window` needs a display server, a sound server and ffmpeg, `safety` needs strace, `engines` needs other programs, and
//! `footage` needs third-party files, so their tests are ignored by default. tools/test,
//! tools/check-engines and .ci/run run them.

mod adapter;
mod architecture;
mod artists;
mod bench;
#[cfg(all(target_os = "linux", feature = "player"))]
mod compare;
mod damage;
#[cfg(all(target_os = "linux", feature = "player"))]
mod demo;
#[cfg(all(target_os = "linux", feature = "player"))]
mod desktop;
#[cfg(all(target_os = "linux", feature = "player"))]
mod diagnostics;
#[cfg(all(target_os = "linux", feature = "player"))]
mod engines;
#[cfg(target_os = "linux")]
mod exchange;
#[cfg(target_os = "linux")]
mod farm;
#[cfg(all(target_os = "linux", feature = "player"))]
mod footage;
mod frames;
mod games;
mod keep_frames;
mod lattice;
#[cfg(all(target_os = "linux", feature = "player"))]
mod levels;
mod library;
mod outputs;
mod patches;
mod pickups;
mod publish;
mod rebuild;
mod released;
#[cfg(target_os = "linux")]
mod render;
mod report;
mod round_trip;
mod rules;
#[cfg(target_os = "linux")]
mod safety;
mod sounds;
#[cfg(target_os = "linux")]
mod stale;
mod story;
#[cfg(target_os = "linux")]
mod story_clips;
mod story_overlays;
mod support;
mod tables;
#[cfg(all(target_os = "linux", feature = "player"))]
mod tablet;
#[cfg(all(target_os = "linux", feature = "player"))]
mod touch;
#[cfg(all(target_os = "linux", feature = "player"))]
mod window;
