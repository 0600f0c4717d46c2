//! The player alone. `mutoscope publish --native` copies it beside a game, under the game's name.

#![windows_subsystem = "windows"]

/// The licences and other facts from tools/build.rs. `publish` finds them by searching this program's bytes,
/// so it can read a player that was built for any system.
static LICENCES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/licences.bin"));

fn main() -> std::process::ExitCode {
    std::hint::black_box(LICENCES);
    mutoscope::run_published_game()
}
