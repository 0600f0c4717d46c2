//! The commands that fill and tend tiers.

#[cfg(target_os = "linux")]
pub mod farm;
#[cfg(target_os = "linux")]
mod frames_exchange;
pub mod layers;
pub mod patches;
#[cfg(target_os = "linux")]
mod stale;
#[cfg(target_os = "linux")]
pub mod tiers;
